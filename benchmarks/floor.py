"""The floor: bare moderngl drawing a home's triangles at rest, in one call with one texture.

python -m benchmarks.floor rest.npz PICTURE FRAMES
"""

import json
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import moderngl
import numpy as np

from benchmarks import stage
from hslview.viewer.camera import Camera
from hslview.viewer.gl import heap
from hslview.viewer.gl.context import headless_gpu
from hslview.viewer.gl.raw import FRAMEBUFFER_SRGB, SRGB8_ALPHA8
from hslview.viewer.images.picture_files import write_picture

_VERTEX = """#version 330 core
uniform mat4 clipFromWorld;
in vec3 position;
in vec2 uv;
out vec2 place;
void main() { gl_Position = clipFromWorld * vec4(position, 1); place = uv; }
"""
_FRAGMENT = """#version 330 core
uniform sampler2D colour;
in vec2 place;
out vec4 result;
void main() { result = texture(colour, place); }
"""


def _upload(ctx: moderngl.Context, path: Path) -> moderngl.VertexArray:
    rest = np.load(path)
    program = ctx.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
    camera = Camera(stage.eye(), stage.WALL_CENTRE, stage.VIEW_ANGLE)
    matrix = camera.clip_from_view(stage.SIZE[0] / stage.SIZE[1], 0.1) @ camera.view_from_world()
    program["clipFromWorld"] = tuple(matrix.T.ravel())
    texels = rest["texels"]
    texture = ctx.texture(texels.shape[1::-1], 4, texels, internal_format=SRGB8_ALPHA8)
    texture.build_mipmaps()
    texture.use()
    content = [
        (ctx.buffer(rest["positions"]), "3f", "position"),
        (ctx.buffer(rest["uv"]), "2f", "uv"),
    ]
    return ctx.vertex_array(program, content, ctx.buffer(rest["triangles"]))


def frame_ms(path: Path, picture: Path, frames: int) -> float:
    heap.may_tune = True  # as the hslview command does
    ctx = headless_gpu().ctx
    colour = ctx.texture(stage.SIZE, 4, internal_format=SRGB8_ALPHA8)
    target = ctx.framebuffer([colour], ctx.depth_renderbuffer(stage.SIZE))
    target.use()
    triangles = _upload(ctx, path)
    ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    ctx.enable_direct(FRAMEBUFFER_SRGB)
    ctx.depth_func = ">"
    pixels = np.empty((*stage.SIZE[::-1], 4), np.uint8)
    seconds = []
    for _ in range(frames + 1):
        before = perf_counter()
        target.clear(depth=0)
        triangles.render()
        target.read_into(pixels, components=4)
        seconds.append(perf_counter() - before)
    write_picture(picture, pixels[::-1, :, :3])
    return 1000 * median(seconds[1:])


if __name__ == "__main__":
    rest_pose, output, count = sys.argv[1:]
    print(json.dumps({"frame_ms": frame_ms(Path(rest_pose), Path(output), int(count))}))
