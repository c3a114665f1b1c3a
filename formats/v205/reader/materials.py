"""Materials: each with the home's own shader, and with the built-in shading nearest to it."""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.findings import skipping_damage
from hslview.formats.material import ALPHA_BLEND, Material, OwnShader, RenderState
from hslview.formats.reading import limits
from hslview.formats.scene import Lightmap, Vat
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.texture import Texture
from hslview.formats.v205.assets.material import MaterialAsset, read_material
from hslview.formats.v205.assets.shader import read_shader
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader import builtin
from hslview.formats.v205.reader.constants import Constants, Overrides
from hslview.formats.v205.reader.geometry import RAW_COLOURS
from hslview.formats.v205.reader.lighting import (
    ENTITY_LIGHTMAP,
    EntityLightmap,
    HomeLighting,
    holds_data,
)
from hslview.formats.v205.reader.passes import DrawnPass, prepare_pass
from hslview.formats.v205.reader.textures import TextureCache
from hslview.formats.v205.refs import NO_ASSET, AssetRef

BASE_TEXTURE, VAT_TEXTURE, LIGHTMAP_TEXTURE = "baseColorTex", "vatAnimTex", "lightmapTex"
TRACK_TEXTURE, MORPH_TEXTURE, WEIGHT_TEXTURE = "trackVatTex", "morphVatTex", "weightVatTex"
_DATA_TEXTURES = (VAT_TEXTURE, TRACK_TEXTURE, MORPH_TEXTURE, WEIGHT_TEXTURE)
_TEXTURE_NAMES = {h32(name): name for name in (BASE_TEXTURE, LIGHTMAP_TEXTURE, *_DATA_TEXTURES)}
_EMBEDDED = "the material in its mesh"
_COLOUR_WORDS = ("basecolor", "albedo", "diffuse")
_USUAL_CUTOFF = 0.5  # a patched shader holds its threshold in its code
_BLENDED = RenderState(blend=ALPHA_BLEND, depth_write=False, depth_or_equal=False)


class MaterialOverrides(NamedTuple):
    """All that an entity adds to a material. Entities with equal ones share a BoundMaterial."""

    posed: bool = False
    constants: Overrides = ()
    textures: tuple[tuple[str, AssetRef], ...] = ()
    lightmap: EntityLightmap | None = None


@dataclass(eq=False, kw_only=True)
class BoundMaterial:
    """A material with its overrides applied, and the animation and lightmap that it brings."""

    material: Material
    drawn: DrawnPass | None = None  # None if the shader is missing or damaged
    vat: Vat | None = None
    lightmap: Lightmap | None = None
    uv_track: Track | None = None
    tint_track: Track | None = None
    morph: tuple[Floats, Track] | None = None  # the records of its vertices, and the weights
    uv2_unit: float = 0  # if not 0, the colour bytes are a second UV set, as u16 over this


