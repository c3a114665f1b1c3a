"""The zip around an APK, as the three sections that a signature covers."""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from hslview.formats.errors import HslviewError
from hslview.formats.support.arrays import Buffer

ALIGNMENT = 4
END_MAGIC = b"PK\x05\x06"
END_SIZE = 22
DIRECTORY_OFFSET = slice(16, 20)  # within the end record

_LOCAL_HEADER_SIZE = 30
_LARGEST = 2**32 - (1 << 20)  # Android reads no Zip64
_FIRST_OF_JANUARY_1980 = 0x21  # the earliest zip date: no clock may reach the bytes
_ALIGNMENT_FIELD = struct.Struct("<3H")  # Android's extra field: id, length, alignment, padding


@dataclass(frozen=True)
class Sections:
    """The three sections of an unsigned zip. A signing block goes between the first two."""

    entries: Buffer
    directory: Buffer
    end: bytes

    def joined(self, signing_block: bytes) -> bytes:
        end = with_directory_at(self.end, len(self.entries) + len(signing_block))
        return b"".join([self.entries, signing_block, self.directory, end])


def with_directory_at(end: Buffer, offset: int) -> bytes:
    record = bytearray(end)
    record[DIRECTORY_OFFSET] = struct.pack("<I", offset)
    return bytes(record)


def write(files: Mapping[str, bytes]) -> Sections:
    """Write a zip whose files are uncompressed and aligned, as Android needs."""
    if sum(map(len, files.values())) > _LARGEST:
        raise HslviewError("the home is larger than an APK's 4 GiB; use smaller textures")
    entries: list[bytes] = []
    directory: list[bytes] = []
    offset = 0
    for path, data in files.items():
        name = path.encode("ascii")
        padding = -(offset + _LOCAL_HEADER_SIZE + len(name) + _ALIGNMENT_FIELD.size) % ALIGNMENT
        extra = _ALIGNMENT_FIELD.pack(0xD935, 2 + padding, ALIGNMENT) + bytes(padding)
        # Version needed, flags, method, time, date, checksum, both sizes, length of the name.
        fields = (10, 0, 0, 0, _FIRST_OF_JANUARY_1980, zlib.crc32(data), *[len(data)] * 2)
        common = struct.pack("<5H3IH", *fields, len(name))
        header = b"PK\x03\x04" + common + struct.pack("<H", len(extra)) + name + extra
        entries += header, data
        directory += b"PK\x01\x02\x0a\x00", common, struct.pack("<12xI", offset), name
        offset += len(header) + len(data)
    listing = b"".join(directory)
    end = END_MAGIC + struct.pack("<4x2H2I2x", len(files), len(files), len(listing), offset)
    return Sections(b"".join(entries), listing, end)
