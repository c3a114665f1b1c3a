"""The light that a home gives its lit shaders: ambient, reflections and lightmaps.

No source names a sun, so none is made up. What is the same for every home is in the viewer's
object.glsl.
"""

import re
import struct
from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.material import OwnShader
from hslview.formats.program import LIGHT_GRID, REFLECTION_CUBE
from hslview.formats.scene import Lightmap
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v205.assets.probes import read_probes
from hslview.formats.v205.assets.shader import Block
from hslview.formats.v205.assets.template import reference
from hslview.formats.v205.expansion import Expanded
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader.passes import BAKER_BLOCK, PROBES_BLOCK, DrawnPass
from hslview.formats.v205.reader.textures import TextureCache

ENTITY_LIGHTMAP = "lightmap"  # the texture slot; the material has only a placeholder for it

_CONSTANT_BAND = 3.5449  # 2√π: the first harmonic of an even light of 1
_USUAL_AMBIENT = 1.8 * np.array([0.95, 0.90, 0.83])
_REFLECTIVITY, _USUAL_REFLECTIVITY = h32("matParams.incidentReflectivityF0"), 0.04
_GRADIENT_SIDES = (64, 32, 16)  # shaders count on mips down to 16²
_GRADIENT_SLOPE = 0.5  # straight up is this much brighter than the ambient, and down as much darker
_BRIGHTEST_HALF = 65504
# Slots that hold numbers, not colours. The format code of a linear texture is only guessed.
_DATA_SLOT = re.compile(r"normal|(^|_)orm|onxrny|rbaodir|roughness|occlusion|mask", re.IGNORECASE)
_COLOUR_SLOT = re.compile(r"colou?r|albedo|diffuse|emissive", re.IGNORECASE)


class EntityLightmap(NamedTuple):
    """An entity's part of a lightmap. Unlike a Lightmap, it compares by value."""

    texture: Texture
    scale: tuple[float, ...]
    offset: tuple[float, ...]

    def to_model(self) -> Lightmap:
        scale, offset = np.array(self.scale), np.array(self.offset)
        return Lightmap(texture=self.texture, scale=scale, offset=offset)


def holds_data(slot: str) -> bool:
    """Tell by a texture slot's name whether it is read as linear."""
    return bool(_DATA_SLOT.search(slot)) and not _COLOUR_SLOT.search(slot)


class HomeLighting:
    """Finds each kind of light when a shader first asks for it, so unlit homes read none."""

    def __init__(self, package: Package, textures: TextureCache, expanded: Expanded) -> None:
        self._package = package
        self._textures = textures
        self._entities = expanded.entities
        # A vista relights its footprint, so its light outranks any other.
        self._contents = sorted(package.contents, key=lambda each: each is not expanded.vista)

    @cached_property
    def ambient(self) -> Floats:
        """Linear RGB, from the home's light probes."""
        for asset in (each for content in self._contents for each in content.assets):
            if "LPRB" in asset.entry.type_name or ".lprb" in asset.entry.path.lower():
                ambient = self._package.load(asset.entry.ref, _read_ambient, "light probes")
                if ambient is not None:
                    return ambient
        return _USUAL_AMBIENT

    @cached_property
    def reflections(self) -> Texture:
        """A Skybox's reflection cube, else a gradient of the ambient."""
        outermost_first = sorted(self._entities, key=lambda entity: len(entity.ids))
        skyboxes = filter(None, (entity.get("Skybox") for entity in outermost_first))
        refs = [reference(skybox, "reflectionMap") for skybox in skyboxes]
        for ref in sorted(refs, key=lambda each: self._rank(self._package.find(each))):
            if (cube := self._textures.get(ref, "sky")) and cube.faces == 6:
                return cube
        return _gradient(self.ambient)

    def _rank(self, asset: Asset | None) -> int:
        return self._contents.index(asset.content) if asset else len(self._contents)

    def lit(
        self, shader: OwnShader, drawn: DrawnPass, given: Set[int], lightmap: EntityLightmap | None
    ) -> OwnShader:
        """Return a shader with the light that the engine adds to its material.

        `given` holds the hashes of the constants that the material or its entity sets.
        """
        blocks = {place: bytearray(values) for place, values in shader.blocks.items()}
        for place, block in drawn.blocks.items():
            if block.name == PROBES_BLOCK:
                self._set_probes(blocks[place], block, given)
            elif block.name == BAKER_BLOCK:
                _place_lightmap(blocks[place], block, lightmap)
        if _REFLECTIVITY in drawn.members and _REFLECTIVITY not in given:
            _, place, member = drawn.members[_REFLECTIVITY]
            if not any(member.default):
                _put(blocks[place], member.offset, *[_USUAL_REFLECTIVITY] * (member.size // 4))
        textures = dict(shader.textures)
        if REFLECTION_CUBE in shader.program.textures:
            textures[REFLECTION_CUBE] = self.reflections
        # A lightmap that is lacking must be white, or nothing would show.
        blank = {p for p, slot in drawn.textures.items() if "lightmap" not in slot.name.lower()}
        return replace(
            shader,
            blocks={place: bytes(values) for place, values in blocks.items()},
            textures=textures,
            blank=frozenset({*blank, LIGHT_GRID}),
        )

    def _set_probes(self, values: bytearray, block: Block, given: Set[int]) -> None:
        """Keep the material's constant band, or else take the ambient. The others are zero."""
        values[16:] = bytes(len(values[16:]))
        if not any(h32(f"{block.name}.{m.name}") in given for m in block.members if not m.offset):
            _put(values, 0, *self.ambient * _CONSTANT_BAND, 1)


def _place_lightmap(values: bytearray, block: Block, lightmap: EntityLightmap | None) -> None:
    """Set the scale and offset of the lightmap's UVs: the entity's, else the material's."""
    if lightmap:
        # The two are one vec4, or a member each.
        later = sorted(member.offset for member in block.members if member.offset)
        is_one = not later or any(m.size > 8 for m in block.members if not m.offset)
        _put(values, 0, *lightmap.scale)
        _put(values, 8 if is_one else later[0], *lightmap.offset)
    elif not any(values):
        _put(values, 0, 1, 1)


def _put(values: bytearray, offset: int, *numbers: float) -> None:
    """Write floats into a block, as far as they fit."""
    packed = struct.pack(f"<{len(numbers)}f", *numbers)[: max(len(values) - offset, 0)]
    values[offset : offset + len(packed)] = packed


def _read_ambient(asset: Asset) -> Floats:
    band = np.array(read_probes(asset.read()).harmonics[:3])
    if len(band) < 3:
        raise FormatError("it holds no light probe")
    check_numbers(band, "its first light probe")
    return band / _CONSTANT_BAND


def _gradient(ambient: Floats) -> Texture:
    """Make a cube that is the ambient at the horizon, brighter above and darker below."""
    levels = []
    for side in _GRADIENT_SIDES:
        across = (np.arange(side) + 0.5) * 2 / side - 1
        down = across[:, None]
        pole = 1 / np.sqrt(1 + across**2 + down**2)
        wall = -down * pole
        heights = np.stack([wall, wall, pole, -pole, wall, wall])  # of each texel's direction
        texels = np.ones((6, side, side, 4))
        texels[..., :3] = ambient * (1 + _GRADIENT_SLOPE * heights[..., None])
        levels.append(texels.clip(0, _BRIGHTEST_HALF).astype("<f2").tobytes())
    return Texture(
        name="ambient gradient",
        width=_GRADIENT_SIDES[0],
        height=_GRADIENT_SIDES[0],
        encoding=Encoding.RGBA16F,
        levels=[*levels],
        faces=6,
    )
