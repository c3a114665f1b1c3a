"""How many bytes the texels of each encoding take."""

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.texture import Encoding

_BLOCK_BYTES = {
    Encoding.RGBA8: 4,
    Encoding.RGBA16F: 8,
    Encoding.RGBA32F: 16,
    Encoding.ASTC: 16,
    Encoding.ASTC_HDR: 16,
    Encoding.ETC1: 8,
    Encoding.ETC2_RGB: 8,
    Encoding.ETC2_RGBA1: 8,
    Encoding.ETC2_RGBA: 16,
    Encoding.DXT1: 8,
    Encoding.DXT3: 16,
    Encoding.DXT5: 16,
}


def level_bytes(encoding: Encoding, block: tuple[int, int], width: int, height: int) -> int:
    """The size of one face of one level. Only ASTC has a choice of `block`."""
    if encoding not in (Encoding.ASTC, Encoding.ASTC_HDR):
        block = (1, 1) if encoding.startswith("rgba") else (4, 4)
    return -(-width // block[0]) * -(-height // block[1]) * _BLOCK_BYTES[encoding]


def check_size(width: int, height: int, faces: int = 1) -> None:
    if min(width, height) < 1:
        raise FormatError(f"a texture of {width}×{height} texels is empty")
    limits.TEXTURE_SIDE.check(max(width, height))
    limits.TEXTURE_TEXELS.check(width * height * faces)
