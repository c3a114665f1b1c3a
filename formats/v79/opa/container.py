"""The OPAA container, and the strings, references and tracks that its payloads are made of.

Much of a real file is not decoded, so nothing here looks at a byte whose meaning is unknown.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.reading import limits
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer, Floats

MAGIC = b"OPAA"
HEADER_BYTES = 48
NEWEST_VERSION = 0x409
SECOND_WORD_FROM = 0x408  # the version from which one more u32 follows it
STRING_MARK = b"\xff\xff"
END_OF_REFERENCE = 0xC8

_SHORT_STRING = re.compile(rb"\xff\xff(?=[^\0]\0|.[\x01-\x03])", re.DOTALL)  # 1 to 1,023 bytes


@dataclass(frozen=True)
class Reference:
    """Names an asset by path, by id, or both."""

    path: str = ""
    id: int = 0


def decode_name(raw: Buffer) -> str:
    """Decode a name of any bytes. Different names stay different, so that tracks bind rightly."""
    return bytes(raw).decode("utf-8", "backslashreplace")


def string_record(text: str) -> bytes:
    raw = text.encode("utf-8", "surrogateescape")
    if len(raw) < 0xFFFF:
        return STRING_MARK + len(raw).to_bytes(2, "little") + raw
    return STRING_MARK * 2 + len(raw).to_bytes(4, "little") + raw


class OpaReader(Reader):
    """A cursor over one OPA file. It starts at the payload; offsets count from the file's start."""

    def __init__(self, data: Buffer) -> None:
        super().__init__(data)
        if self.data[:4] != MAGIC:
            raise self.error("it does not start with OPAA")
        (stated,) = self.unpack("16xI28x")
        self.payload = stated if HEADER_BYTES <= stated < len(data) else HEADER_BYTES
        self.version: int | None = None
        self.seek(self.payload)

    def preamble(self, first_string_after: int | None = None) -> int:
        """Read the version and skip the word that newer files have after it.

        Where a string is known to come so many bytes on, its mark tells if that word is there.
        """
        self.version = self.u32()
        present = self.version >= SECOND_WORD_FROM
        if first_string_after is not None:
            present = self.data[self.offset + first_string_after :][:2] != STRING_MARK
        self.take(4 * present)
        return self.version

    def string(self) -> str:
        if self.take(2) != STRING_MARK:
            self.offset -= 2
            raise self.error("a string is expected here; shared strings are not supported")
        size = self.u16()
        return decode_name(self.take(self.u32() if size == 0xFFFF else size))

    def items(self, item_size: int, limit: limits.Limit) -> range:
        """Read a list's count as a range, checked against the bytes left and `limit`."""
        count = self.count(item_size)
        limit.check(count)
        return range(count)

    def strings(self) -> list[str]:
        return [self.string() for _ in self.items(4, limits.NODES)]

    def blob(self) -> memoryview:
        return self.take(self.u32())

    def reference(self) -> Reference:
        path, number = "", 0
        while self.u8() != END_OF_REFERENCE:
            match self.string():
                case "Id":
                    number = self.u64()
                case "Path":
                    path = self.string()
                case _:
                    raise self.error("a reference has an unknown field, which cannot be skipped")
        return Reference(path, number)

    def floats(self, what: str, *shape: int) -> Floats:
        start = self.offset
        values = np.require(self.array("<f4", *shape), requirements="A")
        try:
            check_numbers(values, what)
        except FormatError as error:
            raise FormatError(str(error), offset=start) from error
        return values

    def track_frames(self, width: int) -> int:
        """Count the frames of the track that starts here; 0 if none does.

        Its own count of keys is one less in most files but not in all, so only the values count.
        """
        if self.remaining < 12:
            return 0
        values = int.from_bytes(self.data[self.offset + 8 :][:4], "little")
        return 0 if values % width or 12 + 4 * values > self.remaining else values // width

    def track(self, width: int) -> Floats:
        """Read a track as (frames, width)."""
        frames = self.track_frames(width)
        if not frames:
            raise self.error(f"no whole track of {width} numbers a frame starts here")
        limits.TRACK_KEYS.check(frames)
        self.take(12)
        return self.floats("a track", frames, width)

    def find_string(self, text: str) -> int | None:
        """The offset of the next record that holds exactly this text."""
        found = re.compile(re.escape(string_record(text))).search(self.data, self.offset)
        return found.start() if found else None

    def scan(self, end: int) -> Iterator[tuple[str, int]]:
        """Yield each likely string between here and `end`, with the offset after it.

        A caller that takes one for real moves the reader, and the scan goes on from there.
        """
        position = self.offset
        for _ in range(limits.STRINGS_SCANNED.most):
            found = _SHORT_STRING.search(self.data, max(position, self.offset), end)
            if found is None:
                return
            position = found.start() + 1
            start = found.end() + 2
            after = start + int.from_bytes(self.data[found.end() : start], "little")
            if after <= end:
                yield decode_name(self.data[start:after]), after
        limits.STRINGS_SCANNED.check(limits.STRINGS_SCANNED.most + 1)
