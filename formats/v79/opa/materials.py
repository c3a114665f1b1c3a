"""OPA materials and textures in the terms of the scene model."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from hslview.formats.codecs.images import open_texture
from hslview.formats.findings import DAMAGED_ASSET, Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, Material, RenderState
from hslview.formats.scene import Instance, Lightmap, Scene
from hslview.formats.texture import Texture
from hslview.formats.v79.opa import heuristics
from hslview.formats.v79.opa.container import OpaReader, Reference
from hslview.formats.v79.opa.entries import MATERIAL, TEXTURE, Entries
from hslview.formats.v79.opa.heuristics import AlphaShares, link_key
from hslview.formats.v79.opa.material_text import MaterialText, read_material

NO_MATERIAL_TEXT = Code(
    "no-material-text",
    Severity.WARNING,
    "An OPA material has no `.mat.txt`, so its look is guessed.",
)
EMPTY_TEXTURE_SLOT = Code(
    "empty-texture-slot",
    Severity.WARNING,
    "An OPA material names a texture that the home does not hold, as official homes do.",
)
DRAWN_SOLID = Code(
    "drawn-solid",
    Severity.INFO,
    "An OPA material is flagged transparent, but looks like scenery and is drawn solid.",
)

_BASE_SLOTS = ("diffuse", "basecolor", "albedo")
_SHADING_UNIFORMS = (
    "diffuse",
    "basecolor",
    "alpha",
    "alphatestthreshold",
    "lightmappower",
    "lightmappowertweaks",
)


@dataclass(frozen=True)
class OpaMaterial:
    material: Material
    lightmap: Lightmap | None = None

    @property
    def shows_vertex_colours(self) -> bool:
        plain = not (self.material.texture or self.lightmap or self.material.state.blend)
        return plain and heuristics.shows_vertex_colours(self.material.colour)


def read_texture(reader: OpaReader, name: str) -> Texture:
    """Open the KTX file that is the payload of a texture, a cubemap or a VAT."""
    return open_texture(reader.take(reader.remaining), name)


class OpaMaterials:
    """Reads each material and texture of a home once."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._materials: dict[tuple[str | None, str], OpaMaterial] = {}
        self.texture = cache(partial(_texture, entries))
        self.in_cell = cache(_in_cell)
        self._alpha_of = cache(partial(_alpha_of, entries.findings))

    def of(self, reference: Reference, beside: str) -> OpaMaterial:
        entry = self._entries.resolve(reference, MATERIAL, beside)
        key = (entry, link_key(entry or reference.path))
        if key not in self._materials:
            text = self._entries.parse_text(entry, read_material) if entry else None
            self._materials[key] = self._read(
                key[1] or "default", text, reference.path, entry or beside
            )
        return self._materials[key]

    def _read(self, name: str, text: MaterialText | None, path: str, entry: str) -> OpaMaterial:
        stated = text or MaterialText(flags={"DoubleSided"})
        slot = next((slot for slot in _BASE_SLOTS if slot in stated.textures), "")
        base = self._in_slot(stated, slot, entry) or self._by_material_name(path)
        if text is None:
            message = (
                f"material {name} has no readable .mat.txt; it is drawn plain and double-sided"
            )
            self._entries.findings.append(NO_MATERIAL_TEXT(message))
            alpha = self._alpha_of(base) if base else None
            if alpha and heuristics.blends_without_material(alpha):
                stated.flags.add("Transparent")
        for uniform in _SHADING_UNIFORMS:
            if stated.uniforms.get(uniform) == ():
                message = f"{entry}: the value of {uniform} is not a finite number; it is left out"
                self._entries.findings.append(DAMAGED_ASSET(message))
        lightmap = self._in_slot(stated, "lightmap", entry)
        gain = np.maximum(stated.uniform(np.ones(3), "lightmappower", "lightmappowertweaks"), 0)
        return OpaMaterial(
            _material(name, stated, base),
            Lightmap(texture=lightmap, gain=gain) if lightmap else None,
        )

    def _in_slot(self, text: MaterialText, slot: str, entry: str) -> Texture | None:
        reference = text.textures.get(slot, Reference())
        if name := self._entries.resolve(reference, TEXTURE, entry):
            return self.texture(name)
        if reference != Reference():
            message = (
                f"{entry}: its {slot} texture {reference.path or reference.id} is not in the home"
            )
            self._entries.findings.append(EMPTY_TEXTURE_SLOT(message))
        return None

    def _by_material_name(self, path: str) -> Texture | None:
        if ".M_" not in path:
            return None
        names = {link_key(name): name for name in self._entries.of_kind(TEXTURE)}
        key = heuristics.texture_by_material_name(path, names)
        return self.texture(names[key]) if key else None

    def make_scenery_solid(self, scene: Scene) -> None:
        """Make opaque or cut out the transparent instances that look like scenery."""
        poser: Poser | None = None
        solid = cache(self._solid)
        for instance in filter(_blends_by_texture_alone, scene.instances):
            material = instance.material
            alpha = self._alpha_of(material.texture) if material.texture else None
            if alpha is None:
                continue
            if alpha.full < 1:
                if not heuristics.is_cutout_scenery(alpha, material.name):
                    continue
                poser = poser or Poser(scene)
                low, high = poser.bounds([instance])[0]
                if heuristics.lies_flat(high - low):
                    continue
            instance.material = solid(material, cut_out=alpha.full < 1)

    def _solid(self, material: Material, *, cut_out: bool) -> Material:
        cutoff = (material.alpha_cutoff or 0.5) if cut_out else None
        solid = replace(material, state=RenderState(cull=material.state.cull), alpha_cutoff=cutoff)
        message = (
            f"material {material.name} is flagged Transparent, but is drawn {solid.alpha_mode}"
        )
        self._entries.findings.append(DRAWN_SOLID(message))
        return solid


