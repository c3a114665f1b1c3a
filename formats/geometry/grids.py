"""Laying many rectangles or triangles on grids at once."""

from collections.abc import Iterator

import numpy as np

from hslview.formats.support.arrays import Floats, Ints

_NODES_AT_ONCE = 250_000


def nodes_within(low: Floats, high: Floats) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Find the whole-numbered points in rectangles with these (n, 2) corners.

    Yield them in batches: the index of the rectangle, and the two coordinates.
    """
    first = np.ceil(low - 1e-6).astype(np.int64)
    sizes = (np.floor(high + 1e-6).astype(np.int64) - first + 1).clip(0)
    counts = sizes[:, 0] * sizes[:, 1]
    covering = np.flatnonzero(counts)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts[covering]) // _NODES_AT_ONCE)) + 1
    for batch in np.split(covering, cuts):
        which = batch.repeat(counts[batch])
        x, y = np.divmod(places_in_runs(counts[batch]), sizes[which, 1])
        yield which, x + first[which, 0], y + first[which, 1]


def places_in_runs(lengths: Ints) -> Ints:
    """Count from 0 within each of several runs: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths).repeat(lengths)


def rasterised(
    corners: Floats, values: Floats, least: float, most: float | Floats
) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """Find the whole-numbered points from `least` to `most` in (n, 3, 2) triangles.

    Yield them in batches: the triangle, the two coordinates, and its (n, 3) `values` blended there.
    """
    a, b, c = corners.swapaxes(0, 1)
    low = np.minimum(np.minimum(a, b), c).clip(least, most + 1)
    high = np.maximum(np.maximum(a, b), c).clip(least - 1, most)
    (ax, ay), (ux, uy), (vx, vy) = a.T, (b - a).T, (c - a).T
    area = ux * vy - uy * vx
    high[np.abs(area) < 1e-9] = least - 1  # seen edge on
    for which, x, y in nodes_within(low, high):
        px, py = (x - ax[which]) / area[which], (y - ay[which]) / area[which]
        s, t = px * vy[which] - py * vx[which], ux[which] * py - uy[which] * px
        inside = np.flatnonzero((np.minimum(s, t) >= -1e-6) & (s + t <= 1 + 1e-6))
        first, second, third = values[which[inside]].T
        blended = first + s[inside] * (second - first) + t[inside] * (third - first)
        yield which[inside], x[inside], y[inside], blended
