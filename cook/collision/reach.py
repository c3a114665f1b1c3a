"""How far things are from where a player can walk."""

import numpy as np

from hslview.formats.geometry.walking import HEIGHT
from hslview.formats.support.arrays import Floats

_BLOCK = np.array([5.0, 2.0, 5.0])  # metres
_BOXES_AT_ONCE = 256


def player_space(places: Floats) -> Floats:
    """Hold the bodies of players at (n, 3) places in a few hundred upright boxes, (2, m, 3)."""
    blocks = np.floor(places / _BLOCK) @ (1, 1e3, 1e7)
    order = np.argsort(blocks, kind="stable")
    starts = np.flatnonzero(np.diff(blocks[order], prepend=np.inf))
    low, high = (each.reduceat(places[order], starts) for each in (np.minimum, np.maximum))
    return np.array([low, high + np.array([0, HEIGHT, 0])], np.float32)


def gaps_to(space: Floats, low: Floats, high: Floats) -> Floats:
    """Measure from each of some upright boxes to the nearest box of `space`, along an axis."""
    nearest = np.empty(len(low))
    for start in range(0, len(low), _BOXES_AT_ONCE):
        part = slice(start, start + _BOXES_AT_ONCE)
        gaps = np.zeros((len(low[part]), space.shape[1]), np.float32)
        for axis, (least, most) in enumerate(space.transpose(2, 0, 1)):
            np.maximum(gaps, low[part, axis, None].astype(np.float32) - most, out=gaps)
            np.maximum(gaps, least - high[part, axis, None].astype(np.float32), out=gaps)
        nearest[part] = gaps.min(axis=1)
    return nearest
