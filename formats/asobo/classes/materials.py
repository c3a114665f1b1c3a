"""Bitmaps, materials, fonts, lights and particles."""

from hslview.formats.asobo.bigfile.layout import (
    F32,
    I16,
    ID,
    MATRIX,
    NAME,
    QUAT,
    U8,
    U16,
    U32,
    V2,
    V3,
    V4,
    ArrayOf,
    Bytes,
    Derived,
    Payload,
    Record,
    alias,
)
from hslview.formats.asobo.classes import shared
from hslview.formats.asobo.classes.shared import IDS, Class, keyframer, placeable, resource

BITMAP = Class(
    Record(
        link_name=NAME,
        shape=U16,  # 0 flat, 2 cube
        width=U32,
        height=U32,
        size=U32,
        flags=U8,
        usage=U8,
        zero=U16,
        unknown=F32,
        format_again=U8,
        further_levels=U8,
        unknown_bytes=Bytes(2),
        format=U8,
        alpha=U8,  # 0 opaque, 1 cut-out, 2 blended
    ),
    Record(texels=Payload()),
)

MATERIAL = resource(
    diffuse=V3,
    opacity=F32,
    emissive=V3,
    unknown=U32,
    cached_uv_matrix=Bytes(24),
    slots_in_use=U32,
    render_flags=U32,
    cached_uv_matrix_rest=V3,
    uv_angle=F32,
    specular=V3,
    specular_power=F32,
    parameters=V4,
    uv_offset=V2,
    uv_scale=V2,
    reflectance=V2,
    bitmaps=ID * 9,  # 0 is the diffuse map and 6 dirt; the others are disputed
)

MATERIAL_ANIM = resource(
    flip_book=ArrayOf(shared.BITMAP_KEY),
    uv_offset=keyframer(shared.LINEAR2_KEY),
    uv_scale=keyframer(shared.LINEAR2_KEY),
    uv_angle=keyframer(shared.LINEAR_SHORT_KEY),
    diffuse=keyframer(shared.LINEAR3_KEY),
    emissive=keyframer(shared.LINEAR3_KEY),
    opacity=keyframer(shared.LINEAR_SHORT_KEY),
    specular=keyframer(shared.LINEAR4_KEY),
    parameters=keyframer(shared.LINEAR4_KEY),
    unknown_flags=ArrayOf(shared.FLAG_KEY),
    render_flags=ArrayOf(shared.FLAG_KEY),
    material=ID,
    duration=F32,
    state=U8,
)

MATERIAL_OBJ = resource(groups=ArrayOf(Record(name=NAME, animations=IDS)))

# A character is its UTF-8 bytes read as a big-endian number.
_GLYPH = Record(character=U32, material=U32, descent=F32, top_left=V2, bottom_right=V2)
FONTS = resource(glyphs=ArrayOf(_GLYPH), materials=IDS)

OMNI = placeable(
    matrices=MATRIX * 2,
    colour=V3,
    intensity=F32,
    scaled_colour=V3,
    extents=V3,
    inner_angle=F32,
    outer_angle=F32,
    cone_terms=V2,
    falloff_start=F32,
    falloff_end=F32,
    unknown=ID * 2,
)
LIGHT = placeable(rotation=QUAT, direction=V3, colour=V4, ambient=V3, position=V3)
LIGHT_DATA = resource(
    flags=U32, direction=V3, colour=V3, unknown=Bytes(12), more_flags=U32, ambient=V3
)

# A curve's time runs from 0 to 1: over the emitter's duration if it is read at birth, else over
# the particle's life. All but alpha and the birth colour are factors.
_CURVES = {
    "birth_life_speed": keyframer(shared.LINEAR2_KEY),
    "birth_size_spin_rate_gravity": keyframer(shared.LINEAR4_KEY),
    "width_spin_speed_alpha": keyframer(shared.LINEAR4_KEY),
    "height": keyframer(shared.LINEAR1_KEY),
    "birth_colour": keyframer(shared.LINEAR3_KEY),
    "colour": keyframer(shared.LINEAR3_KEY),
    "gravity": keyframer(shared.LINEAR1_KEY),
}
_LETTERED_CURVES = {
    letter: alias(*curve) for letter, curve in zip("abcdefg", _CURVES.items(), strict=True)
}
_PARAMETERS = dict.fromkeys(
    (
        *("shape_b_range", "unknown", "life", "width", "height"),
        *("sway_amplitude", "sway_period", "sway_variation", "gravity", "bounce", "friction"),
    ),
    F32,
)
_EMITTER = Record(
    maximum=U16,  # particles alive
    births_per_second=I16,
    duration=F32,
    speed=F32,
    spin=F32,
    # A and B are two angles of a point's spray, a rectangle's half sides, or a disc's radii.
    shape_a=F32,
    shape_a_range=F32,
    shape_b=F32,
    **_PARAMETERS,
    parameters=Derived(F32 * 11, lambda emitter: [emitter[name] for name in _PARAMETERS]),
    # 1 loops, 2 lies flat, 4 stands upright, 0x40 disc, 0x80 rectangle, 0x200 follows its node
    flags=U32,
    curves=Record(**_CURVES, **_LETTERED_CURVES),
    material_animation=ID,  # or a Material_Z
)
PARTICLES = placeable(
    emitters=ArrayOf(_EMITTER), matrices=ArrayOf(MATRIX), unknown=F32, unknown_short=U16
)
PARTICLES_DATA = resource(flags=U32, position=V3, fade=V3, unknown=ArrayOf(U16), unknown_word=U32)
