"""Light under water, baked into vertex colours as it looks from the spawn."""

import numpy as np

from hslview.assets.demo.shapes import UP, PaintedMesh, ease, mix, ramp, rgb, unit
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Mesh, Place
from hslview.formats.support.arrays import Floats

EYE = Place().eye
SUN = unit(np.array([0.42, 1.0, 0.22]))
GLOW = unit(np.array([0.2, 0.62, -1.0]))  # where the water is brightest

_SUNLIGHT = rgb("fff2d2")
_SKYLIGHT = rgb("74b8e8") * 0.8
_BOUNCE = rgb("4c8c98") * 0.6


def water(directions: Floats) -> Floats:
    """The colour of open water along each unit direction."""
    angle = np.arccos(np.clip(directions @ GLOW, -1, 1))
    brightness = 0.8 * np.exp(-((angle / 0.72) ** 1.6)) + 0.2 * ease(directions[..., 1], -0.5, 0.6)
    return ramp(brightness, "073a78 0a5c9e 0e86bc 22b0cf 62d8de c4f8ee")


def haze(positions: Floats) -> Floats:
    """How much of the view of each point the water takes, from 0 to 1."""
    return 1 - np.exp(-((np.linalg.norm(positions - EYE, axis=-1) / 12.5) ** 2.3))


def through_water(colours: Floats, positions: Floats) -> Floats:
    hidden = haze(positions)
    absorbed = colours * (1 - hidden[..., None]) ** np.array([2.6, 0.9, 0.45])  # red goes first
    return absorbed + water(unit(positions - EYE)) * hidden[..., None]


class Shade:
    """Soft shadows and occlusion, from a coarse voxel grid whose columns point at the sun."""

    _CELL = 0.16
    _LOW = np.array([-13, -1, -17])
    _SIZE = (150, 48, 160)

    def __init__(self, solid: Floats) -> None:
        filled: Floats = np.zeros(self._SIZE, np.float32)
        filled[tuple(np.rint(self._cells(solid)).astype(int).T)] = 1
        for axis in range(3):
            filled = (np.roll(filled, 1, axis) + filled + np.roll(filled, -1, axis)) / 3
        self._near = filled
        self._above = np.cumsum(filled[:, ::-1], axis=1)[:, ::-1]

    def light(self, shape: PaintedMesh) -> Floats:
        outside = shape.positions + shape.normals * 0.2
        sunlit = np.exp(-1.1 * self._sample(self._above, outside + SUN * 0.22))
        exposed = np.exp(-2.0 * self._sample(self._near, outside + UP * 0.05))
        return daylight(shape.normals, sunlit) * (0.2 + 0.95 * exposed[:, None])

    def _cells(self, points: Floats) -> Floats:
        upright = points - points[:, 1:2] * (SUN / SUN[1] - UP)
        return np.clip((upright - self._LOW) / self._CELL, 0, np.array(self._SIZE) - 1.001)

    def _sample(self, grid: Floats, points: Floats) -> Floats:
        cells = self._cells(points).T
        low = cells.astype(int)
        shares = (1 - (cells - low), cells - low)
        total = np.zeros(len(points))
        for i, j, k in np.ndindex(2, 2, 2):
            weight = shares[i][0] * shares[j][1] * shares[k][2]
            total += grid[low[0] + i, low[1] + j, low[2] + k] * weight
        return total


def daylight(normals: Floats, sunlit: Floats | float = 1) -> Floats:
    facing = ease(normals @ SUN, -0.45, 0.95) * sunlit
    return mix(_BOUNCE, _SKYLIGHT, normals[:, 1] / 2 + 0.5) + _SUNLIGHT * facing[:, None]


def baked(shape: PaintedMesh, light: Floats) -> Floats:
    return through_water(shape.paint * light, shape.positions)


def finished(
    material: Material,
    shape: PaintedMesh,
    colours: Floats,
    *,
    alpha: Floats | float = 1,
    uv: Floats | None = None,
) -> Instance:
    """Make an instance named after its material, with colours and UVs exact in 8 and 16 bits."""
    rgba = np.empty((len(shape.positions), 4), np.float32)
    rgba[:, :3], rgba[:, 3] = colours, alpha
    mesh = Mesh(
        name=material.name,
        positions=shape.positions.astype(np.float32),
        triangles=shape.triangles.astype(np.uint32),
        colours=np.rint(rgba.clip(0, 1) * 255) / 255,
        uv=None if uv is None else uv.reshape(-1, 2).astype(np.float16).astype(np.float32),
    )
    return Instance(name=material.name, mesh=mesh, material=material)
