"""Naming why a mesh's vertices are in the wrong place.

Each suspicion is a model of the cook's paths in terms of the source's. It is confirmed when it
explains nearly all of the error.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from hslview.formats.findings import Code, Finding
from hslview.formats.geometry.pose import used_slots
from hslview.formats.geometry.transforms import nearest_rotations
from hslview.formats.support.arrays import Bools, Floats
from hslview.formats.tolerance import FRAME, position_tolerance
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.motion.errors import MotionErrors
from hslview.viewer.comparison.side import Side

_UNEXPLAINED = 0.15  # the share of the error that a confirmed model may leave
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
    extent = f"It is up to {length(error)} from the source{when}."
    return [
        code(f"{instance.name} {sentence} {extent}", instance, time)
        for code, sentence in _Case(source, cooked, motion).verdicts()
    ]


def length(metres: float) -> str:
    return f"{metres * 1000:,.1f} mm" if metres < 1 else f"{metres:,.2f} m"


class _Case:
    def __init__(self, source: Side, cooked: Side, motion: MotionErrors) -> None:
        assert motion.paths
        self._side, self._motion, self._timing = source, motion, motion.timing
        self._partners = [cooked.instances[index] for index in motion.timing.match.cooked]
        self._cooked = cooked
        self._vertices, self._times = motion.paths.vertices, motion.times
        self._ours, self._theirs = motion.paths.source, motion.paths.cooked
        self._tolerance = float(np.median(position_tolerance(self._ours, source.eye)))

    def verdicts(self) -> Iterator[Verdict]:
        if vat_faults := list(self._vat_faults()):
            yield from vat_faults
            return
        shift = (self._theirs[0] - self._ours[0]).mean(axis=0)
        # Further off than any of its poses, so no fault of the clock alone put it there.
        astray = np.abs(shift).max() > np.ptp(self._ours, axis=0).max()
        timing = (self._frozen, self._clock)
        placing = (self._offset, self._scale, self._collapse)
        for suspicion in (*placing, *(() if astray else timing), self._rotation, self._seam):
            if verdict := suspicion():
                yield verdict
                return
        # Perhaps it is in the wrong place and has another fault as well.
        start = slice(1)
        if self._error(start) > self._tolerance and self._explains(
            self._ours[start] + shift, start
        ):
            yield causes.OFFSET, f"starts {_shifted(shift)}: check its transform and first key."
            self._theirs = self._theirs - shift
        if verdict := self._frozen() or self._clock():
            yield verdict
            return
        if len(self._times) == 1:
            yield causes.WRONG_SHAPE, "has another shape: check how its vertices were converted."
        else:
            yield (
                causes.WRONG_MOTION,
                "moves another way: check its keys, their rate and its joints.",
            )

    def _error(self, samples: slice = slice(None)) -> float:
        return _gap(self._theirs[samples], self._ours[samples])

    def _explains(self, model: Floats, samples: slice = slice(None)) -> bool:
        error = self._error(samples)
        # Near the tolerance, the cook's own rounding is a large part of what remains.
        allowed = max(_UNEXPLAINED * error, min(self._tolerance, error) / 3)
        return _gap(self._theirs[samples], model) < allowed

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
        shift = (self._theirs - self._ours).mean(axis=(0, 1))
        shifted = self._ours + shift
        # A large offset explains most of any error, and must not hide a smaller fault.
        if self._explains(shifted) and _gap(self._theirs, shifted) < self._tolerance:
            return causes.OFFSET, f"is {_shifted(shift)}: check its transform and its parents'."
        return None

    def _scale(self) -> Verdict | None:
        ours, theirs = _centred(self._ours), _centred(self._theirs)
        spread = (ours * ours).sum(axis=(0, 1))
        flat = spread < 1e-9 * spread.sum()  # an axis along which the mesh has no size
        if flat.all():
            return None
        uniform = np.full(3, (ours * theirs).sum() / spread.sum())
        by_axis = np.where(flat, 1, (ours * theirs).sum(axis=(0, 1)) / np.where(flat, 1, spread))
        for factors in (uniform, by_axis):
            resized = np.abs(factors - 1).max() * _gap(ours, 0 * ours) > self._tolerance / 2
            smaller = min(_gap(theirs, ours), _gap(theirs, 0 * theirs))
            fits = _gap(theirs, ours * factors) < _UNEXPLAINED * smaller
            if resized and fits and (factors.min() > 1e-3 or not self._skinned):
                sizes = ", ".join(dict.fromkeys(f"×{factor:.3g}" for factor in factors))
                return causes.WRONG_SCALE, f"is {sizes} its size: check units and inverse binds."
        return None

    @property
    def _skinned(self) -> bool:
        return any(each.skin for each in self._partners)

    def _collapse(self) -> Verdict | None:
        moment = self._motion.worst
        ours, theirs = self._ours[moment], self._theirs[moment]
        sizes = np.ptp(self._ours, axis=1).max(axis=1)
        if (
            sizes.min() < 0.05 * sizes[moment]
            and np.ptp(self._theirs, axis=1).max() > sizes.max() / 2
        ):
            return None  # both fold away and open, as a flipbook's cards do, but not in step
        errors = np.linalg.norm(theirs - ours, axis=1)
        bad = errors > errors.max() / 2
        for some in (bad, np.ones_like(bad)):
            size = np.ptp(ours[some], axis=0).max()
            if size > self._tolerance and np.ptp(theirs[some], axis=0).max() < 0.05 * size:
                if not self._skinned:
                    return causes.WRONG_SCALE, "has shrunk to a point: check for a scale of zero."
                return _COLLAPSED
        return _COLLAPSED if self._lost_a_joint() else None

    def _lost_a_joint(self) -> bool:
        """A joint is always scaled to nothing, and in the source none ever is."""
        match = self._timing.match
        theirs = (_dead_joints(self._cooked, index, self._times) for index in match.cooked)
        lost = any(dead.all(axis=0).any() for dead in theirs)
        return lost and not _dead_joints(self._side, match.source, self._times).any()

    def _frozen(self) -> Verdict | None:
        travel = np.ptp(self._ours, axis=0).max()
        if np.ptp(self._theirs, axis=0).max() < min(0.02 * travel, self._tolerance):
            return (
                causes.FROZEN,
                f"stands still where it should move by {length(travel)}: its animation was "
                "dropped, or is not bound to it.",
            )
        return None

    def _clock(self) -> Verdict | None:
        """The right motion on the wrong clock. The first loop alone may show what a seam hides."""
        if not self._timing.loops:
            return None
        source_at, loop = self._source_table(), self._timing.loop
        first_loop = slice(int(np.searchsorted(self._times, 0.9 * loop)))
        if not (self._motion.excess[first_loop] > 1).any():
            return None
        # Keys that are all shifted wait for the first of them, and so lengthen the loop.
        wait = max(self._timing.cooked_loops, default=loop) - loop
        if wait > 0 and self._explains(source_at((self._times % (loop + wait) - wait).clip(0))):
            return _late(wait)
        delays = np.linspace(-loop / 2, loop / 2, 401)
        for samples in (slice(None), first_loop):
            times = self._times[samples]
            delay = self._best(delays, lambda d, t: source_at(t - d), samples)
            if self._explains(source_at(times - delay), samples):
                return _late(delay)
            speed = self._best(_SPEEDS, lambda k, t: source_at(t * k), samples)
            if self._explains(source_at(times * speed), samples):
                return (
                    causes.WRONG_SPEED,
                    f"plays at ×{speed:.3g} speed: check its sample rate and loop length.",
                )
        return None

    def _best(
        self, candidates: Floats, model: Callable[[Floats, Floats], Floats], samples: slice
    ) -> float:
        """The value that fits best: the best of `candidates`, then refined twice around it."""
        every = math.ceil(len(self._times[samples]) / 40)
        times, theirs = self._times[samples][::every], self._theirs[samples][::every]
        step = abs(candidates[1] - candidates[0])
        for _ in range(3):
            gaps = np.linalg.norm(model(candidates[:, None], times) - theirs, axis=-1).mean((1, 2))
            # A symmetric motion fits in several places. The nearest to 0 is the likely one.
            close = np.flatnonzero(gaps <= gaps.min() + 0.002 * np.ptp(gaps))
            best = candidates[close[np.abs(candidates[close]).argmin()]]
            candidates, step = best + np.linspace(-2, 2, 41) * step, step / 10
        return float(best)

    def _source_table(self) -> Callable[[Floats], Floats]:
        """The witnesses' source positions at any times, from a table of one period."""
        index, loops = self._timing.match.source, self._timing.loops
        witnesses = self._side.witnesses(index, self._vertices)
        turns = np.arange(1, 9)[:, None] * loops[-1] / loops
        repeats = int((np.abs(turns - turns.round()).max(axis=1) < 1e-3).argmax()) + 1
        period, count = repeats * loops[-1], repeats * _TABLE_SAMPLES
        table = self._side.poser.vertices(witnesses, np.arange(count + 1) * period / count)
        table = table.astype(np.float32)

        def source_at(times: Floats) -> Floats:
            place = times % period * (count / period)
            row = np.minimum(place.astype(int), count - 1)
            share = (place - row).astype(np.float32)[..., None, None]
            return table[row] * (1 - share) + table[row + 1] * share

        return source_at

    def _rotation(self) -> Verdict | None:
        ours, theirs = _centred(self._ours), _centred(self._theirs)
        turn = nearest_rotations(ours.reshape(-1, 3).T @ theirs.reshape(-1, 3))
        reshaped = _gap(theirs, ours)
        if reshaped > self._tolerance / 2 and _gap(theirs, ours @ turn) < _UNEXPLAINED * reshaped:
            angle = math.degrees(math.acos(np.clip((np.trace(turn) - 1) / 2, -1, 1)))
            return (
                causes.WRONG_ROTATION,
                f"is turned by {angle:.3g}°: check the order of its angles or quaternion.",
            )
        return None

    def _seam(self) -> Verdict | None:
        """All is well until a loop is nearly over, or the cook leaps where the source does not."""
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
        ours, theirs = _gap(*self._ours[across]), _gap(*self._theirs[across])
        # The leap is the fault only if the error builds up to it and it puts things right.
        before, after = self._motion.errors[across]
        first_half = self._motion.errors[self._times < seam / 2].max()
        builds_up = max(first_half, after) < 0.6 * before
        return builds_up and theirs > 3 * ours + self._tolerance


