"""The Port menu, and the menu of a right click on the picture."""

from pathlib import Path

from imgui_bundle import imgui

from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.panels.buttons import menu_item
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em

POINTER_MENU = "here"

_SOLIDITIES = {"As the cook decides": None, "Solid": True, "Not solid": False}
_WIDEST_NAME = 20  # ems


def draw_port_menu(controls: Controls) -> None:
    chooser = controls.chooser
    if not chooser.can_choose:
        widgets.text("Open the source alone to make choices", theme.MUTED)
        return
    _here_and_selection(controls)
    imgui.separator()
    source, port = chooser.source, chooser.project.port
    if imgui.begin_menu("Clips", bool(source.clips)):
        for number, name in enumerate(dict.fromkeys(clip.name for clip in source.clips)):
            if _named_item(number, name, checked=port.plays(name)):
                chooser.play(name, not port.plays(name))
        imgui.end_menu()
    if imgui.begin_menu("Sound"):
        _sounds(controls)
        imgui.end_menu()
    if imgui.begin_menu("Take a seat away", bool(source.seats)):
        for number, seat in enumerate(source.seats):
            if _named_item(
                number, "{} at ({:z.2f}, {:z.2f}, {:z.2f})".format(seat.name, *seat.position)
            ):
                chooser.remove_seat(seat)
        imgui.end_menu()
    if imgui.begin_menu("Put back", bool(port.remove)):
        for number, name in enumerate(port.remove):
            if _named_item(number, name):
                chooser.put_back(name)
        imgui.end_menu()
    imgui.separator()
    menu_item(controls, Action.UNDO)
    menu_item(controls, Action.SAVE_PORT)


def draw_pointer_menu(controls: Controls) -> None:
    if imgui.begin_popup(POINTER_MENU):
        _here_and_selection(controls)
        imgui.end_popup()
    else:
        controls.chooser.pointed = None


def _here_and_selection(controls: Controls) -> None:
    menu_item(controls, Action.START_HERE, "Start here")
    menu_item(controls, Action.SEAT_HERE, "Seat here")
    imgui.separator()
    selected = controls.chooser.selected
    widgets.text(selected.id if selected else "No mesh selected", theme.MUTED, width=em(16))
    menu_item(controls, Action.REMOVE, "Remove from the cook")
    for label, solid in _SOLIDITIES.items():
        if imgui.menu_item(label, "", bool(selected and selected.solid is solid), bool(selected))[
            0
        ]:
            controls.chooser.make_solid(solid)


def _sounds(controls: Controls) -> None:
    chooser = controls.chooser
    sound = chooser.project.port.sound
    for label, choice in (("The source's own", None), ("Silence", False)):
        if imgui.menu_item(label, "", sound is choice)[0]:
            chooser.set_sound(None if choice is None else False)
    if isinstance(sound, Path):
        _named_item(0, sound.name, checked=True)
    if imgui.menu_item("Choose a file…", "", False)[0]:
        controls.dialogs.ask_for_sound(chooser.set_sound)


def _named_item(number: int, name: str, *, checked: bool = False) -> bool:
    """Draw an item for a name from a file, which as a label would be cut at "##"."""
    shown = widgets.shortened(name, em(_WIDEST_NAME)).replace("##", "# #").replace("##", "# #")
    return imgui.menu_item(f"{shown} ###{number}", "", checked)[0]
