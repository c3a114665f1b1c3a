"""Node names that mean something in a loose glTF file, such as an Empty named `Spawn`.

Inside a V79 package they mean nothing: that shell drew its homes whatever the names.
"""

import math
import re

import numpy as np

from hslview.formats.findings import Code, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Collider, Instance, Mesh, Place, Scene
from hslview.formats.support.messages import listing
from hslview.formats.v79.gltf.nodes import SceneNodes

NAMED_SPAWN = Code(
    "named-spawn", Severity.INFO, "The player starts on an Empty that is named `Spawn`."
)
NAMED_SEAT = Code("named-seat", Severity.INFO, "An Empty that is named `Seat` is a seat.")
NAMED_COLLISION = Code(
    "named-collision",
    Severity.INFO,
    "A mesh is solid and unseen, since it or a node above it is named as collision.",
)


def first_word(word: str) -> re.Pattern[str]:
    """Match names that begin with this whole word, in any case: `Spawn.001`, not `Spawning`."""
    return re.compile(rf"\s*(?:{word})(?![^\W\d_])", re.IGNORECASE)


_SPAWN, _SEAT = first_word("spawn"), first_word("seat")
_COLLISION = re.compile(
    first_word("collisions?|colliders?").pattern
    + r"|(?-i:[Cc]olli(?:sion|der)[A-Z][a-z])"  # CollisionWall
    + r"|ucx_|.*-colonly(?:\.\d+)?$",  # as for Unreal, and for Godot
    re.IGNORECASE,
)


def apply_names(root: Fields, hierarchy: SceneNodes, scene: Scene) -> None:
    """Give the scene what its nodes' names ask for, with a finding for each use."""
    empties = _empties(root, hierarchy)
    _set_spawn(scene, _places(scene, empties, _SPAWN))
    # Converters hang each mesh from an Empty with its name, and a chair has a part called Seat.
    holders = {scene.nodes[each.node].parent for each in scene.instances if each.node != ROOT}
    for seat in _places(scene, [each for each in empties if each not in holders], _SEAT):
        scene.seats.append(seat)
        scene.findings.append(NAMED_SEAT(f"the Empty {seat.name} is a seat"))
    _make_colliders(scene)


def _make_colliders(scene: Scene) -> None:
    """Turn each mesh that is named as collision, or lies under such a node, into a collider."""
    named = [False] * (len(scene.nodes) + 1)  # ROOT (−1) selects the last
    for index, node in enumerate(scene.nodes):
        named[index] = named[node.parent] or bool(_COLLISION.match(node.name))
    unseen = dict.fromkeys(e for e in scene.instances if named[e.node] or _COLLISION.match(e.name))
    if not unseen:
        return
    poser = Poser(scene)
    scene.instances = [each for each in scene.instances if each not in unseen]
    scene.colliders += [_collider(poser, each) for each in unseen if not each.glow]
    for each in unseen:
        message = "it is named as collision, so it is solid and is not drawn"
        if poser.moving[each.node]:
            message += "; it stays where its motion starts"
        scene.findings.append(NAMED_COLLISION(message, each.name))


def _collider(poser: Poser, instance: Instance) -> Collider:
    points = poser.vertices(instance, 0).astype(np.float32)
    triangles = instance.mesh.triangles[:, :: -1 if instance.mirrored else 1]
    return Collider(
        name=instance.name,
        shape="mesh",
        matrix=np.eye(4),
        half_extents=np.abs(points).max(axis=0).astype(float),
        mesh=Mesh(name=instance.name, positions=points, triangles=triangles),
        instance=instance,
    )


def _set_spawn(scene: Scene, places: list[Place]) -> None:
    if places:
        scene.spawn, *others = sorted(places, key=lambda place: (len(place.name), place.name))
        x, y, z = scene.spawn.position.round(2) + 0.0
        message = f"the player starts on the Empty {scene.spawn.name}, at ({x:g}, {y:g}, {z:g})"
        if others:
            message += f", and not on {listing([place.name for place in others])}"
        scene.findings.append(NAMED_SPAWN(message))


def _empties(root: Fields, hierarchy: SceneNodes) -> list[int]:
    """List the nodes that Blender calls Empties: neither mesh, camera, lamp nor bone."""
    skins = (skin for skin in root.array("skins") if isinstance(skin, dict))
    joints = (j for skin in skins if isinstance(skin.get("joints"), list) for j in skin["joints"])
    bones = {hierarchy.index_of.get(joint) for joint in joints if isinstance(joint, int)}
    return [
        index
        for index, node in hierarchy.shown
        if not ("mesh" in node or "camera" in node or index in bones or is_lamp(node))
    ]


def is_lamp(node: Fields) -> bool:
    extensions = node.raw.get("extensions")
    return isinstance(extensions, dict) and "KHR_lights_punctual" in extensions


def _places(scene: Scene, nodes: list[int], name: re.Pattern[str]) -> list[Place]:
    """Make a place of each node with such a name: where it is at time 0, facing its −Z."""
    named = [index for index in nodes if name.match(scene.nodes[index].name)]
    worlds = Poser(scene).start[named] if named else ()
    places = []
    for index, world in zip(named, worlds, strict=True):
        ahead = -world[:3, 2]
        level = math.hypot(ahead[0], ahead[2]) > 1e-4 * abs(ahead[1])
        yaw = math.atan2(-ahead[0], -ahead[2]) + 0.0 if level else 0.0
        places.append(Place(name=scene.nodes[index].name, position=world[:3, 3].copy(), yaw=yaw))
    return places
