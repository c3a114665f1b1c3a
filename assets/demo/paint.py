"""Textures, painted with arithmetic."""

import numpy as np
from numpy.random import Generator

from hslview.assets.demo.shapes import TAU, ease
from hslview.formats.codecs import images
from hslview.formats.material import ALPHA_BLEND, RenderState
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

TWO_SIDED = RenderState(cull=False)
SEE_THROUGH = RenderState(blend=ALPHA_BLEND, cull=False, depth_write=False)


def texture(name: str, colour: Floats, alpha: Floats | float = 1) -> Texture:
    """A PNG of linear (h, w, 3) colours."""
    texels = np.empty((*colour.shape[:2], 4), np.float32)
    texels[..., :3], texels[..., 3] = colour, alpha
    return images.open_texture(images.to_png(texels), name)


def canvas(width: int, height: int) -> Floats:
    """The u and the v of each texel's centre."""
    axes = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (width, height))
    return np.array(np.meshgrid(*axes))


def ripples(random: Generator, side: int, waves: float, spread: float = 0.35) -> Floats:
    """Noise that tiles, with about `waves` waves along a side and a deviation of 1."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side
    strength = np.exp(-(((frequency / waves - 1) / spread) ** 2))
    field = np.fft.irfft2(strength * np.exp(1j * random.uniform(0, TAU, strength.shape)))
    return (field / field.std()).astype(np.float32)


def caustics(random: Generator, side: int, cells: int) -> Floats:
    """A tiling net of light from 0 to 1: the borders of wobbling Voronoi cells."""
    u, v = canvas(side, side) * cells
    u += 0.1 * ripples(random, side, cells * 0.85, 0.7)
    v += 0.1 * ripples(random, side, cells * 0.85, 0.7)
    seeds = random.random((2, cells, cells), np.float32) * 0.8 + 0.1
    seeds = np.pad(seeds, ((0, 0), (2, 2), (2, 2)), "wrap").reshape(2, -1)
    corner = ((np.floor(v) + 1) * (cells + 4) + np.floor(u) + 1).astype(np.intp)
    u, v = u - np.floor(u) + 1, v - np.floor(v) + 1
    total = nearest = np.zeros_like(u)
    for down, across in np.ndindex(3, 3):
        x, y = seeds.take(corner + down * (cells + 4) + across, axis=1)
        pull = np.exp(-9 * np.sqrt((x + across - u) ** 2 + (y + down - v) ** 2))
        total, nearest = total + pull, np.maximum(nearest, pull)
    border = 1 - nearest / total  # 0 inside a cell, 1/2 on an edge, 2/3 where three meet
    focus = ease(ripples(random, side, cells * 0.4, 0.6), -2.4, 1.2)
    return (0.4 * border + 0.85 * ease(border, 0.33, 0.62)) * focus
