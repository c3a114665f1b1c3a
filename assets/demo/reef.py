"""Where everything goes: a sandy channel between two banks of coral, leading to an arch."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import corals, drifters, fish, light, manta, paint, sea, wreck
from hslview.assets.demo.fish import Lap
from hslview.assets.demo.shapes import TAU, UP, PaintedMesh, heading, join, noise, rgb, sheet, unit
from hslview.formats.animation import Clip
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Place, Scene
from hslview.formats.support.arrays import Floats

_PINK = "701848 e8407c ff90a8 ffe0d8"
_ORANGE = "802018 f06020 ffa040 fff0b0"
_VIOLET = "281860 6c40c8 a878f0 f0d0ff"
_GOLD = "684010 d89818 ffd840 fff8c0"
_MINT = "104858 20a090 68e0b0 e8ffd8"
_GREEN = "104030 308848 90c850"
_PALETTES = (_PINK, _ORANGE, _VIOLET, _GOLD, _MINT)

# x, y, z of the centre; half the width; half the height.
_BOULDERS = [
    (-1.75, 0.1, -3.9, 0.8, 0.5),
    (-2.3, 0.4, -5.1, 1.15, 0.95),
    (-3.5, 0.3, -4.2, 1.0, 0.8),
    (-3.9, 0.9, -6.3, 1.4, 1.5),
    (1.75, 0.0, -3.5, 0.6, 0.33),
    (2.9, 0.2, -4.1, 0.9, 0.7),
    (4.4, 0.6, -5.4, 1.3, 1.3),
    (-4.2, 0.3, -1.2, 1.2, 1.0),
    (4.3, 0.3, -1.5, 1.2, 0.9),
    (-3.2, 0.3, 3.2, 1.3, 1.0),
    (2.6, 0.3, 4.2, 1.4, 1.1),
]
_FAR_BOULDERS = [
    (-1.9, 0.1, -7.4, 0.9, 0.6),
    (1.5, 0.1, -9.2, 0.7, 0.5),
    (-4.4, 0.8, -10, 1.7, 1.6),
    (6.2, 1.0, -9.5, 1.8, 2.0),
]
# The growths that make the picture: kind, colours, x, z, size.
_SHOWPIECES = [
    (corals.staghorn, _PINK, -1.45, -3.8, 0.8),
    (corals.plates, _ORANGE, -1.6, -4.85, 1.1),
    (corals.sponges, _VIOLET, -2.15, -3.85, 0.9),
    (corals.fingers, _GOLD, -0.8, -3.4, 0.55),
    (corals.fingers, _PINK, 1.45, -3.4, 0.6),
    (corals.sponges, _GOLD, 1.95, -3.7, 0.7),
    (corals.staghorn, _VIOLET, 0.85, -4.1, 0.55),
    (corals.plates, _MINT, 2.7, -3.9, 1.0),
    (corals.staghorn, _ORANGE, -3.2, -4.1, 1.0),
    (corals.fingers, _MINT, -1.85, -3.45, 0.6),
    (corals.fingers, _ORANGE, 2.75, -3.55, 0.65),
]
# x, z, height, colour.
_FANS = [
    (-2.0, -5.35, 1.5, "ff4870"),
    (-1.1, -6.9, 1.0, "ff9838"),
    (3.2, -4.4, 1.35, "c058d8"),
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
    manta.add_manta(scene)
    scene.instances += [
        sea.distance(),
        sea.surface(random),
        sea.shafts(random),
        drifters.jellyfish(random, "Jellyfish 1", np.array([1.15, 3.05, -4.2]), 0.26, 0.3),
        drifters.jellyfish(random, "Jellyfish 2", np.array([2.3, 4.3, -6.2]), 0.2, -0.15),
        drifters.jellyfish(random, "Jellyfish 3", np.array([2.3, 3.1, -6.4]), 0.15, 0.4),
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
    sardines = Lap((0.1, 1.6, -8.6), (0.95, 0.3), 0, 0.19)
    fish.add_shoal(scene, random, "Sardines", sardines, 110, "ffffff 88c0e0 184070")
    anthias = Lap((-2.7, 2.7, -5.2), (0.8, 0.25), 0, 0.13)
    fish.add_shoal(scene, random, "Anthias", anthias, 36, "ffd070 ff8030 ff5060")


def _seabed(random: Generator) -> list[Instance]:
    banks = join(_boulders(random, _BOULDERS, rows=22))
    rocks = join([banks, *_pebbles(random)])
    cliffs = join(
        [
            corals.arch((0.1, 0, -10.4), 5.4, 3.1),
            *_boulders(random, _FAR_BOULDERS, rows=12),
            *_pinnacles(random),
        ]
    )
    growths = join([*_corals(random, banks), *_crusts(random, banks), *_on_the_sand(random)])
    timbers = wreck.timbers(random)
    shade = light.Shade(join([rocks, cliffs, growths, timbers]).positions)

    def lit(name: str, shape: PaintedMesh, glow: float = 0) -> Instance:
        colours = light.baked(shape, shade.light(shape) + glow)
        return light.finished(Material(name=name), shape, colours)

    # Only near rocks get a texture: haze cannot dim one.
    stone = Material(name="Rocks", texture=corals.stone_texture(random))
    colours = light.baked(rocks, shade.light(rocks)) / corals.STONE_MEAN
    uv = (rocks.positions - (0, 0, -2)) @ np.array([(0.8, 0), (0, 0.7), (0.2, -0.6)])
    return [
        light.finished(stone, rocks, colours, uv=uv),
        lit("Cliffs", cliffs.tinted(np.full(3, 0.65))),
        lit("Coral", growths, glow=0.25),
        lit("Wreck", timbers, glow=0.1),
        _fans(random, banks),
        sea.sand(random, shade),
    ]


def _boulders(random: Generator, table: Sequence[Sequence[float]], rows: int) -> list[PaintedMesh]:
    return [
        corals.boulder(random, (x, y, z), (half, height, half * 0.9), rows)
        for x, y, z, half, height in table
    ]


def _pinnacles(random: Generator) -> list[PaintedMesh]:
    """A ring of tall rocks, nearly lost in the haze, with a gap behind the arch."""
    angles = np.linspace(0.3, TAU - 0.3, 17) + TAU / 4
    places = heading(angles) * random.uniform(13, 17, (len(angles), 1))
    return [corals.boulder(random, at, (2.6, random.uniform(2.5, 6.5), 2.6), 9) for at in places]


def _pebbles(random: Generator) -> list[PaintedMesh]:
    places = _beside_the_channel(random, 26)
    return [
        corals.boulder(random, at, random.uniform(0.05, 0.13) * np.array([1.3, 0.8, 1]), 5)
        for at in places
    ]


def _beside_the_channel(random: Generator, count: int) -> Floats:
    x = random.choice([-1, 1], count) * random.uniform(0.7, 2.8, count)
    places = np.stack([x, 0 * x, random.uniform(-8, -2.6, count)], axis=1)
    return places + sea.ground(places)[:, None] * UP


def _foothold(rocks: PaintedMesh, x: float, z: float) -> Floats:
    """The top of whatever lies at a place, rock or sand."""
    place = np.array([x, 0, z])
    near = np.hypot(rocks.positions[:, 0] - x, rocks.positions[:, 2] - z) < 0.13
    return place + UP * rocks.positions[near, 1].max(initial=sea.ground(place) + 0.05) - UP * 0.06


def _corals(random: Generator, rocks: PaintedMesh) -> list[PaintedMesh]:
    growths = [
        kind(random, colours).placed(_foothold(rocks, x, z), size=size)
        for kind, colours, x, z, size in _SHOWPIECES
    ]
    kinds = [corals.fingers, corals.sponges, corals.staghorn, corals.plates]
    ledges = rocks.positions[(rocks.normals[:, 1] > 0.4) & (rocks.positions[:, 1] > 0.2)]
    taken = [growth.positions.mean(axis=0) for growth in growths]
    for ledge in random.choice(ledges, 80, replace=False):
        if np.linalg.norm(taken - ledge, axis=1).min() > 0.62:
            kind, colours = kinds[len(taken) % len(kinds)], _PALETTES[len(taken) % len(_PALETTES)]
            size = random.uniform(0.5, 0.85)
            growths.append(kind(random, colours).placed(ledge - UP * 0.03, size=size))
            taken.append(ledge)
    return growths


def _crusts(random: Generator, rocks: PaintedMesh) -> list[PaintedMesh]:
    """Patches of polyps on the faces of the rocks that look toward the channel."""
    seen = (rocks.normals * unit(light.EYE - rocks.positions)).sum(axis=1) > 0.1
    seen &= (rocks.positions[:, 1] > 0.15) & (rocks.normals[:, 1] < 0.9)
    crusts = []
    for seed, colours in enumerate([_PINK, _ORANGE, _MINT]):
        patch = np.flatnonzero(seen & (noise(rocks.positions, 0.9, seed + 20) > 0.85))
        chosen = random.permutation(patch)[:130]
        crusts.append(
            corals.polyps(random, rocks.positions[chosen], rocks.normals[chosen], colours)
        )
    return crusts


def _on_the_sand(random: Generator) -> list[PaintedMesh]:
    tufts = [
        corals.grass(random, _GREEN).placed(place, size=random.uniform(0.25, 0.55))
        for place in _beside_the_channel(random, 22)
    ]
    return [*tufts, corals.starfish(_ORANGE).placed((0.3, 0, -3.3), (0.1, 0.4, 0), 0.36)]


def _fans(random: Generator, rocks: PaintedMesh) -> Instance:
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
