"""The mouse on the picture, and the lines and labels that divide it."""

import math

from imgui_bundle import imgui

from hslview.formats import Finding
from hslview.formats.support.arrays import Floats
from hslview.viewer.images.labels import pane_labels
from hslview.viewer.renderer.canvas import Pane, panes
from hslview.viewer.settings import Layout
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.drawing.viewport import Area
from hslview.viewer.window.porting.menus import POINTER_MENU, draw_pointer_menu
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import Mode
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_LEFT, _RIGHT, _MIDDLE = range(3)
_ANY_BUTTON = sum(imgui.ButtonFlags_[f"mouse_button_{b}"] for b in ("left", "right", "middle"))


def draw_picture(controls: Controls, opened: Opened) -> Area:
    """Give the picture all the room that is left, handle its mouse, and return its area."""
    at, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
    area = Area(int(at.x), int(at.y), max(int(room.x), 2), max(int(room.y), 2))
    session = controls.session
    if session.layout is Layout.WIPE:
        _wipe_handle(session, area)  # first, so that it has first claim on the mouse
        imgui.set_cursor_screen_pos(at)
    parts = panes(session.layout, area.width, session.view.wipe)
    session.aspect = parts[0].width / area.height
    imgui.invisible_button("picture", (area.width, area.height), _ANY_BUTTON)
    _follow_mouse(controls, area)
    draw_pointer_menu(controls)
    if session.layout is Layout.SPLIT:
        x, draw = area.left + parts[0].width, imgui.get_window_draw_list()
        draw.add_rect_filled(
            (x - 1, area.top), (x + 1, area.top + area.height), packed(theme.PANEL)
        )
    _labels(session, opened, area, parts)
    for side, pane in zip(session.visible_sides, parts, strict=False):
        if side >= len(opened.shown):
            _waiting(opened, area, pane)
        elif finding := controls.viewport.empty.get(opened.scenes[side]):
            _emptiness(finding, area, pane)
    if session.layout is Layout.DIFF and len(opened.shown) < 2:
        _waiting(opened, area, parts[0])
    return area


def _follow_mouse(controls: Controls, area: Area) -> None:
    session, io = controls.session, imgui.get_io()
    navigator = session.view.navigator
    across, down = io.mouse_delta.x / area.height, io.mouse_delta.y / area.height
    dragging = [b for b in range(3) if widgets.is_item_held() and _is_dragging(b)]
    if dragging and (across or down):
        if _MIDDLE in dragging or io.key_shift or (_RIGHT in dragging and not navigator.flying):
            navigator.pan(across, down)
        else:
            navigator.drag(across, down)
    if (imgui.is_item_hovered() or imgui.is_item_active()) and io.mouse_wheel:
        navigator.wheel(io.mouse_wheel)
        if navigator.flying and not navigator.walk:
            session.hint(f"Flying at {navigator.speed:.2g} m/s")
    if not imgui.is_item_deactivated() or dragging:
        return
    x, y = int(io.mouse_pos.x) - area.left, int(io.mouse_pos.y) - area.top
    if imgui.is_mouse_released(_LEFT):
        if io.mouse_clicked_last_count[_LEFT] == 2:
            session.selection.frame()
        else:
            session.selection.select(controls.viewport.pick(session, area, x, y))
    elif imgui.is_mouse_released(_RIGHT) and controls.chooser.can_choose:
        session.selection.select(controls.viewport.pick(session, area, x, y))
        controls.chooser.point_at(_ray(session, area, x, y))
        if controls.chooser.selected:
            imgui.open_popup(POINTER_MENU)


def _ray(session: Session, area: Area, x: int, y: int) -> Floats:
    """Return the direction in which a pixel of the area is seen."""
    parts = panes(session.layout, area.width, session.view.wipe)
    pane, camera = (
        [each for each in parts if each.shown_from <= max(x, 0)][-1],
        session.view.navigator.camera,
    )
    depth = area.height / 2 / math.tan(math.radians(camera.view_angle) / 2)
    seen = x + 0.5 - pane.left - pane.width / 2, area.height / 2 - y - 0.5, -depth
    return seen @ camera.view_from_world()[:3, :3]


