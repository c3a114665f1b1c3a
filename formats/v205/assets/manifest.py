"""ASMH: the list that leads from an asset's reference to its file."""

import struct
from dataclasses import dataclass, field

from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.flat import FlatFile, Schema
from hslview.formats.v205.refs import AssetRef

MAGIC = b"ASMH"
_HEADER = struct.pack("<4sIQ", MAGIC, 2, 0)


@dataclass(eq=False, kw_only=True)
class Entry:
    ref: AssetRef
    path: str
    type: int  # an AssetType, if it is a known one
    stored_size: int

    @property
    def size(self) -> int:
        return self.stored_size & 0xFFFFFFFF

    @property
    def type_name(self) -> str:
        letters = self.type.to_bytes(8, "little")
        return "".join(chr(each) if 32 <= each < 127 else "?" for each in letters).strip()

    @property
    def listing(self) -> str:
        return f"{self.type_name:8} {self.size:>11,}  {self.path}"


@dataclass(kw_only=True)
class Name64:
    id: int
    name: str = ""


@dataclass(kw_only=True)
class Name32:
    id: int
    name: str = ""


@dataclass(eq=False, kw_only=True)
class Manifest(FlatFile):
    old_entries: list[Entry] = field(default_factory=list)
    packages: list[Name64] = field(default_factory=list)
    sources: list[Name64] = field(default_factory=list)
    targets: list[Name32] = field(default_factory=list)
    new_entries: list[Entry] | None = None

    @property
    def entries(self) -> list[Entry]:
        return self.old_entries if self.new_entries is None else self.new_entries


_SCHEMA = Schema("manifest.fbs", Manifest, Entry, Name64, Name32, AssetRef)


def read_manifest(data: Buffer, *, strict: bool = False) -> Manifest:
    if data[:4] != MAGIC:
        raise FormatError("it does not start with ASMH", offset=0)
    return _SCHEMA.read(memoryview(data)[len(_HEADER) :], strict=strict)


def write_manifest(manifest: Manifest) -> bytes:
    return _HEADER + _SCHEMA.write(manifest)
