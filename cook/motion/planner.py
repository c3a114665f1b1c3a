"""Choosing for each instance how it moves in V205: each fitting method is tried and measured."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from hslview.cook.motion.carrier import Carrier, find_carrier
from hslview.cook.motion.shape import Shape, measure_shape
from hslview.cook.motion.source import (
    SourceMotion,
    deformation_loops,
    rigid_weights,
    split_by_loops,
    weight_table,
)
from hslview.cook.motion.timing import common_period
from hslview.cook.motion.vat import BakedVat, fit_vat
from hslview.cook.prepare.placement import placements
from hslview.cook.write.attributes import split_colours
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.geometry.pose import Poser, deformed
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.headset import MOST_BONES
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats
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
        """Choose how to cook the instance. Return one shape for each set of loops that it plays."""
        mesh = instance.mesh
        if len(mesh.used) < len(mesh.positions):
            if mesh not in self._compact:
                self._compact[mesh] = with_triangles(mesh, mesh.triangles)
            instance = replace(instance, mesh=self._compact[mesh])
        if not (instance.skin or self.poser.moving[instance.node] or deformation_loops(instance)):
            return [self._static(instance)]
        return [self._most_accurate(each) for each in split_by_loops(self.poser, instance)]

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

    def _most_accurate(self, instance: Instance) -> Shape:
        """Return the first method's shape that meets the aim, or else the one with least error."""
        motion = SourceMotion(self.poser, instance)
        tried = []
        for method in self._methods(motion):
            shape = method(motion)
            tried.append(replace(shape, error=measure_shape(shape, motion, self._eye)))
            if tried[-1].error.meets_aim:
                break
        return min(tried, key=lambda shape: shape.error.share) if tried else self._static(instance)

    def _methods(self, motion: SourceMotion) -> Iterator[Method]:
        """Yield the cooking methods to try, best first."""
        instance = motion.instance
        if not motion.loops:
            return
        as_vat = self._whole_vat if motion.bone_loops or instance.skin else self._placed_vat
        # UV1 is either a lightmap's or a VAT's.
        if self._animation == "skin" or instance.lightmap:
            yield self._joint_per_vertex if motion.deformation_loops else self._skinned
        elif self._animation == "vat":
            yield as_vat
        else:
            yield from self._automatic(motion, as_vat)

    def _automatic(self, motion: SourceMotion, as_vat: Method) -> Iterator[Method]:
        carried, deforming = motion.bone_loops, motion.deformation_loops
        loops = {each.length for each in carried}
        whole = [as_vat] if deforming else [self._skinned, as_vat]
        layered: list[Method] = [self._vat_under_skin] if carried and deforming else []
        if len(loops) > 1 and (carrier := find_carrier(motion)):
            layered.insert(0, partial(self._vat_under_carrier, carrier))
        # Layers need our own shader, and its second UV set takes the place of vertex colours.
        if split_colours(motion.instance.mesh)[1] is not None or _repeats_soon(motion):
            yield from whole + layered
        else:
            yield from layered + whole
        if deforming and motion.distinct(posed=True)[0].count <= 4 * MOST_BONES:
            yield self._joint_per_vertex
        if not deforming and motion.weights[:, 1:].any() and len(motion.blends[0]) <= MOST_BONES:
            yield partial(self._skinned, joint_per_blend=True)

    def _skinned(self, motion: SourceMotion, *, joint_per_blend: bool = False) -> Shape:
        """Skin a mesh stored at its world position, since from afar it may be drawn unskinned.

        `joint_per_blend` gives each mix of bones a joint, so that no weight is rounded to a byte.
        """
        bones, weights, table = motion.bones, motion.weights, None
        if joint_per_blend:
            first, mix = motion.blends
            table = weight_table(bones[first], weights[first], bones.max() + 1)
            bones, weights = rigid_weights(mix)
        dominant = _dominant_bone_matrix(motion)
        undo = np.linalg.inv(dominant)

        def matrices(times: Floats) -> Floats:
            world = motion.matrices(times)
            if table is not None:
                world = (table @ world.reshape(len(times), -1, 12)).reshape(len(times), -1, 3, 4)
            return world @ undo

        positions = transform_points(dominant, deformed(motion.instance, 0)).astype(np.float32)
        shape = Shape(mesh=motion.instance.mesh, positions=positions)
        return shape.skinned(self._eye, matrices, motion.bone_loops, bones, weights)

    def _joint_per_vertex(self, motion: SourceMotion) -> Shape:
        distinct, bones = motion.distinct(posed=True)
        start = distinct.points(np.zeros(1))[0].astype(np.float32)

        def matrices(times: Floats) -> Floats:
            shifts = np.tile(np.eye(3, 4), (len(times), distinct.count, 1, 1))
            shifts[..., 3] = distinct.points(times) - start
            return shifts

        shape = Shape(mesh=motion.instance.mesh, positions=start[bones])
        return shape.skinned(self._eye, matrices, motion.loops, *rigid_weights(bones))

    def _whole_vat(self, motion: SourceMotion, carrier: Carrier | None = None) -> Shape:
        """Bake all motion into one VAT: in world space, or in the space of a carrier."""
        distinct, columns = motion.distinct(posed=True)
        loops, placement = motion.loops, np.eye(4)
        if carrier:
            loops, placement[:3] = carrier.inner, carrier.matrices(np.zeros(1))[0, 0]

        def points(times: Floats) -> Floats:
            world = distinct.points(times)
            return carrier.local(world, times) if carrier else world

        start = points(np.zeros(1))[0]
        vat = fit_vat(lambda t: points(t) - start, loops, columns, start, placement, self._eye)
        positions = (start + vat.rest)[columns].astype(np.float32)
        return Shape(mesh=motion.instance.mesh, positions=positions, vat=vat)

    def _placed_vat(self, motion: SourceMotion) -> Shape:
        placement = self._placements[motion.instance.node]
        shape = self._deformation_vat(motion, placement.baked, placement.matrix)
        return replace(shape, placement=placement)

    def _vat_under_skin(self, motion: SourceMotion) -> Shape:
        """Bake the deformation into a VAT and the bones into a skin, each on its own loop."""
        shape = self._deformation_vat(motion, None, _dominant_bone_matrix(motion))
        bones, weights = motion.bones, motion.weights
        return shape.skinned(self._eye, motion.matrices, motion.bone_loops, bones, weights)

    def _vat_under_carrier(self, carrier: Carrier, motion: SourceMotion) -> Shape:
        """Bake the motion below the carrier into a VAT, and move that with one joint."""
        shape = self._whole_vat(motion, carrier)
        bones, weights = rigid_weights(np.zeros(motion.count, np.intp))
        return shape.skinned(self._eye, carrier.matrices, carrier.outer, bones, weights)

    def _deformation_vat(self, motion: SourceMotion, bake: Floats | None, world: Floats) -> Shape:
        """Bake morphs and the source's VAT into a model-space VAT, which instances may share."""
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
                distinct.deformation_loops,
                columns,
                anchors=distinct.instance.mesh.positions @ linear.T * (size / 2 ** steps[0]),
                placement=largest,
                eye=self._eye,
            )
        vat = replace(self._deformations[key], time_offset=time_offset)
        positions = instance.mesh.positions @ linear.T + vat.rest[vat.columns]
        return Shape(mesh=instance.mesh, positions=positions.astype(np.float32), vat=vat)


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
    inner = [each.length for each in motion.deformation_loops]
    longest = 4 * max(inner) if inner else _MODEST_BONE_SECONDS / (motion.bones.max() + 1)
    period, closes = common_period([each.length for each in motion.loops], longest)
    return closes and period <= longest


def _dominant_bone_matrix(motion: SourceMotion) -> Floats:
    """Return the matrix of the bone with most weight, at the first time it is not collapsed."""
    strongest = np.bincount(motion.bones.ravel(), motion.weights.ravel()).argmax()
    longest = max(each.length for each in motion.bone_loops)
    matrices = motion.matrices(np.linspace(0, longest, 32, endpoint=False))[:, strongest]
    sides = np.linalg.svd(matrices[..., :3], compute_uv=False)
    usable = (sides[:, 2] >= 0.25 * sides[:, 2].max()) & (sides[:, 2] > 1e-3 * sides[:, 0].max())
    dominant = np.eye(4)
    if usable.any():
        dominant[:3] = matrices[usable.argmax()]
    else:
        dominant[:3, 3] = matrices[0, :, 3]
    return dominant
