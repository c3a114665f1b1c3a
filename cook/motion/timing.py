"""When things happen in a motion: its period, its keys and its jumps, and where frames go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import FRAME

INSTANT = 1e-7  # seconds; enough to stand on one side of a jump
_F32_SLACK = 2.5e-7  # two times that were one before they were stored as f32 differ by this share
_KEY_SLACK = 5e-5  # seconds; some exporters print times with six digits
_LONGEST_GUESS = 600  # seconds, for loops that never meet
_MOST_KEYS = 1_000_000
_KEY_RATES = (24, 25, 30, 50, 60, 120)


@dataclass(frozen=True, eq=False)
class LoopTimes:
    """The key and jump times of one loop. A jump at `length` is motion that starts over."""

    length: float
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

    def cut(self, length: float) -> "LoopTimes":
        """Return the first `length` seconds of a loop that repeats so soon."""
        end = length + _KEY_SLACK
        keys, jumps = (np.minimum(each[each <= end], length) for each in (self.keys, self.jumps))
        return LoopTimes(length, keys, jumps)


def common_period(loops: Sequence[float], longest: float) -> tuple[float, bool]:
    """Return the loops' least common multiple and True, or else the nearest miss and False."""
    lengths = np.unique(loops)
    count = int(np.clip(longest // lengths[-1], 1, 10_000))
    periods = lengths[-1] * np.arange(1, count + 1)
    turns = periods[:, None] / lengths
    drift = (np.abs(turns - np.round(turns)) / turns).max(axis=1)
    if (drift <= _F32_SLACK).any():
        return float(periods[np.argmax(drift <= _F32_SLACK)]), True
    short = max(1, np.count_nonzero(periods <= _LONGEST_GUESS))
    return float(periods[np.argmin(drift[:short])]), False


def _random_subset(times: Floats, count: int) -> Floats:
    if len(times) <= count:
        return times
    return np.random.default_rng(0).choice(times, count, replace=False)


@dataclass(eq=False, init=False)
class Timing:
    """The keys and jumps of several loops over their common period, of at most `longest` s."""

    loops: list[float]
    period: float
    closes: bool  # whether the loops do meet at the period
    keys: Floats
    jumps: Floats  # before the period ends
    starts_over: bool  # whether there is a jump at its end

    def __init__(self, loops: Sequence[LoopTimes], longest: float) -> None:
        self.loops = sorted({each.length for each in loops})
        self.period, self.closes = common_period(self.loops, longest)
        self.keys = self._repeated([(each.length, each.keys) for each in loops])
        jumps = self._repeated([(each.length, each.jumps) for each in loops])
        inner = jumps < self.period - self._slack
        self.jumps = jumps[inner]
        self.starts_over = not inner.all() or not self.closes

    @property
    def _slack(self) -> float:
        return min(_KEY_SLACK, 1e-4 * self.period) + _F32_SLACK * self.period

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
        # Rounding makes the shortest gap too short, so count the steps in each gap first.
        even = np.round(gaps / shortest).sum() / self.period
        for rate in (*_KEY_RATES, even, *(np.arange(1, 13) / shortest)):
            frames = max(1, round(self.period * rate))
            places = self.keys * (frames / self.period)
            if np.abs(places - np.round(places)).max(initial=0) <= self._slack * rate:
                return frames // int(np.gcd.reduce(np.round(places).astype(int), initial=frames))
        return 1

    def aligned(self, frames: float, most: int) -> int:
        """Round a frame count up, so that frames fall on keys if that at most doubles it."""
        on_keys = math.ceil(frames / self.grid) * self.grid
        if on_keys <= min(2 * frames, most):
            return on_keys
        if frames > most >= self.grid:
            return most // self.grid * self.grid
        return min(math.ceil(frames), most)

    def stored_rate(self, frames: int) -> float:
        """Return the frame rate as f32, rounded up if there are jumps so that none comes late."""
        rate = np.float32(frames / self.period)
        if float(rate) < frames / self.period and (self.starts_over or len(self.jumps)):
            rate = np.nextafter(rate, np.float32(np.inf))
        return float(rate)

    def frame_times(self, frames: int) -> Floats:
        """Return when to sample frames 0 to `frames`: just after a jump, just before the end."""
        step = self.period / frames
        times = np.arange(frames + 1) * step
        nearest = np.round(self.jumps / step).astype(np.intp)
        on_frame = (np.abs(self.jumps - nearest * step) <= self._slack) & (nearest > 0)
        times[nearest[on_frame]] = self.jumps[on_frame] + INSTANT
        times[-1] = self.period - INSTANT - _F32_SLACK * self.period * (len(self.loops) > 1)
        return times

    def check_times(self, frames: int, most: int, *, seam: bool) -> Floats:
        """Return the times at which to measure error: the keys, and three places between frames.

        A straight line strays most from an arc halfway, and nlerp from slerp at 0.21 and 0.79.
        """
        spans = (np.arange(frames)[:, None] + (0.21, 0.5, 0.79)).ravel() * (self.period / frames)
        keys = self.keys[(self.keys > self._slack) & (self.keys < self.period - self._slack)]
        # Between two keys the error changes slowly, so a few of the spans there speak for all.
        enough = min(most, 200 + 6 * len(keys))
        times = np.concatenate([_random_subset(spans, enough), _random_subset(keys, most // 2)])
        return self.clear_of_jumps(times, frames, seam=seam)

    def blended_jumps(self, seam: bool) -> Floats:
        """Return the jumps that frames blend across. With `seam` the last blends into the first."""
        return np.append(self.jumps, [self.period] if seam and self.starts_over else [])

    def clear_of_jumps(self, times: Floats, frames: int, *, seam: bool) -> Floats:
        """Drop the times between two frames that blend across a jump, if that is brief enough."""
        step, jumps = self.period / frames, self.blended_jumps(seam)
        if step > FRAME * 1.001 or not len(jumps):
            return times
        spans = np.floor((jumps - self._slack) / step)
        local = times % self.period
        before, after = (np.floor((local + edge) / step) for edge in (-self._slack, self._slack))
        return times[~(np.isin(before, spans) | np.isin(after, spans))]
