"""Box colliders over the floor that can be walked to from the spawn. V79 homes have none.

Level ground is sampled on a grid, flooded from the spawn in steps that a player could take, and
merged into rectangles. Ground that is not reached, such as a table or a roof, gets no collider.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Collider, Instance, Place
from hslview.formats.support.arrays import Floats, Ints

ADDED_FLOOR = Code(
    "floor-added",
    Severity.WARNING,
    "Nothing to stand on lies under the spawn, so a floor is added.",
)
SPAWN_RAISED = Code(
    "spawn-raised", Severity.INFO, "The floor lies a little above the spawn, which is put on it."
)

MOST_BOXES = 1000
_REACH = 50  # metres from the spawn, along X and Z
_FINEST_CELL, _MOST_CELLS = 0.2, 200  # metres; along a side
_STEEPEST = np.cos(np.radians(45))
_STEP = 0.35  # metres up or down between neighbouring cells
_SPAWN_SLACK = 0.5
_LEAST_AREA = 2  # square metres; less is a prop, not a floor
_THICKNESS, _OVERLAP, _PLAIN_HALF_SIDE = 0.2, 0.02, 10
_STOREY = 4096  # a sample's key is cell · this + height, so heights stay within half of it
_SAMPLES_AT_ONCE = 1_000_000


class Floor(NamedTuple):
    colliders: list[Collider]
    spawn: Place


class Grid(NamedTuple):
    """A square grid of cells centred on the spawn, with a rim of cells that stay empty."""

    cell: float
    half: int

    @property
    def side(self) -> int:
        return 2 * self.half + 3


def build_floor(poser: Poser, instances: Iterable[Instance], findings: list[Finding]) -> Floor:
    spawn = poser.scene.spawn or Place()
    level = _level_triangles(poser, instances, spawn.position)
    triangles = np.concatenate([np.empty((0, 3, 3)), *level])
    reach = min(np.abs(triangles[..., ::2]).max(initial=1), _REACH)
    cell = max(_FINEST_CELL, 2 * reach / _MOST_CELLS)
    grid = Grid(cell, int(np.ceil(reach / cell)))
    keys = _sample(triangles, grid)
    middle = (grid.half + 1) * (grid.side + 1)
    start = _highest_near(keys, np.array([middle * float(_STOREY)]), _SPAWN_SLACK)
    walkable = keys[_flood(keys, start, grid)]
    if len(walkable) * cell**2 < _LEAST_AREA:
        side = 2 * _PLAIN_HALF_SIDE
        findings.append(
            ADDED_FLOOR(f"no floor lies under the spawn; a {side} m square is put there")
        )
        return Floor([_box(spawn.position, np.full(2, _PLAIN_HALF_SIDE))], spawn)

    boxes = _boxes(walkable, grid, spawn.position)
    if (rise := float(keys[start[0]] - middle * _STOREY)) > 0.02:
        findings.append(SPAWN_RAISED(f"the spawn is raised by {rise:.2f} m, onto the floor"))
        spawn = replace(spawn, position=spawn.position + np.array([0, rise, 0]))
    return Floor(boxes, spawn)


def _level_triangles(
    poser: Poser, instances: Iterable[Instance], origin: Floats
) -> Iterator[Floats]:
    """Yield the static triangles that face up, relative to `origin`: (n, 3, 3)."""
    for instance in instances:
        if instance.material.alpha_mode == "additive" or instance.sky:
            continue
        if poser.animation(instance) in ("vat", "morph") or poser.node_tracks(instance):
            continue
        points = (poser.vertices(instance, 0) - origin).T.astype(np.float32, order="C")
        x, y, z = points.take(instance.mesh.triangles.T, axis=1)
        (ax, bx), (ay, by), (az, bz) = (axis[1:] - axis[0] for axis in (x, y, z))
        up = (az * bx - ax * bz).astype(float) * (-1 if instance.mirrored else 1)
        up = up if instance.material.state.cull else np.abs(up)
        sideways = np.hypot(ay * bz - az * by, ax * by - ay * bx)
        level = (up > _STEEPEST * np.hypot(up, sideways)) & (np.abs(y[0]) < _STOREY / 4)
        yield np.array([x[:, level], y[:, level], z[:, level]]).T


def _sample(triangles: Floats, grid: Grid) -> Floats:
    """Rasterise triangles onto the grid. Return a sorted key (cell and height) for each hit."""
    a, b, c = triangles[..., ::2].swapaxes(0, 1) / grid.cell
    low = np.ceil(np.minimum(np.minimum(a, b), c) - 1e-6).clip(-grid.half, grid.half + 1)
    high = np.floor(np.maximum(np.maximum(a, b), c) + 1e-6).clip(-grid.half - 1, grid.half)
    sizes = (high - low + 1).clip(0).astype(np.int64)
    counts = sizes[:, 0] * sizes[:, 1]
    covering = np.flatnonzero(counts)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts[covering]) // _SAMPLES_AT_ONCE)) + 1
    keys = []
    for batch in np.split(covering, cuts):
        which = batch.repeat(counts[batch])
        firsts = np.cumsum(counts[batch]) - counts[batch]
        place = np.arange(len(which)) - firsts.repeat(counts[batch])
        cells = low[which] + np.stack(np.divmod(place, sizes[which, 1]), axis=1)
        p, u, v = cells - a[which], (b - a)[which], (c - a)[which]
        area = _cross(u, v)
        area[area == 0] = np.inf
        s, t = _cross(p, v) / area, _cross(u, p) / area
        inside = (np.minimum(s, t) >= -1e-6) & (s + t <= 1 + 1e-6)
        y = triangles[which, :, 1]
        height = y[:, 0] + s * (y[:, 1] - y[:, 0]) + t * (y[:, 2] - y[:, 0])
        number = (cells + grid.half + 1) @ (grid.side, 1)
        keys.append(np.unique((number * _STOREY + height.round(3))[inside]))
    return np.unique(np.concatenate(keys))


def _cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _highest_near(keys: Floats, wanted: Floats, slack: float) -> Ints:
    found = np.searchsorted(keys, wanted + slack) - 1
    wanted, found = wanted[found >= 0], found[found >= 0]
    return found[keys[found] >= wanted - slack]


def _flood(keys: Floats, frontier: Ints, grid: Grid) -> Ints:
    """Flood-fill the walkable samples. Steps of two cells bridge the gaps between planks."""
    near = np.array([1, grid.side])
    moves = np.concatenate([near, -near, 2 * near, -2 * near]) * float(_STOREY)
    reached = np.zeros(len(keys), bool)
    while len(frontier):
        reached[frontier] = True
        found = _highest_near(keys, (keys[frontier, None] + moves).ravel(), max(_STEP, grid.cell))
        frontier = np.unique(found[~reached[found]])
    return np.flatnonzero(reached)


def _boxes(keys: Floats, grid: Grid, origin: Floats) -> list[Collider]:
    """Merge samples into at most MOST_BOXES boxes, by coarser heights, then keeping the nearest."""
    cells = np.rint(keys / _STOREY).astype(np.int64)
    heights = keys - cells * _STOREY
    for level_height in (0.02, 0.05, 0.1, 0.2):
        corners, tops = _rectangles(cells, heights, level_height, grid)
        if len(tops) <= MOST_BOXES:
            break
    low, high = (corners.swapaxes(0, 1) - grid.half - 1) * grid.cell
    nearest = np.argsort(np.linalg.norm(np.clip(0, low, high), axis=1), kind="stable")
    halves = (high - low + grid.cell) / 2 + _OVERLAP
    centres = origin + np.insert((low + high) / 2, 1, tops, axis=1)
    return [_box(centres[index], halves[index]) for index in nearest[:MOST_BOXES]]


def _rectangles(
    cells: Ints, heights: Floats, level_height: float, grid: Grid
) -> tuple[Ints, Floats]:
    """Merge cells of one level into rectangles. Return their (n, 2, 2) corners and heights."""
    levels = np.rint(heights / level_height).astype(np.int64)
    order = np.lexsort((cells, levels))
    cells, levels, heights = cells[order], levels[order], heights[order]
    starts = np.flatnonzero(np.append(True, (np.diff(cells) > 1) | (np.diff(levels) != 0)))
    lengths = np.diff(np.append(starts, len(cells)))
    x, first = np.divmod(cells[starts], grid.side)
    runs = np.stack([levels[starts], first, cells[starts + lengths - 1] % grid.side, x], axis=1)

    order = np.lexsort(runs.T[::-1])
    runs, sums, lengths = runs[order], np.add.reduceat(heights, starts)[order], lengths[order]
    starts = np.flatnonzero(np.append(True, (np.diff(runs, axis=0) != (0, 0, 0, 1)).any(axis=1)))
    ends = np.append(starts[1:], len(runs)) - 1
    corners = np.stack([runs[starts][:, [3, 1]], runs[ends][:, [3, 2]]], axis=1)
    return corners, np.add.reduceat(sums, starts) / np.add.reduceat(lengths, starts)


def _box(top: Floats, half_sides: Floats) -> Collider:
    matrix = np.eye(4)
    matrix[:3, 3] = top - (0, _THICKNESS / 2, 0)
    half_extents = np.array([half_sides[0], _THICKNESS / 2, half_sides[1]])
    return Collider(name="Floor", shape="box", matrix=matrix, half_extents=half_extents)
