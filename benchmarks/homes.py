"""The benchmark homes. `scale` multiplies meshes and triangles; below 1 it also shrinks textures.

python -m benchmarks.homes large DIR [--scale=10]
"""

import argparse
import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.files import write_all
from benchmarks.wall import Wall, key_times, stone, track
from hslview.formats.codecs import astc, ktx
from hslview.formats.codecs.images import decode, open_texture, to_png
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.material import Material
from hslview.formats.scene import Node, Scene
from hslview.formats.support.arrays import Array
from hslview.formats.texture import Encoding, Texture


def large(scale: float = 1) -> Scene:
    """300 spheres of 1,728 triangles, 20 textures of 1024², and 10 sheets of 32 joints."""
    spheres, sheets = _counts(scale, 300, 10)
    wall = Wall("large", spheres + sheets, 1024, scale)
    for _ in range(spheres):
        wall.add_sphere(36, 24)
    for _ in range(sheets):
        wall.add_skinned_sheet(32)
    return wall.scene


def many(scale: float = 1) -> Scene:
    """3,000 spheres of 96 triangles."""
    (spheres,) = _counts(scale, 3000)
    wall = Wall("many", spheres, 256, scale)
    for _ in range(spheres):
        wall.add_sphere(8, 6)
    return wall.scene


def alive(scale: float = 1) -> Scene:
    """200 skins of 8 joints, 200 morphing flags that cook to VATs, and 500 turning spheres."""
    skins, flags, movers = _counts(scale, 200, 200, 500)
    wall = Wall("alive", skins + flags + movers, 256, scale)
    for _ in range(skins):
        wall.add_skinned_sheet(8)
    wall.add_flags(flags)
    for _ in range(movers):
        wall.turn(wall.add_sphere(8, 6))
    return wall.scene


def props(scale: float = 1) -> Scene:
    """500 small spheres, each with a texture of its own. Every tenth turns."""
    (count,) = _counts(scale, 500)
    wall = Wall("props", count, 64, 1)
    texels = decode(wall.materials[0].texture)[:16, :16, :3]
    tinted = (
        texels // 2 + np.uint8([n % 16 * 8, n // 16 % 16 * 8, n // 256 % 16 * 8])
        for n in range(count)
    )
    pictures = [open_texture(to_png(each), f"prop{n}.png") for n, each in enumerate(tinted)]
    wall.materials = [Material(name=each.name, texture=each) for each in pictures]
    for number in range(count):
        node = wall.add_sphere(8, 6)
        if number % 10 == 0:
            wall.turn(node)
    return wall.scene


def water(scale: float = 1) -> Scene:
    """150 × 150 vertices under 8 morph targets, whose weights take 60 s to repeat."""
    (side,) = _counts(scale**0.5, 149)
    wall, rng = Wall("water", 1, 256, 1), np.random.default_rng(0)
    mesh = wall.sheet(side, side)
    waves = np.sin(mesh.positions @ rng.normal(size=(3, 8)) + rng.uniform(0, math.tau, 8)).T
    mesh.morphs = (waves[..., None] * (0.02, 0.02, 0.1)).astype(np.float32)
    turns = math.tau * key_times(60)[:, None] / 60 * (7, 11, 13, 17, 19, 23, 29, 31)
    # As a floor, so that the nearest vertices have the least tolerance.
    level = Node(
        rotation=np.array([-(0.5**0.5), 0, 0, 0.5**0.5]), translation=np.array([0, 0, -2.0])
    )
    wall.add("water", mesh, node=wall.node(level), morph_weights=track(np.sin(turns)))
    return wall.scene


def flags(scale: float = 1) -> Scene:
    """40 copies of one morphing mesh, each at its own phase of a 2 s wave keyed over 20 s."""
    wall = Wall("flags", 40, 64, 1)
    mesh = wall.sheet(*_counts(scale**0.5, 24, 16))
    x, y, _ = mesh.positions.T / wall.radius
    ripples = np.stack([np.sin(4 * x + y), np.cos(4 * x + y)]) * (x + 1) / 2
    mesh.morphs = (ripples[..., None] * (0, 0.03, 0.2)).astype(np.float32)
    del wall.materials[1:]
    for phase in np.random.default_rng(0).uniform(0, math.tau, 40):
        angles = math.pi * key_times(20) + phase
        weights = track(np.column_stack([np.cos(angles), np.sin(angles)]))
        wall.add(
            "flag", mesh, node=wall.node(Node(translation=next(wall.places))), morph_weights=weights
        )
    return wall.scene


def dancer(scale: float = 1, meshes: int = 12) -> Scene:
    """12 meshes on one rig of 32 joints that moves for 60 s. Each uses every joint."""
    wall = Wall("dancer", 8, 64, 1)
    wall.add_skinned_sheet(32, 2 * _counts(scale, 30)[0], rows=96)
    (whole,) = wall.scene.instances
    wall.scene.instances = [
        replace(whole, name=f"strip{n}", mesh=with_triangles(whole.mesh, triangles))
        for n, triangles in enumerate(np.split(whole.mesh.triangles, meshes))
    ]
    return wall.scene


def gallery(scale: float = 1) -> Scene:
    """24 pictures, each an ASTC 8×8 texture of 4096² with its mips."""
    side = 1 << round(math.log2(4096 * min(scale, 1) ** 0.5))
    wall, rng = Wall("gallery", 24, 64, 1), np.random.default_rng(0)
    pictures = [_tiled_astc(stone(rng, min(side, 256), n / 24), side, f"art{n}") for n in range(24)]
    wall.materials = [Material(name=each.name, texture=each) for each in pictures]
    for _ in pictures:
        wall.add("picture", wall.sheet(1, 1), node=wall.node(Node(translation=next(wall.places))))
    return wall.scene


def _tiled_astc(tile: Array, side: int, name: str) -> Texture:
    """Repeat a tile's blocks to fill each level, which is far quicker than encoding them all."""
    image, levels = Image.fromarray(tile).convert("RGBA"), []
    for level in range(side.bit_length()):
        small = np.asarray(image.resize((max(image.width >> level, 1),) * 2, Image.Resampling.BOX))
        small = np.tile(small, (max(8 // len(small), 1),) * 2 + (1,))
        blocks = np.frombuffer(astc.encode(small, (8, 8), quality=0), "V16")
        repeats = max((side >> level) // len(small), 1)
        levels.append(np.tile(blocks.reshape(len(small) // 8, -1), (repeats, repeats)).tobytes())
    texture = Texture(
        name=name, width=side, height=side, encoding=Encoding.ASTC, block=(8, 8), levels=levels
    )
    return replace(texture, encoding=Encoding.IMAGE, levels=[ktx.write(texture)])


def triangles(scale: float = 1) -> Scene:
    """Two triangles: what any cook costs."""
    wall = Wall("triangles", 1, 64, 1)
    wall.materials = [Material()]
    wall.add("sheet", wall.sheet(1, 1))
    return wall.scene


DRAWN = {"large": large, "many": many, "alive": alive}  # by the floor and by peers as well
HOMES = DRAWN | {
    "props": props,
    "water": water,
    "flags": flags,
    "dancer": dancer,
    "solo": partial(dancer, meshes=1),
    "gallery": gallery,
    "triangles": triangles,
}


def _counts(scale: float, *counts: int) -> list[int]:
    return [max(round(count * scale), 1) for count in counts]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", choices=HOMES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    write_all(HOMES[args.home](args.scale), args.folder, for_peers=args.home in DRAWN)
