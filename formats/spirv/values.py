"""What an id stands for while a module is lowered, and the builder that emits statements.

A pointer is the same thing as the value behind it, except that it is read later.
"""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from hslview.formats.errors import FormatError
from hslview.formats.spirv import limits
from hslview.formats.spirv.blocks import BlockPlace
from hslview.formats.spirv.datatypes import AXES, Type
from hslview.formats.spirv.tree import Assign, Choice, Need, Statement


@dataclass(slots=True)
class Term:
    """A literal, a variable or a part of one. Its text needs no brackets around it."""

    text: str
    type: Type
    variable: str | None = None


@dataclass(slots=True)
class Pick:
    """One of several values, chosen when the shader runs."""

    index: str
    options: list["Value"]


@dataclass(slots=True)
class Opaque:
    """A texture or sampler. The host joins the two, so a sampler is never looked at."""

    binding: str
    type: Type


# A list holds the parts of a type that no one GLSL variable does.
Value: TypeAlias = Term | list["Value"] | Pick | BlockPlace | Opaque


def as_term(value: Value) -> Term:
    if not isinstance(value, Term):
        raise FormatError("an operand is not a number, vector or matrix")
    return value


def literal(type_: Type, bits: int) -> Term:
    if type_.kind != "scalar":
        raise FormatError(f"a constant of one word has the type of a {type_.kind}")
    signed, real = struct.unpack("<if", struct.pack("<2I", bits, bits))
    if type_.half:
        (real,) = struct.unpack("<e", struct.pack("<H", bits & 0xFFFF))
        (bits,) = struct.unpack("<I", struct.pack("<f", real))
    if type_.scalar == "bool":
        text = "true" if bits else "false"
    elif type_.scalar == "uint":
        text = f"{bits}u"
    elif type_.scalar == "int":
        text = str(signed) if signed >= 0 else f"int({bits}u)"
    elif math.isfinite(real):
        text = f"{real:#.9g}"  # nine digits tell any two 32-bit floats apart
    else:
        text = f"uintBitsToFloat({bits}u)"
    return Term(f"({text})" if text.startswith("-") else text, type_)


def element(whole: Term, index: int | str) -> Term:
    named = whole.type.kind == "vector" and isinstance(index, int)
    suffix = f".{AXES[int(index)]}" if named else f"[{index}]"
    return Term(whole.text + suffix, whole.type.part(0), whole.variable)


def components(term: Term) -> list[Term]:
    if term.type.kind != "vector":
        return [term]
    return [element(term, index) for index in range(term.type.count)]


class Builder:
    def __init__(self) -> None:
        self.prologue: list[Statement] = []  # sets up global variables as they are first met
        self.body: list[Statement] = []  # where statements go at present
        self.variables: dict[str, Type] = {}
        self._steps = 0
        self._depth = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > limits.STEPS.most:
            limits.STEPS.check(self._steps)

    @contextmanager
    def inside(self, body: list[Statement], levels: int = 1) -> Iterator[None]:
        outer, self.body = self.body, body
        self._depth += levels
        limits.NESTING.check(self._depth)
        yield
        self._depth -= levels
        self.body = outer

    def declare(self, type_: Type) -> Value:
        """Declare the variables that together hold one value of the type."""
        self.spend(1)
        if type_.kind == "array":
            limits.ARRAY_LENGTH.check(type_.count)
        elif type_.kind == "opaque":
            raise FormatError("a texture is chosen while the shader runs, which is not supported")
        if not type_.glsl:
            count = 0 if type_.kind == "void" else type_.count
            return [self.declare(type_.part(index)) for index in range(count)]
        name = f"v{len(self.variables)}"
        self.variables[name] = type_
        return Term(name, type_, name)

    def assign(self, target: Value, text: str, need: Need | None = None) -> None:
        if not isinstance(target, Term) or target.variable is None:
            raise FormatError("it writes to a constant, a block or a buffer")
        size = target.type.count if target.type.kind == "array" else 1
        self.spend(size + len(text) // 64)
        self.body.append(Assign(target.variable, f"{target.text} = {text}", need, size))

    def output(self, text: str) -> None:
        self.body.append(Assign(None, text))

    def clear(self, target: Value) -> None:
        if isinstance(target, list):
            for part in target:
                self.clear(part)
        else:
            self.assign(target, as_term(target).type.zero)

    def copy(self, target: Value, source: Value) -> None:
        if isinstance(target, Term) and isinstance(source, Term | BlockPlace):
            if target.type.glsl != source.type.glsl:
                raise FormatError(f"a {target.type.glsl} is given a value of another type")
            if isinstance(source, Term):
                self.assign(target, source.text)
            else:
                self.assign(target, source.read(), source.need)
        elif isinstance(source, Pick):
            self._copy_one(source.index, [(target, option) for option in source.options])
        elif isinstance(target, Pick):
            self._copy_one(target.index, [(option, source) for option in target.options])
        elif isinstance(target, list):
            self.spend(1)
            for index, part in enumerate(target):
                self.copy(part, self.part(source, index))
        else:
            raise FormatError("it writes to a block or a buffer, or a value of another type")

    def part(self, whole: Value, index: int | Term) -> Value:
        """A member, element, column or component. An index is held within the whole."""
        if isinstance(whole, list) and whole:
            if isinstance(index, int):
                return whole[min(index, len(whole) - 1)]
            return Pick(_clamped(index, len(whole)), whole)
        if isinstance(whole, Pick):
            self.spend(len(whole.options))
            return Pick(whole.index, [self.part(option, index) for option in whole.options])
        if isinstance(whole, Term) and whole.type.element:
            return element(whole, _within(index, whole.type.count))
        if isinstance(whole, BlockPlace) and whole.type.element:
            return whole.element(_within(index, whole.length))
        if isinstance(whole, BlockPlace) and isinstance(index, int) and whole.type.members:
            return whole.member(min(index, whole.type.count - 1))
        raise FormatError("an index is applied to something without such parts")

    def _copy_one(self, index: str, pairs: list[tuple[Value, Value]]) -> None:
        limits.BRANCHES.check(len(pairs))
        choice = Choice([(f"{index} == {number}", []) for number in range(len(pairs))])
        self.body.append(choice)
        for (_, body), (target, source) in zip(choice.branches, pairs, strict=True):
            with self.inside(body):
                self.copy(target, source)


def _within(index: int | Term, length: int) -> int | str:
    return min(index, length - 1) if isinstance(index, int) else _clamped(index, length)


def _clamped(index: Term, length: int) -> str:
    # Only a pointer has an index within it. Taken for one, its text could double at each step.
    if index.type.glsl not in ("int", "uint") or "clamp" in index.text:
        raise FormatError("an index is not a whole number")
    return f"clamp(int({index.text}), 0, {min(length, 1 << 24) - 1})"
