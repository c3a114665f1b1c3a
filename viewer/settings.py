"""How scenes are shown, declared once for the command line, the window and `render`."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from hslview.formats.errors import HslviewError

Point = tuple[float, float, float]


class Layout(StrEnum):
    SINGLE = "single"
    SPLIT = "split"
    WIPE = "wipe"
    DIFF = "diff"


class View(StrEnum):
    SHADED = "shaded"
    WIREFRAME = "wireframe"
    SKELETON = "skeleton"
    WEIGHTS = "weights"
    VAT = "vat"
    UV = "uv"
    VERTEX_COLOUR = "vertex-colour"
    ALPHA = "alpha"
    LIGHTMAP = "lightmap"
    DEPTH = "depth"
    OVERDRAW = "overdraw"
    BOUNDS = "bounds"
    COLLIDERS = "colliders"
    SPAWN = "spawn"
    GRID = "grid"


class Shaders(StrEnum):
    OWN = "own"  # the home's, where it has them and they translate
    BUILTIN = "builtin"


class Depth(StrEnum):
    FLOAT = "float"  # 32 bits and no far plane
    HEADSET = "headset"  # 24 bits, with the headset's near and far planes


CHOICES: dict[str, type[StrEnum]] = {
    "view": View,
    "depth": Depth,
    "layout": Layout,
    "shaders": Shaders,
}


def _option(default: Any, about: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": about, "metavar": metavar})


@dataclass(frozen=True, kw_only=True)
class DrawOptions:
    """The drawing choices that can change between frames without loading a scene again."""

    view: View = _option(View.SHADED, "what is drawn in place of the shaded picture")
    depth: Depth = _option(Depth.FLOAT, "headset: 24 bits, near 0.066 m and far 5000 m")
    samples: int = _option(1, "samples for each pixel", "N")
    anisotropy: int = _option(1, "anisotropic filtering", "N")
    mips: bool = _option(True, "sample only the largest level of each texture")
    cull: bool = _option(True, "show back faces, whatever a material says")
    grid: bool = _option(False, "draw a grid on the floor")


PLAIN = DrawOptions()


@dataclass(frozen=True, kw_only=True)
class Shot(DrawOptions):
    """Everything that decides a picture. Each field is also a flag, spelt with dashes."""

    camera_position: Point | None = _option(None, "where the eye is", "X,Y,Z")
    camera_focal_point: Point | None = _option(None, "what the eye looks at", "X,Y,Z")
    camera_view_angle: float | None = _option(None, "vertical; 60 unless given", "DEG")
    viewpoint: str | None = _option(None, "start from a camera stored in the file", "NAME")
    resolution: tuple[int, int] = _option((1280, 720), "of the whole picture", "W,H")
    animation_time: float = _option(0.0, "the moment to show", "S")
    animation_speed_factor: float = _option(1.0, "how fast the clock runs", "X")
    layout: Layout | None = _option(None, "any but single cooks a lone source first")
    wipe: float = _option(0.5, "where the wipe stands, from 0 to 1", "SHARE")
    shaders: Shaders = _option(Shaders.OWN, "whose shaders draw a V205 home")
    hide: tuple[str, ...] = _option((), "leave out a mesh; may be repeated", "MESH")

    def __post_init__(self) -> None:
        # Python callers may give a choice as its text, and any sequence for a tuple.
        for name, kind in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                _require(value in list(kind), name, "one of " + ", ".join(kind))
                object.__setattr__(self, name, kind(value))
        for name in ("camera_position", "camera_focal_point"):
            if (value := getattr(self, name)) is not None:
                _require(len(value) == 3 and all(abs(x) < 1e9 for x in value), name, "X,Y,Z")
                object.__setattr__(self, name, tuple(map(float, value)))
        object.__setattr__(self, "resolution", tuple(self.resolution))
        angle = self.camera_view_angle
        _require(angle is None or 0 < angle < 180, "camera_view_angle", "between 0 and 180")
        _require(len(self.resolution) == 2 and min(self.resolution) > 0, "resolution", "W,H")
        _require(0 <= self.animation_time < 1e9, "animation_time", "0 or more seconds")
        _require(0 < self.animation_speed_factor < math.inf, "animation_speed_factor", "above 0")
        _require(0 <= self.wipe <= 1, "wipe", "from 0 to 1")
        _require(1 <= self.samples <= 32, "samples", "from 1 to 32")
        _require(1 <= self.anisotropy <= 16, "anisotropy", "from 1 to 16")

    @property
    def ground_point(self) -> tuple[float, float] | None:
        """The x and z of the camera, else of what it looks at, if either was given."""
        given = self.camera_position or self.camera_focal_point
        return (given[0], given[2]) if given else None


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _require(holds: bool, name: str, expected: str) -> None:
    if not holds:
        raise HslviewError(f"{flag_of(name)} must be {expected}")
