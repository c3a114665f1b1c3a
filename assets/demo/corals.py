"""Rocks, and what grows on them. Each growth stands at the origin and is about a metre across."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hslview.assets.demo import paint
from hslview.assets.demo.shapes import (
    TAU,
    UP,
    PaintedMesh,
    ball,
    circle,
    ease,
    heading,
    join,
    lathe,
    mix,
    noise,
    ramp,
    rgb,
    sheet,
    tube,
    unit,
)
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

STONE_MEAN = 0.75  # of its texture


def boulder(random: Generator, centre: ArrayLike, radii: ArrayLike, rows: int) -> PaintedMesh:
    """A ball cut by random planes, with worn edges. Its underside is left open."""
    directions = ball(rows, rows * 5 // 2, lowest=-0.9)
    cuts = unit(random.normal(size=(22, 3))) / random.uniform(0.7, 1, (22, 1))
    reach = (np.maximum(directions @ cuts.T, 0.8) ** 60).sum(axis=-1) ** (-1 / 60)
    grid = directions * reach[..., None] * np.asarray(radii) + np.asarray(centre)
    return stone(grid, 0.55 * np.max(radii))


def arch(centre: ArrayLike, width: float, height: float) -> PaintedMesh:
    angle = np.linspace(-0.15, np.pi + 0.15, 56)
    path = np.stack([np.cos(angle) * width / 2, np.sin(angle) * height, 0 * angle], axis=-1)
    radii = 0.55 + 0.65 * np.abs(np.cos(angle + 0.25)) ** 3 + 0.1 * noise(path, 1.5)
    return stone(tube(path + np.asarray(centre), radii, 20, (0, 0, 1)), 1.5)


def stone(grid: Floats, feature: float) -> PaintedMesh:
    """Roughen a surface into ledges, and crust it with algae."""
    ledges = np.tanh(2.5 * noise(grid * (1, 3, 1), feature * 2.2, 1))
    ledges += 0.4 * noise(grid, feature * 0.5, 2)
    outward = sheet(grid, closed=True).normals.reshape(grid.shape)
    shape = sheet(grid + outward * ledges[..., None] * feature * 0.085, closed=True)
    colours = ramp(0.5 + 0.35 * ledges.ravel(), "2c3060 545488 84789c")
    moss = ease(shape.normals[:, 1] + 0.3 * noise(shape.positions, 0.3, 4), 0.55, 0.9)
    return replace(shape, paint=mix(colours, rgb("7cac84"), 0.8 * moss))


def polyps(random: Generator, places: Floats, normals: Floats, colours: str) -> PaintedMesh:
    """Little cups that crust a rock, each standing out along its normal."""
    ways = unit(normals + UP * 0.7 + random.normal(0, 0.2, normals.shape))[:, None]
    sizes = random.uniform(0.018, 0.042, (len(places), 1))
    scatter = np.cross(normals, random.normal(0, 0.035, normals.shape))
    path = (places + scatter)[:, None] + ways * (sizes * np.array([-0.7, 1.9, 1.0]))[..., None]
    grid = tube(path, sizes * np.array([0.65, 1, 0.3]), 6)
    return sheet(grid, ramp(np.array([[0], [0.55], [0]]), colours), closed=True)


def staghorn(random: Generator, colours: str) -> PaintedMesh:
    starts = np.zeros((6, 3))
    ways = unit(
        heading(circle(6) + random.normal(0, 0.3, 6)) * random.uniform(0.4, 1.5, (6, 1)) + UP
    )
    limbs = []
    for level, (length, radius) in enumerate([(0.24, 0.046), (0.22, 0.036), (0.19, 0.028)]):
        ends = starts + ways * length * random.uniform(0.6, 1.25, (len(ways), 1))
        steps = np.array([-0.05, 0.95, 1.07])
        path = starts[:, None] + (ends - starts)[:, None] * steps[:, None]
        grid = tube(path, radius * np.array([1, 0.78, 0.1]), 5)
        limbs.append(sheet(grid, ramp((level + steps[:, None]) / 3, colours), closed=True))
        starts = ends.repeat(2, axis=0)
        apart = unit(np.cross(ways, random.normal(size=ways.shape))) * 0.6
        ways = unit(np.stack([ways + apart, ways - apart], axis=1).reshape(-1, 3) + UP * 0.35)
    return join(limbs)


def fingers(random: Generator, colours: str) -> PaintedMesh:
    """A cushion of blunt fingers, set out like the seeds of a sunflower."""
    count = 44
    lean = np.sqrt(np.arange(count) / count)[:, None] * 1.45
    ways = heading(np.arange(count) * 2.4) * np.sin(lean) + UP * np.cos(lean)
    ways += random.normal(0, 0.05, ways.shape)
    steps = np.array([0.3, 0.8, 0.96, 1])
    path = ways[:, None] * steps[:, None] * random.uniform(0.4, 0.5, (count, 1, 1))
    path += UP * 0.1 * steps[:, None] ** 2
    grid = tube(path, [0.05, 0.052, 0.038, 0.004], 5)
    return sheet(grid, ramp(steps[:, None] ** 2.5, colours), closed=True)


def plates(random: Generator, colours: str) -> PaintedMesh:
    """Tiers of thin dishes with wavy, pale rims."""
    radii = np.array([0.06, 0.2, 0.96, 1, 0.95, 0.8, 0.62, 0.4, 0.01])
    heights = np.array([-0.4, -0.06, 0.14, 0.19, 0.21, 0.15, 0.12, 0.06, 0.03])
    colour = ramp(np.array([0.1, 0.2, 0.5, 1, 0.95, 0.45, 0.58, 0.35, 0.2])[:, None], colours)
    tiers = []
    for tier in range(4):
        grid = lathe(radii, heights, 28)
        wave = noise(grid * (1, 0, 1), 0.6, int(random.integers(1000)))[..., None]
        grid += (grid * (0.12, 0, 0.12) + UP * 0.06 * radii[:, None, None] ** 2) * wave
        place = heading(tier * 2.4) * (0.26 - 0.05 * tier) + UP * (0.06 + 0.12 * tier)
        dish = sheet(grid, colour, closed=True)
        tiers.append(dish.placed(place, random.normal((0.3, 0, 0), 0.1), 0.42 - 0.055 * tier))
    return join(tiers)


def sponges(random: Generator, colours: str) -> PaintedMesh:
    """A clump of hollow pipes."""
    count = 7
    steps = np.array([0, 0.25, 0.55, 0.85, 0.98, 1, 0.97, 0.7])[:, None]
    radii = np.array([0.04, 0.06, 0.078, 0.08, 0.075, 0.063, 0.05, 0.01])
    heights = random.permutation(np.linspace(0.35, 0.95, count))[:, None, None]
    spread = heading(circle(count))[:, None] * (0.07 + 0.2 * np.sqrt(steps) * (1.3 - heights))
    grid = lathe(radii, 0 * radii, 9) + (spread + UP * steps * heights)[:, :, None]
    share = np.array([0, 0.25, 0.5, 0.62, 0.85, 1, 0.3, 0])[:, None]
    return sheet(grid, ramp(share, colours), closed=True)


def grass(random: Generator, colours: str) -> PaintedMesh:
    count = 16
    steps = np.linspace(0, 1, 5)[:, None]
    angles = random.uniform(0, TAU, (count, 1))
    bends = heading(angles) * (0.08 + random.uniform(0.1, 0.5, (count, 1, 1)) * steps**2)
    path = bends + UP * steps * random.uniform(0.4, 1, (count, 1, 1))
    return sheet(
        tube(path, [0.02, 0.024, 0.022, 0.016, 0.001], 3), ramp(steps, colours), closed=True
    )


def starfish(colours: str) -> PaintedMesh:
    radii = np.array([1, 0.85, 0.5, 0.01])
    arms = 0.16 + 0.34 * np.abs(np.cos(circle(30) * 2.5)) ** 5
    grid = lathe(radii, [0, 0.07, 0.12, 0.15], 30)
    grid[..., ::2] *= arms[:, None]
    return sheet(grid, ramp(1 - radii[:, None], colours), closed=True)


def fan_texture(random: Generator) -> Texture:
    """A sea fan's lace: veins that fork from the middle of the lower edge, and a net between."""
    from PIL import Image, ImageDraw

    side = 512
    veins = Image.new("L", (side, side))
    pen = ImageDraw.Draw(veins)
    starts, angles = np.array([[side / 2, side]]), np.zeros(1)
    for level, length in enumerate([36, 80, 75, 66, 56, 46, 36, 26]):
        ways = np.stack([np.sin(angles) * 0.68, -np.cos(angles)], axis=1)
        ends = starts + ways * length * random.uniform(0.75, 1.3, (len(ways), 1))
        for line in np.hstack([starts, ends]).tolist():
            pen.line(line, 255, max(3, round(13 * 0.78**level)))
        forks = [-0.7, 0, 0.7] if level == 0 else [-0.3, 0.3]
        starts = ends.repeat(len(forks), axis=0)
        angles = (angles[:, None] + forks).ravel() + random.normal(0, 0.14, len(starts))
    vein = np.asarray(veins) / 255
    cover = np.asarray(veins.reduce(32).resize((side, side), Image.Resampling.BICUBIC)) / 255
    u, v = paint.canvas(side, side)
    net = (np.abs(paint.ripples(random, side, 34)) < 0.5) & (cover > 0.08) & (v < 0.8)
    brightness = (0.3 + 0.7 * ease(np.hypot(u - 0.5, v - 1), 0.1, 0.85)) * (1 - 0.35 * vein)
    return paint.texture("sea fan", brightness[..., None] * np.ones(3), np.maximum(vein, net))


def stone_texture(random: Generator) -> Texture:
    """Pores and blotches."""
    blotches = paint.ripples(random, 256, 12, 0.9) + 0.8 * paint.ripples(random, 256, 45, 0.7)
    pores = ease(paint.ripples(random, 256, 34), 1.3, 2)
    grey = STONE_MEAN + 0.015 + 0.07 * blotches - 0.22 * pores
    return paint.texture("stone", grey[..., None] * np.ones(3))
