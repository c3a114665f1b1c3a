"""Asking for a file: with the system's dialog, or with a field to type in where there is none."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import expanduser, lexists
from pathlib import Path

from imgui_bundle import imgui
from imgui_bundle import portable_file_dialogs as pfd

from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em

_LINUX_HELPERS = ("zenity", "matedialog", "qarma", "kdialog")  # one of these shows the dialog


@dataclass
class _Prompt:
    title: str
    verb: str
    path: str


class Dialogs:
    def __init__(self) -> None:
        self._native = sys.platform != "linux" or any(map(shutil.which, _LINUX_HELPERS))
        self._open: pfd.open_file | pfd.save_file | _Prompt | None = None
        self._chosen: Callable[[Sequence[str]], None] = lambda paths: None

    def ask_for_homes(self, chosen: Callable[[Sequence[str]], None]) -> None:
        if self._open:
            return
        title = "Open a home, or a source and its cook"
        self._chosen = chosen
        if self._native:
            self._open = pfd.open_file(title, options=pfd.opt.multiselect)
        else:
            self._open = _Prompt("Open a home", "Open", "")

    def ask_for_sound(self, chosen: Callable[[Path], None]) -> None:
        if self._open:
            return
        self._chosen = lambda paths: chosen(Path(paths[0]))
        if self._native:
            self._open = pfd.open_file("Choose a sound", "", ["Sounds", "*.ogg *.wav *.mp3 *.flac"])
        else:
            self._open = _Prompt("Choose a sound", "Open", "")

    def ask_for_output(self, title: str, suggestion: Path, chosen: Callable[[Path], None]) -> None:
        if self._open:
            return
        path = widgets.plain(str(suggestion.absolute()))
        self._chosen = lambda paths: chosen(Path(paths[0]))
        if self._native:
            self._open = pfd.save_file(title, path, [suggestion.suffix, f"*{suggestion.suffix}"])
        else:
            self._open = _Prompt(title, "Save", path)

    def poll(self) -> bool:
        """Hand over the system dialog's answer if it has come. Return True if so."""
        dialog = self._open
        if dialog is None or isinstance(dialog, _Prompt) or not dialog.ready(0):
            return False
        result = dialog.result()
        self._finish([result] if isinstance(result, str) else result)
        return True

    def close(self) -> None:
        if self._open and not isinstance(self._open, _Prompt):
            self._open.kill()

    def draw(self) -> None:
        prompt = self._open
        if not isinstance(prompt, _Prompt):
            return
        imgui.open_popup("prompt", imgui.PopupFlags_.no_reopen)
        widgets.centre_next_window()
        with widgets.styled(window_padding=(em(1.2), em(1))):
            if imgui.begin_popup_modal("prompt", None, widgets.FLOATING)[0]:
                self._draw_prompt(prompt)
                imgui.end_popup()

    def _draw_prompt(self, prompt: _Prompt) -> None:
        widgets.heading(prompt.title)
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(em(34))
        flags = imgui.InputTextFlags_.auto_select_all
        _, prompt.path = imgui.input_text_with_hint("##path", "Path", prompt.path, flags)
        # Path.expanduser raises for an unknown user.
        path = expanduser(prompt.path.strip())  # noqa: PTH111
        replaces = prompt.verb == "Save" and lexists(path)
        accepted = widgets.button("Replace" if replaces else prompt.verb, on=True)
        imgui.same_line()
        cancelled = widgets.button("Cancel") or imgui.is_key_pressed(imgui.Key.escape)
        if replaces:
            imgui.same_line()
            widgets.text("That file exists.", theme.WARNING)
        if cancelled or accepted or imgui.is_key_pressed(imgui.Key.enter):
            imgui.close_current_popup()
            self._finish([] if cancelled else [path])

    def _finish(self, paths: Sequence[str]) -> None:
        self._open = None
        if any(paths):
            self._chosen(paths)
