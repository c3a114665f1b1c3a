"""Writing changing affine matrices as joints of translation, rotation and scale.

Neighbouring frames are blended, so the factors must change smoothly where the matrices do. That
rules out the SVD, whose axes swap and spin. Arrays lead with (frames, bones).
"""

from typing import NamedTuple

import numpy as np

from hslview.formats.support.arrays import Bools, Floats

_SHEAR_PLANES = ((1, 2), (0, 2), (0, 1))
HELPERS = len(_SHEAR_PLANES)  # the joints that a sheared bone needs besides its own


class Factors(NamedTuple):
    """matrix = rotation · shear · diag(scale); shear is upper triangular, with a diagonal of 1."""

    rotation: Floats
    shear: Floats
    scale: Floats


def stretch_axes(linear: Floats) -> Floats:
    """Find the fixed axes that each bone is scaled along, if it has any: (bones, 3, 3).

    Matrices that stretch along the same axes share the eigenvectors of MᵀM, and so does a mix.
    """
    mix = np.random.default_rng(0).uniform(0.5, 1.5, len(linear))
    metric = np.tensordot(mix, linear.swapaxes(-1, -2) @ linear, 1)
    axes = np.linalg.eigh(metric)[1]
    axes[..., 0] *= np.sign(np.linalg.det(axes))[:, None]
    skew = np.abs(metric * (1 - np.eye(3))).max(axis=(1, 2))
    axes[skew <= 1e-5 * np.trace(metric, axis1=1, axis2=2)] = np.eye(3)
    return axes


def factorise(linear: Floats) -> Factors:
    """QR-decompose matrices, letting scales pass through zero rather than turn the bone around."""
    columns = linear.swapaxes(-1, -2)
    lengths = np.linalg.norm(columns, axis=-1)
    longest = lengths.max(axis=0)
    present: Bools = lengths > 1e-7 * longest.max(axis=-1, keepdims=True)
    axes = _fill_gaps(columns / np.where(present, lengths, 1)[..., None], present)

    reverses = np.einsum("...i,...i->...", axes[1:], axes[:-1]) < 0
    reverses &= lengths[1:] + lengths[:-1] < 0.5 * longest
    axes[1:] *= np.where(np.cumsum(reverses, axis=0) % 2, -1, 1)[..., None]

    for axis in range(3):
        others = [(axis + 1) % 3, (axis + 2) % 3]
        flat = ~present[..., axis] & present[..., others[0]] & present[..., others[1]]
        axes[flat, axis] = np.cross(axes[flat, others[0]], axes[flat, others[1]])
    axes[..., 0, :] *= np.where(np.linalg.det(axes) < -1e-9, -1, 1)[..., None]

    rotation = _orthonormal(axes)
    upper = np.triu(rotation.swapaxes(-1, -2) @ linear)
    scale = np.diagonal(upper, axis1=-2, axis2=-1).copy()
    divisible = np.abs(scale) > 1e-6 * lengths
    shear = upper / np.where(divisible & present, scale, np.inf)[..., None, :]
    return Factors(rotation, np.triu(shear, 1) + np.eye(3), scale)


def _fill_gaps(axes: Floats, present: Bools) -> Floats:
    """Give each axis that is scaled to zero its direction in the nearest frame that has one."""
    if present.all():
        return axes
    count = len(axes)
    frames = np.arange(count)[:, None, None]
    before = np.maximum.accumulate(np.where(present, frames, -count), axis=0)
    after = np.minimum.accumulate(np.where(present, frames, 2 * count)[::-1], axis=0)[::-1]
    nearest = np.where(frames - before <= after - frames, before, after).clip(0, count - 1)
    filled = np.take_along_axis(axes, nearest[..., None], axis=0)
    return np.where(present[..., None].any(axis=0), filled, np.eye(3))


def _orthonormal(axes: Floats) -> Floats:
    """Gram–Schmidt on three rows, giving the columns of a proper rotation."""
    x = _unit(axes[..., 0, :], np.eye(3)[0])
    spare = np.cross(x, np.eye(3)[np.abs(x).argmin(axis=-1)])
    z = _unit(np.cross(x, axes[..., 1, :]), spare)
    return np.stack([x, np.cross(z, x), z], axis=-1)


def _unit(vectors: Floats, fallback: Floats) -> Floats:
    vectors = np.where(np.linalg.norm(vectors, axis=-1, keepdims=True) > 1e-9, vectors, fallback)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def sheared_chain(factors: Factors) -> list[tuple[Floats, Floats]]:
    """Express shear as four nested joints, and return the rotation and scale of each.

    In its plane, a shear by k is R(θ) · diag(σ, 1/σ) · R(θ − 90°), with σ − 1/σ = k = 2·cot 2θ.
    """
    chain = []
    pending = factors.rotation
    for a, b in _SHEAR_PLANES:
        half = factors.shear[..., a, b] / 2
        sigma = half + np.hypot(1, half)
        angle = np.arctan2(1, sigma)
        scale = np.ones_like(factors.scale)
        scale[..., a], scale[..., b] = sigma, 1 / sigma
        chain.append((pending @ _plane_rotation(angle, a, b), scale))
        pending = _plane_rotation(angle - np.pi / 2, a, b)
    return [*chain, (pending, factors.scale)]


def _plane_rotation(angle: Floats, a: int, b: int) -> Floats:
    rotation = np.tile(np.eye(3), (*angle.shape, 1, 1))
    rotation[..., a, a] = rotation[..., b, b] = np.cos(angle)
    rotation[..., b, a] = np.sin(angle)
    rotation[..., a, b] = -np.sin(angle)
    return rotation
