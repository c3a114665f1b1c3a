"""Colours for the terrain, as on a relief map. The game mixes its own at run time."""

import numpy as np

from hslview.formats.support.arrays import Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE

# sRGB, from the map's lowest ground to its highest.
_BY_HEIGHT = LINEAR_OF_BYTE[
    np.array([(74, 120, 76), (122, 150, 88), (190, 180, 120), (170, 136, 104), (240, 240, 244)])
]
_ROCK = LINEAR_OF_BYTE[[128, 116, 108]]
_ROCKY_SLOPES = 0.35, 1.0  # rise over run at which rock begins to show, and is all that shows
_TO_THE_SUN = np.array([-0.5, 0.707, -0.5])  # in the north-west, as maps have it
_AMBIENT = 0.25


def shade(xs: Floats, zs: Floats, heights: Floats, lowest: float, highest: float) -> Floats:
    """Return linear RGBA for a grid of heights, (zs, xs): tinted by height, and lit by slope."""
    stops = np.linspace(lowest, max(highest, lowest + 1), len(_BY_HEIGHT))
    tint = np.stack([np.interp(heights, stops, channel) for channel in _BY_HEIGHT.T], axis=-1)
    along_z, along_x = np.gradient(heights, zs, xs)
    slope: Floats = np.hypot(along_x, along_z)
    tint += (_ROCK - tint) * np.interp(slope, _ROCKY_SLOPES, (0, 1))[..., None]
    x, y, z = _TO_THE_SUN
    sunlit = np.maximum(y - x * along_x - z * along_z, 0) / np.hypot(slope, 1)
    colours = np.ones((*heights.shape, 4), np.float32)
    colours[..., :3] = np.minimum(tint * (_AMBIENT + 0.95 * sunlit)[..., None], 1)
    return colours
