"""PNG, JPEG, WebP and BMP files, through Pillow. Colour profiles and gamma are ignored."""

import importlib
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
_PILLOW_ERRORS = (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error, zlib.error)


def kind(data: Buffer) -> str | None:
    """Png, Jpeg, WebP or Bmp, as Pillow spells its plugins, by the first bytes."""
    head = bytes(data[:18])
    if head.startswith(_PNG_MAGIC):
        return "Png"
    if head.startswith(b"\xff\xd8\xff"):
        return "Jpeg"
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WebP"
    if head.startswith(b"BM") and int.from_bytes(head[14:], "little") in _BMP_HEADER_SIZES:
        return "Bmp"
    return None


def size(data: Buffer) -> tuple[int, int]:
    if kind(data) == "Png":  # the usual case, which need not wait for Pillow to load
        return struct.unpack(">2I", Reader(data, 16).take(8))
    with _opened(data) as image:
        return image.size


def decode(data: Buffer, width: int, height: int) -> Array:
    with _opened(data) as image:
        if image.size != (width, height):
            raise FormatError(f"the image is not the {width}×{height} texels that it declares")
        key = image.info.get("transparency")
        if image.mode in ("RGB", "RGBA") and key is None:
            return _decode_in_place(image)
        if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip
            grey = np.asarray(image)
            texels = np.repeat((grey >> 8).astype(np.uint8)[..., None], 4, axis=2)
            texels[..., 3] = np.where(grey == key, 0, 255)
            return texels
        return np.asarray(image.convert("RGBA"))


def encode_png(texels: Array) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(texels).save(file, "PNG", compress_level=3)
    return file.getvalue()


def bare_png(data: Buffer) -> bytes:
    """A PNG with only the chunks that make its texels. Damage in the others then costs nothing."""
    view = memoryview(data)
    kept, offset = [view[: len(_PNG_MAGIC)]], len(_PNG_MAGIC)
    while offset + 8 <= len(view):
        length, name = struct.unpack_from(">I4s", view, offset)
        if name in _PNG_PIXEL_CHUNKS:
            kept.append(view[offset : offset + length + 12])
        offset += length + 12
        if name == b"IEND" or not name.isalpha():
            break
    return b"".join(kept)


def _decode_in_place(image: "ImageFile") -> Array:
    """Have Pillow decode straight into an array. It too holds RGB as four bytes, the last 255."""
    from PIL import Image

    texels = np.empty((image.height, image.width, 4), np.uint8)
    if image.format in ("PNG", "JPEG"):
        mapped = Image.frombuffer("RGBA", image.size, texels, "raw", "RGBA", 0, 1).im
        texels.fill(255)  # rows that a short stream never reaches
        image.im = mapped
        image.load()
        if image.im is mapped:
            return texels
    return np.asarray(image.convert("RGBA"))


@contextmanager
def _opened(data: Buffer) -> Iterator["ImageFile"]:
    from PIL.Image import DecompressionBombError

    # Naming the plugin loads only that one, and leaves the size limit to us but for WebP.
    name = kind(data)
    if name is None:
        raise FormatError("not a PNG, JPEG, WebP or BMP image")
    plugin = getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    try:
        yield plugin(io.BytesIO(bare_png(data) if name == "Png" else data))
    except (*_PILLOW_ERRORS, DecompressionBombError) as error:
        raise FormatError(f"the {name.upper()} image is damaged ({error})") from error
