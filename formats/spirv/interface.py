"""A stage's global variables: blocks, textures, inputs and outputs."""

from collections.abc import Iterator
from typing import NamedTuple

from hslview.formats import program
from hslview.formats.errors import FormatError
from hslview.formats.spirv import limits
from hslview.formats.spirv.blocks import BlockPlace
from hslview.formats.spirv.datatypes import AXES, Decorations, Type, numeric
from hslview.formats.spirv.module import SpirvModule
from hslview.formats.spirv.opcodes import BuiltIn, Decoration, ExecutionModel, Storage
from hslview.formats.spirv.tree import Varying, VertexInput
from hslview.formats.spirv.values import Builder, Opaque, Term, Value, as_term

_BUILT_IN_INPUTS: dict[int, str] = {
    BuiltIn.VIEW_INDEX: "viewIndex()",
    BuiltIn.VERTEX_INDEX: "vertexIndex()",
    BuiltIn.FRAG_COORD: "fragCoord()",
    BuiltIn.FRONT_FACING: "gl_FrontFacing",
    # Each mesh is drawn as if alone, and each pixel is shaded once, at its centre.
    BuiltIn.INSTANCE_INDEX: "0",
    BuiltIn.BASE_VERTEX: "0",
    BuiltIn.BASE_INSTANCE: "0",
    BuiltIn.DRAW_INDEX: "0",
    BuiltIn.SAMPLE_ID: "0",
    BuiltIn.SAMPLE_POSITION: "0.5",
    BuiltIn.SAMPLE_MASK: "-1",
    BuiltIn.HELPER_INVOCATION: "false",
    BuiltIn.SHADING_RATE: "0",
    BuiltIn.FRAG_SIZE: "1",
}


class StageSlot(NamedTuple):
    """A number or vector that enters or leaves the stage."""

    term: Term
    decorations: Decorations
    location: int

    @property
    def axes(self) -> str:
        first = self.decorations.get(Decoration.COMPONENT, 0)
        if first + self.term.type.count > len(AXES):
            raise FormatError("an input or output does not fit its location")
        return AXES[first : first + self.term.type.count]

    @property
    def built_in(self) -> int | None:
        return self.decorations.get(Decoration.BUILT_IN)


class StageInterface:
    def __init__(self, module: SpirvModule, builder: Builder) -> None:
        self._module = module
        self._builder = builder
        self._outputs: list[StageSlot] = []
        self._inputs: dict[int, Varying | VertexInput] = {}
        self._location = 0

    def variable(self, number: int, type_: Type, storage: int) -> Value:
        decorations = self._module.decorations[number]
        binding = program.binding(
            decorations.get(Decoration.DESCRIPTOR_SET, 0), decorations.get(Decoration.BINDING, 0)
        )
        if storage == Storage.PUSH_CONSTANT:
            return BlockPlace(program.PUSH_CONSTANTS, type_)
        if storage in (Storage.UNIFORM, Storage.STORAGE_BUFFER) and type_.kind == "struct":
            return BlockPlace(binding, type_)
        if storage == Storage.UNIFORM_CONSTANT and type_.kind == "opaque":
            return Opaque(binding, type_)
        if storage not in (Storage.PRIVATE, Storage.INPUT, Storage.OUTPUT):
            raise FormatError(f"a {type_.kind} in storage class {storage} is not supported")
        value = self._builder.declare(type_)
        if storage == Storage.OUTPUT:
            self._outputs += self._slots(value, type_, decorations)
        elif storage == Storage.INPUT:
            for slot in self._slots(value, type_, decorations):
                self._read_input(slot)
        return value

    def write_outputs(self, varyings: frozenset[Varying]) -> None:
        """Write the stage's outputs. Of the `varyings` read next, one never written is zero."""
        if self._module.model is ExecutionModel.FRAGMENT:
            self._write("shaderColour", "vec4", "0, 0, 0, 1", self._outputs_at(0))
            for slot in self._outputs:
                if slot.built_in == BuiltIn.FRAG_DEPTH:
                    self._builder.output(f"gl_FragDepth = {slot.term.text}")
                elif slot.built_in is not None:
                    raise FormatError("writing a sample mask or a stencil value is not supported")
            return
        positions = [slot for slot in self._outputs if slot.built_in == BuiltIn.POSITION]
        self._write("gl_Position", "vec4", "0", positions)
        for location, glsl, _ in sorted(varyings):
            self._write(f"varying_{location}", glsl, "0", self._outputs_at(location))

    def _outputs_at(self, location: int) -> list[StageSlot]:
        return [p for p in self._outputs if p.built_in is None and p.location == location]

    def _write(self, name: str, glsl: str, default: str, slots: list[StageSlot]) -> None:
        self._builder.output(f"{name} = {glsl}({default})")
        for slot in slots:
            axes = slot.axes
            padded = ", ".join([slot.term.text, *["0"] * (4 - len(axes))])
            self._builder.output(f"{name}.{axes} = {glsl}({padded}).{AXES[: len(axes)]}")

    def _slots(self, value: Value, type_: Type, decorations: Decorations) -> Iterator[StageSlot]:
        """Yield a value's numeric parts, at successive locations unless they name their own."""
        self._location = decorations.get(Decoration.LOCATION, self._location)
        inherited = {key: decorations[key] for key in decorations if key != Decoration.LOCATION}
        self._builder.spend(1 + len(decorations))
        if type_.is_numeric:
            yield StageSlot(as_term(value), inherited, self._location)
            self._location += Decoration.BUILT_IN not in inherited
            return
        for index in range(type_.count):
            own = type_.members[index].decorations if type_.members else {}
            part = self._builder.part(value, index)
            yield from self._slots(part, type_.part(index), {**inherited, **own})

    def _read_input(self, slot: StageSlot) -> None:
        type_ = slot.term.type
        if slot.built_in is not None:
            if slot.built_in not in _BUILT_IN_INPUTS:
                raise FormatError(f"built-in input {slot.built_in} is not supported")
            self._builder.assign(slot.term, f"{type_.glsl}({_BUILT_IN_INPUTS[slot.built_in]})")
            return
        limits.LOCATION.check(slot.location)
        need: Varying | VertexInput
        if self._module.model is ExecutionModel.VERTEX:
            need, text = VertexInput(type_.glsl, slot.location), f"input_{slot.location}"
        else:
            need = Varying(slot.location, numeric(type_.scalar, 4).glsl, _interpolation(slot))
            text = f"varying_{slot.location}.{slot.axes}"
        if self._inputs.setdefault(slot.location, need) != need:
            raise FormatError(f"two unlike inputs share location {slot.location}")
        self._builder.assign(slot.term, text, need)


def _interpolation(slot: StageSlot) -> str:
    if Decoration.FLAT in slot.decorations or slot.term.type.scalar != "float":
        return "flat"
    way = "noperspective" if Decoration.NO_PERSPECTIVE in slot.decorations else "smooth"
    return f"{way} centroid" if Decoration.CENTROID in slot.decorations else way
