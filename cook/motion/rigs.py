"""One skeleton and one clip for all the meshes on a rig, fitted as if they were one mesh."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hslview.cook.motion.morph import morph_extents
from hslview.cook.motion.skin import Skinning, fit_skin
from hslview.cook.motion.source import SourceMotion
from hslview.formats.geometry.pose import NodePoser, Poser, deformed
from hslview.formats.geometry.transforms import compose, transform_points
from hslview.formats.headset import MOST_BONES
from hslview.formats.scene import ROOT, Instance
from hslview.formats.support.arrays import Floats, Ints

_SAME_BIND = 4e-6  # of a matrix's largest number: a few roundings to f32


class Bone(NamedTuple):
    """Moves a vertex by world(node) · world(joint) · bind."""

    node: int
    joint: int
    bind: Floats


class Membership(NamedTuple):
    bones: Ints  # the rig's bone for each of the member's own
    to_rig: Floats  # (4, 4) from the member's model space to the rig's


def moving_joint(poser: Poser, node: int) -> int:
    """Return the nearest of a node and its ancestors that has moving tracks of its own, or ROOT."""
    while poser.moving[node] and not any(each.moves for each in poser.tracks[node].values()):
        node = int(poser.parents[node])
    return node if poser.moving[node] else ROOT


def joints_of(poser: Poser, instance: Instance) -> list[int]:
    """Return the nodes through which an instance may share a rig with others."""
    joints = instance.skin.joints.tolist() if instance.skin else []
    return sorted({*joints, moving_joint(poser, instance.node)} - {ROOT})


class SharedRig:
    """The bones of some meshes that play the same loops, each bone once."""

    def __init__(self, first: SourceMotion, eye: Floats) -> None:
        self._poser, self._eye = first.poser, eye
        self._bones: list[Bone] = []
        self._numbers: dict[tuple[int, int], list[int]] = {}  # of the bones on a node and joint
        self.members: dict[SourceMotion, Membership] = {}
        self.add(first)

    def add(self, motion: SourceMotion) -> bool:
        """Take in another mesh, unless the bones would then overflow a palette."""
        own = _bones_of(motion)
        to_rig = self._model_space(own)
        numbers = []
        new: list[Bone] = []
        for bone in own:
            known = self._numbers.get(bone[:2], ())
            same = [n for n in known if _same(self._bones[n].bind @ to_rig, bone.bind)]
            numbers.append(same[0] if same else len(self._bones) + len(new))
            if not same:
                new.append(bone._replace(bind=bone.bind @ np.linalg.pinv(to_rig)))
        if self.members and new and len(self._bones) + len(new) > MOST_BONES:
            return False
        for bone in new:
            self._numbers.setdefault(bone[:2], []).append(len(self._bones))
            self._bones.append(bone)
        self.members[motion] = Membership(np.array(numbers), to_rig)
        return True

    def _model_space(self, own: list[Bone]) -> Floats:
        """Find how a mesh lies in the rig's space, as exporters fold that into its binds."""
        for bone in own:
            if known := self._numbers.get(bone[:2]):
                bind = self._bones[known[0]].bind
                if not _same(bind, bone.bind) and np.linalg.cond(bind[:3, :3]) < 1e6:
                    to_rig = np.linalg.solve(bind, bone.bind)
                    if len(own) == 1 or np.linalg.cond(to_rig[:3, :3]) < 1e6:
                        return to_rig
                break
        return np.eye(4)

    @cached_property
    def vertex_count(self) -> int:
        return sum(motion.count for motion in self.members)

    @cached_property
    def _nodes(self) -> tuple[NodePoser, Ints, Floats]:
        """A poser of all bones' nodes, each bone's node and joint in it, and the binds."""
        nodes, places = np.unique([bone[:2] for bone in self._bones], return_inverse=True)
        binds = np.array([bone.bind for bone in self._bones])
        return self._poser.rig(nodes), places.reshape(-1, 2).T, binds

    def _matrices(self, times: Floats) -> Floats:
        poser, (nodes, joints), binds = self._nodes
        worlds = poser.worlds(times)
        if all(bone.node == ROOT for bone in self._bones):
            return worlds[:, joints, :3] @ binds
        return worlds[:, nodes, :3] @ worlds[:, joints] @ binds

    @cached_property
    def _influences(self) -> tuple[Ints, Floats]:
        """The bones and weights of all members' vertices, end to end."""
        bones = [binding.bones[motion.bones] for motion, binding in self.members.items()]
        return np.concatenate(bones), np.concatenate([each.weights for each in self.members])

    @cached_property
    def _dominant(self) -> Floats:
        """The matrix of the bone with most weight, at the first time it is not collapsed."""
        bones, weights = self._influences
        strongest = np.bincount(bones.ravel(), weights.ravel()).argmax()
        longest = max(each.length for each in next(iter(self.members)).bone_loops)
        matrices = self._matrices(np.linspace(0, longest, 32, endpoint=False))[:, strongest]
        sides = np.linalg.svd(matrices[..., :3], compute_uv=False)
        usable = sides[:, 2] >= 0.25 * sides[:, 2].max()
        usable &= sides[:, 2] > 1e-3 * sides[:, 0].max()
        dominant = np.eye(4)
        if usable.any():
            dominant[:3] = matrices[usable.argmax()]
        else:
            dominant[:3, 3] = matrices[0, :, 3]
        return dominant

    @cached_property
    def space(self) -> Floats:
        """Where the meshes are stored: about where they stand, as from afar they may be drawn
        unskinned. Deforming ones stay in model space, where copies can share a VAT.
        """
        return np.eye(4) if all(each.deformation_loops for each in self.members) else self._dominant

    def stored(self, motion: SourceMotion) -> Floats:
        """Return the matrix from a member's model space to where it is stored."""
        return self.space @ self.members[motion].to_rig

    @property
    def world(self) -> Floats:
        """Roughly, the matrix from where the meshes are stored to the world."""
        return self._dominant @ np.linalg.inv(self.space)

    @cached_property
    def skins(self) -> dict[SourceMotion, Skinning]:
        """Each member's skin. They all have the same joints."""
        undo = np.linalg.inv(self.space)
        loops = [each for motion in self.members for each in motion.bone_loops]
        extents = np.concatenate([_extents(each, self.stored(each)) for each in self.members], 1)
        skin = fit_skin(
            lambda times: self._matrices(times) @ undo, loops, *self._influences, extents, self._eye
        )
        ends = np.cumsum([each.count for each in self.members])[:-1]
        parts = zip(
            self.members, np.split(skin.bones, ends), np.split(skin.weights, ends), strict=True
        )
        return {each: replace(skin, bones=bones, weights=weights) for each, bones, weights in parts}


