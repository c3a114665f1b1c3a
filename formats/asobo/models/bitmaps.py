"""Bitmap_Z: the payload of a DDS file, described by the link header."""

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.codecs.blocks import check_size, level_bytes
from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer
from hslview.formats.texture import Encoding, Texture

OPAQUE, CUT_OUT, BLENDED = 0, 1, 2  # the header's `alpha`

_CUBE = 2
_BLOCK = (4, 4)
_COMPRESSED = {14: Encoding.DXT1, 15: Encoding.DXT3, 16: Encoding.DXT5, 17: Encoding.DXT5}
# Bytes in a texel, then the masks of red, green, blue and alpha. Only 7 occurs in the game, and
# it is a guess: some take it for A8L8.
_PLAIN = {
    7: (2, (0x7C00, 0x03E0, 0x001F, 0x8000)),
    8: (2, (0xF800, 0x07E0, 0x001F, 0)),
    10: (2, (0x0F00, 0x00F0, 0x000F, 0xF000)),
    12: (4, (0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
    13: (3, (0xFF0000, 0xFF00, 0xFF, 0)),
    26: (1, (0xFF, 0xFF, 0xFF, 0)),
}


def read_texture(stored: StoredObject, name: str) -> Texture:
    """Read a Bitmap_Z. A cube becomes a column of six faces, since nothing samples it."""
    bitmap = stored.fields()
    if bitmap["format"] not in _COMPRESSED | _PLAIN:
        raise FormatError(f"texel format {bitmap['format']} is not known")
    faces = 6 if bitmap["shape"] == _CUBE else 1
    width, height = bitmap["width"], bitmap["height"]
    check_size(width, height, faces)
    reader = Reader(bitmap["texels"])
    chains = [_mip_chain(reader, bitmap) for _ in range(faces)]
    if reader.remaining:
        raise reader.error(f"{reader.remaining} bytes follow its last level")
    encoding = _COMPRESSED.get(bitmap["format"], Encoding.RGBA8)
    block = (1, 1) if encoding is Encoding.RGBA8 else _BLOCK
    levels = chains[0]
    if faces > 1:
        levels = [b"".join(chain[0] for chain in chains)]
        height = faces * (height + -height % block[1])
        check_size(width, height)
    return Texture(
        name=name, width=width, height=height, encoding=encoding, levels=levels, block=block
    )


def _mip_chain(reader: Reader, bitmap: Fields) -> list[Buffer]:
    levels: list[Buffer] = []
    for level in range(bitmap["further_levels"] + 1):
        width, height = (max(bitmap[side] >> level, 1) for side in ("width", "height"))
        if encoding := _COMPRESSED.get(bitmap["format"]):
            levels.append(reader.take(level_bytes(encoding, _BLOCK, width, height)))
        else:
            size, masks = _PLAIN[bitmap["format"]]
            levels.append(_to_rgba(reader.array(np.uint8, width * height, size), masks))
    return levels[: max(bitmap["width"], bitmap["height"]).bit_length()]


def _to_rgba(texels: Array, masks: tuple[int, ...]) -> bytes:
    words = np.pad(texels, ((0, 0), (0, 4 - texels.shape[1]))).view("<u4")[:, 0]
    rgba = np.full((len(words), 4), 255, np.uint8)
    for channel, mask in enumerate(masks):
        if mask:
            rgba[:, channel] = np.rint((words & mask) * np.float32(255 / mask))
    return rgba.tobytes()
