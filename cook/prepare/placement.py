"""Entity transforms. What one cannot hold, a mirror or a shear, goes into the vertices instead."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.geometry.transforms import compose, to_quaternions
from hslview.formats.support.arrays import Floats

_IDENTITY = np.eye(3)
_LARGEST = 1e30  # no mesh that is cooked has such a scale, but some node may
_MIRROR = np.diag([-1.0, 1, 1])


@dataclass(frozen=True, eq=False)
class Placement:
    """An entity's transform: world = translation · rotation · scale · baked, with scales over 0."""

    translation: Floats
    rotation: Floats
    scale: Floats
    baked: Floats | None = None  # (3, 3)

    @property
    def matrix(self) -> Floats:
        """The entity's own matrix, without the part that is baked into the vertices."""
        return compose(self.translation, self.rotation, self.scale)

    def bake(self, points: Floats) -> Floats:
        return points if self.baked is None else points @ self.baked.T


UNPLACED = Placement(np.zeros(3), np.array([0.0, 0, 0, 1]), np.ones(3))


def placements(worlds: Floats) -> list[Placement]:
    """Split (n, 4, 4) matrices into placements. Mirrored ones share `baked`, and so meshes."""
    linear = np.nan_to_num(worlds[:, :3, :3]).clip(-_LARGEST, _LARGEST)
    mirrored = np.linalg.det(linear) < 0
    scale = np.linalg.norm(linear, axis=1)
    axes = linear / np.maximum(scale, 1e-12)[:, None]
    axes[mirrored] = axes[mirrored] @ _MIRROR
    square = np.abs(axes.swapaxes(1, 2) @ axes - _IDENTITY).max(axis=(1, 2)) < 2e-6
    axes[~square], scale[~square] = _IDENTITY, 1
    rotation = to_quaternions(axes)
    return [
        Placement(
            worlds[index, :3, 3],
            rotation[index],
            scale[index],
            (_MIRROR if mirrored[index] else None) if square[index] else linear[index],
        )
        for index in range(len(worlds))
    ]
