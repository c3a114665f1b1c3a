"""Which meshes of the two panes are the same thing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hslview.formats import Scene

if TYPE_CHECKING:
    from hslview.viewer.comparison import MeshResult

Indices = tuple[int, ...]


@dataclass(eq=False)
class Pair:
    """A source mesh and what became of it, or a mesh that only the second pane has."""

    name: str
    label: str  # the name, with "#2", "#3" and so on where it repeats
    indices: tuple[Indices, Indices]  # of instances, in each pane
    result: "MeshResult | None" = None

    @property
    def is_wrong(self) -> bool:
        return bool(self.result and self.result.causes)


def pair_up(scenes: Sequence[Scene], results: "Sequence[MeshResult] | None" = None) -> list[Pair]:
    """By the comparison if there is one, else by name."""
    first, second = ([each.name for each in scene.instances] for scene in (scenes[0], scenes[-1]))
    second = second if len(scenes) > 1 else []
    matches = list(_by_name(first, second)) if results is None else [r.cooked for r in results]
    repeats: Counter[str] = Counter()

    def pair(name: str, indices: tuple[Indices, Indices], result: "MeshResult | None") -> Pair:
        label = name
        while label in repeats:
            repeats[name] += 1
            label = f"{name}#{repeats[name]}"
        repeats[label] = 1
        return Pair(name, label, indices, result)

    pairs = [
        pair(name, ((index,), tuple(matches[index])), results[index] if results else None)
        for index, name in enumerate(first)
    ]
    taken = {index for match in matches for index in match}
    return pairs + [pair(name, ((), (i,)), None) for i, name in enumerate(second) if i not in taken]


def _by_name(first: list[str], second: list[str]) -> Iterator[Indices]:
    """Namesakes pair off in order. The last takes any left over: a cook splits large meshes."""
    waiting: dict[str, list[int]] = {}
    for index in reversed(range(len(second))):
        waiting.setdefault(second[index], []).append(index)
    left = Counter(first)
    for name in first:
        left[name] -= 1
        queue = waiting.get(name, [])
        count = min(1, len(queue)) if left[name] else len(queue)
        yield tuple(queue.pop() for _ in range(count))
