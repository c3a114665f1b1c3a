"""Instructions that read a texture, as GLSL expressions."""

from collections.abc import Callable, Sequence
from enum import IntFlag

from hslview.formats.errors import FormatError
from hslview.formats.spirv.datatypes import AXES, numeric
from hslview.formats.spirv.module import Words
from hslview.formats.spirv.opcodes import Op
from hslview.formats.spirv.operations import cast
from hslview.formats.spirv.values import Opaque, Term

# The viewer draws no shadow map, so a comparison with one passes without reading it.
COMPARISONS = {
    Op.IMAGE_SAMPLE_DREF_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_DREF_EXPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD,
    Op.IMAGE_DREF_GATHER,
}
_PROJECTIVE = {Op.IMAGE_SAMPLE_PROJ_IMPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_EXPLICIT_LOD}
OPCODES = {
    Op.IMAGE_SAMPLE_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_EXPLICIT_LOD,
    *_PROJECTIVE,
    Op.IMAGE_FETCH,
    Op.IMAGE_GATHER,
    Op.IMAGE_QUERY_SIZE_LOD,
    Op.IMAGE_QUERY_LOD,
    Op.IMAGE_QUERY_LEVELS,
}


class Extra(IntFlag):
    """The mask of an image instruction's optional operands, which follow in this order."""

    BIAS = 1
    LOD = 2
    GRADIENTS = 4
    OFFSET = 8
    VARIABLE_OFFSET = 16
    HINTS = 0x7C00  # these have no operand, and change nothing in 32 bits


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


def read(opcode: int, image: Opaque, words: Words, term: Callable[[int], Term]) -> str:
    """Write an instruction, given its operands after the image. `term` looks up an id."""
    texture, kind = f"texture_{image.binding}", image.type.glsl
    if opcode == Op.IMAGE_QUERY_LEVELS:
        return f"levels_{image.binding}()"
    if opcode == Op.IMAGE_QUERY_SIZE_LOD:
        return f"textureSize({texture}, {cast(term(words[0]), 'int')})"
    point, count = term(words[0]).text, image.type.count
    at = f"{point}.{AXES[:count]}"  # a coordinate may be longer than needed
    if opcode in _PROJECTIVE:
        at = f"({at} / {point}.{AXES[count]})"
    if opcode == Op.IMAGE_QUERY_LOD:
        return _level_of_detail(_in_texels(texture, at, kind))
    optional = words[2 if opcode == Op.IMAGE_GATHER else 1 :]
    mask = optional[0] & ~Extra.HINTS.value if optional else 0
    extras = [term(number) for number in optional[1:]]
    if opcode == Op.IMAGE_GATHER:
        if kind == "sampler2D" and mask in (0, Extra.OFFSET, Extra.VARIABLE_OFFSET):
            offset, channel = extras[0].text if mask else "0", cast(term(words[1]), "int")
            return f"gatherTexels({texture}, {at}, ivec2({offset}), {channel})"
    elif opcode == Op.IMAGE_FETCH:
        if not kind.endswith("Cube") and not mask & ~(Extra.LOD | Extra.OFFSET).value:
            return _fetch(image, at, mask, extras)
    elif mask in _SAMPLING:
        texel = _SAMPLING[mask].format(*(extra.text for extra in extras), texture=texture, at=at)
        return f"sampled_{image.binding}({at}, {texel})" if kind == "sampler2D" else texel
    raise FormatError(f"texture instruction {opcode} with operands {mask:#x} is not supported")


def _fetch(image: Opaque, at: str, mask: int, extras: Sequence[Term]) -> str:
    """Write a texelFetch that gives zero out of range, where drivers differ and some VATs read."""
    texture, count = f"texture_{image.binding}", image.type.count
    layered = image.type.glsl.endswith("Array")
    level = cast(extras[0], "int") if mask & Extra.LOD else "0"
    at = f"ivec{count}({at})"
    if mask & Extra.OFFSET:
        at = f"({at} + ivec{count}({extras[-1].text}{', 0' * layered}))"
    size = f"textureSize({texture}, 0)"
    has_level = f"uint({level}) < 16u && ({size}.x | {size}.y) >> {level} > 0"
    halvings = f"ivec3({level}, {level}, 0)" if layered else level
    inside = f"all(lessThan(uvec{count}({at}), uvec{count}(max({size} >> {halvings}, 1))))"
    zero = numeric(image.type.scalar, 4).zero
    return f"{has_level} && {inside} ? texelFetch({texture}, {at}, {level}) : {zero}"


def _in_texels(texture: str, at: str, kind: str) -> str:
    size = f"textureSize({texture}, 0)"
    if kind.endswith("Cube"):
        return f"{at} / max(abs({at}.x), max(abs({at}.y), abs({at}.z))) * 0.5 * float({size}.x)"
    return f"{at} * vec3({size})" if kind.endswith("3D") else f"{at}.xy * vec2({size})"


def _level_of_detail(texels: str) -> str:
    """Write the formula for textureQueryLod, which GLSL 330 lacks."""
    level = f"log2(max(length(dFdx({texels})), length(dFdy({texels}))))"
    return f"vec2(max({level}, 0.0), {level})"
