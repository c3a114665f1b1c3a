"""The terrain's triangles: square rings about a focus, each half as fine as the one inside it.

This is a geometry clipmap that stands still. Every vertex lies on the game's curve, and each cell
is cut along the diagonal from its least to its greatest x and z.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.formats.asobo.terrain.maps import WORLD_SIZE, HeightMap
from hslview.formats.asobo.terrain.shading import shade
from hslview.formats.geometry.vertices import compact
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Bools, Floats, Ints

_FINEST_STRIDE = 0.5  # samples from one vertex to the next
_RING_CELLS = 160  # from the focus to the edge of each ring; even, so that rings share lines
_MOST_CELLS = 600  # across the last ring, which reaches the edges of the map


@dataclass(eq=False)
class _Ring:
    """A whole grid. The hole for the finer ring is cut only from its triangles."""

    xs: Floats
    zs: Floats
    heights: Floats  # (zs, xs)

    @property
    def spacing(self) -> float:
        return max(self.xs[1] - self.xs[0], self.zs[1] - self.zs[0])

    def covers(self, x: Floats, z: Floats) -> Bools:
        return (self.xs[0] <= x) & (x <= self.xs[-1]) & (self.zs[0] <= z) & (z <= self.zs[-1])

    @cached_property
    def cells(self) -> Ints:
        """Each cell's two triangles, (rows, columns, 2, 3), as indices into the flat grid."""
        grid = np.arange(self.heights.size, dtype=np.uint32).reshape(self.heights.shape)
        # Where a coarser ring adjoins, every other vertex gives way to the one before it, so
        # that the two have the same edges and no crack opens.
        sides = (grid[0], grid[-1], grid[:, 0], grid[:, -1])
        for side, place in zip(sides, (*self.zs[[0, -1]], *self.xs[[0, -1]]), strict=True):
            if abs(place) < WORLD_SIZE / 2:
                side[1:-1:2] = side[:-2:2]
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        return np.stack([a, b, c, a, c, d], axis=-1).reshape(*a.shape, 2, 3)

    def height_at(self, x: Floats, z: Floats) -> Floats:
        (column, across), (row, down) = _cell_of(x, self.xs), _cell_of(z, self.zs)
        width, heights = len(self.xs), self.heights.ravel()
        first = row * width + column
        start, end = heights[first], heights[first + width + 1]
        corner = heights[first + np.where(across > down, 1, width)]
        along, back = np.maximum(across, down), np.minimum(across, down)
        found = start + (corner - start) * along + (end - corner) * back

        # On the rim, the next cell's triangles can reach back over this one.
        last_row, last_column = len(self.zs) - 2, width - 2
        rim = np.flatnonzero(
            (row == 0) | (row == last_row) | (column == 0) | (column == last_column)
        )
        rows = np.minimum(row[rim, None] + (0, 0, 1), last_row)
        columns = np.minimum(column[rim, None] + (0, 1, 0), last_column)
        found[rim] = self._height_on(self.cells[rows, columns].reshape(-1, 6, 3), x[rim], z[rim])
        return found

    def _height_on(self, candidates: Ints, x: Floats, z: Floats) -> Floats:
        """Interpolate each point in the one of its (n, k, 3) triangles that holds it best."""
        rows, columns = np.divmod(candidates, len(self.xs))
        dx = self.xs[columns] - x.clip(*self.xs[[0, -1]])[:, None, None]
        dz = self.zs[rows] - z.clip(*self.zs[[0, -1]])[:, None, None]
        areas = np.cross(dz, dx)  # twice that of the point with each corner's opposite edge
        totals = areas.sum(axis=-1)
        best = np.where(totals > 1e-3, areas.min(axis=-1), -np.inf).argmax(axis=1)
        chosen = np.arange(len(best)), best
        return (areas * self.heights[rows, columns]).sum(axis=-1)[chosen] / totals[chosen]

    def triangles(self, finer: "_Ring | None") -> Ints:
        cells = self.cells
        if finer:
            x, z = ((lines[1:] + lines[:-1]) / 2 for lines in (self.xs, self.zs))
            cells = cells[~finer.covers(x, z[:, None])]
        triangles = cells.reshape(-1, 3)
        return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


class Terrain:
    """A height map as it is drawn: all of it, and most finely about `focus`, an x and a z."""

    def __init__(self, height_map: HeightMap, focus: Floats) -> None:
        self._rings: list[_Ring] = []  # finest first
        counts = height_map.samples.shape[::-1]
        centre = (focus / WORLD_SIZE + 0.5).clip(0, 1) * counts
        stride, is_last = _FINEST_STRIDE, False
        while not is_last:
            is_last = max(counts) <= _MOST_CELLS * stride
            reach = np.inf if is_last else _RING_CELLS * stride
            lines = [_lines(*axis, stride, reach) for axis in zip(centre, counts, strict=True)]
            xs, zs = ((lines[axis] / counts[axis] - 0.5) * WORLD_SIZE for axis in (0, 1))
            self._rings.append(_Ring(xs, zs, height_map.heights(*lines)))
            stride *= 2

    @property
    def spacings(self) -> list[float]:
        """The metres between the vertices of each ring, finest first."""
        return [ring.spacing for ring in self._rings]

    def spacing_at(self, points: Floats) -> Floats:
        return np.array(self.spacings)[self._ring_at(*points.T)]

    def height_at(self, points: Floats) -> Floats:
        """Return the height of the triangles at (n, 2) points of x and z."""
        x, z = np.ascontiguousarray(points.T)
        numbers, heights = self._ring_at(x, z), np.empty(len(x))
        for number, ring in enumerate(self._rings):
            inside = numbers == number
            heights[inside] = ring.height_at(x[inside], z[inside])
        return heights

    def _ring_at(self, x: Floats, z: Floats) -> Ints:
        numbers = np.zeros(len(x), np.uint8)
        for ring in self._rings[:-1]:
            numbers += ~ring.covers(x, z)
        return numbers

    def mesh(self, name: str) -> Mesh:
        whole = self._rings[-1].heights
        positions, colours, triangles, first = [], [], [], 0
        for ring, finer in zip(self._rings, [None, *self._rings], strict=False):
            used, corners = compact(ring.triangles(finer), ring.heights.size)
            x, z = np.meshgrid(ring.xs, ring.zs)
            points = np.stack([x, ring.heights, z], axis=-1, dtype=np.float32)
            shaded = shade(ring.xs, ring.zs, ring.heights, whole.min(), whole.max())
            positions.append(points.reshape(-1, 3)[used])
            colours.append(shaded.reshape(-1, 4)[used])
            triangles.append(corners + first)
            first += len(positions[-1])
        return Mesh(
            name=name,
            positions=np.concatenate(positions),
            triangles=np.concatenate(triangles),
            colours=np.concatenate(colours),
        )


def _lines(centre: float, count: int, stride: float, reach: float) -> Floats:
    """Return a ring's lines along one axis, in samples. Both ends are lines of the next ring."""
    middle = round(centre / (2 * stride)) * 2 * stride
    end = min(middle + reach, count)
    return np.append(np.arange(max(middle - reach, 0), end, stride), end)


def _cell_of(places: Floats, lines: Floats) -> tuple[Ints, Floats]:
    """Return the cell of each place, and how far across it the place lies, from 0 to 1."""
    position = np.interp(places, lines, np.arange(len(lines)))
    cells = np.minimum(position.astype(np.intp), len(lines) - 2)
    return cells, position - cells
