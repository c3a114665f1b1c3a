"""Walking among a cook's colliders, with gravity."""

import math

import numpy as np

from hslview.formats.geometry.walking import DEEPEST_FALL, STEP, Obstacles
from hslview.formats.support.arrays import Floats

_GRAVITY = 9.81
_STRIDE = 0.1  # metres at once; less than a grown wall is thick
_SWERVES = np.radians([0, 30, -30, 60, -60, 80, -80])  # tried in turn, to slide along a wall
_RESCUE = 6  # metres that a player falls off the world before being put back


class Walk:
    """Moves a player's feet. `edge` is set, to where it was, when the player has fallen off."""

    def __init__(self, obstacles: Obstacles, start: Floats) -> None:
        self.obstacles = obstacles
        self.is_falling = False
        self.edge: Floats | None = None
        self._speed = 0.0  # downward
        self._last_firm = start

    def advance(self, feet: Floats, move: Floats, seconds: float) -> Floats:
        """Return where the feet come to, when they try a level `move` in so many seconds."""
        floor = self.obstacles.floor_at(feet)
        if floor is None:  # the camera was put inside something, so let it out
            self.is_falling = False
            return feet + move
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
            self.edge, self._speed = self._last_firm, 0
            return self._last_firm
        return feet

    def _stride(self, feet: Floats, floor: float, move: Floats) -> tuple[Floats, float]:
        for swerve in _SWERVES:
            cos, sin = math.cos(swerve), math.sin(swerve)
            turned = np.array([[cos, 0, sin], [0, 0, 0], [-sin, 0, cos]]) @ move
            found = self.obstacles.floor_at(target := feet + turned * cos)
            if found is None:
                continue
            if found <= feet[1] or not self.obstacles.is_steep(np.insert(target[::2], 1, found)):
                return target, found
        return feet.copy(), floor
