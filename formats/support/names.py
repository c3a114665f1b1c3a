"""Telling apart things that share a name."""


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
