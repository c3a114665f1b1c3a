"""When things happen in a motion: its period, its keys and its jumps, and where frames go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Bools, Floats
from hslview.formats.tolerance import FRAME

INSTANT = 1e-7  # seconds; enough to stand on one side of a jump
_F32_SLACK = 2.5e-7  # two times that were one before they were stored as f32 differ by this share
_KEY_SLACK = 5e-5  # seconds; some exporters print times with six digits
_LONGEST_GUESS = 600  # seconds, for loops that never meet
_MOST_KEYS = 1_000_000
_KEY_RATES = (24, 25, 30, 50, 60, 120)


@dataclass(frozen=True, eq=False)
class LoopTimes:
    """One loop's times. A jump at `loop` is one-way motion that starts over."""

    loop: float
    keys: Floats
    jumps: Floats

    @classmethod
    def of_track(cls, track: Track) -> "LoopTimes":
        times = np.asarray(track.times, np.float64)
        return cls(track.loop, times[(times >= 0) & (times <= track.loop)], track.loop_jumps)

    @classmethod
    def of_vat(cls, vat: Vat) -> "LoopTimes":
        keys = (np.arange(vat.frames) / vat.frames_per_second - vat.time_offset) % vat.loop
        return cls(vat.loop, keys, np.empty(0))


def common_period(loops: Sequence[float], longest: float) -> tuple[float, bool]:
    """The shortest time that all loops fill, and True; or the time they most nearly fill."""
    lengths = np.unique(loops)
    count = int(np.clip(longest // lengths[-1], 1, 10_000))
    periods = lengths[-1] * np.arange(1, count + 1)
    turns = periods[:, None] / lengths
    drift = (np.abs(turns - np.round(turns)) / turns).max(axis=1)
    if (drift <= _F32_SLACK).any():
        return float(periods[np.argmax(drift <= _F32_SLACK)]), True
    short = max(1, np.count_nonzero(periods <= _LONGEST_GUESS))
    return float(periods[np.argmin(drift[:short])]), False


def _some(times: Floats, count: int) -> Floats:
    if len(times) <= count:
        return times
    return np.random.default_rng(0).choice(times, count, replace=False)


class Timing:
    """Several loops laid over one period, which is at most `longest` seconds or one loop."""

    def __init__(self, beats: Sequence[LoopTimes], longest: float) -> None:
        self.loops = sorted({beat.loop for beat in beats})
        self.period, self.closes = common_period(self.loops, longest)
        self._slack = min(_KEY_SLACK, 1e-4 * self.period) + _F32_SLACK * self.period
        self.keys = self._repeated([(beat.loop, beat.keys) for beat in beats])
        jumps = self._repeated([(beat.loop, beat.jumps) for beat in beats])
        inner = jumps < self.period - self._slack
        self.jumps = jumps[inner]
        self.starts_over = not inner.all() or not self.closes

    def _repeated(self, lists: Sequence[tuple[float, Floats]]) -> Floats:
        laid = []
        for loop, times in {(loop, t.tobytes()): (loop, t) for loop, t in lists}.values():
            turns = min(math.ceil(self.period / loop), _MOST_KEYS // max(len(times), 1) + 1)
            laid.append((np.arange(turns)[:, None] * loop + times).ravel())
        times = np.unique(np.concatenate(laid))
        return times[times <= self.period + self._slack]

    @cached_property
    def grid(self) -> int:
        """The fewest frames that put one on every key, or 1 if no sensible number does."""
        gaps = np.diff(np.concatenate([[0], self.keys, [self.period]]))
        shortest = gaps[gaps > 4 * self._slack].min(initial=self.period)
        for rate in (*_KEY_RATES, *(np.arange(1, 13) / shortest)):
            frames = max(1, round(self.period * rate))
            places = self.keys * (frames / self.period)
            if np.abs(places - np.round(places)).max(initial=0) <= self._slack * rate:
                return frames // int(np.gcd.reduce(np.round(places).astype(int), initial=frames))
        return 1

    def aligned(self, frames: float, most: int) -> int:
        """At least that many frames, on the keys if that costs at most twice as many."""
        on_keys = math.ceil(frames / self.grid) * self.grid
        if on_keys <= min(2 * frames, most):
            return on_keys
        if frames > most >= self.grid:
            return most // self.grid * self.grid
        return min(math.ceil(frames), most)

    def stored_rate(self, frames: int) -> float:
        """As f32. With jumps it is rounded up, so that at the time of one the clip has made it."""
        rate = np.float32(frames / self.period)
        if float(rate) < frames / self.period and (self.starts_over or len(self.jumps)):
            rate = np.nextafter(rate, np.float32(np.inf))
        return float(rate)

    def frame_times(self, frames: int) -> Floats:
        """Of frames 0 to `frames`. One on a jump shows what follows it, but the last does not."""
        step = self.period / frames
        times = np.arange(frames + 1) * step
        nearest = np.round(self.jumps / step).astype(np.intp)
        on_frame = (np.abs(self.jumps - nearest * step) <= self._slack) & (nearest > 0)
        times[nearest[on_frame]] = self.jumps[on_frame] + INSTANT
        times[-1] = self.period - INSTANT - _F32_SLACK * self.period * (len(self.loops) > 1)
        return times

    def check_times(self, frames: int, most: int) -> Floats:
        """Where the error of that many frames peaks: on the keys, and at three places in a span.

        A straight line strays most from an arc halfway, and nlerp from slerp at 0.21 and 0.79.
        """
        spans = (np.arange(frames)[:, None] + (0.21, 0.5, 0.79)).ravel() * (self.period / frames)
        keys = self.keys[(self.keys > self._slack) & (self.keys < self.period - self._slack)]
        # Between two keys the error changes slowly, so a few of the spans there speak for all.
        enough = min(most, 200 + 6 * len(keys))
        return np.concatenate([_some(spans, enough), _some(keys, most // 2)])

    def smeared(self, times: Floats, frames: int, *, seam: bool) -> Bools:
        """Which times lie in a span that blends across a jump, or with `seam` back to the start."""
        step = self.period / frames
        jumps = np.append(self.jumps, [self.period] if seam and self.starts_over else [])
        if step > FRAME * 1.001 or not len(jumps):
            return np.zeros(len(times), bool)
        spans = np.floor((jumps - self._slack) / step)
        local = times % self.period
        before, after = (np.floor((local + edge) / step) for edge in (-self._slack, self._slack))
        return np.isin(before, spans) | np.isin(after, spans)
