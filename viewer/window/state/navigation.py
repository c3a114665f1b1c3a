"""Moving the camera: flying, walking, orbiting and panning."""

import math
from dataclasses import replace

import numpy as np

from hslview.formats.scene import EYE_HEIGHT, Place, Scene
from hslview.formats.support.arrays import Floats
from hslview.viewer.camera import Camera, point, standing_at
from hslview.viewer.settings import Point
from hslview.viewer.window.state.walking import Walk

_STEEPEST = math.radians(89.9)
_WHEEL_STEP = 1.2
_WALKING_SPEED = 1.6  # metres a second
_NEAREST, _FARTHEST = 1e-3, 1e6  # metres to the focal point, and metres a second


class Navigator:
    """Moves the camera. Drags are measured in picture heights, to the right and down."""

    def __init__(self, camera: Camera, *, flying: bool = False) -> None:
        self.camera = camera
        self.flying = flying
        self.walk: Walk | None = None  # while it is set, `flying` is too: a drag turns the head
        self.speed = 2.5 if flying else camera.distance / 2  # metres a second

    @property
    def feet(self) -> Floats:
        return np.subtract(self.camera.position, (0, EYE_HEIGHT, 0))

    def stand(self, feet: Floats) -> None:
        self._shift(feet - self.feet)

    def drag(self, across: float, down: float) -> None:
        """Turn the head when flying, or go round the focal point when orbiting."""
        camera = self.camera
        radians = 2 * math.radians(camera.view_angle) if self.flying else 1.3 * math.pi
        right, _, back = camera.view_from_world()[:3, :3]
        yaw = math.atan2(-right[2], right[0]) - across * radians
        pitch = math.asin(np.clip(-back[1], -1, 1)) - down * radians
        pitch = min(max(pitch, -_STEEPEST), _STEEPEST)
        level = math.cos(pitch)
        ahead = np.array([-math.sin(yaw) * level, math.sin(pitch), -math.cos(yaw) * level])
        if self.flying:
            target = camera.position + ahead * camera.distance
            self.camera = replace(camera, focal_point=point(target))
        else:
            self.look_from(point(-ahead))

    def pan(self, across: float, down: float) -> None:
        """Slide the camera so that what lies at the focal point stays under the pointer."""
        height = 2 * self.camera.distance * math.tan(math.radians(self.camera.view_angle) / 2)
        right, up, _ = self.camera.view_from_world()[:3, :3]
        self._shift((up * down - right * across) * height)

    def wheel(self, notches: float) -> None:
        factor = _WHEEL_STEP ** min(max(notches, -20), 20)
        if self.flying:
            self.speed = min(max(self.speed * factor, _NEAREST), _FARTHEST)
        else:
            distance = min(max(self.camera.distance / factor, _NEAREST), _FARTHEST)
            self._stand_at(self.camera.view_from_world()[2, :3] * distance)

    def fly(self, direction: Point, seconds: float) -> None:
        """Move the camera. `direction` is right, straight up, and along the line of sight."""
        right, _, back = self.camera.view_from_world()[:3, :3]
        self._shift(direction @ np.array([right, (0, 1, 0), -back]) * self.speed * seconds)

    def start_walking(self, cook: Scene) -> None:
        """Walk from under the camera or, if a player could not stand there, from the spawn."""
        self.flying, self.walk = True, Walk(cook)
        if (ground := self.walk.ground_under(self.feet)) is None:
            self.camera = standing_at(cook.spawn or Place(), self.camera.view_angle)
        else:
            self.stand(ground)

    def step(self, direction: Point, seconds: float, haste: float = 1) -> Floats | None:
        """Walk as `fly` would, but on the ground. After a fall off the world, return the edge."""
        walk = self.walk
        assert walk
        right = self.camera.view_from_world()[0, :3]
        move = direction[0] * right + direction[2] * np.cross((0, 1, 0), right)
        move *= _WALKING_SPEED * haste * seconds / max(float(np.linalg.norm(move)), 1)
        feet, fell = walk.advance(self.feet, move, seconds)
        if math.dist(feet, self.feet) > 1e-6:  # or the picture would never come to rest
            self.stand(feet)
        if fell and walk.ground_under(feet) is None:
            self.walk = None  # there is nothing to be put back on
        return feet if fell else None

    def frame(self, low: Floats, high: Floats, aspect: float) -> None:
        """Fill the view with a box. Flying turns to it first, and so tends to stay in the room."""
        turned = replace(self.camera, focal_point=point((low + high) / 2))
        start = turned if self.flying and turned.distance > _NEAREST else self.camera
        self.camera = start.framing(low, high, aspect)

    def look_from(self, direction: Point) -> None:
        self._stand_at(np.multiply(direction, self.camera.distance))

    def _stand_at(self, offset: Floats) -> None:
        self.camera = replace(self.camera, position=point(self.camera.focal_point + offset))

    def _shift(self, offset: Floats) -> None:
        eye, target = self.camera.position + offset, self.camera.focal_point + offset
        self.camera = replace(self.camera, position=point(eye), focal_point=point(target))
