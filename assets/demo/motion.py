"""Closed loops, whose lengths all divide one period."""

import numpy as np

from hslview.assets.demo.shapes import about
from hslview.formats.animation import Channel, Interpolation, Track
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats

PERIOD = 12.0
_KEYS_PER_SECOND = 15


def phases(loop: float = PERIOD) -> Floats:
    """The share of the loop at each key, the closing key left out."""
    return np.arange(count := round(loop * _KEYS_PER_SECOND)) / count


def looping(
    values: Floats, loop: float = PERIOD, interpolation: Interpolation = Interpolation.LINEAR
) -> Track:
    """Evenly spaced values, closed by the first of them."""
    closed = np.concatenate([values, values[:1]]).astype(np.float32)
    times = np.linspace(0, loop, len(closed), dtype=np.float32)
    return Track(times=times, values=closed, loop=loop, interpolation=interpolation)


def turning(scene: Scene, node: int, axis: Floats, angles: Floats) -> None:
    """Turn a node about an axis, through angles spread evenly over the period."""
    track = looping(about(axis, angles), interpolation=Interpolation.SLERP)
    scene.clips[0].channels.append(Channel(node, "rotation", track))


def undulate(instance: Instance, reach: Floats, lag: Floats, loop: float) -> Instance:
    """Move each vertex by reach · sin(ωt − lag), which is the sum of two morph targets.

    `reach` is (waves, n, 3) and `lag` is (waves, n).
    """
    targets = np.stack([reach * np.cos(lag)[..., None], -reach * np.sin(lag)[..., None]])
    instance.mesh.morphs = targets.sum(axis=1).astype(np.float32)
    angle = phases(loop) * 2 * np.pi
    instance.morph_weights = looping(np.stack([np.sin(angle), np.cos(angle)], axis=1), loop)
    return instance
