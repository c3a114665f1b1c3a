"""Reads, verifies and writes FlatBuffers as dataclasses, by the layout in a `.fbs` file.

A dataclass has the name of its table and one attribute for each field. When a field is absent, a
scalar reads as 0, an optional scalar, struct or table as None, and a vector or string as the
dataclass's default. None is never written.
"""

import struct
from functools import cached_property
from typing import Any, Generic, TypeVar

import flatbuffers

from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205 import fbs
from hslview.formats.v205.fbs import Field, Inline, Table

Root = TypeVar("Root", bound="FlatFile")

_U32 = struct.Struct("<I")
_I32 = struct.Struct("<i")
_U16 = struct.Struct("<H")
# Tables may share their children, so a small file could describe an enormous tree.
_MOST_REUSE = 8


class FlatError(FormatError):
    """The bytes are not a valid FlatBuffer of their schema."""


class FlatFile:
    """The base of each schema's root table."""

    # The first fault that reading survives but the headset's verifier refuses: a value out of
    # alignment, or a string without its closing zero.
    verifier_fault: FlatError | None = None


class Schema(Generic[Root]):
    def __init__(self, file_name: str, root: type[Root], *others: type) -> None:
        self._file_name = file_name
        self._classes = (root, *others)

    @cached_property
    def _parsed(self) -> tuple[Table, bytes]:
        return fbs.parse(self._file_name, self._classes)

    def read(self, data: Buffer, *, strict: bool = False) -> Root:
        """Parse a file, checking all bounds. Byte vectors become views of `data`.

        With `strict`, raise its `verifier_fault` if it has one.
        """
        root, identifier = self._parsed
        if identifier and data[4:8] != identifier:
            raise FlatError(f"it lacks the identifier {identifier.decode()}", offset=4)
        verifier = _Verifier(memoryview(data))
        value: Root = verifier.table(root, verifier.follow(0))
        if strict and verifier.fault:
            raise verifier.fault
        value.verifier_fault = verifier.fault
        return value

    def write(self, value: Root) -> bytes:
        root, identifier = self._parsed
        builder = flatbuffers.Builder(1024)
        builder.Finish(_write_table(builder, root, value), identifier or None)
        return bytes(memoryview(builder.Bytes)[builder.Head() :])


