"""A cook's options and its results."""

from dataclasses import asdict, dataclass
from pathlib import Path

from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, has_errors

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

    def __post_init__(self) -> None:
        for name, choices in (("animation", ANIMATIONS), ("quality", QUALITY_LEVELS)):
            if (given := getattr(self, name)) not in choices:
                raise HslviewError(f"{name} is {given!r}; choose from {', '.join(choices)}")
        size = self.max_texture_size
        if size is not None and (type(size) is not int or size < 1):
            raise HslviewError(f"max-texture-size is {size!r}; give a count of texels, like 2048")
        if self.replace and self.package:
            raise HslviewError("replace mode sets the package name; leave out one of the two")


@dataclass(frozen=True, kw_only=True)
class CookedMesh:
    """What became of one instance of the source."""

    name: str
    method: str  # static, skin, vat or vat+skin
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

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "package": self.package,
            "size": len(self.apk),
            "meshes": [asdict(mesh) for mesh in self.meshes],
            "findings": [finding.to_json() for finding in self.findings],
        }
