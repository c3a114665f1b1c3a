"""Write a BigFile with a height map and roads as large as FUEL's: 4668² samples, a million points.

python -m benchmarks.fuel_world world.DPC [--scale=1]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from hslview.formats.support.arrays import Floats, Ints
from tests.formats.asobo.builder import Builder

_SIDE, _ROADS, _POINTS = 4668, 10_000, 100  # at scale 1; the last is of one road
_TYPES = (4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 18)


def mountains(side: int, rng: np.random.Generator) -> Ints:
    """Return ridged fractal noise, as samples of up to 4,500 m."""
    total = np.zeros((side, side), np.float32)
    for octave in range(9):
        if (knots := 6 << octave) < side // 3:
            noise = Image.fromarray(rng.standard_normal((knots, knots), np.float32))
            total -= np.abs(noise.resize((side, side), Image.Resampling.BICUBIC)) * 0.5**octave
    # Plains, too: the format has room for a tile in only three cells of four.
    total = np.maximum(total - np.percentile(total[::8, ::8], 30), 0)
    rise = 1750 * side / _SIDE  # a tile's samples may differ by only 255
    return (100 + rise * (total / max(total.max(), 1)) ** 2).astype(np.uint16)


def winding_roads(count: int, rng: np.random.Generator) -> Floats:
    """Return (count, points, 2) roads, with 6 to 27 m between points as in the game."""
    turns = rng.normal(0, 0.12, (count, _POINTS))
    headings = rng.uniform(0, 2 * np.pi, (count, 1)) + turns.cumsum(axis=1)
    steps = np.stack([np.cos(headings), np.sin(headings)], -1) * rng.uniform(6, 27, (count, 1, 1))
    return rng.uniform(-62_000, 62_000, (count, 1, 2)) + steps.cumsum(axis=1)


def write(path: Path, scale: float = 1) -> Path:
    """`scale` multiplies the number of samples and of roads. The format holds no larger map."""
    rng, file = np.random.default_rng(1), Builder()
    samples = mountains(max(round(_SIDE * min(scale, 1) ** 0.5), 4), rng)
    roads = winding_roads(max(round(_ROADS * scale), 1), rng)
    file.world(file.land(samples, zip(rng.choice(_TYPES, len(roads)).tolist(), roads, strict=True)))
    path.parent.mkdir(parents=True, exist_ok=True)
    return file.save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    write(**vars(parser.parse_args()))
