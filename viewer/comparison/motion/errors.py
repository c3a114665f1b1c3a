"""Measuring how far each cooked vertex is from its partner, over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.support.progress import Progress
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.motion.keys import worst_keys
from hslview.viewer.comparison.motion.schedule import MatchTiming, schedules, timing_of
from hslview.viewer.comparison.side import Side, as_judged

_MOST_SAMPLES = 400
_WORTH_A_PROBE = 0.25  # of the tolerance
_SAMPLED_PAIRS = 12  # vertex pairs kept from among the worst, and as many again from all over


@dataclass(eq=False)
class Paths:
    """Where some vertices of a faulty mesh went, as evidence of the cause."""

    vertices: Ints  # in the source's numbering
    source: Floats  # (times, vertices, 3)
    cooked: Floats


@dataclass(eq=False)
class MotionErrors:
    timing: MatchTiming
    times: Floats  # without those that are exempt
    errors: Floats  # metres, the worst vertex's at each time
    tolerances: Floats  # of the vertex that is worst for its tolerance
    excess: Floats  # that vertex's error over its tolerance; above 1 is a fault
    excused: tuple[float, float] | None = None  # the worst time around a jump, and its error
    paths: Paths | None = None  # kept for a fault

    @property
    def at_fault(self) -> bool:
        return bool(self.excess.max() > 1)

    @property
    def worst(self) -> int:
        """The first sample that is as bad as any, to within rounding."""
        return int(np.argmax(self.errors >= self.errors.max() * 0.999))


def measure(
    source: Side, cooked: Side, matches: Sequence[Match], progress: Progress
) -> list[MotionErrors]:
    """Measure the vertex error of each match over time. Results are in the order of `matches`."""
    timings = [timing_of(match, source, cooked) for match in matches]
    moving = [
        t for t in timings if source.moves[t.match.source] or cooked.moves[t.match.cooked].any()
    ]
    plans = list(schedules(moving, _MOST_SAMPLES))
    if still := sorted(set(timings) - set(moving), key=lambda timing: timing.match.source):
        plans.append((still, np.zeros(1)))
    total, done = sum(len(times) for _, times in plans), 0
    motions: dict[MatchTiming, MotionErrors] = {}
    for group, times in plans:
        samples = []
        for expected, actual in _paired_positions(source, cooked, [t.match for t in group], times):
            done += 1
            progress("measuring motion", done, total)
            samples.append(_worst_of_each(expected, actual, group, source.eye))
        table = np.array(samples)  # (times, 3, matches)
        for column, timing in enumerate(group):
            samples_of_one = np.column_stack([times, table[:, :, column], timing.exempt(times)])
            motions[timing] = _motion_errors(
                timing, _with_worst_keys(source, cooked, timing, samples_of_one)
            )
        _keep_paths(source, cooked, [motions[t] for t in group if motions[t].at_fault], times)
    return [motions[timing] for timing in timings]


def _with_worst_keys(source: Side, cooked: Side, timing: MatchTiming, samples: Floats) -> Floats:
    """Add to the samples those keys that are worse than any of them.

    A sample is a row of time, error, tolerance, excess, and 1 if a jump excuses it.
    """
    if not timing.keys or timing.in_shader:
        return samples
    for excused, (time, excess) in enumerate(worst_keys(source, cooked, timing)):
        known = samples[samples[:, 4] == excused, 3].max(initial=0)
        if excess > min(max(_WORTH_A_PROBE, 1.05 * known), 1):
            (pair,) = _paired_positions(source, cooked, [timing.match], np.array([time]))
            measured = _worst_of_each(*pair, [timing], source.eye)[:, 0]
            samples = np.vstack([(time, *measured, excused), samples])
    return samples[np.unique(samples[:, 0], return_index=True)[1]]


def _motion_errors(timing: MatchTiming, samples: Floats) -> MotionErrors:
    excused = samples[:, 4] > 0
    times, errors, tolerances, excess = samples[~excused, :4].T
    motion = MotionErrors(timing, times, errors, tolerances, excess)
    if len(hidden := samples[excused & (samples[:, 3] > 1), :2]):
        time, error = hidden[np.argmax(hidden[:, 1] >= 0.999 * hidden[:, 1].max())]
        motion.excused = float(time), float(error)
    return motion


def _paired_positions(
    source: Side, cooked: Side, matches: Sequence[Match], times: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Yield for each time the source and cooked positions of the matches' vertices, end to end."""
    source_rows = np.concatenate([match.source_vertices for match in matches])
    cooked_rows = np.concatenate([match.cooked_vertices for match in matches])
    source_meshes = [match.source for match in matches]
    cooked_meshes = sorted({index for match in matches for index in match.cooked})
    for time in times.tolist():
        expected = source.positions(time, source_meshes).take(source_rows, axis=0)
        actual = cooked.positions(time, cooked_meshes).take(cooked_rows, axis=0)
        yield expected, as_judged(expected, actual, source.eye)


