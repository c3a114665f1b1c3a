"""Instructions that read a texture, as GLSL expressions."""

from collections.abc import Sequence
from enum import IntFlag

from hslview.formats.errors import FormatError
from hslview.formats.spirv.opcodes import Op
from hslview.formats.spirv.operations import cast
from hslview.formats.spirv.values import Opaque, Term

OPCODES = {
    Op.IMAGE_SAMPLE_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_EXPLICIT_LOD,
    Op.IMAGE_FETCH,
    Op.IMAGE_QUERY_SIZE_LOD,
    Op.IMAGE_QUERY_LOD,
}


class Extra(IntFlag):
    """The mask of an image instruction's optional operands, which follow in this order."""

    BIAS = 1
    LOD = 2
    GRADIENTS = 4
    OFFSET = 8


_SAMPLING = {
    0: "texture({texture}, {at})",
    Extra.BIAS: "texture({texture}, {at}, {0})",
    Extra.LOD: "textureLod({texture}, {at}, {0})",
    Extra.GRADIENTS: "textureGrad({texture}, {at}, {0}, {1})",
    Extra.OFFSET: "textureOffset({texture}, {at}, {0})",
    Extra.BIAS | Extra.OFFSET: "textureOffset({texture}, {at}, {1}, {0})",
    Extra.LOD | Extra.OFFSET: "textureLodOffset({texture}, {at}, {0}, {1})",
    Extra.GRADIENTS | Extra.OFFSET: "textureGradOffset({texture}, {at}, {0}, {1}, {2})",
}


def read(opcode: int, image: Opaque, argument: Term, mask: int, extras: Sequence[Term]) -> str:
    texture = f"texture_{image.binding}"
    if opcode == Op.IMAGE_QUERY_SIZE_LOD:
        return f"textureSize({texture}, {cast(argument, 'int')})"
    flat = image.type.glsl == "sampler2D"
    at = argument.text + (".xy" if flat else ".xyz")  # a coordinate may be longer than needed
    if opcode == Op.IMAGE_QUERY_LOD:
        return _level_of_detail(_in_texels(texture, at, flat))
    if opcode == Op.IMAGE_FETCH and flat and mask in (0, Extra.LOD):
        return _fetch(texture, f"ivec2({at})", cast(extras[0], "int") if mask else "0")
    if opcode == Op.IMAGE_FETCH or mask not in _SAMPLING:
        raise FormatError(f"texture instruction {opcode} with operands {mask:#x} is not supported")
    texel = _SAMPLING[mask].format(*(extra.text for extra in extras), texture=texture, at=at)
    return f"sampled_{image.binding}({at}, {texel})" if flat else texel


def _fetch(texture: str, at: str, level: str) -> str:
    """Write a texelFetch that gives zero out of range, where drivers differ and some VATs read."""
    size = f"textureSize({texture}, 0)"
    has_level = f"uint({level}) < 16u && ({size}.x | {size}.y) >> {level} > 0"
    inside = f"all(lessThan(uvec2({at}), uvec2(max({size} >> {level}, 1))))"
    return f"{has_level} && {inside} ? texelFetch({texture}, {at}, {level}) : vec4(0)"


def _in_texels(texture: str, at: str, flat: bool) -> str:
    size = f"vec2(textureSize({texture}, 0))"
    if flat:
        return f"{at} * {size}"
    return f"{at} / max(abs({at}.x), max(abs({at}.y), abs({at}.z))) * 0.5 * {size}.x"


def _level_of_detail(texels: str) -> str:
    """Write the formula for textureQueryLod, which GLSL 330 lacks."""
    level = f"log2(max(length(dFdx({texels})), length(dFdy({texels}))))"
    return f"vec2(max({level}, 0.0), {level})"
