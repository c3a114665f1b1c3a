"""The operating system's window. All of its input goes to Dear ImGui, whose queue keeps a quick
click or key press whole however slow the frames are."""

import string
import sys
from collections.abc import Callable, Sequence
from typing import Any

import pyglet
from imgui_bundle import imgui
from moderngl_window.context.pyglet.window import Window
from pyglet.window import key, mouse

_SAME_NAMES = (
    *string.ascii_uppercase,
    "_1",
    "_3",
    "_7",
    "F5",
    "F11",
    "F12",
    "SPACE",
    "TAB",
    "ENTER",
)
_EDITING = ("ESCAPE", "BACKSPACE", "DELETE", "HOME", "END")
_KEYS = {
    **{getattr(key, name): imgui.Key[name.lower()] for name in (*_SAME_NAMES, *_EDITING)},
    key.NUM_1: imgui.Key._1,
    key.NUM_3: imgui.Key._3,
    key.NUM_7: imgui.Key._7,
    key.NUM_ENTER: imgui.Key.enter,
    key.LEFT: imgui.Key.left_arrow,
    key.RIGHT: imgui.Key.right_arrow,
    key.UP: imgui.Key.up_arrow,
    key.DOWN: imgui.Key.down_arrow,
    key.PERIOD: imgui.Key.period,
    key.BRACKETLEFT: imgui.Key.left_bracket,
    key.BRACKETRIGHT: imgui.Key.right_bracket,
    0xFE20: imgui.Key.tab,  # X11 gives Shift+Tab a symbol of its own
    **dict.fromkeys((key.LSHIFT, key.RSHIFT), imgui.Key.mod_shift),
    **dict.fromkeys((key.LCTRL, key.RCTRL), imgui.Key.mod_ctrl),
    **dict.fromkeys((key.LALT, key.RALT), imgui.Key.mod_alt),
    # On macOS Dear ImGui takes Command for Ctrl.
    **dict.fromkeys((key.LCOMMAND, key.RCOMMAND), imgui.Key.mod_super),
}
_BUTTONS = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
_CURSORS = {imgui.MouseCursor_.text_input: "text", imgui.MouseCursor_.resize_ew: "size_left_right"}
_CURSORS |= {imgui.MouseCursor_.resize_ns: "size_up_down", imgui.MouseCursor_.hand: "hand"}
_MOST_OF_THE_SCREEN = 0.9
ACCEPTS_DROPS = sys.platform != "darwin"  # moderngl-window turns them off there


class NativeWindow(Window):
    """The pyglet window. Sizes are in framebuffer pixels unless they are called points."""

    def __init__(self, points: tuple[int, int], *, shrink_to_fit: bool) -> None:
        pyglet.options.dpi_scaling = "scaled"
        if shrink_to_fit:
            screen = pyglet.display.get_display().get_default_screen()
            # Cocoa alone measures the screen in points.
            per_point = 1 if pyglet.compat_platform == "darwin" else screen.get_scale()
            room = (
                length * _MOST_OF_THE_SCREEN / per_point for length in (screen.width, screen.height)
            )
            width, height = (int(min(lengths)) for lengths in zip(points, room, strict=True))
            points = width, height
        super().__init__(title="hslview", size=points)
        self.exit_key = self.fullscreen_key = None  # the key table has both
        self.on_drop: Callable[[Sequence[str]], None] = lambda paths: None
        self.on_close_request: Callable[[], object] = lambda: None
        self._input = _Input(self)
        self._cursor_name: str | None = None
        self._window.push_handlers(self._input)
        pyglet.app.platform_event_loop.start()

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = self._window.get_framebuffer_size()
        return max(width, 1), max(height, 1)

    @property
    def scale(self) -> float:
        """Pixels for each point."""
        return self._window.scale

    def _set_fullscreen(self, value: bool) -> None:
        """Switch, and release all keys: pyglet may replace the window and lose their release."""
        super()._set_fullscreen(value)
        imgui.get_io().clear_input_keys()
        getattr(self._window, "pressed_keys", set()).clear()  # X11's filter for repeats

    def connect_clipboard(self) -> None:
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: self._window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, t: self._window.set_clipboard_text(t)

    def wait(self, seconds: float) -> bool:
        """Sleep until an event comes, for at most so long. Return True if one did."""
        if not self._input.had_event:
            pyglet.app.platform_event_loop.step(seconds)
        self._window.dispatch_events()
        had_event, self._input.had_event = self._input.had_event, False
        return had_event

    def follow_cursor(self) -> None:
        """Give the pointer the shape that Dear ImGui asks for."""
        name = _CURSORS.get(imgui.MouseCursor_(imgui.get_mouse_cursor()))
        if name != self._cursor_name:
            self._cursor_name = name
            self._window.set_mouse_cursor(self._window.get_system_mouse_cursor(name))


class _Input:
    """pyglet's event handlers."""

    def __init__(self, window: NativeWindow) -> None:
        self._window = window
        self.had_event = True

    @property
    def _io(self) -> imgui.IO:
        self.had_event = True
        return imgui.get_io()

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol in _KEYS:
            self._io.add_key_event(_KEYS[symbol], True)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if symbol not in _KEYS:
            return
        if _KEYS[symbol] & imgui.Key.mod_mask_:
            # Or a quick Ctrl+C could lose its Ctrl within the frame of its C. Dear ImGui ends a
            # frame's input where a key changes twice, so one that nothing uses is tapped first.
            self._io.add_key_event(imgui.Key.f24, True)
            self._io.add_key_event(imgui.Key.f24, False)
        self._io.add_key_event(_KEYS[symbol], False)

    def on_text(self, text: str) -> None:
        if text.isprintable():
            self._io.add_input_characters_utf8(text)

    def on_mouse_motion(self, x: float, y: float, *_: Any) -> None:
        self._io.add_mouse_pos_event(x, self._window.pixels[1] - y)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y)
        if button in _BUTTONS:
            self._io.add_mouse_button_event(_BUTTONS[button], True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button in _BUTTONS:
            self._io.add_mouse_button_event(_BUTTONS[button], False)

    def on_mouse_scroll(self, x: float, y: float, across: float, up: float) -> None:
        if sys.platform == "darwin":  # pyglet reports both the other way round there
            across, up = -across, -up
        self._io.add_mouse_wheel_event(-across, up)

    def on_activate(self) -> None:
        self._io.add_focus_event(True)

    def on_deactivate(self) -> None:
        """Have Dear ImGui let go of every key, since another window will get the releases."""
        self._io.add_focus_event(False)

    def on_file_drop(self, x: int, y: int, paths: Sequence[str]) -> None:
        self.had_event = True
        self._window.on_drop(paths)

    def on_close(self) -> bool:
        self.had_event = True
        self._window.on_close_request()
        return pyglet.event.EVENT_HANDLED  # the context must outlive what is released into it

    def on_expose(self, *_: Any) -> None:
        self.had_event = True

    on_resize = on_scale = on_show = on_expose
