"""Writes a pruned tree as GLSL 330."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hslview.formats.spirv import limits, tree
from hslview.formats.spirv.tree import (
    Assign,
    Choice,
    Discard,
    Leave,
    Pruned,
    Scope,
    Statement,
    Varying,
    VertexInput,
)


def write(code: Pruned, outputs: frozenset[Varying]) -> str:
    writer = _Writer()
    writer.body(code.body, "    ")
    lines = [*_interface(code, outputs), *_called("\n".join(writer.lines)), "void shaderMain() {"]
    for name, type_ in code.variables.items():
        # What SPIR-V leaves undefined is zero here, so that drivers agree.
        start = "" if type_.kind == "array" else f" = {type_.zero}"
        lines.append(f"    {type_.glsl} {name}{start};")
    lines += (f"    bool {flag} = false;" for flag in writer.flags.values())
    if writer.has_loops:
        lines.append(f"    int fuel = {limits.FUEL};")
    text = "\n".join([*lines, *writer.lines, "}\n"])
    limits.TEXT.check(len(text))
    return text


@cache
def _emulated() -> list[tuple[str, str]]:
    """The name and text of each function in emulated.glsl. Each calls only earlier ones."""
    paragraphs = Path(__file__).with_name("emulated.glsl").read_text("utf-8").split("\n\n")
    named = ((re.search(r"^\w+ (\w+\()", text, re.MULTILINE), text) for text in paragraphs)
    return [(name[1], text.strip()) for name, text in named if name]


def _called(body: str) -> list[str]:
    """Return the emulated functions that a body calls, directly or not."""
    functions: list[str] = []
    for name, text in reversed(_emulated()):
        if any(name in caller for caller in (body, *functions)):
            functions.insert(0, text)
    return functions


def _interface(code: Pruned, outputs: frozenset[Varying]) -> Iterator[str]:
    for glsl, location in sorted(need for need in code.needs if isinstance(need, VertexInput)):
        yield f"in {glsl} input_{location};"
    inputs = frozenset(need for need in code.needs if isinstance(need, Varying))
    for direction, varyings in (("in", inputs), ("out", outputs)):
        for location, glsl, interpolation in sorted(varyings):
            yield f"{interpolation} {direction} {glsl} varying_{location};"


class _Writer:
    """Writes statements as GLSL. A jump out of several loops sets a flag that each one tests."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.flags: dict[Scope, str] = {}
        self.has_loops = False
        self._open: list[tuple[Scope, set[str]]] = []  # with the flags of jumps that cross it

    def body(self, body: list[Statement], indent: str) -> None:
        for statement in body:
            match statement:
                case Assign():
                    self.lines.append(f"{indent}{statement.text};")
                case Choice():
                    self._choice(statement, indent)
                case Scope():
                    self._scope(statement, indent)
                case Leave(scope):
                    self._leave(scope, indent)
                case Discard():
                    self.lines.append(f"{indent}discard;")

    def _choice(self, choice: Choice, indent: str) -> None:
        opening = indent
        for condition, body in choice.branches:
            if condition or body:
                self.lines.append(f"{opening}if ({condition}) {{" if condition else f"{opening}{{")
                self.body(body, indent + "    ")
                opening = f"{indent}}} else "
        self.lines.append(f"{indent}}}")

    def _scope(self, scope: Scope, indent: str) -> None:
        self.lines.append(f"{indent}do {{")
        if scope.repeats:
            self.has_loops = True
            cost = max(tree.size(scope.body), limits.LEAST_FUEL_PER_TURN)
            self.lines.append(f"{indent}    if ((fuel -= {cost}) < 0) break;")
        self._open.append((scope, set()))
        self.body(scope.body, indent + "    ")
        _, crossing = self._open.pop()
        self.lines.append(f"{indent}}} while ({'true' if scope.repeats else 'false'});")
        if scope in self.flags:
            self.lines.append(f"{indent}{self.flags[scope]} = false;")
        if crossing:
            self.lines.append(f"{indent}if ({' || '.join(sorted(crossing))}) break;")

    def _leave(self, target: Scope, indent: str) -> None:
        if self._open[-1][0] is not target:
            flag = self.flags.setdefault(target, f"leaving{len(self.flags)}")
            self.lines.append(f"{indent}{flag} = true;")
            for scope, crossing in reversed(self._open):
                if scope is target:
                    break
                crossing.add(flag)
        self.lines.append(f"{indent}break;")
