"""Writes the files of an OPA home, for the demo and for tests.

Unknown fields are zero and undecoded parts are made up, so a headset would not load them.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hslview.formats.codecs import ktx
from hslview.formats.geometry.transforms import decompose
from hslview.formats.scene import Mesh, Node
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.texture import Texture
from hslview.formats.v79.opa import container, records
from hslview.formats.v79.opa.container import NEWEST_VERSION, Reference, string_record
from hslview.formats.v79.opa.material_text import FLAGS, MaterialText
from hslview.formats.v79.opa.records import JointClip, Model, SkinnedModel, StoredMesh, Submesh

_HEADER = struct.pack("<4s12xI28x", container.MAGIC, container.HEADER_BYTES)
_FIELD_TAG = b"\x01"


def stored_mesh(parts: Sequence[tuple[Mesh, int]], *, vat: bool = False) -> StoredMesh:
    """Join (mesh, material number) pairs as submeshes. With `vat`, `uv2` holds columns."""
    submeshes: list[Submesh] = []
    base_vertex = first_index = 0
    for mesh, material in parts:
        if len(mesh.positions) > 1 << 16:
            raise ValueError(f"{mesh.name} has too many vertices for 16-bit indices")
        submeshes.append(Submesh(base_vertex, first_index, mesh.triangles.size, material))
        base_vertex += len(mesh.positions)
        first_index += mesh.triangles.size
    return StoredMesh(
        submeshes=submeshes,
        vertices=np.concatenate([_vertices(mesh) for mesh, _ in parts]),
        attributes=np.concatenate([_attributes(mesh, vat) for mesh, _ in parts]),
        indices=np.concatenate([mesh.triangles.ravel() for mesh, _ in parts]).astype("<u2"),
    )


def _vertices(mesh: Mesh) -> Array:
    rows = np.zeros(len(mesh.positions), records.RIGID if mesh.joints is None else records.SKINNED)
    rows["position"] = mesh.positions
    if mesh.joints is not None:
        rows["joints"], rows["weights"] = mesh.joints, mesh.weights
    return rows


def _attributes(mesh: Mesh, vat: bool) -> Array:
    rows = np.zeros(len(mesh.positions), records.ATTRIBUTES)
    rows["colour"] = 255 if mesh.colours is None else np.rint(mesh.colours.clip(0, 1) * 255)
    if mesh.uv is not None:
        rows["uv"] = mesh.uv * (1, -1) + (0, 1)
    if mesh.uv2 is not None:
        rows["uv2"] = mesh.uv2 if vat else mesh.uv2 * (1, -1) + (0, 1)
    return rows


def write_model(model: Model, version: int = NEWEST_VERSION) -> bytes:
    """Write an `X.fbx.opa`. Atlas cells need version 0x407 or later."""
    words = records.placement_words(version)
    placements = [
        (node, mesh, 0, 0, cell, *[0] * 6)[:words] for node, mesh, cell in model.placements
    ]
    return _file(
        version,
        string_record("MeshData"),
        _list(
            bytes(8) + string_record(n.name) + struct.pack("<i", n.parent) + _pose(n)
            for n in model.nodes
        ),
        _list(map(_reference, model.materials)),
        _list(_mesh(mesh, version) for mesh in model.meshes),
        _list(struct.pack(f"<{words}I", *placement) for placement in placements),
    )


def write_skinned_model(model: SkinnedModel, version: int = NEWEST_VERSION) -> bytes:
    """Write an `X.fbx.NAME.skin.opa`."""
    return _file(
        version,
        _list(map(_reference, model.materials)),
        _mesh(model.mesh, version),
        _list(map(string_record, model.joints)),
        _ids(len(model.joints)),
        _list(_floats(matrix.T) for matrix in model.inverse_binds),
    )


def write_skeleton(joints: Sequence[Node], version: int = NEWEST_VERSION) -> bytes:
    """Write an `X.skel.opa`."""
    return _file(
        version,
        _ids(len(joints)),
        _list(string_record(joint.name) for joint in joints),
        _list(struct.pack("<i", joint.parent) for joint in joints),
        _list(map(_pose, joints)),
    )


def write_joint_clip(clip: JointClip, version: int = NEWEST_VERSION) -> bytes:
    """Write an `X.anim.opa`, which goes beside the skeleton of that name."""
    return _file(
        version,
        _list(map(string_record, clip.joints)),
        _ids(len(clip.joints)),
        _list([_track("Transform", clip.matrices.swapaxes(-1, -2))]),
    )


def write_tracks(
    targets: Mapping[str, Mapping[str, Floats]],
    version: int = NEWEST_VERSION,
    frame_rate: float | None = None,
) -> bytes:
    """Write an `X.fbx.sanim.opa` or `.mat.sanim.opa` from (frames, width) by node and channel.

    Rotations are given as x y z w, as everywhere in the scene model.
    """
    rate = b"" if frame_rate is None else string_record("FrameRate") + struct.pack("<f", frame_rate)
    written = (
        string_record(target) + _list(_track(name, frames) for name, frames in channels.items())
        for target, channels in targets.items()
    )
    return _file(version, rate, _list(written))


def write_texture(texture: Texture) -> bytes:
    """Write an `X.png.opa`; or a `t_X_vatdata.exr.opa`, of RGBA32F with a row for each frame."""
    return _HEADER + ktx.write(texture)


def write_asset(asset_id: int) -> bytes:
    """Write an `X.png.asset`, through which a material finds `X.png.opa` by id."""
    return f"AssetId: {asset_id}\n".encode()


def write_material(material: MaterialText) -> bytes:
    """Write an `X.mat.txt`, which a model names as `X.mat.asset`."""
    lines = [f"Shader: {material.shader or 'ShellEnv'}"]
    lines += [f"{flag}: {str(flag in material.flags).lower()}" for flag in FLAGS]
    lines.append("Uniforms:")
    for name, numbers in material.uniforms.items():
        lines += [f"  - Name: {name}", f"    Value: {[float(number) for number in numbers]}"]
    lines.append("Textures:")
    for name, reference in material.textures.items():
        lines += [f"  - Name: {name}", f"    Id: {reference.id}"]
        lines += [f"    Path: {reference.path}"] if reference.path else []
    return "".join(f"{line}\n" for line in lines).encode()


def _file(version: int, *parts: bytes) -> bytes:
    second_word = _u32(1) if version >= container.SECOND_WORD_FROM else b""
    return b"".join([_HEADER, _u32(version), second_word, *parts])


def _u32(number: int) -> bytes:
    return struct.pack("<I", number)


def _list(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return _u32(len(listed)) + b"".join(listed)


def _ids(count: int) -> bytes:
    return _u32(count) + bytes(8 * count)


def _blob(values: Array) -> bytes:
    return _u32(values.nbytes) + values.tobytes()


def _floats(values: Floats) -> bytes:
    return np.asarray(values, "<f4").tobytes()


def _pose(node: Node) -> bytes:
    parts = (node.translation, node.rotation, node.scale)
    translation, rotation, scale = parts if node.matrix is None else decompose(node.matrix)
    return _floats(np.concatenate([translation, np.roll(rotation, 1), scale]))


def _reference(reference: Reference) -> bytes:
    return b"".join(
        [
            _FIELD_TAG + string_record("Id") + struct.pack("<Q", reference.id),
            _FIELD_TAG + string_record("Path") + string_record(reference.path),
            bytes([container.END_OF_REFERENCE]),
        ]
    )


def _track(channel: str, frames: Floats) -> bytes:
    values = np.roll(frames, 1, axis=1) if channel == "Rotation" else frames
    return (
        string_record(channel)
        + struct.pack("<3I", 0, len(frames) - 1, frames.size)
        + _floats(values)
    )


def _mesh(mesh: StoredMesh, version: int) -> bytes:
    filler = records.submesh_filler(version)
    return b"".join(
        [
            string_record("SkinnedPos" if mesh.vertices.dtype == records.SKINNED else "RigidPos"),
            string_record("StdData"),
            _u32(0),
            _list(struct.pack(f"<4I{filler}x", *submesh) for submesh in mesh.submeshes),
            struct.pack("<24xI", len(mesh.vertices)),
            _blob(mesh.vertices),
            _blob(mesh.attributes),
            _u32(len(mesh.indices)),
            string_record("kUnsignedShort" if mesh.indices.itemsize == 2 else "kUnsignedInt"),
            _blob(mesh.indices),
            bytes(records.mesh_filler(version)),
        ]
    )
