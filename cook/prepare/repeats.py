"""Finding repetition in morph weights: within one track, and between the tracks of copies.

The spectrum proposes, and the keys decide: a proposal counts only if the mesh stays near its
source at every key and between them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.support.arrays import Array, Floats

_MOST_SAMPLES = 1 << 16
_BETWEEN_KEYS = (0.02, 0.5, 0.98)  # not on them, where rounding decides the side of a jump
_SUSPECTS = 16  # times at which every vertex is looked at
_SIGNATURE_BINS = 64


class Gap(NamedTuple):
    """How far one playing of morph targets strays from another."""

    metres: float = 0
    worst_times: tuple[float, ...] = ()


class WeightMatcher:
    """Compares weight tracks by what they do to some (targets, n, 3) offsets."""

    def __init__(self, targets: Floats) -> None:
        self._targets = targets.reshape(len(targets), -1)
        self._reach = np.sqrt(np.square(targets).sum(axis=2).max(axis=1))

    def gap(self, track: Track, other: Track, offset: float = 0) -> Gap:
        """Measure `other`, played `offset` seconds ahead, against one whole loop of `track`."""
        keys = np.unique(np.clip([0, *track.times, track.loop], 0, track.loop))
        times = (keys[:-1, None] + np.diff(keys)[:, None] * _BETWEEN_KEYS).ravel()
        errors = other.sample(times + offset) - track.sample(times)
        suspects = np.argsort(-np.abs(errors) @ self._reach, kind="stable")[:_SUSPECTS]
        moved = (errors[suspects] @ self._targets).reshape(len(suspects), -1, 3)
        metres = np.sqrt(np.square(moved).sum(axis=2).max(axis=1))
        return Gap(float(metres.max()), tuple(times[suspects[np.argsort(-metres)[:4]]].tolist()))

    def shortest_loop(self, track: Track, allowed: float) -> Track:
        """Cut a track that plays the same motion several times down to one of them."""
        power = np.square(np.abs(self._spectrum(track, _sample_count(track)))).sum(axis=1)
        # What repeats k times has only frequencies that k divides.
        strongest = 1 + int(power[1:].argmax())
        for repeats in range(strongest, 1, -1):
            if strongest % repeats == 0 and power[::repeats][1:].sum() > 0.9 * power[1:].sum():
                once = replace(track, loop=track.loop / repeats)
                if self.gap(track, once).metres <= allowed:
                    return once
        return track

    def signature(self, track: Track) -> Floats:
        """Return numbers that two tracks share if one is the other played from another start."""
        spectrum = np.abs(self._spectrum(track, max(_sample_count(track), 2 * _SIGNATURE_BINS)))
        return np.sqrt(np.add.reduceat(np.square(spectrum), np.arange(_SIGNATURE_BINS))).ravel()

    def offset(self, track: Track, leader: Track) -> float:
        """Return how many seconds ahead to play `leader`, so that it comes nearest to `track`."""
        count = max(_sample_count(track), _sample_count(leader))
        cross = (self._spectrum(leader, count) * self._spectrum(track, count).conj()).sum(axis=1)
        cross[0] = 0
        match = np.fft.irfft(cross, 2 * count)
        peak = int(match.argmax())
        before, top, after = match.take([peak - 1, peak, peak + 1], mode="wrap")
        nudge = (after - before) / (2 * max(2 * top - before - after, 1e-300))
        found = (peak + nudge) / len(match) * leader.loop
        # A whole number of keys is exact, which steps need.
        times, key = np.asarray(leader.times, float), float(track.times[len(track.times) // 2])
        on_key = times[np.abs(times - (key + found) % leader.loop).argmin()] - key
        offsets = (float(each % leader.loop) for each in (on_key, found))
        return min(offsets, key=lambda each: self.gap(track, leader, each).metres)

    def _spectrum(self, track: Track, count: int) -> Array:
        """Return each target's spectrum over one loop, in metres: (frequencies, targets)."""
        times = (np.arange(count) + 0.5) * (track.loop / count)
        return np.fft.rfft(track.sample(times) * self._reach, axis=0, norm="forward")


def _sample_count(track: Track) -> int:
    keys = np.count_nonzero(track.times <= track.loop)
    return min(max(1 << int(4 * keys).bit_length(), 64), _MOST_SAMPLES)
