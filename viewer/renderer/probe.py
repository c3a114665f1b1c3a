"""Reading back what the shaders compute for each vertex.

Both functions give one result for each instance asked for, with a row for each of `mesh.used`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.tolerance import spawn_eye
from hslview.viewer.gl.context import Owner
from hslview.viewer.gl.glsl import set_uniforms
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer.batches import Batch
from hslview.viewer.renderer.frame import pack_globals
from hslview.viewer.renderer.programs import Purpose
from hslview.viewer.renderer.scene import Renderer

# Clip space is (x, y, 0, z) of world space, exactly.
_WORLD_IN_CLIP = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]], float)
_GRID_WIDTH = 1024
_WIDEST_GAP = 2000  # unwanted vertices that are cheaper to run than to skip with another call


class ProbedAttributes(NamedTuple):
    uv: Floats  # (n, 2): where the colour texture is sampled; zeros if it is not
    colour: Floats  # (n, 4): the output if every texel were white; zeros where it is discarded


class _Run(NamedTuple):
    """A range of a batch's vertices that one call sends through a shader."""

    batch: Batch
    first: int
    vertices: int
    copies: int
    starts: dict[int, int]  # where each instance's vertices begin in the output

    @property
    def size(self) -> int:
        return self.vertices * self.copies


def positions(
    renderer: Renderer, time: float, indices: Sequence[int] | None = None, eye: Floats | None = None
) -> list[Floats]:
    """Read world positions (a sky's directions) from the vertex shader. Billboards face `eye`."""
    ctx = renderer.gpu.ctx
    found: dict[int, Floats] = {}
    wanted = _begin(renderer, time, indices, eye)
    with Target(renderer.gpu, (1, 1)) as target:
        target.clear()  # nothing is drawn, but GL insists on a complete framebuffer
        for run in _runs(renderer, wanted, Purpose.POSITIONS):
            with Owner() as scratch:
                buffer = scratch.own(ctx.buffer(reserve=run.size * 16))
                array = run.batch.array(Purpose.POSITIONS)
                array.transform(buffer, moderngl.POINTS, run.vertices, run.first, run.copies)
                values = np.frombuffer(buffer.read(), np.float32).reshape(-1, 4)
            found |= _per_instance(renderer, run, values[:, :3])
    return [found[index] for index in wanted]


def attributes(
    renderer: Renderer, time: float, indices: Sequence[int] | None = None
) -> list[ProbedAttributes]:
    """Read UVs and colours from the fragment shader, run on one pixel for each vertex."""
    ctx = renderer.gpu.ctx
    uvs: dict[int, Floats] = {}
    colours: dict[int, Floats] = {}
    wanted = _begin(renderer, time, indices, None)
    renderer.finish()
    for run in _runs(renderer, wanted, Purpose.ATTRIBUTES):
        size = min(run.size, _GRID_WIDTH), math.ceil(run.size / _GRID_WIDTH)
        with Owner() as scratch:
            outputs = [scratch.own(ctx.texture(size, 4, dtype="f4")) for _ in range(2)]
            framebuffer = scratch.own(ctx.framebuffer(outputs))
            framebuffer.use()
            framebuffer.clear()
            array = run.batch.array(Purpose.ATTRIBUTES)
            set_uniforms(array.program, probeGrid=(*size, run.first, run.vertices))
            array.render(moderngl.POINTS, run.vertices, run.first, run.copies)
            colour, uv = (np.frombuffer(t.read(), np.float32).reshape(-1, 4) for t in outputs)
        colours |= _per_instance(renderer, run, colour)
        uvs |= _per_instance(renderer, run, uv[:, :2])
    return [ProbedAttributes(uvs[index], colours[index]) for index in wanted]


def _begin(
    renderer: Renderer, time: float, indices: Sequence[int] | None, eye: Floats | None
) -> list[int]:
    eye = spawn_eye(renderer.scene) if eye is None else eye
    renderer.prepare(time, pack_globals(_WORLD_IN_CLIP, np.eye(4), eye, time))
    return list(range(len(renderer.scene.instances)) if indices is None else indices)


def _runs(renderer: Renderer, indices: list[int], purpose: Purpose) -> Iterator[_Run]:
    for batch, ranks in renderer.runs(indices):
        renderer.bind(batch, purpose)
        if batch.key.instanced or len(ranks) in (1, len(batch.members)):
            yield _run(batch, ranks)
            continue
        gaps = batch.vertex_starts[ranks[1:]] - batch.vertex_starts[ranks[:-1] + 1]
        for near in np.split(ranks, np.flatnonzero(gaps > _WIDEST_GAP) + 1):
            yield _run(batch, near)


def _run(batch: Batch, ranks: Ints) -> _Run:
    members, edges = batch.members[ranks].tolist(), batch.vertex_starts
    if batch.key.instanced:
        count = int(edges[1])
        starts = {member: copy * count for copy, member in enumerate(members)}
        return _Run(batch, 0, count, batch.select(ranks), starts)
    first, end = int(edges[ranks[0]]), int(edges[ranks[-1] + 1])
    starts = dict(zip(members, (edges[ranks] - first).tolist(), strict=True))
    return _Run(batch, first, end - first, 1, starts)


def _per_instance(renderer: Renderer, run: _Run, values: Floats) -> dict[int, Floats]:
    instances = renderer.scene.instances
    return {
        index: values.take(start + instances[index].mesh.used, axis=0)
        for index, start in run.starts.items()
    }
