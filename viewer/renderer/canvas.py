"""Laying out one or two scenes in one picture."""

from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from hslview.formats.support.arrays import Array
from hslview.viewer.camera import Camera
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.gl.glsl import link, set_uniforms, shader_file
from hslview.viewer.gl.target import Size, Target
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import PLAIN, Depth, DrawOptions, Layout


class Pane(NamedTuple):
    """The columns of the picture that a scene is projected to, and those of them shown."""

    left: int
    width: int
    shown_from: int
    shown_to: int


def panes(layout: Layout, width: int, wipe: float = 0.5) -> list[Pane]:
    if layout is Layout.SPLIT:
        half = max(width // 2, 1)  # equal, so that the two can be compared pixel by pixel
        return [Pane(0, half, 0, half), Pane(width - half, half, width - half, width)]
    if layout is Layout.WIPE:
        edge = round(width * wipe)
        return [Pane(0, width, 0, edge), Pane(0, width, edge, width)]
    return [Pane(0, width, 0, width)]


class Canvas(Owner):
    """The picture of one or two scenes in a layout, for both the window and `--output`."""

    def __init__(self, gpu: Gpu) -> None:
        super().__init__()
        self._gpu = gpu
        self._targets = self.own(Owner())
        self._made: list[Target] = []
        self._format: tuple[Size, int, Depth] | None = None

    def draw(
        self,
        renderers: Sequence[Renderer | None],
        camera: Camera,
        time: float,
        size: Size,
        layout: Layout = Layout.SINGLE,
        options: DrawOptions = PLAIN,
        wipe: float = 0.5,
    ) -> None:
        """Draw each renderer in its pane. A pane whose renderer is None or missing stays black."""
        picture = self._target(0, size, options)
        if layout is Layout.DIFF:
            textures = []
            for number, renderer in enumerate([*renderers, None][:2], 1):
                target = self._target(number, size, options)
                target.clear()
                if renderer:
                    renderer.draw(camera, time, size, options)
                textures.append(target.resolve())
            self._draw_difference(textures)
            return
        picture.clear()
        for renderer, pane in zip(renderers, panes(layout, size[0], wipe), strict=False):
            if renderer:
                framebuffer = picture.framebuffer
                framebuffer.viewport = pane.left, 0, pane.width, size[1]
                framebuffer.scissor = pane.shown_from, 0, pane.shown_to - pane.shown_from, size[1]
                renderer.draw(camera, time, (pane.width, size[1]), options)

    def read(self) -> Array:
        """Read back the last picture drawn, as (h, w, 3) sRGB bytes."""
        return np.ascontiguousarray(self.read_with_alpha()[..., :3])

    def read_with_alpha(self) -> Array:
        """Read back the last picture as RGBA, which spares a copy. The alpha means nothing."""
        return self._made[0].read()

    def present(self, screen: moderngl.Framebuffer, viewport: tuple[int, int, int, int]) -> None:
        """Show the last picture drawn in part of a window."""
        texture = self._made[0].resolve()
        screen.use()
        self._gpu.ctx.viewport = viewport
        self._draw_full_screen("", texture)

    def _target(self, number: int, size: Size, options: DrawOptions) -> Target:
        if self._format != (size, options.samples, options.depth):
            self._targets.release()
            self._made, self._format = [], (size, options.samples, options.depth)
        while len(self._made) <= number:
            bits = 24 if options.depth is Depth.HEADSET else 32
            target = Target(self._gpu, size, samples=options.samples, depth_bits=bits)
            self._made.append(self._targets.own(target))
        return self._made[number]

    def _draw_difference(self, textures: list[moderngl.Texture]) -> None:
        self._made[0].clear()
        self._gpu.ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
        self._draw_full_screen("#define DIFFERENCE\n", *textures)
        self._gpu.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)

    def _draw_full_screen(self, defines: str, *textures: moderngl.Texture) -> None:
        ctx = self._gpu.ctx
        program = link(self._gpu, shader_file("screen.vert"), defines + shader_file("screen.frag"))
        set_uniforms(program, first=0, second=1)
        for unit, texture in enumerate(textures):
            texture.use(unit)
        ctx.enable_only(moderngl.NOTHING)
        with Owner() as scratch:
            scratch.own(ctx.vertex_array(program, [])).render(vertices=3)
