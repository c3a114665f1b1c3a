"""Whether a flaw in a texture lies on a mesh, and is large enough there to be seen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hslview.formats.geometry.pose import uv_matrix
from hslview.formats.material import Sampler, Wrap
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture
from hslview.viewer.comparison.appearance.texels import Flaw, TexelUse
from hslview.viewer.comparison.side import Side
from hslview.viewer.comparison.standing import PIXEL, StandingRoom

_HITS = 200  # samples that should land on a flaw; no more than these are measured
_FEWEST_SAMPLES, _MOST_SAMPLES = 2000, 1_000_000
_FLATTEST = 0.1  # the cosine of the most glancing view that counts


class Sighting(NamedTuple):
    flaw: Flaw
    pixels: float  # of a headset that it fills, from the best place
    share: float  # of the mesh's surface
    uv: Floats  # somewhere in it
    point: Floats  # the same place in the world


class Coverage:
    """Random points on a source mesh, with their places in one of its textures."""

    def __init__(
        self, side: Side, index: int, texture: Texture, use: TexelUse, flaws: Sequence[Flaw]
    ) -> None:
        instance, random = side.instances[index], np.random.default_rng(0)
        mesh, lit = instance.mesh, instance.lightmap if use.as_lightmap else None
        stored = mesh.uv2 if lit else mesh.uv
        uvs = np.zeros((len(mesh.triangles), 3, 2)) if stored is None else stored[mesh.triangles]
        poses = side.key_poses[side.rows(index)].astype(float)
        largest = int(np.ptp(poses, axis=0).max(axis=1).argmax())
        corners = poses[np.searchsorted(mesh.used, mesh.triangles), largest]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1) / 2
        uv_areas = np.abs(np.linalg.det(uvs[:, 1:] - uvs[:, :1].astype(float))) / 2

        # A triangle is sampled by its size in the world and in the texture: either may be small.
        chances = np.sum([each / max(each.sum(), 1e-30) for each in (areas, uv_areas)], 0) + 1e-30
        chances /= chances.sum()
        rarest = min(flaw.cells.mean() for flaw in flaws)
        count = int(np.clip(_HITS / rarest, _FEWEST_SAMPLES, _MOST_SAMPLES))
        self._triangles = chosen = np.repeat(
            np.arange(len(areas)), random.multinomial(count, chances)
        )
        self._weights = random.dirichlet((1, 1, 1), count)
        self._corners, self._normals = corners, normals / np.maximum(2 * areas, 1e-30)[:, None]
        self._areas = (areas / chances)[chosen] / count

        if lit:
            matrices = np.column_stack([np.diag(lit.scale), lit.offset])[None]
        else:
            loop = instance.uv_track.loop if instance.uv_track else 0
            matrices = uv_matrix(instance, random.uniform(0, loop, count if loop else 1))
        uv = np.einsum("nk,nki->ni", self._weights, uvs[chosen])
        uv = (matrices[..., :2] @ uv[..., None])[..., 0] + matrices[..., 2]
        self._uv = wrapped(uv, Sampler() if lit else instance.material.sampler) % 1
        stretch = np.abs(np.linalg.det(matrices[..., :2])) * texture.width * texture.height
        self._texel_sizes = np.sqrt(areas[chosen] / np.maximum(uv_areas[chosen] * stretch, 1e-12))

    def sighting(self, flaw: Flaw, room: StandingRoom) -> Sighting | None:
        """Measure a flaw as the player sees it best. None if the mesh does not use those texels."""
        last = np.array(flaw.cells.shape[::-1]) - 1
        columns, rows = np.minimum(self._uv * (last + 1), last).astype(int).T
        hits = np.flatnonzero(flaw.cells[rows, columns] & (self._areas > 0))
        if not len(hits):
            return None
        area, hits = self._areas[hits].sum(), hits[:: math.ceil(len(hits) / _HITS)]
        triangles, texels = self._triangles[hits], self._texel_sizes[hits]
        points = np.einsum("nk,nki->ni", self._weights[hits], self._corners[triangles])
        # The metres of surface in one pixel: at the least, and from afar or at a glancing angle.
        least = PIXEL * room.nearest(points)
        rays = points[:, None] - np.vstack([room.spawn.eye, room.outposts])
        lengths = np.maximum(np.linalg.norm(rays, axis=2), 1e-9)
        cosines = np.abs(np.einsum("nei,ni->ne", rays, self._normals[triangles])) / lengths
        most = PIXEL * (lengths / np.sqrt(np.maximum(cosines, _FLATTEST))).max(axis=1)
        pixel = np.maximum(least, flaw.finest * texels)
        seen = (pixel <= np.maximum(most, least)) & (
            pixel / np.maximum(texels, 1e-30) <= flaw.coarsest
        )
        shares = self._areas[hits] / self._areas[hits].sum()
        pixels = area * shares * seen / pixel**2
        best = int(pixels.argmax())
        share = float(area / self._areas.sum())
        return Sighting(flaw, float(pixels.sum()), share, self._uv[hits[best]], points[best])


def wrapped(uv: Floats, sampler: Sampler) -> Floats:
    """Clamp or mirror UVs as a sampler does. Repeating is left to the caller."""
    uv = uv.copy()
    for axis, wrap in enumerate((sampler.wrap_u, sampler.wrap_v)):
        if wrap is Wrap.CLAMP:
            uv[..., axis] = uv[..., axis].clip(0, 1 - 1e-6)
        elif wrap is Wrap.MIRROR:
            uv[..., axis] = 1 - np.abs(uv[..., axis] % 2 - 1)
    return uv
