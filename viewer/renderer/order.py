"""Which instances to draw this frame, and in what order: frustum culling and blend sorting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hslview.formats.animation import Track, TrackSet
from hslview.formats.geometry.pose import Poser, effective_weights, vat_offsets
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.viewer.renderer.batches import Batch
from hslview.viewer.renderer.table import ObjectTable


class DrawOrder:
    """Culls a scene's instances against the frustum, and sorts them into draw calls."""

    def __init__(self, poser: Poser, table: ObjectTable, batches: Sequence[Batch]) -> None:
        instances = poser.scene.instances
        self._batches = batches
        self._batch_of, self._rank_of = np.zeros((2, len(instances)), np.intp)
        for number, batch in enumerate(batches):
            self._batch_of[batch.members] = number
            self._rank_of[batch.members] = np.arange(len(batch.members))
        self._in_batch_order = np.lexsort((self._rank_of, self._batch_of))
        self._is_blended = np.array([bool(each.material.state.blend) for each in instances], bool)

        spheres = {mesh: _sphere(mesh) for mesh in dict.fromkeys(e.mesh for e in instances)}
        local = np.array([spheres[each.mesh] for each in instances]).reshape(-1, 4)
        worlds = poser.start[[each.node for each in instances]]
        self._centres = np.einsum("nij,nj->ni", worlds[:, :3, :3], local[:, :3]) + worlds[:, :3, 3]
        # The Frobenius norm is never less than the most that a matrix stretches.
        self._radii = local[:, 3] * np.linalg.norm(worlds[:, :3, :3], axis=(1, 2))
        unbounded = np.array([_may_move(poser, each) for each in instances], bool)
        self._radii[unbounded] = np.inf
        moving = np.flatnonzero(unbounded & self._is_blended)
        self._moving_centroids = _MovingCentroids(instances, moving, table) if len(moving) else None

    def in_view(self, clip_from_world: Floats, hidden: Bools) -> Ints:
        """Return the instances that are neither culled nor hidden, in batch order."""
        x, y, _, w = clip_from_world
        planes = np.array([w + x, w - x, w + y, w - y])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        clearance = (planes[:, :3] @ self._centres.T + planes[:, 3:]).min(axis=0)
        shown = (clearance >= -self._radii) & ~hidden
        return self._in_batch_order[shown[self._in_batch_order]]

    def by_batch(self, indices: Sequence[int]) -> Ints:
        chosen = np.array(indices, np.intp)
        return chosen[np.lexsort((chosen, self._batch_of[chosen]))]

    def draws(self, shown: Ints, eye: Floats, time: float) -> Iterator[tuple[Batch, Ints | None]]:
        """Yield batches and the ranks to draw (None for all): opaque, then blended far to near."""
        is_blended = self._is_blended[shown]
        for batch, ranks in self.runs(shown[~is_blended]):
            yield batch, None if len(ranks) == len(batch.members) else ranks
        if is_blended.any():
            yield from self.runs(self._far_to_near(np.sort(shown[is_blended]), eye, time))

    def of_all(self, eye: Floats, time: float) -> Ints:
        """Return every instance, in the order in which `draws` would draw them."""
        opaque = self._in_batch_order[~self._is_blended[self._in_batch_order]]
        return np.append(opaque, self._far_to_near(np.flatnonzero(self._is_blended), eye, time))

    def _far_to_near(self, blended: Ints, eye: Floats, time: float) -> Ints:
        if self._moving_centroids:
            self._centres[self._moving_centroids.indices] = self._moving_centroids.centres(time)
        # To the millimetre, so that a cook's rounding does not reorder concentric meshes.
        distances = np.linalg.norm(self._centres[blended] - eye, axis=1).round(3)
        return blended[np.argsort(-distances, kind="stable")]

    def runs(self, indices: Ints) -> Iterator[tuple[Batch, Ints]]:
        """Cut a list of instances wherever the batch changes. Yield each batch, and their ranks."""
        numbers, ranks = self._batch_of[indices], self._rank_of[indices]
        changes = (numbers[1:] != numbers[:-1]).nonzero()[0] + 1
        for first, end in pairwise([0, *changes.tolist(), len(indices)]):
            if end > first:
                yield self._batches[numbers[first]], ranks[first:end]


