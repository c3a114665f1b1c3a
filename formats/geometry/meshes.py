"""Taking part of a mesh."""

from dataclasses import replace

import numpy as np

from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Ints

PER_VERTEX = ("positions", "uv", "uv2", "colours", "joints", "weights")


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
