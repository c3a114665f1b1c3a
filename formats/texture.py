"""A texture as it was stored. Blocks stay compressed, so that a cook can pass them through."""

from dataclasses import dataclass, replace
from enum import StrEnum

from hslview.formats.support.arrays import Buffer


class Encoding(StrEnum):
    IMAGE = "image"  # one level, holding a whole PNG, JPEG or similar file
    RGBA8 = "rgba8"
    RGBA16F = "rgba16f"
    RGBA32F = "rgba32f"
    ASTC = "astc"
    ASTC_HDR = "astc-hdr"
    ETC1 = "etc1"
    ETC2_RGB = "etc2-rgb"
    ETC2_RGBA1 = "etc2-rgba1"
    ETC2_RGBA = "etc2-rgba"
    DXT1 = "dxt1"
    DXT3 = "dxt3"
    DXT5 = "dxt5"


@dataclass(eq=False, kw_only=True)
class Texture:
    """A 2D or cube texture as stored, first row at the top. `codecs.images.decode` gives texels."""

    name: str
    width: int
    height: int
    encoding: Encoding
    levels: list[Buffer]  # largest first; a cube's level holds its faces +X −X +Y −Y +Z −Z
    block: tuple[int, int] = (1, 1)  # texels across and down one compressed block
    faces: int = 1
    srgb: bool = True  # how the colour bytes are to be read; float texels are always linear
    size_limit: int | None = None  # the longest side that its cook was asked to shrink it to

    @property
    def is_float(self) -> bool:
        return self.encoding in (Encoding.RGBA16F, Encoding.RGBA32F, Encoding.ASTC_HDR)

    @property
    def format_name(self) -> str:
        footprint = "{}x{}".format(*self.block)
        return f"{self.encoding} {footprint}" if "astc" in self.encoding else self.encoding.value

    def level_size(self, level: int) -> tuple[int, int]:
        return max(1, self.width >> level), max(1, self.height >> level)

    def level_within(self, side: int) -> int:
        """Return the first mip level with no side longer than `side`, stored or not."""
        return (max(self.width, self.height) // (side + 1)).bit_length()

    def from_level(self, level: int) -> "Texture":
        """Return the texture without the levels above this one."""
        width, height = self.level_size(level)
        return replace(self, width=width, height=height, levels=self.levels[level:])
