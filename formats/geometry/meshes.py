"""Taking part of a mesh, and ordering its sides."""

from dataclasses import replace

import numpy as np

from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Ints

PER_VERTEX = ("positions", "uv", "uv2", "colours", "joints", "weights")
# The share of edges that join two triangles: 2/3 in a tube without ends, 1/3 in loose leaves.
_LEAST_JOINED = 0.6


def with_vertices(mesh: Mesh, rows: Ints, triangles: Ints) -> Mesh:
    """Copy a mesh with only the vertices in `rows`, which `triangles` index."""
    arrays = {name: getattr(mesh, name) for name in PER_VERTEX}
    return replace(
        mesh,
        triangles=triangles.astype(np.uint32),
        morphs=None if mesh.morphs is None else mesh.morphs[:, rows],
        extra={name: values[rows] for name, values in mesh.extra.items()},
        **{name: values[rows] for name, values in arrays.items() if values is not None},
    )


def with_triangles(mesh: Mesh, triangles: Ints) -> Mesh:
    """Copy a mesh with only these triangles and the vertices that they use."""
    rows, renumbered = np.unique(triangles, return_inverse=True)
    return with_vertices(mesh, rows, renumbered.reshape(-1, 3))


def inner_faces_first(mesh: Mesh) -> Ints | None:
    """Return each triangle wound both ways, those that face inward first; None unless it encloses.

    With back faces culled, the far side of a shell is then blended before the near side, from
    every direction and with no sorting.
    """
    triangles = mesh.triangles
    corners = (mesh.positions - mesh.positions.mean(axis=0, dtype=np.float64))[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    volume = np.einsum("ij,ij->", normals, corners[:, 0])
    if abs(volume) <= 1e-3 * np.linalg.norm(normals, axis=1).sum() * np.abs(corners).max():
        return None
    points = np.ascontiguousarray(mesh.positions + np.float32(0), np.float32).view("V12").ravel()
    starts = np.unique(points, return_inverse=True)[1][triangles].astype(np.int64)
    ends = np.roll(starts, 1, axis=1)
    if np.isin(starts << 32 | ends, ends << 32 | starts).mean() < _LEAST_JOINED:
        return None
    sides = [triangles[:, ::-1], triangles]
    return np.concatenate(sides if volume > 0 else sides[::-1])
