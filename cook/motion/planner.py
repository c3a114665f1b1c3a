"""Choosing for each instance how it moves in V205: each fitting method is tried and measured."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from hslview.cook.motion.carrier import Carrier, find_carrier
from hslview.cook.motion.shape import Shape, measure_shape
from hslview.cook.motion.skin import Matrices, fit_skin
from hslview.cook.motion.source import (
    SourceMotion,
    deforms,
    rigid_weights,
    split_by_loops,
    weight_table,
)
from hslview.cook.motion.timing import common_period
from hslview.cook.motion.vat import BakedVat, fit_vat
from hslview.cook.prepare.placement import UNPLACED, placements
from hslview.cook.write.attributes import split_colours
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.geometry.pose import Poser, deformed
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.headset import MOST_BONES
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.tolerance import spawn_eye

Method = Callable[[SourceMotion], Shape]
_MODEST_BONE_SECONDS = 2000


class Planner:
    def __init__(self, poser: Poser, animation: str) -> None:
        self.poser = poser
        self._eye = spawn_eye(poser.scene)
        self._animation = animation
        self._placements = placements(poser.start)
        self._compact: dict[Mesh, Mesh] = {}
        self._still: dict[Hashable, Floats] = {}
        self._deformations: dict[Hashable, BakedVat] = {}

    def shapes(self, instance: Instance) -> list[Shape]:
        """One, unless parts of the mesh play loops of different lengths."""
        mesh = instance.mesh
        if len(mesh.used) < len(mesh.positions):
            if mesh not in self._compact:
                self._compact[mesh] = with_triangles(mesh, mesh.triangles)
            instance = replace(instance, mesh=self._compact[mesh])
        if not instance.skin and not self.poser.moving[instance.node] and not deforms(instance):
            return [self._static(instance)]
        return [self._best(each) for each in split_by_loops(self.poser, instance)]

    def _static(self, instance: Instance) -> Shape:
        mesh = instance.mesh
        if instance.skin:
            return Shape(mesh=mesh, positions=self.poser.vertices(instance, 0).astype(np.float32))
        placement = self._placements[instance.node]
        baked = None if placement.baked is None else placement.baked.tobytes()
        key = (mesh, baked, instance.morph_weights, instance.vat)
        if key not in self._still:
            self._still[key] = np.asarray(placement.bake(deformed(instance, 0)), np.float32)
        return Shape(mesh=mesh, positions=self._still[key], placement=placement)

    def _best(self, instance: Instance) -> Shape:
        motion = SourceMotion(self.poser, instance)
        tried = []
        for method in self._methods(motion):
            shape = method(motion)
            tried.append(replace(shape, error=measure_shape(shape, motion, self._eye)))
            if tried[-1].error.meets_aim:
                break
        return min(tried, key=lambda shape: shape.error.share) if tried else self._static(instance)

    def _methods(self, motion: SourceMotion) -> Iterator[Method]:
        """In order of preference."""
        instance = motion.instance
        carried, deformed_ = motion.bone_beats, motion.deformation_beats
        if not carried and not deformed_:
            return
        baked = self._baked if carried or instance.skin else self._deformed_in_place
        # UV1 is either a lightmap's or a VAT's.
        if self._animation == "skin" or instance.lightmap:
            yield self._joint_per_vertex if deformed_ else self._skinned
        elif self._animation == "vat":
            yield baked
        else:
            yield from self._automatic(motion, baked)

    def _automatic(self, motion: SourceMotion, baked: Method) -> Iterator[Method]:
        carried, deformed_ = motion.bone_beats, motion.deformation_beats
        loops = {beat.loop for beat in carried}
        whole = [baked] if deformed_ else [self._skinned, baked]
        layered: list[Method] = [self._layered] if carried and deformed_ else []
        if len(loops) > 1 and (carrier := find_carrier(motion)):
            layered.insert(0, partial(self._carried, carrier))
        # Layers need our own shader, and its second UV set takes the place of vertex colours.
        if split_colours(motion.instance.mesh)[1] is not None or _repeats_soon(motion):
            yield from whole + layered
        else:
            yield from layered + whole
        if deformed_ and motion.distinct(posed=True)[0].count <= 4 * MOST_BONES:
            yield self._joint_per_vertex
        if not deformed_ and motion.weights[:, 1:].any() and len(motion.blends[0]) <= MOST_BONES:
            yield self._joint_per_blend

    def _skinned(self, motion: SourceMotion) -> Shape:
        return self._posed(motion, motion.matrices, motion.bones, motion.weights)

    def _joint_per_blend(self, motion: SourceMotion) -> Shape:
        """A joint for each mix of bones, so that no weight is rounded to a byte."""
        first, mix = motion.blends
        table = weight_table(motion.bones[first], motion.weights[first], motion.bones.max() + 1)

        def matrices(times: Floats) -> Floats:
            bones = motion.matrices(times).reshape(len(times), -1, 12)
            return (table @ bones).reshape(len(times), -1, 3, 4)

        return self._posed(motion, matrices, *rigid_weights(mix))

    def _posed(
        self, motion: SourceMotion, matrices: Matrices, bones: Ints, weights: Floats
    ) -> Shape:
        """The mesh is stored where it stands, since the headset may draw it unskinned from afar."""
        stance = _stance(motion)
        undo = np.linalg.inv(stance)
        positions = transform_points(stance, deformed(motion.instance, 0)).astype(np.float32)
        extents = np.array([positions, positions])
        skin = fit_skin(
            lambda t: matrices(t) @ undo, motion.bone_beats, bones, weights, extents, self._eye
        )
        return Shape(mesh=motion.instance.mesh, positions=positions, skin=skin)

    def _joint_per_vertex(self, motion: SourceMotion) -> Shape:
        distinct, bones = motion.distinct(posed=True)
        start = distinct.points(np.zeros(1))[0].astype(np.float32)

        def matrices(times: Floats) -> Floats:
            shifts = np.tile(np.eye(3, 4), (len(times), distinct.count, 1, 1))
            shifts[..., 3] = distinct.points(times) - start
            return shifts

        skin = fit_skin(
            matrices,
            motion.bone_beats + motion.deformation_beats,
            *rigid_weights(bones),
            np.array([start[bones]] * 2),
            self._eye,
        )
        return Shape(mesh=motion.instance.mesh, positions=start[bones], skin=skin)

    def _baked(self, motion: SourceMotion) -> Shape:
        """All of the motion in one VAT, in world space."""
        distinct, columns = motion.distinct(posed=True)
        start = distinct.points(np.zeros(1))[0]
        baked = fit_vat(
            lambda times: distinct.points(times) - start,
            motion.bone_beats + motion.deformation_beats,
            columns,
            anchors=start,
            placement=np.eye(4),
            eye=self._eye,
        )
        positions = (start + baked.rest)[columns].astype(np.float32)
        return Shape(mesh=motion.instance.mesh, positions=positions, baked=baked)

    def _deformed_in_place(self, motion: SourceMotion) -> Shape:
        placement = self._placements[motion.instance.node]
        shape = self._deformation(motion, placement.baked, placement.matrix)
        return replace(shape, placement=placement)

    def _layered(self, motion: SourceMotion) -> Shape:
        """A VAT under a skin, each on its own loop."""
        shape = self._deformation(motion, None, _stance(motion))
        assert shape.baked is not None
        extents = shape.positions + shape.baked.extents
        skin = fit_skin(
            motion.matrices, motion.bone_beats, motion.bones, motion.weights, extents, self._eye
        )
        return replace(shape, skin=skin, placement=UNPLACED)

    def _carried(self, carrier: Carrier, motion: SourceMotion) -> Shape:
        """Everything below the carrier as a VAT, under one joint."""
        distinct, columns = motion.distinct(posed=True)
        start = carrier.local(distinct.points(np.zeros(1)), np.zeros(1))[0]
        baked = fit_vat(
            lambda times: carrier.local(distinct.points(times), times) - start,
            carrier.inner,
            columns,
            anchors=start,
            placement=np.vstack([carrier.matrices(np.zeros(1))[0, 0], (0, 0, 0, 1)]),
            eye=self._eye,
        )
        positions = (start + baked.rest)[columns].astype(np.float32)
        bones, weights = rigid_weights(np.zeros(motion.count, np.intp))
        extents = positions + baked.extents
        skin = fit_skin(carrier.matrices, carrier.outer, bones, weights, extents, self._eye)
        return Shape(mesh=motion.instance.mesh, positions=positions, baked=baked, skin=skin)

    def _deformation(self, motion: SourceMotion, bake: Floats | None, world: Floats) -> Shape:
        """Morphs and source VAT as a VAT in model space, which instances share where they can."""
        instance, time_offset = motion.instance, 0.0
        if instance.vat and not (instance.morph_weights and instance.morph_weights.moves):
            time_offset = instance.vat.time_offset
            instance = replace(instance, vat=replace(instance.vat, time_offset=0))
        linear = np.eye(3) if bake is None else bake
        # A fit serves instances of about its size and distance; each is measured all the same.
        size = np.linalg.norm(world[:3, :3], 2)
        distance = np.linalg.norm(world[:3, 3] - self._eye)
        steps = np.ceil(np.log2(np.maximum([size, distance], (1e-9, 2))))
        key = (_deformation_key(instance), linear.tobytes(), *steps)
        if key not in self._deformations:
            distinct, columns = SourceMotion(self.poser, instance).distinct(posed=False)
            still = replace(distinct.instance.mesh, positions=np.zeros((distinct.count, 3)))
            largest = world.copy()
            largest[:3, :3] *= 2 ** steps[0] / max(size, 1e-9)
            self._deformations[key] = fit_vat(
                lambda times: deformed(replace(instance, mesh=still), times) @ linear.T,
                distinct.deformation_beats,
                columns,
                anchors=distinct.instance.mesh.positions @ linear.T * (size / 2 ** steps[0]),
                placement=largest,
                eye=self._eye,
            )
        baked = replace(self._deformations[key], time_offset=time_offset)
        positions = instance.mesh.positions @ linear.T + baked.rest[baked.columns]
        return Shape(mesh=instance.mesh, positions=positions.astype(np.float32), baked=baked)


def _deformation_key(instance: Instance) -> Hashable:
    key: list[Hashable] = [instance.mesh]
    if track := instance.morph_weights:
        arrays = (track.times, track.values, track.tangents)
        key += [track.loop, track.interpolation, *(a.tobytes() for a in arrays if a is not None)]
    if vat := instance.vat:
        key += [id(vat.offsets), vat.first_row, vat.frames, vat.loop, vat.time_offset]
    return tuple(key)


def _repeats_soon(motion: SourceMotion) -> bool:
    """Whether all loops meet soon enough for one VAT, or one clip, of a modest size."""
    inner = [beat.loop for beat in motion.deformation_beats]
    longest = 4 * max(inner) if inner else _MODEST_BONE_SECONDS / (motion.bones.max() + 1)
    period, closes = common_period(inner + [beat.loop for beat in motion.bone_beats], longest)
    return closes and period <= longest


def _stance(motion: SourceMotion) -> Floats:
    """The matrix of the strongest bone, at the start or else at a moment when it has a size."""
    strongest = np.bincount(motion.bones.ravel(), motion.weights.ravel()).argmax()
    longest = max(beat.loop for beat in motion.bone_beats)
    matrices = motion.matrices(np.linspace(0, longest, 32, endpoint=False))[:, strongest]
    sides = np.linalg.svd(matrices[..., :3], compute_uv=False)
    usable = (sides[:, 2] >= 0.25 * sides[:, 2].max()) & (sides[:, 2] > 1e-3 * sides[:, 0].max())
    stance = np.eye(4)
    if usable.any():
        stance[:3] = matrices[usable.argmax()]
    else:
        stance[:3, 3] = matrices[0, :, 3]
    return stance
