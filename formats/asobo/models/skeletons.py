"""Skel_Z, and the palettes with which a Skin_Z binds meshes to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.classes.motion import PALETTE_SLOTS
from hslview.formats.asobo.library import Library, affine, sane
from hslview.formats.asobo.models.meshes import MeshPiece
from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_hierarchy
from hslview.formats.reading import limits
from hslview.formats.scene import ROOT, Mesh, Node, Scene, Skin
from hslview.formats.support.arrays import Array, Floats

_KEEP_SLOT, _END_OF_PALETTE = 0xFFFFFFFF, 0xFFFFFFFE


@dataclass(eq=False)
class Skeleton:
    bones: Array  # as stored
    nodes: list[Node]  # with parents counted among the bones
    binds: Floats  # (bones, 4, 4) in model space
    by_name: dict[int, int]


def read_skeleton(library: Library, stored: StoredObject) -> Skeleton:
    bones = stored.fields()["bones"]
    limits.JOINTS.check(len(bones) + 1)
    if ((bones["parent"] < ROOT) | (bones["parent"] >= np.arange(len(bones)))).any():
        raise FormatError("a bone comes before its parent")
    binds = affine(bones["bind"], "bind matrices")
    if (np.abs(np.linalg.det(binds)) < 1e-18).any():
        raise FormatError("a bind matrix has no inverse")
    names = bones["name"].tolist()
    rest = {key: sane(bones[key], "bones") for key in ("translation", "rotation", "scale")}
    nodes = [
        Node(
            name=library.names.get(name, f"{name:08X}"),
            parent=int(bones["parent"][index]),
            **{key: values[index] for key, values in rest.items()},
        )
        for index, name in enumerate(names)
    ]
    check_hierarchy(nodes)
    return Skeleton(bones, nodes, binds, {name: index for index, name in enumerate(names)})


def add_joints(scene: Scene, skeleton: Skeleton) -> Skin:
    """Add the bones in model space, where every node that places the model can share them.

    The skin has one more slot than there are bones. It holds vertices that no bone moves.
    """
    first = len(scene.nodes)
    inverse_binds = sane(np.linalg.inv([*skeleton.binds, np.eye(4)]), "bind matrices")
    for node in skeleton.nodes:
        scene.nodes.append(
            replace(node, parent=ROOT if node.parent == ROOT else first + node.parent)
        )
    return Skin(
        joints=np.array([*range(first, len(scene.nodes)), ROOT]), inverse_binds=inverse_binds
    )


def palettes(records: list[Fields]) -> Iterator[list[int]]:
    """The bone names in effect for each vertex group of one mesh."""
    palette = [0] * PALETTE_SLOTS
    for record in records:
        for slot, name in enumerate(record["palette"].tolist()):
            if name == _END_OF_PALETTE:
                break
            if name != _KEEP_SLOT:
                palette[slot] = name
        yield list(palette)


def bound(piece: MeshPiece, palette: list[int], skeleton: Skeleton) -> tuple[Mesh, bool]:
    """Bind a piece to the skeleton. Return the mesh, and whether all its bones were found."""
    assert piece.slots is not None and piece.weights is not None
    still = len(skeleton.nodes)
    bone_of_slot = np.array([*(skeleton.by_name.get(name, still) for name in palette), still])
    joints = bone_of_slot[np.clip(piece.slots, -1, len(palette))]
    pulls = piece.weights > 0
    complete = not (pulls & (joints == still))[piece.mesh.used].any()
    weights = piece.weights.copy()
    loose = ~pulls.any(axis=1)
    weights[loose, 0], joints[loose, 0] = 1, still
    weights /= weights.sum(axis=1, keepdims=True)
    return replace(piece.mesh, joints=joints.astype(np.uint16), weights=weights), complete
