"""Putting names from a file into one-line messages."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """With ? for control characters, so that a name cannot break a line or drive the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def escaped(text: str) -> str:
    """Likewise, but spelt out as in `\\n`, for where a reader must be able to tell names apart."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
