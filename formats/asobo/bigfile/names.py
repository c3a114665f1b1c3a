"""The hash that stands for every name, and ways back from a hash to its text."""

import re
from collections.abc import Iterable

from hslview.formats.support.arrays import Buffer

_POLYNOMIAL = 0x04C11DB7
_NAME_LINE = re.compile(rb'^[ \t]*(-?\d{1,10}) "([^\r\n]*)"[ \t\r]*$', re.MULTILINE)


def _table_entry(byte: int) -> int:
    value = byte << 24
    for _ in range(8):
        value = (value << 1 ^ (_POLYNOMIAL if value >> 31 else 0)) & 0xFFFFFFFF
    return value


_TABLE = [_table_entry(byte) for byte in range(256)]


def name_hash(text: str) -> int:
    """Hash a name. It is no true CRC: the table is for shifting left, yet it shifts right."""
    value = 0
    for byte in text.encode("cp1252", "replace").lower():
        value = value >> 8 ^ _TABLE[(value ^ byte) & 0xFF]
    return value


def to_text(stored: Buffer) -> str:
    return bytes(stored).partition(b"\0")[0].decode("cp1252", "replace")


def is_name_file(data: Buffer) -> bool:
    return bool(_NAME_LINE.match(bytes(data[:4096]).lstrip()))


class Names(dict[int, str]):
    """The text of each hash that is known."""

    def add_file(self, data: Buffer) -> None:
        """Take the lines of a name file, such as `-1051486418 "LOCAL_LOOKAT"`."""
        for number, text in _NAME_LINE.findall(bytes(data)):
            self[int(number) & 0xFFFFFFFF] = to_text(text)

    def guess(self, candidates: Iterable[str]) -> None:
        for text in candidates:
            self.setdefault(name_hash(text), text)

    def describe(self, value: int) -> str:
        """Eight hexadecimal digits, then the text if there is one."""
        return f"{value:08X} {self.get(value, '')}".rstrip()
