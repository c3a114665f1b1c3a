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
    BuiltIn.INSTANCE_INDEX: "0",
    BuiltIn.FRAG_COORD: "gl_FragCoord",
    BuiltIn.FRONT_FACING: "gl_FrontFacing",
}


class Port(NamedTuple):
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
        self._outputs: list[Port] = []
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
            self._outputs += self._ports(value, type_, decorations)
        elif storage == Storage.INPUT:
            for port in self._ports(value, type_, decorations):
                self._read_input(port)
        return value

    def write_outputs(self, varyings: frozenset[Varying]) -> None:
        """Write the stage's outputs. Of the `varyings` read next, one never written is zero."""
        if self._module.model is ExecutionModel.FRAGMENT:
            self._write("shaderColour", "vec4", "0, 0, 0, 1", self._outputs_at(0))
            if any(port.built_in is not None for port in self._outputs):
                raise FormatError("writing depth or a sample mask is not supported")
            return
        positions = [port for port in self._outputs if port.built_in == BuiltIn.POSITION]
        self._write("gl_Position", "vec4", "0", positions)
        for location, glsl, _ in sorted(varyings):
            self._write(f"varying_{location}", glsl, "0", self._outputs_at(location))

    def _outputs_at(self, location: int) -> list[Port]:
        return [p for p in self._outputs if p.built_in is None and p.location == location]

    def _write(self, name: str, glsl: str, default: str, ports: list[Port]) -> None:
        self._builder.output(f"{name} = {glsl}({default})")
        for port in ports:
            axes = port.axes
            padded = ", ".join([port.term.text, *["0"] * (4 - len(axes))])
            self._builder.output(f"{name}.{axes} = {glsl}({padded}).{AXES[: len(axes)]}")

    def _ports(self, value: Value, type_: Type, decorations: Decorations) -> Iterator[Port]:
        """Yield a value's numeric parts, at successive locations unless they name their own."""
        self._location = decorations.get(Decoration.LOCATION, self._location)
        inherited = {key: decorations[key] for key in decorations if key != Decoration.LOCATION}
        self._builder.spend(1 + len(decorations))
        if type_.is_numeric:
            yield Port(as_term(value), inherited, self._location)
            self._location += Decoration.BUILT_IN not in inherited
            return
        for index in range(type_.count):
            own = type_.members[index].decorations if type_.members else {}
            part = self._builder.part(value, index)
            yield from self._ports(part, type_.part(index), {**inherited, **own})

    def _read_input(self, port: Port) -> None:
        type_ = port.term.type
        if port.built_in is not None:
            if port.built_in not in _BUILT_IN_INPUTS:
                raise FormatError(f"built-in input {port.built_in} is not supported")
            self._builder.assign(port.term, f"{type_.glsl}({_BUILT_IN_INPUTS[port.built_in]})")
            return
        limits.LOCATION.check(port.location)
        need: Varying | VertexInput
        if self._module.model is ExecutionModel.VERTEX:
            need, text = VertexInput(type_.glsl, port.location), f"input_{port.location}"
        else:
            need = Varying(port.location, numeric(type_.scalar, 4).glsl, _interpolation(port))
            text = f"varying_{port.location}.{port.axes}"
        if self._inputs.setdefault(port.location, need) != need:
            raise FormatError(f"two unlike inputs share location {port.location}")
        self._builder.assign(port.term, text, need)


def _interpolation(port: Port) -> str:
    if Decoration.FLAT in port.decorations or port.term.type.scalar != "float":
        return "flat"
    way = "noperspective" if Decoration.NO_PERSPECTIVE in port.decorations else "smooth"
    return f"{way} centroid" if Decoration.CENTROID in port.decorations else way
