"""Morph targets and their weights, stored as they are for our own shader to blend."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.cook.motion.accuracy import AIM
from hslview.cook.motion.timing import Timing
from hslview.cook.write.tracks import fit_spans
from hslview.formats.animation import Track
from hslview.formats.reading.limits import MORPH_TARGETS
from hslview.formats.support.arrays import Floats, Ints, halves

_MOST_WEIGHTS = 1_000_000  # spans × targets
_ROUNDING_SHARE = 0.4  # of the allowed error, that rounding the targets to f16 may take


@dataclass(frozen=True, eq=False)
class BakedMorph:
    columns: Ints  # (n,): the column of each vertex
    targets: Floats  # (targets, columns, 3) f16; shared by identity
    # (spans, targets, 4) f16: the weight as a span begins, what f16 rounded away from that, and
    # the same two as it ends.
    weights: Floats
    timing: Timing
    worst_times: tuple[float, ...] = ()

    @property
    def frames(self) -> int:
        return len(self.weights)

    @property
    def loops_per_second(self) -> float:
        return float(np.float32(1 / self.timing.period))

    @cached_property
    def _ends(self) -> Floats:
        """The weights at both ends of each span, (spans, 2, targets)."""
        return (self.weights[..., ::2].astype(float) + self.weights[..., 1::2]).swapaxes(1, 2)

    def offsets_at(self, times: Floats) -> Floats:
        span, share = np.divmod(times * self.loops_per_second % 1 * self.frames, 1)
        start, end = self._ends[span.astype(np.intp) % self.frames].swapaxes(0, 1)
        weights = start + (end - start) * share[:, None]
        return np.tensordot(weights, self.targets.astype(float), 1)[:, self.columns]

    def clear_of_jumps(self, times: Floats) -> Floats:
        """Drop the times in a span that blends across a jump. One on a span's edge is sharp."""
        return self.timing.clear_of_jumps(times, self.frames, seam=False)

    @cached_property
    def extents(self) -> Floats:
        """The lowest and the highest offset of each vertex, (2, n, 3)."""
        weights = self._ends.reshape(-1, len(self.targets))
        return morph_extents(weights, self.targets)[:, self.columns]


def morph_extents(weights: Floats, targets: Floats) -> Floats:
    """Bound the offsets that (times, targets) weights give: (2, n, 3), lowest and highest."""
    targets, bounds = targets.astype(np.float32), []
    for signed in (-targets, targets):
        forward, backward = signed.clip(0), (-signed).clip(0)
        all_at_once = np.tensordot(weights.max(axis=0), forward, 1)
        all_at_once -= np.tensordot(weights.min(axis=0), backward, 1)
        # Tighter where the targets take turns, as the frames of a flipbook do.
        in_turn = weights.clip(0).sum(axis=1).max() * forward.max(axis=0)
        in_turn += (-weights).clip(0).sum(axis=1).max() * backward.max(axis=0)
        bounds.append(np.minimum(all_at_once, in_turn))
    return np.array([-bounds[0], bounds[1]])


class MorphBaker:
    """Bakes tracks for one set of (targets, columns, 3) offsets, which they all share."""

    def __init__(self, targets: Floats, columns: Ints, tracks: list[Track], allowed: float) -> None:
        """`allowed` is the error that a vertex may have, in the units of `targets`."""
        self._columns = columns
        reach = np.linalg.norm(targets, axis=2).max(axis=1)
        pulls = np.any([each.values.any(axis=0) for each in tracks], axis=0)
        pulls |= any(each.tangents is not None for each in tracks)
        # The source target whose weight each stored one takes.
        self._origins = np.flatnonzero(pulls * reach) if (pulls * reach).any() else np.arange(1)
        self._allowed = 2 * min(allowed, 4 * AIM) / np.maximum(len(self._origins) * reach, 1e-9)
        exact = targets[self._origins]
        self._targets = halves(exact)

        lost = exact - self._targets
        some = [each.values[:: math.ceil(len(each.values) / 16)] for each in tracks[:4]]
        moved = np.tensordot(np.concatenate(some)[:, self._origins], lost, 1)
        coarse = np.linalg.norm(moved, axis=2).max() > _ROUNDING_SHARE * allowed
        if coarse and 2 * len(exact) <= MORPH_TARGETS.most:
            # What f16 rounds away becomes targets of its own, under the same weights.
            self._targets = np.concatenate([self._targets, halves(lost)])
            self._origins = np.tile(self._origins, 2)

    def bake(self, track: Track, timing: Timing, worst_times: tuple[float, ...]) -> BakedMorph:
        most = _MOST_WEIGHTS // len(self._origins)
        ends = fit_spans(track, timing, self._allowed, most).ends[..., self._origins]
        # Where the motion is unbroken, a span ends on the very number that begins the next.
        following = np.roll(ends[:, 0], -1, axis=0)
        unbroken = np.abs(ends[:, 1] - following) <= self._allowed[self._origins] / 20
        ends[:, 1] = np.where(unbroken, following, ends[:, 1])
        rounded = halves(ends)
        weights = np.stack([rounded, halves(ends - rounded)], axis=-1)
        weights = weights.swapaxes(1, 2).reshape(len(ends), -1, 4)
        return BakedMorph(self._columns, self._targets, weights, timing, worst_times)
