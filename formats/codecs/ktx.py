"""KTX 1 and 2, Khronos's containers for GPU textures.

Orientation keys are ignored, as they are on the headset: the first row is the top. Of an array
only the first layer is kept.
"""

import struct
from typing import NamedTuple

import numpy as np

from hslview.formats.codecs.astc import FOOTPRINTS
from hslview.formats.codecs.blocks import check_size, level_bytes
from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer
from hslview.formats.texture import Encoding, Texture

MAGIC_1 = b"\xabKTX 11\xbb\r\n\x1a\n"
MAGIC_2 = b"\xabKTX 20\xbb\r\n\x1a\n"
_LITTLE_ENDIAN = 0x04030201
_GL_RGBA = 0x1908
_GL_TYPES = {Encoding.RGBA8: 0x1401, Encoding.RGBA16F: 0x140B, Encoding.RGBA32F: 0x1406}
_SUPERCOMPRESSION = {1: "Basis Universal", 2: "Zstandard", 3: "zlib"}


class _Format(NamedTuple):
    encoding: Encoding
    block: tuple[int, int]
    gl: tuple[int, ...]  # the first is the one written
    vulkan: tuple[int, ...]


_RGB8 = _Format(Encoding.RGBA8, (1, 1), (0x8051, 0x8C41, 0x1907), (23, 29))  # widened when read
_FORMATS = [
    _Format(Encoding.RGBA8, (1, 1), (0x8058, 0x8C43, _GL_RGBA), (37, 43)),
    _RGB8,
    _Format(Encoding.RGBA16F, (1, 1), (0x881A,), (97,)),
    _Format(Encoding.RGBA32F, (1, 1), (0x8814,), (109,)),
    _Format(Encoding.ETC1, (4, 4), (0x8D64,), ()),
    _Format(Encoding.ETC2_RGB, (4, 4), (0x9274, 0x9275), (147, 148)),
    _Format(Encoding.ETC2_RGBA1, (4, 4), (0x9276, 0x9277), (149, 150)),
    _Format(Encoding.ETC2_RGBA, (4, 4), (0x9278, 0x9279), (151, 152)),
    _Format(Encoding.DXT1, (4, 4), (0x83F1, 0x83F0, 0x8C4C, 0x8C4D), (131, 132, 133, 134)),
    _Format(Encoding.DXT3, (4, 4), (0x83F2, 0x8C4E), (135, 136)),
    _Format(Encoding.DXT5, (4, 4), (0x83F3, 0x8C4F), (137, 138)),
    *(
        _Format(Encoding.ASTC, block, (0x93B0 + k, 0x93D0 + k), (157 + 2 * k, 158 + 2 * k))
        for k, block in enumerate(FOOTPRINTS)
    ),
    *(
        _Format(Encoding.ASTC_HDR, block, (0x93B0 + k,), (1_000_066_000 + k,))
        for k, block in enumerate(FOOTPRINTS)
    ),
]
_ASTC_4X4 = next(form for form in _FORMATS if form.encoding is Encoding.ASTC)


