"""Vertex UVs and colours as V205 stores them: UVs in f16, colours in linear bytes."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.geometry.pose import uv_matrix
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import Wrap
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats, Ints, halves
from hslview.formats.tolerance import uv_tolerance

_REPEAT_LENGTH = {Wrap.REPEAT: 1, Wrap.MIRROR: 2, Wrap.CLAMP: 0}


@dataclass(frozen=True, eq=False)
class StoredUvs:
    """A mesh's f16 UVs. Vertices are doubled where neighbouring triangles were shifted apart."""

    uv: Floats  # (k, 2) f16
    triangles: Ints
    origin: Ints | None  # (k,): the mesh's vertex behind each; None if they are the same
    loss: float  # the largest error, as a share of the tolerance


def free_shift(instance: Instance) -> tuple[int, int]:
    """Return the period of the texture along u and v, or 0 where shifting UVs would show."""
    sampler, track = instance.material.sampler, instance.uv_track
    if track and track.moves and (track.values[:, [0, 1, 3, 4]] != (1, 0, 0, 1)).any():
        return 0, 0
    return _REPEAT_LENGTH[sampler.wrap_u], _REPEAT_LENGTH[sampler.wrap_v]


def map_uvs(mesh: Mesh, instance: Instance) -> StoredUvs:
    """Shift tiled UVs toward zero, where f16 is finest: as a whole, or else each triangle alone."""
    texture = instance.material.texture
    if mesh.uv is None and texture is None:
        return StoredUvs(np.zeros((len(mesh.positions), 2), np.float16), mesh.triangles, None, 0)
    stored = np.zeros((len(mesh.positions), 2)) if mesh.uv is None else mesh.uv
    track = instance.uv_track if instance.uv_track and instance.uv_track.moves else None
    fixed = instance.material.uv_transform if track else uv_matrix(instance, 0)
    uv = transform_points(fixed, stored)
    if texture is None:
        return StoredUvs(halves(uv), mesh.triangles, None, 0)
    tolerance = uv_tolerance(texture.width, texture.height)
    if track:
        stretch = np.abs(track.values.reshape(-1, 2, 3)[..., :2]).max(axis=(0, 1))
        tolerance = tolerance / np.maximum(stretch, 1e-6)

    def mapping(exact: Floats, triangles: Ints, origin: Ints | None = None) -> StoredUvs:
        rounded = halves(exact)
        loss = float((np.abs(rounded - exact) / tolerance).max())
        return StoredUvs(rounded, triangles, origin, loss)

    best = mapping(uv, mesh.triangles)
    steps = np.array(free_shift(instance))
    if best.loss <= 0.5 or not steps.any():
        return best
    whole = mapping(uv - _shifts(uv[None], steps), mesh.triangles)
    best = min(best, whole, key=lambda each: each.loss)
    if best.loss <= 0.5:
        return best
    shifts = _shifts(uv[mesh.triangles], steps)
    kinds, kind = np.unique(shifts[:, 0] + 1j * shifts[:, 1], return_inverse=True)
    pairs = mesh.triangles.astype(np.int64) * len(kinds) + kind[:, None]
    distinct, corners = np.unique(pairs, return_inverse=True)
    origin, shift = distinct // len(kinds), kinds[distinct % len(kinds)]
    exact = uv[origin] - np.stack([shift.real, shift.imag], axis=1)
    apart = mapping(exact, corners.reshape(-1, 3), origin)
    return apart if apart.loss < best.loss else best


def _shifts(groups: Floats, steps: Ints) -> Floats:
    """For (g, n, 2) UVs, the whole steps nearest the middle of each group."""
    middle = (groups.min(axis=1) + groups.max(axis=1)) / 2
    return np.round(middle / np.maximum(steps, 1)) * steps


def split_colours(mesh: Mesh) -> tuple[Floats, Floats | None]:
    """Split vertex colours into a common factor and, if they vary, per-vertex values up to 1."""
    colours = mesh.colours
    if colours is None:
        return np.ones(4), None
    if (colours == colours[0]).all():
        return colours[0].astype(np.float64), None
    factor = np.maximum(colours.max(axis=0), 1).astype(np.float64)
    return factor, colours / factor


def colour_bytes(colours: Floats) -> Ints:
    return np.rint(colours.clip(0, 1) * 255).astype(np.uint8)
