"""The drawn pass of a shader: what it binds, and its program if the viewer can run that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from hslview.formats import spirv
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.material import RenderState
from hslview.formats.program import (
    GLOBALS,
    LIGHTING_BLOCKS,
    LIGHTING_TEXTURES,
    PUSH_CONSTANTS,
    Program,
    binding,
)
from hslview.formats.reading import limits
from hslview.formats.scene import Instance
from hslview.formats.support.messages import listing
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

SHADER_NOT_RUN = Code(
    "shader-not-run",
    Severity.WARNING,
    "A home's shader cannot be run here, so the built-in unlit, skinned or VAT one is used.",
)

PROBES_BLOCK, BAKER_BLOCK = "lightprobesParams", "lightBakerParams"

_SKINNING_BUFFER = "sbSkinningMatrices"
_SKY_GLOBALS = range(128, 256)  # byte offsets of the matrices that follow the camera
_LIGHTING = LIGHTING_BLOCKS | LIGHTING_TEXTURES
_PUSH_SIZE = 80  # worldFromModel and a tint
_STORED_KINDS = ("sampler2D", "samplerCube")
# OpenGL 3.3 promises 16 units, and the viewer keeps two.
_TEXTURES = limits.Limit("textures that it reads", 14)


@dataclass(eq=False, kw_only=True)
class DrawnPass:
    """The pass that draws a mesh. `blocks` and `textures` are keyed by `program`'s bindings."""

    name: str  # the shader's
    path: str = ""  # of its asset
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

    @cached_property
    def is_lit(self) -> bool:
        """Whether it takes any light from the engine."""
        stages = (self.program.vertex, self.program.fragment) if self.program else ()
        baked = any(block.name in (PROBES_BLOCK, BAKER_BLOCK) for block in self.blocks.values())
        return baked or any(_LIGHTING & {*stage.blocks, *stage.textures} for stage in stages)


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
        _TEXTURES.check(len(program.textures))
        drawn.program = program
    except FormatError as error:
        drawn.refusal = str(error)
    return drawn


def not_run(users: Mapping[DrawnPass, list[Instance]]) -> Finding:
    """Report all passes that cannot be run, and the instances that use them, as one finding."""
    by_cause: dict[str, dict[str, None]] = {}
    for drawn in users:
        by_cause.setdefault(drawn.refusal, {})[drawn.name] = None
    causes = [f"{listing(list(names))}: {cause}" for cause, names in by_cause.items()]
    instances = [each for group in users.values() for each in group]
    meshes = f"{len(instances):,} meshes are" if instances[1:] else "it is"
    message = f"{meshes} shown unlit by the built-in shader, without any motion in the home's own"
    paths = {drawn.path for drawn in users}
    asset = None if len(paths) > 1 else paths.pop()
    return SHADER_NOT_RUN(f"{message} ({'; '.join(causes)})", instances[0], asset=asset)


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
        if place == GLOBALS or place in _LIGHTING:
            continue
        if each.kind == DescriptorKind.BLOCK and (block := item_at(shader.blocks, each.index)):
            drawn.blocks[place] = block
        elif each.kind == DescriptorKind.TEXTURE and (slot := item_at(shader.textures, each.index)):
            drawn.textures[place] = slot
        elif each.kind == DescriptorKind.BUFFER and drawn.skins:
            buffer = item_at(shader.buffers, each.index)
            if buffer and buffer.name in (_SKINNING_BUFFER, ""):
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
        if any(offset >= _PUSH_SIZE for offset in stage.blocks.get(PUSH_CONSTANTS, ())):
            yield "push constants beyond the transform and tint"
        for place in stage.blocks:
            if place not in (
                GLOBALS,
                PUSH_CONSTANTS,
                drawn.palette,
                *LIGHTING_BLOCKS,
                *drawn.blocks,
            ):
                yield f"a block of the engine's (set and binding {place})"
    for place, kind in program.textures.items():
        if place in drawn.textures and kind not in _STORED_KINDS:
            yield f"{drawn.textures[place].name} as a layered, 3D or integer texture"
        elif place not in (*LIGHTING_TEXTURES, *drawn.textures):
            yield f"a texture of the engine's (set and binding {place})"
