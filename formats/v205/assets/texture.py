"""RENDTXTR: a format code, a size, and all mip levels end to end."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from hslview.formats.codecs.astc import FOOTPRINTS
from hslview.formats.codecs.blocks import level_bytes
from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Buffer
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v205.flat import FlatFile, Schema


class TexelFormat(NamedTuple):
    encoding: Encoding
    block: tuple[int, int] = (1, 1)
    srgb: bool = True


_ASTC_SIDES = {16: 4, 18: 6, 20: 8, 22: 10, 24: 12}
FORMATS = {
    4: TexelFormat(Encoding.RGBA8),
    5: TexelFormat(Encoding.RGBA16F),
    **{code: TexelFormat(Encoding.ASTC, (side, side)) for code, side in _ASTC_SIDES.items()},
    # That each odd code is the linear twin of the next is a guess.
    **{
        code - 1: TexelFormat(Encoding.ASTC, (side, side), srgb=False)
        for code, side in _ASTC_SIDES.items()
    },
}
_CODES = {texels: code for code, texels in FORMATS.items()}


@dataclass(eq=False, kw_only=True)
class TextureAsset(FlatFile):
    version: int = 2
    format: int
    width: int
    height: int
    depth: int = 1
    level_count: int
    faces: int = 1
    texels: Buffer

    @property
    def full_level_count(self) -> int:
        return max(self.width, self.height).bit_length()

    def level_sizes(self, texels: TexelFormat) -> list[int]:
        """The bytes in each level of a full chain, all faces together."""
        sides = [
            (max(1, self.width >> level), max(1, self.height >> level))
            for level in range(self.full_level_count)
        ]
        faces = self.faces or 1
        return [faces * level_bytes(texels.encoding, texels.block, *size) for size in sides]

    @property
    def is_as_declared(self) -> bool:
        """Whether the format is known and the texels are exactly the declared levels."""
        if self.format not in FORMATS or not 0 < self.level_count <= self.full_level_count:
            return False
        return sum(self.level_sizes(FORMATS[self.format])[: self.level_count]) == len(self.texels)

    def to_texture(self, name: str) -> Texture:
        """Convert to a Texture. If the header and the texels' length disagree, the length wins."""
        limits.TEXTURE_SIDE.check(max(self.width, self.height))
        limits.TEXTURE_TEXELS.check(self.width * self.height * self.faces)
        if not self.width or not self.height or self.faces not in (0, 1, 6):
            raise FormatError(f"{self.faces} faces of {self.width}×{self.height} are no texture")
        texels, ends = self._fitting_format()
        return Texture(
            name=name,
            width=self.width,
            height=self.height,
            encoding=texels.encoding,
            levels=[self.texels[start:end] for start, end in pairwise([0, *ends])],
            block=texels.block,
            faces=self.faces or 1,
            srgb=texels.srgb,
        )

    def _fitting_format(self) -> tuple[TexelFormat, list[int]]:
        """The format that accounts for the texels, and where each of its levels ends."""
        size = len(self.texels)
        declared = [FORMATS[self.format]] if self.format in FORMATS else []
        others = [FORMATS[5], FORMATS[4], *(TexelFormat(Encoding.ASTC, b) for b in FOOTPRINTS)]
        for texels in (*declared, *others):
            ends = list(accumulate(self.level_sizes(texels)))
            count = ends.index(size) + 1 if size in ends else 0
            likely = texels in declared or count in (self.level_count, len(ends), 1)
            if count and likely:
                return texels, ends[:count]
        raise FormatError(
            f"{size} bytes fit no format at {self.width}×{self.height} (it declares {self.format})"
        )


_SCHEMA = Schema("texture.fbs", TextureAsset)
read_texture = _SCHEMA.read
write_texture = _SCHEMA.write


def build_texture(texture: Texture) -> TextureAsset:
    """Build the stored form of a texture, whose encoding must be one of `FORMATS`."""
    texels = TexelFormat(texture.encoding, texture.block, texture.srgb or texture.is_float)
    return TextureAsset(
        format=_CODES[texels],
        width=texture.width,
        height=texture.height,
        level_count=len(texture.levels),
        faces=texture.faces,
        texels=b"".join(texture.levels),
    )
