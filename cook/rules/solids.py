"""Whether a place stands on something solid, or inside it."""

import numpy as np

from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import EYE_HEIGHT, Collider, Place, Scene
from hslview.formats.support.arrays import Floats, Ints

# Heights above the feet at which a body is tested. Lower down, a player steps up onto things.
BODY = np.linspace(0.55, EYE_HEIGHT, 8)

_DOWN = np.array([0.0, -1.0, 0.0])
_NARROWEST_ROOM = 2.0  # metres; a closed mesh that is wider may be the walls of a room


def has_ground(scene: Scene, place: Place, within: float = np.inf) -> bool:
    """Whether a solid collider lies below a place's eye, or `within` so many metres of its feet."""
    drops = (_drop(each, place.eye) for each in scene.colliders if each.solid)
    return any(drop is not None and abs(drop - EYE_HEIGHT) <= within for drop in drops)


def _drop(collider: Collider, eye: Floats) -> float | None:
    """Return how far a ray straight down goes to meet it. A round shape counts as its box."""
    matrix = collider.matrix
    if collider.mesh:
        points = transform_points(matrix, collider.mesh.positions)
        drops = eye[1] - crossing_heights(points, collider.mesh.triangles, eye)
        return min(drops[drops >= 0], default=None)
    if collider.shape == "plane":
        above = float((eye - matrix[:3, 3]) @ matrix[:3, 1])
        return above / matrix[1, 1] if matrix[1, 1] > 0 and above >= 0 else None
    if np.abs(np.linalg.det(matrix)) < 1e-18:
        return None
    start, direction = np.linalg.solve(matrix[:3, :3], np.transpose([eye - matrix[:3, 3], _DOWN])).T
    direction = np.where(np.abs(direction) < 1e-20, 1e-20, direction)
    half = collider.half_extents + 1e-6
    faces = (np.array([-half, half]) - start) / direction
    entry = max(faces.min(axis=0).max(), 0)
    return entry if entry <= faces.max(axis=0).min() else None


def crossing_heights(points: Floats, triangles: Ints, at: Floats) -> Floats:
    """Return the heights at which the vertical line through `at` crosses the triangles."""
    x, y, z = np.moveaxis((points - at)[triangles], -1, 0)
    areas = np.roll(x, 1, 1) * np.roll(z, -1, 1) - np.roll(x, -1, 1) * np.roll(z, 1, 1)
    total = areas.sum(axis=1)
    met = (np.abs(total) > 1e-12) & (areas * np.sign(total)[:, None] >= -1e-12).all(axis=1)
    return at[1] + (areas[met] * y[met]).sum(axis=1) / total[met]


def holds(collider: Collider, body: Floats) -> bool:
    """Whether any of the (n, 3) points of a body lies inside a collider."""
    if np.abs(np.linalg.det(collider.matrix)) < 1e-18:
        return False
    if collider.mesh:
        corners = transform_points(collider.matrix, collider.mesh.positions)[
            collider.mesh.triangles
        ]
        return encloses(corners, body, two_sided=True)
    local, half = transform_points(np.linalg.inv(collider.matrix), body), collider.half_extents
    if collider.shape == "plane":
        return bool((local[:, 1] < 0).any())
    if collider.shape == "box":
        return bool((np.abs(local) < half).all(axis=1).any())
    local[:, 1] -= local[:, 1].clip(half[0] - half[1], half[1] - half[0])  # a capsule's axis
    return bool((np.linalg.norm(local, axis=1) < half[0]).any())


def encloses(corners: Floats, body: Floats, *, two_sided: bool) -> bool:
    """Whether (n, 3, 3) triangles close round a point of the body, and are not a room's walls.

    This is the winding number, which is 1 inside a surface that faces outward, even with holes.
    """
    if two_sided and np.ptp(corners, axis=(0, 1))[::2].min() > _NARROWEST_ROOM:
        return False
    for centre in body:
        a, b, c = (corners - centre).swapaxes(0, 1)
        a, b, c = (
            each / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), 1e-12)
            for each in (a, b, c)
        )
        halves = np.arctan2(
            (a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1)
        )
        winding = halves.sum() / (2 * np.pi)
        if (abs(winding) if two_sided else winding) > 0.75:
            return True
    return False
