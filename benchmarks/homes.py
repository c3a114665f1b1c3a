"""The benchmark homes. `scale` multiplies meshes and triangles; below 1 it also shrinks textures.

python -m benchmarks.homes large DIR [--scale=10]
"""

import argparse
import colorsys
import io
import json
import math
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import stage
from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.codecs.images import decode, open_texture, to_png
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Mesh, Node, Scene, Skin
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.formats.v79.gltf.writer import write_glb, write_separate

_LOOP = 2.0  # seconds
_TIMES = np.linspace(0, _LOOP, 61)
_TEXTURES = 20


def large(scale: float = 1) -> Scene:
    """300 spheres of 1,728 triangles, 20 textures of 1024², and 10 sheets of 32 joints."""
    spheres, sheets = _counts(scale, 300, 10)
    wall = _Wall("large", spheres + sheets, 1024, scale)
    for _ in range(spheres):
        wall.add_sphere(36, 24)
    for _ in range(sheets):
        wall.add_skinned_sheet(32)
    return wall.scene


def many(scale: float = 1) -> Scene:
    """3,000 spheres of 96 triangles."""
    (spheres,) = _counts(scale, 3000)
    wall = _Wall("many", spheres, 256, scale)
    for _ in range(spheres):
        wall.add_sphere(8, 6)
    return wall.scene


def alive(scale: float = 1) -> Scene:
    """200 skins of 8 joints, 200 morphing flags that cook to VATs, and 500 turning spheres."""
    skins, flags, movers = _counts(scale, 200, 200, 500)
    wall = _Wall("alive", skins + flags + movers, 256, scale)
    for _ in range(skins):
        wall.add_skinned_sheet(8)
    wall.add_flags(flags)
    for _ in range(movers):
        wall.turn(wall.add_sphere(8, 6))
    return wall.scene


HOMES = {"large": large, "many": many, "alive": alive}


def _counts(scale: float, *counts: int) -> list[int]:
    return [max(round(count * scale), 1) for count in counts]


class _Wall:
    """Gives each object a cell of its own, and the next material in turn."""

    def __init__(self, name: str, cells: int, texture_size: int, scale: float) -> None:
        self._rng = np.random.default_rng(0)
        self._clip = Clip(name="play")
        self.scene = Scene(format="gltf", name=name)
        size = max(round(texture_size * min(scale, 1) ** 0.5), 64)
        count = min(_TEXTURES, cells)
        self._materials = [
            Material(name=f"stone {n}", texture=open_texture(to_png(texels), f"stone{n}.png"))
            for n, texels in enumerate(_stone(self._rng, size, n / count) for n in range(count))
        ]
        width, height = stage.WALL_SIZE
        columns = math.ceil(math.sqrt(cells * width / height))
        rows = math.ceil(cells / columns)
        step = min(width / columns, height / rows)
        self._radius = 0.48 * step
        row, column = np.divmod(self._rng.permutation(cells), columns)
        places = np.column_stack([column - (columns - 1) / 2, row - (rows - 1) / 2, 0 * row])
        self._places: Iterator[Floats] = iter(places * step + stage.WALL_CENTRE)

    def add_sphere(self, around: int, down: int) -> int:
        """Each is a mesh of its own, so that no program can instance them."""
        uv, triangles = _grid(around, down)
        turn = math.tau * (uv[:, 0] + self._rng.random())
        tilt = 0.01 + (math.pi - 0.02) * uv[:, 1]  # short of the poles, where triangles collapse
        unit = [np.sin(tilt) * np.sin(turn), np.cos(tilt), np.sin(tilt) * np.cos(turn)]
        positions = (np.column_stack(unit) * self._radius).astype(np.float32)
        node = self._node(Node(translation=next(self._places)))
        self._add("sphere", Mesh(positions=positions, triangles=triangles, uv=uv), node=node)
        return node

    def add_skinned_sheet(self, joints: int) -> None:
        """Waving on a chain of joints that runs from left to right."""
        mesh, place = self._sheet(joints, 4), next(self._places)
        assert mesh.uv is not None
        along = mesh.uv[:, 0] * (joints - 1)
        first = np.minimum(along.astype(int), joints - 2)
        mesh.positions = (mesh.positions + place).astype(np.float32)
        mesh.joints = np.column_stack([first, first + 1, 0 * first, 0 * first]).astype(np.uint16)
        mesh.weights = np.zeros((len(first), 4), np.float32)
        mesh.weights[:, 0], mesh.weights[:, 1] = first + 1 - along, along - first

        rest = place + np.linspace(-self._radius, self._radius, joints)[:, None] * (1, 0, 0)
        chain = [self._node(Node(translation=rest[0]))]
        for _ in range(joints - 1):
            chain.append(self._node(Node(parent=chain[-1], translation=rest[1] - rest[0])))
        phases = math.tau * (self._rng.random() + np.arange(joints) / joints)
        for joint, phase in zip(chain, phases, strict=True):
            self._rotate(joint, 2 / joints * np.sin(math.tau * _TIMES / _LOOP + phase))
        binds = np.tile(np.eye(4), (joints, 1, 1))
        binds[:, :3, 3] = -rest
        self._add("sheet", mesh, skin=Skin(joints=np.array(chain), inverse_binds=binds))

    def add_flags(self, count: int) -> None:
        """Instances of one mesh, rippling in four phases."""
        mesh = self._sheet(8, 8)
        assert mesh.uv is not None
        wave = math.tau * mesh.uv.sum(axis=1)
        ripples = np.stack([np.sin(wave), np.cos(wave)])[..., None] * (0, 0.05, 0.3) * self._radius
        mesh.morphs = ripples.astype(np.float32)
        angles = [math.tau * (_TIMES / _LOOP + phase / 4) for phase in range(4)]
        tracks = [_track(np.column_stack([np.cos(each), np.sin(each)])) for each in angles]
        for number in range(count):
            node = self._node(Node(translation=next(self._places)))
            self._add("flag", mesh, node=node, morph_weights=tracks[number % 4])

    def turn(self, node: int) -> None:
        self._rotate(node, math.tau * (_TIMES / _LOOP + self._rng.random()))

    def _rotate(self, node: int, angles: Floats) -> None:
        """About the vertical."""
        turns = np.column_stack([0 * angles, np.sin(angles / 2), 0 * angles, np.cos(angles / 2)])
        self._clip.channels.append(Channel(node, "rotation", _track(turns, Interpolation.SLERP)))
        self.scene.clips = [self._clip]

    def _sheet(self, across: int, down: int) -> Mesh:
        uv, triangles = _grid(across, down)
        flat = np.column_stack([2 * uv[:, 0] - 1, 1 - 2 * uv[:, 1], 0 * uv[:, 0]])
        return Mesh(positions=flat * self._radius, triangles=triangles, uv=uv)

    def _node(self, node: Node) -> int:
        self.scene.nodes.append(node)
        return len(self.scene.nodes) - 1

    def _add(self, kind: str, mesh: Mesh, **fields: Any) -> None:
        number = len(self.scene.instances)
        material = self._materials[number % len(self._materials)]
        instance = Instance(name=f"{kind}{number}", mesh=mesh, material=material, **fields)
        self.scene.instances.append(instance)


