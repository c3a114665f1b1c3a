"""Choosing a shader for each surface, and writing the material that feeds it."""

import struct
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from hslview.cook.donor import Borrowed, Stock, find_stock_shader
from hslview.cook.motion.shape import Shape
from hslview.cook.options import CookOptions
from hslview.cook.shaders import PLAIN, SECOND_UV, Feature
from hslview.cook.shaders.container import build_shader, shader_name
from hslview.cook.write.attributes import split_colours
from hslview.cook.write.store import Store
from hslview.cook.write.textures import CookedTexture, data_texture, white_texture
from hslview.cook.write.tracks import Keys, bake_keys
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import Sampler, Wrap
from hslview.formats.scene import Instance, Vat
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture
from hslview.formats.tolerance import uv_tolerance
from hslview.formats.v205.assets.material import build_material, write_material
from hslview.formats.v205.refs import AssetRef, AssetType

# Quest Home Editor takes any texture without one of these words in its path for the colour.
DATA_LABEL, _LIGHTMAP_LABEL = "vatdata", "lightmap"
LIGHTMAP_UNIT = 65_535  # of a lightmap UV that is stored in the colour bytes
_WRAP_NUMBERS = {Wrap.REPEAT: 0, Wrap.CLAMP: 1, Wrap.MIRROR: 2}


@dataclass(eq=False, kw_only=True)
class MaterialPlan:
    """A material's shader, constants and textures, less the offsets, which differ by entity."""

    features: Feature
    blended: bool
    shader: AssetRef
    borrowed: Borrowed | None
    vertex_factor: Floats  # what is left for the vertex colours to carry
    constants: dict[str, bytes] = field(default_factory=dict)
    textures: dict[str, AssetRef] = field(default_factory=dict)
    track_loss: float = 0

    @property
    def packs_second_uv(self) -> bool:
        return Feature.BONES in self.features and bool(self.features & SECOND_UV)


def _floats(*values: float) -> bytes:
    limit = np.finfo(np.float32).max
    return np.clip(values, -limit, limit).astype("<f4").tobytes()


