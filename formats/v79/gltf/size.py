"""Refusing a glTF file by what it says that it draws, before any of it is read."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.v79.gltf.accessors import Accessors
from hslview.formats.v79.gltf.instances import copy_count
from hslview.formats.v79.gltf.meshes import TRIANGLES


def check_declared_size(accessors: Accessors) -> None:
    """Raise FormatError past a limit. What is damaged counts as nothing, and is reported later."""
    root = accessors.document.root
    uses: Counter[int] = Counter()  # of each mesh
    for node in _shown(root):
        if type(mesh := node.get("mesh")) is int:
            uses[mesh] += _copies(accessors, node) if "extensions" in node else 1
    drawn = []
    for mesh, count in uses.items():
        with suppress(FormatError):
            drawn += [(each, count) for each in root.item("meshes", mesh).array("primitives")]
    limits.INSTANCES.check(sum(count for _, count in drawn))
    limits.SCENE_TRIANGLES.check(sum(n * _triangle_count(accessors, each) for each, n in drawn))


def _shown(root: Fields) -> Iterator[dict[str, Any]]:
    """Yield the JSON of each node in the default scene."""
    try:
        nodes = dict(enumerate(root.array("nodes")))
        pending = list(nodes)
        if root.array("scenes"):
            pending = root.item("scenes", root.whole("scene", 0)).wholes("nodes")
    except FormatError:
        return
    while pending:
        if isinstance(node := nodes.pop(pending.pop(), None), dict):
            yield node
            if isinstance(children := node.get("children"), list):
                pending += (each for each in children if type(each) is int)


def _copies(accessors: Accessors, node: dict[str, Any]) -> int:
    try:
        return copy_count(accessors, Fields(node, "")) or 1
    except FormatError:
        return 0


def _triangle_count(accessors: Accessors, primitive: object) -> int:
    try:
        fields = Fields(primitive, "")
        positions = fields.child("attributes").whole("POSITION")
        count = accessors.count(fields.whole("indices", positions))
        return count // 3 if fields.whole("mode", TRIANGLES) == TRIANGLES else count
    except FormatError:
        return 0
