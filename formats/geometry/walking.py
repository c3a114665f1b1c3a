"""Where a player can stand and walk among colliders: for the cook, `check` and the window.

The player is an upright cylinder. Every collider is grown sideways by its radius, so that the
player is a vertical line, and that line meets each convex piece of a collider in one span.
The sizes are a guess at the headset's, which has not been measured.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from hslview.formats.geometry.grids import nodes_within
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Collider
from hslview.formats.support.arrays import Array, Bools, Floats, Ints

RADIUS, HEIGHT, STEP = 0.2, 1.7, 0.35  # metres; a player steps onto what is no higher than STEP
DEEPEST_FALL = 50  # metres; ground that lies farther below is as good as none
BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))

_CELL = 0.2  # metres; a grown wall is thicker, and a grown doorway is wider than its diagonal
_WORLD = 1e5  # metres; the half side of a plane, and the bound of every coordinate
_TALLEST = 500  # metres above and below the middle of a survey
_COLUMN = 4 * _TALLEST  # a key is column · this + height


class Openings(NamedTuple):
    """The free stretches of vertical lines, sorted by column and then by height."""

    columns: Ints
    floors: Floats  # -_TALLEST where there is none
    ceilings: Floats  # +_TALLEST where there is none
    supports: Ints  # the piece whose top is the floor; -1 where there is none

    def only(self, rows: Bools) -> "Openings":
        return Openings(*(cast(Array, each)[rows] for each in self))

    def under(self, columns: Ints, heights: Floats) -> Ints:
        """Find in each column the opening with the highest floor that is not above a height."""
        keys = self.columns * _COLUMN + self.floors
        return np.searchsorted(keys, columns * _COLUMN + heights, "right") - 1


class Survey(NamedTuple):
    """A square grid of vertical lines. Heights count from its middle."""

    middle: Floats
    half: int  # cells from the middle to a side
    cell: float = _CELL

    @property
    def side(self) -> int:
        return 2 * self.half + 1

    def points(self, columns: Ints) -> Floats:
        x, z = (np.array(np.divmod(columns, self.side)) - self.half) * self.cell
        return self.middle + np.stack([x, 0 * x, z], axis=-1)


class Obstacles:
    """Solid colliders as convex pieces. A round shape counts as the box around it."""

    def __init__(self, colliders: Iterable[Collider], radius: float = RADIUS) -> None:
        solid = [each for each in colliders if each.solid]
        pieces = [_boxes([each for each in solid if not each.mesh])]
        pieces += [_triangles(each) for each in solid if each.mesh]
        # A piece lies between two planes along each of four normals, and within its bounds.
        normals, spans, bounds = map(np.concatenate, zip(*pieces, strict=True))
        growth = radius * np.hypot(normals[..., 0], normals[..., 2])
        self._normals, self._spans = normals, spans + growth[..., None] * (-1, 1)
        self.bounds = bounds + np.array([[-radius, 0, -radius], [radius, 0, radius]])

    def spans(self, survey: Survey) -> tuple[Ints, Ints, Floats, Floats]:
        """Meet the survey's lines with the pieces: columns, pieces, bottoms and tops."""
        plan = (self.bounds - survey.middle)[..., ::2] / survey.cell + survey.half
        low, high = plan[:, 0].clip(0, survey.side), plan[:, 1].clip(-1, survey.side - 1)
        offsets = self._spans - (self._normals @ survey.middle)[..., None]
        found = []
        for piece, i, k in nodes_within(low, high):
            x, z = (i - survey.half) * survey.cell, (k - survey.half) * survey.cell
            bottom, top = (self.bounds[piece, end, 1] - survey.middle[1] for end in (0, 1))
            for slab in range(4):
                nx, ny, nz = self._normals[:, slab].T
                across, rise = nx[piece] * x + nz[piece] * z, np.maximum(ny, 1e-9)[piece]
                bottom = np.maximum(bottom, (offsets[piece, slab, 0] - across) / rise)
                top = np.minimum(top, (offsets[piece, slab, 1] - across) / rise)
            met = (bottom <= top + 1e-6) & (top > -_TALLEST) & (bottom < _TALLEST)
            bottom, top = bottom[met].clip(-_TALLEST), top[met].clip(max=_TALLEST)
            found.append(((i * survey.side + k)[met], piece[met], bottom, top))
        columns, pieces, bottoms, tops = map(np.concatenate, zip(*found, strict=True))
        return columns, pieces, bottoms, tops

    def openings(self, survey: Survey) -> Openings:
        columns, pieces, bottoms, tops = self.spans(survey)
        # Each column begins with a span of no length, so that its lowest opening has no floor.
        every = np.arange(survey.side**2)
        columns, pieces = np.append(every, columns), np.append(every * 0 - 1, pieces)
        bottoms, tops = (np.append(every * 0.0 - _TALLEST, each) for each in (bottoms, tops))
        order = np.argsort(columns * _COLUMN + bottoms, kind="stable")
        columns, pieces, bottoms, tops = columns[order], pieces[order], bottoms[order], tops[order]
        keys = columns * _COLUMN + tops
        is_highest = keys >= np.maximum.accumulate(keys)
        highest = np.maximum.accumulate(np.where(is_highest, np.arange(len(keys)), 0))
        ceilings = np.append(np.where(np.diff(columns), _TALLEST, bottoms[1:]), _TALLEST)
        floors = tops[highest]
        return Openings(columns, floors, ceilings, pieces[highest]).only(ceilings >= floors)

    def floor_at(self, feet: Floats) -> float | None:
        """Return the height that a player there steps or falls to, or None if there is no room.

        Where there is nothing to land on, it is more than DEEPEST_FALL below.
        """
        openings = self.openings(Survey(feet, 0))
        entered = _entered(openings, np.zeros(1, int), np.zeros(1))
        return feet[1] + float(openings.floors[entered[0]]) if len(entered) else None

    def is_steep(self, feet: Floats) -> bool:
        """Tell whether the ground there slopes too much to climb. The edge of a step does not."""
        survey = Survey(feet, 1, cell=0.005)
        openings = self.openings(survey)
        heights = openings.floors[openings.under(np.arange(9), np.full(9, STEP))].reshape(3, 3)
        rises = (np.abs(np.diff(line)).min() for line in (heights[1], heights[:, 1]))
        return bool(np.hypot(*rises) / survey.cell > STEP / _CELL)