class MaterialBinder:
    def __init__(self, package: Package, textures: TextureCache, lighting: HomeLighting) -> None:
        self._lighting = lighting
        self._package = package
        self._textures = textures
        self._materials: dict[tuple[Asset | bytes, MaterialOverrides], BoundMaterial | None] = {}
        self._pass_loaders = [partial(self._load_pass, posed=posed) for posed in (False, True)]
        self._tracks = cache(self._keyed_tracks)
        self._weights = cache(self._morph_weights)
        self._records = cache(self._vertex_records)
        self._plain = BoundMaterial(material=Material())
        self._keys = 0

    def get(
        self, ref: AssetRef, embedded: Buffer, overrides: MaterialOverrides, user: str
    ) -> BoundMaterial:
        """Bind the entity's material, else the one embedded in the mesh, else plain white."""
        asset = self._package.load(ref, self._readable, "material", user)
        listed = asset and self._bound(asset, overrides, user)
        return listed or self._bound(bytes(embedded), overrides, user) or self._plain

    def _bound(
        self, file: Asset | bytes, overrides: MaterialOverrides, user: str
    ) -> BoundMaterial | None:
        if file and (file, overrides) not in self._materials:
            self._materials[file, overrides] = None
            entry, name = (_EMBEDDED, user) if isinstance(file, bytes) else (file.path, file.name)
            with skipping_damage(self._package.findings, entry, user, is_path=entry != _EMBEDDED):
                self._materials[file, overrides] = self._build(file, name, overrides, user)
        return self._materials.get((file, overrides))

    def _readable(self, asset: Asset) -> Asset:
        self._package.parsed(asset, read_material)
        return asset

    def _load_pass(self, asset: Asset, *, posed: bool) -> DrawnPass:
        drawn = prepare_pass(self._package.parsed(asset, read_shader), asset.name, posed=posed)
        drawn.path = asset.path
        return drawn

    def _build(
        self, file: Asset | bytes, name: str, overrides: MaterialOverrides, user: str
    ) -> BoundMaterial:
        stored = self._package.parsed(file, read_material)
        drawn = self._package.load(
            stored.shader, self._pass_loaders[overrides.posed], "shader", user
        )
        constants = Constants(drawn, stored.constant_bytes(), overrides.constants)
        refs = _texture_refs(stored, drawn, overrides)
        textures = self._load_textures(refs, overrides.lightmap, user)
        base = _base_texture_name(list(refs))
        material = Material(
            name=name,
            colour=builtin.colour(constants),
            texture=textures.get(base),
            sampler=builtin.sampler(constants),
            uv_transform=builtin.uv_transform(constants),
            alpha_cutoff=_alpha_cutoff(constants, drawn),
            state=drawn.state if drawn else _BLENDED if stored.blended else RenderState(),
            shader_name=drawn.name if drawn else str(stored.shader),
            constants=constants.named,
        )
        bound = BoundMaterial(
            material=material,
            drawn=drawn,
            uv_track=self._counted(builtin.flipbook(constants)),
            uv2_unit=max(constants.number("matParams.uv1InColor", 0), 0),
        )
        if VAT_TEXTURE in textures:
            bound.vat = builtin.vat(constants, self._textures.numbers(textures[VAT_TEXTURE]))
        if TRACK_TEXTURE in textures and "matParams.trackTiming" in constants:
            timing = constants.vector("matParams.trackTiming", 1, 1, 1, 1)
            bound.uv_track, bound.tint_track = self._tracks(textures[TRACK_TEXTURE], timing)
        morphs = MORPH_TEXTURE in textures and WEIGHT_TEXTURE in textures
        if morphs and "matParams.morphTiming" in constants:
            timing = constants.vector("matParams.morphTiming", 1, 1, 1)
            weights = self._weights(textures[WEIGHT_TEXTURE], timing)
            bound.morph = self._records(textures[MORPH_TEXTURE], weights.values.shape[1]), weights
        if LIGHTMAP_TEXTURE in textures and "matParams.lightmapGain" in constants:
            gain = np.array(constants.vector("matParams.lightmapGain", 1, 1, 1))
            bound.lightmap = Lightmap(texture=textures[LIGHTMAP_TEXTURE], gain=gain)
        if drawn and drawn.program:
            material.shader = _own_shader(bound, constants, textures, base)
            if drawn.is_lit:
                given = constants.given
                material.shader = self._lighting.lit(
                    material.shader, drawn, given, overrides.lightmap
                )
        return bound

    def _load_textures(
        self, refs: dict[str, AssetRef], lightmap: EntityLightmap | None, user: str
    ) -> dict[str, Texture]:
        textures = {}
        for slot, ref in refs.items():
            if lightmap and slot == ENTITY_LIGHTMAP:
                textures[slot] = lightmap.texture
            elif texture := self._textures.get(ref, user):
                textures[slot] = self._textures.linear(texture) if holds_data(slot) else texture
        return textures

    def _keyed_tracks(
        self, texture: Texture, timing: tuple[float, ...]
    ) -> tuple[Track | None, Track | None]:
        uv_track, tint_track = builtin.keyed_tracks(self._textures.numbers(texture), timing)
        return self._counted(uv_track), self._counted(tint_track)

    def _morph_weights(self, texture: Texture, timing: tuple[float, ...]) -> Track:
        weights = builtin.morph_weights(self._textures.numbers(texture), timing)
        self._counted(weights, width=weights.values.shape[1])
        return weights

    def _vertex_records(self, texture: Texture, targets: int) -> Floats:
        return builtin.records(self._textures.numbers(texture), 1 + targets, "morph texture")

    def _counted(self, track: Track | None, width: int = 1) -> Track | None:
        """Count a track's keys against the limit, as each entity's overrides can make another."""
        if track:
            self._keys += len(track.times) * width
            limits.MATERIAL_KEYS.check(self._keys)
        return track


def texture_name(name_hash: int) -> str:
    return _TEXTURE_NAMES.get(name_hash, f"{name_hash:#010x}")


def _texture_refs(
    stored: MaterialAsset, drawn: DrawnPass | None, overrides: MaterialOverrides
) -> dict[str, AssetRef]:
    """Map each texture slot's name to its asset. Unnamed bindings fill the free slots in order."""
    bound = {each.name_hash: each.texture for each in stored.textures if each.name_hash}
    bound |= {h32(name): ref for name, ref in overrides.textures}
    unnamed = (each.texture for each in stored.textures if not each.name_hash)
    if drawn is None:
        bound.setdefault(h32(BASE_TEXTURE), next(unnamed, None))
        return {texture_name(key): ref for key, ref in bound.items() if ref}
    return {
        slot.name: bound.get(h32(slot.name))
        or next(unnamed, None)
        or slot.new_default
        or slot.old_default
        or NO_ASSET
        for slot in drawn.textures.values()
    }


def _base_texture_name(names: list[str]) -> str:
    if BASE_TEXTURE in names:
        return BASE_TEXTURE
    others = [name for name in names if name not in (ENTITY_LIGHTMAP, *_TEXTURE_NAMES.values())]
    coloured = [name for name in others if any(word in name.lower() for word in _COLOUR_WORDS)]
    return next(iter(coloured or others), "")


def _alpha_cutoff(constants: Constants, drawn: DrawnPass | None) -> float | None:
    if drawn and (drawn.state.alpha_to_coverage or (drawn.program and drawn.program.discards)):
        return constants.number("matParams.alphaCutoff", _USUAL_CUTOFF)
    return constants.number("matParams.alphaCutoff", 0) or None  # a table may list it unread


def _own_shader(
    bound: BoundMaterial, constants: Constants, textures: dict[str, Texture], base: str
) -> OwnShader:
    drawn = bound.drawn
    assert drawn and drawn.program and drawn.layout
    names = [attribute.name for attribute in drawn.layout.attributes]
    if bound.uv2_unit or bound.morph:
        names = [RAW_COLOURS if name == "colours" else name for name in names]
    slots = {place: slot.name for place, slot in drawn.textures.items()}
    return OwnShader(
        name=drawn.name,
        program=drawn.program,
        inputs=dict(enumerate(names)),
        blocks=constants.blocks(),
        textures={place: textures[name] for place, name in slots.items() if name in textures},
        palette=drawn.palette,
        base_texture=next((place for place, name in slots.items() if name == base), None),
        lightmap=next((place for place, name in slots.items() if name == ENTITY_LIGHTMAP), None),
    )
