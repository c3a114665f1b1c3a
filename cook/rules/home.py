"""A V205 home as the rules see it: its entities, its scene, and the assets that it really uses.

Cooks carry assets that nothing refers to. A headset never opens those, so neither do the rules.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from hslview.cook.rules.rule import Rule
from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Finding
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.hzan import ClipAsset, SkeletonAsset, read_clip, read_skeleton
from hslview.formats.v205.assets.material import MaterialAsset, read_material
from hslview.formats.v205.assets.mesh import MeshAsset, Part, read_mesh
from hslview.formats.v205.assets.shader import ShaderAsset, read_shader
from hslview.formats.v205.assets.template import nested_objects
from hslview.formats.v205.assets.texture import TextureAsset, read_texture
from hslview.formats.v205.expansion import Expander, Placed, Subject
from hslview.formats.v205.flat import FlatError, FlatFile
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader.home import scene_of
from hslview.formats.v205.refs import NO_ASSET, AssetRef

UNRESOLVED_ASSET = Rule(
    "unresolved-asset",
    "An entity or material refers to an asset that is not in the manifest.",
    "leaves out what needs it",
)
FAILS_VERIFIER = Rule(
    "flatbuffer-invalid",
    "An asset fails the FlatBuffers verifier, which also checks alignment.",
    "leaves it invisible, or shows the setup home instead",
)

Stored = TypeVar("Stored")

_TEXTURE_KEYS = ("colorTexture", "reflectionMap", "diffuseMap", "lightMapTexture", "texture")


@dataclass(eq=False, slots=True)
class Used(Generic[Stored]):
    """A parsed asset that the home needs."""

    stored: Stored
    path: str
    user: Subject = None  # the first entity that needs it

    def breaks(self, rule: Rule, fault: str) -> Finding:
        """Make a finding about this asset. `fault` continues a sentence after its path."""
        return rule(f"{self.path} {fault}", self.user, asset=self.path)

    def verify(self) -> Iterator[Finding]:
        """Yield what the headset's FlatBuffers verifier would refuse in a file that was read."""
        if isinstance(self.stored, FlatFile) and (fault := self.stored.verifier_fault):
            yield FAILS_VERIFIER(f"{self.path}: {fault}", self.user, asset=self.path)


@dataclass(eq=False, slots=True)
class EntityPart:
    """One part of an entity's mesh, with the material that it gets."""

    entity: Placed
    number: int
    part: Part
    material: MaterialAsset | None


def _references(fields: object) -> Iterator[tuple[str, AssetRef]]:
    for key, value in nested_objects(fields):
        if "ingestionId" in value:
            with suppress(FormatError):  # the scene reader reports it
                yield key, AssetRef.from_json(value)


def refs_of(entity: Placed, kind: str, key: str) -> list[AssetRef]:
    """List the assets that an entity's component of `kind` names under `key`, at any depth."""
    fields = entity.get(kind)
    return [ref for under, ref in _references(fields and fields.raw) if under == key]


class CheckedHome:
    """Reads the home's scene, then gathers the assets in use from the reader's own parses."""

    def __init__(self, package: Package) -> None:
        self.package = package
        expanded = Expander(package).home()
        self.entities = expanded.entities
        self.scene = scene_of(package, expanded, "v205")
        self.findings: list[Finding] = []
        self.meshes: dict[AssetRef, Used[MeshAsset]] = {}
        self.materials: dict[AssetRef, Used[MaterialAsset]] = {}
        self.shaders: dict[AssetRef, Used[ShaderAsset]] = {}
        self.textures: dict[AssetRef, Used[TextureAsset]] = {}
        self.skeletons: dict[AssetRef, Used[SkeletonAsset]] = {}
        self.clips: dict[AssetRef, Used[ClipAsset]] = {}
        self.parts: list[EntityPart] = []
        self._kinds: dict[str, tuple[dict[AssetRef, Any], Callable[[Buffer], object]]] = {
            **dict.fromkeys(("mesh", "skyboxMesh"), (self.meshes, read_mesh)),
            **dict.fromkeys(_TEXTURE_KEYS, (self.textures, read_texture)),
            "materials": (self.materials, read_material),
            "shader": (self.shaders, read_shader),
            "skeleton": (self.skeletons, read_skeleton),
            "animation": (self.clips, read_clip),
        }
        self._seen: set[object] = set()
        for entity in self.entities:
            self._add_entity(entity)

    def find(self, ref: AssetRef) -> Asset | None:
        """Find an asset as a headset does: unlike the viewer, it needs all three ids to match."""
        asset = self.package.find(ref)
        return asset if asset and asset.entry.ref == ref else None

    def _add_entity(self, entity: Placed) -> None:
        for component in entity.components:
            if component.kind != "Transform":
                for key, ref in _references(component.fields):
                    self._use(key, ref, entity.subject)
        mesh = self.meshes.get(next(iter(refs_of(entity, "Mesh", "mesh")), NO_ASSET))
        if not (mesh and mesh.stored.lods and entity.shows_mesh):
            return
        listed = dict(enumerate(refs_of(entity, "Material", "materials")))
        for number, part in enumerate(mesh.stored.lods[0].parts):
            material = self._embedded_material(bytes(part.material), mesh.path, entity.subject)
            if own := listed.get(number):
                material = self.materials[own].stored if own in self.materials else None
            elif material:
                self._use_bindings(material, entity.subject)
            self.parts.append(EntityPart(entity, number, part, material))

    def _embedded_material(self, data: bytes, path: str, user: Subject) -> MaterialAsset | None:
        if not data:
            return None
        try:
            material = self.package.parsed(data, read_material)
            fault = material.verifier_fault
        except FlatError as error:
            material, fault = None, error
        if fault and data not in self._seen:
            self._seen.add(data)
            message = f"the material in {path}: {fault}"
            self.findings.append(FAILS_VERIFIER(message, user, asset=path))
        return material

    def _use_bindings(self, material: MaterialAsset, user: Subject) -> None:
        if not material.shader:
            self.findings.append(UNRESOLVED_ASSET("its material names no shader", user))
        self._use("shader", material.shader, user)
        for binding in material.textures:
            self._use("texture", binding.texture or NO_ASSET, user)

    def _use(self, key: str, ref: AssetRef, user: Subject) -> None:
        """Note that `user` needs an asset, whose kind follows from the key that names it."""
        if not ref or (key, ref) in self._seen:
            return
        self._seen.add((key, ref))
        if (asset := self.find(ref)) is None:
            fault = f"its {key} {ref} is not in the home; if another APK has it, give --with"
            self.findings.append(UNRESOLVED_ASSET(fault, user))
        elif key in self._kinds and ref not in self._kinds[key][0]:
            self._open(key, asset, user)

    def _open(self, key: str, asset: Asset, user: Subject) -> None:
        table, read = self._kinds[key]
        try:
            used = table[asset.entry.ref] = Used(self.package.parsed(asset, read), asset.path, user)
        except FormatError as error:
            fault = f"{asset.path}: {error}"
            if isinstance(error, FlatError):
                self.findings.append(FAILS_VERIFIER(fault, user, asset=asset.path))
            else:
                fault += "; it is left out"
                self.findings.append(DAMAGED_ASSET(fault, user, asset=asset.path))
            return
        self.findings += used.verify()
        if isinstance(used.stored, MaterialAsset):
            self._use_bindings(used.stored, user)
