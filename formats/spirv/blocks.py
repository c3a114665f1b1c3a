"""Places in uniform blocks, push constants and storage buffers, read through `block_B(slot)`."""

from dataclasses import dataclass, replace

from hslview.formats.errors import FormatError
from hslview.formats.spirv import limits
from hslview.formats.spirv.datatypes import AXES, Type
from hslview.formats.spirv.opcodes import Decoration
from hslview.formats.spirv.tree import BlockRead

_SLOT = 16  # bytes
_WORD = 4


@dataclass(frozen=True, slots=True)
class BlockPlace:
    binding: str
    type: Type
    offset: int = 0  # bytes, as far as they are known before the shader runs
    steps: tuple[tuple[str, int], ...] = ()  # the rest: an index, and its stride in bytes
    listed_at: int | None = None  # the start of the array, matrix or vector that this lies in
    column_stride: int = _SLOT
    component_stride: int = _WORD  # wider in the column of a row-major matrix

    @property
    def need(self) -> BlockRead:
        return BlockRead(self.binding, self.offset if self.listed_at is None else self.listed_at)

    @property
    def length(self) -> int:
        return self.type.count or max(limits.BUFFER_BYTES // max(self.type.stride, 1), 1)

    def member(self, index: int) -> "BlockPlace":
        type_, decorations = self.type.members[index]
        if Decoration.OFFSET not in decorations:
            raise FormatError("a member of a block has no offset")
        strides = decorations.get(Decoration.MATRIX_STRIDE, _SLOT), _WORD
        column, component = strides[::-1] if Decoration.ROW_MAJOR in decorations else strides
        offset = self.offset + decorations[Decoration.OFFSET]
        return BlockPlace(
            self.binding, type_, offset, self.steps, self.listed_at, column, component
        )

    def element(self, index: int | str) -> "BlockPlace":
        strides = {"array": self.type.stride, "matrix": self.column_stride}
        stride = strides.get(self.type.kind, self.component_stride)
        offset, steps = self.offset, self.steps
        if isinstance(index, int):
            offset += index * stride
        else:
            steps += ((index, stride),)
        part, start = self.type.part(0), self.need.offset
        return replace(self, type=part, offset=offset, steps=steps, listed_at=start)

    def read(self) -> str:
        """An expression for the value here, which one GLSL variable must be able to hold."""
        type_ = self.type
        if not type_.is_numeric:
            parts = (self.element(index).read() for index in range(type_.count))
            return f"{type_.glsl}({', '.join(parts)})"
        if type_.half:
            raise FormatError("16-bit numbers in a block are not supported")
        if type_.scalar == "float":
            return f"uintBitsToFloat({self._bits()})"
        return f"{type_.glsl}({self._bits()})"

    def _bits(self) -> str:
        count = self.type.count
        limits.BLOCK_BYTES.check(max([self.offset, *(stride for _, stride in self.steps)]))
        first = self.offset % _SLOT // _WORD
        packed = count == 1 or (self.component_stride == _WORD and first + count <= 4)
        if packed and all(stride % _SLOT == 0 for _, stride in self.steps):
            return f"block_{self.binding}({self._address(_SLOT)}).{AXES[first : first + count]}"
        if count == 1:
            word = self._address(_WORD)
            return f"block_{self.binding}(({word}) >> 2)[({word}) & 3]"
        return f"uvec{count}({', '.join(self.element(index)._bits() for index in range(count))})"

    def _address(self, unit: int) -> str:
        moving = (f"{index} * {stride // unit}" for index, stride in self.steps)
        return " + ".join([str(self.offset // unit), *moving])
