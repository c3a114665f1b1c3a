"""Primitives as meshes, each holding only the vertices that it draws."""

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.vertices import compact, settle_weights
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.v79.gltf.accessors import Accessors, Rows
from hslview.formats.v79.gltf.materials import GltfMaterial

NOT_TRIANGLES = Code(
    "not-triangles",
    Severity.WARNING,
    "A mesh has points or lines, or no whole triangle, and is not drawn.",
)
MISSING_UV = Code(
    "missing-uv", Severity.WARNING, "A textured mesh lacks the UV set that its texture reads."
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
        self._rows: Rows = slice(None)

    def mesh(self, name: str, shading: GltfMaterial, joint_count: int) -> Mesh | None:
        """Build the mesh, or None if it has no triangle. `joint_count` is 0 without a skin."""
        limits.MESH_VERTICES.check(self._count)
        triangles = self._triangles()
        if not len(triangles):
            message = (
                f"{self._fields.path} has points, lines or no whole triangle, and is not drawn"
            )
            self._findings.append(NOT_TRIANGLES(message, self._label))
            return None
        self._rows, triangles = compact(triangles, self._count)
        mesh = Mesh(
            name=name, positions=self._floats(self._attributes, "POSITION", 3), triangles=triangles
        )
        mesh.uv = self._uv(shading)
        if shading.vertex_colours and "COLOR_0" in self._attributes:
            mesh.colours = self._colours()
        if self._fields.array("targets"):
            mesh.morphs = self._morphs(len(mesh.positions))
        if joint_count and "JOINTS_0" in self._attributes and "WEIGHTS_0" in self._attributes:
            self._findings += settle_weights(mesh, *self._influences(), joint_count, self._label)
        return mesh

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

    def _floats(self, holder: Fields, key: str, *widths: int, unit: bool = False) -> Floats:
        return self._accessors.floats(self._accessor(holder, key), widths, self._rows, unit=unit)

    def _uv(self, shading: GltfMaterial) -> Floats | None:
        wanted = f"TEXCOORD_{shading.uv_set}"
        if shading.material.texture and wanted not in self._attributes:
            message = f"{self._fields.path} has no {wanted}, which its texture reads"
            self._findings.append(MISSING_UV(message, self._label))
        for key in (wanted, "TEXCOORD_0"):
            if key in self._attributes:
                return self._floats(self._attributes, key, 2)
        return None

    def _colours(self) -> Floats:
        colours = self._floats(self._attributes, "COLOR_0", 4, 3, unit=True)
        if colours.shape[1] == 3:
            return np.column_stack([colours, np.ones(len(colours), np.float32)])
        return colours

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
