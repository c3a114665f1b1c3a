"""What is left of a ship: ribs, a few planks, and a wheel that the current still turns."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import light
from hslview.assets.demo.motion import phases, turning
from hslview.assets.demo.shapes import (
    TAU,
    UP,
    PaintedMesh,
    X,
    Z,
    about,
    circle,
    ease,
    join,
    lathe,
    mix,
    noise,
    ramp,
    rgb,
    sheet,
    tube,
)
from hslview.formats.material import Material
from hslview.formats.scene import Node, Scene
from hslview.formats.support.arrays import Floats

_HUB = np.array([1.22, 1.08, -4.5])
_YAW = -0.42


def timbers(random: Generator) -> PaintedMesh:
    """The wheel's post, and the side of the hull behind it."""
    radii = [0.2, 0.19, 0.12, 0.1, 0.09, 0.13, 0.09, 0.12, 0.12, 0.13, 0.07, 0.001]
    heights = [-1.2, -0.9, -0.82, -0.6, -0.3, -0.24, -0.18, -0.12, 0.1, 0.14, 0.2, 0.22]
    post = _wood(lathe(radii, heights, 12) - Z * 0.2).placed(_HUB, (0, _YAW, 0))

    def hull(along: Floats, angle: Floats) -> Floats:
        section = np.sin(angle)[..., None] * X * 1.25 + (1 - np.cos(angle))[..., None] * UP * 1.9
        return section - along[..., None] * Z

    along = np.arange(7)[:, None] * 0.55
    angle = np.linspace(0, 1, 14) * (random.uniform(1.3, 1.6, along.shape) + 0.15 * along)
    ribs = tube(hull(along, angle), np.append(np.full(13, 0.085), 0.06), 4, Z)
    along = np.linspace(random.uniform(-0.3, 0.9, 6), random.uniform(2.4, 3.6, 6), 14).T
    edges = np.linspace(0.62, 1.32, 6)[:, None, None] + np.array([-0.06, 0.06])
    planks = hull(along[..., None], edges + 0 * along[..., None]) + X * 0.06
    boards = np.concatenate([planks, planks[:, :, ::-1] + X * 0.04], axis=2)[:, ::-1]
    return join(
        [post, join([_wood(ribs), _wood(boards)]).placed((1.75, 0, -7.6), (0.1, -1.25, 0.1))]
    )


def add_wheel(scene: Scene) -> None:
    outline = circle(8)
    rims = [
        _wood(lathe(radius + half * np.cos(outline), half * np.sin(outline), 40)[[*range(8), 0]])
        for radius, half in ((0.46, 0.048), (0.25, 0.022))
    ]
    band = lathe([0.478, 0.46, 0.442], [0.046, 0.056, 0.046], 40)
    boss = lathe([0.11, 0.11, 0.075, 0.06, 0.04, 0.001], [-0.1, 0.05, 0.06, 0.1, 0.12, 0.125], 16)
    brass = [sheet(grid, rgb("ffcc58"), closed=True) for grid in (band, boss)]
    radii = [0.026, 0.02, 0.034, 0.018, 0.02, 0.034, 0.02, 0.024, 0.016, 0.03, 0.036, 0.024, 0.001]
    heights = [0.08, 0.14, 0.18, 0.22, 0.3, 0.35, 0.4, 0.51, 0.55, 0.61, 0.66, 0.7, 0.71]
    spoke = _wood(lathe(radii, heights, 8))
    face = join([*rims, *brass]).placed((0, 0, 0), (TAU / 4, 0, 0))
    wheel = join([face, *(spoke.placed((0, 0, 0), (0, 0, angle)) for angle in circle(8))])

    # Lit from the front, since light from above would turn with it.
    lit = wheel.paint * ramp(ease(wheel.normals[:, 2], -0.2, 1), "38507c a0a8b0 fff8e8") * 1.25
    instance = light.finished(Material(name="Wheel"), wheel, light.through_water(lit, _HUB))
    axle = len(scene.nodes)
    scene.nodes.append(Node(name="Axle", translation=_HUB, rotation=about(UP, np.array(_YAW))))
    scene.nodes.append(Node(name="Wheel", parent=axle))
    turning(scene, axle + 1, Z, -TAU * phases())
    scene.instances.append(replace(instance, node=axle + 1))


def _wood(grid: Floats) -> PaintedMesh:
    grain = ramp(0.5 + 0.4 * noise(grid, 0.17, 5), "6c3c24 a86430 c88848")
    weed = 0.7 * ease(noise(grid, 0.4, 6), 0.4, 0.9)
    return sheet(grid, mix(grain, rgb("5c9468"), weed), closed=True)
