"""Houses to cook, and a walker that shares no code with the product: spheres against boxes."""

from itertools import pairwise, product

import numpy as np

from hslview.formats import load
from hslview.formats.material import Material
from hslview.formats.scene import Mesh, Place
from tests.cook.cooking import cooked
from tests.viewer.scenes import scene_of, thing

_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
RADIUS, STEP = 0.3, 0.3


def quads(name, points, faces=((0, 1, 2, 3),), material=None, **fields):
    triangles = np.array(faces)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype("u4")
    mesh = Mesh(positions=np.array(points, "f4"), triangles=triangles)
    return thing(name, mesh, material or Material(), **fields)


def block(x, y, z, name="block", **fields):
    """A box from the two ends of each axis."""
    return quads(name, list(product(x, y, z)), _FACES, **fields)


def slab(x, z, y=0.0, name="floor", **fields):
    """A single face, which may rise along X."""
    (left, right), (far, near), (low, high) = x, z, np.broadcast_to(y, 2)
    corners = [(left, low, far), (left, low, near), (right, high, near), (right, high, far)]
    return quads(name, corners, **fields)


def room(half=3.0, thick=0.2, height=2.6):
    """Walls round the origin, with a doorway of 0.8 m in the one at +X, from z = 0.6 to 1.4."""
    up, outer = (0, height), half + thick
    return [
        block((-outer, outer), up, (-outer, -half)),
        block((-outer, outer), up, (half, outer)),
        block((-outer, -half), up, (-half, half)),
        block((half, outer), up, (-half, 0.6)),
        block((half, outer), up, (1.4, half)),
        block((half, outer), (2, height), (0.6, 1.4)),
    ]


def about_y(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


class Walker:
    """Cooks things, turned about the spawn, and walks among the boxes that are read back."""

    def __init__(self, *things, degrees=0, walls=True, check=False, **fields):
        self._turn = about_y(degrees)
        for each in things:
            each.mesh.positions = (each.mesh.positions @ self._turn.T).astype("f4")
        self.result = cooked(scene_of(*things, spawn=Place(), **fields), walls=walls, check=check)
        self.codes = {finding.code for finding in self.result.findings}
        self.use(load(self.result.apk).colliders)

    def use(self, colliders):
        self.boxes = [each for each in colliders if each.solid]
        assert {each.shape for each in self.boxes} == {"box"}
        self._inverses = np.linalg.inv([each.matrix for each in self.boxes])
        self._halves = np.array([each.half_extents for each in self.boxes])

    def clearance(self, *points):
        """The distance from each point to the nearest box."""
        turned = np.column_stack([np.array(points, float) @ self._turn.T, np.ones(len(points))])
        local = np.einsum("bij,pj->pbi", self._inverses[:, :3], turned)
        return np.linalg.norm((np.abs(local) - self._halves).clip(0), axis=2).min(axis=1)

    def ground(self, x, y, z):
        """The height of the first box below a point, by sphere tracing; None if there is none."""
        for _ in range(200):
            (gap,) = self.clearance((x, y, z))
            if gap < 2e-3 or y < -20:
                return y if gap < 2e-3 else None
            y -= max(gap, 0.01)
        return y

    def walk(self, *way, y=0.0):
        """Follow (x, z) points. Return the feet where that ends, or where the walker is stopped."""
        feet = (way[0][0], y, way[0][1])
        for start, end in pairwise(np.array(way, float)):
            for x, z in np.linspace(start, end, int(np.linalg.norm(end - start) / 0.1) + 2)[1:]:
                body = [(x, feet[1] + up, z) for up in (0.8, 1, 1.25, 1.5)]
                if self.clearance(*body).min() < RADIUS:
                    return feet
                height = self.ground(x, feet[1] + STEP, z)
                if height is None or height >= feet[1] + STEP:
                    return feet if height is not None else (x, -np.inf, z)
                feet = (x, height, z)
        return feet
