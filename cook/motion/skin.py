"""Fitting a skeleton's clip to bones that move in any way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from hslview.cook.motion.accuracy import LATER, Budget, Error, batches, fit_frames, measure
from hslview.cook.motion.factor import stretch_axes
from hslview.cook.motion.joints import Bind, Joints, from_matrices
from hslview.cook.motion.source import blend
from hslview.cook.motion.timing import LoopTimes, Timing
from hslview.formats.headset import MOST_BONES
from hslview.formats.support.arrays import Floats, Ints

_CHEAP_SAMPLES, _MOST_SAMPLES = 60_000, 1_200_000  # frames × bones
_CHEAP_FRAMES, _MOST_FRAMES = 4096, 131_072
_MOST_CHECKS = 200_000  # times × bones
_MOMENT = 1e-6  # seconds
_DRIFT_SHARE = 0.08  # of the tolerance, left for a rounded rate
_BOX = np.array([(0.5, 0.5, 0.5), *product((0, 1), repeat=3)])  # a box's centre and corners

Matrices = Callable[[Floats], Floats]  # (t,) seconds to (t, bones, 3, 4)


@dataclass(frozen=True, eq=False, kw_only=True)
class Skinning:
    bones: Ints  # (n, 4), the strongest first; it also fills the slots of weight 0
    weights: Ints  # (n, 4) u8, summing to 255
    joints: Joints
    bounds: Floats  # (bones, 2, 3): the world box that each bone keeps its vertices in
    worst_times: tuple[float, ...]  # the times at which the clip strays most

    @property
    def timing(self) -> Timing:
        return self.joints.timing

    def points(self, positions: Floats, times: Floats) -> Floats:
        every = np.arange(self.joints.bone_count)
        palettes = np.split(every, every[MOST_BONES::MOST_BONES])
        matrices = np.concatenate([self.joints.subset(b).played(times) for b in palettes], axis=1)
        return blend(positions, self.bones, self.weights / 255, matrices)


def quantise_weights(bones: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """Round weights to bytes that sum to 255, by largest remainder, and sort strongest first."""
    order = np.argsort(-weights, axis=1, kind="stable")
    bones = np.take_along_axis(bones, order, axis=1)
    exact = np.take_along_axis(weights, order, axis=1).clip(0)
    exact *= 255 / np.maximum(exact.sum(axis=1, keepdims=True), 1e-12)
    whole = np.floor(exact)
    rank = np.argsort(np.argsort(whole - exact, axis=1, kind="stable"), axis=1)
    whole += rank < 255 - whole.sum(axis=1, keepdims=True)
    return np.where(whole > 0, bones, bones[:, :1]), whole.astype(np.uint8)


class _Probes:
    """Points that stand for each bone's vertices: the centre and corners of the box around them.

    A bone's error is affine in the vertex, so it peaks at one of those corners.
    """

    def __init__(self, matrices: Matrices, used: Ints, low: Floats, high: Floats) -> None:
        self._matrices, self._used = matrices, used
        points = low[:, None] + (high - low)[:, None] * _BOX
        self._points = np.concatenate([points, np.ones((*points.shape[:2], 1))], axis=2)
        self.count = len(used) * len(_BOX)
        # Around all the places that `posed` has given so far, for each bone.
        self.lowest, self.highest = np.full_like(low, np.inf), np.full_like(low, -np.inf)

    def matrices(self, times: Floats) -> Floats:
        chunks = batches(times, 4 * len(self._used))
        return np.concatenate([self._matrices(chunk)[:, self._used] for chunk in chunks])

    def transformed(self, matrices: Floats) -> Floats:
        """Transform the points by (t, bones, 3, 4) matrices, giving (t, count, 3)."""
        rows = matrices.swapaxes(0, 1).reshape(len(self._used), -1, 4)
        return (self._points @ rows.swapaxes(1, 2)).reshape(self.count, -1, 3).swapaxes(0, 1)

    def posed(self, times: Floats) -> Floats:
        points = self.transformed(self.matrices(times))
        axes = points.transpose(1, 2, 0).copy().reshape(len(self._used), len(_BOX), 3, -1)
        self.lowest = np.minimum(self.lowest, axes.min(axis=3).min(axis=1))
        self.highest = np.maximum(self.highest, axes.max(axis=3).max(axis=1))
        return points

    def error(self, other: Matrices, times: Floats, eye: Floats) -> Error:
        return measure(self.posed, lambda t: self.transformed(other(t)), times, self.count, eye)


def fit_skin(
    matrices: Matrices,
    loops: Sequence[LoopTimes],
    bones: Ints,
    weights: Floats,
    extents: Floats,
    eye: Floats,
) -> Skinning:
    """Fit a clip to bone matrices. `extents`, (2, n, 3), bounds each vertex before skinning."""
    bones, rounded = quantise_weights(bones, weights)
    used, bones = np.unique(bones, return_inverse=True)
    bones = bones.reshape(-1, 4)
    cheap = int(np.clip(_CHEAP_SAMPLES // len(used), 16, _CHEAP_FRAMES))
    budget = Budget(cheap, min(_MOST_SAMPLES // len(used), _MOST_FRAMES))
    timing = Timing(loops, budget.longest_period)

    low, high = _bone_boxes(bones, extents, len(used))
    probes = _Probes(matrices, used, low, high)
    moments = np.random.default_rng(0).uniform(0, timing.period, 48)
    axes = stretch_axes(probes.matrices(moments)[..., :3])
    bind = Bind((low + high) / 2, axes, np.linalg.norm(high - low, axis=1) / 2)

    def attempt(frames: int) -> tuple[Joints, Error]:
        joints = from_matrices(probes.matrices(timing.frame_times(frames)), bind, timing)
        times = timing.check_times(frames, max(_MOST_CHECKS // len(used), 256), seam=False)
        return joints, probes.error(joints.matrices, times, eye)

    allowance = 0.6 if rounded[:, 1].any() else 0.8
    joints, error = fit_frames(attempt, timing, budget, seam=False, allowance=allowance)
    pace = probes.error(lambda t: probes.matrices(t + _MOMENT), moments, eye).share / _MOMENT
    if (steady := _frames_without_drift(joints.frames, timing, budget, pace)) != joints.frames:
        joints, error = attempt(steady)

    for times in batches(timing.frame_times(joints.frames), probes.count):
        probes.posed(times)
    margin = 0.005 + 0.01 * (probes.highest - probes.lowest) + error.metres
    return Skinning(
        bones=bones,
        weights=rounded,
        joints=joints,
        bounds=np.stack([probes.lowest - margin, probes.highest + margin], axis=1),
        worst_times=error.worst_times,
    )


def _frames_without_drift(frames: int, timing: Timing, budget: Budget, pace: float) -> int:
    """Raise the frame count until rounding its rate to f32 leaves fast motion in step.

    `pace` is how many tolerances a vertex crosses in a second.
    """
    counts = range(frames, min(3 * frames + 100, budget.most) + 1, timing.grid)[:32]
    slips = [timing.stored_rate(count) * timing.period / count - 1 for count in counts]
    return counts[int(np.argmin(np.maximum(np.abs(slips) * LATER * pace, _DRIFT_SHARE)))]


def _bone_boxes(bones: Ints, extents: Floats, count: int) -> tuple[Floats, Floats]:
    order = np.argsort(bones.ravel(), kind="stable")
    starts = np.searchsorted(bones.ravel()[order], np.arange(count))
    low, high = extents[:, order // 4].astype(np.float64)
    return np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