def read_version_1(data: Buffer, name: str) -> Texture:
    reader = Reader(data, len(MAGIC_1))
    if reader.u32() != _LITTLE_ENDIAN:
        raise FormatError("big-endian KTX is not supported; save it as PNG")
    _, _, _, code, _, width, height, depth, layers, faces, count, keys = reader.unpack("12I")
    form = next((form for form in _FORMATS if code in form.gl), None)
    if form is None:
        raise FormatError(f"KTX format {code:#06x} is not supported; save it as PNG or ASTC")
    texture = _without_levels(name, form, width, height, depth, faces)
    reader.take(keys)
    for level in range(_level_count(texture, count)):
        if level and not reader.remaining:
            break
        declared = reader.u32()
        start = reader.offset
        texture.levels.append(_take_level(reader, texture, level, form, row_alignment=4))
        size = reader.offset - start
        reader.take(size * max(layers - 1, 0))
        # Writers disagree on whether a cube's size counts one face or all six.
        if declared not in (reader.offset - start, size // faces):
            cause = f"level {level} holds {declared} bytes, but {texture.format_name} needs {size}"
            raise FormatError(cause, offset=start - 4)
    return texture


def read_version_2(data: Buffer, name: str) -> Texture:
    reader = Reader(data, len(MAGIC_2))
    code, _, width, height, depth, _, faces, count, scheme = reader.unpack("9I32x")
    if not code:
        return _transcoded(data, _without_levels(name, _ASTC_4X4, width, height, depth, faces))
    if scheme:
        method = _SUPERCOMPRESSION.get(scheme, f"scheme {scheme}")
        raise FormatError(f"KTX2 compressed with {method} is not supported; save it as PNG or ASTC")
    form = next((form for form in _FORMATS if code in form.vulkan), None)
    if form is None:
        raise FormatError(f"KTX2 format {code} is not supported; save it as PNG or ASTC")
    texture = _without_levels(name, form, width, height, depth, faces)
    for level in range(_level_count(texture, count)):
        offset, size = reader.unpack("2Q8x")
        stored = Reader(Reader(data, offset).take(size))
        texture.levels.append(_take_level(stored, texture, level, form, row_alignment=1))
    return texture


def _transcoded(data: Buffer, texture: Texture) -> Texture:
    """Fill a texture from Basis Universal. ASTC 4×4 holds UASTC exactly, and ETC1S nearly."""
    import opengl_basisu

    target = opengl_basisu.Target.ASTC_4x4
    try:
        stored = opengl_basisu.open(bytes(data))
        for level in range(_level_count(texture, stored.levels)):
            faces = (stored.transcode(target, level, face) for face in range(texture.faces))
            texture.levels.append(b"".join(each.data.tobytes() for each in faces))
    except (ValueError, IndexError) as error:
        cause = f"its Basis Universal data is damaged or of an unknown kind ({error})"
        raise FormatError(f"{cause}; save it as PNG") from error
    return texture


def write(texture: Texture) -> bytes:
    """Write KTX 1, tagged linear as home builders tag it. `Encoding.IMAGE` has no KTX form."""
    code = next(
        form.gl[0]
        for form in _FORMATS
        if form.encoding is texture.encoding
        and (form.block == texture.block or "astc" not in form.encoding)
    )
    texel = (0, 1, 0)  # type, size of the type, format
    if texture.encoding in _GL_TYPES:
        channel_bytes = level_bytes(texture.encoding, (1, 1), 1, 1) // 4
        texel = (_GL_TYPES[texture.encoding], channel_bytes, _GL_RGBA)
    shape = (texture.width, texture.height, 0, 0, texture.faces, len(texture.levels))
    parts: list[Buffer] = [MAGIC_1]
    parts.append(struct.pack("<13I", _LITTLE_ENDIAN, *texel, code, _GL_RGBA, *shape, 0))
    for level in texture.levels:
        parts += [struct.pack("<I", len(level) // texture.faces), level]
    return b"".join(parts)


def _without_levels(
    name: str, form: _Format, width: int, height: int, depth: int, faces: int
) -> Texture:
    if depth > 1:
        raise FormatError("3D KTX textures are not supported; save it as a 2D image")
    if faces not in (1, 6):
        raise FormatError(f"a KTX texture has 1 or 6 faces, not {faces}")
    height = max(height, 1)  # 0 in a 1D texture
    check_size(width, height, faces)
    return Texture(
        name=name,
        width=width,
        height=height,
        encoding=form.encoding,
        levels=[],
        block=form.block,
        faces=faces,
    )


def _level_count(texture: Texture, declared: int) -> int:
    return min(max(declared, 1), max(texture.width, texture.height).bit_length())


def _take_level(
    reader: Reader, texture: Texture, level: int, form: _Format, *, row_alignment: int
) -> Buffer:
    width, height = texture.level_size(level)
    if form is not _RGB8:
        return reader.take(level_bytes(form.encoding, form.block, width, height) * texture.faces)
    stride = -(-width * 3 // row_alignment) * row_alignment
    rows = reader.array(np.uint8, height * texture.faces, stride)
    texels = np.full((len(rows), width, 4), 255, np.uint8)
    texels[..., :3] = rows[:, : width * 3].reshape(-1, width, 3)
    return texels.tobytes()
