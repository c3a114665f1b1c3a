"""Grouping instances that can be drawn by one call, and their vertex buffers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import moderngl
import numpy as np

from hslview.formats.material import RenderState, Sampler
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Array, Ints
from hslview.formats.texture import Texture
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.renderer.programs import Purpose, Shading, build_program

# Copies of a mesh are merged like any other meshes until they add up to this many vertices.
# Past it, instancing saves more memory than its own draw call costs.
_INSTANCING_VERTICES = 50_000

_DEFAULTS = {
    "colours": (1, 1, 1, 1),
    "normal": (0, 1, 0, 0),
    "tangent": (1, 0, 0, 1),
    "weights": (1, 0, 0, 0),
}


class BatchKey(NamedTuple):
    """All that instances must share to be drawn by one call."""

    shading: Shading
    textures: tuple[Texture | None, ...]
    sampler: Sampler
    state: RenderState
    mirrored: bool
    sky: bool
    instanced: Mesh | None = None


def group(instances: Sequence[Instance], keys: Iterable[BatchKey]) -> dict[BatchKey, list[int]]:
    """Return the instance indices of each batch, with the batches in drawing order."""
    merged: dict[BatchKey, list[int]] = {}
    for index, key in enumerate(keys):
        merged.setdefault(key, []).append(index)
    groups: dict[BatchKey, list[int]] = {}
    for key, members in merged.items():
        copies = Counter(instances[index].mesh for index in members)
        for index in members:
            mesh = instances[index].mesh
            heavy = (copies[mesh] - 1) * len(mesh.positions) > _INSTANCING_VERTICES
            # Blended meshes are drawn in a new order each frame, which only ranges can do.
            own_key = key._replace(instanced=mesh) if heavy and not key.state.blend else key
            groups.setdefault(own_key, []).append(index)
    # Otherwise the file's order stays, so that coplanar surfaces never trade places.
    order = sorted(groups, key=lambda key: (key.sky, not key.state.depth_write))
    return {key: groups[key] for key in order}


class Batch(Owner):
    """The buffers of one draw call: several meshes merged, or one mesh and its instances."""

    def __init__(
        self, gpu: Gpu, key: BatchKey, members: Ints, meshes: list[Mesh], records: Ints
    ) -> None:
        super().__init__()
        self._gpu = gpu
        self.key = key
        self.members = members
        self.state_key = astuple(key.state), key.mirrored  # quicker to compare than a dataclass
        self.reads_offsets = not {"VAT", "MORPHED"}.isdisjoint(key.shading.features)
        self._meshes = meshes[:1] if key.instanced else meshes
        self._records = records.astype(np.int32)
        self.vertex_starts = np.cumsum([0, *(len(mesh.positions) for mesh in self._meshes)])
        self._index_starts = np.cumsum([0, *(mesh.triangles.size for mesh in self._meshes)])
        indices = np.concatenate([mesh.triangles.ravel() for mesh in self._meshes]).astype("u4")
        indices += np.repeat(self.vertex_starts[:-1].astype("u4"), np.diff(self._index_starts))
        self._index_count = len(indices)
        self._indices = self.own(gpu.ctx.buffer(indices))
        self._buffers: dict[tuple[str, bool], tuple[moderngl.Buffer, str]] = {}
        self._arrays: dict[Purpose, moderngl.VertexArray] = {}
        self._instanced_records = self._records

    def array(self, purpose: Purpose) -> moderngl.VertexArray:
        """Return the vertex array that joins a purpose's program to the attributes it reads."""
        if purpose not in self._arrays:
            program = build_program(self._gpu, self.key.shading, purpose)
            content = [
                (*self._attribute(name), name)
                for name in program
                if isinstance(program[name], moderngl.Attribute) and not name.startswith("gl_")
            ]
            probe = purpose in (Purpose.POSITIONS, Purpose.ATTRIBUTES)
            array = self._gpu.ctx.vertex_array(program, content, None if probe else self._indices)
            self._arrays[purpose] = self.own(array)
        return self._arrays[purpose]

    def draw(self, purpose: Purpose, ranks: Ints | None) -> None:
        """Draw the members at these positions of `members`, in that order. None is all of them."""
        array = self.array(purpose)
        if self.key.instanced or ranks is None:
            copies = self.select(ranks) if self.key.instanced else 1
            self._gpu.timed(array.render, moderngl.TRIANGLES, self._index_count, 0, copies)
        else:
            # Neighbours in the buffer become one range.
            breaks = np.flatnonzero(ranks[1:] != ranks[:-1] + 1)
            firsts = self._index_starts[ranks[np.append(0, breaks + 1)]]
            ends = self._index_starts[ranks[np.append(breaks, -1)] + 1]
            self._gpu.timed(self._gpu.raw.draw_ranges, array, firsts, ends - firsts)

    def select(self, ranks: Ints | None) -> int:
        """Choose which members an instanced batch draws next, and return their number."""
        records = self._records if ranks is None else self._records[ranks]
        if records is not self._instanced_records:
            self._attribute("mesh_record")[0].write(records)
            self._instanced_records = records
        return len(records)

    def _attribute(self, glsl_name: str) -> tuple[moderngl.Buffer, str]:
        """Return an attribute's buffer and moderngl format, uploading it on first use."""
        owner, _, name = glsl_name.partition("_")
        if owner == "input":
            name = dict(self.key.shading.inputs).get(int(name), "")
        # A home's own shader reads bone slots as unorm8, as on the headset.
        normalised = owner == "input" and name == "joints"
        if (name, normalised) not in self._buffers:
            values, divisor = self._values(name)
            kind = {"i": "i4", "u": "u2", "f": "f4"}[values.dtype.kind]
            values = values.astype("u1" if normalised else kind, copy=False)
            layout = f"{values[0].size}{'f1' if normalised else kind}{divisor}"
            buffer = self.own(self._gpu.ctx.buffer(np.ascontiguousarray(values)))
            self._buffers[name, normalised] = buffer, layout
        return self._buffers[name, normalised]

    def _values(self, name: str) -> tuple[Array, str]:
        """Return an attribute's values and divisor: by vertex, by instance (/i) or never (/r)."""
        counts = np.diff(self.vertex_starts)
        if name == "record":
            if self.key.instanced:
                return self._records, "/i"
            return np.repeat(self._records, counts), ""
        if name == "index":
            return np.arange(counts.sum()) - np.repeat(self.vertex_starts[:-1], counts), ""
        arrays = [mesh.attribute(name) for mesh in self._meshes]
        default = np.array(_DEFAULTS.get(name, (0, 0, 0, 0)), "u2" if name == "joints" else "f4")
        width = max((array.shape[1] for array in arrays if array is not None), default=0)
        if not width:
            return default[None], "/r"
        values = np.tile(default[:width], (counts.sum(), 1))
        for array, start in zip(arrays, self.vertex_starts.tolist(), strict=False):
            if array is not None:
                values[start : start + len(array), : array.shape[1]] = array
        return values, ""
