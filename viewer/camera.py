"""The camera that both panes share."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Instance, Place, Scene, Viewpoint
from hslview.formats.support.arrays import Floats
from hslview.viewer.settings import Point, Shot

# From Python 3.12, compiling pyrr warns of a docstring, and uv compiles on first use.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*pyrr")


@dataclass(frozen=True)
class Camera:
    """A perspective camera, given by where it stands and what it looks at."""

    position: Point
    focal_point: Point
    view_angle: float = 60  # vertical, in degrees

    @property
    def distance(self) -> float:
        return math.dist(self.position, self.focal_point)

    def view_from_world(self) -> Floats:
        return self._view_from_world

    @cached_property
    def _view_from_world(self) -> Floats:
        """The view matrix, cached: both panes ask on every frame, and pyrr takes 0.3 ms."""
        from pyrr import matrix44

        eye, target = np.array(self.position, float), np.array(self.focal_point, float)
        upright = math.hypot(*(target - eye)[::2]) > 1e-6 * self.distance
        up = (0.0, 1.0, 0.0) if upright else (0.0, 0.0, math.copysign(1, target[1] - eye[1]))
        return matrix44.create_look_at(eye, target, np.array(up)).T  # pyrr has row vectors

    def clip_from_view(self, aspect: float, near: float, far: float = math.inf) -> Floats:
        """Return a reversed-Z projection: depth 1 at `near`, 0 at `far` where floats are dense."""
        zoom = 1 / math.tan(math.radians(self.view_angle) / 2)
        slope = near / (far - near)
        return np.array(
            [
                [zoom / aspect, 0, 0, 0],
                [0, zoom, 0, 0],
                [0, 0, slope, near * (1 + slope)],
                [0, 0, -1, 0],
            ]
        )

    def framing(self, low: Floats, high: Floats, aspect: float = 1) -> "Camera":
        """Return this camera, moved without turning so that a box fills its view."""
        axes = self.view_from_world()[:3, :3]
        centre = (low + high) / 2
        corners = np.stack(np.meshgrid(*zip(low, high, strict=True)), -1).reshape(-1, 3)
        seen = (corners - centre) @ axes.T
        opening = 0.85 * math.tan(math.radians(self.view_angle) / 2) * np.array([aspect, 1])
        distance = max((np.abs(seen[:, :2]) / opening + seen[:, 2:]).max(), 1e-3)
        return replace(self, position=point(centre + axes[2] * distance), focal_point=point(centre))


def point(vector: Floats) -> Point:
    return float(vector[0]), float(vector[1]), float(vector[2])


def standing_at(place: Place, view_angle: float = 60) -> Camera:
    """Return a camera at eye height over a spawn or seat, facing the way that it faces."""
    ahead = np.array([-math.sin(place.yaw), 0, -math.cos(place.yaw)])
    # The focal point is what orbiting turns about, so it lies a room's depth away.
    return Camera(point(place.eye), point(place.eye + 4 * ahead), view_angle)


def _at_viewpoint(stored: Viewpoint) -> Camera:
    return Camera(point(stored.position), point(stored.focal_point), stored.view_angle)


def travel_bounds(poser: Poser, instances: Sequence[Instance]) -> tuple[Floats, Floats]:
    """Estimate the box that some instances stay inside as they play."""
    boxes = [poser.bounds(instances)]
    for each in instances:
        if loops := poser.loops(each):
            posed = poser.vertices(each, np.linspace(0, loops[-1], 8, endpoint=False))
            boxes.append(posed[:, each.mesh.used])
    corners = np.concatenate([box.reshape(-1, 3) for box in boxes])
    return corners.min(axis=0), corners.max(axis=0)


def _without_backdrop(poser: Poser, instances: Sequence[Instance]) -> list[Instance]:
    """Leave out a ground or a dome: plain meshes that are far larger than all the rest together."""
    boxes = poser.bounds(instances)
    sizes = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
    order = np.argsort(sizes)
    low, high = np.minimum.accumulate(boxes[order, 0]), np.maximum.accumulate(boxes[order, 1])
    detail = np.cumsum([len(instances[index].mesh.triangles) for index in order])
    dwarfed = sizes[order][1:] > 2.5 * np.linalg.norm(high - low, axis=1)[:-1]
    cuts = np.flatnonzero(dwarfed & (detail[:-1] > 0.95 * detail[-1]))
    return [instances[index] for index in order[: cuts[0] + 1 if len(cuts) else None]]


def first_camera(scene: Scene, aspect: float = 1, view_angle: float = 60) -> Camera:
    """Return the default camera: at a home's spawn, or framing a lone model from the front."""
    if scene.first_view:
        return replace(_at_viewpoint(scene.first_view), view_angle=view_angle)
    if scene.spawn:
        return standing_at(scene.spawn, view_angle)
    front = Camera((0, 0, 1), (0, 0, 0), view_angle)
    solid = [each for each in scene.instances if not each.sky]
    if not solid:
        return front
    poser = Poser(scene)
    low, high = travel_bounds(poser, _without_backdrop(poser, solid))
    width, height, depth = high - low
    if depth > 0.2 * min(width, height):  # seen from dead ahead, an unlit solid looks flat
        front = replace(front, position=(0.5, 0.4, 1))
    return front.framing(low, high, aspect)


def camera_for(scene: Scene, shot: Shot, aspect: float) -> Camera:
    """Return the camera that the flags ask for. What they leave open comes from the scene."""
    angle, position, target = shot.camera_view_angle, shot.camera_position, shot.camera_focal_point
    if position and target:
        camera = Camera(position, target, angle or 60)
    else:
        start = _stored_camera(scene, shot.viewpoint) or first_camera(scene, aspect, angle or 60)
        if position and scene.spawn and not shot.viewpoint:  # keep facing the same way
            target = point(np.add(start.focal_point, position) - start.position)
        camera = Camera(
            position or start.position, target or start.focal_point, angle or start.view_angle
        )
    if camera.distance == 0:
        raise HslviewError("the camera's position and focal point are the same; move one of them")
    return camera


def _stored_camera(scene: Scene, name: str | None) -> Camera | None:
    if name is None:
        return None
    for stored in scene.viewpoints:
        if stored.name == name:
            return _at_viewpoint(stored)
    known = ", ".join(stored.name for stored in scene.viewpoints) or "none"
    raise HslviewError(f"{scene.name}: no viewpoint is called {name}; it has {known}")
