"""Choosing where to part a patch whose box is too loose."""

import numpy as np

from hslview.cook.collision.coverage import PatchCoverage
from hslview.cook.collision.patches import Patches, best, lowest
from hslview.formats.support.arrays import Bools, Floats, Ints

_LEAST_GAP = 0.02  # metres
_APART = 1000  # metres between patches, when all are laid along one line


def parting(patches: Patches, coverage: PatchCoverage, is_flat: Bools) -> Floats:
    """Return a signed distance for each triangle's corners, which says how to part its patch.

    The first of these that applies is taken:
    1. through a gap that no triangle crosses, as between storeys or chairs;
    2. a flat patch, along the sharpest edge of its outline;
    3. a faceted patch, into what faces its main way and the rest;
    4. in half, across the way that it bends most.
    """
    owners = patches.owners
    gap_axes, gap_places, has_gap = _widest_gaps(patches, is_flat)
    edge_axes, edge_places, slack = coverage.sharpest_edges()
    edge_places = _nearest_corners(patches, edge_axes, edge_places, slack)
    half_axes, half_places = _halves(patches)
    axes = np.select([has_gap, is_flat], [gap_axes, edge_axes], half_axes)
    places = np.select([has_gap, is_flat], [gap_places, edge_places], half_places)
    distances = patches.plan[np.arange(len(owners)), :, axes[owners]] - places[owners, None]
    is_mixed = ~np.logical_and.reduceat(patches.is_parallel, patches.starts)
    peeled = (patches.is_faceted & is_mixed & ~has_gap & ~is_flat)[owners]
    distances[peeled] = np.where(patches.is_parallel[peeled, None], 1, -1)
    return distances


def _widest_gaps(patches: Patches, is_flat: Bools) -> tuple[Ints, Floats, Bools]:
    owners, (least, most) = patches.owners, patches.plan_extents
    lows, highs = lowest(patches.plan), -lowest(-patches.plan)
    scores, places = [], []
    for axis in range(3):
        order = np.argsort(lows[:, axis] + _APART * owners)
        begins = lows[order, axis]
        ended = np.maximum.accumulate(highs[order, axis] + _APART * owners) - _APART * owners
        gaps = begins - np.roll(ended, 1)
        gaps[patches.starts] = 0
        middles = begins - gaps / 2
        from_end = np.minimum(middles - least[owners, axis], most[owners, axis] - middles)
        score = np.where(gaps > _LEAST_GAP, gaps * from_end, 0)
        chosen = best(score, owners)
        scores.append(score[chosen])
        places.append(middles[chosen])
    scores[2] *= ~is_flat  # the two faces of a wall belong in one box
    axes = np.argmax(scores, axis=0)
    return axes, np.array(places)[axes, np.arange(len(axes))], np.max(scores, axis=0) > 0


def _nearest_corners(patches: Patches, axes: Ints, places: Floats, slack: Floats) -> Floats:
    """Move each cut onto a corner that is within `slack` of it, if there is one."""
    owners = patches.owners
    along = patches.plan[np.arange(len(owners)), :, axes[owners]].ravel()
    nearest = along[best(-np.abs(along - places[owners].repeat(3)), owners.repeat(3))]
    return np.where(np.abs(nearest - places) <= slack, nearest, places)


def _halves(patches: Patches) -> tuple[Ints, Floats]:
    low, high = patches.plan_extents
    leaning = np.einsum("nai,ni->na", patches.axes[patches.owners], patches.normals)
    bends = np.sqrt(patches.total(leaning**2) / patches.total(np.ones(len(leaning)))[:, None])
    # A cut between the faces of a rough patch would leave ragged outlines.
    bends[:, 2] = np.where((high - low).argmax(axis=1) == 2, 1, -1)
    axes = ((high - low) * (bends + 0.05)).argmax(axis=1)
    return axes, ((low + high) / 2)[np.arange(len(axes)), axes]
