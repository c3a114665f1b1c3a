"""The contract with the viewer, and what becomes of damaged or hostile modules."""

import random
import struct

import numpy as np
import pytest

from hslview.formats.errors import FormatError
from hslview.formats.spirv import input_locations, limits, translate
from tests.formats.spirv.harness import Draw, hosted, modules, run, stock_shaders

OUTPUT = "layout(location = 0) out vec4 colour;"
NUMBERS = "layout(set = 2, binding = 0) uniform Numbers { ivec4 n; vec4 table[2]; vec4 after; };"
ASSEMBLY = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %main = OpFunction %void None %type
    %start = OpLabel
    {}
    OpFunctionEnd
"""


@pytest.fixture
def shade(compiler, screen):
    return lambda source: translate(screen, compiler.glsl("frag", f"{OUTPUT}\n{source}"))


def colours(gl, program, *numbers, textures=None):
    """The first pixel for each value of `n`. The table holds 1 and 2, and 3 lies after it."""
    rest = np.repeat([1, 2, 3], 4).astype("f4").tobytes()
    draws = [
        Draw(blocks={"2_0": struct.pack("<4i", *n) + rest}, textures=textures or {})
        for n in numbers
    ]
    return [pixels[0, 0].tolist() for _, pixels in run(gl, hosted(program), draws)]


def test_only_members_that_reach_an_output_are_listed(shade):
    program = shade("""
        struct Clock { float whitePoint; float time; };
        struct Fog { vec4 colour; float steps[3]; };
        layout(binding = 0) uniform Globals { layout(offset = 592) Clock clock; Fog fog; };
        layout(set = 2, binding = 1) uniform sampler2D unused;
        float white(Clock all) { return all.whitePoint; }
        void main() {
            Clock copy = clock;
            vec4 idle = texture(unused, vec2(copy.time));
            colour = vec4(white(copy), fog.steps[2], fog.colour.z, 1);
        }""")
    assert program.fragment.blocks == {"0_0": {592, 608, 624}}
    assert not (program.reads_time or program.fragment.textures or program.discards)


def test_stock_shaders_say_whether_they_move_or_discard(samples):
    programs = {
        name.partition("_")[0]: translate(*modules(shader, "forward"))
        for name, shader in stock_shaders(samples).items()
    }
    moving = {name for name, program in programs.items() if program.reads_time}
    assert moving >= {"trans", "uvscroll", "flipbook", "tint", "vatunlitbasecolor"}
    assert not any(name.startswith("unlit") for name in moving)
    assert programs["unlitcutout"].discards
    assert not programs["unlit"].discards


def test_no_name_from_the_module_reaches_the_text(compiler, screen):
    fragment = compiler.file("aggregates.frag")
    assert b"carried" in fragment
    renamed = fragment.replace(b"carried", b"*/}\n#if").replace(b"Light", b"main(")
    assert translate(screen, renamed).fragment.source == translate(screen, fragment).fragment.source


def test_varyings_link_by_location_even_if_one_is_never_written(gl, compiler):
    vertex = """
        struct Both { vec4 wide; float narrow; };
        layout(location = 0) in vec4 position;
        layout(location = 5) in vec4 unread;
        layout(location = 1) out Both both;
        layout(location = 3, component = 2) flat out int whole;
        layout(location = 7) out vec4 ignored;
        void main() {
            both = Both(vec4(1, 2, 3, 4), 5); whole = -6; ignored = unread; gl_Position = position;
        }"""
    fragment = f"""{OUTPUT}
        layout(location = 1) in vec2 wide;
        layout(location = 2) in float narrow;
        layout(location = 3, component = 2) flat in int whole;
        layout(location = 4) in float absent;
        void main() {{ colour = vec4(wide.y, narrow, whole, absent); }}"""
    module = compiler.glsl("vert", vertex)
    program = translate(module, compiler.glsl("frag", fragment))
    assert colours(gl, program, (0, 0, 0, 0)) == [[2, 5, -6, 0]]
    assert "input_5" not in program.vertex.source
    assert input_locations(module) == {0, 5}


def test_an_index_is_held_within_its_array(gl, shade):
    program = shade(f"""{NUMBERS}
        void main() {{
            float local[3] = float[](7, 8, 9);
            local[n.y] += 10;
            colour = vec4(table[n.x].x, local[0], local[2], 0);
        }}""")
    assert colours(gl, program, (2, 99, 0, 0), (-1, -99, 0, 0)) == [[2, 7, 19, 0], [1, 17, 9, 0]]


def test_a_fetch_outside_the_texture_gives_zero(gl, shade):
    program = shade(f"""{NUMBERS}
        layout(set = 2, binding = 1) uniform sampler2D image;
        void main() {{ colour = texelFetch(image, n.xy, n.z); }}""")
    # llvmpipe gives zero by itself, so the fetch is swapped for one that never does.
    sources = hosted(program)
    sources[1] = sources[1].replace("\n", "\n#define texelFetch(image, at, level) vec4(1)\n", 1)
    inside = [(3, 1, 0), (1, 0, 1), (0, 0, 2)]
    outside = [(4, 0, 0), (0, 2, 0), (-1, 0, 0), (2, 0, 1), (0, 0, 3), (0, 0, -1), (0, 0, 32)]
    draws = [
        Draw(blocks={"2_0": struct.pack("<3i", *at)}, textures={"2_1": np.ones((2, 4, 4))})
        for at in inside + outside
    ]
    fetched = [pixels[0, 0, 0] for _, pixels in run(gl, sources, draws)]
    assert fetched == [1] * len(inside) + [0] * len(outside)


def test_signed_modulo_takes_the_sign_of_the_divisor(gl, shade):
    program = shade(f"{NUMBERS} void main() {{ colour = vec4(n % ivec4(3, 3, -3, -3)); }}")
    assert colours(gl, program, (7, -7, 7, -7)) == [[1, 2, -2, -1]]


def test_the_level_of_detail_is_that_of_the_texels_per_pixel(gl, shade):
    program = shade("""
        layout(location = 0) in vec2 uv;
        layout(set = 2, binding = 1) uniform sampler2D image;
        void main() { colour = vec4(textureQueryLod(image, uv * 16), textureQueryLod(image, uv)); }
    """)
    levels = colours(gl, program, (0, 0, 0, 0), textures={"2_1": np.ones((8, 8, 4))})
    np.testing.assert_allclose(levels, [[2, 2, 0, -2]], atol=1e-4)


def test_16_bit_floats_are_computed_in_32_and_packed_in_16(gl, compiler, screen):
    fragment = f"""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        {OUTPUT} {NUMBERS}
        void main() {{
            f16vec2 pair = unpackFloat2x16(uint(n.x)) * float16_t(-1.5);
            uint rounded = packHalf2x16(vec2(n.yz));
            colour = vec4(pair, packFloat2x16(pair) >> 16, (rounded >> 16) - (rounded & 65535u));
        }}"""
    program = translate(screen, compiler.glsl("frag", fragment))
    # The halves are 1 and 0.5, and -0.75 is 0xBA00. 2049 and 2051 round to 2048 and 2052.
    assert colours(gl, program, (0x38003C00, 2049, 2051, 0)) == [[-1.5, -0.75, 0xBA00, 2]]


def test_a_shadow_comparison_passes_and_takes_no_texture(gl, shade):
    program = shade("""
        layout(set = 1, binding = 4) uniform samplerShadow compare;
        layout(set = 1, binding = 5) uniform texture2D depths;
        #define MAP sampler2DShadow(depths, compare)
        void main() {
            vec4 at = gl_FragCoord;
            colour = textureGather(MAP, at.xy, at.z) * texture(MAP, at.xyz) * textureProj(MAP, at);
        }""")
    assert not program.fragment.textures
    assert colours(gl, program, (0, 0, 0, 0)) == [[1, 1, 1, 1]]


def test_endless_loops_end_and_long_ones_finish(gl, shade):
    program = shade(f"""{NUMBERS}
        void main() {{
            for (int i = 0; i != n.x; i++) for (int j = 0; j != n.y; j++) colour.x += 1;
        }}""")
    finished, endless = colours(gl, program, (32, 64, 0, 0), (-1, -1, 0, 0))
    assert finished[0] == 32 * 64
    assert endless[0] <= limits.FUEL / limits.LEAST_FUEL_PER_TURN


def chain(count, body):
    """Functions f1 to f<count>, each made from `body` and the name of the one before."""
    links = (f"float f{n + 1}(float x) {{ {body.format(f'f{n}')} }}" for n in range(count))
    start = "float f0(float x) { return sin(x); }"
    return "\n".join([start, *links, f"void main() {{ colour.x = f{count}(gl_FragCoord.x); }}"])


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("steps once calls are inlined", chain(40, "return {0}({0}(x));")),
        ("statements that the outputs need", chain(12, "return {0}({0}(x));")),
        ("levels of branches, loops and calls", chain(150, "return {0}(x);")),
        ("elements of an array", "void main() { float a[1 << 28]; a[0] = 1; colour.x = a[0]; }"),
        ("steps once", "void main() { float a[999][999][999]; a[0][0][0] = 1; }"),
        ("64-bit", "void main() { double wide = 1; colour.x = float(wide); }"),
        (
            "3D and cube",
            "layout(binding = 1) uniform sampler1D t; void main() { colour = texture(t, 0); }",
        ),
        ("writing a sample mask", "void main() { gl_SampleMask[0] = 1; }"),
        ("built-in input 16", "void main() { colour.xy = gl_PointCoord; }"),
        ("writes to a block", "layout(binding = 1) buffer B { float x; }; void main() { x = 1; }"),
        ("instruction 149", "void main() { uint c; colour.x = uaddCarry(uint(colour.y), 1u, c); }"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_gives_its_reason(shade, reason, source):
    with pytest.raises(FormatError, match=f"^fragment shader: .*{reason}"):
        shade(source)


@pytest.mark.parametrize(
    ("reason", "body"),
    [
        ("calls itself", "%call = OpFunctionCall %void %main\nOpReturn"),
        ("steps once", "OpBranch %start"),
        ("no block of its function", "OpBranch %void"),
    ],
)
def test_control_flow_that_no_compiler_writes_is_refused(compiler, screen, reason, body):
    with pytest.raises(FormatError, match=reason):
        translate(screen, compiler.assembly(ASSEMBLY.format(body)))


def test_what_is_no_fragment_module_is_refused(screen):
    for reason, data in {
        "SMOL-V": b"LOMS" + bytes(9),
        "not a SPIR-V module": b"",
        "no fragment entry point": screen,
        "middle of a function": screen[:-4],
        "bytes in one module": screen + bytes(4 << 20),
        "ids": screen[:12] + b"\xff" * 4 + screen[16:],
    }.items():
        with pytest.raises(FormatError, match=reason):
            translate(screen, data)


@pytest.mark.parametrize("name", ["control", "aggregates", "textures", "bits", "sampling"])
def test_a_damaged_module_is_translated_or_refused(compiler, screen, name):
    module = compiler.optimised(compiler.file(f"{name}.frag"))
    words = struct.unpack(f"<{len(module) // 4}I", module)
    chance = random.Random(name)
    refused = 0
    for _ in range(150):
        damaged = list(words)
        at = chance.randrange(5, len(words))
        damaged[at] = chance.choice([chance.choice(words), words[at] ^ 1, 0, 2**32 - 1])
        try:
            translate(screen, struct.pack(f"<{len(words)}I", *damaged))
        except FormatError:
            refused += 1
    assert 0 < refused < 150
