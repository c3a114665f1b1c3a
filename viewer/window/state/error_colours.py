"""The colour scale of the Error layout."""

from collections.abc import Sequence

import numpy as np

from hslview.formats.support.arrays import Floats
from hslview.formats.support.colour import to_linear
from hslview.viewer.window.state.pairing import Pair

# Millimetres and sRGB. Cool up to the tightest tolerance, 2 mm, and warm beyond it.
SCALE = {
    0.1: (0.20, 0.42, 0.68),
    1: (0.22, 0.72, 0.62),
    10: (0.96, 0.85, 0.30),
    100: (0.98, 0.52, 0.16),
    1000: (0.92, 0.16, 0.20),
}
UNMATCHED = (0.86, 0.32, 0.95)


def colours_of(errors_mm: Floats) -> Floats:
    """Map errors to (n, 3) sRGB colours on a logarithmic scale."""
    places = np.log10(np.maximum(errors_mm, 1e-9))
    channels = np.array(list(SCALE.values())).T
    return np.column_stack([np.interp(places, np.log10(list(SCALE)), each) for each in channels])


def paint_for(pairs: Sequence[Pair], side: int, instances: int) -> Floats:
    """Return linear RGBA for each instance, by the worst error of the meshes that it draws."""
    errors = np.full(instances, -1.0)
    for pair in pairs:
        if pair.result and pair.result.max_error_mm is not None:
            for index in pair.indices[side]:
                errors[index] = max(errors[index], pair.result.max_error_mm)
    colours = np.where(errors[:, None] < 0, UNMATCHED, colours_of(errors))
    return np.column_stack([to_linear(colours), np.ones(instances)])
