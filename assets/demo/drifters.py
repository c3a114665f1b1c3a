"""What the current moves: kelp and jellyfish, by morph targets."""

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import light, paint
from hslview.assets.demo.motion import undulate
from hslview.assets.demo.shapes import (
    TAU,
    UP,
    X,
    Z,
    circle,
    ease,
    heading,
    join,
    lathe,
    mix,
    ramp,
    rgb,
    sheet,
    tube,
    unit,
)
from hslview.formats.material import Material
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats

_SWAY_LOOP = 4.0
_PULSE_LOOP = 3.0


def kelp(random: Generator, name: str, feet: Floats, heights: Floats) -> Instance:
    """A stand of stalks with long blades that stream with the current."""

    def stalk_at(share: Floats) -> Floats:
        rise = heights[:, None] * share
        curve = 0.13 * np.sin(rise * 1.3 + feet[:, :1] * 5) + 0.012 * rise**2
        return feet[:, None] + rise[..., None] * UP + curve[..., None] * X

    share = np.linspace(0, 1, 14)
    stalks = sheet(tube(stalk_at(share), 0.02 - 0.012 * share, 3), rgb("4c6424"), closed=True)

    count = 30
    share = np.linspace(0.04, 1, count)
    size = random.uniform(0.55, 0.95, (len(feet), count, 1, 1))
    outward = heading(np.arange(count) * np.pi + random.normal(0, 0.7, size.shape[:2]))[:, :, None]
    steps = np.linspace(0, 1, 6)[:, None]
    curl = random.uniform(-0.2, 0.55, size.shape)
    spines = outward * (0.7 * steps - 0.3 * steps**2) + UP * (0.45 + curl * steps) * steps
    spines = stalk_at(share)[:, :, None] + (spines + X * 0.22 * steps**2) * size
    facing = unit(Z + random.normal(0, 0.4, (*size.shape[:3], 3)))
    across = unit(np.cross(np.gradient(spines, axis=2), facing))
    across *= size * np.array([0.006, 0.062, 0.082, 0.072, 0.045, 0.002])[:, None]
    glow = 0.5 * share[:, None] + 0.3 * steps[:, 0] + random.uniform(0, 0.2, size.shape[:3])
    colours = ramp(glow[..., None] + (-0.1, 0.1), "0c3028 205c28 689818 c8c020 ffdc48")
    blades = sheet(np.stack([spines - across, spines + across], axis=3), colours)

    shape = join([stalks, blades])
    material = Material(name=name, state=paint.TWO_SIDED)
    instance = light.finished(material, shape, light.through_water(shape.paint, shape.positions))
    x, y, z = (shape.positions - UP * feet[:, 1].max()).T
    slack = ease(y, 0, 3.5)[:, None]
    reach = np.array([slack * X * 0.17, slack * Z * 0.07])
    return undulate(instance, reach, np.array([1.2 * y + 0.8 * x, 1.7 * y + z]), _SWAY_LOOP)


def jellyfish(random: Generator, name: str, position: Floats, size: float, lean: float) -> Instance:
    """A bell of pink glass over frilled arms and threads. Inner parts come first, to blend well."""
    steps = np.linspace(0, 1, 16)[:, None]
    around = heading(circle(12))[:, None]
    wander = np.sin(steps * 7 + random.uniform(0, TAU, (12, 1, 3))) * 0.13 * steps
    spines = around * (0.9 - 0.4 * steps) - UP * steps * random.uniform(2.5, 4.5, (12, 1, 1))
    spines += wander
    threads = sheet(np.stack([spines - X * 0.018, spines + X * 0.018], axis=2), rgb("ffe0f0"))

    steps = np.linspace(0, 1, 30)[:, None]
    twist = steps[:, 0] * 13 + random.uniform(0, TAU, (4, 1))
    spines = (
        heading(circle(4))[:, None] * 0.22 + heading(twist / 2) * 0.14 + UP * (0.5 - 3.4 * steps)
    )
    frill = heading(twist) * (0.2 + 0.06 * np.sin(steps * 70)) * np.sqrt(1 - steps)
    arms = sheet(np.stack([spines, spines + frill], axis=2), [rgb("ff5ca0"), rgb("ffd8e4")])

    latitude = np.linspace(-0.35, 1.55, 9)
    dome = lathe(np.cos(latitude), 0.8 * np.sin(latitude) + 0.2, 32)
    ribs = np.arange(32) % 2
    dome[0] += (dome[0] * 0.06 - UP * 0.08) * ribs[:, None]
    core = sheet(dome[::2, ::2] * 0.55 + UP * 0.15, rgb("ff4c98"), closed=True)
    bell = sheet(dome, closed=True)
    edge_on = 1 - np.abs(bell.normals @ unit(light.EYE - position))
    rim = np.maximum(edge_on**1.5, ease(bell.positions[:, 1], 0.2, -0.1))
    bell = bell.tinted(mix(rgb("ff8cc8"), rgb("fff0f4"), rim))

    shape = join([threads, arms, core, bell])
    depth = -shape.positions[:, 1]
    alpha = 0.8 * ease(depth, 4.8, 1)
    alpha[-len(rim) :] = 0.2 + 0.6 * rim + 0.12 * np.resize(ribs, len(rim))
    squeeze = shape.positions * (0.13, 0, 0.13) * ease(depth, -1, 0.2)[:, None] * size
    trail = ease(depth, 0, 3)[:, None] * X * 0.2 * size
    bob = np.broadcast_to(UP * 0.22 * size, trail.shape)

    shape = shape.placed(position, (0.25, 0, lean), size)
    colours = mix(shape.paint, light.water(unit(position - light.EYE)), light.haze(position) * 0.8)
    material = Material(name=name, state=paint.SEE_THROUGH)
    instance = light.finished(material, shape, colours, alpha=alpha)
    lag = np.array([1.3 * depth, 1.8 * depth, 0.3 * depth - 2]) + random.uniform(0, TAU)
    return undulate(instance, np.array([squeeze, trail, bob]), lag, _PULSE_LOOP)
