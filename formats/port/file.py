"""The port file: TOML that people write. A key keeps its meaning for ever; new ones may come."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeGuard

from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.port.choices import FARTHEST, NO_CHOICES, Port, SeatChoice
from hslview.formats.port.comments import with_comments_of
from hslview.formats.reading.archive import naming
from hslview.formats.support.messages import file_trouble
from hslview.formats.support.output import write_atomically

VERSION = 1  # what a file without the key `version` has
_LARGEST = 1 << 24  # bytes
_FIELDS = {
    "with" if each.name == "companions" else each.name.replace("_", "-"): each.name
    for each in fields(Port)
}
_COOK_PATHS = ("key", "donor", "output")
# These too are options of `hslview cook`, so they may also stand under [cook].
_OPENING = {"with": "with", "choose": "choose", "clip": "clips"}


def is_port_file(home: object) -> TypeGuard[str | Path]:
    """Tell a port file by its name. Notepad adds `.txt` unless it is told not to."""
    return isinstance(home, str | Path) and str(home).lower().endswith((".toml", ".toml.txt"))


def read_port(path: str | Path) -> Port:
    """Read a port file, with its paths counted from its folder. Raises HslviewError."""
    path = Path(path)
    with naming(str(path)):
        return _KeyReader(path.parent).port(_parse(_read_text(path)[0]))


def unknown_key(key: str, known: Iterable[str], table: str = "") -> FormatError:
    """Make the error for a key that is not known, naming the nearest that is."""
    known = list(known)
    if table == "cook" and key in (*_FIELDS, "version"):
        return FormatError(f"{key} stands under [cook]; move it above that line")
    nearest = get_close_matches(key.lower(), known, 1, cutoff=0.5)
    remedy = f"did you mean {nearest[0]}?" if nearest else f"the keys are {', '.join(known)}"
    if not table and not nearest:
        remedy += ", and the cook's options go under [cook]"
    return FormatError(f"the key {table}{'.' * bool(table)}{key} is not known; {remedy}")


def _read_text(path: Path) -> tuple[str, str]:
    """Return a file's text and its encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST)
    except (FileNotFoundError, ValueError) as error:
        raise HslviewError(f"{path}: there is no such file; check the path") from error
    except OSError as error:
        trouble = file_trouble(error, path, "check the path")
        raise HslviewError(f"{path}: cannot read it {trouble}") from error
    encoding = json.detect_encoding(data)  # by its byte order mark, as Notepad writes one
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(f"line {line} is not UTF-8; save the file as UTF-8") from error


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at (?:line (\d+).*|end of document)\)", str(error))
        lines = text.rstrip().split("\n")
        number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
        cause = str(error)[: place.start()].lower() if place else "it cannot be read"
        remedy = 'write key = value, with text in "straight quotes"'
        if "\\" in lines[number - 1]:
            remedy = "write / for each \\ in a path"
        elif re.search(r"=\s*(yes|no|on|off|true|false)\s*(#|$)", lines[number - 1], re.IGNORECASE):
            remedy = "write a switch as true or false, in small letters"
        raise FormatError(f"line {number} is not valid TOML ({cause}); {remedy}") from error


