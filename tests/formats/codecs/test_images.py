import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hslview.formats.codecs import astc, images, ktx
from hslview.formats.errors import FormatError
from hslview.formats.texture import Encoding, Texture

COLOUR = [200, 120, 40, 255]
GRADIENT = np.dstack([*(np.mgrid[:24, :20] * 10), np.full((24, 20), 90)]).astype(np.uint8)


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(rows, width, depth, colour_type, *chunks, interlaced=False, height=1):
    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, interlaced)
    texels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    parts = [chunk(b"IHDR", header), *chunks, texels, chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def saved(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def decoded(data):
    return images.decode(images.open_texture(data, "x"))


def blocks(encoding, data, size=4):
    return Texture(
        name="x", width=size, height=size, encoding=encoding, levels=[data], block=(4, 4)
    )


PALETTE = chunk(b"PLTE", bytes([1, 2, 3, *COLOUR[:3]]))
PNG_KINDS = {
    "1-bit grey": (png([b"\x40"], 2, 1, 0), [[0, 0, 0, 255], [255] * 4]),
    "1-bit palette": (
        png([b"\x40"], 2, 1, 3, PALETTE, chunk(b"tRNS", b"\x09")),
        [[1, 2, 3, 9], COLOUR],
    ),
    "grey and alpha": (png([b"\x50\x60"], 1, 8, 4), [[80, 80, 80, 96]]),
    "16-bit grey": (png([b"\x50\x50\xff\xff"], 2, 16, 0), [[80, 80, 80, 255], [255] * 4]),
    "16-bit grey and alpha": (png([b"\x50\x50\x60\x60"], 1, 16, 4), [[80, 80, 80, 96]]),
    "16-bit colour": (png([b"\xc8\xc8xx(("], 1, 16, 2), [COLOUR]),
    "colour key": (png([b"\1\2\3"], 1, 8, 2, chunk(b"tRNS", b"\0\1\0\2\0\3")), [[1, 2, 3, 0]]),
    "interlaced": (png([b"\1\2\3", b"\xc8x("], 2, 8, 2, interlaced=True), [[1, 2, 3, 255], COLOUR]),
    "linear gamma": (
        png([b"\xc8x("], 1, 8, 2, chunk(b"gAMA", struct.pack(">I", 100_000))),
        [COLOUR],
    ),
    "damaged profile": (png([b"\xc8x("], 1, 8, 2, chunk(b"iCCP", b"p\0\7")[:-1] + b"?"), [COLOUR]),
}


@pytest.mark.parametrize("kind", PNG_KINDS)
def test_every_kind_of_png_gives_its_stored_colours(kind):
    data, expected = PNG_KINDS[kind]
    assert decoded(data).tolist() == [expected]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "BMP"])
def test_image_files_are_told_by_their_bytes(format):
    texels = decoded(memoryview(saved(GRADIENT, format, quality=100, subsampling=0, lossless=True)))
    assert np.abs(texels[..., :3].astype(int) - GRADIENT).max() <= (4 if format == "JPEG" else 0)
    assert (texels[..., 3] == 255).all()


RED_AND_BLUE = struct.pack("<2H", 0xF800, 0x001F)
# Base colours 0x88, 0x44 and 0x22 in both halves; every texel adds the least modifier, 2.
ETC_BLOCK = bytes([0x88, 0x44, 0x22, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("encoding", "block", "expected"),
    [
        (Encoding.DXT1, RED_AND_BLUE + b"\x55" * 4, [0, 0, 255, 255]),
        (Encoding.DXT1, struct.pack("<2H", 0x001F, 0xF800) + b"\xff" * 4, [0, 0, 0, 0]),
        (Encoding.DXT3, b"\x44" * 8 + RED_AND_BLUE + bytes(4), [255, 0, 0, 68]),
        (Encoding.DXT5, b"\x63" + bytes(7) + RED_AND_BLUE + bytes(4), [255, 0, 0, 99]),
        (Encoding.ETC1, ETC_BLOCK, [138, 70, 36, 255]),
        (Encoding.ETC2_RGB, ETC_BLOCK, [138, 70, 36, 255]),
        (Encoding.ETC2_RGBA, b"\x63" + bytes(7) + ETC_BLOCK, [138, 70, 36, 99]),
        (Encoding.ETC2_RGBA1, b"\x80\x40\x20\x02" + bytes(4), [134, 68, 35, 255]),
    ],
)
def test_blocks_written_from_the_specifications(encoding, block, expected):
    texels = images.decode(blocks(encoding, block, size=3))
    assert texels.shape == (3, 3, 4)
    assert (texels == expected).all()


def test_punch_through_texels_are_clear():
    block = b"\x80\x40\x20\x00\xff\xff\x00\x00"
    assert (images.decode(blocks(Encoding.ETC2_RGBA1, block))[..., 3] == 0).all()


@pytest.mark.parametrize("encoding", [each for each in Encoding if each is not Encoding.IMAGE])
def test_short_levels_never_reach_a_decoder(encoding):
    size = images.level_bytes(encoding, (4, 4), 8, 8)
    assert images.decode(blocks(encoding, bytes(size), size=8)).shape == (8, 8, 4)
    with pytest.raises(FormatError, match="needs"):
        images.decode(blocks(encoding, bytes(size - 1), size=8))


def test_floats_keep_their_range_and_lose_only_what_is_not_finite():
    pixels = np.array([[[4.5, np.nan, -np.inf, 1]]], np.float16)
    assert images.decode(images.from_pixels("x", pixels)).tolist() == [[[4.5, 0, 0, 1]]]


def test_floats_are_saved_as_srgb():
    assert decoded(images.to_png(np.array([[[0.5, 9, -1, 0.5]]]))).tolist() == [
        [[188, 255, 0, 128]]
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a PNG"),
        (b"<html>404</html>", "not a PNG"),
        (png([], 60_000, 8, 2, height=60_000), "past the limit"),
        (png([], 0, 8, 2), "empty"),
        (saved(GRADIENT, "PNG")[:60], "damaged"),
        (saved(GRADIENT, "JPEG")[:-60], "damaged"),
        (astc.MAGIC + b"\7\7\1" + b"\1\0\0" * 3 + bytes(16), "7×7 is not an ASTC footprint"),
        (astc.MAGIC + b"\4\4\4" + b"\1\0\0" * 3 + bytes(16), "3D"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(FormatError, match=cause):
        decoded(data)


SEEDS = [
    *(saved(GRADIENT, format) for format in ("PNG", "JPEG", "WEBP", "BMP")),
    ktx.write(images.from_pixels("x", GRADIENT)),
    ktx.write(blocks(Encoding.ASTC, bytes(range(64)), size=8)),
    astc.MAGIC + b"\4\4\1\4\0\0\4\0\0\1\0\0" + bytes(range(16)),
]


@settings(max_examples=300)
@given(
    st.sampled_from(SEEDS), st.dictionaries(st.integers(0, 199), st.integers(0, 255), max_size=3)
)
def test_damage_gives_texels_of_the_declared_size_or_a_format_error(seed, changes):
    data = bytearray(seed)
    for offset, value in changes.items():
        data[offset % len(data)] = value
    with suppress(FormatError):
        texture = images.open_texture(bytes(data), "x")
        assert images.decode(texture).shape == (texture.height, texture.width, 4)
