"""The list of meshes: search, hide, solo, frame."""

import math

from imgui_bundle import imgui

from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.panels.buttons import ICON_WIDTH, icon_button
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.pairing import Pair
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed


class Outliner:
    def __init__(self) -> None:
        self._search = ""
        self._worst_first = False
        self._rows: list[Pair] = []
        self._rows_from: object = None
        self._followed: Pair | None = None

    def draw(self, controls: Controls, opened: Opened) -> None:
        session = controls.session
        self._search_bar(controls, opened)
        rows = controls.listed_meshes = self._matching(opened.pairs)
        imgui.begin_child("meshes")
        if not rows:
            widgets.text("No mesh has that name" if opened.pairs else "No meshes", theme.MUTED)
        target = None
        if session.selection.pair is not self._followed:
            self._followed = session.selection.pair
            target = rows.index(session.selection.pair) if session.selection.pair in rows else None
        for number in widgets.rows_in_sight(len(rows), target):
            _row(session, opened, number, rows[number], reveal=number == target)
        imgui.end_child()

    def _search_bar(self, controls: Controls, opened: Opened) -> None:
        if imgui.get_io().want_text_input:
            controls.showing.search = False
        elif controls.showing.search and not imgui.is_any_item_active():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-em(2 * ICON_WIDTH + 0.3))
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        entered = imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
        if entered and (rows := self._matching(opened.pairs)):
            controls.session.selection.select(rows[0])
        imgui.same_line(0, em(0.3))
        imgui.begin_disabled(not opened.compared)
        with widgets.styled(frame_padding=(0, imgui.get_style().frame_padding.y)):
            width = em(ICON_WIDTH)
            self._worst_first ^= widgets.button(
                Icon.SORT, on=self._worst_first, flat=True, width=width
            )
        imgui.end_disabled()
        widgets.tooltip("Largest error first")
        imgui.same_line(0, 0)
        icon_button(controls, Action.SHOW_ALL, Icon.EYE)

    def _matching(self, pairs: list[Pair]) -> list[Pair]:
        if self._rows_from != (wanted := (pairs, self._search, self._worst_first)):
            self._rows_from = wanted
            words = self._search.casefold().split()
            self._rows = [p for p in pairs if all(word in p.label.casefold() for word in words)]
            if self._worst_first:
                self._rows.sort(key=_error_mm, reverse=True)
        return self._rows


def _error_mm(pair: Pair) -> float:
    error = pair.result.max_error_mm if pair.result else None
    return math.inf if error is None else error


def _row(session: Session, opened: Opened, number: int, pair: Pair, *, reveal: bool) -> None:
    at, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    flags = imgui.SelectableFlags_.allow_double_click
    if imgui.selectable(f"##{number}", pair is session.selection.pair, flags)[0]:
        if imgui.get_mouse_pos().x < at.x + em(1.5):
            if not imgui.is_mouse_double_clicked(0):
                session.selection.toggle_hidden(pair)
        else:
            session.selection.select(pair)
            if imgui.is_mouse_double_clicked(0):
                session.selection.frame()
    if reveal:
        widgets.reveal_item()
    hidden = (
        pair is not session.selection.pair
        if session.view.solo
        else session.selection.is_hidden(pair)
    )
    note, colour = _note(opened, pair)
    draw, note_width = imgui.get_window_draw_list(), widgets.width_of(note) + em(0.2)
    draw.add_text(
        (at.x + em(0.1), at.y), packed(theme.FAINT), Icon.EYE_SHUT if hidden else Icon.EYE
    )
    name = widgets.shortened(pair.label, width - note_width - em(2.2))
    if name != pair.label:
        widgets.tooltip(pair.label)
    draw.add_text((at.x + em(1.6), at.y), packed(theme.FAINT if hidden else theme.TEXT), name)
    draw.add_text((at.x + width - note_width, at.y), packed(colour), note)


def _note(opened: Opened, pair: Pair) -> tuple[str, theme.Colour]:
    if not opened.compared:
        return "", theme.MUTED
    if pair.result is None:
        return "extra", theme.WARNING
    if pair.result.max_error_mm is None:
        return "missing", theme.ERROR if pair.is_wrong else theme.MUTED
    error = widgets.millimetres(pair.result.max_error_mm)
    return (f"{Icon.ERROR}  {error}", theme.ERROR) if pair.is_wrong else (error, theme.MUTED)
