"""Which meshes of the source and of the cook are the same thing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hslview.formats import Scene
from hslview.formats.scene import Instance
from hslview.formats.support.names import UniqueNames
from hslview.viewer.comparison import MeshResult

Indices = tuple[int, ...]


@dataclass(eq=False)
class Pair:
    """A source mesh and what became of it, or a mesh that only the cook has."""

    name: str
    label: str  # the instance's id, unique over both sides
    indices: tuple[Indices, Indices]  # of instances, in each side
    result: MeshResult | None = None

    @property
    def is_wrong(self) -> bool:
        return bool(self.result and self.result.causes)


def pair_up(scenes: Sequence[Scene], results: Sequence[MeshResult] | None = None) -> list[Pair]:
    """Pair the two sides' instances by the comparison's results if there are any, else by name."""
    first, second = scenes[0].instances, scenes[1].instances if len(scenes) > 1 else []
    matches = list(_by_name(first, second)) if results is None else [r.cooked for r in results]
    labels = UniqueNames()  # the second side may have an id of the first

    def pair(of: Instance, indices: tuple[Indices, Indices], result: MeshResult | None) -> Pair:
        return Pair(of.name, labels.take(of.id), indices, result)

    pairs = [
        pair(each, ((index,), tuple(matches[index])), results[index] if results else None)
        for index, each in enumerate(first)
    ]
    taken = {index for match in matches for index in match}
    return pairs + [pair(each, ((), (i,)), None) for i, each in enumerate(second) if i not in taken]


def _by_name(first: list[Instance], second: list[Instance]) -> Iterator[Indices]:
    """Match namesakes in order. The last takes any left over: a cook splits large meshes."""
    waiting: dict[str, list[int]] = {}
    for index in reversed(range(len(second))):
        waiting.setdefault(second[index].name, []).append(index)
    names = [each.name for each in first]
    left = Counter(names)
    for name in names:
        left[name] -= 1
        queue = waiting.get(name, [])
        count = min(1, len(queue)) if left[name] else len(queue)
        yield tuple(queue.pop() for _ in range(count))
