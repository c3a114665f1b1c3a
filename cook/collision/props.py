"""Small, detailed meshes, which hold most of a home's triangles and need one box at most."""

import numpy as np

from hslview.cook.collision.boxes import PROP, Boxes
from hslview.cook.collision.reach import gaps_to
from hslview.cook.prepare.scenery import Scenery
from hslview.formats.support.arrays import Bools, Floats, Ints

_MOST_PROPS = 500  # the nearest; the others are covered with the walls, and may share boxes
_DETAILED = 200  # triangles; a plainer mesh may be a tile of a wall, a step or a ramp
_UNTOUCHABLE = 1.5  # metres from a player; a prop that is farther gets no box
_YAWS = np.radians(np.arange(0, 180, 15))
_WAYS = np.column_stack([np.cos(_YAWS), 0 * _YAWS, -np.sin(_YAWS)])  # each has one 90° on


def prop_boxes(scenery: Scenery, trodden: Ints, space: Floats) -> tuple[Boxes, Bools]:
    """Return the boxes of the props in reach, and which meshes then need no other."""
    low, high = scenery.bounds
    is_small = (high - low).max(axis=1) < PROP
    is_far = is_small & (gaps_to(space, low, high) > _UNTOUCHABLE)
    ends = np.cumsum(scenery.counts)
    is_near = is_small & ~is_far & (scenery.counts >= _DETAILED) & scenery.blocks[ends - 1]
    is_near[np.searchsorted(ends, trodden, side="right")] = False
    near = np.flatnonzero(is_near)
    near = near[np.argsort((low[near] ** 2).sum(axis=1), kind="stable")[:_MOST_PROPS]]
    is_settled = is_far.copy()
    is_settled[near] = True
    meshes = np.split(scenery.points, scenery.starts[1:])
    return _upright_boxes([meshes[each] for each in near], low[near, 1], high[near, 1]), is_settled


def _upright_boxes(meshes: list[Floats], bottoms: Floats, tops: Floats) -> Boxes:
    """Fit a box to each set of points, turned about Y to cover the least ground."""
    along = (_WAYS @ points.T for points in meshes)
    ends = np.reshape([(each.min(axis=1), each.max(axis=1)) for each in along], (-1, 2, len(_WAYS)))
    quarter = len(_WAYS) // 2
    widths = ends[:, 1] - ends[:, 0]
    chosen = (widths[:, :quarter] * widths[:, quarter:]).argmin(axis=1)[:, None] + (0, quarter)
    low, high = np.take_along_axis(ends, chosen[:, None], axis=2).swapaxes(0, 1)
    zeros = np.zeros(len(meshes))
    return Boxes(
        axes=np.concatenate([_WAYS[chosen], np.tile((0.0, 1, 0), (len(meshes), 1, 1))], axis=1),
        low=np.column_stack([low, bottoms]),
        high=np.column_stack([high, tops]),
        error=zeros,
        facing=zeros,
        in_reach=zeros == 0,
        is_ground=zeros != 0,
    )
