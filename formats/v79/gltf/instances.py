"""What each node draws: its primitives, with their skin and morph weights."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.errors import FormatError
from hslview.formats.findings import MISSING_ASSET, Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.meshes import inner_faces_first
from hslview.formats.geometry.vertices import with_still_slot
from hslview.formats.material import ALPHA_BLEND, Material
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Instance, Mesh, Node, Skin
from hslview.formats.support.arrays import Floats
from hslview.formats.v79.gltf.accessors import Accessors
from hslview.formats.v79.gltf.document import MissingFileError
from hslview.formats.v79.gltf.meshes import Primitive
from hslview.formats.v79.gltf.nodes import SceneNodes
from hslview.formats.v79.gltf.shading.layers import LayerMaker, MeshTraits, UnlitLayer
from hslview.formats.v79.gltf.shading.materials import GltfMaterial, MaterialReader

WEIGHTS_WITHOUT_SKIN = Code(
    "weights-without-skin",
    Severity.WARNING,
    "A mesh has joint weights but its node has no skin, so it is drawn unskinned.",
)

_GEOMETRY = ("attributes", "indices", "mode", "targets", "extensions")


class NodeInstancer:
    """Makes an Instance for each primitive of each node in the default scene."""

    def __init__(
        self,
        accessors: Accessors,
        nodes: SceneNodes,
        materials: MaterialReader,
        findings: list[Finding],
    ) -> None:
        self.origins: dict[Instance, int] = {}  # the node that each came from
        self._root = accessors.document.root
        self._accessors = accessors
        self._hierarchy = nodes
        self._findings = findings
        self._materials = materials
        self._layers = LayerMaker(findings)
        self._culling = cache(_culling)
        self._parts: dict[tuple[int, int], list[tuple[Mesh, UnlitLayer]]] = {}
        self._meshes: dict[Hashable, list[Mesh]] = {}
        self._traits: dict[Hashable, MeshTraits] = {}
        self._skins: dict[int, tuple[Skin, Skin]] = {}

    def read(self, morph_weights: dict[int, Track]) -> list[Instance]:
        instances = []
        for index, node in self._hierarchy.shown:
            if "mesh" in node:
                with skipping_damage(
                    self._findings, f"the mesh of {node.path}", node.name("") or None
                ):
                    instances += self._of_node(index, node, morph_weights.get(index))
        self._layers.report_glass()
        return instances

    def _of_node(self, index: int, node: Fields, weights: Track | None) -> list[Instance]:
        number = node.whole("mesh")
        fields = self._root.item("meshes", number)
        name = node.name(fields.name(f"mesh {number}"))
        skin = with_still = None
        if "skin" in node:
            with skipping_damage(self._findings, f"the skin of {node.path}", name):
                skin, with_still = self._skin(node.whole("skin"))
        parts = self._parts_of(number, name, len(skin.joints) if skin else 0)
        instances: list[Instance] = []
        for place in self._copies(index, node):
            for mesh, layer in parts:
                instance = Instance(
                    name=name,
                    mesh=mesh,
                    material=layer.material,
                    node=place,
                    uv_track=layer.slot.track,
                    tint_track=layer.tint,
                    lightmap=layer.lightmap,
                    glow=layer.glow,
                    solid=False if layer.glow else None,
                )
                self.origins[instance] = index
                if skin and mesh.joints is not None:
                    instance.skin = with_still if mesh.joints.max() == len(skin.joints) else skin
                    instance.node = ROOT  # glTF places a skinned mesh by its joints alone
                if layer.glow:
                    instance.morph_weights = instances[-1].morph_weights
                elif mesh.morphs is not None:
                    holder = node if "weights" in node else fields
                    instance.morph_weights = self._morph_weights(
                        holder, len(mesh.morphs), weights, name
                    )
                instances.append(instance)
        return instances

    def _parts_of(self, number: int, label: str, joint_count: int) -> list[tuple[Mesh, UnlitLayer]]:
        if (number, joint_count) not in self._parts:
            parts = self._parts[number, joint_count] = []
            fields = self._root.item("meshes", number)
            for part in range(len(fields.array("primitives"))):
                with self._skipping(f"{fields.path}.primitives[{part}]", label):
                    primitive = fields.item("primitives", part)
                    parts += self._drawings(primitive, fields.name(label), joint_count, label)
        return self._parts[number, joint_count]

    @contextmanager
    def _skipping(self, part: str, label: str) -> Iterator[None]:
        """Skip a damaged primitive. A missing buffer is reported once, not for each mesh in it."""
        with skipping_damage(self._findings, part, label):
            try:
                yield
            except MissingFileError as error:
                self._findings.append(MISSING_ASSET(f"the buffer {error}"))

    def _drawings(
        self, primitive: Fields, name: str, joint_count: int, label: str
    ) -> list[tuple[Mesh, UnlitLayer]]:
        """Read a primitive's geometry, once however many materials an exporter repeats it for."""
        reader = cache(lambda: Primitive(primitive, self._accessors, self._findings, label))
        geometry = repr([primitive.raw.get(key) for key in _GEOMETRY])
        material = self._materials.of(primitive)
        if (geometry, material) not in self._traits:
            self._traits[geometry, material] = (
                reader().traits(material) if _depends_on_mesh(material) else MeshTraits()
            )
        layers = self._layers.of(material, self._traits[geometry, material])
        key = (geometry, joint_count, *(layer.demands for layer in layers))
        if key not in self._meshes:
            self._meshes[key] = reader().meshes(name, layers, joint_count)
            weighted = "WEIGHTS_0" in primitive.child("attributes")
            if weighted and not joint_count and self._root.array("skins"):
                message = "it has joint weights but its node has no skin, so it is drawn unskinned"
                self._findings.append(WEIGHTS_WITHOUT_SKIN(message, label))
        drawings = list(zip(self._meshes[key], layers, strict=False))
        return self._with_sides_in_order(drawings) if drawings else []

    def _with_sides_in_order(
        self, drawings: list[tuple[Mesh, UnlitLayer]]
    ) -> list[tuple[Mesh, UnlitLayer]]:
        """Have a closed, double-sided, blended mesh draw its far side first, from wherever seen."""
        mesh, layer = drawings[0]
        material = layer.material
        # In a mesh of one colour, the order makes no difference.
        varies = material.texture or layer.lightmap or mesh.colours is not None
        if material.state.blend != ALPHA_BLEND or material.state.cull or not varies:
            return drawings
        if (triangles := inner_faces_first(mesh)) is None:
            return drawings
        return [
            (
                replace(mesh, triangles=triangles),
                replace(layer, material=self._culling(layer.material)),
            )
            for mesh, layer in drawings
        ]

    def _skin(self, number: int) -> tuple[Skin, Skin]:
        """Read a skin, and a copy with one more, still slot for vertices that have no weight."""
        if number not in self._skins:
            fields = self._root.item("skins", number)
            limits.JOINTS.check(len(fields.array("joints")))
            joints = [self._hierarchy.index_of.get(joint) for joint in fields.wholes("joints")]
            if not joints or None in joints:
                raise fields.error("joints", "is empty, or names a node that is missing or damaged")
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in fields:
                stored = self._accessors.floats(
                    fields.whole("inverseBindMatrices"), (16,), slice(len(joints))
                )
                if len(stored) < len(joints):
                    raise fields.error("inverseBindMatrices", "has fewer matrices than joints")
                binds[:, :3] = stored.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            skin = Skin(joints=np.array(joints), inverse_binds=binds)
            self._skins[number] = skin, with_still_slot(skin)
        return self._skins[number]

    def _morph_weights(
        self, holder: Fields, count: int, animated: Track | None, name: str
    ) -> Track:
        weights: Floats = np.zeros(count)
        with skipping_damage(self._findings, f"the morph weights of {holder.path}", name):
            if animated is None:
                weights = holder.numbers("weights", weights)
            elif animated.values.shape[1] == count:
                return animated
            else:
                raise FormatError(
                    f"a clip has {animated.values.shape[1]} weights for {count} targets"
                )
        return Track(times=np.zeros(1), values=weights[None], loop=0)

    def _copies(self, index: int, node: Fields) -> range:
        """The nodes to draw on: this one, or a new child for each EXT_mesh_gpu_instancing row."""
        count = copy_count(self._accessors, node)
        if not count:
            return range(index, index + 1)
        limits.NODES.check(len(self._hierarchy.nodes) + count)
        attributes = _instancing(node)
        copies = [Node(name=node.name(""), parent=index) for _ in range(count)]
        for part, width in (("translation", 3), ("rotation", 4), ("scale", 3)):
            if part.upper() in attributes:
                rows = self._accessors.floats(attributes.whole(part.upper()), (width,))
                if len(rows) != count:
                    raise attributes.error(part.upper(), f"has {len(rows)} rows, not {count}")
                for copy, row in zip(copies, rows.astype(np.float64), strict=True):
                    setattr(copy, part, row)
        self._hierarchy.nodes += copies
        return range(len(self._hierarchy.nodes) - count, len(self._hierarchy.nodes))


def _depends_on_mesh(material: GltfMaterial) -> bool:
    baked = material.lightmap.slot.texture or material.occlusion.texture
    return bool(baked or material.emission.shows or material.mode == "blend")


def _culling(material: Material) -> Material:
    return replace(material, state=replace(material.state, cull=True))


def copy_count(accessors: Accessors, node: Fields) -> int:
    """Count a node's EXT_mesh_gpu_instancing rows."""
    if "extensions" not in node:
        return 0
    attributes = _instancing(node)
    return max((accessors.count(attributes.whole(key)) for key in attributes.raw), default=0)


def _instancing(node: Fields) -> Fields:
    return node.child("extensions").child("EXT_mesh_gpu_instancing").child("attributes")
