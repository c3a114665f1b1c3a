"""What many classes hold: bounds, link headers and keyframers."""

from typing import NamedTuple

from hslview.formats.asobo.bigfile.layout import (
    F32,
    I16,
    ID,
    NAME,
    U16,
    U32,
    V2,
    V3,
    V4,
    ArrayOf,
    BinaryLayout,
    Bytes,
    Record,
)

SPHERE = Record(centre=V3, radius=F32)
BOX = Record(rows=V4 * 3, half_extents=V3, radius=F32)  # a row: three axis parts, then the centre
NAMED_POINTS = ArrayOf(Record(sphere=SPHERE, flags=U32, name=NAME))
NAMED_BOXES = ArrayOf(Record(box=BOX, flags=U32, name=NAME))
IDS = ArrayOf(ID)

RESOURCE_HEADER = Record(link_name=NAME)
OBJECT_HEADER = Record(
    link_name=NAME,
    data=ID,  # the MeshData_Z of a mesh, the LodData_Z of a Lod_Z, the Skel_Z of a Skin_Z
    sphere=SPHERE,
    box=BOX,
    view_distance=F32,
    object_flags=U32,
    type=U16,
)


class Class(NamedTuple):
    header: Record
    body: Record


def resource(**body: BinaryLayout) -> Class:
    return Class(RESOURCE_HEADER, Record(**body))


def placeable(**body: BinaryLayout) -> Class:
    """A class that a node can place."""
    return Class(OBJECT_HEADER, Record(**body))


def long_form(header: Record) -> Record:
    """The same header as older exporters wrote it, with dependencies after the link name."""
    return Record(**{"link_name": NAME, "link_dependencies": IDS} | header.fields)


def keyframer(key: BinaryLayout) -> Record:
    return Record(mode=U16, keys=ArrayOf(key))


def _hermite_key(value: BinaryLayout, **padding: BinaryLayout) -> Record:
    return Record(time=F32, value=value, tangent_in=value, tangent_out=value, **padding)


# An i16 value or tangent is in 4096ths, but a rotation's are in 2000ths.
ROTATION_KEY = Record(time=F32, value=I16 * 4)
SHORT_KEY = _hermite_key(I16, padding=Bytes(2))
SHORT3_KEY = _hermite_key(I16 * 3, padding=Bytes(2))
FLOAT_KEY = _hermite_key(F32)
FLOAT3_KEY = _hermite_key(V3)
LINEAR_SHORT_KEY = Record(time=F32, value=I16, padding=Bytes(2))
LINEAR1_KEY, LINEAR2_KEY, LINEAR3_KEY, LINEAR4_KEY = (
    Record(time=F32, value=value) for value in (F32, V2, V3, V4)
)
FLAG_KEY = Record(time=F32, value=U32)
BITMAP_KEY = Record(value=ID, time=F32)
MESSAGE_KEY = Record(
    time=F32, messages=ArrayOf(Record(kind=U32, receiver=ID, unknown=U32, value=F32, name=NAME))
)
