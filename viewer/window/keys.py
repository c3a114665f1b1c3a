"""The one table of keys, behind the handlers, the help on H, the menus and the manual."""

from enum import Enum
from typing import NamedTuple

from hslview.viewer.settings import Point

# Right, up and ahead.
FLY: dict[str, Point] = {
    "W": (0, 0, 1),
    "A": (-1, 0, 0),
    "S": (0, 0, -1),
    "D": (1, 0, 0),
    "Q": (0, -1, 0),
    "E": (0, 1, 0),
}

_CAMERA, _TIME, _MESHES, _PICTURE = "Camera", "Time", "Meshes", "Picture"
_PORT, _FILES = "Port", "Files and window"


class Binding(NamedTuple):
    group: str
    keys: tuple[str, ...]  # alternatives
    about: str
    repeats: bool = False


class Action(Enum):
    """A row of the table. `controls` has a command for each, except the mouse's and flying's."""

    FLY = Binding(_CAMERA, ("W A S D",), "Fly or walk; faster with Shift")
    FLY_VERTICALLY = Binding(_CAMERA, ("Q", "E"), "Fly down, up")
    DRAG = Binding(_CAMERA, ("Drag",), "Look around, or orbit")
    PAN = Binding(_CAMERA, ("Middle drag",), "Pan; so does a drag with Shift")
    WHEEL = Binding(_CAMERA, ("Wheel",), "Set the flying speed, or zoom the orbit")
    ORBIT = Binding(_CAMERA, ("O",), "Switch between flying and orbiting")
    WALK = Binding(_CAMERA, ("K",), "Walk on the cook's colliders, or fly again")
    RESET_VIEW = Binding(_CAMERA, ("Enter",), "Reset the view")
    FRONT = Binding(_CAMERA, ("1",), "Look from the front")
    RIGHT = Binding(_CAMERA, ("3",), "Look from the right")
    TOP = Binding(_CAMERA, ("7",), "Look from the top")
    FOCUS_TERRAIN = Binding(_CAMERA, ("R",), "Refine a BigFile's terrain around the camera")

    PLAY = Binding(_TIME, ("Space",), "Play or pause")
    STEP_BACK = Binding(_TIME, ("Left",), "Step back a frame", repeats=True)
    STEP_ON = Binding(_TIME, ("Right",), "Step on a frame", repeats=True)
    REWIND = Binding(_TIME, ("Home",), "Go to the start")
    SLOWER = Binding(_TIME, ("[",), "Play slower")
    FASTER = Binding(_TIME, ("]",), "Play faster")
    MUTE = Binding(_TIME, ("Ctrl+M",), "Mute the home's sound")

    CLICK = Binding(_MESHES, ("Click",), "Select in both panes; twice to frame")
    NEXT_FINDING = Binding(_MESHES, ("N",), "Go to the next finding")
    NEXT_MESH = Binding(_MESHES, ("Tab",), "Select the next mesh", repeats=True)
    PREVIOUS_MESH = Binding(_MESHES, ("Shift+Tab",), "Select the previous mesh", repeats=True)
    UP = Binding(_MESHES, ("Up",), "Move up the list of meshes or findings", repeats=True)
    DOWN = Binding(_MESHES, ("Down",), "Move down that list", repeats=True)
    FRAME = Binding(_MESHES, (".",), "Frame the selection")
    HIDE = Binding(_MESHES, ("Delete",), "Hide or show the selection")
    SOLO = Binding(_MESHES, ("I",), "Solo the selection")
    SHOW_ALL = Binding(_MESHES, ("U",), "Show every mesh")
    SEARCH = Binding(_MESHES, ("Ctrl+F",), "Search the meshes")

    NEXT_LAYOUT = Binding(_PICTURE, ("C",), "Next layout")
    FLIP = Binding(_PICTURE, ("B",), "Flip between A and B")
    NEXT_VIEW = Binding(_PICTURE, ("V",), "Next debug view")
    WIREFRAME = Binding(_PICTURE, ("F",), "Wireframe")
    LIGHTMAP = Binding(_PICTURE, ("L",), "Lightmaps alone")
    GRID = Binding(_PICTURE, ("G",), "Grid")
    AXES = Binding(_PICTURE, ("X",), "Axes")
    STATISTICS = Binding(_PICTURE, ("Z",), "Frame statistics")
    METADATA = Binding(_PICTURE, ("M",), "Scene summary")
    PANELS = Binding(_PICTURE, ("T",), "Fold or unfold the panels")

    RIGHT_CLICK = Binding(_PORT, ("Right click",), "Choose for the place and mesh there")
    START_HERE = Binding(_PORT, ("Ctrl+B",), "Start under the camera, facing its way")
    SEAT_HERE = Binding(_PORT, ("Ctrl+T",), "Add a seat under the camera")
    REMOVE = Binding(_PORT, ("Shift+Delete",), "Remove the selection from the cook")
    UNDO = Binding(_PORT, ("Ctrl+Z",), "Undo the last choice")
    SAVE_PORT = Binding(_PORT, ("Ctrl+S",), "Save the port file")

    OPEN = Binding(_FILES, ("Ctrl+O",), "Open a home")
    RELOAD = Binding(_FILES, ("F5", "Ctrl+R"), "Reload")
    SAVE_COOK = Binding(_FILES, ("Ctrl+E",), "Save the cook")
    INSTALL = Binding(_FILES, ("Ctrl+I",), "Install on the headset")
    SCREENSHOT = Binding(_FILES, ("F12", "P"), "Save a screenshot")
    COPY_VIEW = Binding(_FILES, ("Ctrl+C",), "Copy this view as a command line")
    HELP = Binding(_FILES, ("H",), "Help")
    FULL_SCREEN = Binding(_FILES, ("F11",), "Full screen")
    BACK = Binding(_FILES, ("Esc",), "Close a menu or the help, else deselect, else quit")
    QUIT = Binding(_FILES, ("Ctrl+Q",), "Quit")


KEYS: dict[str, list[Binding]] = {}
for _action in Action:
    KEYS.setdefault(_action.value.group, []).append(_action.value)


def manual() -> str:
    """The table as Markdown."""
    lines = ["| | Key | Does |", "|---|---|---|"]
    for title, group in KEYS.items():
        for number, binding in enumerate(group):
            keys = ", ".join(f"`{key}`" for key in binding.keys)
            lines.append(f"| {'' if number else f'**{title}**'} | {keys} | {binding.about} |")
    return "\n".join(lines)
