"""Declared binary layouts. One declaration reads, writes and prints as JSON.

A record is read as a dict. An array of items of one size is read whole, as a numpy view with a
field for each of the item's; an array of other items is a list. Nothing is aligned.
"""

import struct
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from hslview.formats.asobo.bigfile.names import Names, to_text
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer

Fields: TypeAlias = dict[str, Any]
Scope: TypeAlias = Mapping[str, Any]  # the fields before this one, in its record and those around


class BinaryLayout(ABC):
    dtype: np.dtype[Any] | None = None  # set if every value has the same size

    @abstractmethod
    def read(self, reader: Reader, scope: Scope) -> Any: ...

    @abstractmethod
    def write(self, value: Any, scope: Scope) -> bytes: ...

    @abstractmethod
    def to_json(self, value: Any, scope: Scope, names: Names) -> Any: ...

    def each_to_json(self, values: Any, scope: Scope, names: Names) -> list[Any]:
        return [self.to_json(value, scope, names) for value in values]

    def __mul__(self, count: int) -> "Repeat":
        return Repeat(self, count)

    def parse(self, data: Buffer, scope: Scope) -> Any:
        """Read a value that takes up all of `data`: anything else means a wrong layout."""
        reader = Reader(data)
        value = self.read(reader, scope)
        if reader.remaining:
            raise reader.error(f"{reader.remaining} bytes are left over")
        return value


class Number(BinaryLayout):
    def __init__(self, code: str) -> None:
        self.dtype = np.dtype("<" + code)
        self._struct = struct.Struct("<" + code)

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self._struct.unpack(reader.take(self._struct.size))[0]

    def write(self, value: Any, scope: Scope) -> bytes:
        return self._struct.pack(value)

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return self.each_to_json(value, scope, names)

    def each_to_json(self, values: Any, scope: Scope, names: Names) -> Any:
        numbers = np.asarray(values, self.dtype)
        if numbers.dtype.kind != "f":
            return numbers.tolist()
        # By way of text, so that 0.1 is not 0.10000000149. JSON has no NaN or infinity.
        shortest = numbers.astype(str).astype(float).astype(object)
        return np.where(np.isfinite(numbers), shortest, np.array(None)).tolist()


class Hash(Number):
    """An object id or a short name; 0 is none."""

    def each_to_json(self, values: Any, scope: Scope, names: Names) -> Any:
        if np.ndim(values):
            return [self.each_to_json(value, scope, names) for value in values]
        return names.describe(int(values)) if values else None


