"""Vertex UVs and colours as V205 stores them: UVs in f16, colours in linear bytes."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.geometry.tiling import best_shifts, uv_axes
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats, Ints, halves


@dataclass(frozen=True, eq=False)
class StoredUvs:
    """A mesh's f16 UVs. Vertices are doubled where neighbouring triangles were shifted apart."""

    uv: Floats  # (k, 2) f16
    triangles: Ints
    origin: Ints | None  # (k,): the mesh's vertex behind each; None if they are the same
    loss: float  # the largest error, as a share of the tolerance


def map_uvs(mesh: Mesh, instance: Instance) -> StoredUvs:
    """Shift tiled UVs toward zero, where f16 is finest: as a whole, or else each triangle alone."""
    if mesh.uv is None and instance.material.texture is None:
        return StoredUvs(np.zeros((len(mesh.positions), 2), np.float16), mesh.triangles, None, 0)
    uv, tolerance, periods = axes = uv_axes(mesh, instance)

    def mapping(exact: Floats, triangles: Ints, origin: Ints | None = None) -> StoredUvs:
        rounded = halves(exact)
        loss = float((np.abs(rounded - exact) / tolerance).max())
        return StoredUvs(rounded, triangles, origin, loss)

    best = mapping(uv, mesh.triangles)
    if best.loss <= 0.5 or not periods.any():
        return best
    middle = (uv.min(axis=0) + uv.max(axis=0)) / 2
    whole = mapping(uv - np.round(middle / np.maximum(periods, 1)) * periods, mesh.triangles)
    best = min(best, whole, key=lambda each: each.loss)
    if best.loss <= 0.5:
        return best
    shifts = best_shifts(uv[mesh.triangles], axes)[0]
    kinds, kind = np.unique(shifts[:, 0] + 1j * shifts[:, 1], return_inverse=True)
    pairs = mesh.triangles.astype(np.int64) * len(kinds) + kind[:, None]
    distinct, corners = np.unique(pairs, return_inverse=True)
    origin, shift = distinct // len(kinds), kinds[distinct % len(kinds)]
    exact = uv[origin] - np.stack([shift.real, shift.imag], axis=1)
    apart = mapping(exact, corners.reshape(-1, 3), origin)
    return apart if apart.loss < best.loss else best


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
