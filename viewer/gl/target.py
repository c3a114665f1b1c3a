"""Offscreen render targets."""

import moderngl
import numpy as np

from hslview.formats.errors import HslviewError
from hslview.formats.support.arrays import Array
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.settings import Point

Size = tuple[int, int]


class Target(Owner):
    """A framebuffer with depth, and either sRGB colour or `data` channels of floats."""

    def __init__(
        self, gpu: Gpu, size: Size, *, samples: int = 1, depth_bits: int = 32, data: int = 0
    ) -> None:
        super().__init__()
        self._gpu, ctx = gpu, gpu.ctx
        largest = min(ctx.info["GL_MAX_RENDERBUFFER_SIZE"], ctx.info["GL_MAX_TEXTURE_SIZE"])
        if not 0 < min(size) <= max(size) <= largest:
            raise HslviewError(
                f"cannot draw {size[0]}×{size[1]} pixels; give each side from 1 to {largest}"
            )
        self.size = size
        samples = min(samples, ctx.max_samples) if samples > 1 else 0
        depth = self.own(ctx.depth_renderbuffer(size, samples=samples))
        gpu.raw.set_depth_format(
            depth, raw.DEPTH_COMPONENT32F if depth_bits == 32 else raw.DEPTH_COMPONENT24
        )
        if data:
            self.texture = self.own(ctx.texture(size, data, dtype="f4"))
        else:
            self.texture = self.own(ctx.texture(size, 4, internal_format=raw.SRGB8_ALPHA8))
        if samples:
            multisampled = ctx.texture(size, 4, samples=samples, internal_format=raw.SRGB8_ALPHA8)
            self.framebuffer = self.own(ctx.framebuffer([self.own(multisampled)], depth))
            self._resolved = self.own(ctx.framebuffer([self.texture]))
        else:
            self.framebuffer = self._resolved = self.own(ctx.framebuffer([self.texture], depth))

    def clear(
        self, region: tuple[int, int, int, int] | None = None, colour: Point = (0, 0, 0)
    ) -> None:
        """Bind the target or a region of it, and clear it to `colour` and the farthest depth."""
        self.framebuffer.viewport = self.framebuffer.scissor = region or (0, 0, *self.size)
        self.framebuffer.use()
        alpha = depth = 0
        self._gpu.timed(self.framebuffer.clear, *colour, alpha, depth, self.framebuffer.viewport)

    def resolve(self) -> moderngl.Texture:
        """Return the picture as a texture, with its samples averaged in linear light."""
        if self._resolved is not self.framebuffer:
            self.framebuffer.scissor = (0, 0, *self.size)
            self.framebuffer.use()  # a copy is clipped by the scissor of whatever is bound
            self._gpu.ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
            self._gpu.ctx.copy_framebuffer(self._resolved, self.framebuffer)
            self._gpu.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        return self.texture

    def read(self) -> Array:
        """Read back (h, w, channels), top row first: sRGB bytes with alpha, or the floats."""
        texture = self.resolve()
        kind = np.float32 if texture.dtype == "f4" else np.uint8
        pixels = np.empty((self.size[1], self.size[0], texture.components), kind)
        self._resolved.read_into(pixels, components=texture.components, dtype=texture.dtype)
        return pixels[::-1]
