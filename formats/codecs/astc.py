"""ASTC blocks, through Arm's astcenc, and the `.astc` file that holds one level of them.

Every function here may be called from many threads, and lets others run while it works.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hslview.formats.codecs.blocks import check_size, level_bytes
from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer
from hslview.formats.texture import Encoding, Texture

MAGIC = b"\x13\xab\xa1\x5c"
# In the order in which OpenGL and Vulkan number them.
FOOTPRINTS = (
    *((4, 4), (5, 4), (5, 5), (6, 5), (6, 6), (8, 5), (8, 6)),
    *((8, 8), (10, 5), (10, 6), (10, 8), (10, 10), (12, 10), (12, 12)),
)
_HDR_ENDPOINT_MODES = np.uint32(sum(1 << mode for mode in (2, 3, 7, 11, 14, 15)))  # a bit each

_idle_contexts: defaultdict[object, list[Any]] = defaultdict(list)
# astcenc's search limits. Its first, hasty trial seldom suffices for a grainy block.
_LEAN = {
    "search_mode0_enable": 0,
    "block_mode_limit": 43,
    "candidate_limit": 2,
    "refinement_limit": 2,
    "partition_count_limit": 2,
    "2partition_index_limit": 12,
    "2partitioning_candidate_limit": 1,
    "2plane_early_out_limit_correlation": 0.5,
}


def read(data: Buffer, name: str) -> Texture:
    """Read an `.astc` file: the magic, the footprint, three 24-bit sizes and the blocks."""
    reader = Reader(data, len(MAGIC))
    across, down, deep = reader.unpack("3B")
    width, height, depth = (int.from_bytes(reader.take(3), "little") for _ in range(3))
    if deep != 1 or depth != 1:
        raise FormatError("3D ASTC textures are not supported; save it as a 2D image")
    block = _checked_footprint((across, down))
    check_size(width, height)
    blocks = reader.take(level_bytes(Encoding.ASTC, block, width, height))
    return Texture(
        name=name, width=width, height=height, encoding=Encoding.ASTC, levels=[blocks], block=block
    )


def encode(
    pixels: Array, block: tuple[int, int], *, quality: float, srgb: bool = True, lean: bool = False
) -> bytes:
    """Compress (h, w, 4) texels: bytes as LDR, floats as HDR. Quality runs from 0 to 100.

    `lean` tries fewer encodings of each block, and settles for one a little later. At quality 10
    grainy textures take 0.6 of the time at the same PSNR, smooth ones gain over 1 dB, and those
    with many hard edges lose up to 0.2 dB.

    Blocks do not depend on their neighbours, so strips of whole block rows can be encoded apart
    and joined.
    """
    from astc_encoder import ASTCImage, ASTCSwizzle, ASTCType

    hdr = pixels.dtype.kind == "f"
    texels = pixels.astype(np.float32 if hdr else np.uint8, copy=False).tobytes()
    height, width = pixels.shape[:2]
    image = ASTCImage(ASTCType.F32 if hdr else ASTCType.U8, width, height, data=texels)
    with _context(hdr, srgb, block, quality, lean) as context:
        return context.compress(image, ASTCSwizzle())


def decode(
    blocks: Buffer, block: tuple[int, int], width: int, height: int, *, hdr: bool, srgb: bool
) -> Array:
    """Decode blocks to read-only (h, w, 4) texels: float32 if `hdr`, else bytes."""
    from astc_encoder import ASTCImage, ASTCSwizzle, ASTCType

    if len(blocks) != level_bytes(Encoding.ASTC, _checked_footprint(block), width, height):
        raise FormatError(f"{len(blocks)} bytes are not {width}×{height} texels of ASTC")
    image = ASTCImage(ASTCType.F32 if hdr else ASTCType.U8, width, height)
    with _context(hdr, srgb, block, None) as context:
        context.decompress(bytes(blocks), image, ASTCSwizzle())
    assert image.data is not None
    texels = np.frombuffer(image.data, np.float32 if hdr else np.uint8).reshape(height, width, 4)
    return np.nan_to_num(texels, posinf=0, neginf=0) if hdr else texels  # NaN marks a bad block


def has_hdr_blocks(texture: Texture) -> bool:
    """Whether the largest level needs the HDR profile. No container says so reliably."""
    level = texture.levels[0]
    blocks = np.frombuffer(level, "<u4", len(level) // 16 * 4).reshape(-1, 4)
    head = blocks[:, 0].copy()
    constant = head & 0x1FF == 0x1FC
    partitioned = ~constant & (head >> 11 & 3 != 0)
    mixed = partitioned & (head >> 23 & 3 != 0)  # each partition has its own endpoint mode
    mode = head >> (13 + partitioned * np.uint32(12)) & 15
    hdr = _HDR_ENDPOINT_MODES >> mode & ~(mixed | constant) | head >> 9 & constant
    if hdr.any():
        return True
    # Mixed modes spill into bits whose place depends on the weight grid. An encoder that writes
    # HDR there writes it in plainer blocks too, unless the texture has hardly any.
    return len(blocks) <= 64 and bool(mixed.any()) and _profiles_differ(blocks, texture.block)


def _profiles_differ(blocks: Array, block: tuple[int, int]) -> bool:
    size = (block[0] * len(blocks), block[1])
    as_hdr = decode(blocks.tobytes(), block, *size, hdr=True, srgb=False)
    as_ldr = decode(blocks.tobytes(), block, *size, hdr=False, srgb=False)
    return bool(np.abs(as_hdr - as_ldr / 255).max() > 2 / 255)


def _checked_footprint(block: tuple[int, int]) -> tuple[int, int]:
    if block not in FOOTPRINTS:
        raise FormatError("{}×{} is not an ASTC footprint".format(*block))
    return block


@contextmanager
def _context(
    hdr: bool, srgb: bool, block: tuple[int, int], quality: float | None, lean: bool = False
) -> Iterator[Any]:
    """Borrow an astcenc context from a pool. With no `quality` it can only decode.

    One takes 3 to 18 ms to make and serves one call at a time, so idle ones are kept.
    """
    from astc_encoder import ASTCConfig, ASTCConfigFlags, ASTCContext, ASTCProfile

    profile = "HDR_RGB_LDR_A" if hdr else "LDR_SRGB" if srgb else "LDR"
    idle = _idle_contexts[profile, block, quality, lean]
    try:
        context = idle.pop()
    except IndexError:
        flags = ASTCConfigFlags.SELF_DECOMPRESS_ONLY
        if quality is None:
            flags = ASTCConfigFlags.DECOMPRESS_ONLY
        config = ASTCConfig(ASTCProfile[profile], *block, 1, quality or 0, flags)
        if lean:
            config.tune_db_limit += 0.8
            for name, value in _LEAN.items():
                setattr(config, f"tune_{name}", value)
        context = ASTCContext(config)
    yield context
    idle.append(context)
