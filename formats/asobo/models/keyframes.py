"""Keyframers as tracks of the scene model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.asobo.library import sane
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Floats

_HOLD = 0x8  # in a keyframer's mode
_SHORT_ONE = 4096
_SAMPLES_A_SECOND = 60
_MOST_SAMPLES = 4096
_INSTANT = 1e-9  # seconds


def track(keys: Array, loop: float, mode: int = 0) -> Track:
    """Convert keys to a track: stepped if the mode holds, cubic with tangents, else linear."""
    times, values = _times(keys), _numbers(keys["value"])
    if mode & _HOLD:
        return Track(times=times, values=values, loop=loop, interpolation=Interpolation.STEP)
    if "tangent_in" not in (keys.dtype.names or ()):
        return Track(times=times, values=values, loop=loop)
    # Stored tangents are per segment, and the model's are per second.
    spans = np.diff(times)[:, None]
    spans[spans < _INSTANT] = math.inf
    tangents = np.zeros((len(keys), 2, values.shape[1]))
    tangents[1:, 0] = _numbers(keys["tangent_in"])[1:] / spans
    tangents[:-1, 1] = _numbers(keys["tangent_out"])[:-1] / spans
    cubic = Interpolation.CUBIC
    return Track(times=times, values=values, loop=loop, interpolation=cubic, tangents=tangents)


def held(keys: Array, values: Floats, loop: float) -> Track:
    """Make a stepped track that holds each of `values` from its key until the next."""
    return Track(times=_times(keys), values=values, loop=loop, interpolation=Interpolation.STEP)


def rotation_track(keys: Array, loop: float) -> Track:
    values = keys["value"].astype(np.float64)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    if not lengths.all():
        raise FormatError("a rotation key is all zeros")
    slerp = Interpolation.SLERP
    return Track(times=_times(keys), values=values / lengths, loop=loop, interpolation=slerp)


def euler_track(keys: Array, loop: float) -> Track:
    """Convert Euler keys to quaternions, sampled because the game interpolates the angles."""
    sampled = combined([track(keys, loop)], loop, _from_euler, curved=True)
    return replace(sampled, interpolation=Interpolation.SLERP)


def _from_euler(angles: Floats) -> Floats:
    """Convert Euler angles to the quaternions qz · qy · qx."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles.T / 2), np.sin(angles.T / 2)
    x = sx * cy * cz - cx * sy * sz
    y = cx * sy * cz + sx * cy * sz
    z = cx * cy * sz - sx * sy * cz
    w = cx * cy * cz + sx * sy * sz
    return np.stack([x, y, z, w], axis=-1)


def combined(
    tracks: Sequence[Track], loop: float, combine: Callable[..., Floats], *, curved: bool = False
) -> Track:
    """One linear track of `combine(*values)`, with every key and jump of the tracks.

    `curved` adds samples between the keys, for a result that is not linear there.
    """
    count = min(math.ceil(loop * _SAMPLES_A_SECOND), _MOST_SAMPLES) if curved else 1
    times = np.concatenate([np.linspace(0, loop, count + 1), *(each.times for each in tracks)])
    times = np.unique(np.clip(times, 0, loop))
    jumps = np.concatenate([each.jumps() for each in tracks])
    jumps = np.unique(jumps[(jumps > 0) & (jumps <= loop)])
    # A jump becomes two keys at one time, of which the first is sampled an instant before.
    moments = np.concatenate([np.nextafter(jumps, 0), times])
    order = np.argsort(moments, kind="stable")
    values = combine(*(replace(each, loop=math.inf).sample(moments[order]) for each in tracks))
    return Track(times=np.concatenate([jumps, times])[order], values=values, loop=loop)


def constant(value: Floats, loop: float) -> Track:
    return Track(times=np.zeros(1), values=np.reshape(value, (1, -1)), loop=loop)


def duration(stored: float) -> float:
    seconds = float(sane(stored, "duration"))
    return seconds if seconds > _INSTANT else 0.0


def _times(keys: Array) -> Floats:
    times = sane(keys["time"], "key times")
    if (times[1:] < times[:-1]).any():
        raise FormatError("its key times run backwards")
    return times


def _numbers(stored: Array) -> Floats:
    numbers = stored / _SHORT_ONE if stored.dtype == np.int16 else sane(stored, "keys")
    return numbers.reshape(len(stored), -1)
