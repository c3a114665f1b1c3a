"""The probe home's exhibits. Each needs one feature of our shaders, or one kind of motion."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hslview.assets.demo.motion import looping, phases
from hslview.assets.demo.paint import canvas, texture
from hslview.assets.demo.shapes import TAU, UP, Z, about, rgb
from hslview.formats.animation import Channel, Interpolation
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import (
    ADDITIVE_BLEND,
    ALPHA_BLEND,
    Material,
    RenderState,
    Sampler,
    Wrap,
)
from hslview.formats.scene import Instance, Lightmap, Mesh, Node, Scene, Skin, Vat
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

_SIDE = 0.6  # of an exhibit, in metres
_LOOP = 2.0  # seconds


@dataclass(frozen=True)
class Stand:
    """A place in the scene that faces the spawn. X is to the viewer's right, and Z toward them."""

    scene: Scene
    yaw: float
    origin: Floats

    @classmethod
    def in_ring(cls, scene: Scene, yaw: float, radius: float) -> "Stand":
        return cls(scene, yaw, np.zeros(3)).moved(0, 0, -radius)

    @property
    def matrix(self) -> Floats:
        (x, y, z), sin, cos = self.origin, np.sin(self.yaw), np.cos(self.yaw)
        return np.array([[cos, 0, sin, x], [0, 1, 0, y], [-sin, 0, cos, z], [0, 0, 0, 1]])

    def placed(self, points: Floats) -> Floats:
        return (
            transform_points(self.matrix, np.atleast_2d(points)).reshape(points.shape).astype("f4")
        )

    def moved(self, *by: float) -> "Stand":
        return replace(self, origin=self.placed(np.array(by, float)))

    def sheet(self, width: float = _SIDE, height: float = _SIDE, cells: int = 1) -> Mesh:
        """Make an upright rectangle here, in world space."""
        mesh = _sheet(width, height, cells)
        return replace(mesh, positions=self.placed(mesh.positions))

    def node(self, spin: Floats | None = None, loop: float = _LOOP) -> int:
        """Add a node here, which turns about its Z through the angles `spin`. Return its index."""
        nodes = self.scene.nodes
        nodes.append(Node(translation=self.origin, rotation=about(UP, np.array(self.yaw))))
        nodes.append(Node(parent=len(nodes) - 1))
        if spin is not None:
            track = looping(about(Z, spin), loop, Interpolation.SLERP)
            self.scene.clips[0].channels.append(Channel(len(nodes) - 1, "rotation", track))
        return len(nodes) - 1


class Exhibit(NamedTuple):
    title: str
    caption: str  # what a viewer should see
    build: Callable[[Stand, bool], Instance]  # for our shader, or for the donor's


def picture(name: str, rows: list[list[str]]) -> Texture:
    """Paint squares of sRGB colours, each as wide as four ASTC blocks."""
    colours = np.array([[rgb(code) for code in row] for row in rows])
    return texture(name, colours.repeat(24, axis=0).repeat(24, axis=1))


def _sheet(width: float = _SIDE, height: float = _SIDE, cells: int = 1) -> Mesh:
    steps = np.linspace(0, 1, cells + 1, dtype=np.float32)
    u, v = (each.ravel() for each in np.meshgrid(steps, steps))
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    triangles = corner + np.array([0, cells + 1, 1, 1, cells + 1, cells + 2])
    return Mesh(
        positions=np.column_stack([width * (u - 0.5), height * (0.5 - v), 0 * u]),
        triangles=triangles.reshape(-1, 3).astype(np.uint32),
        uv=np.column_stack([u, v]),
    )


_FOUR_COLOURS = picture("four colours", [["e63946", "52b788"], ["4361ee", "ffd166"]])
_FROM_MIDDLE = 2 * np.hypot(*(canvas(96, 96) - 0.5))  # 1 at the middle of an edge
_ORANGE = np.broadcast_to(rgb("ff9f1c"), (96, 96, 3))


def _shown(mesh: Mesh, material: Material | None = None, **fields: Any) -> Instance:
    material = material or Material(texture=_FOUR_COLOURS)
    return Instance(name="", mesh=mesh, material=material, **fields)


def _plain(stand: Stand, ours: bool) -> Instance:
    fade = np.array([[1, 1, 1, 1]] * 2 + [[0.1, 0.1, 0.1, 1]] * 2, np.float32)
    return _shown(replace(stand.sheet(), colours=fade))


def _two_sided(stand: Stand, ours: bool) -> Instance:
    mesh = stand.sheet()
    material = Material(texture=_FOUR_COLOURS, state=RenderState(cull=False))
    return _shown(replace(mesh, triangles=mesh.triangles[:, ::-1].copy()), material)


def _blended(stand: Stand, ours: bool) -> Instance:
    state = RenderState(blend=ALPHA_BLEND, depth_write=False)
    return _shown(stand.sheet(), Material(colour=np.append(rgb("ff9f1c"), 0.3), state=state))


def _additive(stand: Stand, ours: bool) -> Instance:
    glow = texture("glow", _ORANGE * (1 - _FROM_MIDDLE[..., None]).clip(0) ** 2)
    state = RenderState(blend=ADDITIVE_BLEND, depth_write=False)
    return _shown(stand.sheet(), Material(texture=glow, state=state))


def _cut_out(stand: Stand, ours: bool) -> Instance:
    ring = texture("ring", _ORANGE, (1 - 2.5 * np.abs(_FROM_MIDDLE - 0.7)).clip(0))
    return _shown(stand.sheet(), Material(texture=ring, alpha_cutoff=0.5))


