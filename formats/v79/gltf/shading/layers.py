"""Turning a glTF material into what a home can draw: one unlit layer or, at most, two.

Emission is baked into the base's texture where that is exact. Elsewhere it is a *glow*: the same
triangles drawn again and added. Neither needs a shader that a home lacks.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, Blend, Material, RenderState
from hslview.formats.scene import Lightmap
from hslview.formats.support.messages import listing
from hslview.formats.v79.gltf.pointers import CHANNEL_IGNORED
from hslview.formats.v79.gltf.shading.baking import Baker
from hslview.formats.v79.gltf.shading.materials import NO_EMISSION, ColourTerm, GltfMaterial
from hslview.formats.v79.gltf.shading.slots import MappedTexture

GLASS_APPROXIMATED = Code(
    "glass-approximated",
    Severity.INFO,
    "Glass is drawn as a tinted, see-through surface that neither bends nor reflects light.",
)

_GLASS_ALPHA = 0.12  # what is left of a surface at full transmission
_ADDED_WHOLE = Blend(1, 1, 0, 1)  # for a cut-out, whose alpha only says where it is
_BLACK, _WHITE = np.zeros(3), np.ones(3)


class MeshTraits(NamedTuple):
    """What about a mesh decides how its material is drawn."""

    coloured: bool = False  # its vertex colours are not all white
    faded: bool = False  # nor are they all opaque
    # A second UV set would cost it precision (it is tiled) or its way of moving (it is deformed).
    wants_one_uv_set: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class UnlitLayer:
    """One drawing of a mesh's triangles, with the slots whose UVs the mesh must supply."""

    material: Material
    slot: MappedTexture
    light_slot: MappedTexture = field(default_factory=MappedTexture)
    lightmap: Lightmap | None = None
    tint: Track | None = None
    coloured: bool = True  # whether vertex colours tint it
    counts_alpha: bool = False  # of the vertex colours, even if they do not
    glow: bool = False

    @property
    def demands(self) -> Hashable:
        """All that it asks of a mesh: layers that ask the same can share one."""
        light = self.lightmap and (self.light_slot.uv_set, self.light_slot.transform.tobytes())
        return self.slot.uv_set, light, self.coloured or (self.counts_alpha,)


