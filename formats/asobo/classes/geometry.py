"""Meshes, levels of detail, billboards, patches and splines."""

from typing import Any

from hslview.formats.asobo.bigfile.layout import (
    F32,
    I16,
    ID,
    TEXT,
    U8,
    U16,
    U32,
    V2,
    V3,
    V4,
    ArrayOf,
    BinaryLayout,
    Bytes,
    Chosen,
    Maybe,
    Record,
    Repeat,
    Scope,
    counted,
)
from hslview.formats.asobo.classes.shared import (
    BOX,
    IDS,
    NAMED_BOXES,
    NAMED_POINTS,
    OBJECT_HEADER,
    SPHERE,
    Class,
    placeable,
    resource,
)
from hslview.formats.reading.binary import Reader

# A tangent or normal is a Direct3D colour: bytes z, y, x, w. A bone is its palette slot × 6.
_SHADED = {"position": V3, "tangent": U8 * 4, "normal": U8 * 4, "uv": V2}
VERTEX_BY_STRIDE = {
    12: Record(position=V3),
    36: Record(**_SHADED, uv2=V2),
    48: Record(**_SHADED, bones=F32 * 1, padding=Bytes(12), weights=F32 * 1),
    60: Record(**_SHADED, bones=V4, weights=V4),
}


def _vertices(buffer: Scope) -> BinaryLayout:
    vertex = VERTEX_BY_STRIDE.get(buffer["stride"])
    if vertex is None:
        return Bytes(buffer["stride"] * buffer["count"])
    return Repeat(vertex, buffer["count"], constant=False)


_VERTEX_BUFFER = Record(count=U32, stride=U32, flags=U32, vertices=Chosen(_vertices))
_INDEX_BUFFER = Record(count=U32, flags=U32, indices=counted(U16, lambda buffer: buffer["count"]))
_VERTEX_GROUP = Record(
    vertex_buffer=U32,
    index_buffer=U32,  # out of range for a draw without indices
    first_quad=U32,
    quad_count=U32,
    primitive=U16,  # 4 list, 5 strip
    vertex_type=U16,
    lowest_vertex=U16,
    highest_vertex=U16,
    vertex_count=U32,
    first_index=U32,
    triangle_count=U32,
    base_vertex=U32,
    first_vertex=U32,  # only for a draw without indices
    stride=U16,
    material=I16,
    unknown=ArrayOf(Bytes(28)),
)
_COLLISION_NODE = Record(low=V3, children=U16 * 2, high=V3, first_face=U16, face_count=U16)
_MORPH_TARGET = Record(
    name=TEXT,
    unknown=U32,
    vertex_buffer=U16,
    offset_of_vertex=ArrayOf(U16),
    offsets=ArrayOf(Record(offset=I16 * 3, index=U16)),
)
_MORPHS = Record(
    tree=ArrayOf(Bytes(32)),
    pairs=ArrayOf(U16 * 2),
    map=ArrayOf(U16),
    targets=ArrayOf(_MORPH_TARGET),
)

MESH = Class(
    Record(
        **OBJECT_HEADER.fields,
        dependencies=IDS,
        fade_distances=V3,
        points=NAMED_POINTS,
        boxes=NAMED_BOXES,
    ),
    Record(
        old_positions=ArrayOf(V3),
        old_unknown=ArrayOf(Bytes(16)),
        old_uvs=ArrayOf(V2),
        old_normals=ArrayOf(V3),
        strips=ArrayOf(Record(indices=ArrayOf(U16), material=ID, order=U32)),
        strip_words=counted(
            U32, lambda mesh: len(mesh["strips"]) if mesh["object_flags"] & 2 else 0
        ),
        strip_data=ArrayOf(ArrayOf(Bytes(8))),
        materials=IDS,
        collision_tree=ArrayOf(_COLLISION_NODE),
        collision_faces=ArrayOf(Record(points=U16 * 3, surface=U16)),
        unknown=ArrayOf(Bytes(32)),
        vertex_buffers=ArrayOf(_VERTEX_BUFFER),
        index_buffers=ArrayOf(_INDEX_BUFFER),
        quads=ArrayOf(Record(corners=V3 * 4, normal=V3)),
        groups=ArrayOf(_VERTEX_GROUP),
        morphs=_MORPHS,
        short_points=ArrayOf(I16 * 3),  # in 1024ths; for collision and morphs
    ),
)
MESH_BEFORE_MORPHS = Class(
    Record(**MESH.header.fields, unknown_tail=Bytes(16)),
    Record(**{name: field for name, field in MESH.body.fields.items() if name != "morphs"}),
)
MESH_DATA = resource(flags=U32, zeros=U32 * 4)

