"""A placed scene: the nodes below a World_Z, or all nodes of a sub-world or cut-scene."""

from collections import deque
from typing import NamedTuple

import numpy as np

from hslview.formats.asobo import markers, scripts
from hslview.formats.asobo.bigfile.container import BigFile
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import NOT_SHOWN, UNRESOLVED, Library
from hslview.formats.asobo.models.instances import MODEL_CLASSES, Models
from hslview.formats.asobo.nodes import NodeTree, world_matrix
from hslview.formats.reading import limits
from hslview.formats.reading.archive_files import base_name, fold
from hslview.formats.scene import ROOT, Instance, Node
from hslview.formats.support.arrays import Floats

_HIDDEN = 0x40000  # in a node's flags; its children still show
_DEEPEST = limits.NODE_DEPTH.most // 2
_NOT_DRAWN = {
    "Warp_Z": "the sky box is not drawn",
    "Rtc_Z": "a cut-scene's motion does not play",
}


def is_placed(library: Library, file: BigFile) -> bool:
    """Whether a file is a place, rather than a store of models and bitmaps.

    A store's nodes only hold the parts of its GameObj_Z. A sub-world can have one of those too,
    but most of what its nodes place is in another file.
    """
    if any(map(file.of_class, ("World_Z", "WorldRef_Z", "GenWorld_Z"))):
        return True
    nodes = filter(None, map(library.fields, file.of_class("Node_Z")))
    at_home = [node["object"] in file.objects for node in nodes if node["object"]]
    is_store = file.of_class("GameObj_Z") and 2 * sum(at_home) >= len(at_home)
    return bool(at_home) and (file.cut_scene or not is_store)


class _Added(NamedTuple):
    node: int
    depth: int
    inverse: Floats | None  # of its world matrix, if children can be given relative to that
    hides_below: bool


class _Hiding(NamedTuple):
    """What a node's script hides until something happens in the game."""

    itself: bool = False
    below: bool = False


class WorldBuilder:
    """Adds a world's nodes to the scene, each once however many things lead to it."""

    def __init__(self, models: Models) -> None:
        self._models, self._library, self._scene = models, models.library, models.scene
        self.placed: dict[BigFile, list[Instance]] = {}  # by the file of the node that places them
        self._trees: dict[BigFile, NodeTree] = {}
        self._flagged: list[str] = []  # the names of nodes with the hidden flag
        self._seen: set[int] = set()
        self._added: dict[int, _Added] = {}
        self._waiting: deque[tuple[NodeTree, list[StoredObject]]] = deque()
        self._opened: set[StoredObject | BigFile] = set()

    def build(self, file: BigFile) -> None:
        library, tree = self._library, self._tree(file)
        worlds = filter(None, map(library.fields, file.of_class("World_Z")))
        if roots := [root for world in worlds if (root := library.find(world["root"], "Node_Z"))]:
            # Where a damaged node hung is not known, so what is below it is taken to belong here.
            self._waiting.append((tree, tree.unreadable))
            self._queue(roots)
        else:
            self._waiting.append((tree, tree.everything()))
            for reference in file.of_class("WorldRef_Z"):
                self._open_reference(reference)
        while self._waiting:
            tree, tops = self._waiting.popleft()
            first = len(self._scene.instances)
            for node in tree.below(tops, self._seen):
                self._add(node)
            self.placed.setdefault(tree.file, []).extend(self._scene.instances[first:])
        if not self._scene.instances:  # only then is this worth a finding
            for name in self._flagged:
                library.note(NOT_SHOWN, "these nodes are flagged as hidden", name)
        for kind, what in _NOT_DRAWN.items():
            for stored in file.of_class(kind):
                library.note(NOT_SHOWN, what, library.label(stored))

    def _tree(self, file: BigFile) -> NodeTree:
        if file not in self._trees:
            self._trees[file] = NodeTree(self._library, file)
        return self._trees[file]

    def _queue(self, nodes: list[StoredObject]) -> None:
        for file in list(self._library.files):
            if held := [node for node in nodes if file.objects.get(node.id) is node]:
                self._waiting.append((self._tree(file), held))

    def _add(self, stored: StoredObject) -> None:
        library = self._library
        fields, world = library.fields(stored), library.make(world_matrix, stored)
        if fields is None or world is None:
            return
        node, depth = Node(name=library.label(stored), matrix=world), 0
        parent = self._added.get(fields["parent"], _Added(ROOT, 0, None, False))
        if parent.inverse is not None and parent.depth < _DEEPEST:
            node.parent, node.matrix, depth = parent.node, parent.inverse @ world, parent.depth + 1
        determinant = np.linalg.det(world)
        sound = abs(determinant) > 1e-6 * max(np.abs(world[:3, :3]).max(), 1e-3) ** 3
        index = len(self._scene.nodes)
        script = library.find(fields["user_define"], "UserDefine_Z")
        hiding = library.make(_hiding, script) or _Hiding()
        inverse = np.linalg.inv(world) if sound else None
        self._added[stored.id] = _Added(index, depth, inverse, hiding.below or parent.hides_below)
        self._scene.nodes.append(node)
        if fields["flags"] & _HIDDEN:
            self._flagged.append(node.name)
        elif not (placed := library.find(fields["object"])):
            return
        elif hiding.itself or parent.hides_below:
            library.note(NOT_SHOWN, "a script hides these when the game starts", node.name)
        elif placed.kind in (*MODEL_CLASSES, "Particles_Z"):
            self._models.place(self._models.parts(placed), node.name, index, world)
        else:
            self._add_marker(placed, world)

    def _add_marker(self, placed: StoredObject, world: Floats) -> None:
        library, scene = self._library, self._scene
        if placed.kind == "WorldRef_Z":
            self._open_reference(placed)
        elif placed.kind == "Camera_Z" and (view := markers.viewpoint(library, placed, world)):
            scene.viewpoints.append(view)
        elif placed.kind in markers.OVERLAYS and (lines := markers.overlay(library, placed, world)):
            scene.overlays.append(lines)

    def _open_reference(self, stored: StoredObject) -> None:
        """Draw the nodes that a WorldRef_Z names, and its sub-world if that file is open."""
        library = self._library
        reference = library.fields(stored)
        if reference is None or stored in self._opened:
            return
        self._opened.add(stored)
        ids = [reference["root"], *reference["nodes"].tolist()]
        self._queue([node for each in ids if (node := library.find(each, "Node_Z"))])
        for command in scripts.parse(reference["script"]):
            if command.keyword == "OPENBF":
                for path in [*command.arguments, *command.tags][:1]:
                    self._open_sub_world(base_name(path))

    def _open_sub_world(self, name: str) -> None:
        files = [file for file in self._library.files if _stem(file.name) == _stem(name)]
        if not files:
            self._library.note(UNRESOLVED, "sub-worlds are drawn when added with --with", name)
        elif files[0] not in self._opened:
            self._opened.add(files[0])
            self._waiting.append((self._tree(files[0]), self._tree(files[0]).everything()))


def _stem(path: str) -> str:
    return fold(base_name(path)).removesuffix(".dpc")


def _hiding(library: Library, script: StoredObject) -> _Hiding:
    lines = [
        {each.keyword, *each.tags, *map(str.upper, each.arguments)}
        for each in scripts.commands_of(library, script.id)
    ]
    conditions = [words for words in lines if "CONDITION_OBJECT" in words]
    if conditions and any("DEFAULTHIDE" in words for words in lines):
        return _Hiding(itself=True, below=any("SONS" in words for words in conditions))
    return _Hiding()
