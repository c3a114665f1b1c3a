"""Setting blend, depth and cull state."""

import moderngl

from hslview.formats.material import RenderState
from hslview.viewer.gl.context import Gpu

# GL's blend factors, at the index of Vulkan's number for each.
_FACTORS = (0, 1, 0x300, 0x301, 0x306, 0x307, 0x302, 0x303, 0x304, 0x305)
_FACTORS_BY_NUMBER = dict(enumerate((*_FACTORS, 0x8001, 0x8002, 0x8003, 0x8004, 0x308)))


def apply_state(gpu: Gpu, state: RenderState, *, mirrored: bool = False) -> None:
    ctx = gpu.ctx
    ctx.enable_only(
        moderngl.DEPTH_TEST * state.depth_test
        | moderngl.CULL_FACE * state.cull
        | moderngl.BLEND * bool(state.blend)
    )
    ctx.depth_func = ">=" if state.depth_or_equal else ">"  # reversed Z: nearer is greater
    ctx.front_face = "cw" if mirrored else "ccw"
    gpu.raw.write_depth(state.depth_write)
    if state.blend:
        ctx.blend_func = tuple(_FACTORS_BY_NUMBER.get(factor, 0) for factor in state.blend)  # type: ignore[assignment]