class MaterialWriter:
    def __init__(
        self,
        store: Store,
        textures: dict[Texture, CookedTexture],
        donor: dict[Stock, Borrowed],
        options: CookOptions,
    ) -> None:
        self._store, self._textures, self._donor = store, textures, donor
        self._options = options
        self._plans: dict[Hashable, MaterialPlan] = {}
        self._files: dict[MaterialPlan, bytes] = {}

    def plan(self, instance: Instance, shape: Shape) -> MaterialPlan:
        features = self._features(instance, shape)
        factor = instance.material.colour * split_colours(shape.mesh)[0]
        if instance.tint_track and not instance.tint_track.moves:
            factor = factor * instance.tint_track.values[0]
        tracks = (instance.uv_track, instance.tint_track, shape.mesh if instance.uv_track else None)
        borrowed = self._borrowed(instance, features, factor)
        key = (instance.material, features, factor.tobytes(), instance.lightmap, tracks, borrowed)
        if key not in self._plans:
            self._plans[key] = self._build(instance, shape, features, factor, borrowed)
        return self._plans[key]

    def file(
        self, plan: MaterialPlan, shape: Shape, offsets: AssetRef | None, weights: AssetRef | None
    ) -> bytes:
        """Write a material, given the textures of the shape's VAT or of its morph."""
        if plan in self._files:
            return self._files[plan]
        constants, textures = plan.constants, plan.textures
        if shape.vat and offsets:
            constants = constants | _vat_constants(shape.vat.stored, own=plan.borrowed is None)
            textures = textures | {"vatAnimTex": offsets}
        if (morph := shape.morph) and offsets and weights:
            timing = _floats(morph.frames, morph.loops_per_second, len(morph.targets), 0)
            constants = constants | {"matParams.morphTiming": timing}
            textures = textures | {"morphVatTex": offsets, "weightVatTex": weights}
        # Each generation is the one that headsets are known to draw with that stock shader.
        old = plan.borrowed is not None and plan.features == PLAIN
        data = write_material(
            build_material(
                plan.shader, constants, textures, blended=plan.blended, old_generation=old
            )
        )
        if not offsets:
            self._files[plan] = data
        return data

    def _features(self, instance: Instance, shape: Shape) -> Feature:
        material, lightmap = instance.material, instance.lightmap
        lit = lightmap and lightmap.texture in self._textures and shape.mesh.uv2 is not None
        tracks = (instance.uv_track, instance.tint_track)
        wanted = {
            Feature.BONES | Feature.SKINNED: shape.skin,
            Feature.VAT: shape.vat,
            Feature.MORPH: shape.morph,
            Feature.LIGHTMAP: lit and not shape.vat,
            Feature.TRACKS: any(track and track.moves for track in tracks),
            Feature.CUTOUT: material.alpha_cutoff is not None,
            Feature.WRAP: material.texture and material.sampler != Sampler(),
        }
        return Feature(sum(feature.value for feature, used in wanted.items() if used))

    def _borrowed(self, instance: Instance, features: Feature, factor: Floats) -> Borrowed | None:
        if not self._donor or self._options.keeps_own_shader(instance.name):
            return None
        found = find_stock_shader(self._donor, features, instance.material.state)
        if found and factor.max() <= 1:
            return found
        if self._options.is_donor_only(instance.name):
            raise HslviewError(
                f"{self._options.donor}: it has no shader that can draw {instance.name}; "
                "give the setup home as the donor"
            )
        return None

    def _build(
        self,
        instance: Instance,
        shape: Shape,
        features: Feature,
        factor: Floats,
        borrowed: Borrowed | None,
    ) -> MaterialPlan:
        state = instance.material.state
        name = borrowed.name if borrowed else shader_name(features, state)
        data = borrowed.data if borrowed else build_shader(features, state)
        plan = MaterialPlan(
            features=features,
            blended=state.blend is not None,
            shader=self._store.add(AssetType.SHADER, data, name),
            borrowed=borrowed,
            vertex_factor=factor if borrowed else np.ones(4),
            textures={"baseColorTex": self._texture(instance.material.texture)},
        )
        if not borrowed:
            self._set_own_shader_inputs(plan, instance, shape, factor)
        elif Feature.VAT not in features:
            plan.constants["matParams.uvScaleOffset"] = _floats(1, 1, 0, 0)
        return plan

    def _texture(self, texture: Texture | None, label: str = "") -> AssetRef:
        if texture and texture in self._textures:
            data, size_limit = self._textures[texture]
            suffix = f".max{size_limit}" if size_limit else ""  # read back as `Texture.size_limit`
            return self._store.add(AssetType.TEXTURE, data, label, suffix, name=texture.name)
        return self._store.add(AssetType.TEXTURE, white_texture(), "white")

    def _set_own_shader_inputs(
        self, plan: MaterialPlan, instance: Instance, shape: Shape, factor: Floats
    ) -> None:
        material, sampler = instance.material, instance.material.sampler
        values = {"baseColorFactor": _floats(*factor), "alphaFloor": _floats(not plan.blended)}
        if material.alpha_cutoff is not None:
            values["alphaCutoff"] = _floats(material.alpha_cutoff)
        if Feature.WRAP in plan.features:
            modes = (_WRAP_NUMBERS[sampler.wrap_u], _WRAP_NUMBERS[sampler.wrap_v])
            values["wrapModes"] = _floats(*modes, sampler.nearest, 0)
        if instance.lightmap and Feature.LIGHTMAP in plan.features:
            values["lightmapGain"] = _floats(*instance.lightmap.gain, 1)
            plan.textures["lightmapTex"] = self._texture(instance.lightmap.texture, _LIGHTMAP_LABEL)
        if plan.packs_second_uv:
            values["uv1InColor"] = _floats(1 if shape.vat else LIGHTMAP_UNIT)
        if Feature.TRACKS in plan.features:
            keys = _keys(instance, shape)
            values["trackTiming"], plan.track_loss = _floats(*keys.timing), keys.loss
            data = data_texture(keys.texels)
            plan.textures["trackVatTex"] = self._store.add(
                AssetType.TEXTURE, data, f"keys_{DATA_LABEL}", name=instance.name
            )
        plan.constants = {f"matParams.{name}": value for name, value in values.items()}


def _keys(instance: Instance, shape: Shape) -> Keys:
    """Bake the UV and tint tracks that move. Constant ones are in the vertices and the colour."""
    uv, tint = (t if t and t.moves else None for t in (instance.uv_track, instance.tint_track))
    texture = instance.material.texture
    allowed = uv_tolerance(texture.width, texture.height) if texture else np.ones(2)
    reach = 1.0
    if shape.mesh.uv is not None:
        fixed = transform_points(instance.material.uv_transform, shape.mesh.uv)
        reach = max(reach, float(np.abs(fixed).max()))
    return bake_keys(uv, tint, allowed, reach)


def _vat_constants(vat: Vat, *, own: bool) -> dict[str, bytes]:
    one = struct.pack("<i", 1)
    constants = {
        "matParams.atlasSubDivX": one,
        "matParams.atlasSubDivY": one,
        "matParams.vat_AnimTracksCount": one,
        "matParams.vat_AnimSkipFrames": struct.pack("<i", vat.skip),
        "instance.atlasCellIndex": _floats(0),
        "instance.animTrackIndex": _floats(0),
        "instance.animRateFactor": _floats(vat.rate),
        "instance.animTimeOffset": _floats(vat.time_offset),
    }
    return constants | ({"matParams.vat_DefaultRate": _floats(vat.rate)} if own else {})
