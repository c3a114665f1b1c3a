"""The source or the cook in a comparison, with all its vertices and triangles in flat arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from hslview.formats.geometry.meshes import with_vertices
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats, Ints
from hslview.viewer.gl.context import headless_gpu
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.renderer.textures import FULL_SIZE, side_that_fits
from hslview.viewer.settings import Shaders

# Times at which meshes are matched. The later two are unlikely to fall on a key or a seam.
KEY_TIMES = (0.0, 0.413, 1.871)

# Beyond this many metres from the spawn a surface is sky: a cook may pull it nearer to keep it
# within the headset's range, and two eyes cannot tell.
SKY_DISTANCE = 500.0

_TEXTURE_BYTES = 400_000_000  # on the GPU, for both sides
_FOLDED = 0.001  # metres across, at most, for a mesh that is hidden by scaling it to nothing
_UNFOLDING_SAMPLES = 1024
_FARTHEST = 1e12  # stands in for what a broken shader makes infinite
_ROUNDING = 1e-5  # corners this share of a triangle apart are one point, as at a sphere's pole


@contextmanager
def both_renderers(
    source: Scene, cooked: Scene, shaders: Shaders
) -> Iterator[tuple[Renderer, Renderer]]:
    """Upload both scenes. Large homes get small textures, and `focus` brings in the whole ones."""
    gpu = headless_gpu()
    side = side_that_fits(gpu, [*source.textures, *cooked.textures], _TEXTURE_BYTES, FULL_SIZE)
    with (
        Renderer(gpu, source, shaders, texture_side=side) as of_source,
        Renderer(gpu, cooked, shaders, texture_side=side) as of_cook,
    ):
        yield of_source, of_cook


class Side:
    def __init__(self, renderer: Renderer, eye: Floats) -> None:
        self.renderer = renderer
        self.poser = renderer.poser
        self.instances = instances = renderer.scene.instances
        self.eye = eye
        self.starts = np.cumsum([0, *(len(each.mesh.used) for each in instances)])
        self.moves = np.array([self._moves(each) for each in instances], bool)

        everything = range(len(instances))
        self._positions = np.empty((self.starts[-1], 3), np.float32)
        self._attributes = np.empty((self.starts[-1], 6), np.float32)
        self.stored = np.empty_like(self._positions)  # as in the file, before any transform
        for index, each in enumerate(instances):
            self.stored[self.rows(index)] = each.mesh.positions[each.mesh.used]
        self.key_poses = np.empty((self.starts[-1], len(KEY_TIMES), 3), np.float32)
        for number, time in enumerate(KEY_TIMES):
            changed = np.flatnonzero(self.moves).tolist() if number else everything
            self.key_poses[:, number] = self.positions(time, changed)
        self.starting_attributes = self.attributes(0, everything).copy()
        self.starting_boxes = self._starting_boxes()
        # For a mesh that starts folded away, the later key poses are both of when it is open.
        self.unfolding = dict(self._unfolding())
        for index, time in self.unfolding.items():
            rows = self.rows(index)
            self.key_poses[rows, 1:] = self.positions(time, [index])[rows, None]
        self.tags = np.zeros(len(instances), np.float32)  # above 0 if coincident: see coincident.py

        triangles = [self._front_faces(index) for index in everything]
        self.triangles = np.concatenate([np.empty((0, 3), np.int32), *triangles])
        self.owners = np.repeat(np.arange(len(instances)), [len(each) for each in triangles])

    def rows(self, index: int) -> slice:
        """Return the range of an instance's vertices in the flat arrays."""
        return slice(self.starts[index], self.starts[index + 1])

    def positions(self, time: float, indices: Sequence[int]) -> Floats:
        """Return (vertices, 3) world positions, valid for `indices` until the next call."""
        posed = probe.positions(self.renderer, time, indices, self.eye)
        for index, points in zip(indices, posed, strict=True):
            if not np.isfinite(points).all():
                points = np.nan_to_num(points, nan=_FARTHEST, posinf=_FARTHEST, neginf=_FARTHEST)
            if self.instances[index].sky:
                lengths = np.linalg.norm(points.astype(float), axis=1, keepdims=True)
                points = self.eye + points * (10 * SKY_DISTANCE / np.maximum(lengths, 1e-9))
            self._positions[self.rows(index)] = points.clip(-_FARTHEST, _FARTHEST)
        return self._positions

    def attributes(self, time: float, indices: Sequence[int]) -> Floats:
        """Return (vertices, 6) shaded UV and RGBA, valid for `indices` until the next call."""
        probed = probe.attributes(self.renderer, time, indices)
        for index, uv_and_colour in zip(indices, probed, strict=True):
            values = np.nan_to_num(np.hstack(uv_and_colour))
            self._attributes[self.rows(index)] = values.clip(-_FARTHEST, _FARTHEST)
        return self._attributes

    def vertex_subset(self, index: int, vertices: Ints) -> Instance:
        """Return a copy of an instance with only these vertices, cheap to pose on the CPU."""
        instance = self.instances[index]
        rows = instance.mesh.used[vertices - self.starts[index]]
        return replace(instance, mesh=with_vertices(instance.mesh, rows, np.zeros((1, 3), int)))

    def _starting_boxes(self) -> Floats:
        """Return (instances, 6) bounding boxes at time 0: minimum corner, then maximum."""
        points = np.vstack([self.key_poses[:, 0], np.zeros((1, 3), np.float32)])  # for the end
        ends = (np.minimum, np.maximum)
        return np.hstack([end.reduceat(points, self.starts)[:-1] for end in ends])

    def _unfolding(self) -> Iterator[tuple[int, float]]:
        """Yield each mesh that starts scaled to nothing, with a time at which it is full size."""
        starting = (self.starting_boxes[:, 3:] - self.starting_boxes[:, :3]).max(axis=1)
        phases = (np.arange(_UNFOLDING_SAMPLES) + 0.5) / _UNFOLDING_SAMPLES
        for index in np.flatnonzero(self.moves & (starting < _FOLDED)).tolist():
            loop = max(self.poser.loops(self.instances[index]), default=0)
            some = np.linspace(self.starts[index], self.starts[index + 1] - 1, 8).astype(int)
            paths = self.poser.vertices(self.vertex_subset(index, some), phases * loop)
            sizes = np.ptp(paths, axis=1).max(axis=1)
            if sizes.max() > 5 * _FOLDED:
                full = np.append(sizes > 0.9 * sizes.max(), False)
                first = int(full.argmax())
                yield index, loop * float(phases[first + full[first:].argmin() // 2])

    def _moves(self, instance: Instance) -> bool:
        shader = instance.material.shader
        if shader and shader.program.vertex.reads_time:
            return True
        morphs = instance.morph_weights and instance.morph_weights.moves
        return bool(instance.vat or morphs or self.poser.node_tracks(instance))

    def _front_faces(self, index: int) -> Ints:
        """Return an instance's triangles, counter-clockwise, without degenerate ones."""
        instance = self.instances[index]
        mesh = instance.mesh
        corners = mesh.triangles[:, [0, 2, 1]] if instance.mirrored else mesh.triangles
        if len(mesh.used) < len(mesh.positions):
            corners = np.searchsorted(mesh.used, corners)
        corners = (corners + self.starts[index]).astype(np.int32)
        shapes = np.concatenate([self.key_poses[corners], self.stored[corners][:, :, None]], axis=2)
        edges = np.abs(shapes - np.roll(shapes, 1, axis=1)).max(axis=3)
        whole = (edges.min(axis=1) > _ROUNDING * edges.max(axis=1)).any(axis=1)
        return corners[whole] if whole.any() else corners


def clamp_to_sky_sphere(points: Floats, eye: Floats) -> Floats:
    """Pull points beyond SKY_DISTANCE in to that distance, along their line of sight."""
    away = points - eye.astype(points.dtype)
    distance = np.linalg.norm(away, axis=-1, keepdims=True)
    return points - away * (1 - SKY_DISTANCE / np.maximum(distance, SKY_DISTANCE))


def as_judged(source: Floats, cooked: Floats, eye: Floats) -> Floats:
    """Move cooked sky points to their source points' distance, so that only direction counts."""
    source_distance = np.linalg.norm(source - eye, axis=-1, keepdims=True)
    if not len(source) or source_distance.max() < SKY_DISTANCE:
        return cooked
    cooked_distance = np.linalg.norm(cooked - eye, axis=-1, keepdims=True)
    in_the_sky = np.minimum(source_distance, cooked_distance) >= SKY_DISTANCE
    moved = eye + (cooked - eye) * source_distance / np.maximum(cooked_distance, SKY_DISTANCE)
    return np.where(in_the_sky, moved, cooked)
