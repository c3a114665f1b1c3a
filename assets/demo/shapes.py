"""Modelling with grids of points. Leading axes make many sheets or tubes at once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hslview.formats.geometry.transforms import rotation_matrices
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.support.colour import to_linear

TAU = 2 * np.pi
X, UP, Z = np.eye(3)


@dataclass(frozen=True, eq=False)
class PaintedMesh:
    """Geometry with normals and unlit vertex colours."""

    positions: Floats
    normals: Floats
    paint: Floats  # (n, 3) linear
    triangles: Ints

    def placed(
        self, position: ArrayLike, turn: ArrayLike = (0, 0, 0), size: float = 1
    ) -> "PaintedMesh":
        """Scaled, turned about X, Z and then Y by the radians in `turn`, and moved."""
        x, y, z = rotation_matrices(about(np.eye(3), np.asarray(turn)))
        rotation = (y @ z @ x).T
        positions = self.positions @ rotation * size + np.asarray(position)
        return replace(self, positions=positions, normals=self.normals @ rotation)

    def tinted(self, tint: Floats) -> "PaintedMesh":
        return replace(self, paint=self.paint * tint)


def sheet(grid: Floats, paint: ArrayLike = 1.0, *, closed: bool = False) -> PaintedMesh:
    """The surface through (…, rows, columns, 3) points. Seen from its front, columns run to the
    right and rows run up. A `closed` sheet joins its last column to its first."""
    across = np.roll(grid, -1, -2) - np.roll(grid, 1, -2) if closed else np.gradient(grid, axis=-2)
    normals = unit(np.cross(across, np.gradient(grid, axis=-3)))
    index = np.arange(grid.size // 3).reshape(grid.shape[:-1])
    if closed:
        index = np.concatenate([index, index[..., :1]], axis=-1)
    a, b, c, d = index[..., :-1, :-1], index[..., :-1, 1:], index[..., 1:, 1:], index[..., 1:, :-1]
    return PaintedMesh(
        grid.reshape(-1, 3),
        normals.reshape(-1, 3),
        np.broadcast_to(paint, grid.shape).reshape(-1, 3),
        np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3),
    )


def join(shapes: Iterable[PaintedMesh]) -> PaintedMesh:
    parts = list(shapes)
    starts = np.cumsum([0, *(len(part.positions) for part in parts)])
    return PaintedMesh(
        np.concatenate([part.positions for part in parts]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([part.paint for part in parts]),
        np.concatenate([part.triangles + starts[i] for i, part in enumerate(parts)]),
    )


def lathe(radii: ArrayLike, heights: ArrayLike, sides: int) -> Floats:
    """The grid of an outline turned about Y."""
    rings = np.asarray(radii)[..., None, None] * heading(circle(sides))
    return rings + np.asarray(heights)[..., None, None] * UP


def ball(rows: int, sides: int, lowest: float = -1.55) -> Floats:
    """The grid of a unit sphere, from the latitude `lowest` up."""
    latitude = np.linspace(lowest, 1.57, rows)
    return lathe(np.cos(latitude), np.sin(latitude), sides)


def tube(path: Floats, radii: ArrayLike, sides: int, aside: ArrayLike = (0.3, 0.1, 0.9)) -> Floats:
    """The grid around (…, rows, 3) paths, which must nowhere run along `aside`."""
    along = unit(np.gradient(path, axis=-2))
    first = unit(np.cross(along, np.asarray(aside)))
    angle = circle(sides)[:, None] + np.pi / sides
    ring = np.cos(angle) * first[..., None, :]
    ring += np.sin(angle) * np.cross(along, first)[..., None, :]
    return path[..., None, :] + ring * np.asarray(radii)[..., None, None]


def circle(count: int) -> Floats:
    return np.arange(count) * TAU / count


def heading(angle: ArrayLike) -> Floats:
    """Return the direction of +X turned about Y by `angle`."""
    return np.cos(angle)[..., None] * X - np.sin(angle)[..., None] * Z


def about(axis: Floats, angle: Floats) -> Floats:
    """Quaternions that turn by `angle` about a unit axis."""
    half = angle[..., None] / 2
    return np.concatenate([axis * np.sin(half), np.cos(half)], axis=-1)


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def ease(value: Floats, start: float, end: float) -> Floats:
    """Smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def rgb(code: str) -> Floats:
    """An sRGB colour such as "ff8040", in linear light."""
    return to_linear(np.array(list(bytes.fromhex(code))) / 255)


def mix(first: Floats, second: Floats, share: Floats) -> Floats:
    return first + (second - first) * share[..., None]


def ramp(share: Floats, codes: str) -> Floats:
    """Evenly spaced colours, blended as `share` runs from 0 to 1."""
    stops = np.array([rgb(code) for code in codes.split()])
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(share, places, channel) for channel in stops.T], axis=-1)


def noise(points: Floats, size: float, seed: int = 0) -> Floats:
    """Smooth noise of about ±1 with features `size` across: a sum of random waves."""
    random = np.random.default_rng(seed)
    waves = unit(random.normal(size=(9, 3))) * random.uniform(2, 5, (9, 1)) / size
    phases = points @ waves.T + random.uniform(0, TAU, 9)
    return np.sin(phases.astype(np.float32)).sum(axis=-1) / 3.5
