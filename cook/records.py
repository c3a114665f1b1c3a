"""Dataclasses and arrays as bytes: a JSON table of objects, then the arrays' data.

Unlike a pickle, a record runs no code when it is read, and makes only the classes that its reader
names. Objects that were one stay one.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from hslview.formats.support.arrays import Buffer

_ALIGNMENT = 16
_LENGTH_BYTES = 8


def to_record(
    value: object, given: Sequence[object] = (), *, derived: bool = False
) -> list[Buffer]:
    """Return the pieces of a record. Objects in `given` are only referred to.

    With `derived`, the public properties that an object has cached are kept with its fields.
    """
    table: list[list[Any]] = []
    data: list[Buffer] = []
    numbers = {id(each): number for number, each in enumerate(given)}
    held = []  # so that no id is used again

    def entry(item: Any) -> list[Any]:
        if isinstance(item, np.ndarray | np.generic):
            data.extend((item.tobytes(), bytes(-item.nbytes % _ALIGNMENT)))
            return ["array", item.dtype.str, item.shape]
        if isinstance(item, bytes):
            data.extend((item, bytes(-len(item) % _ALIGNMENT)))
            return ["bytes", len(item)]
        if isinstance(item, dict):
            return ["dict", *map(reference, item.items())]
        if isinstance(item, list | tuple):
            return ["list" if isinstance(item, list) else "tuple", *map(reference, item)]
        assert is_dataclass(item), type(item)
        names = [each.name for each in fields(item)]
        names += [name for name in vars(item) if derived and name[0] != "_" and name not in names]
        return [type(item).__name__, {name: reference(getattr(item, name)) for name in names}]

    def reference(item: object) -> object:
        if item is None or isinstance(item, str) or type(item) in (bool, int, float):
            return item
        if id(item) not in numbers:
            table.append(entry(item))
            numbers[id(item)] = len(given) + len(table) - 1
            held.append(item)
        return [numbers[id(item)]]

    reference([value])
    head = json.dumps(table).encode()
    head += b" " * (-(_LENGTH_BYTES + len(head)) % _ALIGNMENT)
    return [len(head).to_bytes(_LENGTH_BYTES, "little"), head, *data]


def from_record(record: bytes, classes: Iterable[type], given: Sequence[object] = ()) -> Any:
    """Read a record back, with the same `given`. Its arrays are read-only."""
    kinds = {each.__name__: each for each in classes}
    offset = _LENGTH_BYTES + int.from_bytes(record[:_LENGTH_BYTES], "little")
    objects: list[Any] = list(given)

    def resolved(item: Any) -> Any:
        return objects[item[0]] if isinstance(item, list) else item

    for kind, *content in json.loads(record[_LENGTH_BYTES:offset]):
        if kind == "array":
            made: Any = np.ndarray(content[1], content[0], record, offset)[()]
            offset += made.nbytes + -made.nbytes % _ALIGNMENT
        elif kind == "bytes":
            made = record[offset : offset + content[0]]
            offset += len(made) + -len(made) % _ALIGNMENT
        elif kind in _COLLECTIONS:
            made = _COLLECTIONS[kind](map(resolved, content))
        else:
            made = object.__new__(kinds[kind])
            vars(made).update({name: resolved(item) for name, item in content[0].items()})
        objects.append(made)
    return objects[-1][0]


_COLLECTIONS = {"dict": dict, "list": list, "tuple": tuple}
