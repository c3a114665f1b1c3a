"""Loading and linking the GLSL files."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import moderngl

from hslview.viewer.gl.context import Gpu

_FOLDER = Path(__file__).parent.parent / "shaders"
_INCLUDE = re.compile(r'^#include "([\w.]+)"$', re.MULTILINE)


@cache
def shader_file(name: str) -> str:
    """Read a file of `shaders/`, with its includes expanded."""
    text = (_FOLDER / name).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: shader_file(match[1]), text)


def link(
    gpu: Gpu, vertex: str, fragment: str | None, captured: Sequence[str] = ()
) -> moderngl.Program:
    """Compile and link a program, cached on the context so that panes and reloads share it."""
    if (vertex, fragment) not in gpu.programs:
        gpu.programs[vertex, fragment] = gpu.ctx.program(
            vertex_shader=f"#version 330 core\n{vertex}",
            fragment_shader=fragment and f"#version 330 core\n{fragment}",
            varyings=tuple(captured),
        )
    return gpu.programs[vertex, fragment]


def set_uniforms(program: moderngl.Program, **values: object) -> None:
    """Set those of the uniforms that survived linking."""
    for name, value in values.items():
        member = program.get(name, None)
        if isinstance(member, moderngl.Uniform):
            member.value = value
