"""Arithmetic, logic and the standard functions, as tables from their numbers to GLSL."""

from collections.abc import Sequence
from typing import NamedTuple

from hslview.formats.errors import FormatError
from hslview.formats.spirv.datatypes import Scalar, Type, numeric
from hslview.formats.spirv.opcodes import Op
from hslview.formats.spirv.values import Term, components


class Operation(NamedTuple):
    template: str  # operands by position; {type} is the type of the result
    # SPIR-V puts signedness in the instruction and GLSL in the type, so operands are cast to this.
    works_on: Scalar | None = None
    by_component: bool = False  # GLSL has it, or emulated.glsl has, only for scalars


def _signed(template: str) -> Operation:
    return Operation(template, "int")


def _unsigned(template: str) -> Operation:
    return Operation(template, "uint")


def _each(template: str, works_on: Scalar | None = None) -> Operation:
    return Operation(template, works_on, by_component=True)


def _call(name: str, operands: int = 1, works_on: Scalar | None = None) -> Operation:
    return Operation(f"{name}({', '.join(f'{{{n}}}' for n in range(operands))})", works_on)


# GLSL leaves % undefined for negative numbers.
_REMAINDER = "({0} - {1} * ({0} / {1}))"
_MODULO = _REMAINDER.format(f"({_REMAINDER} + {{1}})", "{1}")

CORE = {
    84: _call("transpose"),
    109: Operation("{type}({0})"),  # float to unsigned
    110: Operation("{type}({0})"),  # float to signed
    111: _signed("{0}"),  # to float
    112: _unsigned("{0}"),
    115: Operation("{0}"),  # between 16-bit and 32-bit floats
    116: _each("fromHalf(toHalf({0}))"),
    126: _signed("-{0}"),
    127: Operation("-{0}"),
    128: _signed("{0} + {1}"),
    129: Operation("{0} + {1}"),
    130: _signed("{0} - {1}"),
    131: Operation("{0} - {1}"),
    132: _signed("{0} * {1}"),
    133: Operation("{0} * {1}"),
    134: _unsigned("{0} / {1}"),
    135: _signed("{0} / {1}"),
    136: Operation("{0} / {1}"),
    137: _unsigned("{0} % {1}"),
    138: _signed(_REMAINDER),
    139: _signed(_MODULO),
    140: Operation("{0} - {1} * trunc({0} / {1})"),
    141: _call("mod", 2),
    **dict.fromkeys(range(142, 147), Operation("{0} * {1}")),  # of vectors and matrices
    147: _call("outerProduct", 2),
    148: _call("dot", 2),
    154: _call("any"),
    155: _call("all"),
    156: _call("isnan"),
    157: _call("isinf"),
    164: _each("{0} == {1}"),
    165: _each("{0} != {1}"),
    166: _each("{0} || {1}"),
    167: _each("{0} && {1}"),
    168: _each("!{0}"),
    170: _each("{0} == {1}", "int"),
    171: _each("{0} != {1}", "int"),
    172: _each("{0} > {1}", "uint"),
    173: _each("{0} > {1}", "int"),
    174: _each("{0} >= {1}", "uint"),
    175: _each("{0} >= {1}", "int"),
    176: _each("{0} < {1}", "uint"),
    177: _each("{0} < {1}", "int"),
    178: _each("{0} <= {1}", "uint"),
    179: _each("{0} <= {1}", "int"),
    # Floats compare in pairs: the first is false if either is NaN, the second true.
    180: _each("{0} == {1}"),
    181: _each("!({0} < {1} || {0} > {1})"),
    182: _each("{0} < {1} || {0} > {1}"),
    183: _each("{0} != {1}"),
    184: _each("{0} < {1}"),
    185: _each("!({0} >= {1})"),
    186: _each("{0} > {1}"),
    187: _each("!({0} <= {1})"),
    188: _each("{0} <= {1}"),
    189: _each("!({0} > {1})"),
    190: _each("{0} >= {1}"),
    191: _each("!({0} < {1})"),
    194: _unsigned("{0} >> {1}"),
    195: _signed("{0} >> {1}"),
    196: _unsigned("{0} << {1}"),
    197: _unsigned("{0} | {1}"),
    198: _unsigned("{0} ^ {1}"),
    199: _unsigned("{0} & {1}"),
    200: _unsigned("~{0}"),
    201: _each("insertBits({0}, {1}, int({2}), int({3}))", "uint"),
    202: _each("signedBits({0}, {1}, {2})", "int"),
    203: _each("unsignedBits({0}, int({1}), int({2}))", "uint"),
    204: _each("reverseBits({0})", "uint"),
    205: _each("countBits({0})", "uint"),
    **dict.fromkeys((207, 210, 213), _call("dFdx")),  # plain, fine and coarse
    **dict.fromkeys((208, 211, 214), Operation("DOWNWARD * dFdy({0})")),
    **dict.fromkeys((209, 212, 215), _call("fwidth")),
}
SELECT_COMPONENTS = _each("{0} ? {1} : {2}")

