"""How a surface is shaded: unlit and in linear light, or by a shader of the home's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hslview.formats.program import Program
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture


class Blend(NamedTuple):
    """Blend factors, by Vulkan's numbers as a V205 shader stores them."""

    source_colour: int
    destination_colour: int
    source_alpha: int
    destination_alpha: int


ALPHA_BLEND = Blend(6, 7, 9, 1)
ADDITIVE_BLEND = Blend(6, 1, 0, 1)


@dataclass(frozen=True, kw_only=True)
class RenderState:
    blend: Blend | None = None
    cull: bool = True  # back faces; front faces are counter-clockwise
    depth_test: bool = True
    depth_write: bool = True
    depth_or_equal: bool = True  # whether a surface at exactly the same depth passes
    alpha_to_coverage: bool = False  # alpha is the share of a pixel's samples that it covers


class Wrap(StrEnum):
    REPEAT = "repeat"
    CLAMP = "clamp"
    MIRROR = "mirror"


@dataclass(frozen=True, kw_only=True)
class Sampler:
    wrap_u: Wrap = Wrap.REPEAT
    wrap_v: Wrap = Wrap.REPEAT
    nearest: bool = False  # when magnified


@dataclass(eq=False, kw_only=True)
class OwnShader:
    """A home's shader with all that it reads, keyed by the bindings of `program`."""

    name: str
    program: Program
    inputs: Mapping[int, str]  # location to the name of a `Mesh.attribute`
    blocks: Mapping[str, bytes]  # filled; the viewer adds globals, push constants and the palette
    textures: Mapping[str, Texture]
    palette: str | None = None  # the binding of the skinning matrices
    base_texture: str | None = None  # the binding of the colour texture
    lightmap: str | None = None  # the binding of the instance's lightmap
    # A binding that `textures` lacks reads as white, but these as transparent black.
    blank: frozenset[str] = frozenset()


@dataclass(eq=False, kw_only=True)
class Material:
    """An unlit material: colour × texture(uv_transform · uv) × vertex colour.

    With a `shader`, the other fields are the nearest that the built-in shading comes to it.
    """

    name: str = ""
    colour: Floats = field(default_factory=lambda: np.ones(4))  # linear RGBA; may exceed 1
    texture: Texture | None = None
    sampler: Sampler = field(default_factory=Sampler)
    uv_transform: Floats = field(default_factory=lambda: np.eye(2, 3))  # acts on (u, v, 1)
    alpha_cutoff: float | None = None  # alpha below it is discarded
    state: RenderState = field(default_factory=RenderState)
    shader: OwnShader | None = None
    shader_name: str = ""  # what the file asks for, even if that cannot be run
    constants: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # for people to read

    @property
    def alpha_mode(self) -> str:
        """How alpha is used: opaque, cutout, blend or additive."""
        if self.state.blend is None:
            return "opaque" if self.alpha_cutoff is None else "cutout"
        adds = self.state.blend.destination_colour == ADDITIVE_BLEND.destination_colour
        return "additive" if adds else "blend"
