"""The strip along the top: menus, layouts, debug views, and what is going on."""

from imgui_bundle import imgui

from hslview.viewer.settings import Depth, View
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.panels.buttons import ICON_WIDTH, icon_button, menu_item
from hslview.viewer.window.porting.menus import draw_port_menu
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import Mode, ViewState
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em

_VIEW_NAMES = {View.VAT: "VAT displacement", View.UV: "UVs", View.SPAWN: "Spawn and seats"}


def view_name(view: View) -> str:
    return _VIEW_NAMES.get(view, view.replace("-", " ").capitalize())


def draw_toolbar(controls: Controls) -> None:
    session = controls.session
    icon_button(controls, Action.PANELS, Icon.PANELS)
    for title, items in (("File", _file_menu), ("View", _view_menu), ("Port", draw_port_menu)):
        imgui.same_line(0, em(0.1))
        if widgets.button(title, flat=True):
            imgui.open_popup(title)
        imgui.set_next_window_pos((imgui.get_item_rect_min().x, imgui.get_item_rect_max().y + 4))
        if imgui.begin_popup(title):
            items(controls)
            imgui.end_popup()
    if session.mode:
        imgui.same_line(0, em(1.5))
        _layouts(session.view)
    imgui.same_line(0, em(1.5))
    _debug_views(session.view)
    _status(session)
    widgets.align_right(em(ICON_WIDTH))
    icon_button(controls, Action.HELP, Icon.HELP, lit=True)


def _file_menu(controls: Controls) -> None:
    session = controls.session
    menu_item(controls, Action.OPEN, "Open…")
    menu_item(controls, Action.RELOAD)
    _, session.watching = imgui.menu_item("Reload when the file changes", "", session.watching)
    imgui.separator()
    menu_item(controls, Action.SAVE_PORT)
    menu_item(controls, Action.SAVE_COOK, "Save the cook…")
    menu_item(controls, Action.SCREENSHOT)
    menu_item(controls, Action.COPY_VIEW)
    imgui.separator()
    menu_item(controls, Action.INSTALL, "Install on the headset…")
    if imgui.menu_item("Restore the headset's own home…", "", False)[0]:
        controls.new_errand().restore()
    imgui.separator()
    menu_item(controls, Action.QUIT)


def _view_menu(controls: Controls) -> None:
    menu_item(controls, Action.ORBIT, "Orbit instead of flying")
    menu_item(controls, Action.WALK, "Walk")
    for action in (Action.RESET_VIEW, Action.FRONT, Action.RIGHT, Action.TOP):
        menu_item(controls, action)
    imgui.separator()
    for action in (Action.GRID, Action.AXES, Action.STATISTICS, Action.METADATA):
        menu_item(controls, action)
    imgui.separator()
    view = controls.session.view
    for label, name, off, on in (
        ("Multisampling", "samples", 1, 4),
        ("Anisotropic filtering", "anisotropy", 1, 16),
        ("No mips", "mips", True, False),
        ("Back faces", "cull", True, False),
        ("The headset's depth buffer", "depth", Depth.FLOAT, Depth.HEADSET),
    ):
        clicked, wanted = imgui.menu_item(label, "", getattr(view.options, name) != off)
        if clicked:
            view.change(**{name: on if wanted else off})
    imgui.separator()
    menu_item(controls, Action.FULL_SCREEN)


def _layouts(view: ViewState) -> None:
    for mode in Mode:
        if widgets.button(mode.label, on=view.mode is mode):
            view.flipped ^= view.mode is mode is Mode.FLIP
            view.mode = mode
        imgui.same_line(0, em(0.15))


def _debug_views(view: ViewState) -> None:
    imgui.set_next_item_width(em(10.5))
    if imgui.begin_combo("##view", view_name(view.options.view), imgui.ComboFlags_.height_largest):
        for each in View:
            if imgui.selectable(view_name(each), each is view.options.view)[0]:
                view.change(view=each)
        imgui.end_combo()


def _status(session: Session) -> None:
    step = session.saving or (session.opened and session.opened.step)
    words = ["Loading…"] if session.loading else []
    if step and not words:
        words = [f"{step.job}… {step.share:.0%}" if step.share else f"{step.job}…"]
    words += ["Walking"] * bool(session.view.navigator.walk)
    words += ["Unsaved choices"] * bool(session.project and session.project.unsaved)
    words += ["Watching"] * session.watching
    if session.view.options.depth is Depth.HEADSET:
        words.append("Headset depth")
    if words:
        line = "   ·   ".join(words)
        widgets.align_right(widgets.width_of(line) + em(ICON_WIDTH + 0.8))
        widgets.text(line, theme.MUTED)
