"""Measuring a cooked motion's error, and finding how many frames bring it within the aim."""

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
_JUMP_RATES = (240, 120, 60)  # frames a second where there are jumps, best first
_ALIGNING = 1.2  # times as many costly frames are worth it, to have one on each key

Fit = TypeVar("Fit")
Sampler = Callable[[Floats], Floats]  # (t,) seconds to (t, n, 3) positions


@dataclass(frozen=True)
class Error:
    metres: float = 0
    share: float = 0  # the largest share of the tolerance, which grows with distance
    time: float = 0  # when that share is reached
    worst_times: tuple[float, ...] = ()  # the times that came out worst

    @property
    def meets_aim(self) -> bool:
        return self.share <= 0.5


EXACT = Error()


class Budget(NamedTuple):
    """Frame counts: up to `cheap` are spent to reach 1 mm, and never more than `most`.

    Up to `free` are spent on a frame for each key, without asking whether fewer would do.
    """

    cheap: int
    most: int
    free: float = math.inf

    @property
    def longest_period(self) -> float:
        return self.most / _JUMP_RATES[-1]


def batches(times: Floats, points: int) -> Iterator[Floats]:
    size = max(1, _POINTS_AT_ONCE // points)
    return (times[start : start + size] for start in range(0, len(times), size))


def measure(
    truth: Sampler,
    cooked: Sampler,
    times: Floats,
    points: int,
    eye: Floats,
    hopeless: float = math.inf,
) -> Error:
    """Measure at these times, but stop early at a `hopeless` share of the tolerance."""
    if not len(times):
        return EXACT
    metres, shares = [], []
    for batch in batches(times, points):
        wanted = truth(batch)
        apart = cooked(batch) - wanted
        distance = np.sqrt(np.einsum("tni,tni->tn", apart, apart))
        metres.append(distance.max(axis=1))
        shares.append((distance / position_tolerance(wanted, eye)).max(axis=1))
        if shares[-1].max() > hopeless:
            break
    distance, share = np.concatenate(metres), np.concatenate(shares)
    worst = np.append(np.argsort(-share)[:8], np.argsort(-distance)[:4])
    worst_times = tuple(times[worst].tolist())
    return Error(float(distance.max()), float(share.max()), worst_times[0], worst_times)


def fit_frames(
    attempt: Callable[[int], tuple[Fit, Error]],
    timing: Timing,
    budget: Budget,
    *,
    seam: bool,
    allowance: float,
) -> tuple[Fit, Error]:
    """Add frames until the error is within `allowance` of the aim; the rest is left for rounding.

    The aim is 1 mm while frames are cheap, and after that half of the tolerance. `seam` says that
    the last frame blends into the first, as in a VAT.
    """
    budget = budget._replace(most=min(budget.most, int(timing.period * _HIGHEST_RATE)))

    def aligned(frames: float) -> int:
        affordable = max(budget.free, math.ceil(_ALIGNING * frames))
        return timing.aligned(frames, int(min(budget.most, affordable)))

    guess = float(min(max(timing.grid, len(timing.keys) - 1, 4), budget.cheap, budget.free))
    if len(timing.blended_jumps(seam)):
        counts = [timing.period * rate for rate in _JUMP_RATES]
        guess = max(guess, next((n for n in counts if n <= budget.cheap), counts[-1]) - 1e-3)
    frames = aligned(guess)
    while True:
        fit, error = attempt(frames)
        # Blending errs with the square of a frame's length.
        wanted = frames * math.sqrt(error.metres / (AIM * allowance))
        if wanted > budget.cheap:
            wanted = frames * math.sqrt(error.share / (0.5 * allowance))
        more = aligned(min(max(1.05 * wanted, 1.3 * frames), 16 * frames))
        if frames < timing.grid <= budget.most:
            more = min(more, timing.grid)  # a frame on each key may be exact
        if wanted <= frames or more <= frames:
            return fit, error
        frames = more
