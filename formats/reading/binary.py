"""A little-endian cursor that checks every count against the bytes left before it allocates."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Buffer


class Reader:
    """Reads little-endian values in sequence. Reading past the end is a FormatError."""

    def __init__(self, data: Buffer, offset: int = 0) -> None:
        self.data = memoryview(data)
        self.seek(offset)

    @property
    def remaining(self) -> int:
        return len(self.data) - self.offset

    def error(self, cause: str) -> FormatError:
        return FormatError(cause, offset=self.offset)

    def seek(self, offset: int) -> None:
        if not 0 <= offset <= len(self.data):
            raise FormatError(f"an offset lies outside its {len(self.data)} bytes", offset=offset)
        self.offset = offset

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= self.remaining:
            raise self.error(f"{size} bytes are needed but {self.remaining} are left")
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Read fields given in the notation of `struct`, packed without alignment."""
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def array(self, dtype: DTypeLike, *shape: int) -> Array:
        """A read-only view of the next items; nothing is copied."""
        if min(shape) < 0:
            raise self.error(f"a count of {min(shape)} is negative")
        size = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
        return np.frombuffer(self.take(size), dtype).reshape(shape)

    def count(self, item_size: int) -> int:
        """Read a u32 count, and check that so many items of `item_size` bytes can follow."""
        count = self.u32()
        if count * item_size > self.remaining:
            raise self.error(f"a count of {count} does not fit the {self.remaining} bytes left")
        return count

    def u8(self) -> int:
        return self.unpack("B")[0]

    def u16(self) -> int:
        return self.unpack("H")[0]

    def u32(self) -> int:
        return self.unpack("I")[0]

    def i32(self) -> int:
        return self.unpack("i")[0]

    def u64(self) -> int:
        return self.unpack("Q")[0]

    def f32(self) -> float:
        return self.unpack("f")[0]
