"""The heat scale of shaders/palette.glsl, for legends and reports."""

import numpy as np

from hslview.formats.support.arrays import Array, Floats

# Evenly spaced, in sRGB.
HEAT = (0, 0, 0.02), (0.32, 0.07, 0.48), (0.72, 0.21, 0.47), (0.99, 0.54, 0.38), (0.99, 0.99, 0.75)


def heat_map(amounts: Floats) -> Array:
    """Map values from 0 to 1 to (…, 3) sRGB bytes."""
    places = np.linspace(0, 1, len(HEAT))
    channels = [np.interp(amounts, places, stops) for stops in np.transpose(HEAT)]
    return np.rint(255 * np.stack(channels, axis=-1)).astype(np.uint8)
