"""Which homes to show and how to open them: all that another process needs to do the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hslview.formats import Scene
from hslview.viewer.homes import DEMOS, open_home


@dataclass(frozen=True)
class Request:
    homes: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    choose: str | None = None
    clip: str | None = None
    always_cook: bool = False  # even a lone home that needs no porting

    @property
    def paths(self) -> list[Path]:
        return [Path(each) for each in (*self.homes, *self.companions) if each not in DEMOS]

    def cooks(self, scenes: Sequence[Scene]) -> bool:
        """Whether the second pane is a cook made here."""
        return len(scenes) == 1 and (scenes[0].needs_porting or self.always_cook)

    def open(self, number: int) -> Scene:
        """`choose` and `clip` apply to the first home: a cook has neither the choice nor names."""
        named = {} if number else {"choose": self.choose, "clip": self.clip}
        return open_home(self.homes[number], companions=self.companions, **named)

    def open_all(self) -> list[Scene]:
        return [self.open(number) for number in range(len(self.homes))]
