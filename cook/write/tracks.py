"""Baking UV and tint tracks into the key texture whose layout surface.vert describes."""

from typing import NamedTuple

import numpy as np

from hslview.cook.motion.timing import INSTANT, LoopTimes, Timing
from hslview.formats import tolerance
from hslview.formats.animation import Track
from hslview.formats.headset import MOST_TEXTURE_ROWS
from hslview.formats.support.arrays import Floats, halves

_STILL_UV = np.array([1.0, 0, 0, 0, 1, 0])


class Spans(NamedTuple):
    ends: Floats  # (spans, 2, width): the value as each span begins and as it ends
    loop: float
    loss: float = 0  # the largest error, as a share of the tolerance


class Keys(NamedTuple):
    texels: Floats  # (rows, 10, 4) f16
    timing: tuple[float, float, float, float]
    loss: float


def bake_keys(uv: Track | None, tint: Track | None, uv_allowed: Floats, reach: float) -> Keys:
    """Bake moving tracks into a key texture. `reach` is the largest UV that they transform."""
    allowed = np.outer(uv_allowed, 1 / np.array([reach, reach, 1])).ravel()
    moves = _of_loop(uv, allowed) if uv else Spans(np.tile(_STILL_UV, (1, 2, 1)), 1)
    tints = _of_loop(tint, np.full(4, tolerance.TINT)) if tint else Spans(np.ones((1, 2, 4)), 1)
    texels = np.zeros((max(len(moves.ends), len(tints.ends)), 10, 4), np.float16)
    rows = moves.ends.reshape(-1, 4, 3)
    texels[: len(rows), :4, :3] = halves(rows)
    texels[: len(rows), 4:8, :3] = halves(rows - halves(rows))
    texels[: len(tints.ends), 8:] = halves(tints.ends)
    timing = (len(moves.ends), 1 / moves.loop, len(tints.ends), 1 / tints.loop)
    return Keys(texels, timing, max(moves.loss, tints.loss))


def _of_loop(track: Track, allowed: Floats) -> Spans:
    timing = Timing([LoopTimes.of_track(track)], track.loop)
    return fit_spans(track, timing, allowed, MOST_TEXTURE_ROWS)


def fit_spans(track: Track, timing: Timing, allowed: Floats, most: int) -> Spans:
    """Cut a track into at most so many equal spans, enough to stay well within `allowed`."""
    count = min(timing.grid, most)
    if timing.grid == 1 and len(timing.jumps):
        count = timing.aligned(240 * track.loop, most)
    while True:
        spans = _sampled(track, timing, count, allowed)
        more = timing.aligned(2 * count, most)
        if spans.loss <= 0.25 or more <= count:
            return spans
        count = more


def _sampled(track: Track, timing: Timing, count: int, allowed: Floats) -> Spans:
    edges = timing.frame_times(count)
    ends = track.sample(np.stack([edges[:-1], edges[1:] - 2 * INSTANT], axis=1))
    times = timing.check_times(count, 100_000, seam=False)
    times = times[~np.isin(times, timing.jumps)]
    span, share = np.divmod(times * (count / track.loop), 1)
    start, end = ends[span.astype(np.intp)].swapaxes(0, 1)
    error = np.abs(start + (end - start) * share[:, None] - track.sample(times))
    return Spans(ends, track.loop, float((error / allowed).max(initial=0)))
