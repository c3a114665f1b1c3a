"""A manta ray that circles overhead: its nose along +X, and two joints in each wing."""

import numpy as np

from hslview.assets.demo import light, paint
from hslview.assets.demo.motion import phases, turning
from hslview.assets.demo.shapes import (
    TAU,
    UP,
    PaintedMesh,
    X,
    Z,
    about,
    ease,
    join,
    mix,
    rgb,
    sheet,
    tube,
)
from hslview.formats.material import Material
from hslview.formats.scene import Node, Scene, Skin

_CENTRE = np.array([-0.3, 4.6, -10.2])
_RADIUS = 1.9
_HALF_SPAN = 1.5
_HINGES = np.array([0, -0.25, -0.8, 0.25, 0.8])  # along Z: the body, then each wing's two


def add_manta(scene: Scene) -> None:
    shape = _body()
    colours = light.through_water(shape.paint, _CENTRE * 0.62)
    instance = light.finished(Material(name="Manta", state=paint.TWO_SIDED), shape, colours)
    z = shape.positions[:, 2]
    inner, outer = ease(np.abs(z), 0.05, 0.55), ease(np.abs(z), 0.5, 1.2)
    weights = np.stack([1 - inner, inner * (1 - outer), inner * outer, 0 * z], axis=1)
    slots = np.where(z[:, None] < 0, (0, 1, 2, 0), (0, 3, 4, 0))
    instance.mesh.weights = weights.astype(np.float32)
    instance.mesh.joints = (slots * (weights > 0)).astype(np.uint16)
    instance.skin = _fly(scene)
    scene.instances.append(instance)


def _body() -> PaintedMesh:
    z = np.linspace(-1, 1, 33)
    out = np.abs(z)
    front = np.interp(out, [0, 0.13, 0.2, 0.5, 0.8, 1], [0.6, 0.6, 0.46, 0.32, 0.04, -0.36])
    back = np.interp(out, [0, 0.12, 0.2, 0.5, 0.8, 1], [-0.8, -0.74, -0.55, -0.3, -0.27, -0.37])
    angle = np.arange(14) * TAU / 14
    x = (front + back)[:, None] / 2 + (front - back)[:, None] / 2 * np.cos(angle)
    y = (0.11 * ease(out, 0.5, 0) + 0.04 * (1 - out))[:, None] * np.sin(angle)
    grid = x[..., None] * X + y[..., None] * UP + z[:, None, None] * Z * _HALF_SPAN
    belly = ease(np.sin(angle), -0.2, -0.8) * ease(out, 0.75, 0.1)[:, None]
    dark = rgb("04183c")
    wings = sheet(grid, mix(dark, rgb("4070a0"), belly), closed=True)
    horn = np.array([(0.45, 0, 0.2), (0.65, -0.02, 0.24), (0.8, -0.05, 0.2), (0.86, -0.07, 0.13)])
    horns = tube(np.array([horn, horn * (1, 1, -1)]), [0.06, 0.055, 0.04, 0.005], 5, UP)
    tail = tube(np.linspace(-0.7, -2, 4)[:, None] * X, [0.04, 0.018, 0.012, 0.003], 4)
    return join([wings, sheet(horns, dark, closed=True), sheet(tail, dark, closed=True)])


def _fly(scene: Scene) -> Skin:
    """Rig the manta to bank round a tilted circle, with a beat that runs out along its wings."""
    tilt = len(scene.nodes)
    body = tilt + 2
    scene.nodes += [
        Node(name="Manta tilt", translation=_CENTRE, rotation=about(X, np.array(-0.16))),
        Node(name="Manta circle", parent=tilt),
        Node(name="Manta body", parent=tilt + 1, translation=Z * _RADIUS),
    ]
    scene.nodes[body].rotation = about(X, np.array(-0.16))
    turning(scene, tilt + 1, UP, TAU * (phases() - 0.04))
    for side, name in ((-1, "left"), (1, "right")):
        for joint, gap in enumerate(np.diff([0, *_HINGES[3:]])):
            parent = len(scene.nodes) - 1 if joint else body
            offset = Z * side * gap
            scene.nodes.append(
                Node(name=f"Manta {name} {joint + 1}", parent=parent, translation=offset)
            )
            beat = np.sin(TAU * 3 * phases() - joint) * (0.3 + 0.15 * joint)
            turning(scene, len(scene.nodes) - 1, X, -side * beat)
    inverse_binds = np.tile(np.eye(4), (len(_HINGES), 1, 1))
    inverse_binds[:, 2, 3] = -_HINGES
    return Skin(joints=body + np.arange(len(_HINGES)), inverse_binds=inverse_binds)
