"""Giving boxes their thickness, and making colliders of them."""

import numpy as np

from hslview.cook.collision.boxes import Boxes
from hslview.formats.geometry.walking import Obstacles, Survey
from hslview.formats.scene import Collider
from hslview.formats.support.arrays import Floats

FLOOR_DEPTH = 3.0  # metres: a player who lands fast must not pass through

_THINNEST = 0.1  # metres
_OVERLAP = 0.01  # metres by which a box reaches over its neighbours
_LOWEST_ROOM = 1.2  # metres
_SMALLEST_FLOOR = 2  # square metres, where it cannot be walked to
_FINEST_CELL, _COARSEST_CELL = 0.25, 0.5  # metres between the lines on which rooms are sought
_INSIDE = 0.02  # metres that a box may stick out of one that makes it needless


def without_enclosed(boxes: Boxes) -> Boxes:
    """Leave out each box that lies inside a larger one, as a wall's top and ends do."""
    boxes = boxes.only(np.argsort(-(boxes.high - boxes.low + _INSIDE).prod(axis=1), kind="stable"))
    corners = boxes.corners
    low, high = corners.min(axis=1).T, corners.max(axis=1).T
    within = np.tri(len(corners), k=-1, dtype=bool)
    for least, most in zip(low, high, strict=True):
        within &= (least[:, None] >= least - _INSIDE) & (most[:, None] <= most + _INSIDE)
    inner, outer = np.nonzero(within)
    local = corners[inner] @ boxes.axes[outer].swapaxes(1, 2)
    beyond = np.maximum(boxes.low[outer, None] - local, local - boxes.high[outer, None])
    enclosed = inner[beyond.max(axis=(1, 2), initial=0) <= _INSIDE]
    return boxes.only(boxes.is_ground | ~np.isin(np.arange(len(corners)), enclosed))


def padded(boxes: Boxes) -> Boxes:
    """Thicken thin boxes behind their faces, so that what a player meets stays where it is."""
    thinnest = np.where(boxes.is_ceiling, _OVERLAP, _THINNEST)  # a floor may lie just above
    lacking = (thinnest - (boxes.high - boxes.low)[:, 2]).clip(0)
    share_behind = np.where(boxes.is_level, 1, (1 + boxes.facing) / 2)
    rims = np.full((len(lacking), 2), _OVERLAP)
    behind, before = (
        np.column_stack([rims, lacking * s]) for s in (share_behind, 1 - share_behind)
    )
    return boxes._replace(low=boxes.low - behind, high=boxes.high + before)


def deepened(boxes: Boxes, most: int) -> Boxes:
    """Make floors FLOOR_DEPTH thick, or as thick as leaves the rooms below them open.

    A floor that is only partly over rooms gets deep boxes beside them, up to `most` boxes in all.
    """
    faces_up = boxes.is_level & ~boxes.is_ceiling
    is_large = (boxes.high - boxes.low)[:, :2].prod(axis=1) >= _SMALLEST_FLOOR
    is_floor = faces_up & (boxes.is_ground | is_large)
    reach = np.abs(boxes.corners[..., ::2]).max() + FLOOR_DEPTH
    cell = float(np.clip(reach / 100, _FINEST_CELL, _COARSEST_CELL))
    survey = Survey(np.array([0.013, 0, 0.007]), int(reach / cell), cell)  # off round numbers
    openings = Obstacles(colliders(boxes), radius=0).openings(survey)
    is_room = np.append(faces_up, False)[openings.supports]
    is_room &= openings.ceilings - openings.floors >= _LOWEST_ROOM
    rooms = openings.only(is_room)
    if not (is_room.any() and is_floor.any()):
        return boxes

    floors = boxes.only(is_floor)
    deep = floors._replace(
        low=np.column_stack([floors.low[:, :2], floors.high[:, 2] - FLOOR_DEPTH])
    )
    columns, owners, bottoms, tops = Obstacles(colliders(deep), radius=0).spans(survey)
    below = rooms.under(columns, tops - _THINNEST)
    closes = (rooms.columns[below] == columns) & (rooms.ceilings[below] > bottoms) & (below >= 0)
    points, owners = survey.points(columns[closes]), owners[closes]
    points[:, 1] = np.minimum(rooms.ceilings[below], tops)[closes]
    # The box round the rooms that each floor would close, along its own axes.
    first, last = np.full_like(deep.low, np.inf), np.full_like(deep.low, -np.inf)
    local = np.einsum("nai,ni->na", deep.axes[owners], points)
    np.minimum.at(first, owners, local)
    np.maximum.at(last, owners, local)

    low = boxes.low.copy()
    low[is_floor, 2] = np.minimum(floors.low[:, 2], np.maximum(deep.low[:, 2], last[:, 2]))
    over_rooms = np.isfinite(last[:, 2]) & (deep.axes[:, 2, 1] > 0.999)
    beside = _beside(deep.only(over_rooms), first[over_rooms] - cell, last[over_rooms] + cell)
    return boxes._replace(low=low).plus(beside.only(np.arange(len(beside.low))[: most - len(low)]))


def _beside(boxes: Boxes, first: Floats, last: Floats) -> Boxes:
    """Return the strips of each box that lie on the four sides of a rectangle, if not slim."""
    strips = boxes.only(np.tile(np.arange(len(first)), 4))
    low, high = strips.low.reshape(4, -1, 3), strips.high.reshape(4, -1, 3)
    for axis in (0, 1):
        high[2 * axis, :, axis], low[2 * axis + 1, :, axis] = first[:, axis], last[:, axis]
    return strips.only((strips.high - strips.low)[:, :2].min(axis=1) > _COARSEST_CELL)


def colliders(boxes: Boxes, origin: Floats | float = 0) -> list[Collider]:
    """Make colliders whose Y is their axis that points most nearly up."""
    is_level = boxes.is_level
    order = np.where(is_level[:, None], (0, 2, 1), (0, 1, 2))
    axes = np.take_along_axis(boxes.axes, order[..., None], axis=1)
    axes[is_level, 2] *= -1  # or the swap would mirror it
    matrices = np.tile(np.eye(4), (len(axes), 1, 1))
    matrices[:, :3, :3] = axes.swapaxes(1, 2)
    matrices[:, :3, 3] = origin + np.einsum("na,nai->ni", (boxes.low + boxes.high) / 2, boxes.axes)
    halves = np.take_along_axis((boxes.high - boxes.low) / 2, order, axis=1)
    return [
        Collider(name="Floor" if level else "Wall", shape="box", matrix=matrix, half_extents=half)
        for level, matrix, half in zip(is_level, matrices, halves, strict=True)
    ]
