"""A V205 home as the rules see it: its entities, its scene, and the assets that it really uses.

Cooks carry assets that nothing refers to. A headset never opens those, so neither do the rules.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from hslview.cook.rules.rule import Rule
from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Finding
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.hzan import ClipAsset, SkeletonAsset, read_clip, read_skeleton
from hslview.formats.v205.assets.material import MaterialAsset, read_material
from hslview.formats.v205.assets.mesh import MeshAsset, Part, read_mesh
from hslview.formats.v205.assets.shader import ShaderAsset, read_shader
from hslview.formats.v205.assets.texture import TextureAsset, read_texture
from hslview.formats.v205.expansion import Expander, Placed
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
Parsed_co = TypeVar("Parsed_co", covariant=True)

_TEXTURE_KEYS = {"colorTexture", "reflectionMap", "diffuseMap", "lightMapTexture", "texture"}


class FlatReader(Protocol[Parsed_co]):
    def __call__(self, data: Buffer, *, strict: bool = False) -> Parsed_co: ...


@dataclass(eq=False, slots=True)
class Used(Generic[Stored]):
    stored: Stored
    path: str
    user: str | None  # the first entity that needs it


@dataclass(eq=False, slots=True)
class Drawn:
    """One part of an entity's mesh, with the material that it gets."""

    entity: int
    name: str | None
    number: int
    part: Part
    material: MaterialAsset | None


def references(fields: object, key: str = "") -> Iterator[tuple[str, AssetRef]]:
    """Each asset reference at any depth of a component, with the key that it stands under."""
    pending = [(key, fields)]
    for key, value in pending:
        if isinstance(value, list):
            pending += ((key, item) for item in value)
        elif isinstance(value, dict) and "ingestionId" not in value:
            pending += value.items()
        elif isinstance(value, dict):
            with suppress(FormatError):  # the scene reader reports it
                yield key, AssetRef.from_json(value)


def refs_of(entity: Placed, kind: str, key: str) -> list[AssetRef]:
    fields = entity.get(kind)
    return [ref for under, ref in references(fields and fields.raw) if under == key]


def verified(
    read: FlatReader[Stored], data: Buffer, path: str, user: str | None, findings: list[Finding]
) -> Stored | None:
    """A file that is only misaligned is still returned, for the other rules."""
    try:
        return read(data, strict=True)
    except FormatError as error:
        findings.append(FAILS_VERIFIER(f"{path}: {error}", user))
    with suppress(FormatError):
        return read(data)
    return None


class CheckedHome:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.expanded = Expander(package).home()
        self.entities = self.expanded.entities
        self.scene = scene_of(package, self.expanded, "v205")  # node i is entity i
        self.findings: list[Finding] = []
        self.meshes: dict[AssetRef, Used[MeshAsset]] = {}
        self.materials: dict[AssetRef, Used[MaterialAsset]] = {}
        self.shaders: dict[AssetRef, Used[ShaderAsset]] = {}
        self.textures: dict[AssetRef, Used[TextureAsset]] = {}
        self.skeletons: dict[AssetRef, Used[SkeletonAsset]] = {}
        self.clips: dict[AssetRef, Used[ClipAsset]] = {}
        self.drawn: list[Drawn] = []
        self._seen: set[tuple[str, AssetRef]] = set()
        self._embedded: dict[bytes, MaterialAsset | None] = {}
        for index, entity in enumerate(self.entities):
            self._add_entity(index, entity)

    def find(self, ref: AssetRef) -> Asset | None:
        """Unlike the viewer, a headset needs all three ids to match."""
        asset = self.package.find(ref)
        return asset if asset and asset.entry.ref == ref else None

    def _add_entity(self, index: int, entity: Placed) -> None:
        name = entity.name or None
        listed: dict[tuple[str, str], list[AssetRef]] = {}
        for component in entity.components:
            if component.kind != "Transform":
                for key, ref in references(component.fields):
                    listed.setdefault((component.kind, key), []).append(ref)
                    self._use(key, ref, name)
        mesh = self.meshes.get(listed.get(("Mesh", "mesh"), [NO_ASSET])[0])
        if not (mesh and mesh.stored.lods and entity.shows_mesh):
            return
        own = dict(enumerate(listed.get(("Material", "materials"), ())))
        for number, part in enumerate(mesh.stored.lods[0].parts):
            material = self._material_of(part, own.get(number, NO_ASSET), mesh.path, name)
            self.drawn.append(Drawn(index, name, number, part, material))

    def _material_of(
        self, part: Part, ref: AssetRef, path: str, user: str | None
    ) -> MaterialAsset | None:
        data = bytes(part.material)
        if data and data not in self._embedded:
            place = f"the material in {path}"
            self._embedded[data] = verified(read_material, data, place, user, self.findings)
        if ref:
            return self.materials[ref].stored if ref in self.materials else None
        if embedded := self._embedded.get(data):
            self._use_bindings(embedded, user)
        return embedded

    def _use_bindings(self, material: MaterialAsset, user: str | None) -> None:
        if not material.shader:
            self.findings.append(UNRESOLVED_ASSET("its material names no shader", user))
        self._use("shader", material.shader, user)
        for binding in material.textures:
            self._use("texture", binding.texture or NO_ASSET, user)

    def _use(self, key: str, ref: AssetRef, user: str | None) -> None:
        if not ref or (key, ref) in self._seen:
            return
        self._seen.add((key, ref))
        asset = self.find(ref)
        if asset is None:
            fault = f"its {key} {ref} is not in the home; if another APK has it, give --with"
            self.findings.append(UNRESOLVED_ASSET(fault, user))
            return
        try:
            self._open(key, asset, user)
        except FormatError as error:
            self.findings.append(DAMAGED_ASSET(f"{asset.path}: {error}; it is left out", user))

    def _open(self, key: str, asset: Asset, user: str | None) -> None:
        def flat(read: FlatReader[Stored]) -> Callable[[Buffer], Stored | None]:
            return lambda data: verified(read, data, asset.path, user, self.findings)

        kinds: Mapping[str, tuple[dict[AssetRef, Used[Any]], Callable[[Buffer], object]]] = {
            "mesh": (self.meshes, flat(read_mesh)),
            "materials": (self.materials, flat(read_material)),
            "shader": (self.shaders, flat(read_shader)),
            "texture": (self.textures, flat(read_texture)),
            "skeleton": (self.skeletons, read_skeleton),
            "animation": (self.clips, read_clip),
        }
        kind = "texture" if key in _TEXTURE_KEYS else "mesh" if key == "skyboxMesh" else key
        if kind not in kinds:
            return
        table, parse = kinds[kind]
        if asset.entry.ref not in table and (stored := parse(asset.read())):
            table[asset.entry.ref] = Used(stored, asset.path, user)
            if isinstance(stored, MaterialAsset):
                self._use_bindings(stored, user)