def _mirrored(stand: Stand, ours: bool) -> Instance:
    sampler = Sampler(wrap_u=Wrap.MIRROR, wrap_v=Wrap.MIRROR)
    material = Material(texture=_FOUR_COLOURS, sampler=sampler, uv_transform=2 * np.eye(2, 3))
    return _shown(stand.sheet(), material)


def _lightmapped(stand: Stand, ours: bool) -> Instance:
    mesh = stand.sheet()
    spot = texture("spot", (1.1 - _FROM_MIDDLE[..., None] + np.zeros(3)).clip(0.02, 1))
    return _shown(replace(mesh, uv2=mesh.uv), lightmap=Lightmap(texture=spot))


def _tracks(stand: Stand, ours: bool) -> Instance:
    scroll = looping(np.array([[1, 0, 0, 0, 1, 0]]), _LOOP)
    scroll.values[-1, 2] = 1
    pulse = looping(np.array([[1, 1, 1, 1], [0.2, 0.2, 0.2, 1]]), _LOOP)
    return _shown(stand.sheet(), uv_track=scroll, tint_track=pulse)


def _turned(stand: Stand, ours: bool) -> Instance:
    """The mesh is stored turned about all three axes, and its entity turns it back."""
    turn = about(np.array([2, 1, 2]) / 3, np.array(1.0))
    x, y, z, w = turn
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    mesh = stand.sheet()
    stored = (mesh.positions - stand.origin) @ (np.eye(3) + 2 * w * cross + 2 * cross @ cross)
    stand.scene.nodes.append(Node(translation=stand.origin, rotation=turn))
    return _shown(replace(mesh, positions=stored.astype("f4")), node=len(stand.scene.nodes) - 1)


def _spinning(stand: Stand, ours: bool) -> Instance:
    return _shown(_sheet(), node=stand.node(-TAU * phases(2 * _LOOP), 2 * _LOOP))


def _skinned(stand: Stand, ours: bool) -> Instance:
    mesh = _sheet(cells=5)
    top = mesh.positions[:, 1:2] / _SIDE + 0.5
    mesh.joints = np.tile(np.array([0, 1, 0, 0], np.uint16), (len(top), 1))
    mesh.weights = np.hstack([1 - top, top, 0 * top, 0 * top]).clip(0, 1)
    joints = np.array([stand.node(), stand.node(0.5 * np.sin(TAU * phases(_LOOP)))])
    return _shown(mesh, skin=Skin(joints=joints, inverse_binds=np.tile(np.eye(4), (2, 1, 1))))


def _waving(mesh: Mesh, **fields: Any) -> Instance:
    """Wave a sheet up and down by a VAT, with a column for each place along it."""
    assert mesh.uv is not None
    along, column = np.unique(mesh.uv[:, 0], return_inverse=True)
    rise = 0.06 * np.sin(TAU * (phases(_LOOP)[:, None] - along))
    mesh.uv2 = np.column_stack([column, 0 * column]).astype(np.float32)
    return _shown(mesh, vat=Vat(offsets=(rise[..., None] * UP).astype("f4"), skip=2), **fields)


def _vat(stand: Stand, ours: bool) -> Instance:
    return _waving(stand.sheet(cells=6))


def _vat_under_skin(stand: Stand, ours: bool) -> Instance:
    loop = 8 * _LOOP if ours else 2 * _LOOP  # only a long loop keeps the two motions apart
    return _waving(_sheet(cells=6), node=stand.node(-TAU * phases(loop) * loop / 4, loop))


def _morphing(stand: Stand, ours: bool) -> Instance:
    """Ours is dense and never quite repeats, since the cook bakes any smaller morph as a VAT."""
    cells, beats = (32, 30) if ours else (6, 1)
    flat = _sheet(cells=cells).positions
    square, circle = np.abs(flat).max(axis=1), np.maximum(np.linalg.norm(flat, axis=1), 1e-6)
    mesh = stand.sheet(cells=cells)
    mesh.morphs = (stand.placed(flat * (square / circle)[:, None]) - mesh.positions)[None]
    phase = phases(beats * _LOOP)[:, None]
    weights = np.sin(np.pi * beats * phase) ** 2 * (1.05 + 0.1 * np.sin(TAU * phase))
    return _shown(mesh, morph_weights=looping(weights, beats * _LOOP))


EXHIBITS = [
    Exhibit("Plain", "Red, green, blue and yellow,\ndarker toward the bottom", _plain),
    Exhibit("Two-sided", "Both squares show,\nthough they face away", _two_sided),
    Exhibit("Blended", "The stripes show through\nboth orange squares", _blended),
    Exhibit("Additive", "An orange glow,\nwith no dark square around it", _additive),
    Exhibit("Cut-out", "An orange ring,\nwith stripes in its hole", _cut_out),
    Exhibit("Mirrored", "Ours is yellow in the middle.\nThe donor's repeats", _mirrored),
    Exhibit("Lightmap", "Bright in the middle,\ndark in the corners", _lightmapped),
    Exhibit("Scroll and tint", "Ours slides left and pulses.\nThe donor's stands still", _tracks),
    Exhibit("Turned", "Upright and square,\nwith red at the top left", _turned),
    Exhibit("Moving node", "Both turn clockwise,\nonce in four seconds", _spinning),
    Exhibit("Skin", "The tops sway,\nand the bottoms stay", _skinned),
    Exhibit("VAT", "A wave runs to the right", _vat),
    Exhibit("VAT on a skin", "Both wave while they turn", _vat_under_skin),
    Exhibit("Morph", "From a square to a disc and back", _morphing),
]