class _Verifier:
    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._size = len(data)
        self.fault: FlatError | None = None
        self._budget = _MOST_REUSE * len(data)

    def follow(self, at: int) -> int:
        self._check("an offset", at, 4, 4)
        (distance,) = _U32.unpack_from(self._data, at)
        if not distance:
            raise FlatError("an offset points at itself", offset=at)
        return at + distance

    def table(self, table: Table, at: int) -> Any:
        offsets = self._vtable(at, table.slot_count)
        values: dict[str, Any] = {}
        for field in table.fields:
            if offset := offsets[field.slot]:
                values[field.name] = self._value(field, at + offset)
            elif field.required:
                raise FlatError(f"a table has no {field.name}", offset=at)
            elif not field.is_vector and not isinstance(field.type, str):
                values[field.name] = 0 if _is_plain_scalar(field) else None
        return table.make(**values)

    def _vtable(self, at: int, slot_count: int) -> tuple[int, ...]:
        self._check("a table", at, 4, 4)
        vtable = at - _I32.unpack_from(self._data, at)[0]
        self._check("a vtable", vtable, 4, 2)
        (size,) = _U16.unpack_from(self._data, vtable)
        self._check("a vtable", vtable, size, 2)
        if size < 4 or size % 2:
            raise FlatError(f"a vtable cannot be {size} bytes long", offset=vtable)
        stored = min(size // 2 - 2, slot_count)
        offsets = struct.unpack_from(f"<{stored}H", self._data, vtable + 4)
        return offsets + (0,) * (slot_count - stored)

    def _value(self, field: Field, at: int) -> Any:
        kind = field.type
        if isinstance(kind, str):
            start, size = self._vector(field.name, at, 1)
            content = self._data[start : start + size]
            if kind == "bytes":
                return content
            if not self.fault and (start + size == self._size or self._data[start + size]):
                self.fault = FlatError(
                    f"the string {field.name} does not end in a zero", offset=start
                )
            return str(content, "utf-8", "replace")
        if isinstance(kind, Table):
            if not field.is_vector:
                return self.table(kind, self.follow(at))
            start, size = self._vector(field.name, at, 4)
            return [self.table(kind, self.follow(item)) for item in range(start, start + size, 4)]
        if field.is_vector:
            start, size = self._vector(field.name, at, kind.layout.size)
            items = kind.layout.iter_unpack(self._data[start : start + size])
            return list(map(kind.make, items)) if kind.make else [item[0] for item in items]
        self._check(field.name, at, kind.layout.size, kind.alignment)
        members = kind.layout.unpack_from(self._data, at)
        return kind.make(members) if kind.make else members[0]

    def _vector(self, name: str, at: int, item_size: int) -> tuple[int, int]:
        """Return where a vector's items start, and how many bytes they take."""
        at = self.follow(at)
        self._check(name, at, 4, 4)
        size = _U32.unpack_from(self._data, at)[0] * item_size
        self._check(name, at + 4, size, 1)
        self._budget -= size
        if self._budget < 0:
            raise FlatError("its tables refer to the same data too many times", offset=at)
        return at + 4, size

    def _check(self, what: str, at: int, size: int, alignment: int) -> None:
        if at < 0 or at + size > self._size:
            raise FlatError(f"{what} lies outside the file's {self._size} bytes", offset=at)
        if at % alignment and not self.fault:
            self.fault = FlatError(f"{what} is not aligned to {alignment} bytes", offset=at)


def _is_plain_scalar(field: Field) -> bool:
    return isinstance(field.type, Inline) and field.type.make is None and not field.optional


def _write_table(builder: flatbuffers.Builder, table: Table, value: object) -> int:
    stored: list[tuple[Field, int | bytes]] = []  # a child's offset, or inline bytes
    for field in table.fields:
        content, kind = getattr(value, field.name), field.type
        if content is None:
            continue
        if field.is_vector or not isinstance(kind, Inline):
            stored.append((field, _write_child(builder, field, content)))
        elif content or not _is_plain_scalar(field):
            stored.append((field, _packed(kind, content)))

    # The builder works backwards, so this lays fields out in the order of their slots. Quest Home
    # Editor ignores the vtable of a manifest's entries, and opens a home only if they lie so.
    builder.StartObject(table.slot_count)
    for field, item in reversed(stored):
        if isinstance(item, int):
            builder.PrependUOffsetTRelative(item)
        elif isinstance(field.type, Inline):
            builder.Prep(field.type.alignment, len(item))
            _place(builder, item)
        builder.Slot(field.slot)
    return builder.EndObject()


def _write_child(builder: flatbuffers.Builder, field: Field, content: Any) -> int:
    kind = field.type
    if kind == "string":
        return builder.CreateString(content, errors="replace")
    if isinstance(kind, Table):
        if not field.is_vector:
            return _write_table(builder, kind, content)
        tables = [_write_table(builder, kind, item) for item in content]
        builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            builder.PrependUOffsetTRelative(table)
    elif isinstance(kind, Inline):
        builder.StartVector(kind.layout.size, len(content), kind.alignment)
        _place(builder, b"".join([_packed(kind, item) for item in content]))
    else:
        builder.StartVector(1, len(content), field.alignment)
        _place(builder, content)
    return builder.EndVector()


def _packed(kind: Inline, value: Any) -> bytes:
    return kind.layout.pack(*value) if kind.make else kind.layout.pack(value)


def _place(builder: flatbuffers.Builder, data: Buffer) -> None:
    """Copy bytes into room that the builder has prepared; it has no call for that itself."""
    builder.head -= len(data)
    builder.Bytes[builder.head : builder.head + len(data)] = data
