"""Turns the branches between basic blocks back into nested statements, and inlines calls.

SPIR-V's control flow is structured: each branch and loop names the block where it comes together
again. So each becomes a scope, and a jump to that block becomes a statement that leaves it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from hslview.formats.errors import FormatError
from hslview.formats.spirv import limits
from hslview.formats.spirv.instructions import Frame
from hslview.formats.spirv.interface import StageInterface
from hslview.formats.spirv.module import BasicBlock, Function, SpirvModule, Words
from hslview.formats.spirv.opcodes import Op
from hslview.formats.spirv.tree import Choice, Discard, Leave, Scope
from hslview.formats.spirv.values import Builder, Value, literal

Exits: TypeAlias = Mapping[int, Scope]  # a label, and the open scope that ends just before it


@dataclass(slots=True)
class _Call:
    function: Function
    frame: Frame
    scope: Scope
    result: Value


class Lowering:
    def __init__(self, module: SpirvModule, builder: Builder, interface: StageInterface) -> None:
        self._module = module
        self._builder = builder
        self._interface = interface
        self._globals = Frame(module, builder, interface)
        self._calls: list[_Call] = []

    def run(self) -> None:
        self._inline(self._module.entry, [], [])

    @property
    def _frame(self) -> Frame:
        return self._calls[-1].frame

    def _inline(self, number: int, arguments: list[Value], result: Value) -> None:
        function = self._module.functions.get(number)
        if function is None:
            raise FormatError(f"%{number} is called but is no function")
        if any(call.function is function for call in self._calls):
            raise FormatError("a function calls itself")
        self._builder.spend(1 + len(arguments))
        frame = Frame(self._module, self._builder, self._interface, self._globals)
        frame.values.update(zip(function.parameters, arguments, strict=True))
        with self._scope() as scope:
            self._calls.append(_Call(function, frame, scope, result))
            self._follow(next(iter(function.blocks)), {})
            self._calls.pop()

    @contextmanager
    def _scope(self, *, repeats: bool = False) -> Iterator[Scope]:
        scope = Scope(repeats=repeats)
        self._builder.body.append(scope)
        with self._builder.inside(scope.body):
            yield scope

    def _leave(self, scope: Scope) -> None:
        scope.is_left = True
        self._builder.body.append(Leave(scope))

    def _follow(self, label: int | None, exits: Exits) -> None:
        """Lower one block after another, until control leaves a scope or ends."""
        while label is not None:
            if label in exits:
                self._leave(exits[label])
                return
            block = self._calls[-1].function.block(label)
            if block.merge is None:
                label = self._block(block, exits)
                continue
            with self._scope(repeats=block.continues_at is not None) as scope:
                inner = {**exits, block.merge: scope}
                if block.continues_at is None:
                    self._follow(self._block(block, inner), inner)
                else:
                    self._one_turn(block, block.continues_at, inner)
            label = block.merge if scope.is_left else None

    def _one_turn(self, header: BasicBlock, continues_at: int, exits: Exits) -> None:
        with self._scope() as body:
            inner = {**exits, continues_at: body}
            self._follow(self._block(header, inner), inner)
        if body.is_left and continues_at != header.label:
            with self._scope() as latch:
                self._follow(continues_at, {**exits, header.label: latch})

    def _block(self, block: BasicBlock, exits: Exits) -> int | None:
        """Lower one block. If it simply goes on to another, return that one's label."""
        frame = self._frame
        self._builder.spend(1)
        for phi in block.phis:
            frame.values[phi[1]] = frame.copied(phi, self._arriving(phi))
        for opcode, words in block.body:
            if opcode == Op.FUNCTION_CALL:
                result = frame.values[words[1]] = frame.variable(words[0], words[1])
                self._inline(words[2], [frame.value(number) for number in words[3:]], result)
            else:
                frame.run(opcode, words)
        return self._end(block, exits)

    def _end(self, block: BasicBlock, exits: Exits) -> int | None:
        opcode, words = block.end
        match opcode:
            case Op.BRANCH:
                return self._cross(block, words[0])
            case Op.BRANCH_CONDITIONAL:
                condition = self._frame.term(words[0]).text
                self._choose(block, [(condition, words[1]), ("", words[2])], exits)
            case Op.SWITCH:
                self._choose(block, self._cases(words), exits)
            case Op.RETURN | Op.RETURN_VALUE:
                if opcode == Op.RETURN_VALUE:
                    self._builder.copy(self._calls[-1].result, self._frame.value(words[0]))
                self._leave(self._calls[-1].scope)
            case Op.KILL | Op.TERMINATE_INVOCATION:
                self._builder.body.append(Discard())
        return None

    def _cases(self, words: Words) -> list[tuple[str, int]]:
        selector, default = self._frame.term(words[0]), words[1]
        limits.BRANCHES.check(len(words) // 2 - 1)
        tests: dict[int, list[str]] = {}
        for value, label in zip(words[2::2], words[3::2], strict=True):
            test = f"{selector.text} == {literal(selector.type, value).text}"
            tests.setdefault(label, []).append(test)
        self._builder.spend(len(words))
        tests.pop(default, None)
        return [*((" || ".join(each), label) for label, each in tests.items()), ("", default)]

    def _choose(self, block: BasicBlock, targets: list[tuple[str, int]], exits: Exits) -> None:
        if len(targets) == 1:  # an optimiser's way to return early from a function it has inlined
            self._follow(self._cross(block, targets[0][1]), exits)
            return
        choice = Choice([(condition, []) for condition, _ in targets])
        self._builder.body.append(choice)
        for (_, body), (_, label) in zip(choice.branches, targets, strict=True):
            with self._builder.inside(body):
                self._follow(self._cross(block, label), exits)

    def _cross(self, block: BasicBlock, label: int) -> int:
        """Hand the phis of the next block their values for this edge."""
        for phi in self._calls[-1].function.block(label).phis:
            self._builder.spend(len(phi) // 2)
            for value, origin in zip(phi[2::2], phi[3::2], strict=True):
                if origin == block.label:
                    self._builder.copy(self._arriving(phi), self._frame.value(value))
        return label

    def _arriving(self, phi: Words) -> Value:
        """Return a phi's incoming variable, kept apart since a block's phis may swap values."""
        return self._frame.variable(phi[0], -phi[1])
