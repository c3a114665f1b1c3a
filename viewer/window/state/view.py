"""How the open homes are shown: everything that a reload keeps and a command line can say."""

from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import Any

from hslview.viewer.camera import Camera
from hslview.viewer.settings import PLAIN, DrawOptions, Layout, Shot, View
from hslview.viewer.window.state.clock import Clock
from hslview.viewer.window.state.navigation import Navigator


class Mode(Enum):
    """The window's layouts: the label on each one's button, and how its panes are arranged."""

    SPLIT = "Side by side", Layout.SPLIT
    WIPE = "Wipe", Layout.WIPE
    FLIP = "A/B", Layout.SINGLE
    DIFF = "Difference", Layout.DIFF
    ERRORS = "Error", Layout.SPLIT

    def __init__(self, label: str, layout: Layout) -> None:
        self.label, self.layout = label, layout


@dataclass(kw_only=True)
class ViewState:
    navigator: Navigator = field(default_factory=lambda: Navigator(Camera((0, 0, 1), (0, 0, 0))))
    clock: Clock = field(default_factory=Clock)
    options: DrawOptions = PLAIN
    mode: Mode = Mode.SPLIT
    flipped: bool = False  # A/B shows the second home
    wipe: float = 0.5
    selected: str | None = None  # a Pair's label
    solo: bool = False
    hidden: frozenset[str] = frozenset()  # names
    muted: bool = False

    @classmethod
    def of(cls, shot: Shot) -> "ViewState":
        options = {each.name: getattr(shot, each.name) for each in fields(DrawOptions)}
        return cls(
            clock=Clock(shot.animation_time, shot.animation_speed_factor),
            options=DrawOptions(**options),
            mode=next((mode for mode in Mode if mode.layout is shot.layout), Mode.SPLIT),
            wipe=shot.wipe,
            hidden=frozenset(shot.hide),
        )

    def change(self, **options: Any) -> None:
        self.options = replace(self.options, **options)

    def next_mode(self) -> None:
        modes = list(Mode)
        self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]

    def flip(self) -> None:
        self.flipped = not self.flipped if self.mode is Mode.FLIP else True
        self.mode = Mode.FLIP

    def next_view(self) -> None:
        views = list(View)
        self.change(view=views[(views.index(self.options.view) + 1) % len(views)])

    def toggle_view(self, view: View) -> None:
        self.change(view=View.SHADED if self.options.view is view else view)

    def toggle_grid(self) -> None:
        self.change(grid=not self.options.grid)

    def show_all(self) -> None:
        self.hidden, self.solo = frozenset(), False
