"""Rules of where the player starts."""

from collections.abc import Iterator

import numpy as np

from hslview.cook.rules.extents import Extents
from hslview.cook.rules.home import CheckedHome
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.findings import Finding, Severity
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Collider, Instance, Place, Scene
from hslview.formats.support.arrays import Floats, Ints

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
FAR_FROM_HOME = Rule(
    "spawn-far-from-home",
    "The spawn is far from everything but the sky.",
    "starts the player there, with only sky around",
    Evidence.GEOMETRY,
    severity=Severity.WARNING,
)

_STEP = 1.0  # metres; a drawn floor lies at most this far below the feet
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
    solid = (collider for collider in scene.colliders if collider.solid)
    if not undecoded and not any(_lies_below(each, scene.spawn.eye) for each in solid):
        if floor := _drawn_floor(scene, extents, scene.spawn):
            yield FLOOR_NOT_SOLID(
                f"the player starts on it at {where}, with no collider below", floor
            )
        else:
            yield NO_FLOOR(f"the spawn at {where} has no floor below it")
    distance = _distance_to_scenery(scene, extents, scene.spawn.eye)
    if distance > _FAR:
        yield FAR_FROM_HOME(f"the spawn at {where} is {distance:,.0f} m from the nearest scenery")


def _lies_below(collider: Collider, eye: Floats) -> bool:
    """Whether a ray straight down meets it. A round shape counts as the box around it."""
    matrix = collider.matrix
    if collider.mesh:
        points = transform_points(matrix, collider.mesh.positions)
        return bool((_heights(points, collider.mesh.triangles, eye) <= eye[1]).any())
    if collider.shape == "plane":
        return bool(matrix[1, 1] > 0 and (eye - matrix[:3, 3]) @ matrix[:3, 1] >= 0)
    if np.abs(np.linalg.det(matrix)) < 1e-18:
        return False
    start, direction = np.linalg.solve(matrix[:3, :3], np.transpose([eye - matrix[:3, 3], _DOWN])).T
    direction = np.where(np.abs(direction) < 1e-20, 1e-20, direction)
    half = collider.half_extents + 1e-6
    faces = (np.array([-half, half]) - start) / direction
    return bool(max(faces.min(axis=0).max(), 0) <= faces.max(axis=0).min())


def _heights(points: Floats, triangles: Ints, at: Floats) -> Floats:
    """Return the heights at which the vertical line through `at` crosses the triangles."""
    x, y, z = np.moveaxis((points - at)[triangles], -1, 0)
    areas = np.roll(x, 1, 1) * np.roll(z, -1, 1) - np.roll(x, -1, 1) * np.roll(z, 1, 1)
    total = areas.sum(axis=1)
    met = (np.abs(total) > 1e-12) & (areas * np.sign(total)[:, None] >= -1e-12).all(axis=1)
    return at[1] + (areas[met] * y[met]).sum(axis=1) / total[met]


def _drawn_floor(scene: Scene, extents: Extents, spawn: Place) -> Instance | None:
    lowest = spawn.position + _STEP * _DOWN
    crossed = ((extents.world[:, 0] <= spawn.eye) & (lowest <= extents.world[:, 1])).all(axis=1)
    for instance in (scene.instances[index] for index in np.flatnonzero(crossed)):
        points = extents.poser.vertices(instance, 0.0)
        heights = _heights(points, instance.mesh.triangles, spawn.eye)
        if not instance.sky and ((lowest[1] <= heights) & (heights <= spawn.eye[1])).any():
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
