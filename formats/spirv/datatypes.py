"""The types of a module, and how GLSL spells them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from hslview.formats.errors import FormatError

Scalar: TypeAlias = Literal["float", "int", "uint", "bool"]
Kind: TypeAlias = Literal["void", "scalar", "vector", "matrix", "array", "struct", "opaque"]
Decorations: TypeAlias = Mapping[int, int]  # to the first operand, or 0 if there is none

AXES = "xyzw"
_PREFIX = {"float": "", "int": "i", "uint": "u", "bool": "b"}
# By a texture's dimensionality and whether it has layers: GLSL's name, and its coordinates.
_SHAPES = {(1, 0): ("2D", 2), (1, 1): ("2DArray", 3), (2, 0): ("3D", 3), (3, 0): ("Cube", 3)}


class StructMember(NamedTuple):
    type: "Type"
    decorations: Decorations


@dataclass(frozen=True, eq=False, slots=True)
class Type:
    kind: Kind
    # Empty for what no one GLSL variable holds: a struct, or an array of arrays or of structs.
    glsl: str = ""
    scalar: Scalar = "float"
    count: int = 1  # of components, columns, elements or members; 0 for a buffer's open array
    element: "Type | None" = None
    members: tuple[StructMember, ...] = ()
    stride: int = 0  # bytes between the elements of an array in a block
    depth: int = 0  # levels of types within this one
    half: bool = False  # declared as 16-bit floats, which are computed in 32 bits

    def part(self, index: int) -> "Type":
        if self.element:
            return self.element
        if index >= len(self.members):
            raise FormatError(f"part {index} is asked of a {self.kind} that has no such part")
        return self.members[index].type

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("scalar", "vector")

    @property
    def zero(self) -> str:
        if self.kind == "array":
            return f"{self.glsl}({', '.join([self.part(0).zero] * self.count)})"
        return f"{self.glsl}(0)"


VOID = Type("void")


@cache
def numeric(scalar: Scalar, count: int = 1, half: bool = False) -> Type:
    if count == 1:
        return Type("scalar", scalar, scalar, half=half)
    if not 2 <= count <= 4:
        raise FormatError(f"a vector has {count} components")
    glsl = f"{_PREFIX[scalar]}vec{count}"
    return Type("vector", glsl, scalar, count, numeric(scalar, 1, half), half=half)


def image(texel: Type, dimensionality: int, arrayed: int, multisampled: int) -> Type:
    """A texture's type. Its `count` is that of the coordinates that address it."""
    if multisampled or (dimensionality, arrayed) not in _SHAPES:
        raise FormatError("only 2D, 2D array, 3D and cube textures are supported")
    shape, count = _SHAPES[dimensionality, arrayed]
    return Type("opaque", f"{_PREFIX[texel.scalar]}sampler{shape}", texel.scalar, count)


def matrix(column: Type, count: int) -> Type:
    if column.kind != "vector" or column.scalar != "float" or not 2 <= count <= 4:
        raise FormatError("a matrix is not made of two to four vectors of floats")
    return Type("matrix", f"mat{count}x{column.count}", "float", count, column)


def array(element: Type, count: int, stride: int) -> Type:
    if element.kind == "opaque":
        raise FormatError("arrays of textures or samplers are not supported")
    native = count and element.kind in ("scalar", "vector", "matrix")
    glsl = f"{element.glsl}[{count}]" if native else ""
    return Type("array", glsl, element.scalar, count, element, (), stride, element.depth + 1)


def struct(members: tuple[StructMember, ...]) -> Type:
    depth = 1 + max((member.type.depth for member in members), default=0)
    return Type("struct", count=len(members), members=members, depth=depth)
