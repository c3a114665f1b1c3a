"""The LZ77 variant that packs object bodies.

A stream is a run of groups: a big-endian u32 with 30 item flags and a 2-bit mode, then the items.
A 0 flag is one literal byte. A 1 flag is a big-endian u16 whose top 2 + mode bits are a length − 3
and whose other bits are a distance − 1.

Copying matches one by one is slow in Python. Every item also exists in DEFLATE, so the items are
respelled in its fixed Huffman code with a few array operations, and zlib does the copying.
"""

import struct
import zlib
from collections.abc import Iterator
from functools import cache

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer, Ints

ITEMS = 30  # in one group
_BATCH_BYTES = 1 << 15  # of input at a time, so that the working arrays stay in the cache
_LONGEST_GROUP = 4 + 2 * ITEMS
_FLAGS = struct.Struct(">I")


def unpack(packed: Buffer) -> bytes:
    """Unpack a body: u32 unpacked size, u32 packed size with these 8 bytes, then the groups."""
    reader = Reader(packed)
    size, packed_size = reader.unpack("II")
    limits.ENTRY_BYTES.check(size)
    inflater = zlib.decompressobj(wbits=-15)
    parts, missing = [], size
    for items in _batches(reader.take(packed_size - 8)):
        if not missing:
            break
        try:
            parts.append(inflater.decompress(_deflate_block(items), missing))
        except zlib.error as error:
            raise FormatError("its packed bytes copy from before their start") from error
        missing -= len(parts[-1])
    if missing:
        raise FormatError(f"its packed bytes end {missing:,} short of {size:,} unpacked")
    return b"".join(parts)


def _batches(stream: memoryview) -> Iterator[Ints]:
    """Yield the stream's items in batches of whole groups, as indices into `_spellings`."""
    while stream:
        window = bytes(stream[: _BATCH_BYTES + _LONGEST_GROUP]) + bytes(_LONGEST_GROUP + 1)
        words, position, end = [], 0, min(len(stream), _BATCH_BYTES)
        while position < end:
            (word,) = _FLAGS.unpack_from(window, position)
            words.append(word)
            position += 4 + ITEMS + (word >> 2).bit_count()
        yield _items(window, np.array(words, ">u4"), len(stream))
        stream = stream[position:]


def _items(window: bytes, words: Array, available: int) -> Ints:
    is_match = np.unpackbits(words.view(np.uint8)).reshape(-1, 32)[:, :ITEMS]
    steps = is_match + 1
    steps[:, 0] += 4
    ends = np.cumsum(steps, dtype=np.intp)
    whole = np.searchsorted(ends, available, side="right")  # the last group can stop early
    pairs = np.ndarray(len(window) - 1, ">u2", window, strides=1).astype(np.uint16)
    rows = is_match * ((words[:, None] & 3) + 1 << 16)
    return (rows.ravel() | pairs.take(ends - is_match.ravel() - 1))[:whole]


def _deflate_block(items: Ints) -> bytes:
    """One fixed-code block, then an empty stored one, which ends it on a byte."""
    spelled = _spellings().take(items)
    widths = spelled >> 27
    ends = np.cumsum(widths, dtype=np.int64) + 3
    starts = ends - widths
    bits = int(ends[-1]) if len(ends) else 3
    # Codes never overlap, so adding is or-ing. The top half of a sum spills into the next word.
    sums = np.zeros(bits // 32 + 2, np.int64)
    sums[0] = 0b010  # not the last block; fixed codes
    np.add.at(sums, starts >> 5, (spelled & (1 << 27) - 1) << (starts & 31))
    sums[1:] |= sums[:-1] >> 32
    # The end-of-block code and the stored block's header are 7 and 3 zero bits.
    return sums.astype("<u4").tobytes()[: (bits + 10 + 7) // 8] + b"\x00\x00\xff\xff"


@cache
def _spellings() -> Ints:
    """DEFLATE's bits for every item, with their number in the top 5 bits.

    The index is the two bytes at the item, plus 65536 × (0 for a literal, or the mode + 1).
    """
    literals = [(0x30 + byte, 8) if byte < 144 else (0x100 + byte, 9) for byte in range(256)]
    rows = [np.repeat([_mirrored(code, width) | width << 27 for code, width in literals], 256)]
    lengths, length_widths = _ranged_codes(first=1, width=7, symbols=16, per_extra_bit=4)
    distances, distance_widths = _ranged_codes(first=0, width=5, symbols=28, per_extra_bit=2)
    for mode in range(4):
        length, distance = np.divmod(np.arange(1 << 16), 1 << 14 - mode)
        codes = lengths[length] | distances[distance] << length_widths[length]
        rows.append(codes | length_widths[length] + distance_widths[distance] << 27)
    return np.concatenate(rows).astype(np.uint32)


def _ranged_codes(*, first: int, width: int, symbols: int, per_extra_bit: int) -> tuple[Ints, Ints]:
    """Bits and widths for the values from 0 up: a symbol, then extra bits for its range."""
    extra_bits = np.maximum(np.arange(symbols) // per_extra_bit - 1, 0)
    codes = [
        _mirrored(first + symbol, width) | np.arange(1 << extra) << width
        for symbol, extra in enumerate(extra_bits)
    ]
    return np.concatenate(codes), np.repeat(width + extra_bits, 1 << extra_bits)


def _mirrored(code: int, width: int) -> int:
    """Reverse a code's bits: DEFLATE stores Huffman codes most significant bit first."""
    return int(f"{code:0{width}b}"[::-1], 2)
