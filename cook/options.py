"""A cook's options and its results."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, cast

from hslview.cook.budget import HomeBudget
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, has_errors
from hslview.formats.port import Port
from hslview.formats.port.file import unknown_key, wrong_value
from hslview.formats.support.messages import printable
from hslview.formats.support.names import matches

ANIMATIONS = ("auto", "skin", "vat")
QUALITY_LEVELS = ("fast", "medium", "high", "best")


@dataclass(frozen=True, kw_only=True)
class CookOptions:
    animation: str = "auto"
    quality: str = "medium"
    package: str | None = None  # by default com.environment.<the home's name>
    replace: bool = False  # take the package name of Haven 2025, which needs no root
    key: str | Path | None = None  # by default the user's own, made once
    donor: str | Path | None = None  # a V205 home to take Meta's shaders from
    sign: bool = True
    check: bool = True
    max_texture_size: int | None = None  # a texture with a longer side is halved until it fits
    donor_only: bool = False  # write none of our shaders, whatever that costs
    own_shaders: str | None = None  # meshes that keep our shaders; all others are donor-only
    as_footprint: bool = False  # `replace`, for shells that take Haven's package for a footprint
    walls: bool = True  # without them, only the floor that can be walked to is solid

    def __post_init__(self) -> None:
        for name, choices in (("animation", ANIMATIONS), ("quality", QUALITY_LEVELS)):
            if (given := getattr(self, name)) not in choices:
                raise HslviewError(f"{name} is {given!r}; choose from {', '.join(choices)}")
        size = self.max_texture_size
        if size is not None and (type(size) is not int or size < 1):
            raise HslviewError(f"max-texture-size is {size!r}; give a count of texels, like 2048")
        if self.takes_haven and self.package:
            raise HslviewError("replace mode sets the package name; leave out one of the two")

    @property
    def takes_haven(self) -> bool:
        return self.replace or self.as_footprint

    @property
    def wants_donor(self) -> bool:
        return self.donor_only or self.own_shaders is not None

    def is_donor_only(self, mesh: str) -> bool:
        """Whether a mesh must do with the donor's shaders."""
        return self.donor_only or (self.wants_donor and not self.keeps_own_shader(mesh))

    def keeps_own_shader(self, mesh: str) -> bool:
        """Whether a mesh gets our shader even where one of the donor's would do."""
        return not self.donor_only and matches(self.own_shaders or "", mesh)

    @property
    def choices(self) -> dict[str, Any]:
        """The options that are not at their defaults, as a port file's [cook] table has them."""
        values = {key: (getattr(self, each.name), each.default) for key, each in COOK_KEYS.items()}
        return {key: value for key, (value, default) in values.items() if value != default}

    def over(self, table: Mapping[str, Any], file: str) -> "CookOptions":
        """Take from the [cook] table of a port `file` each option that is at its default here."""
        try:
            _check_cook_table(table)
            merged = Port(cook=self.choices).over(Port(cook=table)).cook
            chosen = {each.name: merged[key] for key, each in COOK_KEYS.items() if key in merged}
            return CookOptions(**chosen, sign=self.sign, check=self.check)
        except HslviewError as error:
            raise HslviewError(printable(f"{file}: {error}")) from error


# The keys of [cook], besides `output`. Only a program may turn off the signature or the check.
COOK_KEYS = {
    each.name.replace("_", "-"): each
    for each in fields(CookOptions)
    if each.name not in ("sign", "check")
}
_KINDS = {int: "a whole number", bool: "true or false", str: 'text in "quotes"'}


def _check_cook_table(table: Mapping[str, Any]) -> None:
    """Raise FormatError unless each key is known, and its value is of the option's type."""
    for key, value in table.items():
        if key == "output":
            if Path(value).suffix.lower() != ".apk":
                raise wrong_value("cook.output", Path(value).name, "a name that ends in .apk")
        elif key not in COOK_KEYS:
            raise unknown_key(key, [*COOK_KEYS, "output"], "cook")
        elif not isinstance(value, kind := cast(type, COOK_KEYS[key].type)):
            wanted = next(words for each, words in _KINDS.items() if isinstance(each(), kind))
            raise wrong_value(f"cook.{key}", value, wanted)


@dataclass(frozen=True, kw_only=True)
class CookedMesh:
    """What became of one instance of the source."""

    name: str
    method: str  # static, skin, vat, morph, vat+skin or morph+skin
    error_mm: float  # the farthest that the cook found a vertex from its source
    size: int  # bytes of the mesh, material and motion, less what an earlier mesh shares
    entities: int
    frames: int
    loop: float  # seconds; the longest, if it has several
    shader: str  # "own", or the name of the donor's


@dataclass(frozen=True, kw_only=True)
class Cooked:
    apk: bytes
    package: str
    meshes: list[CookedMesh]
    findings: list[Finding]  # of the load, the cook and the check
    budget: HomeBudget = field(default_factory=HomeBudget)

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "package": self.package,
            "size": len(self.apk),
            "budget": self.budget.to_json(),
            "meshes": [asdict(mesh) for mesh in self.meshes],
            "findings": [finding.to_json() for finding in self.findings],
        }
