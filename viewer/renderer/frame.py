"""Packing the headset's `globalUniforms` block: the camera, the time and the fog."""

from enum import IntEnum

import numpy as np

from hslview.formats.program import TIME_OFFSET
from hslview.formats.scene import Fog
from hslview.formats.support.arrays import Floats

GLOBALS_SIZE = 800


class Global(IntEnum):
    """Byte offsets in the block. The first four members are pairs, one for each eye."""

    CLIP_FROM_WORLD = 0
    SKY_CLIP_FROM_WORLD = 128
    VIEW_FROM_WORLD = 256
    CAMERA_POSITION = 384
    WHITE_POINT = 592
    TIME = TIME_OFFSET
    REVERSE_Z = 604
    WORLD_TIME = 608
    VIEWPORT_SIZE = 664
    FOG_COLOUR = 672
    FOG_RANGE = 688
    # The rest are ours, past the end of the headset's block.
    VIEW_INDEX = 784
    VIEWPORT_CORNER = 788  # the lower left one, in the target's pixels
    SAMPLES = 796


@np.errstate(over="ignore")  # a view from beyond a 32-bit float shows nothing, and does no harm
def pack_globals(
    clip_from_world: Floats,
    view_from_world: Floats,
    eye: Floats,
    time: float,
    size: tuple[int, int] = (1, 1),
    fog: Fog | None = None,
    *,
    corner: tuple[int, int] = (0, 0),
    samples: int = 1,
) -> Floats:
    block = np.zeros(GLOBALS_SIZE // 4, np.float32)

    def put(member: Global, values: Floats | tuple[float, ...]) -> None:
        block[member // 4 : member // 4 + len(values)] = values

    def put_pair(member: Global, matrix: Floats) -> None:
        block[member // 4 : member // 4 + 32].reshape(2, 4, 4)[:] = matrix.T

    put_pair(Global.CLIP_FROM_WORLD, clip_from_world)
    put_pair(Global.SKY_CLIP_FROM_WORLD, clip_from_world)  # a sky's w of 0 drops the translation
    put_pair(Global.VIEW_FROM_WORLD, view_from_world)
    put(Global.CAMERA_POSITION, (*eye, 1) * 2)
    put(Global.WHITE_POINT, (1,))
    put(Global.TIME, (time,))
    put(Global.WORLD_TIME, (time,))
    put(Global.VIEWPORT_SIZE, size)
    put(Global.VIEWPORT_CORNER, corner)
    put(Global.SAMPLES, (samples,))
    block.view(np.int32)[Global.REVERSE_Z // 4] = 1
    if fog:
        put(Global.FOG_COLOUR, fog.colour)
        put(Global.FOG_RANGE, (fog.start, fog.density))
    return block


def for_one_eye(block: Floats, view_index: int) -> Floats:
    """Choose the eye, and zero the other's clip matrices: what is drawn with those vanishes."""
    block = block.copy()
    block.view(np.int32)[Global.VIEW_INDEX // 4] = view_index
    for member in (Global.CLIP_FROM_WORLD, Global.SKY_CLIP_FROM_WORLD):
        block[member // 4 : member // 4 + 32].reshape(2, 16)[1 - view_index] = 0
    return block
