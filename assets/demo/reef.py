"""Where everything goes: a sandy channel between two banks of coral, leading to an arch."""

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import corals, drifters, fish, light, paint, sea, wreck
from hslview.assets.demo.fish import Lap
from hslview.assets.demo.shapes import TAU, UP, Shape, heading, join, rgb, sheet
from hslview.formats.animation import Clip
from hslview.formats.arrays import Floats
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Place, Scene

_PINK = "701848 e8407c ff90a8 ffe0d8"
_ORANGE = "802018 f06020 ffa040 fff0b0"
_VIOLET = "281860 6c40c8 a878f0 f0d0ff"
_GOLD = "684010 d89818 ffd840 fff8c0"
_MINT = "104858 20a090 68e0b0 e8ffd8"
_GREEN = "104030 308848 90c850"

# x, y, z of the centre; half the width; half the height.
_BOULDERS = [
    (-1.75, 0.1, -3.9, 0.8, 0.5),
    (-2.3, 0.4, -5.1, 1.15, 0.95),
    (-3.5, 0.3, -4.2, 1.0, 0.8),
    (-3.9, 0.9, -6.3, 1.4, 1.5),
    (-1.9, 0.1, -7.2, 0.9, 0.6),
    (1.75, 0.0, -3.5, 0.6, 0.33),
    (2.9, 0.2, -4.1, 0.9, 0.7),
    (4.4, 0.6, -5.4, 1.3, 1.3),
    (1.7, 0.1, -8.6, 0.8, 0.6),
    (-4.4, 0.8, -10, 1.7, 1.6),
    (5.6, 1.0, -9.5, 1.8, 2.0),
    (-4.2, 0.3, -1.2, 1.2, 1.0),
    (4.3, 0.3, -1.5, 1.2, 0.9),
    (-3.2, 0.3, 3.2, 1.3, 1.0),
    (2.6, 0.3, 4.2, 1.4, 1.1),
]
# The growths that make the picture: kind, colours, x, z, size.
_SHOWPIECES = [
    (corals.staghorn, _PINK, -1.45, -3.8, 0.8),
    (corals.plates, _ORANGE, -1.6, -4.85, 1.1),
    (corals.sponges, _VIOLET, -2.15, -3.85, 0.9),
    (corals.fingers, _GOLD, -1.0, -3.45, 0.55),
    (corals.fingers, _PINK, 1.45, -3.4, 0.6),
    (corals.sponges, _GOLD, 1.95, -3.7, 0.7),
    (corals.staghorn, _VIOLET, 0.85, -4.1, 0.55),
    (corals.plates, _MINT, 2.7, -3.9, 1.0),
    (corals.staghorn, _ORANGE, -3.2, -4.1, 1.0),
]
# x, z, height, colour.
_FANS = [
    (-2.15, -5.3, 1.35, "ff4870"),
    (-1.5, -7.2, 1.1, "ff9838"),
    (3.1, -4.4, 1.2, "d060f0"),
    (1.75, -8.6, 1.2, "ff5880"),
    (-3.9, -1.3, 1.2, "ff9838"),
    (2.5, 4.0, 1.4, "ff4870"),
]
# x, z and height of each stalk.
_KELP = {
    "Kelp left": [(-3.0, -6.2, 5.6), (-2.7, -7.6, 5.0), (-4.6, -5.2, 5.4), (-4.4, -8.2, 6.2)],
    "Kelp right": [(3.4, -6.4, 5.4), (4.5, -4.7, 4.8), (5.0, -7.6, 6.2)],
    "Kelp far": [(-3.4, -13, 6.5), (6.6, -12, 7.0), (-8, -11, 7.0), (-1, 7, 5.5)],
}


def reef() -> Scene:
    random = np.random.default_rng(79)
    scene = Scene(format="demo", name="Reef", spawn=Place(), clips=[Clip(name="Reef")])
    scene.instances += _seabed(random)
    for name, stalks in _KELP.items():
        x, z, heights = np.array(stalks).T
        scene.instances.append(drifters.kelp(random, name, np.stack([x, 0 * x, z], 1), heights))
    wreck.add_wheel(scene)
    _add_fish(scene, random)
    scene.instances += [
        sea.distance(),
        sea.surface(random),
        sea.shafts(random),
        drifters.jellyfish(random, "Jellyfish 1", np.array([1.15, 3.05, -4.2]), 0.26, 0.3),
        drifters.jellyfish(random, "Jellyfish 2", np.array([2.3, 4.3, -6.2]), 0.2, -0.15),
        drifters.jellyfish(random, "Jellyfish 3", np.array([0.5, 4.3, -6.6]), 0.17, 0.4),
    ]
    return scene


