"""Putting names from a file into one-line messages."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """With ? for control characters, so that a name cannot break a line or drive the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