def _texture(entries: Entries, name: str) -> Texture | None:
    if texture := entries.parse(name, lambda reader: read_texture(reader, link_key(name))):
        size = f"{texture.width}x{texture.height}"
        entries.note(name, f"{texture.format_name}, {size}, {len(texture.levels)} mips")
    return texture


def _alpha_of(findings: list[Finding], texture: Texture) -> AlphaShares | None:
    with skipping_damage(findings, texture.name):
        return AlphaShares.of(texture)
    return None


def _in_cell(material: Material, cell: int, side: int) -> Material:
    """Return the material with a UV transform that shows one cell of a square atlas."""
    if side == 1:
        return material
    transform = material.uv_transform.copy()
    transform[:, 2] += (cell % side, cell // side)
    return replace(material, uv_transform=transform / side)


def _blends_by_texture_alone(instance: Instance) -> bool:
    tint = instance.tint_track
    fades = instance.material.colour[3] < 1 or (tint is not None and tint.values[:, 3].min() < 1)
    return instance.material.state.blend == ALPHA_BLEND and not fades


def _material(name: str, text: MaterialText, texture: Texture | None) -> Material:
    blend = ALPHA_BLEND if "Transparent" in text.flags else None
    blend = ADDITIVE_BLEND if "Additive" in text.flags else blend
    material = Material(
        name=name,
        colour=np.maximum(text.uniform(np.ones(4), "diffuse", "basecolor"), 0),
        texture=texture,
        state=RenderState(blend=blend, cull="DoubleSided" not in text.flags, depth_write=not blend),
        shader_name=text.shader,
        constants=text.uniforms,
    )
    if "AlphaTest" in text.flags:
        material.alpha_cutoff = float(text.uniform(np.full(1, 0.5), "alphatestthreshold")[0])
    opacity = material.colour[3] * max(text.uniform(np.ones(1), "alpha")[0], 0)
    material.colour[3] = 1 if material.alpha_mode == "opaque" else opacity
    if (repeat := text.uniform(np.ones(2), "repeatuv")).all():
        material.uv_transform[:, :2] *= repeat
    return material
