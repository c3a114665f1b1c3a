"""Patches of triangles, each with the box that holds it. All are measured at once."""

from functools import cached_property

import numpy as np

from hslview.cook.collision.triangles import area_vectors
from hslview.formats.support.arrays import Bools, Floats, Ints

LEVEL = 0.5  # the least Y of a floor's normal

_PARALLEL, _NEARLY_PARALLEL = np.cos(np.radians([2, 25]))
_UP = np.array([0.0, 1, 0])
_ASKEW = np.array([0.31, 0.79, 0.53])  # no wall that people build lies along it


class Patches:
    """Triangles that are sorted by the number of their patch, and each patch's frames and box.

    A frame is three rows: two axes along the patch, and one through it. The box's frame, `axes`,
    tilts with the patch. Cuts are made in `upright`, the nearest frame that does not, so that they
    leave rectangles whatever the slope.
    """

    def __init__(self, corners: Floats, owners: Ints, headings: Floats) -> None:
        """`headings` has a level unit vector for each patch: the way that it was last cut."""
        self.corners, self.owners = corners, owners
        self.starts = np.flatnonzero(np.diff(owners, prepend=-1))
        vectors = area_vectors(corners)
        self.areas = np.sqrt(np.einsum("ni,ni->n", vectors, vectors))
        self.normals = vectors / self.areas[:, None]
        normal, self.is_faceted, self.is_parallel = self._main_normals()
        self.is_level = normal[:, 1] > LEVEL

        sideways = _unit(np.cross(_UP, normal) + 1e-9 * headings)
        along = np.where(self.is_level[:, None], self._tightest(headings), sideways)
        through = np.where(self.is_level[:, None], _UP, np.cross(along, _UP))
        self.upright = np.stack([along, np.cross(through, along), through], axis=1)
        along = _unit(along - normal * (along * normal).sum(axis=1, keepdims=True))
        self.axes = np.stack([along, np.cross(normal, along), normal], axis=1)

        self.local = self.in_frames(self.axes)
        self.low, self.high = self.extents(self.local)

    @cached_property
    def plan(self) -> Floats:
        """The corners in their patches' upright frames."""
        return self.in_frames(self.upright)

    @cached_property
    def plan_extents(self) -> tuple[Floats, Floats]:
        return self.extents(self.plan)

    def in_frames(self, frames: Floats) -> Floats:
        return self.corners @ frames.swapaxes(1, 2).copy()[self.owners]

    def extents(self, values: Floats) -> tuple[Floats, Floats]:
        """Return each patch's least and greatest of (triangles, 3, …) values."""
        low, high = lowest(values), -lowest(-values)
        return np.minimum.reduceat(low, self.starts), np.maximum.reduceat(high, self.starts)

    def total(self, values: Floats | Bools) -> Floats:
        """Sum a value for each triangle, weighted by area."""
        return np.add.reduceat((values.T * self.areas).T, self.starts)

    def _main_normals(self) -> tuple[Floats, Bools, Bools]:
        """Find the normal of each patch, which never points down.

        A patch is faceted, as buildings are, if much of it faces exactly one way or its opposite.
        Return that too, and which triangles do. Any other patch takes its mean normal.
        """
        either_way = self.normals * np.where(self.normals @ _ASKEW < 0, -64, 64)[:, None]
        keys = self.owners * 256**3 + np.rint(either_way + 128) @ (256**2, 256, 1)
        _, kinds = np.unique(keys, return_inverse=True)
        votes = np.bincount(kinds, self.areas)[kinds] + 1e-3 * self.areas
        commonest = self.normals[best(votes, self.owners)]
        alike = np.abs(np.einsum("ni,ni->n", self.normals, commonest[self.owners]))
        parallel = alike > _PARALLEL
        exact, rough = self.total(parallel), self.total(alike > _NEARLY_PARALLEL)
        faceted = (exact > 0.6 * rough) & (exact > 0.15 * self.total(np.ones(len(alike))))
        spread = self.total(self.normals[:, :, None] * self.normals[:, None])
        normal = np.where(faceted[:, None], commonest, np.linalg.eigh(spread)[1][..., 2])
        return normal * np.where(normal[:, 1:2] < 0, -1, 1), faceted, parallel

    def _tightest(self, headings: Floats) -> Floats:
        """Choose the heading, or an edge of the largest triangle, that needs least ground."""
        largest = self.corners[best(self.areas, self.owners)]
        edges = (largest - np.roll(largest, 1, axis=1)) * (1, 0, 1) + 1e-9 * headings[:, None]
        ways = np.concatenate([headings[:, None], _unit(edges)], axis=1)
        low, high = self.extents(self.in_frames(np.concatenate([ways, np.cross(_UP, ways)], 1)))
        ground = (high - low)[:, :4] * (high - low)[:, 4:] * (0.97, 1, 1, 1)
        return ways[np.arange(len(ways)), ground.argmin(axis=1)]


def lowest(values: Floats) -> Floats:
    """Return the least over each triangle's corners. This is far quicker than `min(axis=1)`."""
    return np.minimum(np.minimum(values[:, 0], values[:, 1]), values[:, 2])


def best(scores: Floats, owners: Ints) -> Ints:
    """Return the index of each owner's highest score. Owners rise from 0, and none is missing."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    winners = np.flatnonzero(scores == np.maximum.reduceat(scores, starts)[owners])
    return winners[np.diff(owners[winners], prepend=-1) > 0]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
