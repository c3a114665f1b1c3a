"""Compacting vertex buffers and normalising skin weights, for both V79 readers."""

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import ROOT, Mesh, Skin
from hslview.formats.support.arrays import Floats, Ints

UNWEIGHTED_VERTICES = Code(
    "unweighted-vertices",
    Severity.WARNING,
    "Some vertices of a skinned mesh have no weight, and stay in place while the rest moves.",
)

_NO_WEIGHT = 1e-4


def compact(triangles: Ints, vertex_count: int) -> tuple[slice | Ints, Ints]:
    """The rows of a vertex buffer that triangles use, and the triangles renumbered to those.

    The cost follows the triangles and not the buffer, which thousands of meshes may share.
    """
    low, high = int(triangles.min()), int(triangles.max())
    if high >= vertex_count:
        raise FormatError(f"a triangle uses vertex {high:,} of {vertex_count:,}")
    if high - low > 8 * triangles.size:
        rows, renumbered = np.unique(triangles, return_inverse=True)
        return rows, renumbered.reshape(-1, 3).astype(np.uint32)
    shifted = triangles - np.uint32(low) if low else triangles
    used = np.zeros(high - low + 1, bool)
    used[shifted] = True
    if used.all():
        return slice(low, high + 1), shifted
    return np.flatnonzero(used) + low, (np.cumsum(used, dtype=np.uint32) - np.uint32(1))[shifted]


def settle_weights(
    mesh: Mesh, joints: Ints, weights: Floats, joint_count: int, user: str
) -> list[Finding]:
    """Give a mesh weights that sum to 1. With no weight at all it stays static.

    A vertex without weight is bound to slot `joint_count`, which `with_still_slot` adds.
    """
    weights = np.maximum(weights, 0, dtype=np.float32)
    sums = weights @ np.ones(4, np.float32)
    loose = sums < _NO_WEIGHT
    if loose.all():
        return []
    weights[loose] = 0
    joints = np.where(weights > 0, joints, 0)
    if joints.max() >= joint_count:
        raise FormatError(f"a vertex uses joint {joints.max()} of {joint_count}")
    mesh.joints = joints.astype(np.uint16)
    mesh.joints[loose, 0], weights[loose, 0], sums[loose] = joint_count, 1, 1
    mesh.weights = weights / sums[:, None]
    message = f"{loose.sum():,} of {len(loose):,} vertices have no weight and stay in place"
    return [UNWEIGHTED_VERTICES(message, user)] if loose.any() else []


def with_still_slot(skin: Skin) -> Skin:
    return Skin(
        joints=np.append(skin.joints, ROOT),
        inverse_binds=np.concatenate([skin.inverse_binds, np.eye(4)[None]]),
    )