def shared_rigs(motions: Sequence[SourceMotion], eye: Floats) -> dict[SourceMotion, SharedRig]:
    """Put each mesh on the rig of an earlier one with a joint and the loop lengths in common."""
    rig_of: dict[SourceMotion, SharedRig] = {}
    latest: dict[Hashable, SharedRig] = {}
    for motion in sorted(motions, key=lambda each: each.instance.skin is None):
        instance, loops = motion.instance, frozenset(each.length for each in motion.bone_loops)
        joints = joints_of(motion.poser, instance)
        if motion.deformation_loops and not instance.skin:
            joints = [instance.node]
        known = dict.fromkeys(latest[joint, loops] for joint in joints if (joint, loops) in latest)
        rig = next((each for each in known if each.add(motion)), None) or SharedRig(motion, eye)
        rig_of[motion] = rig
        latest |= {(joint, loops): rig for joint in joints}
    return rig_of


def _bones_of(motion: SourceMotion) -> list[Bone]:
    poser, node = motion.poser, motion.instance.node
    if skin := motion.instance.skin:
        pairs = zip(
            skin.joints[motion.slots].tolist(), skin.inverse_binds[motion.slots], strict=True
        )
        return [Bone(node, joint, bind) for joint, bind in pairs]
    # Still children of one moving node are all on that node's bone.
    bind, joint = np.eye(4), node if motion.deformation_loops else moving_joint(poser, node)
    while node != joint:
        bind, node = _still_matrix(poser, node) @ bind, int(poser.parents[node])
    return [Bone(ROOT, joint, bind)]


def _still_matrix(poser: Poser, index: int) -> Floats:
    """Return the local matrix of a node whose tracks, if it has any, hold one value."""
    node = poser.scene.nodes[index]
    held = {target: track.values[0] for target, track in poser.tracks[index].items()}
    if (matrix := held.get("matrix", node.matrix)) is not None:
        return matrix.reshape(4, 4)
    parts = ("translation", "rotation", "scale")
    return compose(*(held.get(part, getattr(node, part)) for part in parts))


def _same(a: Floats, b: Floats) -> bool:
    apart, size = np.abs(a - b)[:3], np.abs(b)[:3]
    linear = apart[:, :3].max() <= _SAME_BIND * size[:, :3].max()
    return bool(linear and apart[:, 3].max() <= _SAME_BIND * size.max())


def _extents(motion: SourceMotion, stored: Floats) -> Floats:
    """Bound each vertex where it is stored, through all of its deformation: (2, n, 3)."""
    instance, mesh = motion.instance, motion.instance.mesh
    if not motion.deformation_loops:
        return np.tile(transform_points(stored, deformed(instance, 0)), (2, 1, 1))
    offsets = np.zeros((2, motion.count, 3))
    if (track := instance.morph_weights) and mesh.morphs is not None:
        between = track.sample((track.times[1:] + track.times[:-1]) / 2)
        offsets += morph_extents(np.concatenate([track.values, between]), mesh.morphs)
    if (vat := instance.vat) and mesh.uv2 is not None:
        texels = vat.offsets[..., :3]
        columns = (mesh.uv2[:, 0] + 0.5).clip(0, texels.shape[1] - 1).astype(np.intp)
        offsets += np.array([texels.min(axis=0).clip(None, 0), texels.max(axis=0).clip(0)])[
            :, columns
        ]
    centre = transform_points(stored, mesh.positions + offsets.mean(axis=0))
    half = (offsets[1] - offsets[0]) / 2 @ np.abs(stored[:3, :3]).T
    return np.array([centre - half, centre + half])
