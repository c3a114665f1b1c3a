"""The one table of keys, behind the handlers, the help on H, the menus and the manual."""

from enum import Enum, auto
from typing import NamedTuple

from hslview.viewer.settings import Point


class Action(Enum):
    ORBIT = auto()
    RESET_VIEW = auto()
    FRONT = auto()
    RIGHT = auto()
    TOP = auto()
    PLAY = auto()
    STEP_BACK = auto()
    STEP_ON = auto()
    REWIND = auto()
    SLOWER = auto()
    FASTER = auto()
    MUTE = auto()
    NEXT_FINDING = auto()
    NEXT_MESH = auto()
    PREVIOUS_MESH = auto()
    FRAME = auto()
    HIDE = auto()
    SOLO = auto()
    SHOW_ALL = auto()
    SEARCH = auto()
    NEXT_LAYOUT = auto()
    FLIP = auto()
    NEXT_VIEW = auto()
    WIREFRAME = auto()
    LIGHTMAP = auto()
    GRID = auto()
    AXES = auto()
    STATISTICS = auto()
    METADATA = auto()
    PANELS = auto()
    OPEN = auto()
    RELOAD = auto()
    SAVE_COOK = auto()
    SCREENSHOT = auto()
    COPY_VIEW = auto()
    HELP = auto()
    FULL_SCREEN = auto()
    BACK = auto()
    QUIT = auto()


class Binding(NamedTuple):
    keys: tuple[str, ...]  # alternatives
    about: str
    action: Action | None = None  # None for the mouse, and for keys that act while held
    repeats: bool = False


# Right, up and ahead.
FLY: dict[str, Point] = {
    "W": (0, 0, 1),
    "A": (-1, 0, 0),
    "S": (0, 0, -1),
    "D": (1, 0, 0),
    "Q": (0, -1, 0),
    "E": (0, 1, 0),
}

KEYS: dict[str, tuple[Binding, ...]] = {
    "Camera": (
        Binding(("W A S D",), "Fly; faster with Shift"),
        Binding(("Q", "E"), "Fly down, up"),
        Binding(("Drag",), "Look around, or orbit"),
        Binding(("Middle drag",), "Pan; so does a drag with Shift"),
        Binding(("Wheel",), "Set the flying speed, or zoom the orbit"),
        Binding(("O",), "Switch between flying and orbiting", Action.ORBIT),
        Binding(("Enter",), "Reset the view", Action.RESET_VIEW),
        Binding(("1",), "Look from the front", Action.FRONT),
        Binding(("3",), "Look from the right", Action.RIGHT),
        Binding(("7",), "Look from the top", Action.TOP),
    ),
    "Time": (
        Binding(("Space",), "Play or pause", Action.PLAY),
        Binding(("Left",), "Step back a frame", Action.STEP_BACK, repeats=True),
        Binding(("Right",), "Step on a frame", Action.STEP_ON, repeats=True),
        Binding(("Home",), "Go to the start", Action.REWIND),
        Binding(("[",), "Play slower", Action.SLOWER),
        Binding(("]",), "Play faster", Action.FASTER),
        Binding(("Ctrl+M",), "Mute the home's sound", Action.MUTE),
    ),
    "Meshes": (
        Binding(("Click",), "Select in both panes; twice to frame"),
        Binding(("N",), "Go to the next finding", Action.NEXT_FINDING),
        Binding(("Tab",), "Select the next mesh", Action.NEXT_MESH, repeats=True),
        Binding(("Shift+Tab",), "Select the previous mesh", Action.PREVIOUS_MESH, repeats=True),
        Binding((".",), "Frame the selection", Action.FRAME),
        Binding(("Delete",), "Hide or show the selection", Action.HIDE),
        Binding(("I",), "Solo the selection", Action.SOLO),
        Binding(("U",), "Show every mesh", Action.SHOW_ALL),
        Binding(("Ctrl+F",), "Search the meshes", Action.SEARCH),
    ),
    "Picture": (
        Binding(("C",), "Next layout", Action.NEXT_LAYOUT),
        Binding(("B",), "Flip between A and B", Action.FLIP),
        Binding(("V",), "Next debug view", Action.NEXT_VIEW),
        Binding(("F",), "Wireframe", Action.WIREFRAME),
        Binding(("L",), "Lightmaps alone", Action.LIGHTMAP),
        Binding(("G",), "Grid", Action.GRID),
        Binding(("X",), "Axes", Action.AXES),
        Binding(("Z",), "Frame statistics", Action.STATISTICS),
        Binding(("M",), "Scene summary", Action.METADATA),
        Binding(("T",), "Fold or unfold the panels", Action.PANELS),
    ),
    "Files and window": (
        Binding(("Ctrl+O",), "Open a home", Action.OPEN),
        Binding(("Up",), "Reload", Action.RELOAD),
        Binding(("Ctrl+S",), "Save the cook", Action.SAVE_COOK),
        Binding(("F12", "P"), "Save a screenshot", Action.SCREENSHOT),
        Binding(("Ctrl+C",), "Copy this view as a command line", Action.COPY_VIEW),
        Binding(("H",), "Help", Action.HELP),
        Binding(("F11",), "Full screen", Action.FULL_SCREEN),
        Binding(("Esc",), "Close the help, else deselect, else quit", Action.BACK),
        Binding(("Ctrl+Q",), "Quit", Action.QUIT),
    ),
}

BINDINGS = {each.action: each for group in KEYS.values() for each in group if each.action}


def manual() -> str:
    """The table as Markdown."""
    lines = ["| | Key | Does |", "|---|---|---|"]
    for title, group in KEYS.items():
        for number, binding in enumerate(group):
            keys = ", ".join(f"`{key}`" for key in binding.keys)
            lines.append(f"| {'' if number else f'**{title}**'} | {keys} | {binding.about} |")
    return "\n".join(lines)
