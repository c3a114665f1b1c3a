"""Rewriting tracks so that a glTF player gives the same values."""

from dataclasses import replace

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.geometry.transforms import compose, decompose, unit_quaternions
from hslview.formats.support.arrays import Floats, Ints

_TURN_ERROR = 1e-4  # radians by which SLERP may lead or trail a linear blend
_MATRIX_TURN = 0.05  # radians; over this much a blend of two matrices shrinks by 0.3 mm in a metre
_CUBIC_PIECES = 16


def portable(track: Track, *, rotation: bool = False) -> Track:
    """Rewrite a track as glTF allows: the same motion, on rising f32 times that end at the loop."""
    if not track.moves:
        start = track.sample(np.zeros(1))
        values = unit_quaternions(start) if rotation else start
        return Track(times=np.zeros(1, np.float32), values=values, loop=0)
    if track.interpolation is Interpolation.CUBIC and not _is_valid_spline(track, rotation):
        track = _subdivided(track, np.full(len(track.times) - 1, _CUBIC_PIECES))
    track = _one_loop(track)
    if rotation and track.interpolation in (Interpolation.LINEAR, Interpolation.NLERP):
        pieces = _slerp_pieces(track.values)
        track = replace(_subdivided(track, pieces), interpolation=Interpolation.SLERP)
    if rotation and track.interpolation is not Interpolation.CUBIC:
        track = replace(track, values=_same_hemisphere(unit_quaternions(track.values)))
    return _strictly_rising(track)


def split_matrices(track: Track) -> tuple[dict[str, Track], float]:
    """Split a matrix track into translation, rotation and scale; also return the shear lost."""
    turning = track.interpolation
    if track.moves and turning is not Interpolation.STEP:
        turns = _key_angles(decompose(track.values.reshape(-1, 4, 4))[1])
        track = _subdivided(track, np.ceil(turns / _MATRIX_TURN).astype(np.intp))
        turning = Interpolation.SLERP
    matrices = track.values.reshape(-1, 4, 4)
    translation, rotation, scale = decompose(matrices)
    parts = {
        "translation": replace(track, values=translation),
        "rotation": replace(track, values=rotation, interpolation=turning),
        "scale": replace(track, values=scale),
    }
    return parts, shear_of(matrices, compose(translation, rotation, scale))


def shear_of(matrices: Floats, without: Floats) -> float:
    """How far matrices lie from their shear-free forms, as a share of their size."""
    size = max(float(np.abs(matrices[..., :3, :3]).max()), 1e-30)
    return float(np.abs(matrices - without)[..., :3, :3].max()) / size


def _is_valid_spline(track: Track, rotation: bool) -> bool:
    unit = not rotation or np.allclose(np.linalg.norm(track.values, axis=1), 1, atol=1e-3)
    return bool(unit and track.times[0] >= 0 and track.times[-1] <= track.loop)


def _sample_unlooped(track: Track, times: Floats) -> Floats:
    first = track.times[0]
    return replace(track, times=track.times - first, loop=np.inf).sample((times - first).clip(0))


def _one_loop(track: Track) -> Track:
    """Drop the keys that are never played, and end with one at the loop."""
    played = (track.times >= 0) & (track.times <= track.loop)
    times, values, tangents = track.times[played], track.values[played], track.tangents
    if track.times[0] < 0:
        times, values = np.append(0, times), np.vstack([track.sample(0.0), values])
    if not len(times) or times[-1] < track.loop:
        times = np.append(times, track.loop)
        values = np.vstack([values, _sample_unlooped(track, times[-1:])])
        if tangents is not None:
            tangents = np.pad(tangents, ((0, 1), (0, 0), (0, 0)))
            tangents[-2, 1] = 0
    return replace(track, times=times, values=values, tangents=tangents)


def _key_angles(rotations: Floats) -> Floats:
    """The radians turned between each two keys."""
    units = unit_quaternions(rotations)
    return 2 * np.arccos(np.abs((units[1:] * units[:-1]).sum(axis=1)).clip(0, 1))


def _slerp_pieces(rotations: Floats) -> Ints:
    """How many pieces each linear blend of quaternions needs before SLERP can stand in for it.

    The blend hurries through its middle and lingers near the longer quaternion. In n pieces the
    error is an eighth of that acceleration, over n².
    """
    chords = 2 * np.tan(_key_angles(rotations) / 4)
    lengths = np.log(np.linalg.norm(rotations, axis=1).clip(0.1, 10))
    acceleration = 2 * chords**3 + 4 * chords * np.expm1(np.abs(np.diff(lengths)))
    return np.ceil(np.sqrt(acceleration / 8 / _TURN_ERROR)).astype(np.intp)


def _subdivided(track: Track, pieces: Ints) -> Track:
    """Cut the time between each two keys into pieces, to be blended linearly."""
    spans = np.diff(track.times)
    extra = np.where(spans > 0, pieces - 1, 0).clip(0)
    before = np.repeat(np.arange(len(extra)), extra)
    number = np.arange(len(before)) - (np.cumsum(extra) - extra)[before] + 1
    added = track.times[before] + spans[before] * number / pieces[before]
    return Track(
        times=np.insert(track.times, before + 1, added),
        values=np.insert(track.values, before + 1, _sample_unlooped(track, added), axis=0),
        loop=track.loop,
    )


def _same_hemisphere(rotations: Floats) -> Floats:
    """Negate quaternions so that even a player that blends each number alone goes the short way."""
    flips = np.where((rotations[1:] * rotations[:-1]).sum(axis=1) < 0, -1, 1)
    return rotations * np.append(1, np.cumprod(flips))[:, None]


def _strictly_rising(track: Track) -> Track:
    """Move each key that shares its time with the next one back by the least f32 step."""
    steps = np.arange(len(track.times))
    bits = np.abs(track.times).astype(np.float32).view(np.int32) - steps
    bits = np.minimum.accumulate(bits[::-1])[::-1] + steps
    kept = bits >= 0
    times = bits[kept].astype(np.int32).view(np.float32)
    tangents = None if track.tangents is None else track.tangents[kept]
    return replace(
        track, times=times, values=track.values[kept], tangents=tangents, loop=float(times[-1])
    )
