"""Fish. Each is modelled one metre long, its nose at the origin and its tail along −X."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hslview.assets.demo import light, paint
from hslview.assets.demo.motion import looping, phases, turning
from hslview.assets.demo.shapes import (
    TAU,
    UP,
    PaintedMesh,
    X,
    Z,
    about,
    circle,
    ease,
    heading,
    join,
    mix,
    ramp,
    rgb,
    sheet,
)
from hslview.formats.animation import Channel
from hslview.formats.material import Material
from hslview.formats.scene import Node, Scene, Skin
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

_JOINTS = np.array([0.2, 0.5, 0.75, 1.0])  # from the nose


@dataclass(frozen=True)
class Species:
    name: str
    depth: float  # from the spine to the top of the back
    fin: float  # how far the fins stand out from the body
    pattern: Callable[[Floats, Floats, Floats], Floats]  # of: along, up, and the way out to the rim
    snout: float = 0  # 0 for a round head, 1 for a pointed one


def _clown(along: Floats, up: Floats, rim: Floats) -> Floats:
    bent = along + 0.9 * up**2
    band = np.abs(bent[..., None] - (0.24, 0.52, 0.8)).min(axis=-1)
    colours = mix(
        ramp(0.5 - 2.5 * up, "f05808 ff7c10 ffa828"), rgb("201018"), ease(band, 0.06, 0.05)
    )
    return mix(mix(colours, rgb("ffffff"), ease(band, 0.045, 0.035)), rgb("201018"), rim)


def _tang(along: Floats, up: Floats, rim: Floats) -> Floats:
    sweep = np.hypot((along - 0.5) / 0.33, (up - 0.08 + 0.2 * (along - 0.5)) / 0.085)
    spot = np.hypot((along - 0.43) / 0.12, (up - 0.085) / 0.04)
    dark = np.maximum(ease(sweep, 1.05, 0.9) * ease(spot, 0.9, 1.1), rim)
    colours = mix(ramp(0.5 - 2 * up, "1838e8 2860ff 50a0ff"), rgb("0c1040"), dark)
    return mix(colours, rgb("ffe018"), ease(along - 1.1 * np.abs(up), 0.72, 0.75))


def _butterfly(along: Floats, up: Floats, rim: Floats) -> Floats:
    colours = ramp(along * 1.5 + 0.6 * np.abs(up) - 0.15, "ffffff fff088 ffd818 ffc010")
    lines = ease(np.sin((along - 0.5 * np.abs(up)) * 85), 0.3, 1) * ease(along, 0.26, 0.36)
    colours = mix(colours, rgb("e88810"), 0.4 * lines)
    mask = ease(np.abs(along - 0.16 - 1.5 * up**2), 0.036, 0.026)
    return mix(colours, rgb("181420"), np.maximum(mask, 0.8 * rim))


CLOWNFISH = Species("Clownfish", 0.185, 0.085, _clown)
TANG = Species("Blue tang", 0.21, 0.06, _tang)
BUTTERFLYFISH = Species("Butterflyfish", 0.225, 0.16, _butterfly, snout=1)


@dataclass(frozen=True)
class Lap:
    """An oval swum once in a period. A negative second radius swims it the other way."""

    centre: tuple[float, float, float]
    radii: tuple[float, float]
    start: float  # share of the lap
    length: float  # of the fish

    def at(self, share: Floats) -> Floats:
        angle = (share + self.start) * TAU
        oval = heading(angle) * (self.radii[0], 0, self.radii[1])
        return self.centre + oval + np.sin(2 * angle + self.centre[0])[..., None] * UP * 0.06


def add_swimmers(scene: Scene, species: Species, laps: list[Lap]) -> None:
    """Add one skinned mesh for each fish, all sharing a body and a material."""
    shape = _body(species, rows=15, sides=10)
    material = Material(
        name=species.name, texture=_skin_texture(species), alpha_cutoff=0.5, state=paint.TWO_SIDED
    )
    x, y, _ = shape.positions.T
    shading = ramp(0.55 + 0.5 * shape.normals[:, 1], "88a8c8 f0f4f4 ffffff")
    body = light.finished(material, shape, shading, uv=np.stack([-x, 0.5 - y], axis=1))
    place = np.interp(-x, _JOINTS, np.arange(len(_JOINTS)))
    weights = np.maximum(1 - np.abs(place[:, None] - np.arange(len(_JOINTS))), 0)
    body.mesh.weights = weights.astype(np.float32)
    body.mesh.joints = (np.arange(len(_JOINTS)) * (weights > 0)).astype(np.uint16)
    for number, lap in enumerate(laps, 1):
        name = f"{species.name} {number}"
        scene.instances.append(replace(body, name=name, skin=_swim(scene, name, lap)))


def add_shoal(
    scene: Scene, random: Generator, name: str, lap: Lap, count: int, colours: str
) -> None:
    """A ring of fish too small to be seen bending, which turns as one."""
    body = _body(Species(name, 0.12, 0, _tang), rows=6, sides=4, fins=False)
    tail = sheet(
        np.array([[(-0.78, 0, 0)] * 3, [(-1.05, -0.15, 0), (-0.93, 0, 0), (-1.05, 0.15, 0)]])
    )
    fish = join([body, tail])
    fish = fish.tinted(ramp(0.5 + 4.5 * fish.positions[:, 1], colours))
    members = []
    for angle in circle(count) + random.normal(0, 0.1, count):
        place = heading(angle) * lap.radii[0] * random.normal(1, 0.14)
        place += UP * lap.radii[1] * (np.sin(angle * 2) * 0.6 + random.normal(0, 0.5))
        turn = (0, angle + TAU / 4, np.cos(angle * 2) * lap.radii[1] / lap.radii[0])
        member = fish.placed(place, turn, lap.length * random.uniform(0.75, 1.2))
        members.append(member.tinted(random.uniform(0.6, 1.2, 1)))
    shape = join(members)
    centre = np.array(lap.centre, float)
    material = Material(name=name, state=paint.TWO_SIDED)
    instance = light.finished(material, shape, light.through_water(shape.paint, centre))
    scene.nodes.append(
        Node(name=f"{name} tilt", translation=centre, rotation=about(Z, np.array(0.22)))
    )
    scene.nodes.append(Node(name=name, parent=len(scene.nodes) - 1))
    instance.node = len(scene.nodes) - 1
    turning(scene, instance.node, UP, TAU * (phases() + lap.start))
    scene.instances.append(instance)


def _outline(species: Species, along: Floats) -> Floats:
    """Half the height of the body."""
    oval = np.maximum(np.sin(np.pi * np.clip(along / 0.8, 0, 1) ** 0.88), 0) ** 0.72
    oval *= 1 - 0.6 * species.snout * ease(along, 0.3, 0)
    return np.maximum(species.depth * oval, 0.042 * ease(along, 0.4, 0.6))


def _body(species: Species, *, rows: int, sides: int, fins: bool = True) -> PaintedMesh:
    along = 0.84 * np.linspace(0.002, 1, rows) ** 1.3
    height = _outline(species, along)[:, None, None]
    width = height * 0.075 / species.depth * ease(along, 0.9, 0.4)[:, None, None]
    angle = circle(sides)[:, None]
    grid = np.cos(angle) * Z * width + np.sin(angle) * UP * height - along[:, None, None] * X
    body = sheet(grid, closed=True)
    if not fins:
        return body
    # The other fins are cut out of one card, by the texture.
    card = np.linspace(0, -1, 11)[:, None] * X + np.array([-0.4, 0.4])[:, None, None] * UP
    return join([body, sheet(card)])


def _skin_texture(species: Species) -> Texture:
    along, v = paint.canvas(192, 192)
    up = 0.5 - v
    beyond = np.abs(up) - _outline(species, along)
    fins = species.fin * ease(along, 0.2, 0.55) * np.sqrt(ease(along, 0.79, 0.68))
    tail = np.minimum(0.035 + (along - 0.8) * 0.8 - np.abs(up), 0.99 - along - 1.6 * up**2)
    inside = np.maximum(np.where(along < 0.8, fins - beyond, -1), tail)
    on_fin = ease(np.maximum(beyond, along - 0.84), 0, 0.02)
    colours = species.pattern(along, up, ease(inside, 0.024, 0.014) * on_fin)
    colours *= 1 - (0.14 * on_fin * (1 + np.sin(np.arctan2(up, along - 0.4) * 70)))[..., None]
    eye = np.hypot(along - 0.125 - 0.035 * species.snout, up - 0.03)
    colours = mix(colours, rgb("fff0c0"), ease(eye, 0.032, 0.026))
    colours = mix(colours, rgb("080810"), ease(eye, 0.023, 0.017))
    solid = np.maximum(ease(inside, -0.005, 0.005), (beyond < 0.01) & (along < 0.86))
    return paint.texture(species.name.lower(), colours, solid)


def _swim(scene: Scene, name: str, lap: Lap) -> Skin:
    """Joints that follow one another round the lap, with a wave running down them."""
    share = phases()[:, None]
    around = np.linalg.norm(np.diff(lap.at(np.linspace(0, 1, 50)), axis=0), axis=1).sum()
    ahead = lap.at(share + 0.02) - lap.at(share - 0.02 - _JOINTS * lap.length / around)
    beat = np.sin(TAU * (share * 18 + lap.start * 7) - _JOINTS * 4) * 0.5 * _JOINTS**1.5
    yaw = np.arctan2(-ahead[..., 2], ahead[..., 0]) + beat
    bends = np.diff(yaw, axis=1, prepend=0)

    first = len(scene.nodes)
    scene.nodes.append(Node(name=f"{name} head", scale=np.full(3, lap.length)))
    for joint, gap in enumerate(np.diff(_JOINTS)):
        scene.nodes.append(
            Node(name=f"{name} spine {joint + 1}", parent=first + joint, translation=-gap * X)
        )
    scene.clips[0].channels.append(Channel(first, "translation", looping(lap.at(phases()))))
    for joint, bend in enumerate(bends.T):
        turning(scene, first + joint, UP, bend)
    inverse_binds = np.tile(np.eye(4), (len(_JOINTS), 1, 1))
    inverse_binds[:, 0, 3] = _JOINTS
    return Skin(joints=first + np.arange(len(_JOINTS)), inverse_binds=inverse_binds)
