"""Measuring how different two pictures look in a headset, with NVIDIA's FLIP."""

from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.viewer.comparison.appearance.flip import flip_errors

_PIXELS_A_DEGREE = 25  # about a headset's

GLARING = 0.33  # of FLIP, which runs from 0 to 1
UNSEEN = 4 / 255  # FLIP is slow, and is not asked about differences of sRGB below this


def flip(source: Array, cooked: Array) -> Floats:
    """Return the FLIP error of each pixel of two sRGB pictures, whose values run from 0 to 1."""
    return flip_errors(source, cooked, _PIXELS_A_DEGREE)


def softened(picture: Array) -> Floats:
    """Halve a picture of sRGB bytes, averaging in linear light as a mip does."""
    light = LINEAR_OF_BYTE[picture]
    return to_srgb((light[::2, ::2] + light[1::2, ::2] + light[::2, 1::2] + light[1::2, 1::2]) / 4)