def _worst_of_each(
    expected: Floats, actual: Floats, group: Sequence[MatchTiming], eye: Floats
) -> Floats:
    """Return each match's worst error, tolerance and excess, (3, matches), as in MotionErrors."""
    counts = [len(timing.match.source_vertices) for timing in group]
    starts = np.cumsum([0, *counts[:-1]])
    errors, allowed = np.linalg.norm(actual - expected, axis=1), position_tolerance(expected, eye)
    excess = errors / allowed
    worst = np.maximum.reduceat(excess, starts)
    at_worst = np.where(excess == np.repeat(worst, counts), allowed, np.inf)
    return np.array(
        [np.maximum.reduceat(errors, starts), np.minimum.reduceat(at_worst, starts), worst]
    )


def _keep_paths(source: Side, cooked: Side, faulty: Sequence[MotionErrors], times: Floats) -> None:
    if not faulty:
        return
    samples = [_sample_pairs(source, cooked, motion) for motion in faulty]
    paths = np.array(list(_paired_positions(source, cooked, samples, times)), float).swapaxes(0, 1)
    ends = np.cumsum([len(sample.source_vertices) for sample in samples])
    for motion, sample, own in zip(faulty, samples, np.split(paths, ends[:-1], 2), strict=True):
        known = times
        if len(keys := np.setdiff1d(motion.times, times)):  # those that are this mesh's alone
            at_keys = np.array(list(_paired_positions(source, cooked, [sample], keys)))
            known, own = np.append(times, keys), np.hstack([own, at_keys.swapaxes(0, 1)])
        order = np.argsort(known)
        rows = order[np.searchsorted(known[order], motion.times)]
        motion.paths = Paths(sample.source_vertices, *own[:, rows])


def _sample_pairs(source: Side, cooked: Side, motion: MotionErrors) -> Match:
    """Cut a faulty match down to a few vertex pairs, the worst among them."""
    match, moment = motion.timing.match, motion.times[[motion.excess.argmax()]]
    expected, actual = next(_paired_positions(source, cooked, [match], moment))
    excess = np.linalg.norm(actual - expected, axis=1) / position_tolerance(expected, source.eye)
    bad = np.flatnonzero(excess > excess.max() / 2)
    # Seeded, not evenly spaced: every n-th vertex of a grid lies on one line.
    random = np.random.default_rng(0)
    among_the_worst = random.permutation(bad)[:_SAMPLED_PAIRS]
    from_all_over = random.permutation(len(excess))[:_SAMPLED_PAIRS]
    rows = np.unique(np.concatenate([[excess.argmax()], among_the_worst, from_all_over]))
    source_rows, cooked_rows = match.source_vertices[rows], match.cooked_vertices[rows]
    return replace(match, source_vertices=source_rows, cooked_vertices=cooked_rows)
