"""Compiles GLSL for Vulkan, and runs our translation or SPIRV-Cross's in the simplest host."""

import io
import re
import subprocess
import zipfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import moderngl
import numpy as np

from hslview.formats.v205.assets.shader import read_shader
from hslview.viewer.gl.context import Owner

SHADERS = Path(__file__).parent / "shaders"
SIZE = 32
_BLOCK_BYTES = 16384
_PUSH_UNIT = 7
_FULL_CHAIN = "int levels_{b}() {{ return int(log2(textureSize(texture_{b}, 0).x + 0.5)) + 1; }}"


def _unit(binding):
    if binding == "push":
        return _PUSH_UNIT
    descriptor_set, number = map(int, binding.split("_"))
    return 8 * descriptor_set + number


class Compiler:
    def __init__(self, tool, folder):
        self._tool = tool
        self._output = folder / "module.spv"

    def _run(self, name, *arguments, given):
        done = subprocess.run([self._tool(name), *arguments], input=given, capture_output=True)
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout

    def glsl(self, stage, source):
        text = source if source.startswith("#version") else f"#version 450\n{source}"
        arguments = ("-V", "--stdin", "-S", stage, "-o", self._output)
        self._run("glslangValidator", *arguments, given=text.encode())
        return self._output.read_bytes()

    def file(self, name):
        return self.glsl(name.rpartition(".")[2], (SHADERS / name).read_text())

    def assembly(self, text):
        return self._run("spirv-as", "--target-env", "spv1.0", "-", "-o", "-", given=text.encode())

    def stripped(self, module):
        return self._run("spirv-opt", "--strip-debug", "-", "-o", "-", given=module)

    def optimised(self, module):
        return self._run("spirv-opt", "-O", "--strip-debug", "-", "-o", "-", given=module)

    def crossed(self, module, stage):
        """SPIRV-Cross's GLSL, with what only Vulkan has taken out."""
        text = self._run("spirv-cross", "-V", "--version", "450", "-", given=module).decode()
        for pattern, replacement in {
            r"#extension .*|layout\(constant_id = \d+\)": "",
            r"layout.* sampler(?:Shadow)? (\w+);": r"const int \1 = 0;",
            r"\bsampler ": "int ",
            r"set = (\d), binding = (\d)": lambda m: f"binding = {_unit(f'{m[1]}_{m[2]}')}",
            r"push_constant, std430": f"binding = {_PUSH_UNIT}, std140",
            r"(uniform|buffer) (\w+)\n": rf"\1 \2{stage}\n",
            r"sampler(2D|Cube)(?:Shadow)?\((\w+), \w+\)": r"\2",
            r"texture(2D|Cube) ": r"sampler\1 ",
            r"gl_ViewIndex": "0",
            r"gl_VertexIndex": "gl_VertexID",
            r"\b(_\d+)\b": rf"{stage}\1",
        }.items():
            text = re.sub(pattern, replacement, text)
        return text


def shaders_in(path):
    """Every shader of an APK, by the name of its source file."""
    with zipfile.ZipFile(path) as apk:
        scene = zipfile.ZipFile(io.BytesIO(apk.read("assets/scene.zip")))
    return {
        name.split("/")[-2].partition(".")[0]: read_shader(data)
        for name in scene.namelist()
        if (data := scene.read(name))[4:8] == b"SHAD"
    }


@cache
def stock_shaders(samples):
    paths = sorted((samples / "peer-cooked").glob("*.v205.apk"))
    return {name: shader for path in paths for name, shader in shaders_in(path).items()}


def modules(shader, pass_name):
    drawn = next(each for each in shader.passes if each.name == pass_name)
    return [bytes(shader.modules[n].code) for n in (drawn.vertex_module, drawn.fragment_module)]


