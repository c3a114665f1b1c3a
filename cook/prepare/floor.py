"""Box colliders over the floor that can be walked to from the spawn. V79 homes have none.

Level ground is sampled on a grid, flooded from the spawn in steps that a player could take, and
merged into rectangles. Ground that is not reached, such as a table or a roof, gets no box here.
A cook without walls has these boxes alone; `cook/collision` uses them to know where players go.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hslview.cook.prepare.scenery import REACH, Scenery, still_scenery
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.grids import rasterised
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Collider, Instance, Place
from hslview.formats.support.arrays import Bools, Floats, Ints

ADDED_FLOOR = Code(
    "floor-added",
    Severity.WARNING,
    "Nothing to stand on lies under the spawn, so a floor is added.",
)
SPAWN_RAISED = Code(
    "spawn-raised", Severity.INFO, "The floor lies a little above the spawn, which is put on it."
)

MOST_BOXES = 1000
_FINEST_CELL, _MOST_CELLS = 0.2, 200  # metres; along a side
_STEEPEST = np.cos(np.radians(45))
_STEP = 0.35  # metres up or down between neighbouring cells
_SPAWN_SLACK = 0.5
_LEAST_AREA = 2  # square metres; less is a prop, not a floor
_MOST_SURFACES = 16  # below the spawn, among which a floor is sought
_THICKNESS, _OVERLAP, _PLAIN_HALF_SIDE = 0.2, 0.02, 10
_STOREY = 4096  # a sample's key is cell · this + height, so heights stay within half of it
_TRIANGLES_AT_ONCE = 30_000  # so that their arrays stay in the processor's cache


class Grid(NamedTuple):
    """A square grid of cells centred on the spawn, with a rim of cells that stay empty."""

    cell: float
    half: int

    @property
    def side(self) -> int:
        return 2 * self.half + 3


class Floor(NamedTuple):
    colliders: list[Collider]
    spawn: Place
    trodden: Ints  # the scenery's triangles that it lies on; none if it is an added square
    places: Floats  # (n, 3): points all over it, counted from the spawn


def build_floor(poser: Poser, instances: Iterable[Instance], findings: list[Finding]) -> Floor:
    return floor_of(still_scenery(poser, instances), poser.scene.spawn or Place(), findings)


def floor_of(scenery: Scenery, spawn: Place, findings: list[Finding]) -> Floor:
    level = _level(scenery)
    triangles = scenery.points[scenery.triangles[level]].astype(float)
    reach = min(np.abs(triangles[..., ::2]).max(initial=1), REACH)
    cell = max(_FINEST_CELL, 2 * reach / _MOST_CELLS)
    grid = Grid(cell, int(np.ceil(reach / cell)))
    keys = np.unique(np.concatenate([np.unique(keys) for _, keys in _hits(triangles, grid)]))
    middle = (grid.half + 1) * (grid.side + 1)
    start = _highest_near(keys, np.array([middle * float(_STOREY)]), _SPAWN_SLACK)
    walkable = keys[_flood(keys, start, grid)]
    if len(walkable) * cell**2 < _LEAST_AREA:
        side = 2 * _PLAIN_HALF_SIDE
        message = f"no floor lies under the spawn; a {side} m square is put there"
        if (drop := _drop_to_floor(keys, middle, grid)) is not None:
            lower = ",".join(f"{each:g}" for each in (spawn.position - (0, drop, 0)).round(2) + 0.0)
            message = (
                f"the floor lies {drop:.2f} m below the spawn, so the player stands above it on "
                f"an added square of {side} m; to stand on the floor, give --spawn={lower}"
            )
        findings.append(ADDED_FLOOR(message))
        x, z = np.mgrid[:side, :side].reshape(2, -1) * side / (side - 1) - _PLAIN_HALF_SIDE
        square = _box(spawn.position, np.full(2, _PLAIN_HALF_SIDE))
        return Floor([square], spawn, level[:0], np.column_stack([x, 0 * x, z]))

    boxes = _boxes(walkable, grid, spawn.position)
    if (rise := float(keys[start[0]] - middle * _STOREY)) > 0.02:
        findings.append(SPAWN_RAISED(f"the spawn is raised by {rise:.2f} m, onto the floor"))
        spawn = replace(spawn, position=spawn.position + np.array([0, rise, 0]))
    cells = np.rint(walkable / _STOREY)
    x, z = (np.array(np.divmod(cells, grid.side)) - grid.half - 1) * cell
    places = np.column_stack([x, walkable - cells * _STOREY, z])
    return Floor(boxes, spawn, level[_trodden(triangles, walkable, grid)], places)


def _drop_to_floor(keys: Floats, middle: int, grid: Grid) -> float | None:
    """Measure down from the spawn's cell to the first surface that is large enough for a floor."""
    drops = middle * _STOREY - keys
    for index in np.flatnonzero((drops > 0) & (drops < REACH))[::-1][:_MOST_SURFACES]:
        if len(_flood(keys, np.array([index]), grid)) * grid.cell**2 >= _LEAST_AREA:
            return float(drops[index])
    return None


def _level(scenery: Scenery) -> Ints:
    """Find the triangles that face up."""
    found = [np.empty(0, int)]
    points = scenery.points.T.copy()
    for start in range(0, len(scenery.triangles), _TRIANGLES_AT_ONCE):
        part = slice(start, start + _TRIANGLES_AT_ONCE)
        x, y, z = points.take(scenery.triangles[part].T, axis=1)
        (ax, bx), (ay, by), (az, bz) = (axis[1:] - axis[0] for axis in (x, y, z))
        up = (az * bx - ax * bz).astype(float)
        up = np.where(scenery.two_sided[part], np.abs(up), up)
        squared = up**2 + (ay * bz - az * by).astype(float) ** 2
        squared += (ax * by - ay * bx).astype(float) ** 2
        level = (up > _STEEPEST * np.sqrt(squared)) & (np.abs(y[0]) < _STOREY / 4)
        found.append(start + np.flatnonzero(level))
    return np.concatenate(found)


def _hits(triangles: Floats, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
    """Rasterise triangles onto the grid. Yield each hit's triangle, and key (cell and height)."""
    plan, heights = triangles[..., ::2] / grid.cell, triangles[..., 1]
    for which, x, z, height in rasterised(plan, heights, -grid.half, grid.half):
        number = (x + grid.half + 1) * grid.side + z + grid.half + 1
        yield which, number * _STOREY + height.round(3)


def _trodden(triangles: Floats, walkable: Floats, grid: Grid) -> Bools:
    """Tell which triangles hold a walkable sample or, being too small for that, lie beside one."""

    def has_sample(keys: Floats, slack: float) -> Bools:
        return np.searchsorted(walkable, keys + slack) > np.searchsorted(walkable, keys - slack)

    middles = (triangles[:, 0] + triangles[:, 1] + triangles[:, 2]) / 3
    cells = np.rint(middles[:, ::2] / grid.cell).clip(-grid.half - 1, grid.half + 1)
    keys = (cells + grid.half + 1) @ (grid.side, 1) * _STOREY + middles[:, 1]
    trodden = has_sample(keys, grid.cell / 2)
    for which, keys in _hits(triangles, grid):
        trodden[which[has_sample(keys, 0.002)]] = True
    return trodden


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
