"""Building a benchmark home: a wall of objects that fills the view."""

import colorsys
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import stage
from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.codecs.images import open_texture, to_png
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Mesh, Node, Scene, Skin
from hslview.formats.support.arrays import Array, Floats, Ints

_LOOP = 2.0  # seconds
_KEY_RATE = 30
_TIMES = np.linspace(0, _LOOP, 61)
_TEXTURES = 20


class Wall:
    """Gives each object a cell of its own, and the next material in turn."""

    def __init__(self, name: str, cells: int, texture_size: int, scale: float) -> None:
        self._rng = np.random.default_rng(0)
        self._clip = Clip(name="play")
        self.scene = Scene(format="gltf", name=name)
        size = max(round(texture_size * min(scale, 1) ** 0.5), 64)
        count = min(_TEXTURES, cells)
        self.materials = [
            Material(name=f"stone {n}", texture=open_texture(to_png(texels), f"stone{n}.png"))
            for n, texels in enumerate(stone(self._rng, size, n / count) for n in range(count))
        ]
        width, height = stage.WALL_SIZE
        columns = math.ceil(math.sqrt(cells * width / height))
        rows = math.ceil(cells / columns)
        step = min(width / columns, height / rows)
        self.radius = 0.48 * step
        row, column = np.divmod(self._rng.permutation(cells), columns)
        places = np.column_stack([column - (columns - 1) / 2, row - (rows - 1) / 2, 0 * row])
        self.places: Iterator[Floats] = iter(places * step + stage.WALL_CENTRE)

    def add_sphere(self, around: int, down: int) -> int:
        """Each is a mesh of its own, so that no program can instance them."""
        uv, triangles = _grid(around, down)
        turn = math.tau * (uv[:, 0] + self._rng.random())
        tilt = 0.01 + (math.pi - 0.02) * uv[:, 1]  # short of the poles, where triangles collapse
        unit = [np.sin(tilt) * np.sin(turn), np.cos(tilt), np.sin(tilt) * np.cos(turn)]
        positions = (np.column_stack(unit) * self.radius).astype(np.float32)
        node = self.node(Node(translation=next(self.places)))
        self.add("sphere", Mesh(positions=positions, triangles=triangles, uv=uv), node=node)
        return node

    def add_skinned_sheet(self, joints: int, seconds: float = _LOOP, rows: int = 4) -> None:
        """Add a sheet that waves on a chain of joints, in a way that takes `seconds` to repeat."""
        mesh, place = self.sheet(joints, rows), next(self.places)
        assert mesh.uv is not None
        along = mesh.uv[:, 0] * (joints - 1)
        first = np.minimum(along.astype(int), joints - 2)
        mesh.positions = (mesh.positions + place).astype(np.float32)
        mesh.joints = np.column_stack([first, first + 1, 0 * first, 0 * first]).astype(np.uint16)
        mesh.weights = np.zeros((len(first), 4), np.float32)
        mesh.weights[:, 0], mesh.weights[:, 1] = first + 1 - along, along - first

        rest = place + np.linspace(-self.radius, self.radius, joints)[:, None] * (1, 0, 0)
        chain = [self.node(Node(translation=rest[0]))]
        for _ in range(joints - 1):
            chain.append(self.node(Node(parent=chain[-1], translation=rest[1] - rest[0])))
        phases = math.tau * (self._rng.random() + np.arange(joints) / joints)
        turns = math.tau * key_times(seconds) / seconds
        for number, (joint, phase) in enumerate(zip(chain, phases, strict=True)):
            waves = 1 + (number * 7 + 20) % round(seconds / _LOOP)
            self.rotate(joint, 2 / joints * np.sin(waves * turns + phase))
        binds = np.tile(np.eye(4), (joints, 1, 1))
        binds[:, :3, 3] = -rest
        self.add("sheet", mesh, skin=Skin(joints=np.array(chain), inverse_binds=binds))

    def add_flags(self, count: int) -> None:
        """Instances of one mesh, rippling in four phases."""
        mesh = self.sheet(8, 8)
        assert mesh.uv is not None
        wave = math.tau * mesh.uv.sum(axis=1)
        ripples = np.stack([np.sin(wave), np.cos(wave)])[..., None] * (0, 0.05, 0.3) * self.radius
        mesh.morphs = ripples.astype(np.float32)
        angles = [math.tau * (_TIMES / _LOOP + phase / 4) for phase in range(4)]
        tracks = [track(np.column_stack([np.cos(each), np.sin(each)])) for each in angles]
        for number in range(count):
            node = self.node(Node(translation=next(self.places)))
            self.add("flag", mesh, node=node, morph_weights=tracks[number % 4])

    def turn(self, node: int) -> None:
        self.rotate(node, math.tau * (_TIMES / _LOOP + self._rng.random()))

    def rotate(self, node: int, angles: Floats) -> None:
        """About the vertical."""
        turns = np.column_stack([0 * angles, np.sin(angles / 2), 0 * angles, np.cos(angles / 2)])
        self._clip.channels.append(Channel(node, "rotation", track(turns, Interpolation.SLERP)))
        self.scene.clips = [self._clip]

    def sheet(self, across: int, down: int) -> Mesh:
        uv, triangles = _grid(across, down)
        flat = np.column_stack([2 * uv[:, 0] - 1, 1 - 2 * uv[:, 1], 0 * uv[:, 0]])
        return Mesh(positions=flat * self.radius, triangles=triangles, uv=uv)

    def node(self, node: Node) -> int:
        self.scene.nodes.append(node)
        return len(self.scene.nodes) - 1

    def add(self, kind: str, mesh: Mesh, **fields: Any) -> None:
        number = len(self.scene.instances)
        material = self.materials[number % len(self.materials)]
        instance = Instance(name=f"{kind}{number}", mesh=mesh, material=material, **fields)
        self.scene.instances.append(instance)


def key_times(seconds: float) -> Floats:
    return np.linspace(0, seconds, round(seconds * _KEY_RATE) + 1)


def track(values: Floats, interpolation: Interpolation = Interpolation.LINEAR) -> Track:
    loop = (len(values) - 1) / _KEY_RATE
    return Track(times=key_times(loop), values=values, loop=loop, interpolation=interpolation)


def _grid(across: int, down: int) -> tuple[Floats, Ints]:
    """The UVs and triangles of a sheet of cells."""
    v, u = np.meshgrid(np.linspace(0, 1, down + 1), np.linspace(0, 1, across + 1), indexing="ij")
    corners = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1, 1)
    cell = np.array([[0, across + 1, 1], [1, across + 1, across + 2]])
    uv = np.column_stack([u.ravel(), v.ravel()]).astype(np.float32)
    return uv, (corners + cell).reshape(-1, 3).astype(np.uint32)


def stone(rng: np.random.Generator, size: int, hue: float) -> Array:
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
