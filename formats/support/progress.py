"""How long work reports on itself."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the stage, the steps done and the steps in all. It may raise, to cancel the work.
Progress: TypeAlias = Callable[[str, int, int], None]


def unwatched(stage: str, done: int, total: int) -> None:
    """Ignore progress: the default Progress."""
