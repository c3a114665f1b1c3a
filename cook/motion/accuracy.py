"""Measuring how far a cook strays, and finding the number of frames at which it is near enough."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from hslview.cook.motion.timing import Timing
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import NEAR_POSITION, position_tolerance

AIM = NEAR_POSITION / 2  # metres
LATER = 600  # seconds in, where rounded rates and loops that never meet have had time to show
_POINTS_AT_ONCE = 250_000
_HIGHEST_RATE = 50_000
_SMEAR_RATES = (240, 120, 60)  # frames a second where there are jumps, best first

Fit = TypeVar("Fit")
Sampler = Callable[[Floats], Floats]  # (t,) seconds to (t, n, 3) positions


@dataclass(frozen=True)
class Error:
    metres: float = 0
    share: float = 0  # the largest share of the tolerance, which grows with distance
    time: float = 0  # of that share
    suspects: tuple[float, ...] = ()  # the times that came out worst

    @property
    def meets_aim(self) -> bool:
        return self.share <= 0.5


EXACT = Error()


class Budget(NamedTuple):
    """Frames: how many are spent freely on the last millimetre, and how many at the very most."""

    cheap: int
    most: int

    @property
    def longest_period(self) -> float:
        return self.most / _SMEAR_RATES[-1]


def batches(times: Floats, points: int) -> Iterator[Floats]:
    size = max(1, _POINTS_AT_ONCE // points)
    return (times[start : start + size] for start in range(0, len(times), size))


def measure(truth: Sampler, cooked: Sampler, times: Floats, points: int, eye: Floats) -> Error:
    if not len(times):
        return EXACT
    metres, shares = [], []
    for batch in batches(times, points):
        wanted = truth(batch)
        apart = cooked(batch) - wanted
        distance = np.sqrt(np.einsum("tni,tni->tn", apart, apart))
        metres.append(distance.max(axis=1))
        shares.append((distance / position_tolerance(wanted, eye)).max(axis=1))
    distance, share = np.concatenate(metres), np.concatenate(shares)
    worst = np.append(np.argsort(-share)[:8], np.argsort(-distance)[:4])
    suspects = tuple(times[worst].tolist())
    return Error(float(distance.max()), float(share.max()), suspects[0], suspects)


def fit_frames(
    attempt: Callable[[int], tuple[Fit, Error]],
    timing: Timing,
    budget: Budget,
    *,
    jumps: bool,
    allowance: float,
) -> tuple[Fit, Error]:
    """Add frames until the error is within `allowance` of the aim; the rest is left for rounding.

    The aim is 1 mm while frames are cheap, and after that half of the tolerance.
    """
    budget = budget._replace(most=min(budget.most, int(timing.period * _HIGHEST_RATE)))
    frames = _first_guess(timing, budget, jumps)
    while True:
        fit, error = attempt(frames)
        # Blending errs with the square of a frame's length.
        wanted = frames * math.sqrt(error.metres / (AIM * allowance))
        if wanted > budget.cheap:
            wanted = frames * math.sqrt(error.share / (0.5 * allowance))
        more = timing.aligned(min(max(1.05 * wanted, 1.3 * frames), 16 * frames), budget.most)
        if frames < timing.grid <= budget.most:
            more = min(more, timing.grid)  # a frame on each key may be exact
        if wanted <= frames or more <= frames:
            return fit, error
        frames = more


def _first_guess(timing: Timing, budget: Budget, jumps: bool) -> int:
    frames = float(min(max(timing.grid, len(timing.keys) - 1, 4), budget.cheap))
    if jumps:
        counts = [timing.period * rate for rate in _SMEAR_RATES]
        frames = max(frames, next((n for n in counts if n <= budget.cheap), counts[-1]) - 1e-3)
    return timing.aligned(frames, budget.most)
