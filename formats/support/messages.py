"""Putting names and failures into one-line messages."""

import sys
from collections.abc import Sequence
from os.path import isfile
from pathlib import Path


def printable(text: str) -> str:
    """Replace control characters with ?, so that a name cannot break a line or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def escaped(text: str) -> str:
    """Spell out control characters as in `\\n`, so that different names stay different."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def file_trouble(error: OSError, path: Path, remedy: str) -> str:
    """Word a failure to read or write `path` as "(cause); remedy"."""
    # Windows denies access to a file that is in use just as to one that is protected.
    if sys.platform == "win32" and isinstance(error, PermissionError) and isfile(path):  # noqa: PTH113
        return f"(another program has it open, or it is protected); close it there, or {remedy}"
    return f"({error.strerror or error}); {remedy}"
