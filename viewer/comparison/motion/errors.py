"""Measuring how far each cooked vertex is from its partner, over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.support.progress import Progress
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.motion.schedule import MatchTiming, schedules, timing_of
from hslview.viewer.comparison.side import Side, as_judged

_MOST_SAMPLES = 400
_WITNESSES = 12  # vertex pairs kept from among the worst, and as many again from all over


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
    """One result for each match, in order."""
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
        for ours, theirs in _Links(source, cooked, group).follow(times):
            done += 1
            progress("measuring motion", done, total)
            samples.append(_worst_of_each(ours, theirs, group, source.eye))
        table = np.array(samples)  # (times, 3, matches)
        for column, timing in enumerate(group):
            judged = ~timing.exempt(times)
            errors, tolerances, excess = table[judged, :, column].T
            motions[timing] = MotionErrors(timing, times[judged], errors, tolerances, excess)
        _keep_paths(source, cooked, [motions[t] for t in group if motions[t].at_fault], times)
    return [motions[timing] for timing in timings]


class _Links:
    """The vertex pairs of some matches, end to end."""

    def __init__(
        self, source: Side, cooked: Side, group: Sequence[MatchTiming], rows: Sequence[Ints] = ()
    ) -> None:
        """`rows` keeps only some pairs of each match."""
        self._source, self._cooked = source, cooked
        matches = [timing.match for timing in group]
        rows = rows or [np.arange(len(match.source_vertices)) for match in matches]
        chosen = list(zip(matches, rows, strict=True))
        self._ours = np.concatenate([match.source_vertices[some] for match, some in chosen])
        self._theirs = np.concatenate([match.cooked_vertices[some] for match, some in chosen])
        self._our_meshes = [match.source for match in matches]
        self._their_meshes = sorted({index for match in matches for index in match.cooked})

    def follow(self, times: Floats) -> Iterator[tuple[Floats, Floats]]:
        for time in times.tolist():
            ours = self._source.positions(time, self._our_meshes).take(self._ours, axis=0)
            theirs = self._cooked.positions(time, self._their_meshes).take(self._theirs, axis=0)
            yield ours, as_judged(ours, theirs, self._source.eye)


def _worst_of_each(
    ours: Floats, theirs: Floats, group: Sequence[MatchTiming], eye: Floats
) -> Floats:
    """(3, matches): the error, the tolerance and the excess, as in Motion."""
    counts = [len(timing.match.source_vertices) for timing in group]
    starts = np.cumsum([0, *counts[:-1]])
    errors, allowed = np.linalg.norm(theirs - ours, axis=1), position_tolerance(ours, eye)
    excess = errors / allowed
    worst = np.maximum.reduceat(excess, starts)
    at_worst = np.where(excess == np.repeat(worst, counts), allowed, np.inf)
    return np.array(
        [np.maximum.reduceat(errors, starts), np.minimum.reduceat(at_worst, starts), worst]
    )


def _keep_paths(source: Side, cooked: Side, faulty: Sequence[MotionErrors], times: Floats) -> None:
    if not faulty:
        return
    rows = [_witnesses(source, cooked, motion) for motion in faulty]
    links = _Links(source, cooked, [motion.timing for motion in faulty], rows)
    ours, theirs = np.array(list(links.follow(times)), float).swapaxes(0, 1)
    first = 0
    for motion, some in zip(faulty, rows, strict=True):
        judged, columns = np.isin(times, motion.times), slice(first, first + len(some))
        first = columns.stop
        vertices = motion.timing.match.source_vertices[some]
        motion.paths = Paths(vertices, ours[judged, columns], theirs[judged, columns])


def _witnesses(source: Side, cooked: Side, motion: MotionErrors) -> Ints:
    moment = motion.times[[motion.excess.argmax()]]
    ours, theirs = next(_Links(source, cooked, [motion.timing]).follow(moment))
    excess = np.linalg.norm(theirs - ours, axis=1) / position_tolerance(ours, source.eye)
    bad = np.flatnonzero(excess > excess.max() / 2)
    # Seeded, not evenly spaced: every n-th vertex of a grid lies on one line.
    random = np.random.default_rng(0)
    among_the_worst = random.permutation(bad)[:_WITNESSES]
    from_all_over = random.permutation(len(excess))[:_WITNESSES]
    return np.unique(np.concatenate([[excess.argmax()], among_the_worst, from_all_over]))