class Roaming(NamedTuple):
    """What comes of walking everywhere from a place."""

    area: float  # square metres that the player's middle covers; 0 if there is no room to stand
    edge: Floats | None  # the nearest place where the player falls off the world, if any
    goes_on: bool  # the walk came to the end of the survey


def roam(obstacles: Obstacles, feet: Floats, reach: float, *, until_edge: bool = False) -> Roaming:
    """Walk, climb and drop everywhere within `reach` metres along X and Z."""
    survey = Survey(feet, round(reach / _CELL))
    openings, side = obstacles.openings(survey), survey.side
    frontier = _entered(openings, np.array([side**2 // 2]), np.zeros(1))
    reached = np.zeros(len(openings.floors), bool)
    keys = openings.columns * _COLUMN + openings.floors
    heights: Floats = np.zeros(len(frontier))  # from which each opening is entered
    edge, goes_on = None, False
    while len(frontier) and not (until_edge and edge is not None):
        falls = openings.floors[frontier] < heights - DEEPEST_FALL
        if edge is None and falls.any():
            edge = survey.points(openings.columns[frontier[falls][0]])
            edge[1] += heights[falls][0]
        frontier = frontier[~falls]
        reached[frontier] = True
        x, z = np.divmod(openings.columns[frontier], side)
        inner = frontier[(np.minimum(x, z) > 0) & (np.maximum(x, z) < side - 1)]
        goes_on |= len(inner) < len(frontier)
        columns = (openings.columns[inner, None] + (1, -1, side, -side)).ravel()
        heights = openings.floors[inner].repeat(4)
        found = np.searchsorted(keys, columns * _COLUMN + heights + STEP, "right") - 1
        new = _has_headroom(openings, found, heights) & ~reached[found]
        frontier, first = np.unique(found[new], return_index=True)
        heights = heights[new][first]
    return Roaming(int(reached.sum()) * _CELL**2, edge, goes_on)


def _entered(openings: Openings, columns: Ints, heights: Floats) -> Ints:
    """Return the openings that players enter with their feet at these heights, if they fit."""
    found = openings.under(columns, heights + STEP)
    return found[_has_headroom(openings, found, heights)]


def _has_headroom(openings: Openings, found: Ints, heights: Floats) -> Bools:
    return openings.ceilings[found] >= np.maximum(openings.floors[found], heights) + HEIGHT


def _boxes(colliders: list[Collider]) -> tuple[Floats, Floats, Floats]:
    matrices = np.array([each.matrix for each in colliders]).reshape(-1, 4, 4)
    corners = np.array([each.half_extents for each in colliders]).reshape(-1, 1, 3) * BOX_CORNERS
    planes = np.array([each.shape == "plane" for each in colliders], bool)
    corners[planes] = (BOX_CORNERS - (0, 1, 0)) * (_WORLD, 1, _WORLD)
    axes = matrices[:, :3, :3].swapaxes(1, 2)
    normals = np.cross(axes[:, [1, 2, 0, 0]], axes[:, [2, 0, 1, 1]])
    return _pieces(transform_points(matrices, corners), normals)


def _triangles(collider: Collider) -> tuple[Floats, Floats, Floats]:
    assert collider.mesh
    corners = transform_points(collider.matrix, collider.mesh.positions)[collider.mesh.triangles]
    edges = np.roll(corners, 1, axis=1) - corners
    face = np.cross(edges[:, :1], edges[:, 1:2])
    return _pieces(corners, np.concatenate([face, np.cross(face, edges)], axis=1))


def _pieces(corners: Floats, normals: Floats) -> tuple[Floats, Floats, Floats]:
    """Return unit normals that do not point down, the spans along them, and the bounds."""
    with np.errstate(all="ignore"):
        normals = np.nan_to_num(normals / np.linalg.norm(normals, axis=2, keepdims=True), posinf=0)
    normals = normals.clip(-1, 1) * np.where(normals[..., 1:2] < 0, -1, 1)
    corners = np.nan_to_num(corners).clip(-100 * _WORLD, 100 * _WORLD)
    along = normals @ corners.swapaxes(1, 2)
    spans = np.stack([along.min(axis=2) - 1e-6, along.max(axis=2) + 1e-6], axis=2)
    return normals, spans, np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
