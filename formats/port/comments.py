"""Putting back the comments that tomlkit drops along with a value."""

import re
from collections import Counter
from difflib import SequenceMatcher

# Strings come first, so that the # in "rock#2" starts no comment.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'|(#[^\n]*)",
    re.DOTALL,
)


def with_comments_of(old: str, new: str) -> str:
    """Return the TOML `new`, with each comment that only `old` has on a line where it stood."""
    comments = _comments(old)
    lost = Counter(comments.values()) - Counter(_comments(new).values())
    before, after = old.split("\n"), new.split("\n")
    lines = []
    for change, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        for number in range(start, end) if change != "equal" else ():
            if lost[comment := comments.get(number, "")]:
                lost[comment] -= 1
                lines.append(comment)
        lines += after[first:last]
    return "\n".join(lines)


def _comments(text: str) -> dict[int, str]:
    """Map line numbers, from 0, to their comments."""
    found = (each for each in _STRING_OR_COMMENT.finditer(text) if each[1])
    return {text.count("\n", 0, each.start()): each[1].rstrip() for each in found}
