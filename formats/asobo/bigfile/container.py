"""The BigFile container: a header sector, blocks of objects, then a pool of streamed bodies."""

import struct
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hslview.formats.asobo.bigfile.layout import ID, U32, Bytes, Fields, FixedText, Record
from hslview.formats.asobo.bigfile.objects import ByteOrder, StoredObject
from hslview.formats.asobo.bigfile.versions import FUEL, classes_of, game_of, version_of
from hslview.formats.asobo.classes import CLASS_NAMES
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.reading import limits
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer

SECTOR = 2048
MOST_BLOCKS = 64
_BLOCK = Record(objects=U32, padded_size=U32, used_size=U32, buffer_offset=U32, first=ID, zero=U32)
HEADER = Record(
    version=FixedText(256),
    normal=U32,  # 0 in a cut-scene
    block_count=U32,
    buffer_sizes=U32 * 2,
    padded_size=U32,
    exporter_versions=U32 * 3,
    blocks=_BLOCK * MOST_BLOCKS,
    manifest_sectors=U32,
    manifest_sector=U32,
    unused=U32 * 2,
    largest_pooled_sectors=U32,
    padding_bytes=U32 * 2,
    file_size=U32,
    build_machine=FixedText(128),
    padding=Bytes(64),
)
_OBJECT_PREFIX = 24  # stored size, link header size, unpacked size, packed size, class, id
_OBJECT_PREFIXES = {"little": struct.Struct("<6I"), "big": struct.Struct(">6I")}
_BFF_PREFIX = 16  # "BFF0", u16 size, u8 platform, u8 kind, u16×4 version


@dataclass(eq=False, kw_only=True)
class BigFile:
    name: str
    version: str
    byte_order: ByteOrder = "little"
    cut_scene: bool = False
    blocks: int = 0
    pool_copies: int = 0
    objects: dict[int, StoredObject] = field(default_factory=dict)  # by id, in the file's order
    findings: list[Finding] = field(default_factory=list)

    def of_class(self, kind: str) -> list[StoredObject]:
        return self._by_class.get(kind, [])

    @cached_property
    def _by_class(self) -> dict[str, list[StoredObject]]:
        by_class: dict[str, list[StoredObject]] = {}
        for each in self.objects.values():
            by_class.setdefault(each.kind, []).append(each)
        return by_class


def is_big_file(data: Buffer) -> bool:
    return version_of(data) is not None or _is_lone_object(data)


def open_big_file(data: Buffer, name: str) -> BigFile:
    """List the objects. No body is read, so this costs the same however large they are."""
    version = version_of(data)
    if version is None:
        return _open_lone_object(data, name)
    game_of(version)  # refuses other containers before their header is misread
    if len(data) < SECTOR:
        raise FormatError("the BigFile ends inside its header; copy it again")
    file, header = BigFile(name=name, version=version), HEADER.read(Reader(data), {})
    # The extension tells a console's file apart, but so does its count of blocks, once renamed too.
    if header["block_count"] > MOST_BLOCKS and not classes_of(version):
        swapped = np.frombuffer(data[:SECTOR], ">u4").astype("<u4").tobytes()
        file.byte_order, header = "big", HEADER.read(Reader(swapped), {})
    if header["block_count"] > MOST_BLOCKS:
        raise FormatError(
            f"the BigFile claims {header['block_count']:,} blocks, so it is damaged; copy it again"
        )
    file.cut_scene, file.blocks = not header["normal"], header["block_count"]
    _read_blocks(file, memoryview(data), header)
    if header["manifest_sectors"] and header["manifest_sector"] not in (0, 0xFFFFFFFF):
        with skipping_damage(file.findings, f"{name}: the rest of the pool"):
            start = (header["manifest_sector"] + header["manifest_sectors"]) * SECTOR
            _read_pool(file, Reader(data, start))
    return file


def _read_blocks(file: BigFile, data: memoryview, header: Fields) -> None:
    blocks = header["blocks"][: file.blocks][["objects", "padded_size", "used_size"]].tolist()
    start = SECTOR
    for index, (count, padded_size, used_size) in enumerate(blocks):
        with skipping_damage(file.findings, f"{file.name}: the rest of block {index}"):
            reader = Reader(data[: start + min(used_size, padded_size)], start)
            for _ in range(count):
                limits.ARCHIVE_ENTRIES.check(len(file.objects) + 1)
                found = _read_object(reader, file)
                file.objects.setdefault(found.id, found)
            if reader.remaining:
                raise reader.error(f"{reader.remaining} bytes follow its {count} objects")
        start += padded_size


def _read_pool(file: BigFile, reader: Reader) -> None:
    """Give each streamed object its body. The manifest only says what to load together."""
    while reader.remaining:
        copy = _read_object(reader, file)
        owner = file.objects.get(copy.id)
        if owner and not owner.size:
            owner.stored_body, owner.size, owner.packed = copy.stored_body, copy.size, copy.packed
        file.pool_copies += 1
        reader.take(min(-reader.offset % SECTOR, reader.remaining))


def _read_object(reader: Reader, file: BigFile) -> StoredObject:
    offset = reader.offset
    prefix = _OBJECT_PREFIXES[file.byte_order].unpack(reader.take(_OBJECT_PREFIX))
    stored_size, header_size, size, packed_size, class_hash, object_id = prefix
    stored = reader.take(stored_size)
    kind = CLASS_NAMES.get(class_hash) or f"{class_hash:08X}"
    return StoredObject(
        id=object_id,
        kind=kind,
        layout=classes_of(file.version).get(kind),
        offset=offset,
        link_header=stored[:header_size],
        stored_body=stored[header_size:],
        size=size,
        packed=packed_size != 0,
        byte_order=file.byte_order,
    )


def _is_lone_object(data: Buffer) -> bool:
    """Whether this is one object as the tools dpc and bff take it out of a BigFile."""
    if len(data) < _OBJECT_PREFIX:
        return False
    stored_size, *_, class_hash, _ = Reader(data).unpack("6I")
    fits = stored_size == len(data) - _OBJECT_PREFIX
    return data[:4] == b"BFF0" or (fits and class_hash in CLASS_NAMES)


def _open_lone_object(data: Buffer, name: str) -> BigFile:
    reader, version = Reader(data), FUEL
    if data[:4] == b"BFF0":
        version = "v{}.{:02}.{:02}.{:02}".format(*reader.unpack(f"{_BFF_PREFIX - 8}x4H"))
    game_of(version)
    file = BigFile(name=name, version=version)
    stored_size = int.from_bytes(data[reader.offset : reader.offset + 4], "little")
    if stored_size != reader.remaining - _OBJECT_PREFIX and not classes_of(version):
        file.byte_order = "big"
    found = _read_object(reader, file)
    file.objects[found.id] = found
    return file
