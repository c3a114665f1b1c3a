"""Fitting a skeleton's clip to bones that move in any way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from hslview.cook.motion.accuracy import Budget, Error, batches, fit_frames, measure
from hslview.cook.motion.factor import stretch_axes
from hslview.cook.motion.joints import Bind, Joints, from_matrices
from hslview.cook.motion.source import blend
from hslview.cook.motion.timing import Beat, Timing
from hslview.formats.arrays import Floats, Ints

MOST_BONES = 256  # a slot is one byte
_CHEAP_SAMPLES, _MOST_SAMPLES = 60_000, 1_200_000  # frames × bones
_MOST_CHECKS = 200_000  # times × bones
_PROBES = np.array([(0.5, 0.5, 0.5), *product((0, 1), repeat=3)])  # a box's centre and corners

Matrices = Callable[[Floats], Floats]  # (t,) seconds to (t, bones, 3, 4)


@dataclass(frozen=True, eq=False, kw_only=True)
class Skinning:
    bones: Ints  # (n, 4), the strongest first; it also fills the slots of weight 0
    weights: Ints  # (n, 4) u8, summing to 255
    joints: Joints
    bounds: Floats  # (bones, 2, 3): the world box that each bone keeps its vertices in
    timing: Timing
    suspects: tuple[float, ...]  # the times at which the clip strays most

    def points(self, positions: Floats, times: Floats) -> Floats:
        every = np.arange(self.joints.bone_count)
        palettes = np.split(every, every[MOST_BONES::MOST_BONES])
        matrices = np.concatenate([self.joints.subset(b).played(times) for b in palettes], axis=1)
        return blend(positions, self.bones, self.weights / 255, matrices)


def quantise_weights(bones: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """Bytes that sum to 255, by largest remainder, sorted from strongest to weakest."""
    order = np.argsort(-weights, axis=1, kind="stable")
    bones = np.take_along_axis(bones, order, axis=1)
    exact = np.take_along_axis(weights, order, axis=1).clip(0)
    exact *= 255 / np.maximum(exact.sum(axis=1, keepdims=True), 1e-12)
    whole = np.floor(exact)
    rank = np.argsort(np.argsort(whole - exact, axis=1, kind="stable"), axis=1)
    whole += rank < 255 - whole.sum(axis=1, keepdims=True)
    return np.where(whole > 0, bones, bones[:, :1]), whole.astype(np.uint8)


def fit_skin(
    matrices: Matrices,
    beats: Sequence[Beat],
    bones: Ints,
    weights: Floats,
    extents: Floats,
    eye: Floats,
) -> Skinning:
    """`extents` is (2, n, 3): the lowest and highest place of each vertex before skinning."""
    bones, bytes_ = quantise_weights(bones, weights)
    used, bones = np.unique(bones, return_inverse=True)
    bones = bones.reshape(-1, 4)
    count = len(used)
    budget = Budget(
        min(4096, max(_CHEAP_SAMPLES // count, 16)), min(_MOST_SAMPLES // count, 1 << 17)
    )
    timing = Timing(beats, budget.longest_period)

    def sample(times: Floats) -> Floats:
        return np.concatenate([matrices(batch)[:, used] for batch in batches(times, 4 * count)])

    # A bone's error is affine in the vertex, so it peaks at a corner of the box around them.
    low, high = _bone_boxes(bones, extents, count)
    probes = low[:, None] + (high - low)[:, None] * _PROBES
    glimpses = sample(np.random.default_rng(0).uniform(0, timing.period, 16))
    bind = Bind(
        probes[:, 0], stretch_axes(glimpses[..., :3]), np.linalg.norm(high - low, axis=1) / 2
    )
    carriers = np.concatenate([probes, np.ones((count, len(_PROBES), 1))], axis=2)
    bounds = np.array([np.full((count, 3), np.inf), np.full((count, 3), -np.inf)])

    def carried(skinning: Floats) -> Floats:
        rows = skinning.swapaxes(0, 1).reshape(count, -1, 4)
        points = (carriers @ rows.swapaxes(1, 2)).reshape(count * len(_PROBES), -1, 3)
        return points.swapaxes(0, 1)

    def truth(times: Floats) -> Floats:
        points = carried(sample(times))
        by_bone = points.reshape(len(times), count, -1, 3)
        np.minimum(bounds[0], by_bone.min(axis=0).min(axis=1), out=bounds[0])
        np.maximum(bounds[1], by_bone.max(axis=0).max(axis=1), out=bounds[1])
        return points

    def attempt(frames: int) -> tuple[Joints, Error]:
        joints = from_matrices(sample(timing.frame_times(frames)), bind, timing.period)
        times = timing.check_times(frames, max(_MOST_CHECKS // count, 256))
        times = times[~timing.smeared(times, frames, seam=False)]
        return joints, measure(truth, lambda t: carried(joints.matrices(t)), times, 9 * count, eye)

    allowance = 0.6 if (bytes_[:, 1] > 0).any() else 0.8
    joints, error = fit_frames(
        attempt, timing, budget, jumps=len(timing.jumps) > 0, allowance=allowance
    )
    for batch in batches(timing.frame_times(joints.frames), 9 * count):
        truth(batch)
    margin = 0.005 + 0.01 * (bounds[1] - bounds[0]) + error.metres
    return Skinning(
        bones=bones,
        weights=bytes_,
        joints=joints,
        bounds=np.stack([bounds[0] - margin, bounds[1] + margin], axis=1),
        timing=timing,
        suspects=error.suspects,
    )


def _bone_boxes(bones: Ints, extents: Floats, count: int) -> tuple[Floats, Floats]:
    order = np.argsort(bones.ravel(), kind="stable")
    starts = np.searchsorted(bones.ravel()[order], np.arange(count))
    low, high = extents[:, order // 4].astype(np.float64)
    return np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
