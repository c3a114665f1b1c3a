"""glTF materials as the file states them, as far as they show under even white light."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.arrays import Floats
from hslview.formats.v79.gltf.document import GltfDocument
from hslview.formats.v79.gltf.pointers import Pointers
from hslview.formats.v79.gltf.shading.slots import MappedTexture, SlotReader, pointer_to


@dataclass(frozen=True, eq=False, kw_only=True)
class ColourTerm:
    """One part of a material's colour: factor × tint × texture."""

    factor: Floats = field(default_factory=lambda: np.ones(4))  # linear RGBA
    slot: MappedTexture = field(default_factory=MappedTexture)
    tint: Track | None = None  # from 0 to 1, since an animated `factor` is its peak

    @property
    def rgb(self) -> Floats:
        return self.factor[:3]

    @property
    def shows(self) -> bool:
        return bool(self.rgb.any())


NO_EMISSION = ColourTerm(factor=np.array([0.0, 0, 0, 1]))


@dataclass(frozen=True, eq=False, kw_only=True)
class GltfMaterial:
    """colour = base × vertex colour × baked light + emission, with the base's alpha."""

    name: str = "default"
    base: ColourTerm = field(default_factory=ColourTerm)
    emission: ColourTerm = NO_EMISSION
    lightmap: ColourTerm = field(default_factory=ColourTerm)  # MOZ_lightmap
    occlusion: MappedTexture = field(default_factory=MappedTexture)
    occlusion_strength: float = 1
    transmission: float = 0
    clearness: MappedTexture = field(default_factory=MappedTexture)  # its red scales `transmission`
    mode: Literal["opaque", "mask", "blend"] = "opaque"
    cutoff: float | None = None
    double_sided: bool = False


class MaterialReader:
    def __init__(self, document: GltfDocument, pointers: Pointers, findings: list[Finding]) -> None:
        self._root = document.root
        self._pointers = pointers
        self._findings = findings
        self._slots = SlotReader(document, pointers, findings)
        self._default = GltfMaterial()
        self.by_index: dict[int, GltfMaterial] = {}  # those that are drawn

    def of(self, primitive: Fields) -> GltfMaterial:
        if "material" not in primitive:
            return self._default
        index = primitive.whole("material")
        if index not in self.by_index:
            self.by_index[index] = self._default
            with skipping_damage(self._findings, f"material {index}"):
                fields = self._root.item("materials", index)
                self.by_index[index] = self._read(fields, fields.name(f"material {index}"))
        return self.by_index[index]

    def _read(self, fields: Fields, name: str) -> GltfMaterial:
        extensions = fields.child("extensions")
        material = GltfMaterial(name=name, base=self._base(fields, name))
        with skipping_damage(self._findings, f"the alpha mode of material {name}"):
            material = replace(material, double_sided=fields.flag("doubleSided"))
            material = _with_alpha_mode(material, fields)
        with skipping_damage(self._findings, f"the light of material {name}"):
            unlit = "KHR_materials_unlit" in extensions
            if not (unlit and material.base.shows):
                material = replace(material, emission=self._emission(fields, material))
            if (baked := extensions.child("MOZ_lightmap")).raw:
                gain = np.append(np.full(3, max(baked.number("intensity", 1), 0)), 1)
                lightmap = ColourTerm(factor=gain, slot=self._slots.read(baked, name))
                material = replace(material, lightmap=lightmap)
            elif not unlit and (occlusion := fields.child("occlusionTexture")).raw:
                slot, strength = self._slots.read(occlusion, name), occlusion.number("strength", 1)
                material = replace(material, occlusion=slot, occlusion_strength=strength)
            glass = extensions.child("KHR_materials_transmission")
            if not unlit and (share := min(glass.number("transmissionFactor", 0), 1)) > 0:
                slot = self._slots.read(glass.child("transmissionTexture"), name)
                material = replace(material, transmission=share, clearness=slot)
        return material

    def _base(self, material: Fields, name: str) -> ColourTerm:
        holder, word = material.child("pbrMetallicRoughness"), "baseColor"
        older = material.child("extensions").child("KHR_materials_pbrSpecularGlossiness")
        if older.raw and "baseColorTexture" not in holder:
            holder, word = older, "diffuse"
        factor = holder.numbers(f"{word}Factor", np.ones(4))
        track = self._pointers.joined({pointer_to(holder, f"{word}Factor"): factor}, np.asarray)
        return _term(factor, track, self._slots.read(holder.child(f"{word}Texture"), name))

    def _emission(self, fields: Fields, material: GltfMaterial) -> ColourTerm:
        stated, base = fields.child("emissiveTexture"), material.base
        only_picture = not (base.shows and base.slot.texture)
        # Against glTF, some V79 homes leave the factor out where this is their only picture.
        colour = fields.numbers(
            "emissiveFactor", np.full(3, float(only_picture and bool(stated.raw)))
        )
        boost = fields.child("extensions").child("KHR_materials_emissive_strength")
        strength = np.array([boost.number("emissiveStrength", 1)])
        parts = {
            pointer_to(fields, "emissiveFactor"): colour,
            pointer_to(boost, "emissiveStrength"): strength,
        }
        factor, track = (
            _emitted(colour[None], strength[None])[0],
            self._pointers.joined(parts, _emitted),
        )
        if not _term(factor, track, MappedTexture()).shows:
            return NO_EMISSION
        slot = self._slots.read(stated, material.name)
        lost = stated.raw and not slot.texture  # its factor alone would flood the base with white
        return NO_EMISSION if lost and not only_picture else _term(factor, track, slot)


def _emitted(colours: Floats, strengths: Floats) -> Floats:
    return np.column_stack([colours * strengths, np.ones(len(colours))])


def _term(factor: Floats, track: Track | None, slot: MappedTexture) -> ColourTerm:
    if not track:
        return ColourTerm(factor=np.maximum(factor, 0), slot=slot)
    values = np.maximum(track.values, 0)
    peak = values.max(axis=0)
    tint = replace(track, values=values / np.where(peak > 0, peak, 1))
    return ColourTerm(factor=peak, slot=slot, tint=tint if tint.moves else None)


def _with_alpha_mode(material: GltfMaterial, fields: Fields) -> GltfMaterial:
    match fields.keyword("alphaMode", "opaque"):
        case "blend":
            return replace(material, mode="blend")
        case "mask":
            return replace(material, mode="mask", cutoff=fields.number("alphaCutoff", 0.5))
        case "opaque" | "":
            return material
    raise fields.error("alphaMode", "is not OPAQUE, MASK or BLEND")
