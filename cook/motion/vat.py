"""Fitting a vertex animation texture to points that move in any way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.cook.motion.accuracy import Budget, Error, Sampler, batches, fit_frames, measure
from hslview.cook.motion.timing import LoopTimes, Timing
from hslview.formats.geometry.pose import vat_offsets
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.headset import MOST_TEXTURE_ROWS
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Floats, Ints, halves

_CHEAP_TEXELS, _MOST_TEXELS = 500_000, 6_000_000
_MOST_CHECKS = 2_000_000  # times × columns


@dataclass(frozen=True, eq=False)
class BakedVat:
    columns: Ints  # (n,): the column of each vertex
    rest: Floats  # (columns, 3): what the offsets count from
    offsets: Floats  # (frames, columns, 3) f16
    timing: Timing
    worst_times: tuple[float, ...] = ()  # the times at which it strays most
    time_offset: float = 0

    @cached_property
    def stored(self) -> Vat:
        """The scene model's Vat, with its constants rounded as the material stores them."""
        return Vat(
            offsets=self.offsets,
            rate=float(np.float32(len(self.offsets) / self.timing.period / 30)),
            time_offset=float(np.float32(self.time_offset % self.timing.period)),
        )

    def offsets_at(self, times: Floats) -> Floats:
        every = np.arange(self.offsets.shape[1], dtype=float)
        return vat_offsets(self.stored, every, times)[:, self.columns]

    @cached_property
    def extents(self) -> Floats:
        """The lowest and the highest offset of each vertex, (2, n, 3)."""
        offsets = self.offsets.astype(np.float32)
        return np.array([offsets.min(axis=0), offsets.max(axis=0)])[:, self.columns]


def fit_vat(
    motion: Sampler,
    loops: Sequence[LoopTimes],
    columns: Ints,
    anchors: Floats,
    placement: Floats,
    eye: Floats,
) -> BakedVat:
    """Fit a VAT to each column's `motion`. Error is measured on placement · (anchors + motion)."""
    count = len(anchors)
    most = min(max(_MOST_TEXELS // count, 64), MOST_TEXTURE_ROWS)
    budget = Budget(min(max(_CHEAP_TEXELS // count, 16), 2048), most)
    timing = Timing(loops, budget.longest_period)

    def placed(points: Floats) -> Floats:
        return transform_points(placement, anchors + points)

    def attempt(frames: int) -> tuple[Floats, Error]:
        frame_times = timing.frame_times(frames)[:-1]
        rows = np.concatenate([motion(t).astype(np.float32) for t in batches(frame_times, count)])

        def blended(times: Floats) -> Floats:
            frame, share = np.divmod(times * (frames / timing.period), 1)
            before = rows[frame.astype(np.intp) % frames]
            after = rows[(frame.astype(np.intp) + 1) % frames]
            return placed(before + (after - before) * share[:, None, None])

        times = timing.check_times(frames, max(_MOST_CHECKS // count, 256), seam=True)
        return rows, measure(lambda t: placed(motion(t)), blended, times, count, eye)

    rows, error = fit_frames(attempt, timing, budget, seam=True, allowance=0.6)
    # f16 is finest near zero, so count from the middle of each path, unless nothing is rounded.
    rest = np.zeros((count, 3), np.float32)
    if not np.array_equal(rows, halves(rows)):
        rest = (rows.min(axis=0) + rows.max(axis=0)) / 2
    return BakedVat(columns, rest, halves(rows - rest), timing, error.worst_times)
