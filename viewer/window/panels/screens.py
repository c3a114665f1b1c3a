"""The start screen, and the help."""

from pathlib import Path

from imgui_bundle import imgui

from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import KEYS, Action, Binding
from hslview.viewer.window.system.native import ACCEPTS_DROPS
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_COLUMN = 23  # ems
_HELP_COLUMNS = (("Camera", "Time"), ("Meshes", "Picture"), ("Port", "Files and window"))


def draw_start(controls: Controls, uploading: float | None) -> None:
    session, size = controls.session, imgui.get_window_size()
    if session.loading or uploading is not None:
        name = Path(session.loading or "the home").name
        activity = "reading" if uploading is None else "sending it to the graphics card"
        with widgets.card("opening", (size.x // 2, size.y // 2), (0.5, 0.5)):
            widgets.progress(f"Opening {name}", activity, uploading or 0, em(20))
        return
    top = max(size.y // 2 - em(11), em(1))
    imgui.set_cursor_pos_y(top)
    with widgets.font(2.6, bold=True):
        _centred("hslview", theme.TEXT)
    with widgets.font(1.1):
        _centred("See a Quest home beside its V205 cook, and measure the difference", theme.MUTED)
    box = (size.x // 2 - em(17), top + em(6.5)), (size.x // 2 + em(17), top + em(18.5))
    draw = imgui.get_window_draw_list()
    draw.add_rect_filled(*box, packed(theme.PANEL), em(0.7))
    draw.add_rect(*box, packed(theme.HOVERED), em(0.7))
    imgui.set_cursor_pos_y(top + em(8.7))
    with widgets.font(1.3):
        invitation = "Drop a home here" if ACCEPTS_DROPS else "Open a home"
        _centred(f"{invitation}, or a source and its cook", theme.TEXT)
    _centred("APK, zip, .ovrscene, glTF, OPA, port file, V205 asset or BigFile", theme.MUTED)
    imgui.set_cursor_pos_y(top + em(14))
    widgets.centre_next(em(21))
    with widgets.styled(frame_padding=(0, em(0.6))):
        if widgets.button(f"{Icon.FOLDER}   Open a file…", on=True, width=em(10)):
            controls.run(Action.OPEN)
        imgui.same_line(0, em(1))
        if widgets.button(f"{Icon.FISH}   Open the demo", width=em(10)):
            session.open(["demo"])
    imgui.set_cursor_pos_y(top + em(20))
    _centred("H lists the keys", theme.FAINT)


def _centred(words: str, colour: theme.Colour) -> None:
    widgets.centre_next(widgets.width_of(words))
    widgets.text(words, colour)


def draw_help(controls: Controls) -> None:
    room = imgui.get_main_viewport().size
    widgets.centre_next_window()
    imgui.set_next_window_size_constraints((0, 0), (room.x - em(1), room.y - em(1)))
    imgui.set_next_window_focus()
    with widgets.styled(window_padding=(em(1.4), em(1.1))):
        imgui.begin("help", None, widgets.FLOATING)
    side_by_side = room.x > em(len(_HELP_COLUMNS) * (_COLUMN + 1) + 3)
    for titles in _HELP_COLUMNS:
        imgui.begin_group()
        for title in titles:
            widgets.heading(title)
            for binding in KEYS[title]:
                _key_line(binding)
            imgui.dummy((em(_COLUMN), em(0.4)))
        imgui.end_group()
        if side_by_side:
            imgui.same_line(0, em(1))
    if (
        imgui.is_mouse_clicked(0)
        and not imgui.is_window_hovered()
        and not imgui.is_any_item_hovered()
    ):
        controls.showing.help = False
    imgui.end()


def _key_line(binding: Binding) -> None:
    at, draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    x = at.x
    with widgets.font(0.87):
        for key in binding.keys:
            end = x + max(widgets.width_of(key) + em(0.7), em(1.3))
            box = (x, at.y - em(0.1)), (end, at.y + em(1.1))
            draw.add_rect_filled(*box, packed(theme.CONTROL), em(0.25))
            corner = (x + end - widgets.width_of(key)) // 2, at.y + em(0.07)
            draw.add_text(corner, packed(theme.TEXT), key)
            x = end + em(0.25)
    imgui.set_cursor_screen_pos((max(at.x + em(6), x + em(0.3)), at.y))
    widgets.text(binding.about, theme.MUTED)
