"""Each submesh of each placed mesh or skin, as an instance of the scene model."""

from dataclasses import replace

import numpy as np

from hslview.formats.codecs.images import decode
from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Code, Severity, skipping_damage
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.geometry.vertices import compact, settle_weights, with_still_slot
from hslview.formats.reading import limits
from hslview.formats.reading.archive_files import fold
from hslview.formats.scene import ROOT, Instance, Mesh, Scene, Skin, Vat
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.formats.v79.opa import heuristics
from hslview.formats.v79.opa.container import Reference
from hslview.formats.v79.opa.entries import VAT, Entries
from hslview.formats.v79.opa.materials import OpaMaterial, OpaMaterials
from hslview.formats.v79.opa.motion import OpaSkeletons, Tracks
from hslview.formats.v79.opa.records import MeshPlacement, Model, SkinnedModel, StoredMesh, Submesh

NO_SKELETON = Code(
    "no-skeleton",
    Severity.WARNING,
    "No skeleton has the joints of an OPA skin, so it is drawn as stored.",
)


def placements_of(model: Model) -> list[MeshPlacement]:
    """List where a model places its meshes. If it lists none, mesh i is on node i."""
    return model.placements or [MeshPlacement(index, index) for index in range(len(model.meshes))]


def check_declared_size(models: list[Model], skins: list[SkinnedModel]) -> None:
    """Refuse a home by what it says that it draws, before any of it is built."""
    sizes = [_size(skin.mesh) for skin in skins]
    for model in models:
        of_mesh = [_size(mesh) for mesh in model.meshes]
        sizes += [of_mesh[each.mesh] for each in placements_of(model) if each.mesh < len(of_mesh)]
    limits.INSTANCES.check(sum(submeshes for submeshes, _ in sizes))
    limits.SCENE_TRIANGLES.check(sum(triangles for _, triangles in sizes))


def _size(mesh: StoredMesh) -> tuple[int, int]:
    return len(mesh.submeshes), sum(
        min(part.index_count, len(mesh.indices)) // 3 for part in mesh.submeshes
    )


