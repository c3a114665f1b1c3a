"""Line shapes for the debug views. Each is an array (n, 2, 3) of segments in world space."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import EYE_HEIGHT, Collider, Place
from hslview.formats.support.arrays import Floats, Ints

_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_BOX = _CORNERS[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]]
_ANGLES = np.linspace(0, math.tau, 33)
_RIM = np.column_stack([np.cos(_ANGLES), np.zeros(33), np.sin(_ANGLES)])
_RING = np.stack([_RIM[:-1], _RIM[1:]], axis=1)
_SPHERE = np.concatenate([np.roll(_RING, turn, axis=2) for turn in range(3)])
_ARROW = np.array(
    [[(0, 0, 0), (0, 0, -1)], [(-0.15, 0, -0.8), (0, 0, -1)], [(0.15, 0, -0.8), (0, 0, -1)]]
)


def joined(drawings: Iterable[Floats]) -> Floats:
    return np.concatenate([np.empty((0, 2, 3)), *drawings])


def boxes(bounds: Floats) -> Floats:
    """The edges of boxes given as (n, 2, 3) lowest and highest corners."""
    centres, halves = bounds.mean(axis=1), (bounds[:, 1] - bounds[:, 0]) / 2
    return (centres[:, None, None] + halves[:, None, None] * _BOX).reshape(-1, 2, 3)


def collider(shape: Collider) -> Floats:
    half = shape.half_extents
    if shape.mesh:
        local = shape.mesh.positions[shape.mesh.triangles[:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 2, 3)
    elif shape.shape == "sphere":
        local = _SPHERE * half
    elif shape.shape == "capsule":
        reach = np.array([0, half[1] - half[0], 0])
        sides = np.stack([_RIM[:32:8] * half[0] - reach, _RIM[:32:8] * half[0] + reach], axis=1)
        local = joined([_SPHERE * half[0] - reach, _SPHERE * half[0] + reach, sides])
    elif shape.shape == "plane":
        local = joined([_BOX * (2, 0, 2), np.array([[(0, 0, 0), (0, 0.5, 0)]])])
    else:
        local = _BOX * half
    return transform_points(shape.matrix, local)


def figure(place: Place, height: float = EYE_HEIGHT) -> Floats:
    """Mark a spawn or seat: a ring on the floor, an arrow ahead, and a pole nearly to the eye."""
    cos, sin = math.cos(place.yaw), math.sin(place.yaw)
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    pole = np.array([[(0, 0, 0), (0, height - 0.15, 0)]])
    return joined([_RING * 0.35, _ARROW * 0.8, pole]) @ turn.T + place.position


def bones(worlds: Floats, has_parent: Ints, reach: float) -> Floats:
    """Draw links, and a cross at each joint, from (2, n, 4, 4) matrices of joints and parents."""
    joints, parents = worlds[..., :3, 3]
    arms = np.stack([-np.eye(3), np.eye(3)], axis=1) * reach
    crosses = (joints[:, None, None] + arms).reshape(-1, 2, 3)
    return joined([np.stack([joints, parents], axis=1)[has_parent], crosses])


def grid(centre: Floats, step: float, cells: int) -> Floats:
    """Draw a floor grid with a segment for each cell's edge, so that it can fade."""
    ticks = np.arange(-cells, cells + 1.0)
    x, z = (axis.ravel() for axis in np.meshgrid(ticks, ticks))
    corners = np.column_stack([x + round(centre[0] / step), 0 * x, z + round(centre[2] / step)])
    sides = [np.stack([corners, corners + along], axis=1) for along in np.eye(3)[::2]]
    return joined(sides) * step
