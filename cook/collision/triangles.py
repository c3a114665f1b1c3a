"""Loose triangles: thinning them out, and cutting them with planes."""

import numpy as np

from hslview.formats.support.arrays import Bools, Floats, Ints

ON_PLANE = 5e-4  # metres; a corner this near to a cut is on it
_LEAST_AREA = 1e-7  # square metres
_FINEST_WELD, _COARSEST_WELD = 0.025, 0.32  # metres, in the nearest ring
_RINGS = (12, 24)  # metres from the origin


def area_vectors(corners: Floats) -> Floats:
    """Return each (3, 3) triangle's normal, as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def welded(points: Floats, triangles: Ints, most: int) -> Floats:
    """Weld close vertices until about `most` triangles are left, and return their corners.

    The grid doubles with the distance from the origin, so that what is near keeps its doorways.
    The corners of a triangle that is large for the grid stay where they are, so a floor keeps its
    height and a wall its line.
    """
    used = np.zeros(len(points), bool)
    used[triangles] = True
    points, triangles = points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]
    cell = _FINEST_WELD
    while len(triangles) > most and cell <= _COARSEST_WELD:
        axes = points.T.copy()
        rings = np.searchsorted(_RINGS, np.abs(axes).max(axis=0))
        scales = 0.5 ** rings.astype(np.float32)
        x, y, z = axes.take(triangles.T, axis=1)
        (ax, bx), (ay, by), (az, bz) = (axis[1:] - axis[0] for axis in (x, y, z))
        areas = scales[triangles[:, 0]] ** 2 * np.sqrt(
            (ay * bz - az * by) ** 2 + (az * bx - ax * bz) ** 2 + (ax * by - ay * bx) ** 2
        )
        # Skip the grids that are finer than nearly all the triangles.
        cell = max(cell, min(float(np.median(areas[::16])) * len(triangles) / most, 0.04) ** 0.5)
        x, y, z = np.floor(axes * (scales / cell)).clip(-1e5, 1e5).astype(np.int64) + 2**17
        keys = x | y << 18 | z << 36 | rings << 54
        pinned = triangles[areas > 8 * cell**2].ravel()
        keys[pinned] = -1 - pinned
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        a, b, c = merged.astype(np.int32)[triangles.T]
        kept = (a != b) & (b != c) & (a != c)
        points, triangles = points[first], np.stack([a[kept], b[kept], c[kept]], axis=1)
        cell *= 1.5
    return points[triangles].astype(float)


def cut(corners: Floats, distances: Floats) -> tuple[Floats, Ints, Bools]:
    """Cut triangles where their corners' (n, 3) distances change sign.

    Return the pieces, the triangle that each comes from, and whether it is on the positive side.
    """
    above, below = distances > ON_PLANE, distances < -ON_PLANE
    is_above = above[:, 0] | above[:, 1] | above[:, 2]
    crosses = is_above & (below[:, 0] | below[:, 1] | below[:, 2])
    whole, crossing = np.flatnonzero(~crosses), np.flatnonzero(crosses)
    # Turn each so that its first corner is alone on its side.
    tip_is_above = above[crossing].sum(axis=1) == 1
    tip = np.where(tip_is_above[:, None], above[crossing], below[crossing]).argmax(axis=1)
    turned = crossing[:, None], (tip[:, None] + np.arange(3)) % 3
    (a, b, c), (da, db, dc) = corners[turned].swapaxes(0, 1), distances[turned].T[..., None]
    ab, ac = (a + (end - a) * (da / (da - d)).clip(0, 1) for end, d in ((b, db), (c, dc)))
    pieces = np.concatenate([np.stack(each, 1) for each in ((a, ab, ac), (ab, b, c), (ab, c, ac))])
    sides = np.concatenate([tip_is_above, ~tip_is_above, ~tip_is_above])
    kept = has_area(pieces)
    return (
        np.concatenate([corners[whole], pieces[kept]]),
        np.append(whole, np.tile(crossing, 3)[kept]),
        np.append(is_above[whole], sides[kept]),
    )


def within_cube(corners: Floats, half_side: float) -> Floats:
    """Keep what lies in a cube round the origin."""
    for axis in range(3):
        for sign in (1, -1):
            if (distances := sign * corners[..., axis] - half_side).max(initial=0) > ON_PLANE:
                corners, _, outside = cut(corners, distances)
                corners = corners[~outside]
    return corners[has_area(corners)]


def has_area(corners: Floats) -> Bools:
    return (area_vectors(corners) ** 2).sum(axis=1) > _LEAST_AREA**2
