"""Lowers the instructions within a basic block: all but branches and calls."""

from hslview.formats.errors import FormatError
from hslview.formats.spirv import images, limits, operations
from hslview.formats.spirv.blocks import BlockPlace
from hslview.formats.spirv.interface import StageInterface
from hslview.formats.spirv.module import SpirvModule, Words
from hslview.formats.spirv.opcodes import Op
from hslview.formats.spirv.tree import Discard, Need, TextureRead
from hslview.formats.spirv.values import (
    Builder,
    Opaque,
    Pick,
    Term,
    Value,
    as_term,
    components,
    literal,
)

_UNDEFINED_COMPONENT = 0xFFFFFFFF


class Frame:
    """The ids of one inlined call, or with no `outer` frame those of the whole module."""

    def __init__(
        self,
        module: SpirvModule,
        builder: Builder,
        interface: StageInterface,
        outer: "Frame | None" = None,
    ) -> None:
        self.values: dict[int, Value] = {}
        self._module = module
        self._builder = builder
        self._interface = interface
        self._outer = outer
        self._variables: dict[int, Value] = {}

    def value(self, number: int) -> Value:
        if number in self.values:
            return self.values[number]
        if self._outer:
            return self._outer.value(number)
        if number not in self._module.globals:
            raise FormatError(f"%{number} is used but not defined")
        with self._builder.inside(self._builder.prologue, levels=2):
            self.values[number] = self._define_global(*self._module.globals[number])
        return self.values[number]

    def term(self, number: int) -> Term:
        return as_term(self.value(number))

    def variable(self, type_number: int, key: int) -> Value:
        """Return the variable for `key`. A case that others fall into asks once for each."""
        if key not in self._variables:
            self._variables[key] = self._builder.declare(self._module.type(type_number))
        return self._variables[key]

    def run(self, opcode: int, words: Words) -> None:
        self._builder.spend(1 + len(words) // 4)
        if opcode in (Op.STORE, Op.COPY_MEMORY):
            self._builder.copy(self.value(words[0]), self.value(words[1]))
        elif opcode == Op.DEMOTE_TO_HELPER:
            self._builder.body.append(Discard())
        elif len(words) < 2:
            raise FormatError(f"instruction {opcode} is not supported")
        else:
            self.values[words[1]] = self._evaluate(opcode, words)

    def copied(self, words: Words, source: Value) -> Value:
        """Copy `source` into the variable of the instruction's result, and return that."""
        result = self.variable(words[0], words[1])
        self._builder.copy(result, source)
        return result

    def _evaluate(self, opcode: int, words: Words) -> Value:
        if opcode in operations.CORE or opcode == Op.BITCAST:
            type_ = self._module.type(words[0])
            return self._computed(words, operations.core(opcode, type_, self._terms(words[2:])))
        match opcode:
            case Op.LOAD:
                source = self.value(words[2])
                return source if isinstance(source, Opaque) else self.copied(words, source)
            case Op.ACCESS_CHAIN | Op.IN_BOUNDS_ACCESS_CHAIN:
                return self._reach(self.value(words[2]), [self._index(n) for n in words[3:]])
            case Op.VARIABLE:
                if len(words) > 3:
                    return self.copied(words, self.value(words[3]))
                return self.variable(words[0], words[1])
            case Op.UNDEF:
                return self.variable(words[0], words[1])
            case Op.COPY_OBJECT | Op.COPY_LOGICAL | Op.SAMPLED_IMAGE | Op.IMAGE:
                return self.value(words[2])
            case Op.EXT_INST if words[2] == self._module.standard_set:
                if words[3] in operations.SPLITS:
                    return self._split(words)
                type_, operands = self._module.type(words[0]), self._terms(words[4:])
                return self._computed(words, operations.standard(words[3], type_, operands))
            case Op.SELECT:
                return self._select(words)
            case Op.ARRAY_LENGTH:
                return self._buffer_length(words)
        if opcode in images.OPCODES or opcode in images.COMPARISONS:
            return self._read_image(opcode, words)
        return self._evaluate_composite(opcode, words)

    def _evaluate_composite(self, opcode: int, words: Words) -> Value:
        match opcode:
            case Op.COMPOSITE_EXTRACT:
                return self._reach(self.value(words[2]), list(words[3:]))
            case Op.VECTOR_EXTRACT_DYNAMIC:
                part = self._builder.part(self.value(words[2]), self._index(words[3]))
                return self.copied(words, part)
            case Op.COMPOSITE_CONSTRUCT:
                return self._construct(words)
            case Op.VECTOR_SHUFFLE:
                return self._shuffle(words)
            case Op.COMPOSITE_INSERT:
                return self._insert(words, words[3], words[2], list(words[4:]))
            case Op.VECTOR_INSERT_DYNAMIC:
                return self._insert(words, words[2], words[3], [self._index(words[4])])
        raise FormatError(f"instruction {opcode} is not supported")

    def _define_global(self, opcode: int, words: Words) -> Value:
        type_ = self._module.type(words[0])
        match opcode:
            case Op.CONSTANT | Op.SPEC_CONSTANT:
                return literal(type_, words[2])
            case Op.CONSTANT_TRUE | Op.SPEC_CONSTANT_TRUE:
                return literal(type_, 1)
            case Op.CONSTANT_FALSE | Op.SPEC_CONSTANT_FALSE:
                return literal(type_, 0)
            case Op.CONSTANT_COMPOSITE | Op.SPEC_CONSTANT_COMPOSITE:
                return self._construct(words)
            case Op.CONSTANT_NULL | Op.UNDEF:
                zero = self._builder.declare(type_)
                self._builder.clear(zero)
                return zero
            case Op.SPEC_CONSTANT_OP:
                return self._evaluate(words[2], (*words[:2], *words[3:]))
            case Op.VARIABLE:
                variable = self._interface.variable(words[1], type_, words[2])
                if len(words) > 3:
                    self._builder.copy(variable, self.value(words[3]))
                return variable
        raise FormatError(f"instruction {opcode} is not supported")

    def _terms(self, numbers: Words) -> list[Term]:
        return [self.term(number) for number in numbers]

    def _index(self, number: int) -> int | Term:
        known = self._module.integer(number)
        return self.term(number) if known is None else known

    def _reach(self, whole: Value, path: list[int | Term]) -> Value:
        for index in path:
            whole = self._builder.part(whole, index)
        return whole

    def _computed(self, words: Words, text: str, need: Need | None = None) -> Value:
        result = self.variable(words[0], words[1])
        self._builder.assign(result, text, need)
        return result

    def _construct(self, words: Words) -> Value:
        type_ = self._module.type(words[0])
        if not type_.glsl:
            return self.copied(words, [self.value(number) for number in words[2:]])
        parts = self._terms(words[2:])
        text = f"{type_.glsl}({', '.join(part.text for part in parts)})"
        literals = all(part.variable is None and part.type.kind == "scalar" for part in parts)
        if type_.kind == "vector" and literals and len(parts) <= 4:
            return Term(text, type_)  # a texel offset has to stay a constant expression
        return self._computed(words, text)

    def _shuffle(self, words: Words) -> Value:
        pool = components(self.term(words[2])) + components(self.term(words[3]))
        chosen = (pool[0 if index == _UNDEFINED_COMPONENT else index].text for index in words[4:])
        return self._computed(words, f"{self._module.type(words[0]).glsl}({', '.join(chosen)})")

    def _insert(self, words: Words, whole: int, part: int, path: list[int | Term]) -> Value:
        result = self.copied(words, self.value(whole))
        self._builder.copy(self._reach(result, path), self.value(part))
        return result

    def _select(self, words: Words) -> Value:
        type_, condition = self._module.type(words[0]), self.term(words[2])
        if condition.type.kind == "vector" or type_.kind == "scalar":
            text = operations.apply(operations.SELECT_COMPONENTS, type_, self._terms(words[2:]))
            return self._computed(words, text)
        options = [self.value(words[4]), self.value(words[3])]
        return self.copied(words, Pick(f"int({condition.text})", options))

    def _split(self, words: Words) -> Value:
        """Lower modf or frexp. Its second result goes to a pointer, or else into a struct."""
        result, operand = self.variable(words[0], words[1]), self.term(words[4])
        second = self.value(words[5]) if len(words) > 5 else self._builder.part(result, 1)
        first = result if len(words) > 5 else self._builder.part(result, 0)
        for target, operation in zip((first, second), operations.SPLITS[words[3]], strict=True):
            text = operations.apply(operation, as_term(target).type, [operand])
            self._builder.assign(target, text)
        return result

    def _buffer_length(self, words: Words) -> Value:
        array = self._builder.part(self.value(words[2]), words[3])
        if not isinstance(array, BlockPlace) or not array.type.stride:
            raise FormatError("the length is asked of something that is no array in a buffer")
        limits.BLOCK_BYTES.check(array.offset)
        room = f"max(bytes_{array.binding}() - {array.offset}, 0)"
        return self._computed(words, f"uint({room}) / {array.type.stride}u", array.need)

    def _read_image(self, opcode: int, words: Words) -> Value:
        image, type_ = self.value(words[2]), self._module.type(words[0])
        if not isinstance(image, Opaque) or not image.type.glsl:
            raise FormatError("a texture instruction is given no texture")
        if opcode in images.COMPARISONS:
            return self._computed(words, f"{type_.glsl}(1)")
        text = images.read(opcode, image, words[3:], self.term)
        if type_.scalar != "float":
            text = f"{type_.glsl}({text})"  # a size may be signed or not
        return self._computed(words, text, TextureRead(image.binding, image.type.glsl))
