"""From a scene to its colliders."""

import math
from collections.abc import Iterable

import numpy as np

from hslview.cook.cache import Cache, content_key
from hslview.cook.collision import thickness
from hslview.cook.collision.boxes import LOOSEST, Boxes, cover
from hslview.cook.collision.props import prop_boxes
from hslview.cook.collision.reach import player_space
from hslview.cook.collision.triangles import welded, within_cube
from hslview.cook.prepare.floor import Floor, floor_of
from hslview.cook.prepare.scenery import REACH, Scenery, still_scenery
from hslview.cook.records import from_record, to_record
from hslview.cook.rules.solids import encloses
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.walking import HEIGHT, Obstacles, roam
from hslview.formats.scene import Instance, Place
from hslview.formats.support.arrays import Bools, Floats

WALLS_LEFT_OUT = Code(
    "walls-left-out",
    Severity.WARNING,
    "Walls would trap the player at the spawn, so only the floor is solid.",
)
WALLS_INCOMPLETE = Code(
    "walls-incomplete",
    Severity.WARNING,
    "The scenery needs more boxes than a cook may have, so some of it is not solid.",
)
TAKEN_FOR_SKY = Code(
    "taken-for-sky", Severity.INFO, "A mesh within reach is taken for the sky, so it is not solid."
)

MOST_BOXES = 2000  # a home with five times as many is known to crash the headset
_MOST_TRIANGLES = 16_000
_PROPS_AT_ONCE = 50  # boxes that are set aside, so that one more prop seldom changes the rest
_LEAST_ROOM = 3.0  # square metres to move about in; less is a trap


def build_colliders(
    poser: Poser,
    instances: Iterable[Instance],
    findings: list[Finding],
    cache: Cache,
    *,
    walls: bool = True,
) -> Floor:
    """Make the boxes that a player stands on and, with `walls`, those that stop the player."""
    spawn = poser.scene.spawn or Place()
    scenery = still_scenery(poser, instances)
    floor = floor_of(scenery, spawn, findings)
    if not walls:
        return floor
    message = "it is taken for the sky, so the player can pass; if it is a wall, mark it --solid"
    findings += (TAKEN_FOR_SKY(message, each) for each in scenery.near_skies)
    space = player_space(floor.places)
    props, is_settled = prop_boxes(scenery, floor.trodden, space)
    # Props stay out of this, so that moving one does not fit the walls again.
    given = *_ground_and_rest(scenery, floor, is_settled), space
    most = MOST_BOXES - _PROPS_AT_ONCE * math.ceil(len(props.low) / _PROPS_AT_ONCE)
    key = content_key(b"%d boxes" % most, *(each.tobytes() for each in given))
    record = cache.made(key, lambda: b"".join(to_record(_fitted(*given, most))))
    fitted, missing = from_record(record, ())
    boxes = Boxes(*fitted).plus(thickness.padded(props))
    whole = floor._replace(colliders=thickness.colliders(boxes, spawn.position))

    room = 0 if _is_buried(scenery) else _room(whole)
    if room < min(_LEAST_ROOM, _room(floor) / 2):
        fault = (
            f"leave the player {room:.1f} m² to move in" if room else "stand where the player does"
        )
        remedy = "move the start with --spawn, or mark what is in the way --not-solid"
        findings.append(
            WALLS_LEFT_OUT(f"walls would {fault}, so only the floor is solid; {remedy}")
        )
        return floor
    if len(missing):
        nearest = np.linalg.norm(np.clip(0, missing.min(axis=1), missing.max(axis=1)), axis=1).min()
        message = (
            f"{MOST_BOXES:,} boxes do not suffice, so some scenery from {nearest:.0f} m away "
            "is not solid; mark small or distant things --not-solid"
        )
        findings.append(WALLS_INCOMPLETE(message))
    return whole


def _ground_and_rest(scenery: Scenery, floor: Floor, is_settled: Bools) -> tuple[Floats, Floats]:
    """Return the triangles that are walked on, be they glass, and the others that block."""
    points, triangles = scenery.points, scenery.triangles
    blocking = scenery.blocks & ~is_settled.repeat(scenery.counts)
    blocking[floor.trodden] = False
    others = triangles[blocking]
    # A bit for each side that a point lies beyond. A triangle goes if its corners share one.
    a, b, c = np.packbits(np.hstack([points > REACH, points < -REACH]), axis=1)[others.T, 0]
    rest = within_cube(welded(points, others[a & b & c == 0], _MOST_TRIANGLES), REACH)
    if len(floor.trodden):
        return within_cube(welded(points, triangles[floor.trodden], _MOST_TRIANGLES), REACH), rest
    (left, y, far), (right, _, close) = floor.places.min(axis=0), floor.places.max(axis=0)
    square = np.array([(left, y, far), (left, y, close), (right, y, close), (right, y, far)])
    return square[[(0, 1, 2), (0, 2, 3)], :], rest


def _fitted(ground: Floats, rest: Floats, space: Floats, most: int) -> tuple[Boxes, Floats]:
    """Return the boxes, and the corners of those in reach that fit too badly to be kept."""
    boxes = cover(ground, rest, space, most)
    is_too_loose = (boxes.error > LOOSEST) & ~boxes.is_ground
    kept = thickness.padded(thickness.without_enclosed(boxes.only(~is_too_loose)))
    return thickness.deepened(kept, most), boxes.only(is_too_loose & boxes.in_reach).corners


def _is_buried(scenery: Scenery) -> bool:
    """Tell whether the spawn is inside a closed mesh, which boxes would leave hollow."""
    body = np.array([[0, HEIGHT / 2, 0]])
    low, high = scenery.bounds
    ends, firsts = np.append(scenery.starts[1:], len(scenery.points)), scenery.triangles[:, 0]
    for mesh in np.flatnonzero(((low < body) & (body < high)).all(axis=1)):
        own = (firsts >= scenery.starts[mesh]) & (firsts < ends[mesh]) & scenery.blocks
        corners = scenery.points[scenery.triangles[own]]
        if own.any() and encloses(corners, body, two_sided=bool(scenery.two_sided[own][0])):
            return True
    return False


def _room(floor: Floor) -> float:
    """Measure the ground that can be walked to near the spawn."""
    walk = roam(Obstacles(floor.colliders), floor.spawn.position, _LEAST_ROOM)
    return np.inf if walk.goes_on else walk.area
