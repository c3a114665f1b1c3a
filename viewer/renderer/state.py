"""Setting blend, depth and cull state."""

import moderngl

from hslview.formats.material import RenderState
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu

# GL's blend factor for each of Vulkan's numbers. The two APIs share the names.
_FACTORS = {
    0: 0x0000,  # ZERO
    1: 0x0001,  # ONE
    2: 0x0300,  # SRC_COLOR
    3: 0x0301,  # ONE_MINUS_SRC_COLOR
    4: 0x0306,  # DST_COLOR
    5: 0x0307,  # ONE_MINUS_DST_COLOR
    6: 0x0302,  # SRC_ALPHA
    7: 0x0303,  # ONE_MINUS_SRC_ALPHA
    8: 0x0304,  # DST_ALPHA
    9: 0x0305,  # ONE_MINUS_DST_ALPHA
    10: 0x8001,  # CONSTANT_COLOR
    11: 0x8002,  # ONE_MINUS_CONSTANT_COLOR
    12: 0x8003,  # CONSTANT_ALPHA
    13: 0x8004,  # ONE_MINUS_CONSTANT_ALPHA
    14: 0x0308,  # SRC_ALPHA_SATURATE
}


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
    # GL ignores this without multisampling, where host.frag cuts the surface out instead.
    (ctx.enable_direct if state.alpha_to_coverage else ctx.disable_direct)(
        raw.SAMPLE_ALPHA_TO_COVERAGE
    )
    if state.blend:
        ctx.blend_func = tuple(_FACTORS.get(factor, 0) for factor in state.blend)  # type: ignore[assignment]
