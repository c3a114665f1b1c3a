"""Naming why a mesh's vertices are in the wrong place.

Each possible cause predicts the cooked vertex paths from the source's. It is confirmed when that
prediction explains nearly all of the error.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hslview.formats.findings import Code, Finding
from hslview.formats.geometry.pose import used_slots
from hslview.formats.geometry.transforms import nearest_rotations
from hslview.formats.support.arrays import Bools, Floats
from hslview.formats.support.messages import listing
from hslview.formats.tolerance import FRAME, position_tolerance
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.motion.errors import MotionErrors
from hslview.viewer.comparison.side import Side

_UNEXPLAINED = 0.15  # the share of the error that a confirmed model may leave
_BRIEF = 0.25  # the share of its samples that a glitch may spoil
_TABLE_SAMPLES = 1024  # for each loop of the source
_SPEEDS = np.concatenate([np.arange(0.01, 4, 0.01), np.arange(4, 16.1, 0.02), -np.ones(1)])

Verdict = tuple[Code, str]

_COLLAPSED = (
    causes.COLLAPSED_SKIN,
    "is pulled into a point: check its palette, its weights and its joints' scale.",
)


def diagnose(source: Side, cooked: Side, motion: MotionErrors) -> list[Finding]:
    instance = source.instances[motion.timing.match.source]
    time, error = float(motion.times[motion.worst]), motion.errors[motion.worst]
    when = f" at {time:.2f} s" if len(motion.times) > 1 else ""
    extent = f"It is up to {format_length(error)} from the source{when}."
    return [
        code(f"{instance.name} {sentence} {extent}", instance, time)
        for code, sentence in _Diagnosis(source, cooked, motion).verdicts()
    ]


def excused_jumps(source: Side, motions: Sequence[MotionErrors]) -> Iterator[Finding]:
    """Say, in one finding, where the frame that a jump is allowed hides an error."""
    hidden = [
        (source.instances[motion.timing.match.source], *motion.excused)
        for motion in motions
        if motion.excused and not motion.at_fault
    ]
    if hidden:
        hidden.sort(key=lambda each: -each[2])
        words = [
            f"{each.name} by {format_length(error)} at {time:.2f} s" for each, time, error in hidden
        ]
        message = (
            "Where the source jumps, the cook takes up to a frame over it, which is not counted as "
            f"error. Within that frame it is off: {listing(words)}."
        )
        instance, time, _ = hidden[0]
        yield causes.JUMP_BLENDED(message, instance if len(hidden) == 1 else None, time)


def format_length(metres: float) -> str:
    return f"{metres * 1000:,.1f} mm" if metres < 1 else f"{metres:,.2f} m"


class _Diagnosis:
    def __init__(self, source: Side, cooked: Side, motion: MotionErrors) -> None:
        assert motion.paths
        self._source_side, self._motion, self._timing = source, motion, motion.timing
        self._partners = [cooked.instances[index] for index in motion.timing.match.cooked]
        self._cooked_side, self._skinned = cooked, any(each.skin for each in self._partners)
        self._vertices, self._times = motion.paths.vertices, motion.times
        self._source, self._cooked = motion.paths.source, motion.paths.cooked
        self._tolerance = float(np.median(position_tolerance(self._source, source.eye)))

    def verdicts(self) -> Iterator[Verdict]:
        if vat_faults := list(self._vat_faults()):
            yield from vat_faults
            return
        shift = (self._cooked[0] - self._source[0]).mean(axis=0)
        # Further off than any of its poses, so no fault of the clock alone put it there.
        astray = np.abs(shift).max() > np.ptp(self._source, axis=0).max()
        timing = (self._frozen, self._timing_fault)
        placing = (self._offset, self._scale, self._collapse)
        for test in (
            *placing,
            *(() if astray else timing),
            self._rotation,
            self._glitch,
            self._seam,
        ):
            if verdict := test():
                yield verdict
                return
        # Perhaps it is in the wrong place and has another fault as well.
        start = slice(1)
        misplaced = self._error(start) > self._tolerance
        if misplaced and self._explains(self._source[start] + shift, start):
            yield causes.OFFSET, f"starts {_shift_text(shift)}: check its transform and first key."
            self._cooked = self._cooked - shift
        if verdict := self._frozen() or self._timing_fault():
            yield verdict
            return
        if len(self._times) == 1:
            yield causes.WRONG_SHAPE, "has another shape: check how its vertices were converted."
        else:
            advice = "check its keys, their rate and its joints."
            yield causes.WRONG_MOTION, f"moves another way: {advice}"

    def _error(self, samples: slice = slice(None)) -> float:
        return _distance(self._cooked[samples], self._source[samples])

    def _explains(self, model: Floats, samples: slice = slice(None)) -> bool:
        error = self._error(samples)
        # Near the tolerance, the cook's own rounding is a large part of what remains.
        allowed = max(_UNEXPLAINED * error, min(self._tolerance, error) / 3)
        return _distance(self._cooked[samples], model) < allowed

    def _vat_faults(self) -> Iterator[Verdict]:
        for vat in (each.vat for each in self._partners if each.vat):
            if not 0 <= vat.first_row <= len(vat.offsets) - vat.frames:
                yield (
                    causes.VAT_TRACK,
                    f"plays track {int(vat.track)} of a VAT that has {max(vat.tracks, 1)}, counted "
                    "from 0, so it does not move: set instance.animTrackIndex.",
                )
                speed = self._timing.loop / vat.loop
                if abs(speed - 1) > 0.1:
                    yield (
                        causes.WRONG_SPEED,
                        f"would play at ×{speed:.3g} speed even on the right track: set "
                        "vat_AnimSkipFrames and animRateFactor.",
                    )
                return

    def _offset(self) -> Verdict | None:
        shift = (self._cooked - self._source).mean(axis=(0, 1))
        shifted = self._source + shift
        # A large offset explains most of any error, and must not hide a smaller fault.
        if self._explains(shifted) and _distance(self._cooked, shifted) < self._tolerance:
            return causes.OFFSET, f"is {_shift_text(shift)}: check its transform and its parents'."
        return None

    def _scale(self) -> Verdict | None:
        source, cooked = _centred(self._source), _centred(self._cooked)
        spread = (source * source).sum(axis=(0, 1))
        flat = spread < 1e-9 * spread.sum()  # an axis along which the mesh has no size
        if flat.all():
            return None
        uniform = np.full(3, (source * cooked).sum() / spread.sum())
        by_axis = np.where(flat, 1, (source * cooked).sum(axis=(0, 1)) / np.where(flat, 1, spread))
        for factors in (uniform, by_axis):
            resized = np.abs(factors - 1).max() * _distance(source, 0) > self._tolerance / 2
            smaller = min(_distance(cooked, source), _distance(cooked, 0))
            fits = _distance(cooked, source * factors) < _UNEXPLAINED * smaller
            if resized and fits and (factors.min() > 1e-3 or not self._skinned):
                sizes = ", ".join(dict.fromkeys(f"×{factor:.3g}" for factor in factors))
                return causes.WRONG_SCALE, f"is {sizes} its size: check units and inverse binds."
        return None

    def _collapse(self) -> Verdict | None:
        moment = self._motion.worst
        source, cooked = self._source[moment], self._cooked[moment]
        sizes = np.ptp(self._source, axis=1).max(axis=1)
        folds = sizes.min() < 0.05 * sizes[moment]
        if folds and np.ptp(self._cooked, axis=1).max() > sizes.max() / 2:
            return None  # both fold away and open, as a flipbook's cards do, but not in step
        errors = np.linalg.norm(cooked - source, axis=1)
        bad = errors > errors.max() / 2
        for some in (bad, np.ones_like(bad)):
            size = np.ptp(source[some], axis=0).max()
            if size > self._tolerance and np.ptp(cooked[some], axis=0).max() < 0.05 * size:
                if not self._skinned:
                    return causes.WRONG_SCALE, "has shrunk to a point: check for a scale of zero."
                return _COLLAPSED
        return _COLLAPSED if self._lost_a_joint() else None

    def _lost_a_joint(self) -> bool:
        """Whether a cooked joint is always scaled to zero, while no source joint ever is."""
        match = self._timing.match
        cooked = (_collapsed_joints(self._cooked_side, i, self._times) for i in match.cooked)
        lost = any(collapsed.all(axis=0).any() for collapsed in cooked)
        return lost and not _collapsed_joints(self._source_side, match.source, self._times).any()

    def _frozen(self) -> Verdict | None:
        travel = np.ptp(self._source, axis=0).max()
        if np.ptp(self._cooked, axis=0).max() < min(0.02 * travel, self._tolerance):
            return (
                causes.FROZEN,
                f"stands still where it should move by {format_length(travel)}: its animation was "
                "dropped, or is not bound to it.",
            )
        return None

    def _timing_fault(self) -> Verdict | None:
        """Test for a delay or a wrong speed: over all samples, then before the first seam."""
        if not self._timing.loops:
            return None
        source_at, loop = self._source_table(), self._timing.loop
        first_loop = slice(int(np.searchsorted(self._times, 0.9 * loop)))
        if not (self._motion.excess[first_loop] > 1).any():
            return None
        # Keys that are all shifted wait for the first of them, and so lengthen the loop.
        wait = max(self._timing.cooked_loops, default=loop) - loop
        if wait > 0 and self._explains(source_at((self._times % (loop + wait) - wait).clip(0))):
            return _delay_verdict(wait)
        delays = np.linspace(-loop / 2, loop / 2, 401)
        for samples in (slice(None), first_loop):
            times = self._times[samples]
            delay = self._best_fit(delays, lambda d, t: source_at(t - d), samples)
            if self._explains(source_at(times - delay), samples):
                return _delay_verdict(delay)
            speed = self._best_fit(_SPEEDS, lambda k, t: source_at(t * k), samples)
            if self._explains(source_at(times * speed), samples):
                return (
                    causes.WRONG_SPEED,
                    f"plays at ×{speed:.3g} speed: check its sample rate and loop length.",
                )
        return None

    def _best_fit(
        self, candidates: Floats, model: Callable[[Floats, Floats], Floats], samples: slice
    ) -> float:
        """Return the parameter with which `model` fits best: a grid search, refined twice."""
        every = math.ceil(len(self._times[samples]) / 40)
        times, cooked = self._times[samples][::every], self._cooked[samples][::every]
        step = abs(candidates[1] - candidates[0])
        for _ in range(3):
            gaps = np.linalg.norm(model(candidates[:, None], times) - cooked, axis=-1).mean((1, 2))
            # A symmetric motion fits in several places. The nearest to 0 is the likely one.
            close = np.flatnonzero(gaps <= gaps.min() + 0.002 * np.ptp(gaps))
            best = candidates[close[np.abs(candidates[close]).argmin()]]
            candidates, step = best + np.linspace(-2, 2, 41) * step, step / 10
        return float(best)

    def _source_table(self) -> Callable[[Floats], Floats]:
        """Return a function that interpolates the sampled vertices' source positions in time."""
        index, loops = self._timing.match.source, self._timing.loops
        subset = self._source_side.vertex_subset(index, self._vertices)
        turns = np.arange(1, 9)[:, None] * loops[-1] / loops
        repeats = int((np.abs(turns - turns.round()).max(axis=1) < 1e-3).argmax()) + 1
        period, count = repeats * loops[-1], repeats * _TABLE_SAMPLES
        table = self._source_side.poser.vertices(subset, np.arange(count + 1) * period / count)
        table = table.astype(np.float32)

        def source_at(times: Floats) -> Floats:
            place = times % period * (count / period)
            row = np.minimum(place.astype(int), count - 1)
            share = (place - row).astype(np.float32)[..., None, None]
            return table[row] * (1 - share) + table[row + 1] * share

        return source_at

    def _rotation(self) -> Verdict | None:
        source, cooked = _centred(self._source), _centred(self._cooked)
        turn = nearest_rotations(source.reshape(-1, 3).T @ cooked.reshape(-1, 3))
        error, unexplained = _distance(cooked, source), _distance(cooked, source @ turn)
        if error > self._tolerance / 2 and unexplained < _UNEXPLAINED * error:
            angle = math.degrees(math.acos(np.clip((np.trace(turn) - 1) / 2, -1, 1)))
            return (
                causes.WRONG_ROTATION,
                f"is turned by {angle:.3g}°: check the order of its angles or quaternion.",
            )
        return None

    def _glitch(self) -> Verdict | None:
        """Test for an error that is brief, and has gone by the time that the loop starts again."""
        timing, errors = self._timing, self._motion.errors
        short, long = sorted((timing.loop, max(timing.cooked_loops, default=timing.loop)))
        if len(errors) == 1 or abs(math.remainder(long, short)) > 1e-3:
            return None
        phases = self._times % long
        at_seam = errors[[phases.argmin(), phases.argmax()]].max()
        if at_seam > errors.max() / 4 or np.mean(errors > errors.max() / 10) > _BRIEF:
            return None
        advice = "check its keys around then."
        return causes.GLITCH, f"leaps out of place for a moment, and comes back: {advice}"

    def _seam(self) -> Verdict | None:
        """Test for a fault at the seam: error only near or after it, or a leap across it."""
        timing = self._timing
        if not timing.loops:
            return None
        seam = min(timing.loop, *timing.cooked_loops[-1:], math.inf)
        bad = self._times[self._motion.excess > 1]
        margin = max(3 * FRAME, 0.1 * seam)
        from_seam = np.abs((bad + seam / 2) % seam - seam / 2)
        if not (bad.min() > seam - margin or from_seam.max() < margin or self._leaps_at(seam)):
            return None
        cooked_loop = max(timing.cooked_loops, default=timing.loop)
        if abs(cooked_loop - timing.loop) > 1e-3:
            advice = f"it loops in {cooked_loop:.4g} s and the source in {timing.loop:.4g} s."
        else:
            advice = "its last frame does not lead back into its first as the source's does."
        return causes.SEAM_JUMP, f"goes wrong where the loop starts again: {advice}"

    def _leaps_at(self, seam: float) -> bool:
        across = np.searchsorted(self._times, [seam - FRAME / 4, seam]) - (1, 0)
        if across[0] < 0 or across[1] >= len(self._times):
            return False
        source, cooked = _distance(*self._source[across]), _distance(*self._cooked[across])
        # The leap is the fault only if the error builds up to it and it puts things right.
        before, after = self._motion.errors[across]
        first_half = self._motion.errors[self._times < seam / 2].max()
        builds_up = max(first_half, after) < 0.6 * before
        return builds_up and cooked > 3 * source + self._tolerance


