"""The sRGB transfer function, on values from 0 to 1."""

import numpy as np

from hslview.formats.support.arrays import Floats


def to_linear(encoded: Floats) -> Floats:
    curve = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curve)


def to_srgb(linear: Floats) -> Floats:
    curve = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curve)


LINEAR_OF_BYTE = to_linear(np.arange(256) / 255).astype(np.float32)
