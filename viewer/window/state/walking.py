"""Walking among a cook's colliders, with gravity."""

import math

import numpy as np

from hslview.formats.geometry.walking import DEEPEST_FALL, STEP, Obstacles
from hslview.formats.scene import Place, Scene
from hslview.formats.support.arrays import Floats

_GRAVITY = 9.81
_STRIDE = 0.1  # metres at once; less than a grown wall is thick
_SWERVES = np.radians([0, 30, -30, 60, -60, 80, -80])  # tried in turn, to slide along a wall
_RESCUE = 6  # metres that a player falls off the world before being put back


class Walk:
    """Moves a player's feet."""

    def __init__(self, cook: Scene) -> None:
        self.is_falling = False
        self._cook, self._obstacles = cook, Obstacles(cook.colliders)
        self._speed = 0.0  # downward
        self._last_firm = (cook.spawn or Place()).position

    def use(self, cook: Scene) -> None:
        """Go on among the colliders of a newer cook."""
        if cook is not self._cook:
            self._cook, self._obstacles = cook, Obstacles(cook.colliders)

    def ground_under(self, feet: Floats) -> Floats | None:
        """Return where the feet would land; None inside a collider, or over nothing."""
        floor = self._obstacles.floor_at(feet)
        if floor is None or floor < feet[1] - DEEPEST_FALL:
            return None
        return np.array([feet[0], floor, feet[2]])

    def advance(self, feet: Floats, move: Floats, seconds: float) -> tuple[Floats, bool]:
        """Try a level `move`. Return the feet, and whether they fell off and were put back."""
        floor = self._obstacles.floor_at(feet)
        if floor is None:  # the camera was put inside something, so let it out
            self.is_falling = False
            return feet + move, False
        strides = math.ceil(np.linalg.norm(move) / _STRIDE)
        for _ in range(strides):
            feet, floor = self._stride(feet, floor, move / strides)
            if not self.is_falling and floor >= feet[1] - STEP:  # keep to stairs going down
                feet[1] = floor
        self._speed = self._speed + _GRAVITY * seconds if floor < feet[1] else 0
        feet = np.array([feet[0], max(floor, feet[1] - self._speed * seconds), feet[2]])
        self.is_falling = bool(floor < feet[1])
        if not self.is_falling:
            self._last_firm = feet
        elif floor < feet[1] - DEEPEST_FALL and feet[1] < self._last_firm[1] - _RESCUE:
            self._speed = 0
            return self._last_firm, True
        return feet, False

    def _stride(self, feet: Floats, floor: float, move: Floats) -> tuple[Floats, float]:
        for swerve in _SWERVES:
            cos, sin = math.cos(swerve), math.sin(swerve)
            turned = np.array([[cos, 0, sin], [0, 0, 0], [-sin, 0, cos]]) @ move
            found = self._obstacles.floor_at(target := feet + turned * cos)
            if found is None:
                continue
            if found <= feet[1] or not self._obstacles.is_steep(np.insert(target[::2], 1, found)):
                return target, found
        return feet.copy(), floor
