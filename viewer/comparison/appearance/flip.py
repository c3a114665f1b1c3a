"""FLIP: how different two pictures look to someone who flips between them.

This is the method for low dynamic range of Andersson, Nilsson, Akenine-Möller, Oskarsson, Åström
and Fairchild, "FLIP: A Difference Evaluator for Alternating Images" (2020), with the paper's
constants. Pictures are held as float32 planes, (3, height, width), and every filter is separable.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.colour import to_linear

# Linear sRGB to CIE XYZ, scaled so that white (D65) is 1, 1, 1.
_XYZ = np.array(
    [[0.412387, 0.357591, 0.180450], [0.212637, 0.715183, 0.072180], [0.019331, 0.119197, 0.950373]]
)
_XYZ /= _XYZ.sum(axis=1, keepdims=True)
# XYZ to lightness, red-green and blue-yellow. The same matrix takes cube roots of XYZ to L*a*b*.
_OPPONENTS = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])

# The eye's contrast sensitivity in each opponent channel: Gaussians, as the paper's (a, b).
_SENSITIVITY = (((1, 0.0047),), ((1, 0.0053),), ((34.1, 0.04), (13.5, 0.025)))
_FEATURE_WIDTH = 0.082  # degrees, from peak to trough of the eye's edge detector
_COLOUR_POWER = 0.7
_KNEE, _ERROR_AT_KNEE = 0.4, 0.95  # colours 0.4 as far apart as green and blue get 0.95


def flip_errors(reference: Array, test: Array, pixels_a_degree: float) -> Floats:
    """Return each pixel's error, from 0 to 1, for two (h, w, 3) sRGB pictures from 0 to 1."""
    colours, features = [], []
    for picture in (reference, test):
        light = to_linear(np.ascontiguousarray(np.moveaxis(picture, -1, 0), np.float32))
        opponents = _mixed(_OPPONENTS @ _XYZ, light)
        colours.append(_lab(_as_seen(opponents, pixels_a_degree)))
        features.append(_features(opponents[0] / 116, pixels_a_degree))
    green, blue = (_lab(np.eye(3, dtype=np.float32)[:, channel]) for channel in (1, 2))
    distance = (_hyab(*colours) / _hyab(green, blue)) ** _COLOUR_POWER
    colour_error = np.interp(distance, (0, _KNEE, 1), (0, _ERROR_AT_KNEE, 1)).astype(np.float32)
    feature_error = np.sqrt(np.abs(features[0] - features[1]).max(axis=0) / math.sqrt(2))
    return colour_error ** (1 - feature_error)


def _as_seen(opponents: Floats, pixels_a_degree: float) -> Floats:
    """Blur away the detail that the eye cannot resolve, and return linear sRGB."""
    widest = max(b for gaussians in _SENSITIVITY for _, b in gaussians)
    degrees = _offsets(math.sqrt(widest / 2) / math.pi * pixels_a_degree) / pixels_a_degree
    seen = np.zeros_like(opponents)
    for plane, blurred, gaussians in zip(opponents, seen, _SENSITIVITY, strict=True):
        kernels = [
            math.sqrt(a * math.sqrt(math.pi / b)) * np.exp(-((math.pi * degrees) ** 2) / b)
            for a, b in gaussians
        ]
        total = sum(kernel.sum() ** 2 for kernel in kernels)
        for kernel in kernels:
            blurred += _filtered(plane, kernel, kernel / total)
    return _mixed(np.linalg.inv(_OPPONENTS @ _XYZ), seen).clip(0, 1)


def _lab(light: Floats) -> Floats:
    """Convert linear sRGB to L*a*b*, with dark colours made less colourful (the Hunt effect)."""
    xyz, knee = _mixed(_XYZ, light), 6 / 29
    roots = np.where(xyz > knee**3, np.cbrt(xyz), xyz / (3 * knee**2) + 4 / 29)
    lab = _mixed(_OPPONENTS, roots)
    lab[0] -= 16
    lab[1:] *= lab[0] / 100
    return lab


def _hyab(one: Floats, other: Floats) -> Floats:
    """Return the HyAB distance of L*a*b* colours, which holds for large differences too."""
    lightness, a, b = one - other
    return np.abs(lightness) + np.sqrt(a * a + b * b)


def _features(luminance: Floats, pixels_a_degree: float) -> Floats:
    """Return how much each pixel is an edge, and how much a point: (2, h, w)."""
    deviation = _FEATURE_WIDTH / 2 * pixels_a_degree
    x = _offsets(deviation) / deviation
    gaussian = np.exp(-x * x / 2)
    smooth, strengths = gaussian / gaussian.sum(), []
    for derivative in (-x * gaussian, (x * x - 1) * gaussian):
        up, down = derivative.clip(min=0), derivative.clip(max=0)
        detect = up / up.sum() - down / down.sum()  # each lobe weighs 1
        across, along = _filtered(luminance, detect, smooth), _filtered(luminance, smooth, detect)
        strengths.append(np.sqrt(across * across + along * along))
    return np.array(strengths)


def _offsets(deviation: float) -> Floats:
    """Return the pixel offsets out to three standard deviations."""
    radius = math.ceil(3 * deviation)
    return np.arange(-radius, radius + 1.0)


def _filtered(plane: Floats, horizontal: Floats, vertical: Floats) -> Floats:
    """Correlate a plane with a separable kernel, repeating its border."""
    padded = np.pad(plane, len(horizontal) // 2, "edge")
    for axis, kernel in enumerate((vertical, horizontal)):
        shifted = np.moveaxis(sliding_window_view(padded, len(kernel), axis), -1, 0)
        padded = np.zeros_like(shifted[0], order="C")
        for weight, part in zip(kernel.tolist(), shifted, strict=True):
            padded += weight * part
    return padded


def _mixed(matrix: Floats, planes: Floats) -> Floats:
    return np.tensordot(matrix.astype(np.float32), planes, 1)
