"""What each action of the key table does, whether a key, a button or a menu asks for it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from imgui_bundle import imgui

from hslview.formats import HslviewError
from hslview.viewer.images.labels import label_panes, pane_labels
from hslview.viewer.images.picture_files import write_picture
from hslview.viewer.renderer.canvas import panes
from hslview.viewer.settings import DrawOptions, View
from hslview.viewer.terminal import show
from hslview.viewer.window.drawing.viewport import Area, Viewport
from hslview.viewer.window.keys import FLY, Action
from hslview.viewer.window.porting.chooser import Chooser
from hslview.viewer.window.porting.dialogs import PortDialogs
from hslview.viewer.window.state.pairing import Pair
from hslview.viewer.window.state.reproduction import command_for
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.system.dialogs import Dialogs
from hslview.viewer.window.system.native import NativeWindow

if TYPE_CHECKING:  # it is slow to import, and most runs never need it
    from hslview.viewer.window.state.errand import Errand

_KEY_NAMES = {"Esc": "escape", "[": "left_bracket", "]": "right_bracket", ".": "period"}
_KEY_NAMES |= {name: f"{name.lower()}_arrow" for name in ("Left", "Right", "Up", "Down")}
_KEY_NAMES |= {digit: f"_{digit}" for digit in "137"}
_SHIFT_SPEED = 4  # times as fast, with Shift


@dataclass
class VisibleParts:
    """Which optional parts of the interface are visible."""

    panels: bool = True
    help: bool = False
    axes: bool = False
    statistics: bool = False
    metadata: bool = False
    meshes: bool = False  # their list, in the place of the findings
    search: bool = False  # until the outliner has taken the keyboard, a few frames later


class Command(NamedTuple):
    run: Callable[[], object]
    enabled: Callable[[], object] = lambda: True
    is_on: Callable[[], bool] = lambda: False


class Controls:
    """Binds each Action to a Command, and runs those whose keys are pressed."""

    def __init__(
        self,
        window: NativeWindow,
        session: Session,
        viewport: Viewport,
        default_options: DrawOptions,
    ) -> None:
        self.session = session
        self.viewport = viewport
        self.showing = VisibleParts()
        self.dialogs = Dialogs()
        self.chooser = Chooser(session)
        self.port_dialogs = PortDialogs(session, self.chooser, self.dialogs)
        self.errand: Errand | None = None  # the latest to the headset
        self.area: Area | None = None  # of the picture, as last laid out
        self.listed_meshes: list[Pair] = []  # as their list has them: searched and sorted
        self._window = window
        self._default_options = default_options
        self.commands = self._view_commands() | self._mesh_commands() | self._window_commands()
        self.commands |= self._port_commands()
        self._chords = [(*_chord(name), each) for each in self.commands for name in each.value.keys]

    def run(self, action: Action) -> None:
        if self.commands[action].enabled():
            self.attempt(self.commands[action].run)

    def attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except HslviewError as error:
            self.session.show_error(str(error))

    def new_errand(self) -> "Errand":
        from hslview.viewer.window.state.errand import Errand

        self.errand = Errand(self.session.background, self.session.project)
        return self.errand

    def read_keys(self, seconds: float) -> bool:
        """Act on this frame's keys. Return True while the camera goes on moving."""
        io = imgui.get_io()
        typing = io.want_text_input or self.showing.search
        in_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        for key, modifiers, action in self._chords:
            if io.key_mods != modifiers or not imgui.is_key_pressed(key, action.value.repeats):
                continue
            if action is Action.QUIT:
                self.run(action)
            elif not typing and not imgui.internal.get_top_most_popup_modal():
                # A menu lists keys, so they work while it is open, and close it as a click does.
                imgui.internal.close_popups_except_modals()
                if not (in_popup and action is Action.BACK):
                    self.run(action)
        listens = not (typing or in_popup or io.key_ctrl)
        held = [way for name, way in FLY.items() if listens and imgui.is_key_down(_chord(name)[0])]
        x, y, z = np.sum([(0, 0, 0), *held], axis=0)
        return self.session.move((x, y, z), seconds, _SHIFT_SPEED if io.key_shift else 1)

    def open(self, homes: Sequence[str]) -> None:
        self.port_dialogs.leave(partial(self.session.open, homes))

    def quit(self) -> None:
        self.port_dialogs.leave(partial(setattr, self._window, "is_closing", True))

    def _view_commands(self) -> dict[Action, Command]:
        session = self.session
        view, clock = session.view, session.view.clock

        def toggle_flying() -> None:
            view.navigator.flying, view.navigator.walk = not view.navigator.flying, None

        def debug_view(kind: View) -> Command:
            return Command(partial(view.toggle_view, kind), is_on=lambda: view.options.view is kind)

        return {
            Action.ORBIT: Command(toggle_flying, is_on=lambda: not view.navigator.flying),
            Action.WALK: Command(
                session.toggle_walking,
                lambda: view.navigator.walk or (session.opened and session.opened.cook),
                lambda: view.navigator.walk is not None,
            ),
            Action.RESET_VIEW: Command(session.reset_view),
            Action.FRONT: Command(lambda: view.navigator.look_from((0, 0, 1))),
            Action.RIGHT: Command(lambda: view.navigator.look_from((1, 0, 0))),
            Action.TOP: Command(lambda: view.navigator.look_from((0, 1, 0))),
            Action.FOCUS_TERRAIN: Command(session.focus_terrain, lambda: session.has_terrain),
            Action.PLAY: _switch(clock, "playing"),
            Action.STEP_BACK: Command(partial(clock.step, -1)),
            Action.STEP_ON: Command(partial(clock.step, 1)),
            Action.REWIND: Command(partial(setattr, clock, "time", 0.0)),
            Action.SLOWER: Command(clock.slower),
            Action.FASTER: Command(clock.faster),
            Action.MUTE: _switch(view, "muted"),
            Action.NEXT_LAYOUT: Command(view.next_mode, lambda: session.mode),
            Action.FLIP: Command(view.flip, lambda: session.mode),
            Action.NEXT_VIEW: Command(view.next_view),
            Action.WIREFRAME: debug_view(View.WIREFRAME),
            Action.LIGHTMAP: debug_view(View.LIGHTMAP),
            Action.GRID: Command(view.toggle_grid, is_on=lambda: view.options.grid),
        }

    def _mesh_commands(self) -> dict[Action, Command]:
        session = self.session

        def has_selection() -> bool:
            return session.selection.pair is not None

        def toggle_hidden() -> None:
            assert session.selection.pair
            session.selection.toggle_hidden(session.selection.pair)

        def is_hidden() -> bool:
            return session.selection.pair is not None and session.selection.is_hidden(
                session.selection.pair
            )

        def search() -> None:
            self.showing.panels = self.showing.meshes = self.showing.search = True

        def move(step: int) -> None:
            if self.showing.meshes:
                session.selection.select_next(step, self.listed_meshes)
            elif session.selection.pair and not session.selection.visited:
                session.selection.select_next(step)
            else:
                session.selection.visit_next(step)

        return {
            Action.NEXT_FINDING: Command(session.selection.visit_next),
            Action.NEXT_MESH: Command(partial(session.selection.select_next, 1)),
            Action.PREVIOUS_MESH: Command(partial(session.selection.select_next, -1)),
            Action.UP: Command(partial(move, -1)),
            Action.DOWN: Command(partial(move, 1)),
            Action.FRAME: Command(session.selection.frame, has_selection),
            Action.HIDE: Command(toggle_hidden, has_selection, is_hidden),
            Action.SOLO: _switch(session.view, "solo")._replace(enabled=has_selection),
            Action.SHOW_ALL: Command(
                session.view.show_all, lambda: session.view.hidden or session.view.solo
            ),
            Action.SEARCH: Command(search, lambda: session.opened),
        }

    def _port_commands(self) -> dict[Action, Command]:
        chooser = self.chooser
        return {
            Action.START_HERE: Command(chooser.start_here, lambda: chooser.can_choose),
            Action.SEAT_HERE: Command(chooser.seat_here, lambda: chooser.can_choose),
            Action.REMOVE: Command(chooser.remove_selected, lambda: chooser.selected),
            Action.UNDO: Command(chooser.undo, lambda: chooser.has_unsaved),
            Action.SAVE_PORT: Command(self.port_dialogs.save_port, lambda: chooser.can_choose),
        }

    def _window_commands(self) -> dict[Action, Command]:
        session, showing = self.session, self.showing

        def can_save() -> bool:
            return self.chooser.can_choose and not session.saving

        return {
            Action.AXES: _switch(showing, "axes"),
            Action.STATISTICS: _switch(showing, "statistics"),
            Action.METADATA: _switch(showing, "metadata"),
            Action.PANELS: _switch(showing, "panels"),
            Action.HELP: _switch(showing, "help"),
            Action.FULL_SCREEN: _switch(self._window, "fullscreen"),
            Action.OPEN: Command(partial(self.dialogs.ask_for_homes, self.open)),
            Action.RELOAD: Command(session.reload, lambda: session.opened),
            Action.SAVE_COOK: Command(self.port_dialogs.save_cook, can_save),
            Action.INSTALL: Command(lambda: self.new_errand().install(), lambda: session.opened),
            Action.SCREENSHOT: Command(self._screenshot, lambda: self.area),
            Action.COPY_VIEW: Command(self._copy_view, lambda: session.opened),
            Action.BACK: Command(self._back),
            Action.QUIT: Command(self.quit),
        }

    def _screenshot(self) -> None:
        """Save the picture as `--output` would: labelled, without panels or selection."""
        session = self.session
        assert session.opened and self.area
        pixels = self.viewport.read(session, self.area)
        parts = panes(session.layout, pixels.shape[1], session.view.wipe)
        if len(parts) == len(session.opened.scenes) == 2:
            pixels = np.array(label_panes(pixels, parts, pane_labels(session.opened.scenes)))
        names = (
            Path.cwd() / f"{session.opened.project.stem}-{number:03}.png" for number in count(1)
        )
        path = next(name for name in names if not name.exists())
        write_picture(path, pixels)
        session.tell(f"Wrote {path}")

    def _copy_view(self) -> None:
        width, height = (round(length / self._window.scale) for length in self._window.pixels)
        line = command_for(self.session, (width, height), self._default_options)
        imgui.set_clipboard_text(line.encode(errors="replace").decode())
        show(line)
        sys.stdout.flush()
        self.session.tell("Copied this view as a command line")

    def _back(self) -> None:
        if self.showing.help:
            self.showing.help = False
        elif self.session.notice and self.session.notice.is_error:
            self.session.notice = None
        elif self.session.selection.pair:
            self.session.selection.select(None)
        else:
            self.quit()


def _switch(owner: object, name: str) -> Command:
    """Make a command that toggles a boolean attribute."""
    return Command(
        lambda: setattr(owner, name, not getattr(owner, name)), is_on=lambda: getattr(owner, name)
    )


def _chord(written: str) -> tuple[imgui.Key, int]:
    """Parse a shortcut such as "Ctrl+S" into Dear ImGui's key and modifier mask."""
    *modifiers, name = written.split("+")
    mask = sum(imgui.Key[f"mod_{each.lower()}"].value for each in modifiers)
    return imgui.Key[_KEY_NAMES.get(name, name.lower())], mask
