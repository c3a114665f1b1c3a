"""The node tree, with parents before children, what it hides, and the cameras on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from hslview.formats.animation import Channel, Interpolation
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Instance, Node, Scene, Viewpoint
from hslview.formats.v79.gltf.pointers import CHANNEL_IGNORED, Driver, Pointers
from hslview.formats.v79.gltf.shading.slots import pointer_to

SECOND_PARENT = Code(
    "second-parent",
    Severity.WARNING,
    "A node is the child of two nodes, and is drawn under the first.",
)

# Shared by every node that leaves the key out.
_NO_TRANSLATION, _NO_ROTATION, _NO_SCALE = np.zeros(3), np.array([0.0, 0, 0, 1]), np.ones(3)


@dataclass
class SceneNodes:
    nodes: list[Node] = field(default_factory=list)
    index_of: dict[int, int] = field(default_factory=dict)  # from the file's numbering to ours
    shown: list[tuple[int, Fields]] = field(default_factory=list)  # the nodes of the default scene


def read_nodes(root: Fields, findings: list[Finding]) -> SceneNodes:
    """Read the nodes, parents first. A damaged node is left out with all below it."""
    count = len(root.array("nodes"))
    limits.NODES.check(count)
    parents = _parents(root, count, findings)
    in_scene = _scene_roots(root, parents)
    hierarchy = SceneNodes()
    for number in _parents_first(parents):
        parent = parents[number]
        if parent != ROOT and parent not in hierarchy.index_of:
            continue
        with skipping_damage(findings, f"node {number}"):
            fields = root.item("nodes", number)
            hierarchy.nodes.append(_node(fields, hierarchy.index_of.get(parent, ROOT)))
            hierarchy.index_of[number] = len(hierarchy.nodes) - 1
            if number in in_scene or parent in in_scene:
                in_scene.add(number)
                hierarchy.shown.append((hierarchy.index_of[number], fields))
    return hierarchy


def _parents(root: Fields, count: int, findings: list[Finding]) -> list[int]:
    parents_of: dict[int, dict[int, None]] = {}
    for number in range(count):
        with skipping_damage(findings, f"what is below node {number}"):
            for child in root.item("nodes", number).wholes("children"):
                if child >= count:
                    raise FormatError(f"nodes[{child}] does not exist")
                parents_of.setdefault(child, {})[number] = None
    try:
        TopologicalSorter(parents_of).prepare()
    except CycleError as error:
        cause = f"its nodes form a cycle: node {error.args[1][0]} is its own ancestor"
        raise FormatError(cause) from error
    parents = [ROOT] * count
    for child, (first, *others) in parents_of.items():
        parents[child] = first
        if others:
            findings.append(
                SECOND_PARENT(f"node {child} is a child of nodes {first} and {others[0]}")
            )
    return parents


def _parents_first(parents: list[int]) -> list[int]:
    """Order the nodes as in the file, but for moving each parent before its children."""
    order: dict[int, None] = {}
    for number in range(len(parents)):
        lineage = []
        while number != ROOT and number not in order:
            lineage.append(number)
            number = parents[number]
        order.update(dict.fromkeys(reversed(lineage)))
    return list(order)


def _scene_roots(root: Fields, parents: list[int]) -> set[int]:
    if not root.array("scenes"):
        return {number for number, parent in enumerate(parents) if parent == ROOT}
    scene = root.item("scenes", root.whole("scene", 0))
    roots = set(scene.wholes("nodes"))
    if roots and max(roots) >= len(parents):
        raise scene.error("nodes", f"names node {max(roots)}, which does not exist")
    return roots


def _node(fields: Fields, parent: int) -> Node:
    node = Node(
        name=fields.name(""),
        parent=parent,
        translation=fields.numbers("translation", _NO_TRANSLATION),
        rotation=fields.numbers("rotation", _NO_ROTATION),
        scale=fields.numbers("scale", _NO_SCALE),
    )
    if "matrix" in fields:
        matrix = fields.numbers("matrix", np.zeros(16)).reshape(4, 4).T.copy()
        matrix[3] = (0, 0, 0, 1)
        node.matrix = None if (matrix == np.eye(4)).all() else matrix
    return node


def apply_visibility(
    hierarchy: SceneNodes, origins: Mapping[Instance, int], pointers: Pointers, scene: Scene
) -> None:
    """Leave out what `KHR_node_visibility` hides, and scale to nothing what it hides at times."""
    hidden: set[int] = set()
    drivers: dict[int, tuple[Driver, ...]] = {}  # of a node's visibility, and its ancestors'
    for index, node in hierarchy.shown:
        parent = hierarchy.nodes[index].parent
        if parent in hidden:
            hidden.add(index)
        if parent in drivers:
            drivers[index] = drivers[parent]
        if "extensions" in node:
            with skipping_damage(scene.findings, f"the visibility of {node.path}"):
                stated = node.child("extensions").child("KHR_node_visibility")
                if driver := pointers.take(pointer_to(stated, "visible"), 1):
                    drivers[index] = (*drivers.get(index, ()), driver)
                elif "visible" in stated and not stated.flag("visible"):
                    hidden.add(index)
    scene.instances = [each for each in scene.instances if origins[each] not in hidden]
    switches: dict[int, int] = {}  # by node, the one below it that is scaled
    for each in (each for each in scene.instances if origins[each] in drivers):
        if each.skin:
            message = "it is skinned, so it cannot be hidden at times; scale its root bone to 0"
            scene.findings.append(CHANNEL_IGNORED(message, each.name))
            continue
        if each.node not in switches:
            switches[each.node] = _add_switches(scene, each.node, drivers[origins[each]])
        each.node = switches[each.node]


def _add_switches(scene: Scene, node: int, drivers: tuple[Driver, ...]) -> int:
    """Hang a chain of nodes from `node`, each scaled to 0 or 1 by a driver. Return the last."""
    limits.NODES.check(len(scene.nodes) + len(drivers))
    for clip, track in drivers:
        scene.nodes.append(Node(parent=node))
        node, scales = len(scene.nodes) - 1, (track.values != 0).repeat(3, axis=1).astype(float)
        steps = replace(track, values=scales, interpolation=Interpolation.STEP, tangents=None)
        clip.channels.append(Channel(node, "scale", steps))
    return node


def read_viewpoints(root: Fields, hierarchy: SceneNodes, scene: Scene) -> list[Viewpoint]:
    """Read each camera as a viewpoint, where it is at time 0."""
    cameras = [(index, node) for index, node in hierarchy.shown if "camera" in node]
    worlds = Poser(scene).start if cameras else np.empty(0)
    viewpoints: list[Viewpoint] = []
    for index, node in cameras:
        with skipping_damage(scene.findings, f"the camera of {node.path}"):
            camera = root.item("cameras", node.whole("camera"))
            angle = math.degrees(camera.child("perspective").number("yfov", math.pi / 3))
            world = worlds[index]
            length = np.linalg.norm(world[:3, 2])
            if length < 1e-12:
                raise FormatError("it is scaled to nothing")
            viewpoints.append(
                Viewpoint(
                    name=node.name(camera.name(f"camera {len(viewpoints)}")),
                    position=world[:3, 3],
                    focal_point=world[:3, 3] - world[:3, 2] / length,
                    view_angle=min(max(angle, 1), 170),
                )
            )
    return viewpoints
