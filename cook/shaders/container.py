"""Wrapping our modules as a RENDSHAD, with the tables through which the headset binds them."""

import struct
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
# As interface.glsl lays them out: type, offset, and the features that read the member.
_PARAMETERS = {
    "baseColorFactor": (_VEC4, 0, [PLAIN]),
    "lightmapGain": (_VEC4, 16, [Feature.LIGHTMAP]),
    "wrapModes": (_VEC4, 32, [Feature.WRAP]),
    "trackTiming": (_VEC4, 48, [Feature.TRACKS]),
    "alphaFloor": (_FLOAT, 64, [PLAIN]),
    "alphaCutoff": (_FLOAT, 68, [Feature.CUTOUT]),
    "uv1InColor": (_FLOAT, 72, [Feature.BONES | Feature.VAT, Feature.BONES | Feature.LIGHTMAP]),
    "vat_DefaultRate": (_FLOAT, 76, [Feature.VAT]),
    "atlasSubDivX": (_INT, 80, [Feature.VAT]),
    "atlasSubDivY": (_INT, 84, [Feature.VAT]),
    "vat_AnimTracksCount": (_INT, 88, [Feature.VAT]),
    "vat_AnimSkipFrames": (_INT, 92, [Feature.VAT]),
}
_PARAMETERS_SIZE = 96
_INSTANCE = ("atlasCellIndex", "animTrackIndex", "animRateFactor", "animTimeOffset")
# The bindings of set 2 as the GLSL numbers them.
_PARAMETERS_BINDING, _INSTANCE_BINDING, _PALETTE_BINDING = 0, 1, 2
_TEXTURES = {
    "baseColorTex": (3, PLAIN),
    "vatAnimTex": (4, Feature.VAT),
    "trackVatTex": (5, Feature.TRACKS),
    "lightmapTex": (6, Feature.LIGHTMAP),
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
        bound[_INSTANCE_BINDING] = (DescriptorKind.BLOCK, 1)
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
    members = [
        Member(name=name, type=kind, offset=offset)
        for name, (kind, offset, readers) in _PARAMETERS.items()
        if any(reader in features for reader in readers)
    ]
    blocks = [Block(name="matParams", size=_PARAMETERS_SIZE, members=members)]
    if Feature.VAT in features:
        members = [
            Member(name=name, type=_FLOAT, offset=4 * index, default=struct.pack("<f", 0))
            for index, name in enumerate(_INSTANCE)
        ]
        blocks.append(Block(name="instance", size=16, members=members))
    pushed = [
        Member(name="worldFromModel", type=MemberType.MAT4, offset=0),
        Member(name="color", type=_VEC4, offset=64),
    ]
    return [*blocks, Block(name="pushConstants", size=80, members=pushed, push_constants=True)]
