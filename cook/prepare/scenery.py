"""The still scenery of a home as one mesh, from which its floor and walls are made."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Instance, Place
from hslview.formats.support.arrays import Bools, Floats, Ints

REACH = 50  # metres from the spawn, along each axis, within which colliders are made

_SKY = re.compile(r"(?<![a-z])sky(?:[ _-]?(?:box|dome|sphere))?[\W\d_]*$", re.IGNORECASE)
_SMALLEST_DOME = 10  # metres of radius


@dataclass(frozen=True, eq=False)
class Scenery:
    points: Floats  # (n, 3) f32, counted from the spawn
    triangles: Ints  # (m, 3); fronts are counter-clockwise
    two_sided: Bools  # (m,)
    blocks: Bools  # (m,); false for glass and leaves, which can only be stood on
    starts: Ints  # the first point of each mesh
    counts: Ints  # the triangles of each mesh
    near_skies: list[Instance]  # opaque and within reach, yet they do not block

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest and the highest corner round each mesh."""
        axes = self.points.T.copy()
        low, high = (each.reduceat(axes, self.starts, axis=1) for each in (np.minimum, np.maximum))
        return low.T, high.T


def still_scenery(poser: Poser, instances: Iterable[Instance]) -> Scenery:
    """Join the collision meshes and those of `instances` that stand still or are marked solid."""
    scene = poser.scene
    origin = (scene.spawn or Place()).position
    parts: list[tuple[Floats, Ints, bool, bool]]
    parts = [(np.empty((0, 3)), np.empty((0, 3), np.uint32), False, False)]
    near_skies: list[Instance] = []
    for each in instances:
        if each.solid or (each.solid is None and _is_still_surface(poser, each)):
            points = poser.vertices(each, 0) - origin
            blocks = bool(each.solid) or each.material.alpha_mode == "opaque"
            if blocks and not each.solid and _is_dome(each, points):
                blocks = False
                near_skies += [each] * bool(np.linalg.norm(points, axis=1).min() < REACH)
            triangles = each.mesh.triangles[:, :: -1 if each.mirrored else 1]
            parts.append((points, triangles, not each.material.state.cull, blocks))
    for collider in scene.colliders:
        if collider.solid and collider.mesh:
            points = transform_points(collider.matrix, collider.mesh.positions) - origin
            parts.append((points, collider.mesh.triangles, True, True))
    all_points, all_triangles, two_sided, blocking = zip(*parts, strict=True)
    counts = [len(each) for each in all_triangles]
    starts = np.cumsum([0, *map(len, all_points[:-1])], dtype=np.int32)
    joined = np.concatenate(all_triangles, dtype=np.int32, casting="unsafe")
    joined += starts.repeat(counts)[:, None]
    return Scenery(
        np.concatenate(all_points, dtype=np.float32),
        joined,
        np.repeat(two_sided, counts),
        np.repeat(blocking, counts),
        starts[1:],
        np.array(counts[1:], int),
        near_skies,
    )


def _is_still_surface(poser: Poser, instance: Instance) -> bool:
    if instance.material.alpha_mode == "additive" or instance.sky:
        return False
    return not (poser.animation(instance) in ("vat", "morph") or poser.node_tracks(instance))


def _is_dome(instance: Instance, points: Floats) -> bool:
    """Tell a sky that is an ordinary mesh: by its name, or as a large sphere round the spawn."""
    if _SKY.search(instance.name) or _SKY.search(instance.material.name):
        return True
    if len(points) < 40 or any(points[:, axis].max() < _SMALLEST_DOME / 2 for axis in range(3)):
        return False
    # |p|² = 2 p·centre + constant, for every point p of a sphere.
    terms = np.column_stack([2 * points, np.ones(len(points))])
    centre = np.linalg.lstsq(terms, (points**2).sum(axis=1))[0][:3]
    radii = np.linalg.norm(points - centre, axis=1)
    is_round = np.ptp(radii) < 0.02 * radii[0] and len(np.unique(points[:, 1].round(1))) > 3
    return bool(is_round and radii[0] > max(_SMALLEST_DOME, np.linalg.norm(centre)))
