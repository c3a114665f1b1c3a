"""Models, skins, skeletons and joint clips, as their files store them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.scene import ROOT, Node
from hslview.formats.support.arrays import Array, Buffer, Floats
from hslview.formats.v79.opa import heuristics
from hslview.formats.v79.opa.container import OpaReader, Reference

RIGID = np.dtype([("position", "<f4", 3)])
SKINNED = np.dtype([("position", "<f4", 3), ("weights", "<f2", 4), ("joints", "u1", 4)])
# The normal and the tangent are octahedral. UVs have their origin at the bottom left.
ATTRIBUTES = np.dtype(
    [
        ("normal", "<i2", 2),
        ("tangent", "<i2", 2),
        ("colour", "u1", 4),
        ("uv", "<f2", 2),
        ("uv2", "<f2", 2),
    ]
)


class Submesh(NamedTuple):
    base_vertex: int  # added to every index
    first_index: int
    index_count: int
    material: int


class MeshPlacement(NamedTuple):
    node: int
    mesh: int
    atlas_cell: int = 0


@dataclass(eq=False, kw_only=True)
class StoredMesh:
    submeshes: list[Submesh]
    vertices: Array  # RIGID or SKINNED
    attributes: Array  # ATTRIBUTES
    indices: Array


@dataclass(eq=False, kw_only=True)
class Model:
    nodes: list[Node] = field(default_factory=list)
    materials: list[Reference] = field(default_factory=list)
    meshes: list[StoredMesh] = field(default_factory=list)
    placements: list[MeshPlacement] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class SkinnedModel:
    materials: list[Reference]
    mesh: StoredMesh
    joints: list[str]
    inverse_binds: Floats  # (joints, 4, 4)


@dataclass(eq=False, kw_only=True)
class JointClip:
    joints: list[str]
    matrices: Floats  # (frames, joints, 4, 4), each relative to the joint's parent


def submesh_filler(version: int) -> int:
    """The bytes after a submesh's four words: unknown words, a box and a flag."""
    return 25 + (16 if version >= 0x409 else 8 if version >= 0x407 else 0)


def placement_words(version: int) -> int:
    return 11 if version >= 0x409 else 5 if version >= 0x407 else 2


def mesh_filler(version: int) -> int:
    return 2 if version >= 0x404 else 0


def read_model(reader: OpaReader) -> Model:
    version = reader.preamble(first_string_after=0)
    if reader.string() != "MeshData":
        raise reader.error("it is not a model: MeshData is expected here")
    model = Model()
    for index in reader.items(56, limits.NODES):
        reader.take(8)
        model.nodes.append(_node(index, reader.string(), reader.i32(), reader.floats("a node", 10)))
    model.materials = [reader.reference() for _ in reader.items(1, limits.INSTANCES)]
    model.meshes = [_mesh(reader, version, RIGID) for _ in reader.items(64, limits.INSTANCES)]
    if reader.remaining >= 4:
        words = placement_words(version)
        rows = reader.array("<u4", len(reader.items(4 * words, limits.INSTANCES)), words).tolist()
        model.placements = [MeshPlacement(*row[:2], *row[4:5]) for row in rows]
    return model


def _node(index: int, name: str, parent: int, pose: Floats) -> Node:
    """Make a node from a stored pose: a translation, a rotation as w x y z, and a scale."""
    pose = pose.astype(np.float64)
    return Node(
        name=name,
        parent=parent if 0 <= parent < index else ROOT,
        translation=pose[:3],
        rotation=pose[[4, 5, 6, 3]],
        scale=pose[7:],
    )


def _mesh(reader: OpaReader, version: int, layout: np.dtype[np.void]) -> StoredMesh:
    position_format, attribute_format = reader.string(), reader.string()
    if reader.u32():
        raise reader.error("a mesh has a list of unknown items, which cannot be skipped")
    filler = submesh_filler(version)
    listed = reader.items(16 + filler, limits.INSTANCES)
    submeshes = [Submesh(*reader.unpack(f"4I{filler}x")) for _ in listed]
    (vertex_count,) = reader.unpack("24xI")
    known = position_format == ("SkinnedPos" if layout is SKINNED else "RigidPos")
    vertices = _stream(reader.blob(), layout, 0 if known else vertex_count)
    attributes = _stream(
        reader.blob(), ATTRIBUTES, 0 if attribute_format == "StdData" else vertex_count
    )
    index_count, index_type, index_bytes = reader.u32(), reader.string(), reader.blob()
    wide = index_type != "kUnsignedShort" and len(index_bytes) == 4 * index_count
    reader.take(min(mesh_filler(version), reader.remaining))
    indices = _stream(index_bytes, np.dtype("<u4" if wide else "<u2"), 0)
    return StoredMesh(
        submeshes=submeshes, vertices=vertices, attributes=attributes, indices=indices
    )


def _stream(data: Buffer, layout: np.dtype[np.generic], count: int) -> Array:
    """View a vertex stream. With a `count`, its format is unknown but starts like `layout`."""
    stride = len(data) // count if count else layout.itemsize
    if stride < layout.itemsize:
        return np.empty(0, layout)
    return np.ndarray(len(data) // stride, layout, data, strides=(stride,))


def read_skinned_model(reader: OpaReader) -> SkinnedModel:
    version = reader.preamble()
    materials = heuristics.skip_to_skinned_mesh(reader)
    mesh = _mesh(reader, version, SKINNED)
    after_mesh = reader.offset
    try:
        joints = reader.strings()
        reader.take(8 * reader.count(8))
        if reader.count(64) != len(joints):
            raise reader.error("there is not one inverse bind matrix for each joint")
    except FormatError:
        reader.seek(after_mesh)
        joints = heuristics.skip_to_inverse_binds(reader)
    limits.JOINTS.check(len(joints))
    binds = _matrices(reader.floats("an inverse bind matrix", len(joints), 16))
    return SkinnedModel(materials=materials, mesh=mesh, joints=joints, inverse_binds=binds)


def read_skeleton(reader: OpaReader) -> list[Node]:
    """Read a skeleton's joints, in their bind pose."""
    reader.preamble()
    reader.take(8 * reader.count(8))
    names = reader.strings()
    parents = reader.array("<i4", reader.count(4)).tolist()
    poses = reader.floats("a bind pose", reader.count(40), 10)
    if not len(names) == len(parents) == len(poses):
        raise reader.error(
            f"it has {len(names)} names, {len(parents)} parents and {len(poses)} poses"
        )
    return [_node(i, *joint) for i, joint in enumerate(zip(names, parents, poses, strict=True))]


def read_joint_clip(reader: OpaReader) -> JointClip:
    reader.preamble(first_string_after=4)
    joints = reader.strings()
    if not joints:
        raise reader.error("it has no joints")
    heuristics.skip_to_joint_track(reader, 16 * len(joints))
    frames = reader.track(16 * len(joints))
    return JointClip(joints=joints, matrices=_matrices(frames.reshape(len(frames), -1, 16)))


def _matrices(stored: Floats) -> Floats:
    """Make affine 4×4 matrices from 16 numbers each, stored column by column."""
    matrices = stored.reshape(*stored.shape[:-1], 4, 4).swapaxes(-1, -2).copy()
    matrices[..., 3, :] = (0, 0, 0, 1)
    return matrices
