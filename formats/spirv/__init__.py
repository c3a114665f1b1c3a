"""A compiler from SPIR-V to GLSL 330, so that a home is drawn by the shaders that it carries.

    module ──lower──▶ tree of statements ──prune──▶ what the outputs need ──glsl──▶ text

Lowering inlines every call and splits every struct into variables, so pruning can tell exactly
which block members, textures and varyings a shader reads. No name in a module reaches the text.
"""

from functools import lru_cache

from hslview.formats.errors import FormatError
from hslview.formats.program import Program, Stage
from hslview.formats.spirv import glsl
from hslview.formats.spirv.interface import StageInterface
from hslview.formats.spirv.lower import Lowering
from hslview.formats.spirv.module import SpirvModule
from hslview.formats.spirv.opcodes import ExecutionModel
from hslview.formats.spirv.tree import BlockRead, Pruned, TextureRead, Varying, prune
from hslview.formats.spirv.values import Builder
from hslview.formats.support.arrays import Buffer


def translate(vertex: Buffer, fragment: Buffer) -> Program:
    """The two modules of one pass, SPIR-V or SMOL-V, as a program.

    FormatError says why one cannot be run. Operand types are left to the GL compiler, which may
    still refuse a damaged module.
    """
    return _translate(bytes(vertex), bytes(fragment))


def input_locations(vertex: Buffer) -> frozenset[int]:
    """The locations of all the inputs that a vertex module declares, read or not."""
    return SpirvModule(bytes(vertex), ExecutionModel.VERTEX).input_locations()


@lru_cache(maxsize=512)
def _translate(vertex: bytes, fragment: bytes) -> Program:
    # The fragment stage goes first: the vertex stage writes just the varyings that it reads.
    shading = _compile(fragment, ExecutionModel.FRAGMENT, frozenset())
    varyings = frozenset(need for need in shading.needs if isinstance(need, Varying))
    placing = _compile(vertex, ExecutionModel.VERTEX, varyings)
    return Program(
        vertex=_stage(placing, varyings), fragment=_stage(shading), discards=shading.discards
    )


@lru_cache(maxsize=16)  # shaders patched from one original share a stage
def _compile(data: bytes, model: ExecutionModel, varyings: frozenset[Varying]) -> Pruned:
    try:
        module = SpirvModule(data, model)
        builder = Builder()
        interface = StageInterface(module, builder)
        Lowering(module, builder, interface).run()
        interface.write_outputs(varyings)
        return prune(builder.prologue + builder.body, builder.variables)
    except (IndexError, ValueError) as error:
        cause = "an instruction has the wrong number of operands"
        raise FormatError(f"{model.name.lower()} shader: {cause}") from error
    except FormatError as error:
        raise FormatError(f"{model.name.lower()} shader: {error}") from error


def _stage(code: Pruned, outputs: frozenset[Varying] = frozenset()) -> Stage:
    blocks: dict[str, set[int]] = {}
    for read in sorted(need for need in code.needs if isinstance(need, BlockRead)):
        blocks.setdefault(read.binding, set()).add(read.offset)
    textures = sorted(need for need in code.needs if isinstance(need, TextureRead))
    return Stage(
        source=glsl.write(code, outputs),
        blocks={binding: frozenset(offsets) for binding, offsets in blocks.items()},
        textures={texture.binding: texture.sampler for texture in textures},
    )
