"""Primitives as meshes, each holding only the vertices that it draws."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.geometry.vertices import compact, settle_weights
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.formats.v79.gltf.accessors import Accessors, Rows
from hslview.formats.v79.gltf.shading.layers import MeshTraits, UnlitLayer
from hslview.formats.v79.gltf.shading.materials import GltfMaterial
from hslview.formats.v79.gltf.shading.slots import MappedTexture

NOT_TRIANGLES = Code(
    "not-triangles",
    Severity.WARNING,
    "A mesh has points or lines, or no whole triangle, and is not drawn.",
)
MISSING_UV = Code(
    "missing-uv", Severity.WARNING, "A textured mesh lacks the UV set that its texture reads."
)
DAMAGED_VERTICES = Code(
    "damaged-vertices",
    Severity.WARNING,
    "Some vertices or indices of a mesh are unusable, which costs at most their triangles.",
)
EXTRA_WEIGHTS = Code(
    "extra-weights",
    Severity.WARNING,
    "A mesh has over four weights a vertex; the largest four are kept.",
)

TRIANGLES, STRIP, FAN = 4, 5, 6


class Primitive:
    """Reads one primitive. `label` names it in findings: the first instance that draws it."""

    def __init__(
        self, fields: Fields, accessors: Accessors, findings: list[Finding], label: str
    ) -> None:
        self._fields = fields
        self._attributes = fields.child("attributes")
        self._accessors = accessors
        self._findings = findings
        self._label = label
        accessors.unpack(fields)
        self._count = accessors.count(self._attributes.whole("POSITION"))
        limits.MESH_VERTICES.check(self._count)
        self._rows: Rows = slice(None)
        self._read: dict[str, Floats] = {}
        self._drawn = self._indexed_triangles()

    def traits(self, material: GltfMaterial) -> MeshTraits:
        """Find what the material's layers depend on, and no more, so that they are shared."""
        coloured = faded = one_set = False
        if not len(self._drawn):
            return MeshTraits()
        if "COLOR_0" in self._attributes:
            short = self._colours() < 0.995
            coloured = material.emission.shows and bool(short[:, :3].any())
            faded = material.mode == "blend" and bool(short[:, 3].any())
        for slot in (material.lightmap.slot, material.occlusion):
            if slot.texture and (uv := self._uv(slot)) is not None:
                tiled = np.ptp(transform_points(slot.transform, uv), axis=0).max() > 1.01
                deformed = self._fields.array("targets") or "JOINTS_0" in self._attributes
                one_set = bool(tiled or deformed or slot.track)
        return MeshTraits(coloured, faded, one_set)

    def meshes(self, name: str, layers: Sequence[UnlitLayer], joint_count: int) -> list[Mesh]:
        """Build a mesh for each layer; none without a triangle. They share all but their looks."""
        if not len(self._drawn):
            message = (
                f"{self._fields.path} has points, lines or no whole triangle, and is not drawn"
            )
            self._findings.append(NOT_TRIANGLES(message, self._label))
            return []
        positions = self._unchecked(self._attributes, "POSITION", 3)
        shape = Mesh(name=name, positions=positions, triangles=self._drawn)
        if self._fields.array("targets"):
            shape.morphs = self._morphs(len(positions))
        if joint_count and "JOINTS_0" in self._attributes and "WEIGHTS_0" in self._attributes:
            self._findings += settle_weights(shape, *self._influences(), joint_count, self._label)
        meshes = [self._dressed(shape, layer) for layer in layers]
        if (lost := _unusable(positions)) is not None:
            kept = self._without(lost[self._drawn], "a position that is not finite")
            surface, *others = (with_triangles(each, kept) for each in meshes)
            meshes = [surface, *(replace(each, positions=surface.positions) for each in others)]
        return meshes

    def _dressed(self, shape: Mesh, layer: UnlitLayer) -> Mesh:
        mesh = replace(shape, uv=self._uv(layer.slot))
        if layer.lightmap:
            uv = self._uv(layer.light_slot)
            uv = np.zeros((len(mesh.positions), 2)) if uv is None else uv
            mesh.uv2 = transform_points(layer.light_slot.transform, uv).astype(np.float32)
        if "COLOR_0" in self._attributes:
            colours = self._colours()
            if layer.coloured:
                mesh.colours = colours
            elif layer.counts_alpha and colours[:, 3].min() < 1:
                mesh.colours = np.where(np.arange(4) < 3, np.float32(1), colours)
        return mesh

    def _indexed_triangles(self) -> Ints:
        """Read the triangles whose vertices exist, and note the rows that they use."""
        self._drawn = self._triangles()
        if len(self._drawn) and self._drawn.max() >= self._count:
            cause = f"vertex {self._drawn.max():,} of {self._count:,}"
            self._drawn = self._without(self._drawn >= self._count, cause)
        if len(self._drawn):
            self._rows, self._drawn = compact(self._drawn, self._count)
        return self._drawn

    def _without(self, corners: Bools, cause: str) -> Ints:
        """Return the triangles that have none of these corners."""
        lost = np.any(corners, axis=1)
        if lost.all():
            raise FormatError(f"every triangle is damaged: one uses {cause}")
        self._report(f"{lost.sum():,} of {len(lost):,} triangles use {cause}, and are left out")
        return self._drawn[~lost]

    def _report(self, damage: str) -> None:
        message = f"{damage}; mend the mesh and export it again"
        self._findings.append(DAMAGED_VERTICES(message, self._label))

    def _triangles(self) -> Ints:
        mode = self._fields.whole("mode", TRIANGLES)
        if mode not in (TRIANGLES, STRIP, FAN):
            return np.empty((0, 3), np.uint32)
        if "indices" in self._fields:
            indices = self._accessors.integers(self._fields.whole("indices"), 1)[:, 0]
        else:
            self._accessors.reserve(self._count)
            indices = np.arange(self._count, dtype=np.uint32)
        if mode == TRIANGLES or len(indices) < 3:
            return indices[: len(indices) // 3 * 3].reshape(-1, 3)
        self._accessors.reserve(3 * len(indices))
        triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
        if mode == FAN:
            triangles[:, 0] = indices[0]
        else:
            triangles[1::2, 1:] = triangles[1::2, :0:-1]
        return triangles

    def _accessor(self, holder: Fields, key: str) -> int:
        index = holder.whole(key)
        if (count := self._accessors.count(index)) != self._count:
            raise FormatError(f"{key} has {count:,} rows for {self._count:,} vertices")
        return index

    def _unchecked(self, holder: Fields, key: str, *widths: int, unit: bool = False) -> Floats:
        return self._accessors.unchecked(self._accessor(holder, key), widths, self._rows, unit=unit)

    def _floats(self, holder: Fields, key: str, *widths: int, unit: bool = False) -> Floats:
        """Read an attribute. A vertex whose value is not finite takes a neighbour's, or else 0."""
        values = self._unchecked(holder, key, *widths, unit=unit)
        if (lost := _unusable(values)) is None:
            return values
        values = np.where(lost[:, None], np.float32(0), values)
        for turn in (1, 2):
            beside = np.roll(self._drawn, turn, axis=1)
            helped = lost[self._drawn] & ~lost[beside]
            values[self._drawn[helped]] = values[beside[helped]]
        self._report(f"{key} is not finite at {lost.sum():,} vertices, which copy a neighbour's")
        return values

    def _uv(self, slot: MappedTexture) -> Floats | None:
        key = f"TEXCOORD_{slot.uv_set}"
        if key not in self._attributes:
            if slot.texture:
                message = f"{self._fields.path} has no {key}, which its texture reads"
                self._findings.append(MISSING_UV(message, self._label))
            key = "TEXCOORD_0"
        if key in self._attributes and key not in self._read:
            uv = self._floats(self._attributes, key, 2, 3, 4)
            if uv.shape[1] > 2:
                self._report(f"{key} has {uv.shape[1]} numbers a vertex, of which two are used")
            self._read[key] = np.ascontiguousarray(uv[:, :2])
        return self._read.get(key)

    def _colours(self) -> Floats:
        if "COLOR_0" not in self._read:
            colours = self._floats(self._attributes, "COLOR_0", 4, 3, unit=True)
            if colours.shape[1] == 3:
                colours = np.column_stack([colours, np.ones(len(colours), np.float32)])
            self._read["COLOR_0"] = colours
        return self._read["COLOR_0"]

    def _morphs(self, vertex_count: int) -> Floats:
        limits.MORPH_TARGETS.check(len(self._fields.array("targets")))
        targets = self._fields.items("targets")
        self._accessors.reserve(len(targets) * vertex_count * 3)
        morphs = np.zeros((len(targets), vertex_count, 3), np.float32)
        for offsets, target in zip(morphs, targets, strict=True):
            if "POSITION" in target:
                offsets[:] = self._floats(target, "POSITION", 3)
        return morphs

    def _influences(self) -> tuple[Ints, Floats]:
        joint_sets: list[Ints] = []
        weight_sets: list[Floats] = []
        while f"WEIGHTS_{(number := len(joint_sets))}" in self._attributes:
            index = self._accessor(self._attributes, f"JOINTS_{number}")
            joint_sets.append(self._accessors.integers(index, 4, self._rows))
            weight_sets.append(self._floats(self._attributes, f"WEIGHTS_{number}", 4, unit=True))
        if len(joint_sets) == 1:
            return joint_sets[0], weight_sets[0]
        joints, weights = np.hstack(joint_sets), np.hstack(weight_sets)
        if (weights > 0).sum(axis=1).max() > 4:
            message = "some vertices have more than four weights; the largest four are kept"
            self._findings.append(EXTRA_WEIGHTS(message, self._label))
        largest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        return np.take_along_axis(joints, largest, 1), np.take_along_axis(weights, largest, 1)


def _unusable(values: Floats) -> Bools | None:
    """Mark the rows with a number that is not finite or far too large. None if there are none."""
    if -limits.LARGEST <= float(values.min()) <= float(values.max()) <= limits.LARGEST:
        return None
    return np.asarray(~(np.abs(values) <= limits.LARGEST).all(axis=1))
