"""The two hashes of the format: h32 for names, h64 for vertices and indices."""

import ctypes
from collections.abc import Callable
from functools import cache

import mmh3
import numpy as np

from hslview.formats.support.arrays import Buffer


def h32(value: str | Buffer) -> int:
    """MurmurHash3 x86_32 with seed 0; text is hashed as UTF-8."""
    data = value.encode(errors="replace") if isinstance(value, str) else value
    return mmh3.mmh3_32_uintdigest(data)


def h64(data: Buffer, seed: int = 0) -> int:
    """MurmurHash64A."""
    octets = np.frombuffer(data, np.uint8)
    return _murmur64a()(octets.ctypes.data, len(octets), seed)


@cache
def _murmur64a() -> Callable[[int, int, int], int]:
    # The hash is serial, so numpy cannot speed it up. The murmurhash package has it in C, but
    # offers it only through its Cython interface: a capsule that holds the function's address.
    from murmurhash import mrmr

    address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    address = address_in(mrmr.__pyx_capi__["hash64"], b"uint64_t (void *, int, uint64_t)")
    signature = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint64)
    return signature(address)