class _KeyReader:
    """Checks the value of each key, and converts it for `Port`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._readers: dict[str, Callable[[str, Any], Any]] = {
            "source": self._path,
            "with": lambda key, value: tuple(self._path(key, e) for e in _names(key, value)),
            "choose": _text,
            "spawn": _point,
            "spawn-yaw": _degrees,
            "sound": lambda key, value: value is not False and self._path(key, value),
            "seats": _seats,
            "cook": self._cook,
        }

    def port(self, table: dict[str, Any]) -> Port:
        if (version := table.pop("version", VERSION)) != VERSION:
            raise FormatError(f"version is {version}, and this hslview reads {VERSION}; update it")
        if isinstance(cook := table.get("cook"), dict):
            table |= {key: cook.pop(option) for option, key in _OPENING.items() if option in cook}
        values = {}
        for key, value in table.items():
            if key not in _FIELDS:
                raise unknown_key(key, _FIELDS)
            values[_FIELDS[key]] = self._readers.get(key, _names)(key, value)
        if "source" not in values:
            raise FormatError('the key source is missing; begin the file with source = "home.glb"')
        if is_port_file(values["source"]):
            raise FormatError("source is a port file; name the home itself")
        return Port(**values)

    def _path(self, key: str, value: Any) -> Path:
        if not isinstance(value, str) or not value:
            raise wrong_value(
                key, value, 'a file\'s name in "quotes"' + ", or false" * (key == "sound")
            )
        if min(value) < " ":  # between double quotes, the \r of sounds\rain.ogg is a line's end
            raise wrong_value(key, value, "a path with / for each \\")
        return self._folder / value.replace("\\", "/")

    def _cook(self, key: str, table: Any) -> dict[str, Any]:
        """Resolve the paths. The cook knows its own options, and checks the rest."""
        if not isinstance(table, dict):
            raise wrong_value(key, table, "a line [cook] with options below it")
        paths = (each for each in _COOK_PATHS if each in table)
        return table | {each: self._path(f"cook.{each}", table[each]) for each in paths}


def wrong_value(key: str, value: Any, wanted: str) -> FormatError:
    written = json.dumps(value, ensure_ascii=False, default=str)
    return FormatError(f"{key} is {written[:60]}; give {wanted}")


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise wrong_value(key, value, 'a name in "quotes"')
    return value


def _names(key: str, value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
        raise wrong_value(key, value, 'a list of names, such as ["Cube", "Lamp*"]')
    return tuple(names)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= FARTHEST


def _degrees(key: str, value: Any) -> float:
    if not _is_number(value):
        raise wrong_value(key, value, "a number of degrees, such as 90")
    return value


def _point(key: str, value: Any) -> tuple[float, ...]:
    if not (isinstance(value, list) and len(value) == 3 and all(map(_is_number, value))):
        raise wrong_value(key, value, "three numbers in metres, such as [5, 0, 1]")
    return tuple(value)


def _seats(key: str, seats: Any) -> tuple[SeatChoice, ...]:
    if not isinstance(seats, list) or not all(isinstance(each, dict) for each in seats):
        raise wrong_value(key, seats, "a list such as [{ position = [2, 0.45, 2], yaw = 90 }]")
    for unknown in (name for seat in seats for name in seat if name not in SeatChoice._fields):
        raise unknown_key(unknown, SeatChoice._fields, key)
    return tuple(
        SeatChoice(
            _point(f"the position of seat {number}", seat.get("position", [])),
            _degrees(f"the yaw of seat {number}", seat.get("yaw", 0)),
        )
        for number, seat in enumerate(seats, 1)
    )


def save_port(path: Path, port: Port) -> None:
    """Write a port file. Of one that exists only the values that differ change; comments stay."""
    import tomlkit

    old, text, encoding = NO_CHOICES, "", "utf-8"
    if path.exists():
        old, (text, encoding) = read_port(path), _read_text(path)
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    document = tomlkit.parse(text)
    before, after = (_as_table(each, path.parent) for each in (old, port))
    for option, key in _OPENING.items():
        if option in document.get("cook", ()):  # it stays where the user put it
            for table in (each for each in (before, after) if key in each):
                table.setdefault("cook", {})[option] = table.pop(key)
    _update(document, before, after)
    try:
        data = (
            with_comments_of(text, tomlkit.dumps(document)).replace("\n", newline).encode(encoding)
        )
    except UnicodeEncodeError as error:
        raise HslviewError(f"{path}: a name in it is not valid text; rename that") from error
    write_atomically(path, data)


def _as_table(port: Port, folder: Path) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        match value:
            case Path():
                return _relative(value, folder)
            case SeatChoice() | Mapping():
                items = value._asdict() if isinstance(value, SeatChoice) else value
                return {key: plain(item) for key, item in items.items()}
            case tuple():
                return [plain(item) for item in value]
        return int(value) if isinstance(value, float) and value.is_integer() else value

    values = {key: getattr(port, name) for key, name in _FIELDS.items()}
    return {k: plain(v) for k, v in values.items() if v != getattr(NO_CHOICES, _FIELDS[k])}


def _relative(path: Path, folder: Path) -> str:
    try:
        # Folders are resolved, since .. leads out of a linked folder's target.
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # it is on another drive
        return path.absolute().as_posix()


def _update(table: Any, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Change a tomlkit table from `before` to `after`, touching as little as can be."""
    import tomlkit

    for key in dict.fromkeys([*before, *after]):
        old, new = before.get(key), after.get(key)
        if old == new:
            continue
        if isinstance(new or old, dict):
            _update(table.setdefault(key, tomlkit.table()), old or {}, new or {})
        elif isinstance(table.get(key), list) and key != "spawn" and (new or key != "seats"):
            _update_list(table[key], old or [], new or [])
        elif new is None:
            del table[key]
        elif isinstance(new, list) and not isinstance(table.get(key), tomlkit.items.Array):
            table.pop(key, None)
            table[key] = tomlkit.array().multiline(key == "seats" and len(new) > 1)
            _update_list(table[key], [], new)
        else:
            table[key] = new


def _update_list(items: Any, before: list[Any], after: list[Any]) -> None:
    for index in reversed(range(len(before))):
        if before[index] not in after:
            del items[index]
    items.extend(each for each in after if each not in before)
