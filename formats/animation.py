"""Keyframe tracks, and sampling many of them at many times in one step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal

import numpy as np

from hslview.formats.support.arrays import Floats, Ints


class Interpolation(StrEnum):
    STEP = "step"
    LINEAR = "linear"
    CUBIC = "cubic"  # Hermite, with `Track.tangents`
    SLERP = "slerp"  # quaternions at constant speed along the short arc (glTF)
    NLERP = "nlerp"  # quaternions blended linearly along the short arc (OPA, ACL)


@dataclass(eq=False, kw_only=True)
class Track:
    """A value over time. It is sampled at `time mod loop`, and holds beyond its first and last key.

    Two keys at one time make a jump. A track that blends back to its start ends with that key.
    """

    times: Floats  # (k,) seconds, never falling
    values: Floats  # (k, width)
    loop: float  # seconds; 0 holds the first key
    interpolation: Interpolation = Interpolation.LINEAR
    tangents: Floats | None = None  # (k, 2, width): in and out, per second

    @cached_property
    def moves(self) -> bool:
        sloped = self.tangents is not None and len(self.times) > 1 and self.tangents.any()
        return self.loop > 0 and bool(sloped or (self.values != self.values[0]).any())

    def sample(self, times: float | Floats) -> Floats:
        """The value at each time, as (…, width). Quaternions are not normalised."""
        return TrackSet([self]).sample(times)[..., 0, :]

    def jumps(self) -> Floats:
        """The times within one loop at which the value changes at once, the seam left out."""
        changes = (self.values[1:] != self.values[:-1]).any(axis=1)
        if self.interpolation is not Interpolation.STEP:
            changes &= self.times[1:] == self.times[:-1]
        return self.times[1:][changes]

    @cached_property
    def loop_jumps(self) -> Floats:
        """The times in (0, loop] at which playback jumps: `loop` too, if it starts over there."""
        jumps = np.asarray(self.jumps(), np.float64)
        jumps = jumps[(jumps > 0) & (jumps < self.loop)]
        first, last = self.sample(np.array([0, np.nextafter(float(self.loop), 0)]))
        gap = np.abs(last - first).max()
        if len(first) == 4 and self.interpolation not in (Interpolation.STEP, Interpolation.LINEAR):
            gap = min(gap, np.abs(last + first).max())  # q and −q are one rotation
        return np.append(jumps, self.loop) if gap > 1e-5 * max(1, np.abs(first).max()) else jumps


@dataclass(eq=False)
class Channel:
    """Drives one property of a node. A `matrix` track holds 16 values, row by row."""

    node: int
    target: Literal["translation", "rotation", "scale", "matrix"]
    track: Track


@dataclass(eq=False, kw_only=True)
class Clip:
    """All playing clips run at once. Where two drive one property, the later wins."""

    name: str
    channels: list[Channel] = field(default_factory=list)
    playing: bool = True


class TrackSet:
    """Tracks of one width, packed so that sampling them all costs a few array operations."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._shape = (len(tracks), tracks[0].values.shape[1])
        members: dict[Interpolation, list[int]] = {}
        for index, track in enumerate(tracks):
            members.setdefault(track.interpolation, []).append(index)
        self._groups = [
            (np.array(indices), _Group([tracks[index] for index in indices]))
            for indices in members.values()
        ]

    def sample(self, times: float | Floats) -> Floats:
        """Return every track's value at each time, (…, tracks, width)."""
        clock = np.asarray(times, np.float64)[..., None]
        if len(self._groups) == 1:
            return self._groups[0][1].sample(clock)
        values = np.empty((*clock.shape[:-1], *self._shape))
        for indices, group in self._groups:
            values[..., indices, :] = group.sample(clock)
        return values


class _Timelines:
    """The distinct key times of some tracks, laid end to end so that one search serves all."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        known: dict[tuple[bytes, float], int] = {}
        lines: list[Floats] = []
        self.of_track = np.empty(len(tracks), np.intp)
        for index, track in enumerate(tracks):
            times = np.asarray(track.times, np.float64)
            line = known.setdefault((times.tobytes(), track.loop), len(lines))
            if line == len(lines):
                lines.append(times)
            self.of_track[index] = line
        counts = np.array([len(line) for line in lines])
        self._loops = np.array([loop if loop > 0 else 1e-30 for _, loop in known])
        self._times = np.concatenate(lines)
        self._last = np.cumsum(counts) - 1
        self._first = self._last - counts + 1
        self._begins, self._ends = self._times[self._first], self._times[self._last]
        # Complex numbers sort by their real part first. With the line's number there and the
        # time in the imaginary part, no offset is added to a time and no precision is lost.
        self._numbers = np.arange(len(lines))
        self._keys = np.repeat(self._numbers, counts) + 1j * self._times

    def locate(self, clock: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """Return each track's keys before and after, the blend factor, and the seconds between."""
        local = np.minimum(np.maximum(clock % self._loops, self._begins), self._ends)
        before = self._keys.searchsorted(self._numbers + 1j * local, side="right") - 1
        after = np.minimum(before + 1, self._last)
        span = self._times[after] - self._times[before]
        share = (local - self._times[before]) / np.where(span > 0, span, 1)
        return (
            (before - self._first).take(self.of_track, axis=-1),
            (after - self._first).take(self.of_track, axis=-1),
            share.take(self.of_track, axis=-1)[..., None],
            span.take(self.of_track, axis=-1)[..., None],
        )


class _Group:
    """Tracks that share an interpolation."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._interpolation = tracks[0].interpolation
        self._timelines = _Timelines(tracks)
        self._starts = np.cumsum([0, *(len(track.times) for track in tracks[:-1])])
        self._values = np.concatenate([track.values for track in tracks])
        tangents = [track.tangents for track in tracks if track.tangents is not None]
        self._tangents = np.concatenate(tangents) if tangents else np.empty(0)

    def sample(self, clock: Floats) -> Floats:
        before, after, s, span = self._timelines.locate(clock)
        before, after = before + self._starts, after + self._starts
        a = self._values.take(before, axis=0).astype(np.float64)
        b = self._values.take(after, axis=0).astype(np.float64)
        match self._interpolation:
            case Interpolation.STEP:
                return a
            case Interpolation.LINEAR:
                return a + (b - a) * s
            case Interpolation.CUBIC:
                leaving, arriving = self._tangents[before, 1], self._tangents[after, 0]
                slopes = span * s * (1 - s) * (leaving * (1 - s) - arriving * s)
                return a + (b - a) * (s * s * (3 - 2 * s)) + slopes
        cosine = np.einsum("...i,...i->...", a, b)[..., None]
        from_a, from_b = 1 - s, s
        if self._interpolation is Interpolation.SLERP:
            angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-6)
            sine = np.sin(angle)
            from_a, from_b = np.sin(from_a * angle) / sine, np.sin(from_b * angle) / sine
        return a * from_a + b * np.copysign(from_b, cosine)