LOD = placeable(
    points=NAMED_POINTS,
    boxes=NAMED_BOXES,
    near_fade=F32,
    cull_distance=F32,
    base_distance=F32,
    levels=IDS,  # finest first
    unknown=U32,
    clips=Maybe(U32, ArrayOf(Record(slot=U32, animation=ID))),
    sounds=Maybe(U32, ArrayOf(Record(slot=U32, sound=ID))),
    user_define=ID,
)
LOD_DATA = resource(flags=U32, levels=IDS, unknown=U32, extra=Maybe(U8, Bytes(92)))


class _PivotWords(Chosen):
    """With object flag 2, a u32 for each pivot. Sources disagree, so their absence is accepted."""

    def __init__(self) -> None:
        words = counted(U32, lambda shape: len(shape["pivots"]) * bool(shape["object_flags"] & 2))
        super().__init__(words.choose)

    def read(self, reader: Reader, scope: Scope) -> Any:
        start, words = reader.offset, super().read(reader, scope)
        corners, following = 2 * len(words), Reader(reader.data, reader.offset).u32()
        if corners and words[0] == corners != following:  # their count came first instead
            reader.seek(start)
            return words[:0]
        return words


ROT_SHAPE = placeable(
    pivots=ArrayOf(V3),
    unknown=ArrayOf(Bytes(16)),
    material_indices=ArrayOf(U32),
    pivot_words=_PivotWords(),
    corners=ArrayOf(V3),  # for each pivot, the offsets of the top left and the bottom right
    uvs=ArrayOf(V2),  # for each pivot four, clockwise; the game ignores them
    materials=IDS,
    near_fade=F32,
    mode=U16,  # 0 turns about Y, 1 faces the camera
)
ROT_SHAPE_DATA = resource(
    flags=U32, shorts=ArrayOf(U16), elements=counted(Bytes(28), lambda data: len(data["shorts"]))
)

_PATCH = Record(
    flags=U16,  # bit k + 1: edge k runs backwards
    unknown_short=U16,
    edges=U16 * 4,
    unknown_word=U32,
    sphere=SPHERE,
    unknown=Bytes(32),
    box=BOX,
    corners=U16 * 4,
    colours=U16 * 4,
    normals=U16 * 4,
    uvs=U16 * 4,
    second_uvs=U16 * 4,
    unknown_tail=U32,
    material_animation=ID,
)
SURFACE = placeable(
    points=ArrayOf(V3),
    corners=ArrayOf(V4),
    unknown=ArrayOf(Bytes(32)) * 2,
    patches=ArrayOf(_PATCH),
    edges=ArrayOf(U16 * 4),  # two ends, then their two handles
    normals=ArrayOf(V3),
    colours=ArrayOf(V3),
    uvs=ArrayOf(V2),
    unknown_shorts=ArrayOf(U16),
    unknown_records=ArrayOf(Bytes(32)),
    extra=Maybe(U8, Record(words=ArrayOf(U32), shorts=ArrayOf(U16), unknown=Bytes(208), last=U32)),
)
SURFACE_DATAS = resource(flags=U32)

_SEGMENT = Record(
    ends=U16 * 2,
    handles=U16 * 2,
    flags=U32,
    length=F32,
    lines=Record(start=V3, end=V3, length=F32) * 8,
)
SPLINE = placeable(points=ArrayOf(V3), segments=ArrayOf(_SEGMENT), unknown=V4, length=F32)
SPLINE_GRAPH = placeable(
    **SPLINE.body.fields, words=ArrayOf(U32), byte_lists=ArrayOf(ArrayOf(U8)) * 2
)