class Bytes(BinaryLayout):
    """Padding, caches and what is not understood."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.dtype = np.dtype(f"V{size}") if 0 < size < 1 << 31 else None

    def read(self, reader: Reader, scope: Scope) -> Any:
        return bytes(reader.take(self.size))

    def write(self, value: Any, scope: Scope) -> bytes:
        return bytes(value).ljust(self.size, b"\0")

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return bytes(value).hex()


class FixedText(Bytes):
    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return to_text(bytes(value))


class Text(BinaryLayout):
    """A u32 length, then Windows-1252 bytes, which may end with a NUL."""

    def read(self, reader: Reader, scope: Scope) -> Any:
        return bytes(reader.take(reader.u32()))

    def write(self, value: Any, scope: Scope) -> bytes:
        return struct.pack("<I", len(value)) + value

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return to_text(value)


class Payload(BinaryLayout):
    """The rest of the body: texels or sound, which are taken out as PNG or WAV instead."""

    def read(self, reader: Reader, scope: Scope) -> Any:
        return reader.take(reader.remaining)

    def write(self, value: Any, scope: Scope) -> bytes:
        return bytes(value)

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return {"bytes": len(value)}


class ArrayOf(BinaryLayout):
    """A u32 count, then that many items."""

    def __init__(self, item: BinaryLayout) -> None:
        self.item = item

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self._read_items(reader, reader.u32(), scope)

    def write(self, value: Any, scope: Scope) -> bytes:
        return struct.pack("<I", len(value)) + self._write_items(value, scope)

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return self.item.each_to_json(value, scope, names)

    def _read_items(self, reader: Reader, count: int, scope: Scope) -> Array | list[Any]:
        dtype = self.item.dtype
        if count * (1 if dtype is None else dtype.itemsize) > reader.remaining:
            raise reader.error(f"a count of {count} does not fit the {reader.remaining} bytes left")
        if dtype is None:
            return [self.item.read(reader, scope) for _ in range(count)]
        return np.frombuffer(reader.take(count * dtype.itemsize), dtype)

    def _write_items(self, values: Any, scope: Scope) -> bytes:
        if self.item.dtype is not None and isinstance(values, np.ndarray):
            return values.astype(self.item.dtype.base).tobytes()
        return b"".join(self.item.write(value, scope) for value in values)


class Repeat(ArrayOf):
    """Items whose count is not stored with them. `layout * count` makes one."""

    def __init__(self, item: BinaryLayout, count: int, *, constant: bool = True) -> None:
        super().__init__(item)
        self.count = count
        if constant and item.dtype is not None:
            self.dtype = np.dtype((item.dtype.base, (count, *item.dtype.shape)))

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self._read_items(reader, self.count, scope)

    def write(self, value: Any, scope: Scope) -> bytes:
        return self._write_items(value, scope)

    def each_to_json(self, values: Any, scope: Scope, names: Names) -> list[Any]:
        if isinstance(self.item, Number):
            return self.item.each_to_json(values, scope, names)
        return super().each_to_json(values, scope, names)


class Record(BinaryLayout):
    def __init__(self, /, **fields: BinaryLayout) -> None:
        self.fields = fields
        if all(field.dtype is not None for field in fields.values()):
            self.dtype = np.dtype([(name, field.dtype) for name, field in fields.items()])

    def read(self, reader: Reader, scope: Scope) -> Fields:
        values: Fields = {}
        inner = _nested(values, scope)
        for name, field in self.fields.items():
            values[name] = field.read(reader, inner)
        return values

    def write(self, value: Any, scope: Scope) -> bytes:
        inner = _nested(value, scope)
        return b"".join(field.write(value[name], inner) for name, field in self.fields.items())

    def to_json(self, value: Any, scope: Scope, names: Names) -> Fields:
        inner = _nested(value, scope)
        return {key: field.to_json(value[key], inner, names) for key, field in self.fields.items()}

    def each_to_json(self, values: Any, scope: Scope, names: Names) -> list[Any]:
        if self.dtype is None:
            return super().each_to_json(values, scope, names)
        columns = [f.each_to_json(values[key], scope, names) for key, f in self.fields.items()]
        return [dict(zip(self.fields, row, strict=True)) for row in zip(*columns, strict=True)]


def _nested(fields: Fields, scope: Any) -> Scope:
    return ChainMap(fields, scope)


class Maybe(BinaryLayout):
    """A flag, then the item unless the flag is 0."""

    def __init__(self, flag: Number, item: BinaryLayout) -> None:
        self.flag, self.item = flag, item

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self.item.read(reader, scope) if self.flag.read(reader, scope) else None

    def write(self, value: Any, scope: Scope) -> bytes:
        if value is None:
            return self.flag.write(0, scope)
        return self.flag.write(1, scope) + self.item.write(value, scope)

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return None if value is None else self.item.to_json(value, scope, names)


class Chosen(BinaryLayout):
    """A layout that depends on earlier fields."""

    def __init__(self, choose: Callable[[Scope], BinaryLayout]) -> None:
        self.choose = choose

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self.choose(scope).read(reader, scope)

    def write(self, value: Any, scope: Scope) -> bytes:
        return self.choose(scope).write(value, scope)

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return self.choose(scope).to_json(value, scope, names)


class Derived(BinaryLayout):
    """A field with no bytes of its own: another reading of earlier fields."""

    def __init__(self, shown_as: BinaryLayout, compute: Callable[[Scope], Any]) -> None:
        self.shown_as, self.compute = shown_as, compute

    def read(self, reader: Reader, scope: Scope) -> Any:
        return self.compute(scope)

    def write(self, value: Any, scope: Scope) -> bytes:
        return b""

    def to_json(self, value: Any, scope: Scope, names: Names) -> Any:
        return self.shown_as.to_json(value, scope, names)


def alias(name: str, layout: BinaryLayout) -> Derived:
    """An earlier field again, under a second name."""
    return Derived(layout, lambda scope: scope[name])


def counted(item: BinaryLayout, count: Callable[[Scope], int]) -> Chosen:
    """Items whose count follows from earlier fields."""
    return Chosen(lambda scope: Repeat(item, max(count(scope), 0), constant=False))


U8, U16, U32, I16, I32, F32 = map(Number, "BHIhif")
ID = NAME = Hash("I")
V2, V3, V4, QUAT = F32 * 2, F32 * 3, F32 * 4, F32 * 4
MATRIX = V4 * 4  # for row vectors, so the translation is the last row
TEXT = Text()
