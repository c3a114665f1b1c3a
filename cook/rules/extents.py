"""Rules of how far each mesh reaches as it moves, against its stored bounds and the far plane."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from hslview.cook.rules.home import CheckedHome, EntityPart
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.findings import Finding, Severity
from hslview.formats.geometry import pose
from hslview.formats.geometry.meshes import with_vertices
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.headset import DEFAULT_FAR_PLANE, FAR_PLANE
from hslview.formats.scene import Instance, Mesh, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import spawn_eye
from hslview.formats.v205.assets.template import read_vector

PAST_FAR_PLANE = Rule(
    "past-far-plane",
    "A mesh reaches past the home's far plane, or past the 5,000 m at which headsets may clip.",
    "cuts off what lies beyond",
    severity=Severity.WARNING,
)
LEAVES_BOUNDS = Rule(
    "mesh-leaves-bounds",
    "A mesh, as it stands or as it moves, reaches outside the bounds that it is culled by.",
    "culls it while it is still in view",
    Evidence.GEOMETRY,
    severity=Severity.WARNING,
)

_BOUNDS_OVERRIDE = "horizon::renderer::MeshPartBoundsOverride"
_PROBES = 96  # vertices of each moving mesh, besides its outermost
# Steps of an irrational length land all over a loop, whatever its own length.
_TIMES = np.arange(32) * 10 * (5**0.5 - 1)
_CORNERS = np.array(list(product((0, 1), repeat=3)))  # low or high, on each axis


def _box(points: Floats) -> Floats:
    axes = points.reshape(-1, 3).T.copy()
    return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)


class Extents:
    """Each instance's bounding box. Motion is only sampled, so a mesh may reach further."""

    def __init__(self, scene: Scene) -> None:
        self.poser = Poser(scene)
        self.moving = _probe(scene, self.poser)  # by instance: (times, probes, 3) in model space
        still_box = cache(lambda mesh: _box(mesh.positions[mesh.used]))
        local = [
            _box(self.moving[each]) if each in self.moving else still_box(each.mesh)
            for each in scene.instances
        ]
        self.local = np.reshape(local, (-1, 2, 3))
        self.worlds = self.poser.start[[each.node for each in scene.instances]]
        placed = transform_points(self.worlds, self.local[:, _CORNERS, np.arange(3)])
        self.world = np.stack([placed.min(axis=1), placed.max(axis=1)], axis=1)


def _probe(scene: Scene, poser: Poser) -> dict[Instance, Floats]:
    joints = [each.skin.joints for each in scene.instances if each.skin]
    nodes = np.unique(np.concatenate(joints)) if joints else np.zeros(0, np.intp)
    rig = poser.rig(nodes)
    worlds = np.concatenate([rig.worlds(times) for times in _TIMES.reshape(-1, 4)])
    probes = cache(_probes)
    posed = {}
    for instance in scene.instances:
        if instance.skin or instance.vat:
            mesh = probes(instance.mesh)
            points = pose.deformed(replace(instance, mesh=mesh), _TIMES)
            if skin := instance.skin:
                palette = worlds[:, np.searchsorted(nodes, skin.joints)] @ skin.inverse_binds
                points = pose.skinned(points, mesh, skin, palette)
            posed[instance] = points
    return posed


def _probes(mesh: Mesh) -> Mesh:
    chosen = mesh.used
    if len(chosen) > _PROBES:
        points = mesh.positions[chosen]
        spread = np.linspace(0, len(chosen) - 1, _PROBES).astype(np.intp)
        chosen = chosen[np.concatenate([spread, points.argmin(axis=0), points.argmax(axis=0)])]
    return with_vertices(mesh, chosen, mesh.triangles[:0])


def check_far_plane(scene: Scene, extents: Extents) -> Iterator[Finding]:
    eye = spawn_eye(scene)
    own = scene.far_plane or DEFAULT_FAR_PLANE
    far = min(own, FAR_PLANE)
    which = "the home's far plane" if far == own else "the clip that some report as fixed"
    at_most = np.linalg.norm(np.abs(extents.world - eye).max(axis=1), axis=-1)
    for index in np.flatnonzero(at_most > far):
        instance = scene.instances[index]
        points = extents.moving.get(instance, instance.mesh.positions[instance.mesh.used])
        offsets = transform_points(extents.worlds[index], points) - eye
        reach = np.linalg.norm(offsets, axis=-1).max()
        if reach > far and not instance.sky:
            fault = f"it reaches {reach:,.0f} m from the spawn, past {which} at {far:,.0f} m"
            yield PAST_FAR_PLANE(fault, instance)


def check_bounds(home: CheckedHome, extents: Extents) -> Iterator[Finding]:
    index_of = {each: index for index, each in enumerate(home.scene.instances) if not each.sky}
    read = ((each.entity.instances.get(each.number), each) for each in home.parts)
    pairs = [(index_of[i], box) for i, each in read if i in index_of and (box := _stored_box(each))]
    indices = [index for index, _ in pairs]
    stored = np.clip(np.nan_to_num(np.reshape([box for _, box in pairs], (-1, 2, 3))), -1e30, 1e30)
    actual = extents.local[indices]
    excess = np.maximum(stored[:, 0] - actual[:, 0], actual[:, 1] - stored[:, 1]).max(axis=1)
    slack = 0.002 + 0.001 * np.abs(actual).max(axis=(1, 2))
    for row in np.flatnonzero(excess > slack):
        instance = home.scene.instances[indices[row]]
        time = None
        if (points := extents.moving.get(instance)) is not None:
            outside = np.maximum(stored[row, 0] - points, points - stored[row, 1]).max(axis=(1, 2))
            time = round(float(_TIMES[outside.argmax()]), 3)
        fault = f"it reaches {excess[row]:,.3f} units outside its bounds; widen them"
        yield replace(LEAVES_BOUNDS(fault, instance), time=time)


def _stored_box(drawn: EntityPart) -> tuple[float, ...] | None:
    override = drawn.entity.get(_BOUNDS_OVERRIDE)
    if override is None or override.whole("partIndex", 0) != drawn.number:
        return drawn.part.bounds
    centre, half = (
        read_vector(override, key, (0, 0, 0)) for key in ("boundsCenter", "boundsHalfSize")
    )
    return (*(centre - half).tolist(), *(centre + half).tolist())