def _is_dragging(button: int) -> bool:
    io = imgui.get_io()
    if not imgui.is_mouse_released(button):
        return imgui.is_mouse_dragging(button)
    was_dragged = any(imgui.get_mouse_drag_delta(button))
    return was_dragged or math.hypot(*io.mouse_delta) > io.mouse_drag_threshold


def _wipe_handle(session: Session, area: Area) -> None:
    view = session.view
    imgui.set_cursor_screen_pos((area.left + area.width * view.wipe - em(0.9), area.top))
    imgui.invisible_button("wipe", (em(1.8), area.height))
    if widgets.is_item_held():
        view.wipe = min(max((imgui.get_mouse_pos().x - area.left) / area.width, 0), 1)
    if imgui.is_item_active() or imgui.is_item_hovered():
        imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
    x, y = area.left + round(area.width * view.wipe), area.top + area.height // 2
    draw, white = imgui.get_window_draw_list(), packed(theme.TEXT)
    draw.add_rect_filled((x - em(0.07), area.top), (x + em(0.07), area.top + area.height), white)
    draw.add_circle_filled((x, y), em(0.9), white)
    corner = x - widgets.width_of(Icon.WIPE) // 2, y - em(0.5)
    draw.add_text(corner, packed(theme.PANEL), Icon.WIPE)


def _labels(session: Session, opened: Opened, area: Area, parts: list[Pane]) -> None:
    names = [*pane_labels(opened.scenes), "V205"]
    if session.layout is Layout.DIFF:
        labels = [f"{names[0]}   against   {names[1]}"]
    elif session.mode is Mode.FLIP:
        labels = [f"{'AB'[side]}   {names[side]}" for side in session.visible_sides]
    else:
        labels = [names[side] for side in session.visible_sides]
    draw = imgui.get_window_draw_list()
    for label, pane in zip(labels, parts, strict=True):
        if (room := pane.shown_to - pane.shown_from - em(2.2)) > em(3):
            words = widgets.shortened(label, room)
            left, top = area.left + pane.shown_from + em(0.6), area.top + em(0.6)
            end = left + widgets.width_of(words) + em(1), top + em(1.6)
            draw.add_rect_filled((left, top), end, packed(theme.CARD), em(0.3))
            draw.add_text((left + em(0.5), top + em(0.3)), packed(theme.TEXT), words)


def _emptiness(finding: Finding, area: Area, pane: Pane) -> None:
    """Say why a pane shows nothing. It is only drawn, so the mouse still reaches the picture."""
    width = min(em(26), pane.shown_to - pane.shown_from - em(3))
    if width < em(5):
        return
    words = widgets.plain(finding.message)
    size = imgui.calc_text_size(words, wrap_width=width)
    left = area.left + (pane.shown_from + pane.shown_to - size.x) // 2
    top, margin = area.top + (area.height - size.y) // 2, em(0.8)
    draw, end = imgui.get_window_draw_list(), (left + size.x + margin, top + size.y + margin)
    draw.add_rect_filled((left - margin, top - margin), end, packed(theme.CARD), em(0.3))
    font = imgui.get_font(), imgui.get_font_size()
    draw.add_text(*font, (left, top), packed(theme.TEXT), words, wrap_width=width)


def _waiting(opened: Opened, area: Area, pane: Pane) -> None:
    """Show the cook's progress or failure in the pane where the cook will appear."""
    width = min(em(18), pane.shown_to - pane.shown_from - em(3))
    if width < em(5):
        return
    centre = area.left + (pane.shown_from + pane.shown_to) // 2, area.top + area.height // 2
    with widgets.card("cooking", centre, (0.5, 0.5)):
        if opened.failure:
            widgets.heading("The cook failed")
            widgets.wrapped(opened.failure, theme.ERROR, width=width)
        elif opened.step and opened.step.job == "Cooking":
            widgets.progress("Cooking for V205", opened.step.activity, opened.step.share, width)
        else:
            widgets.progress("Cooking for V205", "reading the cook back", 1, width)
