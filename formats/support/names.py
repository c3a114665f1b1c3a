"""Matching names, and telling apart things that share one."""

from fnmatch import fnmatchcase


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern in which `*` stands for any text, and nothing else does."""
    if "*" not in pattern:
        return pattern == name
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


class UniqueNames:
    """Hands out each name once: `rock`, then `rock#2`, `rock#3` and so on."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def take(self, name: str) -> str:
        free = name
        while free in self._uses:
            self._uses[name] += 1
            free = f"{name}#{self._uses[name]}"
        self._uses[free] = 1
        return free
