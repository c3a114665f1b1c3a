"""The two hashes of the format: h32 for names, h64 for vertices and indices."""

import mmh3
import numpy as np

from hslview.formats.support.arrays import Buffer


def h32(value: str | Buffer) -> int:
    """MurmurHash3 x86_32 with seed 0; text is hashed as UTF-8."""
    data = value.encode(errors="replace") if isinstance(value, str) else value
    return mmh3.mmh3_32_uintdigest(data)


def h64(data: Buffer, seed: int = 0) -> int:
    """MurmurHash64A, which mmh3 lacks."""
    factor, mask = 0xC6A4A7935BD1E995, 2**64 - 1
    words = np.frombuffer(data, "<u8", len(data) // 8) * np.uint64(factor)
    words = (words ^ words >> 47) * np.uint64(factor)
    state = (seed ^ len(data) * factor) & mask
    for word in words.data:  # each step needs the one before, so numpy cannot take this part
        state = (state ^ word) * factor & mask
    if tail := data[words.nbytes :]:
        state = (state ^ int.from_bytes(tail, "little")) * factor & mask
    state = (state ^ state >> 47) * factor & mask
    return state ^ state >> 47
