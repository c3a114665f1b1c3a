"""RENDSHAD: compiled modules, with the tables that bind them and the render state of each pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeVar

from hslview.formats.material import Blend, RenderState
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.layouts import Attribute, VertexLayout
from hslview.formats.v205.flat import FlatFile, Schema
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.refs import NO_ASSET, AssetRef

ENGINE_DEFAULT = 0xFFFF
GREATER, GREATER_OR_EQUAL, ALWAYS = 4, 6, 7
FLAT, CUBE = 1, 3
SKINNED_VARIANT, DEBUG_VARIANT = 0x01, 0x20
FORWARD, FORWARD_SKINNED = "forward", "forwardSkinned"
MATERIAL_SET = 2

Item = TypeVar("Item")


class MemberType(IntEnum):
    FLOAT = 0
    INT = 0x0104
    VEC3 = 0x040C
    VEC4 = 0x0510
    MAT4 = 0x0640


class DescriptorKind(IntEnum):
    BLOCK = 0
    BUFFER = 1
    TEXTURE = 3


@dataclass(kw_only=True)
class BlendState:
    source_colour: int
    destination_colour: int
    source_alpha: int
    destination_alpha: int
    write_mask: int = 15


@dataclass(frozen=True, kw_only=True)
class StencilFace:
    compare: int = ALWAYS


@dataclass(kw_only=True)
class DepthState:
    test: bool = True
    write: bool = False
    compare: int = GREATER
    front: StencilFace | None = field(default_factory=StencilFace)
    back: StencilFace | None = field(default_factory=StencilFace)


@dataclass
class RasterState:
    pass


@dataclass(kw_only=True)
class Member:
    name: str = ""
    type: int
    offset: int
    default: Buffer = b""

    @property
    def size(self) -> int:
        return self.type & 0xFF or 4


@dataclass(kw_only=True)
class Block:
    name: str = ""
    size: int
    members: list[Member] = field(default_factory=list)
    push_constants: bool = False


@dataclass(kw_only=True)
class StorageBuffer:
    name: str = ""


@dataclass(kw_only=True)
class Module:
    hash: int
    code: Buffer = b""


@dataclass(kw_only=True)
class TextureSlot:
    name: str = ""
    old_default: AssetRef | None = None
    kind: int = FLAT
    new_default: AssetRef | None = NO_ASSET


@dataclass(kw_only=True)
class Descriptor:
    kind: int
    binding: int
    index: int


@dataclass(kw_only=True)
class DescriptorSet:
    number: int = MATERIAL_SET
    descriptors: list[Descriptor] = field(default_factory=list)


@dataclass(kw_only=True)
class Pass:
    name: str = ""
    variant: int = 0
    blend: int = ENGINE_DEFAULT
    depth: int = ENGINE_DEFAULT
    raster: int | None = ENGINE_DEFAULT
    unknown5: int = ENGINE_DEFAULT
    unknown6: int = ENGINE_DEFAULT
    vertex_module: int
    fragment_module: int
    topology: int = 3
    layouts: list[int] = field(default_factory=list)
    push_blocks: list[int] = field(default_factory=list)
    sets: list[DescriptorSet] = field(default_factory=list)
    name_hash: int


@dataclass(kw_only=True)
class ShaderAsset(FlatFile):
    version: int = 4
    blend_states: list[BlendState] = field(default_factory=list)
    depth_states: list[DepthState] = field(default_factory=list)
    raster_states: list[RasterState] = field(default_factory=list)
    unknown4: Buffer = b""
    blocks: list[Block] = field(default_factory=list)
    buffers: list[StorageBuffer] = field(default_factory=list)
    modules: list[Module] = field(default_factory=list)
    unknown8: Buffer = b""
    textures: list[TextureSlot] = field(default_factory=list)
    unknown10: Buffer = b""
    layouts: list[VertexLayout] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)

    def drawn_pass(self, *, posed: bool) -> Pass | None:
        """The pass for a mesh with a posed skeleton, or for one without."""
        return (self.pass_named(FORWARD_SKINNED) if posed else None) or self.pass_named(FORWARD)

    def pass_named(self, name: str) -> Pass | None:
        return next((each for each in self.passes if each.name == name), None)

    def layout_of(self, drawn: Pass) -> VertexLayout | None:
        return item_at(self.layouts, drawn.layouts[0]) if drawn.layouts else None

    def render_state(self, drawn: Pass) -> RenderState:
        blend = item_at(self.blend_states, drawn.blend)
        depth = item_at(self.depth_states, drawn.depth)
        factors = None
        if blend:
            colour = blend.source_colour, blend.destination_colour
            factors = Blend(*colour, blend.source_alpha, blend.destination_alpha)
        return RenderState(
            blend=factors,
            cull=item_at(self.raster_states, drawn.raster or 0) is None,
            depth_test=depth is None or bool(depth.test and depth.compare != ALWAYS),
            depth_write=depth is None or bool(depth.write),
            depth_or_equal=depth is None or depth.compare != GREATER,
            alpha_to_coverage=drawn.unknown5 != ENGINE_DEFAULT,
        )

    def add_pass(
        self,
        name: str,
        vertex: Buffer,
        fragment: Buffer,
        descriptors: Sequence[tuple[DescriptorKind, int]],
        state: RenderState,
    ) -> None:
        """Append a pass and its modules, once the blocks and the one layout are in place.

        `descriptors` are the kind and list index of what set 2 binds, in order of binding.
        """
        numbered = [
            Descriptor(kind=kind, binding=number, index=index)
            for number, (kind, index) in enumerate(descriptors)
        ]
        plain_name = name.removesuffix("_debug")
        added = Pass(
            name=name,
            variant=SKINNED_VARIANT * (plain_name == FORWARD_SKINNED)
            + DEBUG_VARIANT * (plain_name != name),
            vertex_module=len(self.modules),
            fragment_module=len(self.modules) + 1,
            layouts=[0],
            push_blocks=[index for index, each in enumerate(self.blocks) if each.push_constants],
            sets=[DescriptorSet(descriptors=numbered)],
            name_hash=h32(plain_name),
        )
        self._set_state(added, state)
        self.modules += [Module(hash=h32(code), code=code) for code in (vertex, fragment)]
        self.passes.append(added)

    def _set_state(self, added: Pass, state: RenderState) -> None:
        if state.blend:
            added.blend = _index_in(self.blend_states, BlendState(**state.blend._asdict()))
        if not (state.depth_test and state.depth_write and state.depth_or_equal):
            compare = GREATER_OR_EQUAL if state.depth_or_equal else GREATER
            depth = DepthState(test=state.depth_test, write=state.depth_write, compare=compare)
            added.depth = _index_in(self.depth_states, depth)
        if not state.cull:
            added.raster = _index_in(self.raster_states, RasterState())
        if state.alpha_to_coverage:
            added.unknown5 = 0


def item_at(items: Sequence[Item], index: int) -> Item | None:
    """Return the item at an index, or None past the end, where ENGINE_DEFAULT also lies."""
    return items[index] if index < len(items) else None


def _index_in(items: list[Item], item: Item) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


_SCHEMA = Schema(
    "shader.fbs",
    ShaderAsset,
    *(BlendState, StencilFace, DepthState, RasterState, Member, Block, StorageBuffer, Module),
    *(TextureSlot, VertexLayout, Descriptor, DescriptorSet, Pass, AssetRef, Attribute),
)
read_shader = _SCHEMA.read
write_shader = _SCHEMA.write
