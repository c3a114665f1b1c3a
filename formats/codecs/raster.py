"""PNG, JPEG, WebP and BMP files, through Pillow. Colour profiles and gamma are ignored."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin
from PIL.ImageFile import ImageFile

from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer

# Not through `Image.open`, whose size limit is process-wide and lower than ours.
_READERS: dict[str, Callable[[io.BytesIO], ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
}
_PNG_MAGIC_BYTES = 8
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PILLOW_ERRORS = (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error, zlib.error)


def kind(data: Buffer) -> str | None:
    """Return PNG, JPEG, WEBP or BMP, if Pillow recognises the first bytes as one of them."""
    head = bytes(data[:16])
    return next((name for name in _READERS if (test := Image.OPEN[name][1]) and test(head)), None)


def size(data: Buffer) -> tuple[int, int]:
    if kind(data) == "PNG":  # Pillow would need `bare_png`, a copy of the whole file
        return struct.unpack(">2I", Reader(data, 16).take(8))
    with _opened(data) as image:
        return image.size


def has_alpha_channel(data: Buffer) -> bool:
    with _opened(data) as image:
        return image.has_transparency_data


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


def bare_png(data: Buffer) -> bytes:
    """Strip a PNG to the chunks that make its texels, so that damage in others does no harm."""
    view = memoryview(data)
    kept, offset = [view[:_PNG_MAGIC_BYTES]], _PNG_MAGIC_BYTES
    while offset + 8 <= len(view):
        length, name = struct.unpack_from(">I4s", view, offset)
        if name in _PNG_PIXEL_CHUNKS:
            kept.append(view[offset : offset + length + 12])
        offset += length + 12
        if name == b"IEND" or not name.isalpha():
            break
    return b"".join(kept)


def _decode_in_place(image: ImageFile) -> Array:
    """Have Pillow decode straight into an array. It too holds RGB as four bytes, the last 255."""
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
def _opened(data: Buffer) -> Iterator[ImageFile]:
    name = kind(data)
    if name is None:
        raise FormatError("not a PNG, JPEG, WebP, BMP, KTX or ASTC image; save it as PNG")
    try:
        yield _READERS[name](io.BytesIO(bare_png(data) if name == "PNG" else data))
    except (*_PILLOW_ERRORS, Image.DecompressionBombError) as error:
        raise FormatError(f"the {name} image is damaged ({error})") from error
