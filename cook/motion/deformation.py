"""Baking what deforms a mesh, its morphs or its source's VAT, once for all copies of it.

Each copy's motion is cut down to its true period. Copies that then play the same cycle, each from
its own start, share one VAT and differ in its time offset.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hslview.cook.cache import content_key
from hslview.cook.motion.accuracy import AIM
from hslview.cook.motion.morph import MorphBaker
from hslview.cook.motion.shape import Shape
from hslview.cook.motion.source import SourceMotion, deformation_loops
from hslview.cook.motion.timing import LoopTimes, Timing
from hslview.cook.motion.vat import FREE_TEXELS, MODEST_TEXELS, TEXEL_BYTES, BakedVat, fit_vat
from hslview.cook.prepare.repeats import WeightMatcher
from hslview.cook.records import to_record
from hslview.formats.animation import Track
from hslview.formats.geometry.pose import deformed
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import position_tolerance

_MOST_GROWTH = 2  # times its source's bytes, past which a VAT is far larger than its source
_PERIOD_SHARE, _CHEAP_PHASE_SHARE, _PHASE_SHARE = 0.3, 0.4, 0.8  # of the aim


class Copy(NamedTuple):
    """One deforming mesh, and the space that it is stored in."""

    motion: SourceMotion
    stored: Floats  # (4, 4) from its model space
    world: Floats  # (4, 4) from where it is stored, at some moment


@dataclass(eq=False)
class Cycle:
    """One loop of deformation, and the copies that play it."""

    instance: Instance
    loops: list[LoopTimes]
    copies: list[Copy] = field(default_factory=list)


class Playing(NamedTuple):
    cycle: Cycle
    time_offset: float = 0
    worst_times: tuple[float, ...] = ()  # at which the cycle strays most from the copy's own


def deformation_key(instance: Instance) -> Hashable:
    """Return what is equal for instances whose vertices are offset by the same targets or VAT."""
    mesh, vat = instance.mesh, instance.vat
    content = content_key(*to_record((len(mesh.positions), mesh.morphs, vat and mesh.uv2)))
    return content, vat and id(vat.offsets)


def only_morphs(instance: Instance) -> bool:
    return not instance.vat and bool(deformation_loops(instance))


class SharedDeformation:
    """Bakes copies that have one `deformation_key`, and are stored at one size and angle."""

    def __init__(self, copies: Sequence[Copy], eye: Floats) -> None:
        self._copies, self._eye = {each.motion: each for each in copies}, eye
        self.vertex_count = sum(each.motion.count for each in copies)
        distinct, self._columns = copies[0].motion.distinct(posed=False)
        mesh, linear = distinct.instance.mesh, copies[0].stored[:3, :3]
        self._anchors = transform_points(copies[0].stored, mesh.positions)
        self._mesh = replace(mesh, positions=np.zeros((distinct.count, 3)))
        self._linear = linear
        self._targets = np.empty(0) if mesh.morphs is None else mesh.morphs @ linear.T
        self._vats: dict[tuple[Cycle, bool], BakedVat | None] = {}
        self._positions: dict[Hashable, Floats] = {}

    def vat(self, motion: SourceMotion, *, modest: bool = False) -> Shape | None:
        """Play a shared VAT. A `modest` one is None if it would be far larger than its source."""
        cycle, time_offset, worst_times = self._playing[motion]
        if (cycle, modest) not in self._vats:
            self._vats[cycle, modest] = self._fit(cycle, self._modest_texels if modest else None)
        if (vat := self._vats[cycle, modest]) is None:
            return None
        shifted = ((time - time_offset) % vat.timing.period for time in vat.worst_times)
        own = replace(vat, time_offset=time_offset, worst_times=(*shifted, *worst_times))
        return Shape(mesh=motion.instance.mesh, positions=self._rest(motion, vat), vat=own)

    def own_vat(self, motion: SourceMotion) -> Shape | None:
        """Bake the whole loop of one copy for it alone. None if the shared VAT is just that."""
        cycle = self._playing[motion].cycle
        if cycle.instance is motion.instance and len(cycle.copies) == 1:
            return None
        vat = self._fit(Cycle(motion.instance, motion.deformation_loops, [self._copies[motion]]))
        assert vat
        return Shape(mesh=motion.instance.mesh, positions=self._rest(motion, vat), vat=vat)

    def morph(self, motion: SourceMotion) -> Shape:
        """Keep the targets, which all copies share, and one period of this copy's weights."""
        track, once = _weights(motion.instance), self._periods[motion]
        timing = Timing(once.loops, once.loops[0].length)
        gap = self._matcher.gap(track, _weights(once.instance))
        morph = self._baker.bake(_weights(once.instance), timing, gap.worst_times)
        return Shape(mesh=motion.instance.mesh, positions=self._rest(motion, None), morph=morph)

    @cached_property
    def _matcher(self) -> WeightMatcher:
        return WeightMatcher(self._targets)

    @cached_property
    def _baker(self) -> MorphBaker:
        tracks = [_weights(motion.instance) for motion in self._copies]
        allowed = min(self._half_tolerance(each) / _size(each) for each in self._copies.values())
        return MorphBaker(self._targets, self._columns, tracks, allowed)

    @cached_property
    def _periods(self) -> dict[SourceMotion, Cycle]:
        """Each copy's own motion, over its true period."""
        periods = {}
        for motion, copy in self._copies.items():
            cycle = periods[motion] = Cycle(motion.instance, motion.deformation_loops)
            if only_morphs(motion.instance):
                track = _weights(motion.instance)
                once = self._matcher.shortest_loop(track, _PERIOD_SHARE * AIM / _size(copy))
                if once is not track:
                    cycle.instance = replace(motion.instance, morph_weights=once)
                    cycle.loops = [motion.deformation_loops[0].cut(once.loop)]
        return periods

    @cached_property
    def _playing(self) -> dict[SourceMotion, Playing]:
        morphs = all(only_morphs(motion.instance) for motion in self._copies)
        playing = self._matched_by_phase() if morphs else self._matched_exactly()
        for motion, each in playing.items():
            each.cycle.copies.append(self._copies[motion])
        return playing

    def _matched_exactly(self) -> dict[SourceMotion, Playing]:
        """Share between copies that play the same rows of a source's VAT, and no morph track."""
        cycles: dict[Hashable, Cycle] = {}
        playing = {}
        for motion, own in self._periods.items():
            instance, vat, track = own.instance, own.instance.vat, own.instance.morph_weights
            playing[motion] = Playing(own)
            if vat and not (track and track.moves):
                key = (vat.first_row, vat.frames, vat.loop, track and track.values[0].tobytes())
                unshifted = replace(instance, vat=replace(vat, time_offset=0))
                cycle = cycles.setdefault(key, Cycle(unshifted, deformation_loops(unshifted)))
                playing[motion] = Playing(cycle, vat.time_offset)
        return playing

    def _matched_by_phase(self) -> dict[SourceMotion, Playing]:
        """Try each copy on the earlier cycle that is most like its own, at the best offset."""
        keys = sum(len(cycle.loops[0].keys) for cycle in self._periods.values())
        cheap = keys * len(self._anchors) <= FREE_TEXELS
        matcher = self._matcher
        playing: dict[SourceMotion, Playing] = {}
        placed: dict[Hashable, SourceMotion] = {}
        leaders: dict[np.float32, tuple[list[Cycle], list[Floats]]] = {}
        for motion, own in self._periods.items():
            track, once = _weights(motion.instance), _weights(own.instance)
            copy = self._copies[motion]
            # A surface and its glow must not differ even by rounding.
            if (twin := placed.setdefault((track, copy.world.tobytes()), motion)) is not motion:
                playing[motion] = playing[twin]
                continue
            cycles, signatures = leaders.setdefault(np.float32(once.loop), ([], []))
            signature = matcher.signature(once)
            if cycles:
                cycle = cycles[np.abs(np.array(signatures) - signature).sum(axis=1).argmin()]
                offset = matcher.offset(once, _weights(cycle.instance))
                gap = matcher.gap(track, _weights(cycle.instance), offset)
                aim = _CHEAP_PHASE_SHARE * AIM
                if not cheap:
                    aim = _PHASE_SHARE * self._half_tolerance(copy)
                if gap.metres * _size(copy) <= aim:
                    playing[motion] = Playing(cycle, offset, gap.worst_times)
                    continue
            playing[motion] = Playing(own, 0, matcher.gap(track, once).worst_times)
            cycles.append(own)
            signatures.append(signature)
        return playing

    @cached_property
    def _modest_texels(self) -> int:
        """The most texels that one cycle's VAT may take, for all to stay near the source."""
        tracks = {_weights(motion.instance) for motion in self._copies}
        numbers = self._targets.size + sum(each.times.size + each.values.size for each in tracks)
        texels = max(MODEST_TEXELS, _MOST_GROWTH * 4 * numbers / TEXEL_BYTES)
        return int(texels) // len({each.cycle for each in self._playing.values()})

    def _fit(self, cycle: Cycle, most_texels: int | None = None) -> BakedVat | None:
        """Fit a VAT for a copy as near as the nearest and as large as the largest."""
        nearest = min(cycle.copies, key=self._half_tolerance)
        centre, placement = self._anchors.mean(axis=0), nearest.world.copy()
        placement[:3, :3] *= max(map(_size, cycle.copies)) / _size(nearest)
        placement[:3, 3] += (nearest.world - placement)[:3, :3] @ centre
        instance = replace(cycle.instance, mesh=self._mesh)

        def offsets(times: Floats) -> Floats:
            return deformed(instance, times) @ self._linear.T

        return fit_vat(
            offsets, cycle.loops, self._columns, self._anchors, placement, self._eye, most_texels
        )

    def _half_tolerance(self, copy: Copy) -> float:
        """Return the error that the cook aims to stay under at a copy's nearest vertex."""
        points = transform_points(copy.world @ copy.stored, copy.motion.instance.mesh.positions)
        return float(position_tolerance(points, self._eye).min()) / 2

    def _rest(self, motion: SourceMotion, vat: BakedVat | None) -> Floats:
        """Return the positions to store: one array for all copies, so that they share a mesh."""
        mesh: Mesh = motion.instance.mesh
        stored = self._copies[motion].stored
        key = (mesh, stored.tobytes(), vat)
        if key not in self._positions:
            rest = vat.rest[vat.columns] if vat else 0
            self._positions[key] = (transform_points(stored, mesh.positions) + rest).astype("f4")
        return self._positions[key]


def shared_deformations(
    copies: Sequence[Copy], eye: Floats
) -> dict[SourceMotion, SharedDeformation]:
    families: dict[Hashable, list[Copy]] = {}
    for copy in copies:
        key = deformation_key(copy.motion.instance), copy.stored[:3, :3].tobytes()
        families.setdefault(key, []).append(copy)
    shared = [(SharedDeformation(family, eye), family) for family in families.values()]
    return {copy.motion: each for each, family in shared for copy in family}


def _weights(instance: Instance) -> Track:
    assert instance.morph_weights
    return instance.morph_weights


def _size(copy: Copy) -> float:
    return max(float(np.linalg.norm(copy.world[:3, :3], 2)), 1e-9)
