"""The motion of one instance, taken apart into what deforms it and the bones that carry it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hslview.cook.motion.timing import LoopTimes
from hslview.formats.geometry.meshes import with_triangles, with_vertices
from hslview.formats.geometry.pose import NodePoser, Poser, deformed, effective_weights, used_slots
from hslview.formats.scene import ROOT, Instance
from hslview.formats.support.arrays import Array, Floats, Ints

_DENSE_ENTRIES = 1_000_000


def weight_table(bones: Ints, weights: Floats, count: int) -> Floats:
    """Return the dense (n, count) table of each bone's weight on each vertex."""
    cells = np.arange(len(bones))[:, None] * count + bones
    sums = np.bincount(cells.ravel(), weights.ravel(), len(bones) * count)
    return np.asarray(sums, float).reshape(-1, count)


def _distinct_rows(*columns: Array) -> tuple[Ints, Ints]:
    """Return the index of each distinct row's first use, and which distinct row each row is."""
    table = np.ascontiguousarray(np.concatenate(columns, axis=1, dtype=np.float32))
    rows = table.view(f"V{table.shape[1] * 4}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]


def blend(points: Floats, bones: Ints, weights: Floats, matrices: Floats) -> Floats:
    """Skin (n, 3) or (t, n, 3) points by (t, bones, 3, 4) matrices, giving (t, n, 3)."""
    times, count = matrices.shape[:2]
    if count == 1:
        return points @ matrices[:, 0, :, :3].swapaxes(1, 2) + matrices[:, :, :, 3]
    # A dense table of weights turns the blend into one matrix product, many times faster than
    # gathering four matrices for each vertex.
    flat = matrices.swapaxes(0, 1).reshape(count, -1)
    result = np.empty((times, len(bones), 3))
    step = max(1, _DENSE_ENTRIES // max(count, 12 * times))
    for start in range(0, len(bones), step):
        rows = slice(start, start + step)
        table = weight_table(bones[rows], weights[rows], count)
        blended = (table @ flat).reshape(-1, times, 3, 4).swapaxes(0, 1)
        result[:, rows] = blended[..., 3]
        for axis in range(3):
            result[:, rows] += blended[..., axis] * points[..., rows, axis, None]
    return result


def rigid_weights(bones: Ints) -> tuple[Ints, Floats]:
    """Return the slots and weights that bind each vertex wholly to its one bone."""
    return bones.repeat(4).reshape(-1, 4), np.tile([1.0, 0, 0, 0], (len(bones), 1))


def deformation_loops(instance: Instance) -> list[LoopTimes]:
    loops = []
    weights = instance.morph_weights
    if instance.mesh.morphs is not None and weights and weights.moves:
        loops.append(LoopTimes.of_track(weights))
    if instance.vat and instance.mesh.uv2 is not None and instance.vat.frames > 1:
        loops.append(LoopTimes.of_vat(instance.vat))
    return loops


class SourceMotion:
    """Samples an instance whose vertices are all in use. Without a skin, its node is its bone."""

    def __init__(self, poser: Poser, instance: Instance) -> None:
        self.poser, self.instance = poser, instance
        mesh, skin = instance.mesh, instance.skin
        self.count = len(mesh.positions)
        self.bone_loops = [LoopTimes.of_track(track) for track in poser.node_tracks(instance)]
        self.deformation_loops = deformation_loops(instance)
        self.loops = self.bone_loops + self.deformation_loops
        if skin is None:
            self.bones, self.weights = rigid_weights(np.zeros(self.count, np.intp))
            return
        assert mesh.joints is not None
        self.slots = used_slots(mesh, skin)  # of the skin, one for each bone
        self.bones = np.minimum(np.searchsorted(self.slots, mesh.joints), len(self.slots) - 1)
        self.weights = effective_weights(mesh, skin)

    @cached_property
    def _nodes(self) -> NodePoser:
        skin = self.instance.skin
        return self.poser.rig([self.instance.node, *(skin.joints[self.slots] if skin else ())])

    @cached_property
    def blends(self) -> tuple[Ints, Ints]:
        """One vertex for each distinct set of bones and weights, and which set each vertex has."""
        return _distinct_rows(self.bones, self.weights)

    def matrices(self, times: Floats) -> Floats:
        """World from model for each bone, (t, bones, 3, 4)."""
        worlds, skin = self._nodes.worlds(times), self.instance.skin
        if skin is None:
            return worlds[:, :, :3]
        return worlds[:, :1, :3] @ worlds[:, 1:] @ skin.inverse_binds[self.slots]

    def points(self, times: Floats) -> Floats:
        """World positions, (t, n, 3)."""
        return blend(deformed(self.instance, times), self.bones, self.weights, self.matrices(times))

    def distinct(self, *, posed: bool) -> tuple["SourceMotion", Ints]:
        """Merge vertices that move alike. Return their motion, and each vertex's index in it.

        With `posed`, bones count too, so vertices in different places differ.
        """
        mesh = self.instance.mesh
        traits: list[Array] = [np.zeros((self.count, 1))]
        if posed:
            traits += [mesh.positions, self.bones, self.weights]
        if mesh.morphs is not None:
            traits.append(mesh.morphs.swapaxes(0, 1).reshape(self.count, -1))
        if self.instance.vat and mesh.uv2 is not None:
            traits.append(mesh.uv2[:, :1])
        first, follows = _distinct_rows(*traits)
        every = np.arange(len(first)).repeat(3).reshape(-1, 3)
        reduced = replace(self.instance, mesh=with_vertices(mesh, first, every))
        return SourceMotion(self.poser, reduced), follows


def without_still_skin(poser: Poser, instance: Instance) -> Instance:
    """Apply a skin whose bones never move to the mesh and to its morph targets."""
    mesh = instance.mesh
    if not instance.skin or instance.vat or mesh.morphs is None or poser.node_tracks(instance):
        return instance
    motion = SourceMotion(poser, instance)
    shapes = np.concatenate([mesh.positions[None], mesh.positions + mesh.morphs.astype(float)])
    matrices = motion.matrices(np.zeros(len(shapes)))
    rest, *others = blend(shapes, motion.bones, motion.weights, matrices)
    posed = replace(mesh, positions=rest, morphs=np.array(others) - rest, joints=None, weights=None)
    return replace(instance, mesh=posed, skin=None, node=ROOT)


def split_by_loops(poser: Poser, instance: Instance) -> list[Instance]:
    """Split a skinned mesh by the loops that its triangles play, since a clip has one length."""
    mesh, skin = instance.mesh, instance.skin
    loops = sorted({track.loop for track in poser.node_tracks(instance)})
    if skin is None or len(loops) < 2:
        return [instance]
    assert mesh.joints is not None
    plays = np.zeros((len(skin.joints), len(loops)), bool)
    for slot in used_slots(mesh, skin):
        carried = replace(instance, skin=None, node=int(skin.joints[slot]))
        plays[slot, np.searchsorted(loops, [t.loop for t in poser.node_tracks(carried)])] = True
    pulls = np.abs(effective_weights(mesh, skin)) > 1e-6
    of_vertex = np.bitwise_or.reduce(np.packbits(plays, 1)[mesh.joints] * pulls[..., None], axis=1)
    of_triangle = np.bitwise_or.reduce(of_vertex[mesh.triangles], axis=1)
    kinds, kind = np.unique(of_triangle, axis=0, return_inverse=True)
    groups = (mesh.triangles[kind.ravel() == index] for index in range(len(kinds)))
    return [replace(instance, mesh=with_triangles(mesh, triangles)) for triangles in groups]
