"""How the open homes are shown: everything that a reload keeps and a command line can say."""

from dataclasses import dataclass, field, fields, replace
from enum import Enum

from hslview.viewer.camera import Camera
from hslview.viewer.settings import PLAIN, DrawOptions, Layout, Shot, View
from hslview.viewer.window.state.clock import Clock
from hslview.viewer.window.state.navigation import Navigator


class Mode(Enum):
    """The window's layouts, by the names on their buttons."""

    SPLIT = "Side by side"
    WIPE = "Wipe"
    FLIP = "A/B"
    DIFF = "Difference"
    ERRORS = "Error"

    @property
    def layout(self) -> Layout:
        return _LAYOUTS[self]


_LAYOUTS = {
    Mode.SPLIT: Layout.SPLIT,
    Mode.WIPE: Layout.WIPE,
    Mode.FLIP: Layout.SINGLE,
    Mode.DIFF: Layout.DIFF,
    Mode.ERRORS: Layout.SPLIT,
}


@dataclass(kw_only=True)
class ViewState:
    navigator: Navigator = field(default_factory=lambda: Navigator(Camera((0, 0, 1), (0, 0, 0))))
    clock: Clock = field(default_factory=Clock)
    look: DrawOptions = PLAIN
    mode: Mode = Mode.SPLIT
    flipped: bool = False  # A/B shows the second home
    wipe: float = 0.5
    selected: str | None = None  # a Pair's label
    solo: bool = False
    hidden: frozenset[str] = frozenset()  # names
    muted: bool = False

    @classmethod
    def of(cls, shot: Shot) -> "ViewState":
        return cls(
            clock=Clock(shot.animation_time, shot.animation_speed_factor),
            look=DrawOptions(
                **{each.name: getattr(shot, each.name) for each in fields(DrawOptions)}
            ),
            mode=next((mode for mode in Mode if mode.layout is shot.layout), Mode.SPLIT),
            wipe=shot.wipe,
            hidden=frozenset(shot.hide),
        )

    def next_mode(self) -> None:
        modes = list(Mode)
        self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]

    def flip(self) -> None:
        self.flipped = not self.flipped if self.mode is Mode.FLIP else True
        self.mode = Mode.FLIP

    def next_view(self) -> None:
        views = list(View)
        self.look = replace(self.look, view=views[(views.index(self.look.view) + 1) % len(views)])

    def toggle_view(self, view: View) -> None:
        self.look = replace(self.look, view=View.SHADED if self.look.view is view else view)

    def show_all(self) -> None:
        self.hidden, self.solo = frozenset(), False
