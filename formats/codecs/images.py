"""Opening any texture file by its bytes, and decoding any `Texture` to texels."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from hslview.formats.codecs import astc, ktx, raster
from hslview.formats.codecs.blocks import check_size, level_bytes
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Buffer
from hslview.formats.support.colour import to_srgb
from hslview.formats.texture import Encoding, Texture

__all__ = ["decode", "from_pixels", "is_texture", "level_bytes", "open_texture", "to_png"]

_CONTAINERS: dict[bytes, Callable[[Buffer, str], Texture]] = {
    ktx.MAGIC_1: ktx.read_version_1,
    ktx.MAGIC_2: ktx.read_version_2,
    astc.MAGIC: astc.read,
}
_PLAIN_TYPES = {Encoding.RGBA8: "u1", Encoding.RGBA16F: "<f2", Encoding.RGBA32F: "<f4"}
_BC_NUMBERS = {Encoding.DXT1: 1, Encoding.DXT3: 2, Encoding.DXT5: 3}
_ETC_DECODERS = {
    Encoding.ETC1: "decode_etc1",
    Encoding.ETC2_RGB: "decode_etc2",
    Encoding.ETC2_RGBA1: "decode_etc2a1",
    Encoding.ETC2_RGBA: "decode_etc2a8",
}


def is_texture(data: Buffer) -> bool:
    return bytes(data[:12]).startswith(tuple(_CONTAINERS)) or raster.kind(data) is not None


def open_texture(data: Buffer, name: str) -> Texture:
    """Open an image, KTX or ASTC file as a Texture. Only its headers are read and checked.

    Colour counts as sRGB whatever the file's tag, because home builders tag it wrongly.
    """
    for magic, read in _CONTAINERS.items():
        if data[: len(magic)] == magic:
            texture = read(data, name)
            if texture.encoding is Encoding.ASTC and astc.has_hdr_blocks(texture):
                texture.encoding = Encoding.ASTC_HDR
            return texture
    width, height = raster.size(data)
    check_size(width, height)
    return Texture(name=name, width=width, height=height, encoding=Encoding.IMAGE, levels=[data])


def decode(texture: Texture, level: int = 0, face: int = 0) -> Array:
    """Decode to (h, w, 4) texels, perhaps read-only: float32 if `texture.is_float`, else bytes."""
    check_size(texture.width, texture.height)
    if level >= len(texture.levels):
        raise FormatError(f"the texture has no level {level}")
    width, height = texture.level_size(level)
    encoding = texture.encoding
    if encoding is Encoding.IMAGE:
        return raster.decode(texture.levels[0], width, height)

    size = level_bytes(encoding, texture.block, width, height)
    data = memoryview(texture.levels[level]).cast("B")[face * size : (face + 1) * size]
    if len(data) < size:
        raise FormatError(f"level {level} needs {size} bytes but holds {len(data)}")
    if encoding in _PLAIN_TYPES:
        texels = np.frombuffer(data, _PLAIN_TYPES[encoding]).reshape(height, width, 4)
        return _finite(texels) if texture.is_float else texels
    if encoding in _BC_NUMBERS:
        image = Image.frombytes("RGBA", (width, height), bytes(data), "bcn", _BC_NUMBERS[encoding])
        return np.asarray(image)
    if encoding in _ETC_DECODERS:
        return _decode_etc(data, encoding, width, height)
    return astc.decode(data, texture.block, width, height, hdr=texture.is_float, srgb=texture.srgb)


def may_have_alpha(texture: Texture) -> bool:
    """Whether the texture's format holds an alpha. It is told without decoding."""
    if texture.encoding is Encoding.IMAGE:
        return raster.has_alpha_channel(texture.levels[0])
    return texture.encoding not in (Encoding.ETC1, Encoding.ETC2_RGB)


def from_pixels(name: str, pixels: Array) -> Texture:
    """An uncompressed texture of (h, w, 3 or 4) sRGB bytes or linear floats."""
    encoding = Encoding.RGBA8
    if pixels.dtype.kind == "f":
        encoding = Encoding.RGBA16F if pixels.dtype == np.float16 else Encoding.RGBA32F
    height, width, channels = pixels.shape
    texels = np.full(
        (height, width, 4), 255 if encoding is Encoding.RGBA8 else 1, _PLAIN_TYPES[encoding]
    )
    texels[..., :channels] = pixels
    return Texture(
        name=name, width=width, height=height, encoding=encoding, levels=[texels.tobytes()]
    )


def to_png(pixels: Array) -> bytes:
    """Encode (h, w, 3 or 4) texels as a PNG file. Floats are linear, and are clipped at 1."""
    if pixels.dtype.kind == "f":
        shown = np.clip(pixels, 0, 1).astype(np.float32)
        shown[..., :3] = to_srgb(shown[..., :3])
        pixels = np.rint(shown * 255).astype(np.uint8)
    if pixels.shape[2] == 4 and pixels[..., 3].min() == 255:
        pixels = pixels[..., :3]
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    return file.getvalue()


def _finite(texels: Array) -> Array:
    return np.where(np.isfinite(texels), texels, 0).astype(np.float32, copy=False)


def _decode_etc(data: Buffer, encoding: Encoding, width: int, height: int) -> Array:
    import texture2ddecoder

    bgra = getattr(texture2ddecoder, _ETC_DECODERS[encoding])(bytes(data), width, height)
    return np.frombuffer(bgra, np.uint8).reshape(height, width, 4).take([2, 1, 0, 3], axis=2)
