"""Buttons and menu items for the actions of the key table."""

from imgui_bundle import imgui

from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.toolkit import widgets
from hslview.viewer.window.toolkit.theme import Icon, em

ICON_WIDTH = 2  # ems


def icon_button(controls: Controls, action: Action, icon: Icon, *, lit: bool = False) -> None:
    """Draw a button for an action. With `lit`, it shows whether the action is on."""
    command, binding = controls.commands[action], action.value
    imgui.begin_disabled(not command.enabled())
    with widgets.styled(frame_padding=(0, imgui.get_style().frame_padding.y)):
        label, on = f"{icon}###{action.name}", lit and command.is_on()
        if widgets.button(label, on=on, flat=True, width=em(ICON_WIDTH)):
            controls.run(action)
    imgui.end_disabled()
    widgets.tooltip(f"{binding.about} ({binding.keys[0]})")


def menu_item(controls: Controls, action: Action, label: str | None = None) -> None:
    command, binding = controls.commands[action], action.value
    state = command.is_on(), bool(command.enabled())
    if imgui.menu_item(label or binding.about, binding.keys[0], *state)[0]:
        controls.run(action)
