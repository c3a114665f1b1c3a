"""What a porter can choose, and how flags outrank a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from hslview.formats.support.names import matches

FARTHEST = 1e6  # metres from the origin, for a spawn or a seat


class SeatChoice(NamedTuple):
    position: tuple[float, ...]  # on the seat's surface
    yaw: float = 0  # degrees


@dataclass(frozen=True, kw_only=True)
class Port:
    """The choices of a port file or of flags. What is left at its default stays as in the source.

    A field's key in the file is its name with dashes; `companions` is `with`.
    """

    source: Path | None = None
    companions: tuple[Path, ...] = ()
    choose: str | None = None
    clips: tuple[str, ...] = ()  # the only ones to play
    spawn: tuple[float, ...] | None = None
    spawn_yaw: float | None = None  # degrees, to the left from −Z
    sound: Path | Literal[False] | None = None  # False for silence
    # Names, in which * stands for any text.
    remove: tuple[str, ...] = ()
    show: tuple[str, ...] = ()  # meshes to draw although their name says collision
    skip_clips: tuple[str, ...] = ()
    solid: tuple[str, ...] = ()
    not_solid: tuple[str, ...] = ()
    seats: tuple[SeatChoice, ...] | None = None  # in place of the source's
    cook: Mapping[str, Any] = field(default_factory=dict)  # by key, such as "max-texture-size"

    def over(self, lower: "Port") -> "Port":
        """Lay these choices over others. Lists of names add up; in a conflict these win."""
        lower = replace(
            lower,
            solid=_unmatched(lower.solid, self.not_solid),
            not_solid=_unmatched(lower.not_solid, self.solid),
            skip_clips=() if self.clips else lower.skip_clips,
            clips=() if self.clips else lower.clips,
            cook=_without_rivals(lower.cook, self.cook),
        )
        merged: dict[str, Any] = {"cook": {**lower.cook, **self.cook}}
        for name in (each.name for each in fields(self) if each.name != "cook"):
            own, other = getattr(self, name), getattr(lower, name)
            if getattr(NO_CHOICES, name) == ():
                merged[name] = tuple(dict.fromkeys(other + own))
            else:
                merged[name] = other if own is None else own
        return Port(**merged)

    def plays(self, clip: str) -> bool:
        chosen = not self.clips or any(matches(each, clip) for each in self.clips)
        return chosen and not any(matches(each, clip) for each in self.skip_clips)

    @property
    def files(self) -> list[Path]:
        """The files that it has read, which no output may replace."""
        for_cooking = (self.cook.get("key"), self.cook.get("donor"))
        named = (self.source, *self.companions, self.sound, *for_cooking)
        return [Path(each) for each in named if each]


NO_CHOICES = Port()
PortEdit: TypeAlias = Callable[[Port], Port]


def _unmatched(names: tuple[str, ...], patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if not any(matches(each, name) for each in patterns))


def _without_rivals(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """Drop `replace` under a package name, and the reverse: both name the package."""
    rivals = {"package": "replace", "replace": "package"}
    return {key: value for key, value in lower.items() if not upper.get(rivals.get(key, ""))}
