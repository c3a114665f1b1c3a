"""Following the cook where it has cut up triangles, for tiling or to put light into vertices.

The source is cut in the same way, which changes nothing that it shows. Each piece is then matched
and judged like any other triangle, so no test is loosened.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from hslview.cook.prepare.vertex_light import with_light_in_vertices
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.tiling import cut_tiled, with_meshes
from hslview.formats.scene import Instance, Mesh, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import position_tolerance, spawn_eye
from hslview.viewer.comparison.side import clamp_to_sky_sphere


def cut_like(source: Scene, cooked: Scene) -> Scene:
    """Return the source with those meshes cut that the cook has cut. Other cookers cut none."""
    lit, still_lit = ([each for each in s.instances if each.lightmap] for s in (source, cooked))
    if len(still_lit) < len(lit):
        source = _following(source, cooked, _cut_for_light(lit))
    return _following(source, cooked, cut_tiled(source.instances))


def _cut_for_light(instances: list[Instance]) -> dict[Instance, Mesh]:
    """Cut meshes as `--donor-only` does. The light that it samples is white, so colours stay."""
    cuts = {}
    for each in instances:
        if each.lightmap and each.mesh.uv2 is not None:
            texture, white = each.lightmap.texture, replace(each.lightmap, gain=np.ones(3))
            texels = np.broadcast_to(np.float32(1), (texture.height, texture.width, 4))
            mesh = with_light_in_vertices(replace(each, lightmap=white), texels).mesh
            if len(mesh.triangles) > len(each.mesh.triangles):
                cuts[each] = mesh
    return cuts


def _following(source: Scene, cooked: Scene, cuts: Mapping[Instance, Mesh]) -> Scene:
    if not (cuts and cooked.instances):
        return source
    eye, of_source, of_cook = spawn_eye(source), Poser(source), Poser(cooked)
    tree = KDTree(np.concatenate([_centroids(of_cook, each, eye) for each in cooked.instances]))
    counts = {len(each.mesh.triangles) for each in cooked.instances}

    def likeness(instance: Instance) -> tuple[float, bool]:
        """The share of its triangles that the cook has; for a misplaced mesh, a like count."""
        points, count = _centroids(of_source, instance, eye), len(instance.mesh.triangles)
        share = float(np.mean(tree.query(points)[0] < position_tolerance(points, eye)))
        return share if share > 0.5 else 0, not counts.isdisjoint((count, 2 * count))

    followed = {}
    for instance, mesh in cuts.items():
        if likeness(replace(instance, mesh=mesh)) >= max(likeness(instance), (0, True)):
            followed[instance] = mesh
    return with_meshes(source, followed)


def _centroids(poser: Poser, instance: Instance, eye: Floats) -> Floats:
    points = clamp_to_sky_sphere(np.nan_to_num(poser.vertices(instance, 0)), eye)
    return points[instance.mesh.triangles].mean(axis=1)