def _add_fish(scene: Scene, random: Generator) -> None:
    clowns = [
        Lap((-0.6, 1.0, -3.0), (0.55, 0.3), 0.78, 0.3),
        Lap((-0.75, 0.82, -2.9), (0.5, 0.25), 0.7, 0.21),
    ]
    tangs = [
        Lap((0.1, 1.45, -3.6), (1.1, -0.55), 0.27, 0.42),
        Lap((0.0, 0.75, -5.6), (0.8, 0.7), 0.7, 0.36),
    ]
    butterflies = [
        Lap((-0.6, 2.15, -3.7), (1.2, 0.6), 0.74, 0.36),
        Lap((-0.7, 2.38, -3.9), (1.2, 0.6), 0.69, 0.3),
        Lap((-0.6, 1.98, -4.0), (1.25, 0.6), 0.67, 0.27),
    ]
    fish.add_swimmers(scene, fish.CLOWNFISH, clowns)
    fish.add_swimmers(scene, fish.TANG, tangs)
    fish.add_swimmers(scene, fish.BUTTERFLYFISH, butterflies)
    sardines = Lap((-0.9, 4.7, -9), (1.9, 0.4), 0, 0.27)
    fish.add_shoal(scene, random, "Sardines", sardines, 130, "d8f4ff 4888b8 103060")
    anthias = Lap((-2.3, 2.3, -5.6), (0.85, 0.25), 0, 0.12)
    fish.add_shoal(scene, random, "Anthias", anthias, 36, "ffd070 ff8030 ff5060")


def _seabed(random: Generator) -> list[Instance]:
    near = join(
        corals.boulder(random, (x, y, z), (half, height, half * 0.9), 24 if -7 < z < -2 else 16)
        for x, y, z, half, height in _BOULDERS
    )
    rocks = join(
        [near, corals.arch((0.3, 0, -12), 6.2, 3.7), *_pinnacles(random), *_pebbles(random)]
    )
    growths = join(_growths(random, near))
    timbers = wreck.timbers(random)
    shade = light.Shade(join([rocks, growths, timbers]).positions)

    stone = Material(name="Rocks", texture=corals.stone_texture(random))
    uv = rocks.positions @ np.array([(0.55, 0), (0, 0.45), (0.15, -0.4)])
    return [
        light.finished(stone, rocks, light.baked(rocks, shade.light(rocks)) / 0.75, uv=uv),
        light.finished(
            Material(name="Coral"), growths, light.baked(growths, 0.25 + shade.light(growths))
        ),
        light.finished(Material(name="Wreck"), timbers, light.baked(timbers, shade.light(timbers))),
        _fans(random, near),
        sea.sand(random, shade),
    ]


def _pinnacles(random: Generator) -> list[Shape]:
    """A ring of tall rocks, nearly lost in the haze, with a gap behind the arch."""
    angles = np.linspace(0.3, TAU - 0.3, 17) + TAU / 4
    places = heading(angles) * random.uniform(14, 20, (len(angles), 1))
    return [corals.boulder(random, at, (2.6, random.uniform(2.5, 6.5), 2.6), 12) for at in places]


def _pebbles(random: Generator) -> list[Shape]:
    places = _beside_the_channel(random, 26)
    return [
        corals.boulder(random, at, random.uniform(0.05, 0.13) * np.array([1.3, 0.8, 1]), 5)
        for at in places
    ]


def _beside_the_channel(random: Generator, count: int) -> Floats:
    x = random.choice([-1, 1], count) * random.uniform(0.7, 2.8, count)
    places = np.stack([x, 0 * x, random.uniform(-8, -2.6, count)], axis=1)
    return places + sea.ground(places)[:, None] * UP


def _foothold(rocks: Shape, x: float, z: float) -> Floats:
    """The top of whatever lies at a place, rock or sand."""
    place = np.array([x, 0, z])
    near = np.hypot(rocks.positions[:, 0] - x, rocks.positions[:, 2] - z) < 0.13
    return place + UP * rocks.positions[near, 1].max(initial=sea.ground(place) + 0.05) - UP * 0.06


def _growths(random: Generator, rocks: Shape) -> list[Shape]:
    growths = [
        kind(random, colours).placed(_foothold(rocks, x, z), size=size)
        for kind, colours, x, z, size in _SHOWPIECES
    ]
    kinds = [corals.fingers, corals.plates, corals.sponges, corals.staghorn]
    palettes = [_PINK, _ORANGE, _VIOLET, _GOLD, _MINT]
    ledges = rocks.positions[(rocks.normals[:, 1] > 0.35) & (rocks.positions[:, 1] > 0.2)]
    for index, ledge in enumerate(random.choice(ledges, 40, replace=False)):
        growth = kinds[index % len(kinds)](random, palettes[index % len(palettes)])
        growths.append(growth.placed(ledge - UP * 0.03, size=random.uniform(0.4, 0.8)))
    for place in _beside_the_channel(random, 20):
        growths.append(corals.grass(random, _GREEN).placed(place, size=random.uniform(0.25, 0.55)))
    growths.append(
        corals.starfish(_ORANGE).placed(_foothold(rocks, 0.35, -3.3), (0.15, 0.4, 0), 0.36)
    )
    return growths


def _fans(random: Generator, rocks: Shape) -> Instance:
    u, v = np.meshgrid(np.linspace(0, 1, 5), np.linspace(1, 0, 4))
    card = np.stack([(u - 0.5) * 1.15, 1 - v, 0.5 * (u - 0.5) ** 2], axis=-1)
    shape = join(
        sheet(card, rgb(colour)).placed(_foothold(rocks, x, z), (0, -0.12 * x, 0.04 * x), height)
        for x, z, height, colour in _FANS
    )
    material = Material(
        name="Sea fans", texture=corals.fan_texture(random), alpha_cutoff=0.4, state=paint.TWO_SIDED
    )
    uv = np.tile(np.stack([u, v], axis=-1), (len(_FANS), 1, 1))
    return light.finished(material, shape, light.baked(shape, np.full(3, 1.3)), uv=uv)
