"""JSON as editors and exporters save it, read through accessors that check each value's type."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading.limits import LARGEST
from hslview.formats.support.arrays import Buffer, Floats

T = TypeVar("T")

_TOO_MANY = 1 << 53
# Each pattern also ends at the end of the text, so that a cut-off file is scanned only once.
_STRING = r'(?P<string>"(?:[^"\\]++|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[}\]])", re.DOTALL)


def decode_text(data: Buffer) -> str:
    """Decode UTF-8, -16 or -32, else Windows-1252, whose accented file names must still match."""
    raw = bytes(data)
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        return raw.decode("cp1252", "replace")


def parse_json(data: Buffer) -> Any:
    """Parse JSON, allowing the comments and trailing commas that editing by hand leaves."""
    text = decode_text(data).strip("\0\x1a\ufeff")
    if not text.strip():
        raise FormatError("the file is empty")
    try:
        with suppress(json.JSONDecodeError):
            return json.loads(text, strict=False)
        for extra in (_COMMENT, _TRAILING_COMMA):
            text = extra.sub(_blank_unless_string, text)
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise FormatError(f"its JSON is cut off or damaged at {place}") from error
    except (RecursionError, ValueError) as error:
        raise FormatError("its JSON is nested too deeply or holds an endless number") from error


def _blank_unless_string(found: re.Match[str]) -> str:
    """Replace a comment or comma with spaces, so that errors keep their line and column."""
    return found["string"] or re.sub(".", " ", found[0])


class Fields:
    """A JSON object. A null counts as absent; a value of the wrong type is a FormatError."""

    def __init__(self, value: Any, path: str) -> None:
        if not isinstance(value, dict):
            raise FormatError(f"{path} is not an object")
        self.raw: dict[str, Any] = value
        self.path = path

    def __contains__(self, key: str) -> bool:
        return self.raw.get(key) is not None

    def error(self, key: str, cause: str) -> FormatError:
        return FormatError(f"{self._path_to(key)} {cause}")

    def _path_to(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key

    def _typed(self, key: str, kind: type[T], default: T, noun: str) -> T:
        value = self.raw.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(key, f"is not {noun}")
        return default if value is None else value

    def text(self, key: str, default: str = "") -> str:
        # JSON can spell half of a surrogate pair, which nothing can print or save.
        return self._typed(key, str, default, "text").encode("utf-8", "replace").decode()

    def keyword(self, key: str, default: str = "") -> str:
        """Read one of a format's fixed words, in lower case however it is written."""
        return self.text(key, default).strip().lower()

    def name(self, default: str) -> str:
        """Read the object's name. It is only a label, so a bad one just gives `default`."""
        return (isinstance(self.raw.get("name"), str) and self.text("name")) or default

    def flag(self, key: str) -> bool:
        return self._typed(key, bool, False, "true or false")

    def array(self, key: str) -> list[Any]:
        return self._typed(key, list, [], "a list")

    def child(self, key: str) -> "Fields":
        value = self.raw.get(key)
        return Fields({} if value is None else value, self._path_to(key))

    def item(self, key: str, index: int) -> "Fields":
        items = self.array(key)
        if not 0 <= index < len(items):
            raise self.error(f"{key}[{index}]", "does not exist")
        return Fields(items[index], self._path_to(f"{key}[{index}]"))

    def items(self, key: str) -> list["Fields"]:
        return [self.item(key, index) for index in range(len(self.array(key)))]

    def whole(self, key: str, default: int | None = None) -> int:
        """Read a count, offset or index. Without a default it must be there."""
        value = self.raw.get(key)
        if type(value) is int and 0 <= value < _TOO_MANY:  # nearly always, a million times a file
            return value
        if value is not None:
            return self._whole(key, value)
        if default is None:
            raise self.error(key, "is missing")
        return default

    def wholes(self, key: str) -> list[int]:
        return [self._whole(key, value) for value in self.array(key)]

    def _whole(self, key: str, value: Any) -> int:
        if type(value) not in (int, float) or not 0 <= value < _TOO_MANY or value % 1:
            raise self.error(key, "is not a whole number from 0 up")
        return int(value)

    def number(self, key: str, default: float) -> float:
        return self._number(key, self.raw[key]) if key in self else default

    def numbers(self, key: str, default: Floats) -> Floats:
        """Read a list of as many finite numbers as `default` has."""
        if key not in self:
            return default
        values = self.array(key)
        if len(values) != len(default):
            raise self.error(key, f"has {len(values)} numbers, not {len(default)}")
        return np.array([self._number(key, value) for value in values])

    def _number(self, key: str, value: Any) -> float:
        if type(value) not in (int, float) or not -LARGEST <= value <= LARGEST:
            raise self.error(key, f"is not a finite number below {LARGEST:g}")
        return float(value)
