"""Mesh_Z: one mesh of the scene for each vertex group, which is one draw call of the game."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.classes.geometry import VERTEX_BY_STRIDE
from hslview.formats.asobo.library import NOT_SHOWN, Library, sane
from hslview.formats.errors import FormatError
from hslview.formats.geometry.vertices import compact
from hslview.formats.reading import limits
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Array, Floats, Ints

_LIST, _STRIP = 4, 5
_POSITIONS_ONLY = 12
_BONE_STEP = 6  # a vertex names palette slot n as the float 6n


@dataclass(eq=False, kw_only=True)
class MeshPiece:
    """Geometry with one material."""

    mesh: Mesh
    material: int  # the id of a Material_Z or MaterialAnim_Z, or 0
    two_sided: bool = False
    group: int = 0  # its place among the vertex groups, for a skin's palettes
    slots: Ints | None = None  # (n, 4) palette slots; they mean nothing without a skin
    weights: Floats | None = None
    pivots: Floats | None = None  # of billboards: (n, 3), the one that each vertex hangs from


@dataclass(eq=False)
class DecodedMesh:
    pieces: list[MeshPiece]
    materials: list[int]


def read_mesh(library: Library, stored: StoredObject) -> DecodedMesh:
    fields, name = stored.fields(), library.label(stored)
    shape = DecodedMesh([], fields["materials"].tolist())
    if fields.get("morphs", {}).get("targets"):
        library.note(NOT_SHOWN, "crash dents are left out", name)
    for number, group in enumerate(fields["groups"]):
        buffer = _vertex_buffer(fields, group)
        if buffer["stride"] == _POSITIONS_ONLY:
            library.note(
                NOT_SHOWN, "a group of bare positions is morph data and is not drawn", name
            )
            continue
        library.spend(limits.SCENE_TRIANGLES, group["triangle_count"])
        triangles = _triangles(fields, group, buffer["count"])
        if not len(triangles):
            continue
        rows, triangles = compact(triangles.astype(np.uint32), buffer["count"])
        vertices = buffer["vertices"][rows]
        library.spend(limits.SCENE_VERTICES, len(vertices))
        listed = 0 <= group["material"] < len(shape.materials)
        piece = MeshPiece(
            mesh=_mesh(name, vertices, triangles),
            material=shape.materials[group["material"]] if listed else 0,
            group=number,
        )
        if "bones" in vertices.dtype.names:
            piece.slots, piece.weights = _influences(vertices)
        shape.pieces.append(piece)
    return shape


def _vertex_buffer(fields: Fields, group: Fields) -> Fields:
    buffers = fields["vertex_buffers"]
    if group["vertex_buffer"] >= len(buffers):
        raise FormatError(f"a group draws vertex buffer {group['vertex_buffer']} of {len(buffers)}")
    buffer = buffers[group["vertex_buffer"]]
    if buffer["stride"] not in VERTEX_BY_STRIDE:
        raise FormatError(f"vertices of {buffer['stride']} bytes are not known")
    return buffer


def _triangles(fields: Fields, group: Fields, vertex_count: int) -> Ints:
    """Read a group's triangles, turning the file's clockwise faces counter-clockwise."""
    if group["primitive"] not in (_LIST, _STRIP):
        raise FormatError(f"primitive type {group['primitive']} is not known")
    count = group["triangle_count"]
    if not count:
        return np.empty((0, 3), np.intp)
    if group["primitive"] == _LIST:
        return _indices(fields, group, 3 * count, vertex_count).reshape(-1, 3)[:, [0, 2, 1]]
    strip = _indices(fields, group, count + 2, vertex_count)
    triangles = np.stack([strip[:-2], strip[2:], strip[1:-1]], axis=1)
    triangles[1::2] = triangles[1::2, ::-1]
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _indices(fields: Fields, group: Fields, count: int, vertex_count: int) -> Ints:
    if group["index_buffer"] < len(fields["index_buffers"]):
        stored = fields["index_buffers"][group["index_buffer"]]["indices"]
        indices = stored[group["first_index"] :][:count].astype(np.intp) + group["base_vertex"]
    else:
        first = group["first_vertex"]
        indices = np.arange(first, min(first + count, vertex_count))
    if len(indices) < count or indices.max() >= vertex_count:
        raise FormatError("a group draws past the end of its buffers")
    return indices


def _mesh(name: str, vertices: Array, triangles: Ints) -> Mesh:
    normals = vertices["normal"][:, 2::-1] * np.float32(2 / 255) - 1
    return Mesh(
        name=name,
        positions=sane(vertices["position"], "positions", np.float32),
        triangles=triangles,
        uv=sane(vertices["uv"], "UVs", np.float32),
        extra={"normal": normals / np.linalg.norm(normals, axis=1, keepdims=True)},
    )


def _influences(vertices: Array) -> tuple[Ints, Floats]:
    """Four slots and weights for each vertex. A bone of weight 0 can hold anything."""
    stored = np.maximum(sane(vertices["weights"], "weights", np.float32), 0)
    bones = sane(np.where(stored > 0, vertices["bones"], 0), "bones")
    padding = ((0, 0), (0, 4 - stored.shape[1]))
    return np.pad(np.rint(bones / _BONE_STEP).astype(np.int32), padding), np.pad(stored, padding)
