"""Putting names from a file into one-line messages."""

from collections.abc import Sequence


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
