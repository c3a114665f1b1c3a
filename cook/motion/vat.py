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

TEXEL_BYTES = 8 * 4 / 3  # four f16, and the mips
FREE_TEXELS = 25_000  # up to here, a VAT keeps a frame for each key
MODEST_TEXELS = 100_000  # up to here, no VAT counts as far larger than its source
_CHEAP_TEXELS, _MOST_TEXELS = 500_000, 6_000_000
_HOPELESS = 4  # times the tolerance: more frames are needed, and measuring on would only say so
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

    @property
    def frames(self) -> int:
        return len(self.offsets)

    def clear_of_jumps(self, times: Floats) -> Floats:
        """Drop the times between two frames that blend across a jump."""
        ahead = self.timing.clear_of_jumps(times + self.time_offset, self.frames, seam=True)
        return ahead - self.time_offset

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
    most_texels: int | None = None,
) -> BakedVat | None:
    """Fit a VAT to each column's `motion`. Error is measured on placement · (anchors + motion).

    Return None if `most_texels` are given and do not suffice.
    """
    count = len(anchors)
    most = min(max(_MOST_TEXELS // count, 64), MOST_TEXTURE_ROWS)
    cheap = min(max(_CHEAP_TEXELS // count, 16), 2048)
    budget = Budget(cheap, most, free=max(FREE_TEXELS // count, 8))
    timing = Timing(loops, budget.longest_period)
    if most_texels is not None:
        if most_texels < 2 * count:
            return None
        most = min(most, most_texels // count)
        budget = budget._replace(cheap=min(cheap, most), most=most)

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
        return rows, measure(lambda t: placed(motion(t)), blended, times, count, eye, _HOPELESS)

    rows, error = fit_frames(attempt, timing, budget, seam=True, allowance=0.6)
    if most_texels is not None and not error.meets_aim:
        return None
    # f16 is finest near zero, so count from the middle of each path, unless nothing is rounded.
    rest = np.zeros((count, 3), np.float32)
    if not np.array_equal(rows, halves(rows)):
        rest = (rows.min(axis=0) + rows.max(axis=0)) / 2
    return BakedVat(columns, rest, halves(rows - rest), timing, error.worst_times)
