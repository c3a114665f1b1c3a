"""Things with a place but no surface: cameras as viewpoints, the rest as lines."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import Library, affine, pick, sane
from hslview.formats.asobo.models.shapes import bezier_weights
from hslview.formats.asobo.nodes import world_matrix
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.reading import limits
from hslview.formats.scene import Overlay, Viewpoint
from hslview.formats.support.arrays import Floats

_SPOT = 0x20000000  # in the object flags of an Omni_Z
_STAR = np.stack([-np.eye(3), np.eye(3)], axis=1) * 0.25
_CUBE_EDGES = np.array(
    [
        (corner, np.where(np.arange(3) == axis, 1, corner))
        for corner in product((-1, 1), repeat=3)
        for axis in range(3)
        if corner[axis] < 0
    ],
    float,
)


def _polylines(points: Floats) -> Floats:
    """Convert polylines, (…, points, 3), to line segments, (lines, 2, 3)."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, 3)


def _circle(radius: float, z: float = 0) -> Floats:
    angles = np.linspace(0, math.tau, 33)
    return np.stack([radius * np.cos(angles), radius * np.sin(angles), np.full(33, z)], axis=1)


def _spline(fields: Fields) -> Floats:
    ends, handles = fields["segments"]["ends"], fields["segments"]["handles"]
    order = np.stack([ends[:, 0], handles[:, 0], handles[:, 1], ends[:, 1]], axis=1)
    return _polylines(bezier_weights(16) @ sane(pick(fields["points"], order, "point"), "points"))


def _omni(fields: Fields) -> Floats:
    """Return the lines that mark a light: a star, with rings or a cone where its reach ends."""
    reach, angle = sane([fields["falloff_end"], fields["outer_angle"]], "falloff")
    if not fields["object_flags"] & _SPOT:
        rings = np.stack([np.roll(_circle(reach), axis, axis=1) for axis in range(3)])
        return np.concatenate([_STAR, _polylines(rings)])
    rim = _circle(reach * math.sin(angle), -reach * math.cos(angle))
    rays = np.stack([np.zeros((4, 3)), rim[:-1:8]], axis=1)
    return np.concatenate([_STAR, _polylines(rim), rays])


def _light(fields: Fields) -> Floats:
    ray = np.stack([np.zeros(3), sane(fields["direction"], "direction")])
    return np.concatenate([_STAR, ray[None]])


def _volume(fields: Fields) -> Floats:
    matrices = affine(fields["volumes"]["matrix"], "volumes")
    return transform_points(matrices, _CUBE_EDGES.reshape(-1, 3)).reshape(-1, 2, 3)


OVERLAYS: dict[str, tuple[str, Callable[[Fields], Floats]]] = {
    "Spline_Z": ("spline", _spline),
    "SplineGraph_Z": ("spline", _spline),
    "Omni_Z": ("light", _omni),
    "Light_Z": ("light", _light),
    "CollisionVol_Z": ("collision volume", _volume),
}


def overlay(library: Library, stored: StoredObject, world: Floats) -> Overlay | None:
    lines = library.make(_lines, stored)
    if lines is None or not len(lines):
        return None
    library.spend(limits.OVERLAY_LINES, len(lines))
    kind = OVERLAYS[stored.kind][0]
    return Overlay(name=library.label(stored), kind=kind, lines=transform_points(world, lines))


def _lines(library: Library, stored: StoredObject) -> Floats:
    return OVERLAYS[stored.kind][1](stored.fields())


def viewpoint(library: Library, stored: StoredObject, world: Floats) -> Viewpoint | None:
    """Read a camera. It looks at its target node, or without one along its own +Z."""
    camera = library.fields(stored)
    if camera is None:
        return None
    position = world[:3, 3]
    aims = [position + world[:3, 2], position + np.array([0, 0, 1])]
    if (target := library.make(world_matrix, library.find(camera["target"], "Node_Z"))) is not None:
        aims.insert(0, target[:3, 3])
    focal_point = next(aim for aim in aims if np.linalg.norm(aim - position) > 1e-6)
    view = Viewpoint(name=library.label(stored), position=position, focal_point=focal_point)
    # The angle is the horizontal one of a 4:3 frame.
    if 0 < camera["field_of_view"] < math.pi:
        view.view_angle = 2 * math.degrees(math.atan(0.75 * math.tan(camera["field_of_view"] / 2)))
    return view
