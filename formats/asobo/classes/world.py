"""Nodes, worlds, what they place besides geometry, and the generator's input."""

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
    V2,
    V3,
    V4,
    ArrayOf,
    Bytes,
    FixedText,
    Payload,
    Record,
    Scope,
    counted,
)
from hslview.formats.asobo.classes.shared import BOX, IDS, SPHERE, Class, placeable, resource

NODE = resource(
    parent=ID,
    first_child=ID,
    siblings=ID * 2,  # which is the next one is disputed
    object=ID,
    object_data=ID,
    user_define=ID,
    light_data=ID,
    unused=ID * 2,
    world_rotation=QUAT,
    translation=V3,
    flags=U32,
    rotation=QUAT,
    scale=F32,
    world_scale=F32,
    inverse_world_scale=F32,
    zero=F32,
    colour=V4,
    sphere=SPHERE,
    grid_cells=I32 * 8,
    unused_short=I16,
    world=MATRIX,  # final: the parent's is already in it
)

_WORLD_START = Record(
    root=ID,
    warp=ID,
    game_object=ID,
    unknown_id=ID,
    generator=ID,
    unknown_node=ID,
    words=ArrayOf(U32),
    bytes=ArrayOf(U8),
)
_GRID = Record(header=Bytes(64), words=ArrayOf(U32), cells=ArrayOf(Bytes(24)))
WORLD = resource(
    **_WORLD_START.fields,
    display_grid=_GRID,
    collision_grid=_GRID,
    unknown_lists=IDS * 5,
    spline_graphs=IDS,
    unknown_list=IDS,
    material_animations=IDS,
)
WORLD_REF = placeable(
    **_WORLD_START.fields,
    boxes=ArrayOf(BOX),
    low_xz=V2,
    high_xz=V2,
    centre_xz=V2,
    outline=ArrayOf(Bytes(8)),
    script=TEXT,  # opens the file of the sub-world
    nodes=IDS,
    unknown=U32,
)
GAME_OBJ = resource(groups=ArrayOf(Record(name=TEXT, unknown=U32, nodes=IDS)))
WARP = resource(
    flags=U32, corners=V3 * 8, unknown=V3, material_animations=ID * 6, node=ID, unknown_list=IDS
)

CAMERA = placeable(field_of_view=F32, zero=F32, target=ID)  # the horizontal angle, at 4:3
COLLISION_VOL = placeable(
    volumes=ArrayOf(Record(matrix=MATRIX, inverse=MATRIX)),
    messages=NAME * 2,
    ids=ID * 12,
    values=F32 * 12,
    unknown=IDS * 2,
    volume_type=NAME,
    delay=F32,
)
USER_DEFINE = resource(text=TEXT)
SOUND = Class(
    Record(link_name=NAME, sample_rate=U32, size=U32, flags=U16),  # 1 paused, 2 loops, 4 stereo
    Record(samples=Payload()),  # signed 16-bit
)

GEN_WORLD = placeable(
    node=ID,
    user_define=ID,
    roads=ID,
    maps=IDS,  # the first is the terrain
    bitmaps=IDS,
    materials=IDS,
    seed=U32,
    categories=ArrayOf(Record(name=TEXT, unknown=U32, nodes=IDS)),
    flat_areas=ArrayOf(Bytes(131)),
    clear_areas=ArrayOf(MATRIX),
    unknown=ArrayOf(Bytes(48)),
    region_vertices=ArrayOf(V2),
    region_edges=ArrayOf(U32 * 2),
    regions=ArrayOf(Record(name=FixedText(31), unknown=U8, edges=ArrayOf(U32))),
)

# A point is a big-endian 40-bit number: x, then z, each 20 signed bits in quarters of a metre.
_ROAD = Record(type=U8, count=U16, points=counted(Bytes(5), lambda road: road["count"]))
_ROAD_RECORD = Record(
    count=U16, unknown=Bytes(30), words=counted(U32, lambda record: record["count"])
)
GW_ROAD = resource(
    road_count=U32,
    low=V2,
    high=V2,
    roads=counted(_ROAD, lambda network: network["road_count"]),
    record_count=U32,
    unknown=V2 * 2,
    records=counted(_ROAD_RECORD, lambda network: network["record_count"]),
    generator=ID,
)


def _wide_tiles(binary: Scope) -> int:
    return (4 * (binary["tile_words"] - 1) - 8 * binary["narrow_count"]) // 16


def _cells(binary: Scope) -> int:
    return ((binary["width"] + 3) // 4) * ((binary["height"] + 3) // 4)


# A map of 12-bit samples. A cell of 4×4 holds a base in bits 0-11 and a tile of offsets above.
BINARY = resource(
    size=U32,
    width=U32,
    height=U32,
    unknown_float=F32,
    unknown=I32,
    maximum=F32,
    narrow_count=U32,
    tile_words=U32,
    narrow_tiles=counted(Bytes(8), lambda binary: binary["narrow_count"]),
    wide_tiles=counted(Bytes(16), _wide_tiles),
    cells=counted(U32, _cells),
)
