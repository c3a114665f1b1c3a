"""Telling ordinary ASTC loss from a fault, in textures so busy that the loss is plain to see."""

import numpy as np

from hslview.formats.codecs import astc
from hslview.formats.codecs.images import decode
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.texture import Encoding, Texture

_LEEWAY = 1.25  # times the loss of a quick encode
_ROUNDING = 2  # of 255


def only_compressed(original: Texture, cooked: Texture, *, with_alpha: bool) -> bool:
    """Whether `cooked` loses no more than the fastest ASTC encode at its block size would."""
    size = original.width, original.height
    alike = size == (cooked.width, cooked.height) and original.srgb == cooked.srgb
    if not alike or cooked.encoding is not Encoding.ASTC or original.is_float or cooked.faces > 1:
        return False
    try:
        texels, cooked_texels = decode(original), decode(cooked)
    except FormatError:
        return False
    blocks = astc.encode(texels, cooked.block, quality=0)
    quick = astc.decode(blocks, cooked.block, *size, hdr=False, srgb=True)
    wanted = _as_shown(texels, with_alpha)
    lost, usual = (
        _loss(_as_shown(each, with_alpha) - wanted, cooked.block) for each in (cooked_texels, quick)
    )
    return bool((lost <= _LEEWAY * usual + _ROUNDING).all())


def _as_shown(texels: Array, with_alpha: bool) -> Floats:
    """Premultiply by alpha, or drop it: a cook may change the colour of clear texels."""
    values = texels.astype(np.float32)
    if with_alpha:
        values[..., :3] *= values[..., 3:] / 255
    return values if with_alpha else values[..., :3]


def _loss(errors: Floats, block: tuple[int, int]) -> Floats:
    """Return the mean absolute error per texel, and per block, where noise cancels out."""
    sums = errors
    for axis, step in enumerate(block[::-1]):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], step), axis)
    return np.array([np.abs(errors).mean(), np.abs(sums).sum() / errors.size])
