"""Building GL programs: a built-in or translated shader, inside host.vert and host.frag."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

import moderngl

from hslview.formats.material import OwnShader
from hslview.formats.program import GLOBALS, LIGHTS, PUSH_CONSTANTS, Program, Stage
from hslview.formats.scene import Instance
from hslview.formats.texture import Texture
from hslview.viewer.gl.context import Gpu
from hslview.viewer.gl.glsl import link, set_uniforms, shader_file
from hslview.viewer.renderer.frame import GLOBALS_SIZE, Global
from hslview.viewer.renderer.table import TABLE_SHIFT, TABLE_WIDTH, BlockSlots, Slot, block_layout
from hslview.viewer.renderer.textures import BLANK, level_count

TABLE_UNIT, OFFSETS_UNIT, FIRST_TEXTURE_UNIT = 0, 1, 2

_ENGINE_BYTES = {GLOBALS: int(Global.VIEW_INDEX), PUSH_CONSTANTS: 80, LIGHTS: 1056}


class Purpose(IntEnum):
    """What a program outputs. Each is a `FOR_…` branch in host.vert or host.frag."""

    PICTURE = auto()
    PAINTED = auto()
    DIMMED = auto()
    WIREFRAME = auto()
    WEIGHTS = auto()
    VAT = auto()
    UV = auto()
    VERTEX_COLOUR = auto()
    ALPHA = auto()
    LIGHTMAP = auto()
    DEPTH = auto()
    OVERDRAW = auto()
    IDS = auto()
    POSITIONS = auto()
    ATTRIBUTES = auto()


class Shading(NamedTuple):
    """All that decides a program's text. Instances with equal shading can share a draw."""

    features: tuple[str, ...]
    samplers: tuple[tuple[str, str], ...]  # binding and GLSL type, in the order of texture units
    base_texture: str | None
    program: Program | None = None
    blocks: tuple[BlockSlots, ...] = ()
    palette: str | None = None
    inputs: tuple[tuple[int, str], ...] = ()
    lightmap: str = "lightmap"  # its binding
    levels: tuple[tuple[str, int], ...] = ()  # binding and mip levels, where the shader asks


def shading_of(
    instance: Instance, shader: OwnShader | None, *, fogged: bool
) -> tuple[Shading, tuple[Texture | None, ...]]:
    """Return an instance's Shading and textures, for `shader` or else the built-in one."""
    material, skin = instance.material, instance.skin
    cube = material.texture is not None and material.texture.faces == 6
    features = {
        "SKINNED": skin,
        "LIGHTMAPPED": instance.lightmap,
        "BLENDED": material.state.blend,
        "ALPHA_TO_COVERAGE": shader and material.state.alpha_to_coverage,
    }
    bound: dict[str, tuple[str, Texture | None]] = {}
    lightmap = (shader and shader.lightmap) or "lightmap"
    if instance.lightmap:
        bound[lightmap] = "sampler2D", instance.lightmap.texture
    if shader:
        for binding, kind in shader.program.textures.items():
            lacking = BLANK if binding in shader.blank else None
            bound[binding] = kind, shader.textures.get(binding, lacking)
    elif material.texture:
        bound["base"] = "samplerCube" if cube else "sampler2D", material.texture
    derived_weight = skin.derived_weight if skin else None
    builtin_features = {
        "MORPHED": instance.morph_weights and instance.mesh.morphs is not None,
        "VAT": instance.vat,
        f"DERIVED_WEIGHT {derived_weight}": derived_weight is not None,
        "TEXTURED": material.texture,
        "CUBE": cube,
        "CUT_OUT": material.alpha_cutoff is not None,
        "SKY": instance.sky,
        "FOGGED": fogged and not instance.sky,
    }
    chosen = features if shader else features | builtin_features
    shading = Shading(
        features=tuple(name for name, present in chosen.items() if present),
        samplers=tuple((binding, kind) for binding, (kind, _) in bound.items()),
        base_texture=shader.base_texture if shader else "base",
    )
    if shader:
        shading = shading._replace(
            program=shader.program,
            blocks=block_layout(shader),
            palette=shader.palette,
            inputs=tuple(shader.inputs.items()),
            lightmap=lightmap,
            levels=tuple((b, level_count(bound[b][1])) for b in shader.program.counted_textures),
        )
    return shading, tuple(texture for _, texture in bound.values())


def build_program(gpu: Gpu, shading: Shading, purpose: Purpose) -> moderngl.Program:
    defines = [
        f"FOR_{purpose.name}",
        f"GLOBAL_SLOTS {GLOBALS_SIZE // 16}",
        f"TABLE_SHIFT {TABLE_SHIFT}",
        f"TABLE_WIDTH {TABLE_WIDTH}",
        f"LIGHTMAP_TEXTURE texture_{shading.lightmap}",
        *(f"{member.name} {member.value}" for member in (*Slot, *Global)),
        *(["CLIP_CONTROL"] if gpu.has_clip_control else []),
        *shading.features,
    ]
    header = "".join(f"#define {define}\n" for define in defines)
    own = shading.program
    vertex = header + _hosted("vert", shading, own.vertex if own else None)
    if purpose is Purpose.POSITIONS:
        program = link(gpu, vertex, None, ["host_value"])
    else:
        fragment = header + _hosted("frag", shading, own.fragment if own else None)
        program = link(gpu, vertex, fragment)
    # Globals stay at GL's default binding, 0.
    units = enumerate(shading.samplers, FIRST_TEXTURE_UNIT)
    set_uniforms(program, table=TABLE_UNIT, offsets=OFFSETS_UNIT)
    set_uniforms(program, **{f"texture_{binding}": unit for unit, (binding, _) in units})
    return program


def _hosted(suffix: str, shading: Shading, stage: Stage | None) -> str:
    parts = [f"uniform {kind} texture_{binding};" for binding, kind in shading.samplers]
    parts += _sampled_functions(shading, watched=suffix == "frag")
    parts += (f"int levels_{binding}() {{ return {count}; }}" for binding, count in shading.levels)
    parts += _block_functions(shading, stage) if stage else ()
    parts.append(stage.source if stage else shader_file(f"builtin.{suffix}"))
    return shader_file(f"host.{suffix}").replace("// STAGE", "\n".join(parts))


def _sampled_functions(shading: Shading, *, watched: bool) -> Iterator[str]:
    for binding, _ in shading.samplers:
        body = "return PROBED(texel);" if watched else "return texel;"
        if watched and binding == shading.base_texture:
            body = f"sampledUv = uv; {body}"
        yield f"vec4 sampled_{binding}(vec2 uv, vec4 texel) {{ {body} }}"


def _block_functions(shading: Shading, stage: Stage) -> Iterator[str]:
    """Yield the accessors of the blocks that a stage reads. The lists of lamps are empty."""
    bodies = {name: f"ownBlock({first}, {size}, slot)" for name, first, size in shading.blocks}
    bodies[LIGHTS] = "lightBlock(slot)"
    sizes: dict[str, int | str] = {name: 16 * size for name, _, size in shading.blocks}
    sizes |= _ENGINE_BYTES
    if shading.palette:
        bodies[shading.palette] = "paletteBlock(slot)"
        sizes[shading.palette] = "64 * recordInts(LINKS).z"
    for binding in sorted(stage.blocks):
        yield f"int bytes_{binding}() {{ return {sizes.get(binding, 0)}; }}"
        if binding not in (GLOBALS, PUSH_CONSTANTS):  # object.glsl has those two
            body = bodies.get(binding, "uvec4(0)")
            yield f"uvec4 block_{binding}(int slot) {{ return {body}; }}"