class LayerMaker:
    def __init__(self, findings: list[Finding]) -> None:
        self._findings = findings
        self._baker = Baker()
        self._layers: dict[tuple[GltfMaterial, MeshTraits], list[UnlitLayer]] = {}

    def of(self, material: GltfMaterial, traits: MeshTraits) -> list[UnlitLayer]:
        key = (material, traits)
        if key not in self._layers:
            with skipping_damage(self._findings, f"a texture of material {material.name}"):
                self._layers[key] = self._make(material, traits)
            if key not in self._layers:
                self._layers[key] = [self._layer(material, material.base, ColourTerm())]
        return self._layers[key]

    def report_glass(self) -> None:
        names = dict.fromkeys(each.name for each, _ in self._layers if each.transmission)
        if names:
            message = (
                f"the glass of {listing(list(names))} is drawn tinted and see-through, without "
                "refraction or reflection; to choose how clear it is, use Alpha instead"
            )
            self._findings.append(GLASS_APPROXIMATED(message))

    def _make(self, material: GltfMaterial, traits: MeshTraits) -> list[UnlitLayer]:
        material = self._without_needless_terms(material, traits)
        material = self._as_glass(self._opaque_if_it_is(material, traits))
        base, emission, light = material.base, material.emission, self._light(material)
        if emission.shows and not base.shows:
            return [self._emitting(material, glow=False)]
        still = not (base.tint or emission.tint)
        adds = emission.shows and still and not traits.coloured and self._baker.has_room
        adds = adds and emission.slot.lines_up(base.slot)
        if light.slot.texture and light.slot.lines_up(base.slot):
            saves_glow = adds and emission.slot.lines_up(light.slot)
            if saves_glow or (traits.wants_one_uv_set and self._baker.has_room):
                base, light = self._lit(base, light), ColourTerm()
        if adds and not light.slot.texture:
            return [self._layer(material, self._summed(base, emission), light)]
        surface = self._layer(material, base, light)
        return [surface, self._emitting(material, glow=True)] if emission.shows else [surface]

    def _without_needless_terms(self, material: GltfMaterial, traits: MeshTraits) -> GltfMaterial:
        """Drop an emission that only repeats the base, or a base that nobody chose."""
        base, emission = material.base, material.emission
        if not (base.shows and emission.shows):
            return material
        image, emitted = base.slot.texture, emission.slot.texture
        if image and emitted:
            repeats = not emission.tint and base.slot.lines_up(emission.slot)
            if not (repeats and self._baker.look_alike(image, emitted)):
                return material
            once = np.append(np.maximum(base.rgb, emission.rgb.clip(0, 1)), base.factor[3])
            unlit = replace(material, emission=NO_EMISSION, occlusion=MappedTexture())
            return replace(unlit, base=replace(base, factor=once))
        # Around the lamps of an emission texture, a baked wall is meant to be seen.
        baked = emitted and (material.lightmap.slot.texture or material.occlusion.texture)
        pulses = base.tint and np.ptp(base.tint.values[:, :3], axis=0).any()
        if image or baked or pulses or traits.coloured or np.ptp(base.rgb) > 1e-3:
            return material
        return replace(material, base=replace(base, factor=base.factor * (0, 0, 0, 1)))

    def _opaque_if_it_is(self, material: GltfMaterial, traits: MeshTraits) -> GltfMaterial:
        base = material.base
        if material.mode == "blend":
            alpha = base.factor[3] * (base.tint.values[:, 3].min() if base.tint else 1)
            if alpha < 0.995 or traits.faded or self._has_alpha(base.slot):
                return material
        elif material.mode == "mask":
            return material
        tint = base.tint and replace(base.tint, values=np.maximum(base.tint.values, (0, 0, 0, 1)))
        base = replace(base, factor=np.append(base.rgb, 1), tint=tint)
        return replace(material, mode="opaque", base=base)

    def _as_glass(self, material: GltfMaterial) -> GltfMaterial:
        if not material.transmission:
            return material
        base, clearness = material.base, material.clearness
        share, own_alpha = material.transmission * (1 - _GLASS_ALPHA), material.mode != "opaque"
        if clearness.texture and not clearness.lines_up(base.slot):
            share, clearness = share * self._baker.mean_red(clearness.texture), MappedTexture()
        if clearness.texture or (not own_alpha and self._has_alpha(base.slot)):
            slot = self._baker.glass(base.slot, clearness, share, own_alpha=own_alpha)
            base = replace(base, slot=slot)
        else:
            base = replace(base, factor=base.factor * (1, 1, 1, 1 - share))
        cutoff = material.cutoff and material.cutoff * (1 - share)
        return replace(material, base=base, mode="blend", cutoff=cutoff)

    def _has_alpha(self, slot: MappedTexture) -> bool:
        return bool(slot.texture and self._baker.has_alpha(slot.texture))

    def _light(self, material: GltfMaterial) -> ColourTerm:
        slot = material.occlusion
        if not slot.texture:
            return material.lightmap
        texture = self._baker.occlusion(slot.texture, material.occlusion_strength)
        return ColourTerm(slot=replace(slot, texture=texture))

    def _lit(self, base: ColourTerm, light: ColourTerm) -> ColourTerm:
        slot = self._baker.product(base.slot, light.slot)
        return replace(base, factor=base.factor * light.factor, slot=slot)

    def _summed(self, base: ColourTerm, emission: ColourTerm) -> ColourTerm:
        if not (base.slot.texture or emission.slot.texture):
            return ColourTerm(factor=np.append(base.rgb + emission.rgb, base.factor[3]))
        slot = self._baker.sum(base.slot, base.rgb, emission.slot, emission.rgb)
        return ColourTerm(factor=np.append(_WHITE, base.factor[3]), slot=slot)

    def _emitting(self, material: GltfMaterial, *, glow: bool) -> UnlitLayer:
        """Make a layer of the emission, which has the base's alpha."""
        base, emission, light = material.base, material.emission, ColourTerm()
        slot = emission.slot
        if material.mode != "opaque" and self._has_alpha(base.slot):
            if not slot.lines_up(base.slot):  # a lightmap multiplies, and has UVs of its own
                light, slot = ColourTerm(slot=slot), MappedTexture()
            slot = self._baker.sum(base.slot, _BLACK, slot, _WHITE)
        elif (material.mode != "opaque" or glow) and self._has_alpha(slot):
            slot = self._baker.sum(MappedTexture(), _BLACK, slot, _WHITE)
        factor = np.append(emission.rgb, base.factor[3])
        term = ColourTerm(factor=factor, slot=slot, tint=_with_alpha_of(base.tint, emission.tint))
        layer = replace(self._layer(material, term, light), coloured=False, glow=glow)
        if glow:
            blend = _ADDED_WHOLE if material.mode == "mask" else ADDITIVE_BLEND
            layer.material.name += " glow"
            layer.material.state = replace(layer.material.state, blend=blend, depth_write=False)
        return layer

    def _layer(self, material: GltfMaterial, term: ColourTerm, light: ColourTerm) -> UnlitLayer:
        blended, slot, colour = material.mode == "blend", term.slot, term.factor
        if material.emission.shows and not (slot.texture or term.tint or light.slot.texture):
            colour = np.minimum(colour, 1)
        unlit = Material(
            name=material.name,
            colour=colour.copy(),
            texture=slot.texture,
            sampler=slot.sampler,
            uv_transform=np.eye(2, 3) if slot.track else slot.transform,
            alpha_cutoff=material.cutoff,
            state=RenderState(
                blend=ALPHA_BLEND if blended else None,
                cull=not material.double_sided,
                depth_write=not blended,
            ),
        )
        layer = UnlitLayer(
            material=unlit, slot=slot, tint=term.tint, counts_alpha=material.mode != "opaque"
        )
        if not light.slot.texture:
            return layer
        if light.slot.track:
            message = f"material {material.name}: only one of its textures moves; map them alike"
            self._findings.append(CHANNEL_IGNORED(message))
        lightmap = Lightmap(texture=light.slot.texture, gain=light.rgb)
        return replace(layer, light_slot=light.slot, lightmap=lightmap)


def _with_alpha_of(base: Track | None, emission: Track | None) -> Track | None:
    """Make a tint of the emission's colour and the base's alpha."""
    if not base or not np.ptp(base.values[:, 3]):
        return emission
    if not emission:
        return replace(base, values=np.maximum(base.values, (1, 1, 1, 0)))
    loop = max(base.loop, emission.loop)
    times = np.union1d(base.times, emission.times)
    sides = np.stack([np.nextafter(times, 0), np.minimum(times, np.nextafter(loop, 0))], 1).ravel()
    values = np.column_stack([emission.sample(sides)[:, :3], base.sample(sides)[:, 3]])
    return Track(times=times.repeat(2), values=values, loop=loop)