def _sphere(mesh: Mesh) -> tuple[float, ...]:
    """Return a bounding sphere about the centroid, which baking a transform does not move."""
    axes = mesh.positions.T.astype(np.float64, order="C")
    centre = axes.mean(axis=1)
    axes -= centre[:, None]
    return *centre, np.einsum("in,in->n", axes, axes).max() ** 0.5


def _may_move(poser: Poser, instance: Instance) -> bool:
    shader = instance.material.shader
    deformed = instance.skin or instance.vat or instance.morph_weights or instance.sky
    timed = shader and shader.program.vertex.reads_time
    return bool(deformed or timed or poser.moving[instance.node])


class _MovingCentroids:
    """The centroids of blended instances that move, without posing their vertices.

    Skinning is linear, so a centroid is the sum over joints of the joint's matrix times the
    weighted mean of the homogeneous positions. An unskinned mesh has one such term.
    """

    def __init__(self, instances: Sequence[Instance], indices: Ints, table: ObjectTable) -> None:
        self.indices = indices
        self._table = table
        members = [instances[index] for index in indices]
        moments = [_moments(each) for each in members]
        self._moments = np.concatenate(moments)
        self._owners = np.repeat(np.arange(len(members)), [len(each) for each in moments])
        self._starts = np.searchsorted(self._owners, np.arange(len(members)))
        self._skinned = np.flatnonzero(np.array([bool(e.skin) for e in members])[self._owners])
        skins = [each.skin for each in members if each.skin]
        palettes = [table.palettes[skin] + 4 * np.arange(len(skin.joints)) for skin in skins]
        self._joints = np.concatenate([[], *palettes]).astype(np.intp)
        self._centroid_tracks = TrackSet([_centroid_track(each) for each in members])

    def centres(self, time: float) -> Floats:
        terms = self._moments.copy()
        terms[:, :3] += self._centroid_tracks.sample(time)[self._owners] * terms[:, 3:]
        joints = self._table.matrices(self._joints)
        terms[self._skinned] = np.einsum("nij,nj->ni", joints, terms[self._skinned])
        worlds = self._table.matrices(self._table.records[self.indices])
        return np.einsum("nij,nj->ni", worlds[:, :3], np.add.reduceat(terms, self._starts))


def _moments(instance: Instance) -> Floats:
    """Return the weighted mean homogeneous position for each joint, or one if unskinned."""
    mesh, skin = instance.mesh, instance.skin
    points = np.column_stack([mesh.positions, np.ones(len(mesh.positions))]) / len(mesh.positions)
    if not skin or mesh.joints is None:
        return points.sum(axis=0, keepdims=True)
    moments = np.zeros((len(skin.joints), 4))
    np.add.at(moments, mesh.joints, effective_weights(mesh, skin)[..., None] * points[:, None])
    return moments


def _centroid_track(instance: Instance) -> Track:
    """Return a track of how morphs or a VAT move the centroid in model space."""
    mesh, vat, weights = instance.mesh, instance.vat, instance.morph_weights
    if vat and mesh.uv2 is not None:
        times = np.linspace(0, vat.loop, min(vat.frames, 256) + 1)
        offsets = vat_offsets(vat, mesh.uv2[:, 0], times)
        return Track(times=times, values=offsets.mean(axis=1), loop=vat.loop)
    if weights and mesh.morphs is not None:
        means = mesh.morphs.mean(axis=1)
        tangents = None if weights.tangents is None else weights.tangents @ means
        return replace(weights, values=weights.values @ means, tangents=tangents)
    return Track(times=np.zeros(1), values=np.zeros((1, 3)), loop=0)
