"""Where a player's eyes can be, which decides whether a flaw can be seen."""

from functools import cached_property

import numpy as np

from hslview.cook.prepare.floor import build_floor
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import EYE_HEIGHT, Place
from hslview.formats.support.arrays import Floats

PIXEL = 0.001  # radians: about one pixel of a headset

_SEATED_EYE = 0.8  # metres above a seat
_CLOSEST = 0.5  # metres; nobody looks at a wall from nearer


class StandingRoom:
    """The source's spawn, its seats, and the floor that can be walked to. Found on first use."""

    WIDEST = 100  # metres from the spawn; the floor is not followed further

    def __init__(self, poser: Poser) -> None:
        self._poser = poser
        self.spawn = poser.scene.spawn or Place()

    @cached_property
    def _boxes(self) -> Floats:
        """The lowest and the highest corners of boxes that hold the eyes, (2, boxes, 3)."""
        scene, up = self._poser.scene, np.array([0, 1, 0])
        eyes = [self.spawn.eye, *(seat.position + _SEATED_EYE * up for seat in scene.seats)]
        boxes = [(eye, eye) for eye in eyes]
        with np.errstate(all="ignore"):  # a mesh of absurd size is no floor
            floor = build_floor(self._poser, scene.instances, [])
        for box in floor.colliders:
            middle = box.matrix[:3, 3] + (box.half_extents[1] + EYE_HEIGHT) * up
            boxes.append(
                (middle - box.half_extents * (1 - up), middle + box.half_extents * (1 - up))
            )
        return np.array(boxes).swapaxes(0, 1)

    def nearest(self, points: Floats) -> Floats:
        """Return how near an eye can come to each of a few hundred points."""
        gaps = points[:, None] - np.clip(points[:, None], *self._boxes)
        return np.maximum(np.linalg.norm(gaps, axis=2).min(axis=1), _CLOSEST)

    def farthest(self, points: Floats) -> Floats:
        """Return how far an eye can go from each point."""
        return np.max([np.linalg.norm(points - eye, axis=-1) for eye in self.outposts], axis=0)

    @cached_property
    def outposts(self) -> Floats:
        """The eyes that lie farthest toward each of the floor's four corners, (4, 3)."""
        diagonals = np.array([(1, 0, 1), (1, 0, -1), (-1, 0, 1), (-1, 0, -1)])
        low, high = self._boxes
        corners = np.where(diagonals[:, None] > 0, high, low)
        return corners[np.arange(4), np.einsum("dbi,di->db", corners, diagonals).argmax(axis=1)]
