"""Binary_Z: a map of 12-bit samples that covers the world, and the heights that one stands for."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.library import pick
from hslview.formats.codecs.blocks import check_size
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Floats, Ints

WORLD_SIZE = 140_000  # metres along x and along z, centred on the origin
_TOP = 10_000  # metres, where a sample equals the map's maximum
# A uniform cubic B-spline: the weights of four samples, by the powers 0 to 3 of the fraction.
_B_SPLINE = np.array([(1, 4, 1, 0), (-3, 0, 3, 0), (3, -6, 3, 0), (-1, 3, -3, 1)]) / 6


def read_samples(binary: Fields) -> Ints:
    """Unpack a map to (rows, columns) u16. Columns run along +X and rows along +Z."""
    width, height = binary["width"], binary["height"]
    check_size(width, height)
    narrow, wide = (binary[key].view(np.uint8) for key in ("narrow_tiles", "wide_tiles"))
    nibbles = np.stack([narrow >> 4, narrow & 15], axis=1)
    tiles = np.concatenate([nibbles.ravel(), wide]).reshape(-1, 4, 4)
    cells = binary["cells"].reshape(-(-height // 4), -(-width // 4))
    bases = (cells & 0xFFF).astype(np.uint16)
    by_cell = pick(tiles, cells >> 12, "tile") + bases[..., None, None]
    return by_cell.swapaxes(1, 2).reshape(4 * len(cells), -1)[:height, :width]


@dataclass(eq=False)
class HeightMap:
    samples: Ints
    metres_per_unit: float

    @classmethod
    def of(cls, binary: Fields) -> "HeightMap":
        if not 1 <= binary["maximum"] < np.inf:
            raise FormatError(f"a maximum of {binary['maximum']:g} is not plausible for heights")
        return cls(read_samples(binary), _TOP / binary["maximum"])

    def heights(self, columns: Floats, rows: Floats) -> Floats:
        """Return the (rows, columns) heights, in metres, of the game's curve through the map."""
        return _smoothed(_smoothed(self.samples, rows).T, columns).T * self.metres_per_unit


def _smoothed(values: Array, places: Floats) -> Floats:
    """Evaluate the B-spline along the first axis, repeating the values at its ends."""
    whole, fraction = np.divmod(places, 1)
    weights = np.vander(fraction, 4, increasing=True) @ _B_SPLINE
    nearby = (whole.astype(np.intp)[:, None] + (-1, 0, 1, 2)).clip(0, len(values) - 1)
    return np.einsum("pk,pkn->pn", weights, values[nearby])
