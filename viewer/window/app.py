"""The window's main loop: wait for input or background results, then draw."""

import time
from pathlib import Path

from imgui_bundle import imgui

from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.settings import PLAIN, DrawOptions, Shot
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.drawing.gui_renderer import GuiRenderer
from hslview.viewer.window.drawing.viewport import Viewport
from hslview.viewer.window.panels.arrangement import PanelArrangement, pane_aspect
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import ViewState
from hslview.viewer.window.system.native import NativeWindow
from hslview.viewer.window.system.sound import Ambience
from hslview.viewer.window.toolkit import theme, widgets

_SMOOTH = DrawOptions(samples=4, anisotropy=16)
_SHORTEST_FRAME = 1 / 144  # where the driver ignores vsync
_AWAKE_SECONDS = 0.5  # after any input, so that tooltips can appear
_SETTLING_FRAMES = 3  # Dear ImGui sizes some things from the frame before
_BUSY_WAIT, _IDLE_WAIT = 0.03, 0.25
_FRAME_DURING_UPLOAD = 0.1
_LONGEST_STEP = 0.25  # of the clock and the camera: a stall must not throw either far


class App(Owner):
    """Owns the window's session, viewport and interface, and runs their loop."""

    def __init__(self, window: NativeWindow, view: ViewState, shot: Shot, *, watch: bool) -> None:
        super().__init__()
        self.window = window
        self.gpu = Gpu(window.ctx)
        self.default_options = PLAIN if self.gpu.is_software else _SMOOTH
        self._gui = self.own(GuiRenderer(self.gpu))
        self._viewport = self.own(Viewport(self.gpu, shot.shaders, self._draw_during_upload))
        self.session = Session(view, self._viewport, shot.shaders, watch)
        self.controls = Controls(window, self.session, self._viewport, self.default_options)
        self._interface = PanelArrangement(self.controls, self._gui)
        self._ambience = self.own(Ambience())
        window.on_drop, window.on_close_request = self.controls.open, self.controls.quit
        self._scale = 0.0
        self._last_frame = self._awake_until = time.monotonic()
        self._frames_due = _SETTLING_FRAMES
        self._flying = self._was_moving = False

    def start(self, opened: Opened, shot: Shot) -> None:
        width, height = (length / self.window.scale for length in self.window.pixels)
        two = opened.has_two_panes
        self.session.aspect = pane_aspect(width, height, self.session.view.mode.layout, two)
        self.session.start(opened, shot)

    def run(self) -> None:
        while not self.window.is_closing:
            self.tick()

    def tick(self) -> None:
        """Run the loop once: wait briefly for input or results, and draw if anything changed."""
        session = self.session
        if self._wants_frame():
            self._wait_for_input(max(self._last_frame + _SHORTEST_FRAME - time.monotonic(), 0))
        else:
            self._wait_for_input(_BUSY_WAIT if session.background.busy else _IDLE_WAIT)
        if session.update() | self.controls.dialogs.poll():
            self._frames_due = _SETTLING_FRAMES
            self._viewport.keep_only(session.opened.scenes if session.opened else [])
        self.controls.attempt(self._follow_sound)
        if self._wants_frame():
            self.draw_frame()

    def release(self) -> None:
        self.session.background.close()
        self.controls.dialogs.close()
        super().release()

    def _wait_for_input(self, seconds: float) -> None:
        if self.window.wait(seconds):
            self._frames_due = _SETTLING_FRAMES
            self._awake_until = time.monotonic() + _AWAKE_SECONDS

    def _wants_frame(self) -> bool:
        awake = self._frames_due > 0 or time.monotonic() < self._awake_until
        return self.window.visible and (awake or self._flying or self.session.playing)

    def _draw_during_upload(self, activity: str, done: int, total: int) -> None:
        """Draw a frame now and then during an upload, which must run on this thread."""
        if time.monotonic() - self._last_frame > _FRAME_DURING_UPLOAD:
            self._wait_for_input(0)
            self._interface.uploading = done / max(total, 1)
            self.draw_frame()
            self._interface.uploading = None
            self._last_frame = time.monotonic()

    def _follow_sound(self) -> None:
        opened, view = self.session.opened, self.session.view
        heard = view.clock.playing and not view.muted
        self._ambience.follow(opened.ambience if opened else [], playing=heard)

    def draw_frame(self) -> None:
        began = time.monotonic()
        self._lay_out()
        # Dear ImGui takes one press of a key at a time. On a slow renderer, drawing between
        # them would leave typing seconds behind.
        while _is_input_queued():
            self._lay_out()
        area = self.controls.area
        redrawn = area is not None and self._viewport.draw(self.session, area)
        self._present()
        if redrawn:
            self._interface.frame_seconds.append(time.monotonic() - began)
        self._frames_due -= 1
        if area and not self._viewport.is_settled:
            self._frames_due = max(self._frames_due, 1)

    def _lay_out(self) -> None:
        """Act on the input, move the clock, and build the interface."""
        session, now = self.session, time.monotonic()
        elapsed, self._last_frame = now - self._last_frame, now
        seconds = min(elapsed, _LONGEST_STEP) if self._was_moving else 1 / 60
        if self.window.scale != self._scale:
            self._scale = self.window.scale
            theme.apply(self._scale)
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*self.window.pixels)
        # Capped, or one slow frame would make a key that is down look held long enough to repeat.
        io.delta_time = min(max(elapsed, 1e-4), 0.1)
        imgui.new_frame()
        self._flying = self.controls.read_keys(seconds if self._flying else 1 / 60)
        if session.playing:
            session.view.clock.advance(seconds)
        self._was_moving = self._flying or session.playing
        self.controls.area = self._interface.draw()
        imgui.render()

    def _present(self) -> None:
        screen, size = self.window.ctx.screen, self.window.pixels
        screen.viewport = screen.scissor = 0, 0, *size
        screen.use()
        screen.clear(*theme.BACKDROP)
        if area := self.controls.area:
            bottom = size[1] - area.top - area.height
            self._viewport.present(self.session, screen, area, bottom, self._scale)
        self._gui.draw(screen, size)
        self.window.follow_cursor()
        self._retitle()
        self.window.swap_buffers()

    def _retitle(self) -> None:
        homes = self.session.opened.project.homes if self.session.opened else ()
        mark = "*" * self.controls.chooser.has_unsaved
        names = " and ".join(Path(str(home)).absolute().name for home in homes)
        title = widgets.plain(f"{mark}{names} - hslview" if names else "hslview")
        if title != self.window.title:
            self.window.title = title


def _is_input_queued() -> bool:
    return imgui.get_current_context().input_events_queue.size() > 0
