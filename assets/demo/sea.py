"""The water itself: the distance, the surface, shafts of light and the sand under them."""

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import light, paint
from hslview.assets.demo.shapes import TAU, UP, X, Z, ease, mix, noise, rgb, sheet, unit
from hslview.formats.material import Material, Sampler, Wrap
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats

_SAND_TILE = 4.0  # metres that the texture covers
_SURFACE_HEIGHT = 9.0


def ground(points: Floats) -> Floats:
    """The height of the sand at each point. It is level around the spawn."""
    flat = points * (1, 0, 1)
    away = np.linalg.norm(flat, axis=-1)
    banks = 0.3 * ease(np.abs(flat[..., 0]), 0.8, 5)
    return ease(away, 2, 6) * (banks + 0.13 * noise(flat, 3.5))


def sand(random: Generator, shade: light.Shade) -> Instance:
    # Fine near the middle and coarse far out, on steps that f16 texture coordinates hold exactly.
    steps = (np.sinh(np.linspace(-4.1, 4.1, 101)) * 0.28).astype(np.float16).astype(float)
    uv = np.stack(np.meshgrid(steps, -steps), axis=-1)
    grid = uv @ np.array([X, Z]) * _SAND_TILE - Z * 4.5
    shape = sheet(grid + ground(grid)[..., None] * UP, rgb("dcd8b2"))

    v = paint.canvas(512, 512)[1]
    dunes = np.sin(v * TAU * 19 + 2.6 * paint.ripples(random, 512, 4, 0.7))
    grain = 0.5 + 0.028 * dunes + 0.012 * random.standard_normal(v.shape)
    net = paint.caustics(random, 512, 8)
    net = np.minimum(net + 0.25 * np.tile(net.T[::2, ::2], (2, 2)), 1)  # smaller waves as well
    texels = mix(grain[..., None] * (0.8, 0.98, 1.06), rgb("fffdf0"), net)
    # Far off the texture blurs to its mean, and the sand must then be the colour of the water.
    colours = light.baked(shape, shade.light(shape) * 0.72) / texels.mean(axis=(0, 1))
    material = Material(name="Sand", texture=paint.texture("sand", texels))
    return light.finished(material, shape, colours, uv=uv)


def distance() -> Instance:
    """A dome of open water, 200 m out."""

    def directions(u: Floats, v: Floats) -> Floats:
        ring = np.sin(u * TAU)[..., None] * -X + np.cos(u * TAU)[..., None] * Z
        return ring * np.sin(v * np.pi)[..., None] + np.cos(v * np.pi)[..., None] * UP

    u, v = np.meshgrid(np.linspace(0, 1, 33), np.linspace(1, 0, 17))
    material = Material(
        name="Open water",
        texture=paint.texture("water", light.water(directions(*paint.canvas(256, 128)))),
        sampler=Sampler(wrap_v=Wrap.CLAMP),
    )
    shape = sheet(light.EYE + directions(u, v) * 200)
    return light.finished(material, shape, np.ones(3), uv=np.stack([u, v], axis=-1))


def surface(random: Generator) -> Instance:
    """The glitter of the waves from below."""
    x, z = np.meshgrid(*[np.linspace(-40, 40, 21)] * 2)
    shape = sheet(np.stack([x, np.full_like(x, _SURFACE_HEIGHT), z], axis=-1))
    glints = paint.caustics(random, 256, 6)
    material = Material(
        name="Surface",
        texture=paint.texture("surface", np.ones((256, 256, 3)), glints),
        state=paint.SEE_THROUGH,
    )
    directions = unit(shape.positions - light.EYE)
    alpha = ease(directions[:, 1], 0.18, 0.6) * (0.12 + 0.6 * ease(directions @ light.GLOW, 0.7, 1))
    return light.finished(
        material, shape, rgb("e4fff8"), alpha=alpha, uv=shape.positions[:, ::2] / 11
    )


def shafts(random: Generator) -> Instance:
    """Sunbeams that fan out from the glow, each a ribbon that fades at its edges and ends."""
    count = 16
    feet = np.linspace(-6.5, 5, count)[:, None] * X + random.normal(0, 0.3, (count, 1)) * X
    feet += np.linspace(-11, -7, count)[random.permutation(count), None] * Z
    source = np.array([4.5, 17, -12])
    rise, across = np.linspace(0, 1, 7), np.linspace(-1, 1, 5)
    spines = feet[:, None] + (source - feet)[:, None] * rise[:, None] * 0.55
    widths = random.uniform(0.12, 0.6, (count, 1)) * (1 - 0.5 * rise)
    shape = sheet(spines[:, :, None] + (widths[..., None] * across)[..., None] * X)
    strength = random.uniform(0.08, 0.24, (count, 1)) * np.array([0, 0.2, 0.55, 0.9, 1, 0.7, 0])
    alpha = strength[..., None] * np.array([0, 0.35, 1, 0.6, 0])
    material = Material(name="Light shafts", state=paint.SEE_THROUGH)
    return light.finished(material, shape, rgb("c8fff4"), alpha=alpha.ravel())
