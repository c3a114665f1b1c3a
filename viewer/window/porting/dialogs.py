"""The dialogs of a port: the cook's options, and whether to save the choices before leaving."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from hslview.cook.options import ANIMATIONS, COOK_KEYS, QUALITY_LEVELS
from hslview.formats import HslviewError
from hslview.viewer.window.porting.chooser import Chooser
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.system.dialogs import Dialogs
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em

_SWITCHES = {
    "replace": "Take the place of Haven 2025, for a headset without root",
    "as-footprint": "The same, for a shell that takes Haven for a footprint",
    "walls": "Walls stop the player",
    "donor-only": "Use only the donor's shaders",
}
_LISTS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "quality": ("Texture quality", QUALITY_LEVELS),
    "max-texture-size": ("Largest texture", (None, 4096, 2048, 1024, 512)),
    "animation": ("Motion", ANIMATIONS),
}
_TEXTS = {
    "package": ("Package", "com.environment.<name>"),
    "donor": ("Donor", "a V205 home to take Meta's shaders from"),
    "key": ("Signing key", "your own"),
}
_LABELS, _WIDTH = 9.5, 30  # ems


class PortDialogs:
    """Asks what saving needs to know, one question after another."""

    def __init__(self, session: Session, chooser: Chooser, files: Dialogs) -> None:
        self._session, self._chooser, self._files = session, chooser, files
        self._options: dict[str, Any] | None = None  # the [cook] table that is being filled in
        self._fault = ""
        self._leave: Callable[[], object] | None = None

    def save_port(self, then: Callable[[], object] = lambda: None) -> None:
        def save(path: Path | None) -> None:
            try:
                self._chooser.save(path)
            except HslviewError as error:
                self._session.show_error(str(error))
            else:
                then()

        if self._chooser.project.port_file:
            save(None)
        else:
            self._files.ask_for_output("Save the port file", self._chooser.suggested_file(), save)

    def save_cook(self) -> None:
        options = self._chooser.project.cook_options
        self._options = {key: getattr(options, each.name) for key, each in COOK_KEYS.items()}
        self._fault = ""

    def leave(self, then: Callable[[], object]) -> None:
        """Do something that would lose the unsaved choices, once the user has agreed."""
        if self._chooser.has_unsaved:
            self._options, self._leave = None, then
        else:
            then()

    def draw(self) -> None:
        with _modal("unsaved", self._leave is not None) as is_open:
            if is_open and self._leave:
                self._draw_question(self._leave)
        with _modal("cook options", self._options is not None) as is_open:
            if is_open and self._options is not None:
                self._draw_options(self._options)

    def _draw_question(self, leave: Callable[[], object]) -> None:
        widgets.heading("Save your choices?")
        widgets.wrapped("They are not in a port file yet.", theme.MUTED, width=em(20))
        if answer := _buttons("Save", "Don't save", "Cancel"):
            self._leave = None
            if answer == "Save":
                self.save_port(then=leave)
            elif answer != "Cancel":
                leave()

    def _draw_options(self, table: dict[str, Any]) -> None:
        widgets.heading("Save the cook")
        for key, label in _SWITCHES.items():
            _, table[key] = imgui.checkbox(label, table[key])
        for key, (label, values) in _LISTS.items():
            _label(label)
            if imgui.begin_combo(f"##{key}", str(table[key] or "as it is")):
                for value in values:
                    if imgui.selectable(str(value or "as it is"), value == table[key])[0]:
                        table[key] = value
                imgui.end_combo()
        for key, (label, hint) in _TEXTS.items():
            _label(label)
            text = widgets.plain(str(table[key] or ""))
            changed, text = imgui.input_text_with_hint(f"##{key}", hint, text)
            table[key] = text or None if changed else table[key]
        if self._fault:
            widgets.wrapped(self._fault, theme.ERROR, width=em(_WIDTH))
        if answer := _buttons("Save…", "Cancel"):
            self._options = None
            if answer != "Cancel":
                self._accept(table)

    def _accept(self, table: dict[str, Any]) -> None:
        chosen = {key: value for key, value in table.items() if value is not None}
        for key in ("donor", "key"):
            if isinstance(typed := chosen.get(key), str):
                chosen[key] = Path(typed.strip(' "')).absolute()  # Explorer copies it in quotes
        try:
            self._chooser.set_cook_options(chosen)
        except HslviewError as error:
            self._options, self._fault = table, str(error)
            return
        project = self._chooser.project
        named = Path.cwd() / f"{project.stem}.v205.apk"
        self._files.ask_for_output(
            "Save the cook", project.port.cook.get("output", named), self._cook
        )

    def _cook(self, path: Path) -> None:
        try:
            self._session.save_cook(path)
        except HslviewError as error:
            self._session.show_error(str(error))


@contextmanager
def _modal(name: str, wanted: bool) -> Iterator[bool]:
    if wanted and not imgui.is_popup_open(name):
        imgui.open_popup(name)
    widgets.centre_next_window()
    with widgets.styled(window_padding=(em(1.4), em(1.1))):
        is_open = imgui.begin_popup_modal(name, None, widgets.FLOATING)[0]
    yield is_open
    if is_open:
        if not wanted:
            imgui.close_current_popup()
        imgui.end_popup()


def _label(words: str) -> None:
    imgui.align_text_to_frame_padding()
    widgets.text(words, theme.MUTED)
    imgui.same_line(em(_LABELS))
    imgui.set_next_item_width(em(_WIDTH - _LABELS))


def _buttons(*labels: str) -> str | None:
    """Draw a row of buttons, and close the dialog on one. Enter is the first, and Esc the last."""
    imgui.spacing()
    answer = None
    for label in labels:
        if widgets.button(label, on=label == labels[0]):
            answer = label
        imgui.same_line(0, em(0.5))
    for key, label in ((imgui.Key.enter, labels[0]), (imgui.Key.escape, labels[-1])):
        if imgui.is_key_pressed(key, False) and not imgui.is_window_appearing():
            answer = label
    if answer:
        imgui.close_current_popup()
    return answer