def _late(delay: float) -> Verdict:
    frames, way = abs(delay) / FRAME, "late" if delay > 0 else "early"
    return (
        causes.LATE,
        f"is {way} by {round(frames, 1):g} frames ({abs(delay):.3f} s): check the time of its "
        "first key and any time offset.",
    )


def _dead_joints(side: Side, index: int, times: Floats) -> Bools:
    """(times, used joints): those scaled to nothing, which mixed weights hide from the shape."""
    instance = side.instances[index]
    if not (skin := instance.skin):
        return np.zeros((len(times), 0), bool)
    palettes = side.poser.rig(skin.joints).worlds(times) @ skin.inverse_binds
    scales = np.abs(palettes[:, used_slots(instance.mesh, skin), :3, :3]).max(axis=(2, 3))
    return scales < 1e-3 * scales.max(initial=0)


def _gap(first: Floats, second: Floats) -> float:
    return float(np.linalg.norm(first - second, axis=-1).mean())


def _centred(paths: Floats) -> Floats:
    return paths - paths.mean(axis=1, keepdims=True)


def _shifted(shift: Floats) -> str:
    along = ", ".join(f"{round(metres, 3) + 0:g}" for metres in shift)
    return f"{length(float(np.linalg.norm(shift)))} out of place, by ({along}) m"
