"""Bringing distant scenery inside the headset's far plane, by scaling it about the spawn's eye.

From there nothing looks different. Meshes whose distances overlap share one factor, and a nearer
layer shrinks only as much as keeps it in front, so the order in depth holds.
"""

from typing import NamedTuple

import numpy as np

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.headset import FAR_PLANE
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats

_TARGET = 4800  # metres; leaves room to walk about
_NEAREST_SCALED = 505  # nothing is moved from or to nearer than this, where walking would show it

SCALED = Code(
    "distance-scaled",
    Severity.WARNING,
    "Scenery beyond the headset's 5,000 m is scaled about the spawn's eye, where it looks alike.",
)


class Layer(NamedTuple):
    near: float
    far: float
    members: list[Instance]


def zooms(
    poser: Poser, far: dict[Instance, float], eye: Floats, findings: list[Finding]
) -> dict[Instance, float]:
    """Return the scale factor of each instance that needs one. `far` is how far each reaches."""
    if max(far.values()) <= FAR_PLANE:
        return {}
    near = {each: _nearest(poser, each, eye) for each in far if far[each] > _NEAREST_SCALED}
    spans = [Layer(nearest, far[each], [each]) for each, nearest in near.items()]
    factors: dict[Instance, float] = {}
    limit = float(_TARGET)
    for layer in _merged([span for span in spans if span.near > _NEAREST_SCALED]):
        if layer.far <= (limit if factors else FAR_PLANE):
            break
        zoom = limit / layer.far
        limit = 0.98 * layer.near * zoom
        for each in layer.members:
            factors[each] = own = max(zoom, _NEAREST_SCALED / near[each])
            message = f"it reaches {far[each]:,.0f} m, and is scaled by {own:.3g} about the eye"
            findings.append(SCALED(message, each))
    return factors


def _merged(spans: list[Layer]) -> list[Layer]:
    """Merge layers whose distances overlap, and return them farthest first."""
    layers: list[Layer] = []
    for span in sorted(spans, key=lambda span: -span.far):
        if layers and span.far >= 0.98 * layers[-1].near:
            layers[-1].members.extend(span.members)
            layers[-1] = layers[-1]._replace(near=min(layers[-1].near, span.near))
        else:
            layers.append(span)
    return layers


def _poses(poser: Poser, instance: Instance, eye: Floats) -> Floats:
    """Return vertex positions relative to the eye, at a few times if they move: (t, n, 3)."""
    longest = max(poser.loops(instance), default=0)
    count = int(np.clip(200_000 // len(instance.mesh.positions), 2, 16)) if longest else 1
    return poser.vertices(instance, np.linspace(0, longest, count, endpoint=False)) - eye


def farthest(poser: Poser, instance: Instance, eye: Floats) -> float:
    """Return how far an instance reaches from the eye, or just an upper bound if it is near."""
    mesh, world = instance.mesh, poser.start[instance.node]
    if not (instance.skin or instance.vat or instance.morph_weights or poser.moving[instance.node]):
        reach = 3 * float(np.abs(mesh.positions).max()) * np.abs(world[:3, :3]).max() * 3**0.5
        if (bound := reach + float(np.linalg.norm(world[:3, 3] - eye))) < _NEAREST_SCALED:
            return bound
    points = _poses(poser, instance, eye)[:, mesh.used]
    return float(np.sqrt(np.einsum("tni,tni->tn", points, points).max()))


def _nearest(poser: Poser, instance: Instance, eye: Floats) -> float:
    """Return a lower bound on the distance from the eye, by each triangle's plane and box."""
    corners = _poses(poser, instance, eye)[:, instance.mesh.triangles].reshape(-1, 3, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    to_plane = np.abs(np.einsum("ni,ni->n", normals, corners[:, 0]))
    to_plane /= np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
    to_box = np.linalg.norm(np.clip(0, corners.min(axis=1), corners.max(axis=1)), axis=1)
    return float(np.maximum(to_plane, to_box).min())
