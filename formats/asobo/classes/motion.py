"""Skeletons, skins, clips and cut-scenes."""

from hslview.formats.asobo.bigfile.layout import (
    F32,
    I16,
    I32,
    ID,
    MATRIX,
    NAME,
    QUAT,
    TEXT,
    U8,
    U16,
    U32,
    V3,
    ArrayOf,
    Bytes,
    Derived,
    Maybe,
    Record,
)
from hslview.formats.asobo.classes import shared
from hslview.formats.asobo.classes.shared import BOX, IDS, SPHERE, keyframer, placeable, resource

PALETTE_SLOTS = 21

_BONE = Record(
    user_define=ID,
    rotation=QUAT,
    scale=V3,
    flags=U32,
    translation=V3,
    cached=Bytes(52),
    model_rotation=QUAT,
    junk=Bytes(48),
    bind=MATRIX,  # in model space, not inverted
    first_child=I32,
    parent=I32,
    next_sibling=I32,
    previous_sibling=I32,
    name=NAME,
)
_BONE_SPHERES = ArrayOf(Record(sphere=SPHERE, flags=U32, name=NAME, bone=NAME))
SKEL = resource(
    flags=U32,
    sphere=SPHERE,
    bones=ArrayOf(_BONE),
    materials=IDS,
    mesh_data=IDS,
    bones_of_meshes=ArrayOf(ArrayOf(NAME)),
    names=ArrayOf(NAME),
    spheres=_BONE_SPHERES,
    more_spheres=_BONE_SPHERES,
    boxes=ArrayOf(Record(box=BOX, flags=U32, name=NAME, bone=NAME)),
)

_PAIRS = ArrayOf(Bytes(8))
_SKIN_GROUP = Record(
    material=NAME,
    palette=NAME * PALETTE_SLOTS,  # the differences from the group before
    unknown=U32 * 2,
    labels=ArrayOf(Record(value=U32, text=TEXT)),
)
SKIN = placeable(
    meshes=IDS,
    unknown=_PAIRS,
    old_bones=ArrayOf(Record(name=U32, links=ArrayOf(Record(index=U16, pairs=_PAIRS * 2)))),
    optional=Maybe(U32, _PAIRS) * 2,
    unknown_float=F32,
    palette_slots=U32,
    groups=ArrayOf(ArrayOf(_SKIN_GROUP)),  # for each mesh, for each of its vertex groups
)


def _tracks(*channels: str) -> ArrayOf:
    """The layout of a track list: each channel is a first key and a count in the clip's array."""
    return ArrayOf(Record(target=NAME, index=U16, flags=U16, **dict.fromkeys(channels, U16 * 2)))


_SHORTS, _SHORT3S = keyframer(shared.SHORT_KEY), keyframer(shared.SHORT3_KEY)
ANIMATION = resource(
    duration=F32,
    blend=F32,
    flags=U16,  # 1 loops, 2 does not blend in
    unknown=U16,
    rotation=ArrayOf(shared.ROTATION_KEY),
    euler=ArrayOf(shared.FLOAT3_KEY),
    scale=_SHORT3S,
    translation=_SHORT3S,
    events=ArrayOf(shared.MESSAGE_KEY),
    u_offset=_SHORTS,
    v_offset=_SHORTS,
    diffuse=_SHORT3S,
    emissive=_SHORT3S,
    uv_angle=_SHORTS,
    visibility=_SHORTS,
    morph=_SHORTS,
    bone_tracks=_tracks("translation", "rotation", "euler", "scale", "events"),
    material_tracks=_tracks("u_offset", "emissive", "diffuse", "uv_angle", "v_offset"),
    visibility_tracks=_tracks("visibility"),
    morph_tracks=_tracks("morph"),
)

_RTC_KEY = Record(
    frame=I16,
    flags=U16,  # 0x80 holds the value; otherwise the curve is Hermite
    time=Derived(F32, lambda key: key["frame"] / 60),
    value=V3,
    tangent_in=V3,
    tangent_out=V3,
)
_RTC_BINDING = Record(
    parent_name=NAME, name=NAME, unknown=U32, parent=I32, unknown_byte=U8, unknown_ids=ID * 2
)
_RTC_OBJECT = Record(binding=U32, name=NAME, unknown=U32, model=ID, animation=ID, user_define=ID)


def _decoded(name: str, record: Record) -> Derived:
    """The fields of an earlier list of records, which itself prints as bytes."""
    return Derived(ArrayOf(record), lambda scope: scope[name].view(record.dtype))


_RTC_NODE = Record(
    name=NAME,
    index=U16,  # of its binding
    rotation=ArrayOf(shared.ROTATION_KEY),
    scale=keyframer(_RTC_KEY),  # its x serves all three axes
    translation=keyframer(_RTC_KEY),
    events=ArrayOf(shared.MESSAGE_KEY),
)
_RTC_CAMERA = Record(
    name=NAME,
    index=U16,
    roll=_SHORTS,
    view_angle=_SHORTS,  # the horizontal one of a 4:3 frame
    far=keyframer(shared.FLOAT_KEY),
    near=_SHORTS,
)
RTC = resource(
    duration=F32,
    nodes=ArrayOf(_RTC_NODE),
    cameras=ArrayOf(_RTC_CAMERA),
    targets=ArrayOf(NAME),
    lights=ArrayOf(Record(name=NAME, index=U16, colour=_SHORT3S, unknown=_SHORTS * 2)),
    bindings=ArrayOf(Bytes(25)),
    objects=ArrayOf(Bytes(24)),
    binding_fields=_decoded("bindings", _RTC_BINDING),
    object_fields=_decoded("objects", _RTC_OBJECT),
    unknown=IDS * 2,
    events=ArrayOf(shared.MESSAGE_KEY),
)
