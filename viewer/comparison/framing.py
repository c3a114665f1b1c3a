"""Choosing cameras from which a mesh is seen."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from hslview.formats.support.arrays import Floats
from hslview.viewer.camera import Camera, point
from hslview.viewer.comparison.side import SKY_DISTANCE

# Toward the corners and faces of a cube, a little askew so that no edge lies along a pixel row.
_DIRECTIONS = np.array([*product((-1, 1), repeat=3), *np.eye(3), *-np.eye(3)]) + np.array(
    [0.11, 0.07, 0.13]
)
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)

_CLOSE_UP_ANGLE = 30


def bounding_sphere(points: Floats, least_radius: float = 0) -> tuple[Floats, float]:
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, max(float(np.linalg.norm(high - low)) / 2, least_radius)


def close_ups(
    corners: Floats, eye: Floats, *, two_sided: bool, least_radius: float = 0
) -> Iterator[Camera]:
    """Yield the two cameras that together see the most of these (n, 3, 3) triangles."""
    corners = corners[:: math.ceil(len(corners) / 2000)].astype(float)
    points = corners.reshape(-1, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if np.linalg.norm(points - eye, axis=1).max() > SKY_DISTANCE:
        yield from _from_the_spawn(corners.mean(axis=1) - eye, eye)
        return
    centre, radius = bounding_sphere(points, max(least_radius, 1e-4))
    facing = normals @ _DIRECTIONS.T
    shown = np.abs(facing) if two_sided else np.maximum(facing, 0)
    for _ in range(2):
        best = int(shown.sum(axis=0).argmax())
        away = _DIRECTIONS[best] * 0.9 * radius / math.tan(math.radians(_CLOSE_UP_ANGLE / 2))
        yield Camera(point(centre + away), point(centre), _CLOSE_UP_ANGLE)
        # What has been seen counts for little now, but a flat mesh still gets a view of its face.
        shown = shown * np.where(shown[:, best, None] > 0.3 * shown.max(axis=1)[:, None], 0.01, 1)


def _from_the_spawn(rays: Floats, eye: Floats) -> Iterator[Camera]:
    """Yield two cameras at the spawn, the only place from which a sky must look right."""
    rays = rays / np.maximum(np.linalg.norm(rays, axis=1, keepdims=True), 1e-9)
    mean = rays.mean(axis=0)
    if np.linalg.norm(mean) > 0.7:
        spread = math.degrees(math.acos(np.clip(rays @ mean / np.linalg.norm(mean), -1, 1).min()))
        angle = min(max(3 * spread, 1), 110) if len(rays) > 8 else 60
        yield from [Camera(point(eye), point(eye + mean), angle)] * 2
    else:
        for ahead in ((0.1, 0.4, -1), (-0.1, 0.1, 1)):
            yield Camera(point(eye), point(eye + ahead), 110)


def all_round(eye: Floats) -> Iterator[Camera]:
    """Yield six cameras at the eye, one for each face of a cube map."""
    for ahead in _DIRECTIONS[8:]:
        yield Camera(point(eye), point(eye + 4 * ahead), 95)
