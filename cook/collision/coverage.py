"""How well a patch fills its box, by a grid of rays through the box."""

import numpy as np

from hslview.cook.collision.patches import Patches, best
from hslview.formats.geometry.grids import places_in_runs, rasterised
from hslview.formats.support.arrays import Bools, Floats, Ints

HOLLOW = 0.5  # metres; a player might fit inside a box that is thicker

_SPACING, _FEWEST_RAYS = 0.3, 6  # metres at most between rays; along a side
_INSET = 0.04  # metres from a box's rim to the outermost rays


class PatchCoverage:
    """For each patch, in metres: how far its box stands off it, and how large its holes are."""

    def __init__(self, patches: Patches) -> None:
        thickness = (patches.high - patches.low)[:, 2]
        is_thin = thickness <= HOLLOW
        low, high = (each[:, :2] for each in patches.plan_extents)
        inset = np.minimum(_INSET, (high - low) / 4)
        wanted = np.maximum(np.ceil((high - low) / _SPACING) + 1, _FEWEST_RAYS)
        self._counts = np.where(is_thin[:, None], wanted, 2).astype(np.int64)
        self._first = low + inset
        self._spacing = np.maximum(high - low - 2 * inset, 1e-6) / (self._counts - 1)

        sizes = self._counts[:, 0] * self._counts[:, 1]
        self._starts = np.cumsum(sizes) - sizes
        self._owners = np.arange(len(sizes)).repeat(sizes)
        self._places = np.divmod(places_in_runs(sizes), self._counts[self._owners, 1])
        back, front = self._cast(patches, is_thin)
        self._hit = back <= front

        gaps = np.maximum(
            patches.high[self._owners, 2] - front, back - patches.low[self._owners, 2]
        )
        gaps = np.maximum.reduceat(np.where(self._hit, gaps, 0), self._starts)
        self.depth_error = np.where(is_thin, gaps, thickness)
        self.hole_error = np.maximum.reduceat(self._distances_to_hits(), self._starts) * is_thin

    def sharpest_edges(self) -> tuple[Ints, Floats, Floats]:
        """Find where each patch's outline jumps most, as at a door's side.

        Return the axis to cut across, the place, and how far from it the jump may really be.
        """
        scores, places = [], []
        for axis in (0, 1):
            counts = self._counts[:, axis]
            owners, rows = np.arange(len(counts)).repeat(counts), places_in_runs(counts)
            row_of_ray = (np.cumsum(counts) - counts)[self._owners] + self._places[axis]
            lengths = np.bincount(row_of_ray, self._hit) * self._spacing[owners, 1 - axis]
            # Of equal jumps take the middle one; without any, cut the longer side.
            from_end = np.minimum(rows, counts[owners] - rows)
            jumps = np.abs(np.diff(lengths, prepend=0)) + 0.05 * self._spacing[owners, axis]
            score = jumps * (rows > 0) * (1 + 4 * from_end / counts[owners])
            chosen = best(score, owners)
            scores.append(score[chosen])
            places.append(self._first[:, axis] + (rows[chosen] - 0.5) * self._spacing[:, axis])
        axes, each = np.argmax(scores, axis=0), np.arange(len(self._counts))
        return axes, np.array(places)[axes, each], self._spacing[each, axes] / 2

    def _cast(self, patches: Patches, is_thin: Bools) -> tuple[Floats, Floats]:
        """Return the least and the greatest depth at which each ray meets its patch."""
        cast = is_thin[patches.owners]
        owners, depths = patches.owners[cast], patches.local[cast, :, 2]
        plan = (patches.plan[cast, :, :2] - self._first[owners, None]) / self._spacing[owners, None]
        back, front = np.full(len(self._owners), np.inf), np.full(len(self._owners), -np.inf)
        for which, row, column, depth in rasterised(plan, depths, 0, self._counts[owners] - 1.0):
            rays = self._starts[owners[which]] + row * self._counts[owners[which], 1] + column
            np.minimum.at(back, rays, depth)
            np.maximum.at(front, rays, depth)
        return back, front

    def _distances_to_hits(self) -> Floats:
        """Measure from each ray to the nearest that hits, in its row or its column."""
        owners, indices = self._owners, np.arange(len(self._owners))
        transposed = self._starts[owners] + self._places[1] * self._counts[owners, 0]
        distances = []
        for axis, order in ((0, transposed + self._places[0]), (1, indices)):
            hit = np.empty_like(self._hit)
            hit[order] = self._hit
            since = (indices - np.maximum.accumulate(np.where(hit, indices, -len(hit))))[order]
            until = (
                np.minimum.accumulate(np.where(hit, indices, 2 * len(hit))[::-1])[::-1] - indices
            )
            place, count = self._places[axis], self._counts[owners, axis]
            steps = np.minimum(
                np.where(since <= place, since, count),
                np.where(until[order] < count - place, until[order], count),
            )
            # An outline that slants a little makes the rim's rays miss, by less than a step.
            on_rim = (steps == 1) & ((place == 0) | (place == count - 1))
            distances.append(np.where(on_rim, 0.4, steps) * self._spacing[owners, axis])
        return np.minimum(*distances)