def hosted(program):
    """The two sources, with what the contract asks of a host."""
    sources = []
    for stage in (program.vertex, program.fragment):
        lines = ["#version 330 core", "int viewIndex() { return 0; }"]
        for b in stage.blocks:
            lines.append(f"uniform Host_{b} {{ uvec4 slots_{b}[{_BLOCK_BYTES // 16}]; }};")
            lines.append(f"uvec4 block_{b}(int slot) {{ return slots_{b}[slot]; }}")
            lines.append(f"int bytes_{b}() {{ return {_BLOCK_BYTES}; }}")
        for b, sampler in stage.textures.items():
            lines.append(f"uniform {sampler} texture_{b};")
            lines.append(_FULL_CHAIN.format(b=b))
            if sampler == "sampler2D":
                lines.append(f"vec4 sampled_{b}(vec2 uv, vec4 texel) {{ return texel; }}")
        if stage is program.fragment:
            lines.append("out vec4 shaderColour;")
            lines.append("const float DOWNWARD = 1.0; vec4 fragCoord() { return gl_FragCoord; }")
        else:
            lines.append("int vertexIndex() { return gl_VertexID; }")
        source = re.sub(r"in \w+ input_(\d+)", r"layout(location = \1) \g<0>", stage.source)
        sources.append("\n".join([*lines, source, "void main() { shaderMain(); }"]))
    return sources


def _screen_triangle():
    return [np.array([[-1, -1, 0.5, 1], [3, -1, 0.5, 1], [-1, 3, 0.5, 1]])]


@dataclass
class Draw:
    inputs: list = field(default_factory=_screen_triangle)  # (n, up to 4) by location
    blocks: dict = field(default_factory=dict)  # binding to bytes
    textures: dict = field(default_factory=dict)  # binding to (h, w, 4), (6, h, w, 4), or GL's


def run(gl, sources, draws, capture="gl_Position"):
    """For each draw, the captured vec4 of each vertex and the picture."""
    with Owner() as scratch:
        own = scratch.own
        program = own(gl.program(*sources, varyings=[capture]))
        for name in program:
            if name.startswith("Host_"):
                program[name].binding = _unit(name.removeprefix("Host_"))
            elif name.startswith("texture_"):
                program[name].value = _unit(name.removeprefix("texture_"))
        target = own(gl.framebuffer(own(gl.texture((SIZE, SIZE), 4, dtype="f4"))))
        target.use()
        gl.enable_only(moderngl.NOTHING)
        return [_draw(gl, own, program, target, draw) for draw in draws]


def _draw(gl, own, program, target, draw):
    for binding, data in draw.blocks.items():
        buffer = own(gl.buffer(bytes(data).ljust(_BLOCK_BYTES, b"\0")))
        buffer.bind_to_uniform_block(_unit(binding))
        if gl.version_code >= 430:
            buffer.bind_to_storage_buffer(_unit(binding))
    for binding, texels in draw.textures.items():
        if hasattr(texels, "use"):
            texels.use(_unit(binding))
            continue
        texels = np.asarray(texels, "f4")
        make = gl.texture if texels.ndim == 3 else gl.texture_cube
        texture = own(make(texels.shape[-2:-4:-1], 4, texels.tobytes(), dtype="f4"))
        texture.build_mipmaps()
        texture.use(_unit(binding))
    vertices = own(gl.vertex_array(program, []))
    for location, values in enumerate(draw.inputs):
        values = np.asarray(values, "f4")
        vertices.bind(location, "f", own(gl.buffer(values.tobytes())), f"{values.shape[1]}f")
    count = len(draw.inputs[0])
    captured = own(gl.buffer(reserve=16 * count))
    vertices.transform(captured, moderngl.POINTS, count)
    target.clear(-1, -1, -1, -1)
    vertices.render(moderngl.TRIANGLES, count)
    pixels = np.frombuffer(target.read(components=4, dtype="f4", clamp=False), "f4")
    return np.frombuffer(captured.read(), "f4").reshape(-1, 4), pixels.reshape(SIZE, SIZE, 4)
