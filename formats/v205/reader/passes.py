"""The drawn pass of a shader: what it binds, and its program if the viewer can run that."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hslview.formats import spirv
from hslview.formats.errors import FormatError
from hslview.formats.material import RenderState
from hslview.formats.program import GLOBALS, PUSH_CONSTANTS, Program, binding
from hslview.formats.reading import limits
from hslview.formats.v205.assets.layouts import VertexLayout
from hslview.formats.v205.assets.shader import (
    ENGINE_DEFAULT,
    FORWARD_SKINNED,
    Block,
    DescriptorKind,
    Member,
    Pass,
    ShaderAsset,
    TextureSlot,
    item_at,
)
from hslview.formats.v205.hashes import h32

_SKINNING_BUFFER = "sbSkinningMatrices"
_SKY_GLOBALS = range(128, 256)  # byte offsets of the matrices that follow the camera
_LIGHTING_GLOBALS = range(416, 592)  # byte offsets of the lighting parameters and light probes
_PUSH_SIZE = 80  # worldFromModel and a tint


@dataclass(eq=False, kw_only=True)
class DrawnPass:
    """The pass that draws a mesh. `blocks` and `textures` are keyed by `program`'s bindings."""

    name: str  # the shader's
    version: int
    skins: bool
    state: RenderState
    lacks_state: bool  # it points past the end of a list of render states
    layout: VertexLayout | None
    blocks: dict[str, Block] = field(default_factory=dict)
    textures: dict[str, TextureSlot] = field(default_factory=dict)
    palette: str | None = None
    members: dict[int, tuple[str, str, Member]] = field(default_factory=dict)
    """By h32 of `<block>.<member>`: that name, the block's binding, and the member."""
    program: Program | None = None
    refusal: str = ""  # why there is no program

    @property
    def draws_sky(self) -> bool:
        read = self.program.vertex.blocks.get(GLOBALS, ()) if self.program else ()
        return any(offset in _SKY_GLOBALS for offset in read)


def prepare_pass(shader: ShaderAsset, name: str, *, posed: bool) -> DrawnPass:
    stored = shader.drawn_pass(posed=posed)
    if stored is None:
        raise FormatError("the shader has no forward pass")
    indexed = (
        (stored.blend, shader.blend_states),
        (stored.depth, shader.depth_states),
        (stored.raster or 0, shader.raster_states),
    )
    drawn = DrawnPass(
        name=name,
        version=shader.version,
        skins=stored.name == FORWARD_SKINNED,
        state=shader.render_state(stored),
        lacks_state=any(len(states) <= index < ENGINE_DEFAULT for index, states in indexed),
        layout=shader.layout_of(stored),
    )
    _bind(drawn, shader, stored)
    try:
        program = translate_pass(shader, stored)
        if lacking := next(_unsupplied(drawn, program), None):
            raise FormatError(f"it reads {lacking}, which the viewer cannot supply")
        drawn.program = program
    except FormatError as error:
        drawn.refusal = str(error)
    return drawn


def translate_pass(shader: ShaderAsset, stored: Pass) -> Program:
    vertex = item_at(shader.modules, stored.vertex_module)
    fragment = item_at(shader.modules, stored.fragment_module)
    if not (vertex and vertex.code and fragment and fragment.code):
        raise FormatError("it holds no compiled modules")
    return spirv.translate(vertex.code, fragment.code)


def _bind(drawn: DrawnPass, shader: ShaderAsset, stored: Pass) -> None:
    limits.PASS_BINDINGS.check(sum(len(each.descriptors) for each in stored.sets))
    for number, each in ((s.number, each) for s in stored.sets for each in s.descriptors):
        place = binding(number, each.binding)
        if each.kind == DescriptorKind.BLOCK and (block := item_at(shader.blocks, each.index)):
            if place != GLOBALS:
                drawn.blocks[place] = block
        elif each.kind == DescriptorKind.TEXTURE and (slot := item_at(shader.textures, each.index)):
            drawn.textures[place] = slot
        elif each.kind == DescriptorKind.BUFFER and drawn.skins:
            buffer = item_at(shader.buffers, each.index)
            if buffer and buffer.name == _SKINNING_BUFFER:
                drawn.palette = place
    limits.PASS_BLOCK_BYTES.check(sum(block.size for block in drawn.blocks.values()))
    limits.PASS_UNIFORMS.check(sum(len(block.members) for block in drawn.blocks.values()))
    for place, block in drawn.blocks.items():
        for member in block.members:
            name = f"{block.name}.{member.name}"
            if member.offset + member.size > block.size:
                raise FormatError(f"the uniform {name} lies outside its block")
            drawn.members[h32(name)] = name, place, member


def _unsupplied(drawn: DrawnPass, program: Program) -> Iterator[str]:
    if drawn.layout is None:
        yield "vertices of no stated layout"
    for stage in (program.vertex, program.fragment):
        if any(offset in _LIGHTING_GLOBALS for offset in stage.blocks.get(GLOBALS, ())):
            yield "the engine's lighting"
        if any(offset >= _PUSH_SIZE for offset in stage.blocks.get(PUSH_CONSTANTS, ())):
            yield "push constants beyond the transform and tint"
        for place in stage.blocks:
            if place not in (GLOBALS, PUSH_CONSTANTS, drawn.palette, *drawn.blocks):
                yield f"a block of the engine's (set and binding {place})"
        for place in stage.textures:
            if place not in drawn.textures:
                yield f"a texture of the engine's (set and binding {place})"
