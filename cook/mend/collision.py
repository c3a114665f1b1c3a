"""The colliders that a V205 home is given besides its own: a missing floor, and what is solid."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hslview.cook.cache import Cache
from hslview.cook.collision import thickness
from hslview.cook.collision.boxes import cover
from hslview.cook.collision.build import MOST_BOXES, build_colliders
from hslview.cook.collision.triangles import has_area, welded
from hslview.cook.mend.edits import NOT_APPLIED
from hslview.cook.prepare.screening import cookable
from hslview.cook.rules.solids import has_ground
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import EYE_HEIGHT, Collider, Instance, Place, Scene
from hslview.formats.support.messages import listing

COLLIDERS_ADDED = Code(
    "colliders-added",
    Severity.INFO,
    "A V205 source has no collider under its spawn, so its cook gets boxes.",
)

_UNDERFOOT = 0.6  # metres; ground that is farther down may be only there to catch a fall
_MOST_FOR_ONE, _MOST_TRIANGLES = 500, 8000
_NEAR = 0.15  # metres between a mesh and the middle of a collider that stands for it


def added_colliders(
    scene: Scene, findings: list[Finding], *, walls: bool
) -> tuple[list[Collider], Place]:
    """Return the boxes to add, and the spawn, which may be raised onto them."""
    spawn = scene.spawn or Place()
    with np.errstate(all="ignore"):  # what overflows is left out next
        poser = Poser(replace(scene, colliders=[]))
    boxes: list[Collider] = []
    halfway = Place(position=spawn.position + np.array([0, (EYE_HEIGHT - _UNDERFOOT) / 2, 0]))
    if not has_ground(scene, halfway, within=(EYE_HEIGHT + _UNDERFOOT) / 2):
        boxes, spawn = _floor(scene, poser, findings, walls=walls)
    # These boxes take their mesh's name, so that a later cook knows them and can drop them.
    named = {each.name for each in scene.colliders if each.solid}
    solid = [each for each in scene.instances if each.solid and each.name not in named]
    room = MOST_BOXES - len(boxes) - len(scene.colliders)
    for each in solid:
        around = _boxes_around(poser, each, int(np.clip(room // len(solid), 1, _MOST_FOR_ONE)))
        boxes += (replace(box, name=each.name) for box in around)
    return boxes, spawn


def _boxes_around(poser: Poser, instance: Instance, most: int) -> list[Collider]:
    """Fit boxes to a mesh as it starts, closely everywhere, since a player may reach any of it."""
    points = poser.vertices(instance, 0)
    middle = points.mean(axis=0)
    points = (points - middle).astype(np.float32)
    corners = welded(points, instance.mesh.triangles.astype(np.int32), _MOST_TRIANGLES)
    if not len(corners := corners[has_area(corners)]):
        return []
    whole = np.array([[points.min(axis=0)], [points.max(axis=0)]])
    return thickness.colliders(thickness.padded(cover(corners[:0], corners, whole, most)), middle)


def _floor(
    scene: Scene, poser: Poser, findings: list[Finding], *, walls: bool
) -> tuple[list[Collider], Place]:
    """Make a floor. Only a home without any collider gets walls too."""
    spawn = scene.spawn or Place()
    still = [
        replace(each, solid=None)
        for each in cookable(poser, spawn.eye, [])
        if each.solid is not False and not _moves_in_shader(each)
    ]
    walls = walls and not any(each.solid for each in scene.colliders)
    said: list[Finding] = []
    with Cache() as cache:
        floor = build_colliders(poser, still, said, cache, walls=walls)
    is_plain_square = not len(floor.trodden)
    if is_plain_square and has_ground(scene, spawn):
        return [], spawn
    message = f"no collider lies under the spawn, so the cook adds {len(floor.colliders):,}"
    findings += [COLLIDERS_ADDED(message), *said]
    return floor.colliders, floor.spawn


def _moves_in_shader(instance: Instance) -> bool:
    shader = instance.material.shader
    return bool(shader and shader.program.vertex.reads_time)


def still_solid(scene: Scene, poser: Poser, passable: list[Instance]) -> Iterator[Finding]:
    """Warn of stored colliders that stay where a mesh is removed or marked not solid."""
    solid = [each for each in scene.colliders if each.solid]
    middles = np.array([each.matrix[:3, 3] for each in solid]).reshape(-1, 3)
    eye = (scene.spawn or Place()).eye
    for instance in (each for each in passable if not each.sky):
        points = poser.vertices(instance, 0)
        low, high = points.min(axis=0) - _NEAR, points.max(axis=0) + _NEAR
        inside = np.flatnonzero(((low < middles) & (middles < high)).all(axis=1))
        surrounds_the_player = ((low < eye) & (eye < high)).all()
        if len(inside) and not surrounds_the_player:
            names = listing(list(dict.fromkeys(solid[index].name for index in inside)))
            message = (
                f"the home's own colliders stay in its place ({names}); name them in --remove, "
                "or cook the home from its source"
            )
            yield NOT_APPLIED(message, instance.name)