_PACK_HALVES = Operation("{type}(toHalf({0}.x) | toHalf({0}.y) << 16)")
_UNPACK_HALVES = Operation("vec2(fromHalf(uint({0})), fromHalf(uint({0}) >> 16))")
_ONE_FLOAT = "floor ceil fract radians degrees sin cos tan asin acos atan sinh cosh tanh asinh"
STANDARD = {  # GLSL.std.450
    1: _call("round"),
    2: _call("roundEven"),
    3: _call("trunc"),
    4: _call("abs"),
    5: _call("abs", 1, "int"),
    6: _call("sign"),
    7: _call("sign", 1, "int"),
    **dict(enumerate(map(_call, _ONE_FLOAT.split()), start=8)),
    23: _call("acosh"),
    24: _call("atanh"),
    25: _call("atan", 2),
    26: _call("pow", 2),
    27: _call("exp"),
    28: _call("log"),
    29: _call("exp2"),
    30: _call("log2"),
    31: _call("sqrt"),
    32: _call("inversesqrt"),
    33: _call("determinant"),
    34: _call("inverse"),
    37: _call("min", 2),
    38: _call("min", 2, "uint"),
    39: _call("min", 2, "int"),
    40: _call("max", 2),
    41: _call("max", 2, "uint"),
    42: _call("max", 2, "int"),
    43: _call("clamp", 3),
    44: _call("clamp", 3, "uint"),
    45: _call("clamp", 3, "int"),
    46: _call("mix", 3),
    48: _call("step", 2),
    49: _call("smoothstep", 3),
    50: Operation("{0} * {1} + {2}"),
    53: Operation("{0} * exp2({type}({1}))"),
    54: Operation("joinBytes(clamp({0}, -1.0, 1.0) * 127.0)"),
    55: Operation("joinBytes(clamp({0}, 0.0, 1.0) * 255.0)"),
    56: Operation("joinShorts(clamp({0}, -1.0, 1.0) * 32767.0)"),
    57: Operation("joinShorts(clamp({0}, 0.0, 1.0) * 65535.0)"),
    58: _PACK_HALVES,
    60: Operation("max(vec2(ivec2({0}) << ivec2(16, 0) >> 16) / 32767.0, -1.0)"),
    61: Operation("vec2(uvec2({0}) >> uvec2(0, 16) & 65535u) / 65535.0"),
    62: _UNPACK_HALVES,
    63: Operation("max(vec4(ivec4({0}) << ivec4(24, 16, 8, 0) >> 24) / 127.0, -1.0)"),
    64: Operation("vec4(uvec4({0}) >> uvec4(0, 8, 16, 24) & 255u) / 255.0"),
    66: _call("length"),
    67: _call("distance", 2),
    68: _call("cross", 2),
    69: _call("normalize"),
    70: _call("faceforward", 3),
    71: _call("reflect", 2),
    72: _call("refract", 3),
    73: _each("highestBit({0} & (~{0} + 1u))", "uint"),
    74: _each("int(highestBit(uint({0} ^ {0} >> 31)))", "int"),
    75: _each("highestBit({0})", "uint"),
    79: _call("min", 2),
    80: _call("max", 2),
    81: _call("clamp", 3),
}
# The functions with two results, modf and frexp. The first number of each hands the second result
# to a pointer, and the next returns both as a struct.
SPLITS = {
    **dict.fromkeys((35, 36), (Operation("{0} - trunc({0})"), _call("trunc"))),
    **dict.fromkeys((51, 52), (_each("significandOf({0})"), _each("{type}(exponentOf({0}))"))),
}


def core(opcode: int, result: Type, operands: Sequence[Term]) -> str:
    if opcode == Op.BITCAST:
        return _bitcast(result, operands[0])
    return apply(CORE[opcode], result, operands)


def standard(number: int, result: Type, operands: Sequence[Term]) -> str:
    if number not in STANDARD:
        raise FormatError(f"function {number} of GLSL.std.450 is not supported")
    return apply(STANDARD[number], result, operands)


def apply(operation: Operation, result: Type, operands: Sequence[Term]) -> str:
    if operation.by_component and result.kind == "vector":
        columns = (components(each) * (result.count // each.type.count) for each in operands)
        rows = zip(*columns, strict=True)  # a scalar operand serves every component
        parts = (apply(operation, result.part(0), row) for row in rows)
        return f"{result.glsl}({', '.join(parts)})"
    texts = (cast(operand, operation.works_on) for operand in operands)
    text = operation.template.format(*texts, type=result.glsl)
    return text if operation.works_on in (None, result.scalar) else f"{result.glsl}({text})"


def cast(term: Term, scalar: Scalar | None) -> str:
    if scalar is None or scalar == term.type.scalar:
        return term.text
    return f"{numeric(scalar, term.type.count).glsl}({term.text})"


def _bitcast(result: Type, term: Term) -> str:
    if result.half != term.type.half:
        if {result.count, term.type.count} != {1, 2}:
            raise FormatError("the bits of 16-bit floats are read only in pairs")
        if result.half:
            return _UNPACK_HALVES.template.format(_bitcast(numeric("uint"), term))
        pair = apply(_PACK_HALVES, numeric("uint"), [term])
        return _bitcast(result, Term(pair, numeric("uint")))
    if result.scalar == term.type.scalar:
        return term.text
    if result.scalar == "float":
        return f"uintBitsToFloat({cast(term, 'uint')})"
    bits = f"floatBitsToUint({term.text})" if term.type.scalar == "float" else term.text
    return f"{result.glsl}({bits})"
