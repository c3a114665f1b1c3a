"""Pictures of a mesh at its worst moment, from somewhere that it can be seen."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hslview.formats.support.arrays import Array
from hslview.formats.tolerance import spawn_eye
from hslview.viewer.camera import Camera, point
from hslview.viewer.comparison import framing
from hslview.viewer.comparison.appearance.perception import flip
from hslview.viewer.comparison.result import MeshResult
from hslview.viewer.gl.target import Target
from hslview.viewer.palette import heat_map
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer

SIZE = (640, 400)
_TRIAL_SIZE = (96, 60)


class Moment(NamedTuple):
    camera: Camera
    time: float
    source: Array  # (h, w, 3) sRGB bytes
    cooked: Array
    heat: Array


def worst_moment(source: Renderer, cooked: Renderer, index: int, mesh: MeshResult) -> Moment:
    time = round(mesh.worst_time, 4)
    candidates = list(_cameras(source, cooked, index, mesh))
    seen = [(source.ids(camera, time, _TRIAL_SIZE) == index).sum() for camera in candidates]
    # The player's own view is the most telling, unless something is in the way.
    camera = candidates[0 if seen[0] >= 0.4 * max(seen) else int(np.argmax(seen))]
    pictures = []
    with Target(source.gpu, SIZE, samples=4) as target:
        for renderer in (source, cooked):
            target.clear()
            renderer.draw(camera, time, SIZE)
            pictures.append(target.read()[..., :3])
    errors = flip(pictures[0] / 255, pictures[1] / 255)
    return Moment(camera, time, pictures[0], pictures[1], heat_map(errors))


def _cameras(source: Renderer, cooked: Renderer, index: int, mesh: MeshResult) -> Iterator[Camera]:
    """Yield cameras that frame the mesh, and its cooked partner unless that is far away."""
    instance, eye = source.scene.instances[index], spawn_eye(source.scene)
    points = np.nan_to_num(probe.positions(source, mesh.worst_time, [index])[0]).astype(float)
    cooked_points = probe.positions(cooked, mesh.worst_time, mesh.cooked)
    centre, radius = framing.bounding_sphere(points, 0.01)
    both_centre, both_radius = framing.bounding_sphere(np.vstack([points, *cooked_points]), 0.01)
    if both_radius < 12 * radius:
        centre, radius = both_centre, both_radius
    distance = float(np.linalg.norm(centre - eye))
    angle = math.degrees(2 * math.atan2(1.3 * radius, distance))
    target = centre if distance > 0.1 * radius else eye + np.array([0, 0, -1])
    yield _rounded(Camera(point(eye), point(target), min(max(angle, 0.5), 80)))
    corners = points[np.searchsorted(instance.mesh.used, instance.mesh.triangles)]
    corners = corners[:, ::-1] if instance.mirrored else corners
    for close in framing.close_ups(corners, eye, two_sided=not instance.material.state.cull):
        yield _rounded(close.framing(centre - 0.7 * radius, centre + 0.7 * radius))


def _rounded(camera: Camera) -> Camera:
    """Round a camera to the digits that the report's command line prints."""
    # Adding 0 turns −0 into 0.
    position, target = (point(np.round(p, 3) + 0) for p in (camera.position, camera.focal_point))
    return Camera(position, target, round(camera.view_angle, 1))
