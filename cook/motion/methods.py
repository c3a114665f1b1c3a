"""Choosing how each mesh moves in V205: each fitting method is tried and measured."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hslview.cook.motion.carrier import Carrier, find_carrier
from hslview.cook.motion.deformation import Copy, only_morphs, shared_deformations
from hslview.cook.motion.rigs import SharedRig, shared_rigs
from hslview.cook.motion.shape import Shape, measure_shape
from hslview.cook.motion.source import (
    SourceMotion,
    rigid_weights,
    weight_table,
)
from hslview.cook.motion.timing import common_period
from hslview.cook.motion.vat import MODEST_TEXELS, fit_vat
from hslview.cook.prepare.placement import Placement
from hslview.cook.write.attributes import split_colours
from hslview.formats.geometry.pose import deformed
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.headset import MOST_BONES
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import FRAME

Method = Callable[[SourceMotion], Shape | None]  # None if it does not suit the motion
_MODEST_BONE_SECONDS = 2000
_NEAR_ENOUGH = 0.9  # of the tolerance: a skin within it does not give way to a large VAT


class MethodChooser:
    """Fits a group of motions, each by the first method that comes near enough."""

    def __init__(
        self,
        motions: Sequence[SourceMotion],
        animation: str,
        placements: Sequence[Placement],
        eye: Floats,
        twins: Mapping[SourceMotion, SourceMotion],
    ) -> None:
        """`twins` pairs each surface with its glow, both ways. The two must move exactly alike."""
        self._twins = twins
        self._animation, self._placements, self._eye = animation, placements, eye
        self._rigs = shared_rigs([each for each in motions if each.bone_loops], self._eye)
        copies = [self._copy(each) for each in motions if each.deformation_loops]
        self._deformations = shared_deformations(copies, self._eye)

    def _copy(self, motion: SourceMotion) -> Copy:
        if rig := self._rigs.get(motion):
            return Copy(motion, rig.stored(motion), rig.world)
        placement, stored = self._placements[motion.instance.node], np.eye(4)
        stored[:3, :3] = placement.bake(np.eye(3)).T
        return Copy(motion, stored, placement.matrix)

    def best(self, motion: SourceMotion) -> Shape:
        """Return the first method's shape that meets the aim, or else the best for its size."""
        sharing = (self._rigs.get(motion), self._deformations.get(motion))
        crowd = max((each.vertex_count for each in sharing if each), default=motion.count)
        best = None
        for method in self._methods(motion):
            if (shape := method(motion)) is None:
                continue
            shape = replace(shape, error=measure_shape(shape, motion, self._eye, crowd))
            if best is None or _is_better(shape, best):
                best = shape
            if best.error.meets_aim or _is_near_enough(best, crowd):
                break
        assert best
        return best

    def _methods(self, motion: SourceMotion) -> Iterator[Method]:
        """Yield the cooking methods to try, best first."""
        instance, animation = motion.instance, self._animation
        rigged = bool(motion.bone_loops or instance.skin)
        # UV1 is either a lightmap's or a VAT's, and a skinned layout has room for one more thing.
        if animation == "skin" or any(each.lightmap for each in self._layers(motion)):
            if animation != "skin" and not rigged and only_morphs(instance):
                yield self._morph
            yield self._joint_per_vertex if motion.deformation_loops else self._skinned
        elif animation == "vat":
            yield from [self._whole_vat] if rigged else [self._shared_vat, self._own_vat]
        elif motion.deformation_loops:
            yield from self._for_deforming(motion)
        else:
            yield from self._for_bones(motion)

    def _layers(self, motion: SourceMotion) -> list[Instance]:
        return [motion.instance, self._twins.get(motion, motion).instance]

    def _has_vertex_colours(self, motion: SourceMotion) -> bool:
        return any(split_colours(each.mesh)[1] is not None for each in self._layers(motion))

    def _for_bones(self, motion: SourceMotion) -> Iterator[Method]:
        whole: list[Method] = [self._skinned, self._whole_vat]
        if len(self._rigs[motion].members) > 1:
            whole.insert(1, self._skinned_alone)
        layered = self._under_a_carrier(motion)
        prefers_whole = self._has_vertex_colours(motion) or _repeats_soon(motion)
        yield from whole + layered if prefers_whole else layered + whole
        if motion.weights[:, 1:].any() and len(motion.blends[0]) <= MOST_BONES:
            yield self._joint_per_blend

    def _for_deforming(self, motion: SourceMotion) -> Iterator[Method]:
        small: list[Method] = []  # these never grow far beyond their source
        if only_morphs(motion.instance):
            small = [partial(self._shared_vat, modest=True), self._morph]
        layered = [*self._under_a_carrier(motion), *small, self._shared_vat, self._own_vat]
        if not motion.bone_loops:
            yield from [self._whole_vat] if motion.instance.skin else layered
        else:
            # Under a skin, a VAT's second UV set takes the place of vertex colours.
            coloured = self._has_vertex_colours(motion)
            frames = max(each.length for each in motion.loops) / FRAME
            costly = small and frames * self._deformations[motion].vertex_count > MODEST_TEXELS
            if coloured and costly:
                yield self._morph
            if coloured or (_repeats_soon(motion) and not costly):
                yield from [self._whole_vat, *layered]
            else:
                yield from [*layered, self._whole_vat]
        if motion.distinct(posed=True)[0].count <= 4 * MOST_BONES:
            yield self._joint_per_vertex

    def _under_a_carrier(self, motion: SourceMotion) -> list[Method]:
        several = len({each.length for each in motion.bone_loops}) > 1
        carrier = find_carrier(motion) if several else None
        return [partial(self._vat_under_carrier, carrier)] if carrier else []

    def _skinned(self, motion: SourceMotion, rig: SharedRig | None = None) -> Shape:
        rig = rig or self._rigs[motion]
        positions = transform_points(rig.stored(motion), deformed(motion.instance, 0))
        return Shape(
            mesh=motion.instance.mesh, positions=positions.astype("f4"), skin=rig.skins[motion]
        )

    def _skinned_alone(self, motion: SourceMotion) -> Shape:
        return self._skinned(motion, SharedRig(motion, self._eye))

    def _joint_per_blend(self, motion: SourceMotion) -> Shape:
        """Give each mix of bones a joint, so that no weight is rounded to a byte."""
        first, mix = motion.blends
        table = weight_table(motion.bones[first], motion.weights[first], motion.bones.max() + 1)
        stored = SharedRig(motion, self._eye).space
        undo = np.linalg.inv(stored)

        def matrices(times: Floats) -> Floats:
            world = motion.matrices(times).reshape(len(times), -1, 12)
            return (table @ world).reshape(len(times), -1, 3, 4) @ undo

        positions = transform_points(stored, deformed(motion.instance, 0)).astype(np.float32)
        shape = Shape(mesh=motion.instance.mesh, positions=positions)
        return shape.skinned(self._eye, matrices, motion.bone_loops, *rigid_weights(mix))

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
        assert vat
        positions = (start + vat.rest)[columns].astype(np.float32)
        return Shape(mesh=motion.instance.mesh, positions=positions, vat=vat)

    def _vat_under_carrier(self, carrier: Carrier, motion: SourceMotion) -> Shape:
        """Bake the motion below the carrier into a VAT, and move that with one joint."""
        shape = self._whole_vat(motion, carrier)
        bones, weights = rigid_weights(np.zeros(motion.count, np.intp))
        return shape.skinned(self._eye, carrier.matrices, carrier.outer, bones, weights)

    def _shared_vat(self, motion: SourceMotion, *, modest: bool = False) -> Shape | None:
        return self._carried(motion, self._deformations[motion].vat(motion, modest=modest))

    def _own_vat(self, motion: SourceMotion) -> Shape | None:
        return self._carried(motion, self._deformations[motion].own_vat(motion))

    def _morph(self, motion: SourceMotion) -> Shape | None:
        return self._carried(motion, self._deformations[motion].morph(motion))

    def _carried(self, motion: SourceMotion, shape: Shape | None) -> Shape | None:
        """Put a deforming shape under its rig's skin, each on its own loop, or in its place."""
        if rig := self._rigs.get(motion):
            return shape and replace(shape, skin=rig.skins[motion])
        return shape and replace(shape, placement=self._placements[motion.instance.node])


def _is_better(shape: Shape, best: Shape) -> bool:
    """Whether a later method, which is costlier, gains enough to be worth it."""
    share = shape.error.share
    return share < best.error.share * (1 if share <= 1 else 0.5)


def _is_near_enough(shape: Shape, vertices: int) -> bool:
    """Whether a shape is within the tolerance, and to bake its frames instead would cost a lot."""
    closes = all(timing.closes for timing in shape.timings)
    costly = not shape.vat and shape.frames * vertices > MODEST_TEXELS
    return closes and costly and shape.error.share <= _NEAR_ENOUGH


def _repeats_soon(motion: SourceMotion) -> bool:
    """Whether all loops meet soon enough for one VAT, or one clip, of a modest size."""
    inner = [each.length for each in motion.deformation_loops]
    longest = 4 * max(inner) if inner else _MODEST_BONE_SECONDS / (motion.bones.max() + 1)
    period, closes = common_period([each.length for each in motion.loops], longest)
    return closes and period <= longest
