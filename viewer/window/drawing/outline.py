"""The line round the selected mesh, which shows through whatever hides it."""

from collections.abc import Sequence

import moderngl

from hslview.viewer.camera import Camera
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.gl.glsl import link, set_uniforms, shader_file
from hslview.viewer.gl.target import Size, Target
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import DrawOptions, View

# Overdraw lights every pixel that a mesh covers, whatever its colour and whatever is in front.
_SILHOUETTE = DrawOptions(view=View.OVERDRAW, cull=False)


class Outline(Owner):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__()
        self._gpu = gpu
        self._targets = self.own(Owner())
        self._mask: Target | None = None  # a channel for each side
        self._program = link(gpu, shader_file("screen.vert"), shader_file("outline.frag"))
        self._triangle = self.own(gpu.ctx.vertex_array(self._program, []))

    def trace(
        self,
        renderers: Sequence[Renderer],
        selected: Sequence[Sequence[int]],
        camera: Camera,
        time: float,
        size: Size,
    ) -> None:
        """Draw each side's silhouette into the mask, as a pane of `size` sees it."""
        if self._mask is None or self._mask.size != size:
            self._targets.release()
            self._mask = self._targets.own(Target(self._gpu, size, data=2))
        framebuffer = self._mask.framebuffer
        self._mask.clear()
        for side, (renderer, indices) in enumerate(zip(renderers, selected, strict=False)):
            framebuffer.color_mask = side == 0, side == 1, False, False
            framebuffer.use()  # which applies the mask
            renderer.draw(camera, time, size, _SILHOUETTE, only=indices)
        framebuffer.color_mask = True, True, True, True

    def present(self, side: int, width: float) -> None:
        """Draw over the viewport. The second side also shows where the first has the mesh."""
        ctx = self._gpu.ctx
        assert self._mask
        self._mask.texture.use(0)
        set_uniforms(self._program, mask=0, width=width, side=side)
        ctx.enable_only(moderngl.BLEND)
        ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self._triangle.render(vertices=3)
