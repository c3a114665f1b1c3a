"""Moving a lightmap into vertex colours, for shaders that take only one texture."""

from dataclasses import replace

import numpy as np

from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats, Ints

_TEXELS_AN_EDGE = 4
_MOST_TRIANGLES = 8192  # that cutting a mesh finer may lead to


def with_light_in_vertices(instance: Instance, texels: Floats) -> Instance:
    """Sample the lightmap's linear `texels` at each vertex, after cutting a rigid mesh finer."""
    lightmap, mesh = instance.lightmap, instance.mesh
    assert lightmap and mesh.uv2 is not None
    size = np.array(texels.shape[1::-1])
    corners = mesh.uv2[mesh.triangles] * lightmap.scale * size
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max()
    rigid = not (instance.skin or instance.vat) and mesh.morphs is None
    while rigid and longest > _TEXELS_AN_EDGE and 4 * len(mesh.triangles) <= _MOST_TRIANGLES:
        mesh, longest = _quartered(mesh), longest / 2
    assert mesh.uv2 is not None
    at = (mesh.uv2 * lightmap.scale + lightmap.offset) * size - 0.5
    light = np.ones((len(at), 4), np.float32)
    light[:, :3] = _bilinear(texels, at)[:, :3] * lightmap.gain
    colours = light if mesh.colours is None else light * mesh.colours
    return replace(instance, mesh=replace(mesh, colours=colours), lightmap=None)


def _bilinear(texels: Floats, at: Floats) -> Floats:
    low, share = np.divmod(at, 1)

    def texel(right: int, down: int) -> Floats:
        x, y = (low + np.array([right, down])).astype(np.intp).T
        weight = np.abs(share - (1 - right, 1 - down)).prod(axis=1, keepdims=True)
        return texels[y % texels.shape[0], x % texels.shape[1]] * weight

    return texel(0, 0) + texel(1, 0) + texel(0, 1) + texel(1, 1)


def _quartered(mesh: Mesh) -> Mesh:
    """Cut each triangle into four at the middles of its edges, which neighbours share."""
    pairs = np.stack([mesh.triangles, np.roll(mesh.triangles, -1, axis=1)], axis=2)
    edges, edge = np.unique(np.sort(pairs.reshape(-1, 2)), axis=0, return_inverse=True)
    six: Ints = np.hstack([mesh.triangles, len(mesh.positions) + edge.reshape(-1, 3)])
    triangles = six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3).astype(np.uint32)
    arrays = {name: getattr(mesh, name) for name in ("positions", "uv", "uv2", "colours")}
    finer = {
        name: np.concatenate([values, values[edges].mean(axis=1)])
        for name, values in arrays.items()
        if values is not None
    }
    return Mesh(name=mesh.name, triangles=triangles, extra={}, **finer)
