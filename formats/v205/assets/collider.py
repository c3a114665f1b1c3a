"""SEBD: the triangles of a PhysX 4.1 binary collection. The offsets rest on one known file."""

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.reading.binary import Reader
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Buffer

MAGIC = b"SEBD"
_COUNTS_AT, _FLAGS_AT, _PAGE_COUNT_AT, _PAGES_AT = 204, 268, 416, 512
_SHORT_INDICES = 2
_PAGE_SIZE = 112  # of the search tree, which comes before the vertices


def read_collider(data: Buffer, name: str) -> Mesh:
    if data[:4] != MAGIC:
        raise FormatError("it is not a PhysX collection", offset=0)
    vertex_count, triangle_count = Reader(data, _COUNTS_AT).unpack("II")
    index_type = "<u2" if Reader(data, _FLAGS_AT).u8() & _SHORT_INDICES else "<u4"
    reader = Reader(data, _PAGES_AT + _PAGE_SIZE * Reader(data, _PAGE_COUNT_AT).u32())
    positions = reader.array("<f4", vertex_count, 3)
    reader.take(-reader.offset % 16)
    triangles = reader.array(index_type, triangle_count, 3)
    if not triangle_count or triangles.max() >= vertex_count:
        raise FormatError("it does not hold a triangle mesh in the known layout")
    check_numbers(positions, "a collider's vertex")
    return Mesh(name=name, positions=positions, triangles=triangles.astype(np.uint32))
