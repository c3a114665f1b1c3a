"""The motion stage: a shape for each instance, fitted in groups that the cache remembers."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from hslview.cook.cache import Cache, content_key
from hslview.cook.motion.accuracy import Error
from hslview.cook.motion.deformation import deformation_key
from hslview.cook.motion.joints import Bind, Joints
from hslview.cook.motion.methods import MethodChooser
from hslview.cook.motion.morph import BakedMorph
from hslview.cook.motion.rigs import joints_of
from hslview.cook.motion.shape import Shape
from hslview.cook.motion.skin import Skinning
from hslview.cook.motion.source import (
    SourceMotion,
    deformation_loops,
    split_by_loops,
    without_still_skin,
)
from hslview.cook.motion.timing import Timing
from hslview.cook.motion.vat import BakedVat
from hslview.cook.prepare.placement import Placement, placements
from hslview.cook.records import from_record, to_record
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.geometry.pose import Poser, deformed
from hslview.formats.scene import ROOT, Instance, Mesh, Vat
from hslview.formats.support.arrays import Floats
from hslview.formats.support.progress import Progress
from hslview.formats.tolerance import spawn_eye

_PARTS_OF_A_SHAPE = (
    *(Shape, Mesh, Placement, Error, Timing),
    *(Skinning, Joints, Bind, BakedVat, Vat, BakedMorph),
)


def fit_motion(
    poser: Poser, instances: Collection[Instance], animation: str, cache: Cache, progress: Progress
) -> dict[Instance, list[Shape]]:
    """Choose how to cook each instance. It gets one shape for each set of loops that it plays."""
    planner = Planner(poser, animation)
    shapes: dict[Instance, list[Shape]] = {}
    moving = []
    for instance in instances:
        if deformation_loops(instance) or poser.node_tracks(instance):
            moving.append(instance)
        else:
            shapes[instance] = [planner.static(instance)]

    def report(more: int) -> None:
        progress("motion", len(shapes) + more, len(instances))

    def fitted(group: list[Instance]) -> bytes:
        made = planner.moving(group, report)
        return b"".join(to_record(made, [each.mesh for each in group], derived=True))

    for group in _groups(poser, moving):
        report(0)
        meshes = [each.mesh for each in group]
        key = content_key(*to_record((animation, planner.eye, _motion_of(poser, group))))
        record = cache.made(key, partial(fitted, group))
        # A fresh fit is read back too, so that it cannot differ from a cached one.
        shapes.update(zip(group, from_record(record, _PARTS_OF_A_SHAPE, meshes), strict=True))
    report(0)
    return {each: shapes[each] for each in instances}


class Planner:
    """Makes the shapes of one scene's instances."""

    def __init__(self, poser: Poser, animation: str) -> None:
        self._poser, self._animation = poser, animation
        self.eye = spawn_eye(poser.scene)
        self._placements = placements(poser.start)
        self._compact: dict[Mesh, Mesh] = {}
        self._still: dict[Hashable, Floats] = {}

    def static(self, instance: Instance) -> Shape:
        instance = self._compacted(instance)
        mesh = instance.mesh
        if instance.skin:
            return Shape(mesh=mesh, positions=self._poser.vertices(instance, 0).astype(np.float32))
        placement = self._placements[instance.node]
        baked = None if placement.baked is None else placement.baked.tobytes()
        key = (mesh, baked, instance.morph_weights, instance.vat)
        if key not in self._still:
            self._still[key] = np.asarray(placement.bake(deformed(instance, 0)), np.float32)
        return Shape(mesh=mesh, positions=self._still[key], placement=placement)

    def moving(self, group: Sequence[Instance], report: Callable[[int], None]) -> list[list[Shape]]:
        """Fit instances together, so that they share the rigs and VATs that they can."""
        poser, shapes = self._poser, []
        motions = [
            [SourceMotion(poser, without_still_skin(poser, part)) for part in parts]
            for parts in (split_by_loops(poser, self._compacted(each)) for each in group)
        ]
        every = [motion for parts in motions for motion in parts]
        twins = {}
        for surface, glow in pairwise(motions):
            for a, b in zip(surface, glow, strict=False) if glow[0].instance.glow else ():
                twins[a], twins[b] = b, a
        chooser = MethodChooser(every, self._animation, self._placements, self.eye, twins)
        for parts in motions:
            shapes.append([chooser.best(m) if m.loops else self.static(m.instance) for m in parts])
            report(len(shapes))
        return shapes

    def _compacted(self, instance: Instance) -> Instance:
        mesh = instance.mesh
        if len(mesh.used) == len(mesh.positions):
            return instance
        if mesh not in self._compact:
            self._compact[mesh] = with_triangles(mesh, mesh.triangles)
        return replace(instance, mesh=self._compact[mesh])


def _groups(poser: Poser, instances: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Yield the instances that are linked, however indirectly, by a joint or by morph targets."""
    leaders = list(range(len(instances)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = number = leaders[leaders[number]]
        return number

    first_user: dict[Hashable, int] = {}
    for number, instance in enumerate(instances):
        links: list[Hashable] = [*joints_of(poser, instance)]
        links += [deformation_key(instance)] if deformation_loops(instance) else []
        for other in {first_user.setdefault(link, number) for link in links}:
            leaders[leader(number)] = leader(other)
    groups: dict[int, list[Instance]] = {}
    for number, instance in enumerate(instances):
        groups.setdefault(leader(number), []).append(instance)
    yield from groups.values()


def _motion_of(poser: Poser, group: Sequence[Instance]) -> object:
    """Gather all that decides a group's shapes, with its nodes numbered among themselves."""
    skins = [each.skin for each in group if each.skin]
    used: set[int] = {ROOT}
    for node in {*(each.node for each in group), *(j for s in skins for j in s.joints.tolist())}:
        while node not in used:
            used.add(node)
            node = int(poser.parents[node])
    order = np.array(sorted(used))
    number = {node: place for place, node in enumerate(order.tolist())}
    nodes = [(poser.scene.nodes[each], poser.tracks[each]) for each in order[1:]]
    rigs = {each: replace(each, joints=order.searchsorted(each.joints)) for each in skins}
    return (
        [(replace(node, name="", parent=number[node.parent]), tracks) for node, tracks in nodes],
        [(each.mesh, number[each.node], each.skin and rigs[each.skin]) for each in group],
        [(each.morph_weights, each.vat, not each.lightmap, each.glow) for each in group],
    )
