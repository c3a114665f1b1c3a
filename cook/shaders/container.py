"""Wrapping our modules as a RENDSHAD, with the tables through which the headset binds them."""

from functools import cache

from hslview.cook.shaders import PLAIN, SECOND_UV, Feature, module, names
from hslview.formats.material import ADDITIVE_BLEND, RenderState
from hslview.formats.v205.assets.layouts import (
    SKINNED_LAYOUT,
    STATIC_LAYOUT,
    VAT_LAYOUT,
    VertexLayout,
)
from hslview.formats.v205.assets.shader import (
    FORWARD,
    FORWARD_SKINNED,
    Block,
    DescriptorKind,
    Member,
    MemberType,
    ShaderAsset,
    StorageBuffer,
    TextureSlot,
    write_shader,
)

_VEC4, _FLOAT, _INT = MemberType.VEC4, MemberType.FLOAT, MemberType.INT
# The members of matParams in the order of interface.glsl, where they lie without gaps. A table
# lists them all, read or not, as Meta's tables do.
_PARAMETERS = {
    "atlasSubDivX": _INT,
    "atlasSubDivY": _INT,
    "vat_AnimTracksCount": _INT,
    "vat_AnimSkipFrames": _INT,
    "baseColorFactor": _VEC4,
    "lightmapGain": _VEC4,
    "wrapModes": _VEC4,
    "trackTiming": _VEC4,
    "morphTiming": _VEC4,
    "alphaFloor": _FLOAT,
    "alphaCutoff": _FLOAT,
    "uv1InColor": _FLOAT,
    "vat_DefaultRate": _FLOAT,
}
_PUSHED = {"worldFromModel": MemberType.MAT4, "color": _VEC4}
_INSTANCE = dict.fromkeys(
    ("atlasCellIndex", "animTrackIndex", "animRateFactor", "animTimeOffset"), _FLOAT
)
# The bindings of set 2 as the GLSL numbers them, which is the stock VAT shader's order.
_PARAMETERS_BINDING, _INSTANCE_BINDING, _PALETTE_BINDING = 0, 1, 2
_TEXTURES = {
    "vatAnimTex": (3, Feature.VAT),
    "baseColorTex": (4, PLAIN),
    "trackVatTex": (5, Feature.TRACKS),
    "lightmapTex": (6, Feature.LIGHTMAP),
    "morphVatTex": (7, Feature.MORPH),
    "weightVatTex": (8, Feature.MORPH),
}


def layout(features: Feature) -> VertexLayout:
    if Feature.BONES in features:
        return SKINNED_LAYOUT
    return VAT_LAYOUT if features & SECOND_UV else STATIC_LAYOUT


def shader_name(features: Feature, state: RenderState) -> str:
    """Name a shader with the words from which Quest Home Editor infers its render state.

    It knows `skinned`, `cutout` and `blend`. It adds only with `glow`, and without `fade` it draws
    a blended mesh opaque unless the texture itself has alpha.
    """
    words = ["unlit", *names(features & ~Feature.BONES)]
    if state.blend:
        adds = state.blend.destination_colour == ADDITIVE_BLEND.destination_colour
        words += ["blend", "glow" if adds else "fade"]
    words += ["doublesided"] * (not state.cull)
    return "_".join(words).lower()


@cache
def build_shader(features: Feature, state: RenderState) -> bytes:
    shader = ShaderAsset(blocks=_blocks(features), layouts=[layout(features)])
    bound = {_PARAMETERS_BINDING: (DescriptorKind.BLOCK, 0)}
    if Feature.VAT in features:
        bound[_INSTANCE_BINDING] = (DescriptorKind.BLOCK, 2)
    for name, (number, needed) in _TEXTURES.items():
        if needed in features:
            bound[number] = (DescriptorKind.TEXTURE, len(shader.textures))
            shader.textures.append(TextureSlot(name=name))
    passes = [(FORWARD, features & ~Feature.SKINNED, bound)]
    if Feature.SKINNED in features:
        shader.buffers.append(StorageBuffer(name="sbSkinningMatrices"))
        palette = {_PALETTE_BINDING: (DescriptorKind.BUFFER, 0)}
        passes.insert(0, (FORWARD_SKINNED, features, bound | palette))
    for suffix in ("", "_debug"):
        for name, drawn, descriptors in passes:
            numbers = {old: new for new, old in enumerate(sorted(descriptors))}
            vertex, fragment = (module(drawn, stage, numbers) for stage in ("vert", "frag"))
            shader.add_pass(
                name + suffix, vertex, fragment, [descriptors[n] for n in numbers], state
            )
    return write_shader(shader)


def _blocks(features: Feature) -> list[Block]:
    """List the uniform blocks in the stock order: matParams, pushConstants, instance."""
    blocks = [_block("matParams", _PARAMETERS), _block("pushConstants", _PUSHED, pushed=True)]
    if Feature.VAT in features:
        blocks.append(_block("instance", _INSTANCE, default=bytes(4)))
    return blocks


def _block(
    name: str, types: dict[str, MemberType], *, pushed: bool = False, default: bytes = b""
) -> Block:
    members, end = [], 0
    for member, kind in types.items():
        members.append(Member(name=member, type=kind, offset=end, default=default))
        end += members[-1].size
    return Block(name=name, size=end + -end % 16, members=members, push_constants=pushed)
