"""Draco and meshopt, the two compressions of glTF geometry, through their libraries."""

from typing import Any

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Array, Buffer, Ints


def decode_draco(data: Buffer) -> tuple[Ints, dict[int, Array]]:
    """Return a Draco stream's (n, 3) triangles, and its (vertices, width) attributes by id."""
    import DracoPy

    try:
        decoded = DracoPy.decode(bytes(data))
        attributes = {each["unique_id"]: each["data"] for each in decoded.attributes}
    except Exception as error:  # it raises plain Exceptions, and whatever its C++ throws
        raise FormatError("its Draco data is damaged") from error
    triangles = np.asarray(getattr(decoded, "faces", ()), np.uint32)  # a point cloud has none
    whole = {key: rows for key, rows in attributes.items() if np.ndim(rows) == 2 and len(rows)}
    return triangles.reshape(-1, 3), whole


def decode_meshopt(data: Buffer, count: int, stride: int, mode: Any, filter: Any) -> memoryview:
    """Return the `count` rows of `stride` bytes that a meshopt stream holds."""
    import meshopt

    try:
        rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, mode, filter)
    except ValueError as error:
        raise FormatError(f"its meshopt data is damaged ({error})") from error
    return memoryview(rows.reshape(-1).view(np.uint8))