def _delay_verdict(delay: float) -> Verdict:
    frames, way = abs(delay) / FRAME, "late" if delay > 0 else "early"
    return (
        causes.LATE,
        f"is {way} by {round(frames, 1):g} frames ({abs(delay):.3f} s): check the time of its "
        "first key and any time offset.",
    )


def _collapsed_joints(side: Side, index: int, times: Floats) -> Bools:
    """Mark the joints scaled to zero, (times, used joints). Mixed weights hide them in a shape."""
    instance = side.instances[index]
    if not (skin := instance.skin):
        return np.zeros((len(times), 0), bool)
    palettes = side.poser.rig(skin.joints).worlds(times) @ skin.inverse_binds
    scales = np.abs(palettes[:, used_slots(instance.mesh, skin), :3, :3]).max(axis=(2, 3))
    return scales < 1e-3 * scales.max(initial=0)


def _distance(first: Floats, second: Floats | float) -> float:
    return float(np.linalg.norm(first - second, axis=-1).mean())


def _centred(paths: Floats) -> Floats:
    return paths - paths.mean(axis=1, keepdims=True)


def _shift_text(shift: Floats) -> str:
    along = ", ".join(f"{round(metres, 3) + 0:g}" for metres in shift)
    return f"{format_length(float(np.linalg.norm(shift)))} out of place, by ({along}) m"
