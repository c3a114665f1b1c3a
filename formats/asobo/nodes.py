"""Node_Z trees. They are built from parents, since the order of siblings is disputed."""

from collections.abc import Iterable, Iterator

from hslview.formats.asobo.bigfile.container import BigFile
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import Library, affine
from hslview.formats.support.arrays import Floats


def world_matrix(library: Library, node: StoredObject) -> Floats | None:
    fields = library.fields(node)
    return affine(fields["world"], "world matrix") if fields else None


class NodeTree:
    """The nodes of one file."""

    def __init__(self, library: Library, file: BigFile) -> None:
        self.file = file
        self.nodes = file.of_class("Node_Z")
        self.unreadable: list[StoredObject] = []
        self._children: dict[int, list[StoredObject]] = {}
        self._tops: list[StoredObject] = []
        for node in self.nodes:
            fields = library.fields(node)
            if fields is None:
                self.unreadable.append(node)
            elif fields["parent"] in file.objects:
                self._children.setdefault(fields["parent"], []).append(node)
            else:
                self._tops.append(node)

    def everything(self) -> list[StoredObject]:
        """Return starting nodes that reach every node, even those whose parents form a ring."""
        return [*self._tops, *self.unreadable, *self.nodes]

    def below(self, tops: Iterable[StoredObject], seen: set[int]) -> Iterator[StoredObject]:
        """Each node that is not in `seen` yet, after its parent."""
        waiting = list(tops)[::-1]
        while waiting:
            node = waiting.pop()
            if node.id not in seen:
                seen.add(node.id)
                yield node
                waiting += reversed(self._children.get(node.id, ()))
