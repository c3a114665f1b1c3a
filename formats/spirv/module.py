"""Cuts a module into instructions, functions and basic blocks. Types are read when asked for."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import add, mul, sub
from typing import TypeAlias

from hslview.formats.codecs import smolv
from hslview.formats.errors import FormatError
from hslview.formats.spirv import datatypes, limits
from hslview.formats.spirv.datatypes import Decorations, StructMember, Type
from hslview.formats.spirv.opcodes import Decoration, ExecutionModel, Op, Storage

Words: TypeAlias = Sequence[int]
Instruction: TypeAlias = tuple[int, Words]  # the opcode and its operands

_MAGIC = b"\x03\x02\x23\x07"
_HEADER_WORDS = 5
_STANDARD_SET = struct.unpack("<3I", b"GLSL.std.450")
_COMMENT_SET = struct.unpack("<3I", b"NonSemantic.")
_TERMINATORS = {*range(Op.BRANCH, Op.UNREACHABLE + 1), Op.TERMINATE_INVOCATION}
_FOLDS: dict[int, Callable[[int, int], int]] = {128: add, 130: sub, 132: mul}
_NO_EFFECT = {Op.NOP, Op.LINE, Op.NO_LINE}


@dataclass(slots=True)
class BasicBlock:
    label: int
    phis: list[Words] = field(default_factory=list)
    body: list[Instruction] = field(default_factory=list)
    merge: int | None = None  # where the branch or loop that it starts comes together again
    continues_at: int | None = None  # set if it starts a loop
    end: Instruction = (Op.UNREACHABLE, ())


@dataclass(slots=True)
class Function:
    parameters: list[int] = field(default_factory=list)
    blocks: dict[int, BasicBlock] = field(default_factory=dict)  # the first is the entry

    def block(self, label: int) -> BasicBlock:
        if label not in self.blocks:
            raise FormatError(f"a branch leads to %{label}, which is no block of its function")
        return self.blocks[label]


class SpirvModule:
    def __init__(self, data: bytes, model: ExecutionModel) -> None:
        self.model = model
        self.entry = 0
        self.standard_set = 0  # the id under which GLSL.std.450 is imported
        self.globals: dict[int, Instruction] = {}  # constants and variables
        self.functions: dict[int, Function] = {}
        self.decorations: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._member_decorations: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        self._comment_sets: set[int] = set()
        self._declared_types: dict[int, Instruction] = {}
        self._types: dict[int, Type] = {}
        instructions = _instructions(data)
        try:
            for opcode, words in instructions:
                if opcode == Op.FUNCTION:
                    self.functions[words[1]] = self._read_function(instructions)
                else:
                    self._read_declaration(opcode, words)
        except IndexError as error:
            raise FormatError("an instruction has too few operands") from error
        if self.entry not in self.functions:
            raise FormatError(f"it has no {model.name.lower()} entry point")

    def type(self, number: int, depth: int = 0) -> Type:
        """Return the type with this id. For a pointer, that is the type that it points to."""
        if number not in self._types:
            if number not in self._declared_types:
                raise FormatError(f"%{number} is not a type that is supported")
            limits.TYPE_NESTING.check(depth)
            made = self._make_type(number, depth + 1)
            limits.TYPE_NESTING.check(made.depth)
            self._types[number] = made
        return self._types[number]

    def integer(self, number: int) -> int | None:
        """The value of a constant, unsigned; None if it is known only when the shader runs."""
        opcode, words = self.globals.get(number, (Op.NOP, ()))
        return words[2] if opcode in (Op.CONSTANT, Op.SPEC_CONSTANT) else None

    def input_locations(self) -> frozenset[int]:
        return frozenset(
            self.decorations[number][Decoration.LOCATION]
            for number, (opcode, words) in self.globals.items()
            if opcode == Op.VARIABLE
            and tuple(words[2:3]) == (Storage.INPUT,)
            and Decoration.LOCATION in self.decorations[number]
        )

    def _read_declaration(self, opcode: int, words: Words) -> None:
        if Op.TYPE_VOID <= opcode <= Op.TYPE_POINTER:
            self._declared_types[words[0]] = opcode, words
        elif Op.CONSTANT_TRUE <= opcode <= Op.SPEC_CONSTANT_OP or opcode in (Op.VARIABLE, Op.UNDEF):
            self.globals[words[1]] = opcode, words
        elif opcode == Op.DECORATE:
            self.decorations[words[0]][words[1]] = words[2] if len(words) > 2 else 0
        elif opcode == Op.MEMBER_DECORATE:
            value = words[3] if len(words) > 3 else 0
            self._member_decorations[words[0], words[1]][words[2]] = value
        elif opcode == Op.ENTRY_POINT and words[0] == self.model:
            self.entry = words[1]
        elif opcode == Op.EXT_INST_IMPORT and words[1:4] == _STANDARD_SET:
            self.standard_set = words[0]
        elif opcode == Op.EXT_INST_IMPORT and words[1:4] == _COMMENT_SET:
            self._comment_sets.add(words[0])

    def _read_function(self, instructions: Iterator[Instruction]) -> Function:
        function = Function()
        block = None
        for opcode, words in instructions:
            if opcode in _NO_EFFECT or (opcode == Op.EXT_INST and words[2] in self._comment_sets):
                continue
            if block:
                block = _extend(block, opcode, words)
            elif opcode == Op.LABEL:
                block = function.blocks[words[0]] = BasicBlock(words[0])
            elif opcode == Op.FUNCTION_PARAMETER:
                function.parameters.append(words[1])
            elif opcode == Op.FUNCTION_END and function.blocks:
                return function
            else:
                raise FormatError(f"instruction {opcode} stands outside any block")
        raise FormatError("it ends in the middle of a function")

    def _make_type(self, number: int, depth: int) -> Type:
        opcode, (_, *words) = self._declared_types[number]
        match opcode:
            case Op.TYPE_VOID:
                return datatypes.VOID
            case Op.TYPE_BOOL:
                return datatypes.numeric("bool")
            case Op.TYPE_FLOAT if words[0] == 16:
                return datatypes.numeric("float", half=True)
            case Op.TYPE_INT | Op.TYPE_FLOAT if words[0] != 32:
                kind = "integers" if opcode == Op.TYPE_INT else "floats"
                raise FormatError(f"{words[0]}-bit {kind} are not supported")
            case Op.TYPE_INT:
                return datatypes.numeric("int" if words[1] else "uint")
            case Op.TYPE_FLOAT:
                return datatypes.numeric("float")
            case Op.TYPE_VECTOR:
                part = self.type(words[0], depth)
                return datatypes.numeric(part.scalar, words[1], part.half)
            case Op.TYPE_MATRIX:
                return datatypes.matrix(self.type(words[0], depth), words[1])
            case Op.TYPE_IMAGE:
                return datatypes.image(self.type(words[0], depth), words[1], words[3], words[4])
            case Op.TYPE_SAMPLER:
                return Type("opaque")
            case Op.TYPE_SAMPLED_IMAGE | Op.TYPE_POINTER:
                return self.type(words[-1], depth)
            case Op.TYPE_ARRAY | Op.TYPE_RUNTIME_ARRAY:
                count = self._array_length(words[1]) if opcode == Op.TYPE_ARRAY else 0
                stride = self.decorations[number].get(Decoration.ARRAY_STRIDE, 0)
                return datatypes.array(self.type(words[0], depth), count, stride)
            case Op.TYPE_STRUCT:
                return datatypes.struct(tuple(self._members(number, words, depth)))
        raise FormatError(f"%{number} is not a type that is supported")

    def _members(self, number: int, types: Words, depth: int) -> Iterator[StructMember]:
        for index, member in enumerate(types):
            decorations: Decorations = self._member_decorations[number, index]
            yield StructMember(self.type(member, depth), decorations)

    def _array_length(self, number: int) -> int:
        length = self._folded(number)
        if length <= 0:
            raise FormatError("the length of an array is not a constant above zero")
        return length

    def _folded(self, number: int, depth: int = 0) -> int:
        """Work out a constant that may be a sum or product of specialisation constants, else 0."""
        limits.TYPE_NESTING.check(4 * depth)
        opcode, words = self.globals.get(number, (Op.NOP, ()))
        if opcode == Op.SPEC_CONSTANT_OP and words[2] in _FOLDS:
            left, right = (self._folded(each, depth + 1) for each in words[3:])
            return _FOLDS[words[2]](left, right) & 0xFFFFFFFF
        return self.integer(number) or 0


def _instructions(data: bytes) -> Iterator[Instruction]:
    if data.startswith(smolv.MAGIC):
        data = smolv.unpack(data)
    if not data.startswith(_MAGIC) or len(data) % 4 or len(data) < 4 * _HEADER_WORDS:
        raise FormatError("it is not a SPIR-V module")
    limits.MODULE_BYTES.check(len(data))
    words = struct.unpack(f"<{len(data) // 4}I", data)
    limits.IDS.check(words[3])
    start = _HEADER_WORDS
    while start < len(words):
        end = start + (words[start] >> 16)
        if not start < end <= len(words):
            raise FormatError("an instruction has an impossible length", offset=4 * start)
        yield words[start] & 0xFFFF, words[start + 1 : end]
        start = end


def _extend(block: BasicBlock, opcode: int, words: Words) -> BasicBlock | None:
    """Add an instruction. The block is returned for as long as it is open."""
    if opcode in _TERMINATORS:
        block.end = opcode, words
        return None
    if opcode == Op.PHI:
        block.phis.append(words)
    elif opcode == Op.SELECTION_MERGE:
        block.merge = words[0]
    elif opcode == Op.LOOP_MERGE:
        block.merge, block.continues_at = words[0], words[1]
    else:
        block.body.append((opcode, words))
    return block
