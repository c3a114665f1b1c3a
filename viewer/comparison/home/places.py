"""Comparing where the player starts and sits."""

import math
from collections.abc import Iterator

import numpy as np

from hslview.cook.rules.solids import BODY, crossing_heights, has_ground, holds
from hslview.formats.findings import Finding
from hslview.formats.scene import EYE_HEIGHT, Place, Scene
from hslview.formats.v205.reader.world import NOT_DECODED
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.side import Side

_SAME_PLACE = 0.05  # metres
_SAME_YAW = 2  # degrees
_HIGHEST_LIFT = 0.5  # metres that a spawn may be raised, onto a floor
_HIGHEST_FALL = EYE_HEIGHT  # a collider may lie anywhere from the eyes to as far below the feet


def spawn_faults(source: Side, cooked: Scene) -> Iterator[Finding]:
    scene = source.renderer.scene
    wanted, actual = scene.spawn or Place(), cooked.spawn or Place()
    x, lift, z = actual.position - wanted.position
    if math.hypot(x, z) <= _SAME_PLACE < lift <= _HIGHEST_LIFT + 0.01:
        on_the_floor = _has_surface(source, actual)
        if on_the_floor or has_ground(cooked, actual, within=_SAME_PLACE):
            wanted = Place(position=actual.position, yaw=wanted.yaw)
            if not on_the_floor:
                message = f"The player stands {lift:.2f} m above the floor: lower its collider."
                yield causes.SPAWN_HOVERS(message)
    if difference := _difference(wanted, actual):
        yield causes.WRONG_SPAWN(f"The player starts {difference}: move the cook's spawn point.")
    elif _is_stuck(cooked, actual) and not _is_stuck(scene, wanted):
        yield causes.WRONG_SPAWN("The player starts inside a collider: move it off the spawn.")
    # A V79 home needs no colliders. In a V205 one, nothing else holds the player up.
    needs_ground = has_ground(scene, wanted) or (_is_v205(cooked) and not _is_v205(scene))
    unknown = any(each.code == NOT_DECODED.name for each in cooked.findings)
    if needs_ground and not (difference or unknown or has_ground(cooked, actual, _HIGHEST_FALL)):
        yield causes.LOST_FLOOR("The player falls: add a collider under the spawn.")


def seat_faults(source: Scene, cooked: Scene) -> Iterator[Finding]:
    """Pair the seats by place, so that their names and order are free."""
    pairs: dict[int, int] = {}
    if source.seats and cooked.seats:
        from scipy.optimize import linear_sum_assignment

        costs = [
            [_gap(a, b) ** 0.5 + _turn(a, b) / 1e4 for b in cooked.seats] for a in source.seats
        ]
        pairs = dict(zip(*linear_sum_assignment(costs), strict=True))
    for number, seat in enumerate(source.seats):
        name = " ".join(filter(None, ("The seat", seat.name, f"at {_where(seat)}")))
        if number not in pairs:
            yield causes.LOST_SEAT(f"{name} is not in the cook: add it.")
        elif difference := _difference(seat, cooked.seats[pairs[number]]):
            yield causes.WRONG_SEAT(f"{name} puts the player {difference}: move it in the cook.")
    for number in sorted(set(range(len(cooked.seats))) - set(pairs.values())):
        where = _where(cooked.seats[number])
        yield causes.EXTRA_SEAT(f"The cook has a seat at {where} that the source lacks.")


def _is_stuck(scene: Scene, spawn: Place) -> bool:
    # As stored, since a spawn at head height drops onto whatever is below it.
    lift = scene.details.get("stored_spawn", spawn.position)[1] - spawn.position[1]
    body = spawn.position + np.outer(BODY + lift, (0, 1, 0))
    return any(holds(each, body) for each in scene.colliders if each.solid and not each.mesh)


def _is_v205(scene: Scene) -> bool:
    return scene.format == "v205"


def _has_surface(source: Side, place: Place) -> bool:
    """Whether the source has a mesh or a collider right under a place's feet."""
    heights = crossing_heights(source.key_poses[:, 0], source.triangles, place.position)
    on_a_mesh = (np.abs(heights - place.position[1]) <= _SAME_PLACE).any()
    return bool(on_a_mesh) or has_ground(source.renderer.scene, place, within=_SAME_PLACE)


def _difference(wanted: Place, actual: Place) -> str:
    """Say how a place differs from the source's, or nothing if it does not."""
    parts = []
    if (gap := _gap(wanted, actual)) > _SAME_PLACE:
        parts.append(f"{gap:,.2f} m away, at {_where(actual)} instead of {_where(wanted)}")
    if (turn := _turn(wanted, actual)) > _SAME_YAW:
        parts.append(f"facing {turn:.0f}° away from where the source does")
    return ", and ".join(parts)


def _gap(first: Place, second: Place) -> float:
    return math.dist(first.position, second.position)


def _turn(first: Place, second: Place) -> float:
    return abs(math.degrees(math.remainder(first.yaw - second.yaw, math.tau)))


def _where(place: Place) -> str:
    return "({:g}, {:g}, {:g})".format(*np.round(place.position, 2) + 0)
