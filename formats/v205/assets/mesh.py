"""RENDMESH: levels of detail, their parts, and interleaved vertices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeAlias

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Array, Buffer, Ints
from hslview.formats.v205.assets.layouts import Attribute, VertexLayout, vertex_type
from hslview.formats.v205.flat import FlatFile, Schema
from hslview.formats.v205.hashes import h32, h64

Box: TypeAlias = tuple[float, ...]  # the lowest x, y and z, then the highest

LOD_THRESHOLD = 0.2
_MOST_SHORT_INDEXED = 0xFFFF


@dataclass(eq=False, kw_only=True)
class Stream:
    layout_id: int
    vertex_count: int
    vertices: Buffer
    attributes: list[Attribute]
    vertex_hash: int

    @property
    def stride(self) -> int:
        return len(self.vertices) // max(self.vertex_count, 1)

    def arrays(self) -> dict[str, Array]:
        """Each attribute as stored, (vertices, components), by `Attribute.name`."""
        limits.MESH_VERTICES.check(self.vertex_count)
        if not self.stride or self.stride * self.vertex_count != len(self.vertices):
            raise FormatError(f"{len(self.vertices)} bytes are not {self.vertex_count} vertices")
        records = np.frombuffer(self.vertices, vertex_type(self.attributes, self.stride))
        return {name: records[name] for name in records.dtype.names or ()}

    def expected_hash(self) -> int:
        return h64(self.vertices, h64(bytes(chain.from_iterable(self.attributes))))


@dataclass(eq=False, kw_only=True)
class Part:
    streams: list[Stream]
    indices: Buffer
    material: Buffer = b""
    bounds: Box | None = None
    index_hash: int = 0

    @property
    def vertex_count(self) -> int:
        return self.streams[0].vertex_count if self.streams else 0

    @property
    def index_size(self) -> int:
        """The bytes in one index, 2 or 4, inferred from the data: no known field says which."""
        if len(self.indices) % 12:
            return 2
        halves = np.frombuffer(self.indices, "<u2")
        wide = self.vertex_count > _MOST_SHORT_INDEXED or not halves[1::2].any()
        return 4 if wide else 2

    def arrays(self) -> dict[str, Array]:
        """The attributes of all streams."""
        if any(stream.vertex_count != self.vertex_count for stream in self.streams):
            raise FormatError("the streams of a part differ in length")
        return {name: array for each in self.streams for name, array in each.arrays().items()}

    def triangles(self) -> Ints:
        """Return the indices as (triangles, 3). Raise FormatError unless whole and in range."""
        if len(self.indices) % 6:
            raise FormatError(f"{len(self.indices)} bytes of indices are not whole triangles")
        indices = np.frombuffer(self.indices, f"<u{self.index_size}")
        if len(indices) and (highest := indices.max()) >= self.vertex_count:
            raise FormatError(f"index {highest} is past the {self.vertex_count} vertices")
        return indices.reshape(-1, 3)


@dataclass(eq=False, kw_only=True)
class Lod:
    parts: list[Part] = field(default_factory=list)
    threshold: float | None = LOD_THRESHOLD
    highest_slot: int | None = None
    bounds: Box | None = None
    skin_index: int | None = None


@dataclass(eq=False, kw_only=True)
class Palette:
    joints: list[int] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class MeshAsset(FlatFile):
    version: int = 2
    lods: list[Lod] = field(default_factory=list)
    palettes: list[Palette] = field(default_factory=list)
    bounds: Box | None = None
    radius: float = 0
    density: tuple[float, float] | None = (1, 1)


_SCHEMA = Schema("mesh.fbs", MeshAsset, Lod, Palette, Part, Stream, Attribute)
read_mesh = _SCHEMA.read
write_mesh = _SCHEMA.write


def build_mesh(
    layout: VertexLayout,
    arrays: Mapping[str, Array],
    triangles: Ints,
    *,
    material: bytes,
    joint_names: Sequence[str] = (),
    bounds: Sequence[float] | None = None,
) -> MeshAsset:
    """Build a mesh of one LOD and one part, with its hashes and, given joints, its skin markers.

    `arrays` holds each attribute of `layout` by name; colours, joints and weights are bytes.
    `bounds` is for a box wider than the vertices, such as one that covers their motion.
    """
    count = len(arrays["positions"])
    if count > _MOST_SHORT_INDEXED:
        raise ValueError(f"{count} vertices are too many for 16-bit indices")
    records = np.zeros(count, vertex_type(layout.attributes))
    for attribute in layout.attributes:
        records[attribute.name] = arrays[attribute.name]
    stream = Stream(
        layout_id=layout.id,
        vertex_count=count,
        vertices=records.tobytes(),
        attributes=layout.attributes,
        vertex_hash=0,
    )
    stream.vertex_hash = stream.expected_hash()

    axes = records["positions"].T.astype(np.float64, order="C")
    radius = np.sqrt(np.square(axes).sum(axis=0).max())
    if bounds is None:
        box = (*axes.min(axis=1).tolist(), *axes.max(axis=1).tolist())
    else:
        box = tuple(map(float, bounds))
        radius = max(radius, np.linalg.norm(np.abs(box).reshape(2, 3).max(axis=0)))
    indices = triangles.astype("<u2").tobytes()
    part = Part(
        streams=[stream], indices=indices, material=material, bounds=box, index_hash=h64(indices)
    )
    lod = Lod(parts=[part], bounds=box)
    mesh = MeshAsset(lods=[lod], bounds=box, radius=float(radius))
    if joint_names:
        mesh.palettes = [Palette(joints=[h32(name) for name in joint_names])]
        lod.highest_slot, lod.skin_index = len(joint_names) - 1, 0
    return mesh
