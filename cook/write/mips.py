"""Mip chains, averaged in linear light."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb

_STEPS = 16_383  # of the table that encodes; finer than one byte even in the darks
_LEAST_WEIGHT = 1e-3  # of a clear texel, so that wholly clear regions keep their colour


@cache
def _byte_of_linear() -> Array:
    return np.rint(to_srgb(np.arange(_STEPS + 1) / _STEPS) * 255).astype(np.uint8)


def srgb_bytes(linear: Floats) -> Array:
    return _byte_of_linear()[(linear.clip(0, 1) * _STEPS + 0.5).astype(np.uint16)]


def shrunk(plane: Floats) -> Iterator[Floats]:
    """Yield the mip levels below one (h, w) channel."""
    from PIL import Image

    image = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    del plane
    while max(image.size) > 1:
        size = (max(1, image.width // 2), max(1, image.height // 2))
        if (2 * size[0], 2 * size[1]) == image.size:
            image = image.reduce(2)
        else:
            image = image.resize(size, Image.Resampling.BOX)
        yield np.asarray(image)


def float_mips(pixels: Floats) -> list[Floats]:
    planes = [shrunk(pixels[..., channel]) for channel in range(4)]
    return [pixels, *(np.stack(level, axis=-1) for level in zip(*planes, strict=True))]


def byte_mips(pixels: Array, *, weighted: bool, cutoff: float | None) -> list[Array]:
    """Build mips of sRGB bytes. `weighted` keeps clear texels' colour from bleeding into edges.

    With a `cutoff`, the same share of every level passes it, so cut-outs do not thin with distance.
    """
    height, width = pixels.shape[:2]
    count = max(width, height).bit_length()
    sides = [(max(1, height >> level), max(1, width >> level)) for level in range(1, count)]
    levels = [np.full((*side, 4), 255, np.uint8) for side in sides]
    alpha = pixels[..., 3]
    alphas = list(shrunk(alpha / np.float32(255))) if alpha.min() < 255 else []
    weighted = weighted and bool(alphas)
    for channel in range(3):
        plane = LINEAR_OF_BYTE[pixels[..., channel]]
        if weighted:
            plane *= alpha / np.float32(255) + np.float32(_LEAST_WEIGHT)
        for index, small in enumerate(shrunk(plane)):
            colour = small / (alphas[index] + _LEAST_WEIGHT) if weighted else small
            levels[index][..., channel] = srgb_bytes(colour)
    coverage = float((alpha >= 255 * cutoff).mean()) if cutoff else 0
    for level, small in zip(levels, alphas, strict=False):
        kept = _with_coverage(small, cutoff, coverage) if cutoff else small
        level[..., 3] = np.rint(kept.clip(0, 1) * 255)
    return [pixels, *levels]


def _with_coverage(alpha: Floats, cutoff: float, coverage: float) -> Floats:
    """Scale alpha so that the share of texels at or above the cutoff is nearest to `coverage`."""
    values, counts = np.unique(np.rint(alpha * 1020), return_counts=True)
    passing = np.cumsum(counts[::-1])[::-1] / alpha.size
    nearest = int(np.abs(np.append(passing, 0) - coverage).argmin())
    edges = np.concatenate([[0], values, [np.inf]]) / 1020
    failing, lowest = edges[nearest : nearest + 2]
    if failing < cutoff <= lowest or lowest == 0:
        return alpha
    return alpha * (
        cutoff / ((failing + lowest) / 2 if np.isfinite(lowest) else failing * 1.02 + 1e-6)
    )
