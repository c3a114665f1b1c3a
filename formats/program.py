"""A shader pass as GLSL 330, and its contract with the viewer that hosts it.

A stage has no `#version` line, no `main` and no uniforms. It defines `void shaderMain()`, declares
its vertex inputs as `input_<location>` and its varyings as `varying_<…>`, and relies on the host
for these, B being a binding:

    uvec4 block_B(int slot)             bytes 16·slot to 16·slot + 15 of a block or buffer
    int bytes_B()                       how long that buffer is
    uniform <sampler type> texture_B
    int levels_B()                      how many mip levels that texture has
    vec4 sampled_B(vec2 uv, vec4 texel) gives back a texel that was just sampled from a 2D texture
    int viewIndex()                     the eye that is drawn: 0 is the left, 1 the right
    int vertexIndex()                   vertex stage: the vertex's number in its mesh
    vec4 fragCoord()                    fragment stage: gl_FragCoord with Vulkan's rows, top first
    const float DOWNWARD                fragment stage: 1 or −1, to make dFdy run down the picture
    vec4 shaderColour                   fragment stage: a variable that takes the output

So the host is free to keep a block in a uniform buffer or to fetch it by object index, which lets
it merge draws, and it can watch which UV a fragment samples. `gl_Position` has Vulkan's depth
range, 0 to w.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

PUSH_CONSTANTS = "push"
GLOBALS = "0_0"
# Set 1 is the engine's lighting, the same for every shader. Its tables do not describe it.
LIGHTS, LIGHT_ITEMS, LIGHT_GRID = "1_0", "1_1", "1_6"
DIFFUSE_CUBE, REFLECTION_CUBE, SHADOW_SAMPLER, SHADOW_MAP = "1_2", "1_3", "1_4", "1_5"
LIGHTING_BLOCKS = frozenset((LIGHTS, LIGHT_ITEMS, LIGHT_GRID))
LIGHTING_TEXTURES = frozenset(
    (DIFFUSE_CUBE, REFLECTION_CUBE, SHADOW_SAMPLER, SHADOW_MAP, LIGHT_GRID)
)
TIME_OFFSET = 596  # bytes into the globals


def binding(descriptor_set: int, number: int) -> str:
    return f"{descriptor_set}_{number}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Stage:
    source: str
    # For each block that it reads, the byte offsets of the members read. Members of a struct
    # are listed one by one; an array, matrix or vector is listed by where it starts.
    blocks: Mapping[str, frozenset[int]]
    textures: Mapping[str, str]  # binding to GLSL sampler type

    @property
    def reads_time(self) -> bool:
        return TIME_OFFSET in self.blocks.get(GLOBALS, ())


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """A vertex and a fragment stage that are linked together."""

    vertex: Stage
    fragment: Stage
    discards: bool = False

    @property
    def reads_time(self) -> bool:
        return self.vertex.reads_time or self.fragment.reads_time

    @cached_property
    def textures(self) -> Mapping[str, str]:
        """The GLSL sampler type of each binding that either stage reads."""
        return {**self.vertex.textures, **self.fragment.textures}

    @cached_property
    def counted_textures(self) -> tuple[str, ...]:
        """The bindings whose number of mip levels is asked for."""
        text = self.vertex.source + self.fragment.source
        return tuple(each for each in self.textures if f"levels_{each}(" in text)