class InstanceBuilder:
    """Adds the instances of models and skins to a scene."""

    def __init__(
        self, entries: Entries, scene: Scene, materials: OpaMaterials, tracks: Tracks
    ) -> None:
        self._entries = entries
        self._scene = scene
        self._materials = materials
        self._tracks = tracks
        self._vat_files: dict[str, list[str]] = {}
        for name in entries.of_kind(VAT):
            self._vat_files.setdefault(heuristics.vat_key(name), []).append(name)

    def add_model(self, entry: str, model: Model, first_node: int) -> None:
        placements = placements_of(model)
        side = heuristics.atlas_side([placement.atlas_cell for placement in placements])
        vat = self._vat(entry)
        parts: dict[int, list[tuple[Mesh, OpaMaterial]]] = {}
        for node, number, cell in placements:
            target = model.nodes[node].name if node < len(model.nodes) else None
            name = target or f"{heuristics.link_key(entry)} mesh {number}"
            if number >= len(model.meshes):
                message = f"{entry}: mesh {number} is placed but does not exist; it is left out"
                self._scene.findings.append(DAMAGED_ASSET(message, name))
                continue
            if number not in parts:
                parts[number] = self._parts(
                    entry, name, model.meshes[number], model.materials, vat=vat
                )
            self._scene.instances += [
                Instance(
                    name=name,
                    mesh=mesh,
                    material=self._materials.in_cell(shading.material, cell, side),
                    node=ROOT if target is None else first_node + node,
                    vat=vat,
                    lightmap=shading.lightmap,
                    uv_track=self._tracks.uv.get(target) if target else None,
                    tint_track=self._tracks.tint.get(target) if target else None,
                )
                for mesh, shading in parts[number]
            ]

    def add_skin(self, entry: str, model: SkinnedModel, skeletons: OpaSkeletons) -> None:
        name = heuristics.skin_name(entry) or entry
        joints = np.array(skeletons.nodes_of(model.joints), np.intp)
        if (joints == ROOT).all():
            self._scene.findings.append(NO_SKELETON(f"{entry}: no skeleton has its joints", name))
        skin = Skin(joints=joints, inverse_binds=model.inverse_binds.astype(np.float64))
        with_still = with_still_slot(skin)
        tint = self._tracks.tint_in_any_case.get(fold(name))
        for mesh, shading in self._parts(entry, name, model.mesh, model.materials, joints=joints):
            instance = Instance(
                name=name,
                mesh=mesh,
                material=shading.material,
                lightmap=shading.lightmap,
                tint_track=tint,
            )
            if mesh.joints is not None:
                instance.skin = with_still if mesh.joints.max() == len(joints) else skin
            self._scene.instances.append(instance)

    def _vat(self, entry: str) -> Vat | None:
        names = self._vat_files.get(heuristics.vat_key(entry), [])
        name = self._entries.nearest(names, entry, entry)
        if name and (texture := self._materials.texture(name)):
            with skipping_damage(self._scene.findings, name):
                if not texture.is_float:
                    raise FormatError(f"a VAT holds floats, not {texture.format_name}")
                offsets = decode(texture)[..., :3]
                check_numbers(offsets, "it")
                return Vat(offsets=offsets, rate=self._tracks.vat_rate / 30)  # 1 is 30 a second
        return None

    def _parts(
        self,
        entry: str,
        name: str,
        stored: StoredMesh,
        references: list[Reference],
        *,
        vat: Vat | None = None,
        joints: Ints | None = None,
    ) -> list[tuple[Mesh, OpaMaterial]]:
        parts = []
        for number, submesh in enumerate(stored.submeshes):
            if submesh.index_count < 3:
                continue
            # A material number past the list means the first.
            listed = submesh.material if submesh.material < len(references) else 0
            reference = references[listed] if references else Reference()
            shading = self._materials.of(reference, entry)
            shading = replace(shading, lightmap=None) if vat else shading  # UV1 holds the column
            with skipping_damage(self._scene.findings, f"{entry}, submesh {number}", name):
                rows, triangles = compact(
                    self._triangles(stored, submesh, name), len(stored.vertices)
                )
                vertices = stored.vertices[rows]
                positions = _finite(vertices["position"], "a position")
                mesh = Mesh(name=name, positions=positions, triangles=triangles)
                _set_attributes(mesh, stored.attributes[rows], shading, vat)
                if joints is not None:
                    self._set_weights(mesh, vertices, joints)
                parts.append((mesh, shading))
        return parts

    def _triangles(self, stored: StoredMesh, submesh: Submesh, name: str) -> Ints:
        """Read a submesh's triangles, leaving out those that use a vertex which is not there."""
        if submesh.first_index + submesh.index_count > len(stored.indices):
            raise FormatError(f"it runs past the {len(stored.indices):,} indices of its mesh")
        limits.MESH_VERTICES.check(len(stored.vertices))
        indices = stored.indices[submesh.first_index :][: submesh.index_count // 3 * 3]
        triangles = indices.reshape(-1, 3).astype(np.int64) + submesh.base_vertex
        count = min(len(stored.vertices), len(stored.attributes))
        if triangles.max() >= count:
            whole = triangles.max(axis=1) < count
            cause = f"{(~whole).sum():,} triangles use vertices past their mesh's {count:,}"
            if not whole.any():
                raise FormatError(cause)
            self._scene.findings.append(DAMAGED_ASSET(f"{cause}; they are left out", name))
            triangles = triangles[whole]
        return triangles.astype(np.uint32)

    def _set_weights(self, mesh: Mesh, vertices: Array, joints: Ints) -> None:
        """Set the mesh's joints and weights, dropping weights on joints that the skeleton lacks."""
        bound = np.isin(vertices["joints"], np.flatnonzero(joints != ROOT))
        weights = _finite(vertices["weights"], "a weight") * bound
        slots = vertices["joints"].astype(np.uint16)
        self._scene.findings += settle_weights(mesh, slots, weights, len(joints), mesh.name)


def _set_attributes(mesh: Mesh, attributes: Array, shading: OpaMaterial, vat: Vat | None) -> None:
    mesh.uv = _top_down(attributes["uv"])
    if vat:
        stored = attributes["uv2"][:, 0].astype(np.float32)
        inside = (stored >= -0.5) & (stored < vat.offsets.shape[1] - 0.5)
        mesh.uv2 = np.zeros_like(mesh.uv)
        mesh.uv2[inside, 0] = np.floor(stored[inside] + 0.5)
    elif shading.lightmap:
        mesh.uv2 = _top_down(attributes["uv2"])
    if shading.shows_vertex_colours and attributes["colour"][:, :3].min() < 255:
        mesh.colours = attributes["colour"] / np.float32(255)
        mesh.colours[:, 3] = 1


def _top_down(stored: Array) -> Floats:
    uv = _finite(stored, "a UV")
    uv[:, 1] = 1 - uv[:, 1]
    return uv


def _finite(stored: Array, what: str) -> Floats:
    values = stored.astype(np.float32)
    check_numbers(values, what)
    return values
