"""Batched transforms. Matrices act on column vectors; quaternions are x, y, z, w.

Every function takes any leading axes.
"""

import numpy as np

from hslview.formats.support.arrays import Floats


def _rotation_terms() -> Floats:
    """The constants C for which R = Σ q[i]·q[j]·C[i, j], as (16, 9)."""
    terms = np.zeros((4, 4, 3, 3))
    terms[3, 3] = np.eye(3)
    for i, axis in enumerate(np.eye(3)):
        terms[i, i] -= np.eye(3)
        terms[i, 3] = 2 * np.cross(np.eye(3), axis)
        for j in range(3):
            terms[i, j, i, j] += 2
    return terms.reshape(16, 9)


_ROTATION_TERMS = _rotation_terms()


def rotation_matrices(quaternions: Floats) -> Floats:
    """Convert quaternions of any length to (…, 3, 3) matrices. A zero quaternion is no rotation."""
    q = np.asarray(quaternions, np.float64)
    products = np.einsum("...i,...j->...ij", q, q).reshape(-1, 16)
    lengths = np.einsum("...i,...i->...", q, q).reshape(-1, 1)
    zero = lengths[:, 0] < 1e-30
    products[zero, 15] = lengths[zero, 0] = 1
    return (products @ _ROTATION_TERMS / lengths).reshape(*q.shape[:-1], 3, 3)


def to_quaternions(rotations: Floats) -> Floats:
    """Convert (…, 3, 3) proper rotations to unit quaternions, by the largest row of 4·q·qᵀ."""
    form = (rotations.reshape(-1, 9) @ _ROTATION_TERMS.T).reshape(-1, 4, 4)
    outer = (form + form.swapaxes(1, 2)) / 2 + np.eye(4)
    rows = outer[np.arange(len(outer)), np.diagonal(outer, axis1=1, axis2=2).argmax(axis=1)]
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).reshape(*rotations.shape[:-2], 4)


def nearest_rotations(matrices: Floats) -> Floats:
    """Return the proper rotation nearest to each (…, 3, 3) matrix, which may be singular."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def unit_quaternions(quaternions: Floats) -> Floats:
    """Normalise quaternions, in float64. A zero quaternion is no rotation."""
    lengths = np.linalg.norm(np.asarray(quaternions, np.float64), axis=-1, keepdims=True)
    return np.where(lengths > 1e-15, quaternions / np.maximum(lengths, 1e-15), (0, 0, 0, 1))


def compose(translation: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Build the matrices T · R · S, (…, 4, 4)."""
    matrices = np.zeros((*np.shape(rotation)[:-1], 4, 4))
    matrices[..., :3, :3] = rotation_matrices(rotation) * np.asarray(scale)[..., None, :]
    matrices[..., :3, 3] = translation
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Split matrices into translation, rotation and scale. Shear is lost; a mirror negates X."""
    linear = np.asarray(matrices, np.float64)[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2)
    scale[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    axes = linear / np.where(scale == 0, 1, scale)[..., None, :]
    rotation = to_quaternions(nearest_rotations(axes))
    return matrices[..., :3, 3].copy(), rotation * np.where(rotation[..., 3:] < 0, -1, 1), scale


def transform_points(matrices: Floats, points: Floats) -> Floats:
    """Apply (…, 4, 4) matrices to (…, n, 3) points, or (…, 2, 3) UV matrices to (…, n, 2)."""
    size = points.shape[-1]
    return points @ matrices[..., :size, :size].swapaxes(-1, -2) + matrices[..., None, :size, size]


def mirrors(matrix: Floats) -> bool:
    return bool(np.linalg.det(matrix[:3, :3]) < 0)
