"""Pictures of a mesh at its worst moment, from where both it and its cooked partner are seen."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from hslview.formats.support.arrays import Array, Floats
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
_TRIAL_SIZE = (160, 100)
_ASPECT = SIZE[0] / SIZE[1]
_FARTHEST = 1e6  # metres; a partner beyond this is not framed
_MOST_LAYERS = 3  # of meshes that are taken out of the way
_RING_COLOURS = ("#5ad19a", "#ff7b6e")  # around the source's place and the cook's
_SMALLEST_RING = 10  # pixels


class Moment(NamedTuple):
    camera: Camera
    time: float
    source: Array  # (h, w, 3) sRGB bytes
    cooked: Array
    heat: Array
    hidden: tuple[str, ...] = ()  # the names of meshes that stood in the way
    ringed: bool = False  # whether the two places are apart, and have rings drawn round them


class _Subject(NamedTuple):
    """The pictured mesh on one side."""

    renderer: Renderer
    indices: list[int]
    points: Floats

    def pixels(self, camera: Camera, time: float) -> int:
        return int(np.isin(self.renderer.ids(camera, time, _TRIAL_SIZE), self.indices).sum())


def worst_moment(
    source: Renderer, cooked: Renderer, index: int, mesh: MeshResult, time: float | None = None
) -> Moment:
    """Picture a mesh at `time`, or else when its vertices are furthest off."""
    time = round(mesh.worst_time if time is None else time, 4)
    subjects = [*_subject(source, [index], time), *_subject(cooked, mesh.cooked, time)]
    camera = _best_camera(subjects, time, spawn_eye(source.scene))
    hidden = _hide_obstacles(subjects, (source, cooked), camera, time)
    pictures = []
    with Target(source.gpu, SIZE, samples=4) as target:
        for renderer in (source, cooked):
            target.clear()
            renderer.draw(camera, time, SIZE)
            renderer.hidden[:] = False
            pictures.append(target.read()[..., :3])
    heat = heat_map(flip(pictures[0] / 255, pictures[1] / 255))
    if ringed := _are_apart(subjects):
        pictures = [_with_rings(each, camera, subjects) for each in pictures]
    return Moment(camera, time, pictures[0], pictures[1], heat, hidden, ringed)


def _subject(renderer: Renderer, indices: list[int], time: float) -> Iterator[_Subject]:
    points = np.vstack([np.empty((0, 3)), *probe.positions(renderer, time, indices)])
    if len(points := points[(np.abs(points) < _FARTHEST).all(axis=1)]):
        yield _Subject(renderer, indices, points)


def _are_apart(subjects: Sequence[_Subject]) -> bool:
    if len(subjects) < 2:
        return False
    (centre, radius), (other, _) = (framing.bounding_sphere(each.points) for each in subjects)
    return math.dist(centre, other) > radius


def _best_camera(subjects: Sequence[_Subject], time: float, eye: Floats) -> Camera:
    """Choose the player's own view, unless another shows much more of the mesh in both places."""
    if not subjects:
        return _rounded(Camera(point(eye), point(eye + np.array([0, 0, -1]))))
    cameras = list(map(_rounded, _cameras(subjects, time, eye)))
    wanted = subjects if _are_apart(subjects) else subjects[:1]
    seen = [
        math.prod(each.pixels(camera, time) + 0.5 for each in wanted) ** (1 / len(wanted))
        for camera in cameras
    ]
    return cameras[0 if seen[0] >= 0.4 * max(seen) else int(np.argmax(seen))]


def _cameras(subjects: Sequence[_Subject], time: float, eye: Floats) -> Iterator[Camera]:
    """Yield cameras that hold every subject: at the spawn, facing the mesh, and across the gap."""
    points = np.vstack([each.points for each in subjects])
    centre, radius = framing.bounding_sphere(points, 0.01)
    distance, apart = math.dist(centre, eye), _are_apart(subjects)
    if not apart or distance > 2 * radius:
        angle = math.degrees(2 * math.atan2(1.3 * radius, distance))
        target = centre if distance > 0.1 * radius else eye + np.array([0, 0, -1])
        yield Camera(point(eye), point(target), min(max(angle, 0.5), 80))

    renderer, (index, *_), _ = subjects[0]
    instance, (posed,) = renderer.scene.instances[index], probe.positions(renderer, time, [index])
    corners = np.nan_to_num(posed)[np.searchsorted(instance.mesh.used, instance.mesh.triangles)]
    corners = corners[:, ::-1] if instance.mirrored else corners
    views = list(framing.close_ups(corners, eye, two_sided=not instance.material.state.cull))
    if apart:
        x, _, z = subjects[1].points.mean(axis=0) - subjects[0].points.mean(axis=0)
        across = np.array([z, 0.3 * math.hypot(x, z), -x]) + 1e-3
        views += [Camera(point(across * (side, 1, side)), (0, 0, 0), 30) for side in (1, -1)]
    margin = 0.05 * radius
    for view in views:
        yield view.framing(points.min(axis=0) - margin, points.max(axis=0) + margin, _ASPECT)


def _hide_obstacles(
    subjects: Sequence[_Subject], renderers: Sequence[Renderer], camera: Camera, time: float
) -> tuple[str, ...]:
    """Hide on both sides the meshes that cover most of a subject, and return their names."""
    own = {each.renderer.scene.instances[i].name for each in subjects for i in each.indices}
    names: set[str] = set()
    for renderer, indices, _ in subjects:
        outline = renderer.ids(camera, time, _TRIAL_SIZE, only=indices) >= 0
        for _layer in range(_MOST_LAYERS):
            found = renderer.ids(camera, time, _TRIAL_SIZE)[outline]
            others = found[~np.isin(found, [*indices, -1])]
            if len(others) <= 0.7 * len(found):
                break
            names |= {renderer.scene.instances[np.bincount(others).argmax()].name} - own
            for each in renderers:
                each.hidden[:] = [instance.name in names for instance in each.scene.instances]
    return tuple(sorted(names))


def _with_rings(picture: Array, camera: Camera, subjects: Sequence[_Subject]) -> Array:
    image = Image.fromarray(picture)
    clip_from_world = camera.clip_from_view(_ASPECT, 0.01) @ camera.view_from_world()
    for subject, colour in zip(subjects, _RING_COLOURS, strict=True):
        clip = subject.points @ clip_from_world[:, :3].T + clip_from_world[:, 3]
        pixels = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-9) * (0.5, -0.5) + 0.5) * SIZE
        centre, radius = framing.bounding_sphere(pixels.clip(0, SIZE), _SMALLEST_RING)
        box = [*(centre - radius - 4).tolist(), *(centre + radius + 4).tolist()]
        ImageDraw.Draw(image).ellipse(box, outline=colour, width=2)
    return np.asarray(image)


def _rounded(camera: Camera) -> Camera:
    """Round a camera to the digits that the report's command line prints."""
    # Adding 0 turns −0 into 0.
    position, target = (point(np.round(p, 3) + 0) for p in (camera.position, camera.focal_point))
    return Camera(position, target, round(camera.view_angle, 1))
