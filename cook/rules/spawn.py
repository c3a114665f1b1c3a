"""Rules of where the player starts."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from hslview.cook.rules.extents import Extents
from hslview.cook.rules.home import CheckedHome
from hslview.cook.rules.rule import Evidence, Rule
from hslview.cook.rules.solids import BODY, crossing_heights, encloses, has_ground, holds
from hslview.formats.findings import Finding, Severity
from hslview.formats.scene import Collider, Instance, Place, Scene
from hslview.formats.support.arrays import Floats

_FALLS = "lets the player fall"
NO_SPAWN = Rule(
    "no-start-spawn", "No spawn point has `allowStart`.", "does not let the player teleport"
)
NO_FLOOR = Rule(
    "no-floor-under-spawn", "Under the spawn there is neither a collider nor a drawn floor.", _FALLS
)
FLOOR_NOT_SOLID = Rule(
    "floor-not-solid", "The floor where the player starts is drawn, but has no collider.", _FALLS
)
INSIDE_SOLID = Rule(
    "spawn-inside-solid",
    "The player starts inside a collider, or inside a closed, opaque mesh.",
    "starts the player in there, stuck or unable to see out",
    Evidence.GEOMETRY,
)
FAR_FROM_HOME = Rule(
    "spawn-far-from-home",
    "The spawn is far from everything but the sky.",
    "starts the player there, with only sky around",
    Evidence.GEOMETRY,
    severity=Severity.WARNING,
)

_STEP = 1.0  # metres; a drawn floor lies at most this far below the feet
_BESIDE = np.array([[0.2], [0.8]])  # metres
_FAR = 100  # metres
_DOME_SIZE = 200  # metres across, at least
_DOME_ROUNDNESS = 0.4  # shortest side over longest; half a sphere has 0.5
_DOWN = np.array([0.0, -1.0, 0.0])


def check_spawn(home: CheckedHome, extents: Extents) -> Iterator[Finding]:
    scene = home.scene
    points = filter(None, (entity.get("SpawnPoint") for entity in home.entities))
    if scene.spawn is None or not any(point.raw.get("allowStart") is True for point in points):
        yield NO_SPAWN("it has no SpawnPoint with allowStart")
        return
    where = "({:g}, {:g}, {:g})".format(*np.round(scene.details.get("stored_spawn", (0, 0, 0)), 2))
    undecoded = any(entity.get("ColliderConvexMesh") for entity in home.entities)
    if solid := _solid_around(scene, extents, scene.spawn):
        what = solid.name if isinstance(solid, Instance) else f"the collider {solid.name}"
        fault = f"the spawn at {where} is inside {what}; move it into the open"
        yield INSIDE_SOLID(fault, solid if isinstance(solid, Instance) else None)
    if not undecoded and not has_ground(scene, scene.spawn):
        if floor := _drawn_floor(scene, extents, scene.spawn):
            yield FLOOR_NOT_SOLID(
                f"the player starts on it at {where}, with no collider below", floor
            )
        else:
            yield NO_FLOOR(f"the spawn at {where} has no floor below it")
    distance = _distance_to_scenery(scene, extents, scene.spawn.eye)
    if distance > _FAR:
        yield FAR_FROM_HOME(f"the spawn at {where} is {distance:,.0f} m from the nearest scenery")


def _solid_around(scene: Scene, extents: Extents, spawn: Place) -> Collider | Instance | None:
    """Find a collider, or else an opaque mesh that stands still, with the player inside it."""
    # As stored: Quest Home Editor's spawn hangs at head height, and drops onto what is below it.
    body = np.array(scene.details.get("stored_spawn", spawn.position)) - BODY[:, None] * _DOWN
    for collider in scene.colliders:
        if collider.solid and holds(collider, body):
            return collider
    low, high = extents.world[:, 0], extents.world[:, 1]
    for index in np.flatnonzero(((low < body[-1]) & (body[0] < high)).all(axis=1)):
        instance = scene.instances[index]
        if instance.sky or instance in extents.moving or instance.material.alpha_mode != "opaque":
            continue
        corners = extents.poser.vertices(instance, 0.0)[instance.mesh.triangles]
        corners = corners[:, ::-1] if instance.mirrored else corners
        # With no floor beside it, it is a lone model, which lies round the origin by habit.
        inside = encloses(corners, body, two_sided=not instance.material.state.cull)
        ways = _ways_out(spawn, low[index], high[index])
        if inside and any(all(_drawn_floor(scene, extents, step) for step in way) for way in ways):
            return instance
    return None


def _ways_out(spawn: Place, low: Floats, high: Floats) -> Iterator[list[Place]]:
    """Yield a few steps from each side of a box, in line with the spawn."""
    for axis, steps in product((0, 2), (low - _BESIDE, high + _BESIDE)):
        yield [Place(position=np.where(np.arange(3) == axis, e, spawn.position)) for e in steps]


def _drawn_floor(scene: Scene, extents: Extents, spawn: Place) -> Instance | None:
    lowest = spawn.position + _STEP * _DOWN
    crossed = ((extents.world[:, 0] <= spawn.eye) & (lowest <= extents.world[:, 1])).all(axis=1)
    for instance in (scene.instances[index] for index in np.flatnonzero(crossed)):
        points = extents.poser.vertices(instance, 0.0)
        heights = crossing_heights(points, instance.mesh.triangles, spawn.eye)
        underfoot = ((lowest[1] <= heights) & (heights <= spawn.eye[1])).any()
        if underfoot and not instance.sky:
            return instance
    return None


def _distance_to_scenery(scene: Scene, extents: Extents, eye: Floats) -> float:
    """Measure to the nearest box of a mesh that is neither a skybox nor a dome; 0 if none is."""
    low, high = extents.world[:, 0], extents.world[:, 1]
    longest, shortest = (high - low).max(axis=1), (high - low).min(axis=1)
    sky = (longest >= _DOME_SIZE) & (shortest >= _DOME_ROUNDNESS * longest)
    sky |= np.array([each.sky for each in scene.instances], bool)
    distances = np.linalg.norm(np.clip(eye, low, high) - eye, axis=1)[~sky]
    return float(distances.min()) if len(distances) else 0