def _track(values: Floats, interpolation: Interpolation = Interpolation.LINEAR) -> Track:
    return Track(times=_TIMES, values=values, loop=_LOOP, interpolation=interpolation)


def _grid(across: int, down: int) -> tuple[Floats, Ints]:
    """The UVs and triangles of a sheet of cells."""
    v, u = np.meshgrid(np.linspace(0, 1, down + 1), np.linspace(0, 1, across + 1), indexing="ij")
    corners = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1, 1)
    cell = np.array([[0, across + 1, 1], [1, across + 1, across + 2]])
    uv = np.column_stack([u.ravel(), v.ravel()]).astype(np.float32)
    return uv, (corners + cell).reshape(-1, 3).astype(np.uint32)


def _stone(rng: np.random.Generator, size: int, hue: float) -> Array:
    """Veined stone. As in a photograph, it has sharp edges, and detail that fades as 1/f."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) + 2 / size

    def noise(falloff: float) -> Floats:
        field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(size, size))) / frequency**falloff)
        return ((field - field.mean()) / field.std())[..., None]

    palette = np.array([colorsys.hsv_to_rgb(hue + n / 20, 0.6, 0.55 + n / 10) for n in range(3)])
    layers = noise(2.2)
    patches = palette[np.floor(layers[..., 0] * 1.5).astype(int) % 3]
    veins = 1 - 0.5 * np.exp(-((layers * 1.5 % 1 - 0.5) ** 2) * 300)
    colour = patches * veins * (1 + 0.12 * noise(1.1)) + 0.03 * noise(1.4) * (1, 0, -1)
    return np.rint(colour.clip(0, 1) * 255).astype(np.uint8)


def write_all(scene: Scene, folder: Path) -> None:
    """home.apk, home.glb for f3d, rest.npz for the floor, and moved.apk with one node moved."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "home.apk").write_bytes(_v79_apk(scene))
    (folder / "home.glb").write_bytes(_with_lit_skins(write_glb(scene)))
    _write_rest_pose(scene, folder / "rest.npz")
    scene.nodes[0].translation = scene.nodes[0].translation + np.array([0, 0, 0.1])
    (folder / "moved.apk").write_bytes(_v79_apk(scene))


def _with_lit_skins(glb: bytes) -> bytes:
    """f3d 4.0 draws nothing for a skinned mesh whose material is unlit."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, binary = json.loads(glb[20 : 20 + length]), glb[20 + length :]
    materials = document["materials"]
    count = len(materials)
    materials += [{k: v for k, v in each.items() if k != "extensions"} for each in materials]
    for primitive in (each for mesh in document["meshes"] for each in mesh["primitives"]):
        primitive["material"] += count * ("JOINTS_0" in primitive["attributes"])
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    sizes = struct.pack("<III", 2, 20 + len(text) + len(binary), len(text))
    return b"glTF" + sizes + b"JSON" + text + binary


def _v79_apk(scene: Scene) -> bytes:
    model = _zip(write_separate(scene, scene.name))
    return _zip({"assets/scene.zip": _zip({"_WORLD_MODEL.gltf.ovrscene": model})})


def _zip(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()


def _write_rest_pose(scene: Scene, path: Path) -> None:
    poser, meshes = Poser(scene), [each.mesh for each in scene.instances]
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)], dtype=np.uint32)
    np.savez(
        path,
        positions=np.concatenate([poser.vertices(e, 0) for e in scene.instances], dtype=np.float32),
        uv=np.concatenate([np.asarray(mesh.uv) for mesh in meshes]),
        triangles=np.concatenate([m.triangles + n for m, n in zip(meshes, starts, strict=False)]),
        texels=decode(scene.textures[0]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", choices=HOMES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    write_all(HOMES[args.home](args.scale), args.folder)
