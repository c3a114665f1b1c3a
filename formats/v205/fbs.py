"""Parses the part of the FlatBuffers schema language that the files in `schemas/` use."""

import re
import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

_SCALARS = {"bool": "?", "ubyte": "B", "ushort": "H", "uint": "I", "ulong": "Q", "float": "f"}
_DECLARATION = re.compile(r"(struct|table) (\w+) \{(.*?)\}", re.DOTALL)
_FIELD = re.compile(r"(\w+): (\[?)(\w+)\]?( = null)?(?: \((.*?)\))?;")


@dataclass(frozen=True, slots=True)
class Inline:
    """A scalar or a struct: something of a fixed size that is stored in place."""

    layout: struct.Struct
    alignment: int
    make: Callable[[tuple[Any, ...]], Any] | None  # None for a scalar


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    slot: int
    type: "Inline | Table | Literal['string', 'bytes']"
    is_vector: bool  # of `type`; false for strings and bytes
    optional: bool  # a scalar that is None when absent, and is written even if 0
    required: bool
    alignment: int  # of the first item of a vector


@dataclass(frozen=True, slots=True)
class Table:
    make: Callable[..., Any]
    fields: list[Field]
    slot_count: int


def parse(name: str, classes: Iterable[type]) -> tuple[Table, bytes]:
    """The root table and file identifier of a schema. `classes` are matched to it by name."""
    text = _source(name)
    by_name: dict[str, Any] = {each.__name__: each for each in classes}
    types: dict[str, Inline | Table] = {
        scalar: _inline(code, None) for scalar, code in _SCALARS.items()
    }
    for kind, type_name, body in _DECLARATION.findall(text):
        declared = _FIELD.findall(body)
        if kind == "struct":
            codes = "".join(_SCALARS[field[2]] for field in declared)
            make = by_name[type_name]._make if type_name in by_name else tuple
            types[type_name] = _inline(codes, make)
        else:
            fields = [
                _field(slot, field, types)
                for slot, field in enumerate(declared)
                if field[4] != "deprecated"
            ]
            types[type_name] = Table(by_name[type_name], fields, len(declared))
    root = types[re.findall(r"root_type (\w+);", text)[0]]
    assert isinstance(root, Table)
    return root, "".join(re.findall(r'file_identifier "(\w+)";', text)).encode()


def _source(name: str) -> str:
    text = (files("hslview.formats.v205") / "schemas" / name).read_text("utf-8")
    text = re.sub(r"//.*", "", text)
    return re.sub(r'include "(.*?)";', lambda found: _source(found[1]), text)


def _inline(codes: str, make: Callable[[tuple[Any, ...]], Any] | None) -> Inline:
    # Every struct here lists its largest members first, so only its end needs padding.
    alignment = struct.calcsize("<" + codes[0])
    padding = -struct.calcsize("<" + codes) % alignment
    return Inline(struct.Struct(f"<{codes}{padding}x"), alignment, make)


def _field(slot: int, declared: tuple[str, ...], types: Mapping[str, Inline | Table]) -> Field:
    name, bracket, type_name, null, attributes = declared
    kind: Inline | Table | Literal["string", "bytes"]
    if type_name == "string":
        kind = "string"
    elif bracket and type_name == "ubyte":
        kind, bracket = "bytes", ""
    else:
        kind = types[type_name]
    alignment = max([4, *map(int, re.findall(r"force_align: (\d+)", attributes))])
    return Field(name, slot, kind, bool(bracket), bool(null), "required" in attributes, alignment)
