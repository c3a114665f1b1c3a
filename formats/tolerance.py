"""How far a cook may stray from its source. The cook aims at half; `compare` allows the whole."""

import numpy as np

from hslview.formats.scene import Place, Scene
from hslview.formats.support.arrays import Floats

TINT = 2 / 255
NEAR_POSITION = 0.002  # metres, close to the eye
FRAME = 1 / 30  # seconds; a cook may blend across a jump for this long
_F16_ROUNDING_BELOW_ONE = 2.0**-12


def spawn_eye(scene: Scene) -> Floats:
    return (scene.spawn or Place()).eye


def position_tolerance(points: Floats, eye: Floats) -> Floats:
    """Return the metres allowed: 2 mm, or 1 mm a metre from the eye, about one headset pixel."""
    return np.maximum(NEAR_POSITION, 0.001 * np.linalg.norm(points - eye, axis=-1))


def uv_tolerance(width: int, height: int) -> Floats:
    """Return the error allowed along u and v: one texel, or f16's rounding below 1 if more."""
    return np.maximum(1 / np.array([width, height]), _F16_ROUNDING_BELOW_ONE)
