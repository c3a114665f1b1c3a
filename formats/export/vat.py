"""A vertex animation texture as morph targets.

One target for each frame would be exact but huge. The frames' principal components come as close
with far fewer: a plant that sways in two waves needs four, however long its loop.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.geometry.pose import vat_offsets
from hslview.formats.reading import limits
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Floats


class Morphs(NamedTuple):
    """Morph targets fitted to a VAT: frame f is `base` + `weights[f]` · `targets`, ± `error`."""

    base: Floats  # (n, 3)
    targets: Floats  # (k, n, 3)
    weights: Floats  # (frames, k), from 0 to 1, which is the range of Blender's shape keys
    error: float


def fit_morphs(vat: Vat, columns: Floats, tolerance: float) -> Morphs:
    distinct, of_vertex = np.unique(columns, return_inverse=True)
    times = np.arange(vat.frames) / vat.frames_per_second
    frames = vat_offsets(replace(vat, time_offset=0), distinct, times).reshape(vat.frames, -1)
    mean = frames.mean(axis=0)
    frames -= mean
    curves = _principal_curves(frames)[:, : limits.MORPH_TARGETS.most]
    targets = curves.T @ frames

    def error(count: int) -> float:
        left = frames - curves[:, :count] @ targets[:count]
        return float(np.linalg.norm(left.reshape(-1, 3), axis=1).max())

    too_few, count = 0, len(targets)
    while count - too_few > 1:
        trial = min(2 * too_few + 1, (too_few + count) // 2)
        too_few, count = (too_few, trial) if error(trial) <= tolerance else (trial, count)

    lowest = curves[:, :count].min(axis=0)
    extent = np.maximum(curves[:, :count].max(axis=0) - lowest, 1e-12)
    return Morphs(
        base=(mean + lowest @ targets[:count]).reshape(-1, 3)[of_vertex],
        targets=(targets[:count] * extent[:, None]).reshape(count, -1, 3)[:, of_vertex],
        weights=(curves[:, :count] - lowest) / extent,
        error=error(count),
    )


def weight_track(vat: Vat, weights: Floats) -> Track:
    """Make the morph weights' track. It holds two loops, so the time offset can start anywhere."""
    frames = np.arange(2 * vat.frames + 1)
    times = frames / vat.frames_per_second - vat.time_offset % vat.loop
    return Track(times=times, values=weights[frames % vat.frames], loop=vat.loop)


def _principal_curves(frames: Floats) -> Floats:
    """Return the frames' principal components over time as columns, the strongest first."""
    if frames.shape[0] > frames.shape[1]:
        return np.linalg.svd(frames, full_matrices=False)[0]
    return np.linalg.eigh(frames @ frames.T)[1][:, ::-1]
