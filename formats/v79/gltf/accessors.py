"""Accessors as arrays. Only the rows that are asked for are converted."""

import numpy as np

from hslview.formats.codecs.geometry import decode_draco
from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.formats.v79.gltf.document import GltfDocument

Rows = slice | Ints
ALL = slice(None)

_COMPONENTS = {
    5120: "i1",
    5121: "u1",
    5122: "<i2",
    5123: "<u2",
    5124: "<i4",
    5125: "<u4",
    5126: "<f4",
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """Reads a file's accessors, and keeps their decoded total within the limit."""

    def __init__(self, document: GltfDocument) -> None:
        self.document = document
        self._stored: dict[int, Array] = {}
        self._reserved = 0
        self._unpacked: object = None  # the last Draco primitive

    def fields(self, index: int) -> Fields:
        return self.document.root.item("accessors", index)

    def count(self, index: int) -> int:
        """Return an accessor's number of rows, having checked that its buffer holds them."""
        return len(self._all_rows(index))

    def unpack(self, primitive: Fields) -> None:
        """Fill a primitive's accessors from its Draco stream, if it has one.

        Blender gives several streams one accessor, so the rows hold only until the next call.
        """
        stream = primitive.child("extensions").child("KHR_draco_mesh_compression")
        if not stream.raw or primitive.raw is self._unpacked:
            return
        triangles, arrays = decode_draco(self.document.buffer_view(stream.whole("bufferView"))[0])
        self._unpacked = None
        self.reserve(triangles.size + sum(rows.size for rows in arrays.values()))
        ids, attributes = stream.child("attributes"), primitive.child("attributes")
        for name in ids.raw.keys() & attributes.raw.keys():
            if ids.whole(name) not in arrays:
                raise ids.error(name, "is not in the Draco data")
            self._stored[attributes.whole(name)] = arrays[ids.whole(name)]
        if "indices" in primitive and len(triangles):
            self._stored[primitive.whole("indices")] = triangles.reshape(-1, 1)
        self._unpacked = primitive.raw

    def reserve(self, numbers: int) -> None:
        """Count so many numbers towards the limit. Call it before allocating for them."""
        limits.DECODED_NUMBERS.check(self._reserved + numbers)
        self._reserved += numbers

    def floats(
        self, index: int, widths: tuple[int, ...], rows: Rows = ALL, *, unit: bool = False
    ) -> Floats:
        """Read (rows, width) f32. With `unit`, integers are normalised whatever the file says."""
        values = self.unchecked(index, widths, rows, unit=unit)
        check_numbers(values, f"accessors[{index}]")
        return values

    def unchecked(
        self, index: int, widths: tuple[int, ...], rows: Rows = ALL, *, unit: bool = False
    ) -> Floats:
        """Read as `floats` does, but leave numbers that are not finite to the caller."""
        stored = self._select(index, widths, rows)
        values = np.require(stored, np.float32, ["C", "A"])
        if stored.dtype.kind != "f" and (unit or self.fields(index).flag("normalized")):
            values = np.maximum(values / np.float32(np.iinfo(stored.dtype).max), -1)
        return values

    def integers(self, index: int, width: int, rows: Rows = ALL) -> Ints:
        """Read (rows, width) u32, also from floats, as Meta's converter stores joint numbers."""
        stored = self._select(index, (width,), rows)
        if stored.dtype.kind != "u" and not 0 <= stored.min() <= stored.max() < 2**31:
            raise FormatError(f"accessors[{index}] holds a number that is no index")
        return np.require(stored, np.uint32, ["C", "A"])

    def _all_rows(self, index: int) -> Array:
        if index not in self._stored:
            self._stored[index] = self._open(self.fields(index))
        return self._stored[index]

    def _select(self, index: int, widths: tuple[int, ...], rows: Rows) -> Array:
        stored = self._all_rows(index)
        if stored.shape[1] not in widths:
            raise FormatError(
                f"accessors[{index}] has {stored.shape[1]} numbers a row, not {widths[0]}"
            )
        self.reserve(len(stored[rows] if isinstance(rows, slice) else rows) * stored.shape[1])
        return stored[rows]

    def _open(self, accessor: Fields) -> Array:
        width = _WIDTHS.get(accessor.keyword("type").upper())
        if width is None:
            raise accessor.error("type", "is not a type that meshes or clips use")
        shape = (accessor.whole("count"), width)
        if shape[0] == 0:
            raise accessor.error("count", "is 0")
        dtype = _component(accessor)
        if "bufferView" in accessor:
            stored = self._in_view(accessor, dtype, shape)
        else:
            limits.MESH_VERTICES.check(shape[0])
            stored = np.broadcast_to(np.zeros((), dtype), shape)
        return self._sparse(stored, accessor.child("sparse")) if "sparse" in accessor else stored

    def _in_view(self, user: Fields, dtype: np.dtype[np.generic], shape: tuple[int, int]) -> Array:
        data, stride = self.document.buffer_view(user.whole("bufferView"))
        start, row = user.whole("byteOffset", 0), shape[1] * dtype.itemsize
        # Meta's converter puts the stride on the accessor, as glTF 1 did.
        stride = stride or user.whole("byteStride", 0) or row
        if stride < row:
            raise FormatError(f"{user.path} has rows of {row} bytes but a stride of {stride}")
        if start + stride * (shape[0] - 1) + row > len(data):
            raise FormatError(f"{user.path} has {shape[0]:,} rows, more than its buffer view holds")
        return np.ndarray(shape, dtype, data, start, (stride, dtype.itemsize))

    def _sparse(self, stored: Array, sparse: Fields) -> Array:
        count, indices = sparse.whole("count"), sparse.child("indices")
        if count == 0:
            return stored
        rows = self._in_view(indices, _component(indices), (count, 1))[:, 0]
        if rows.dtype.kind != "u" or rows.max() >= len(stored):
            raise FormatError(f"{indices.path} points outside its accessor")
        values = self._in_view(sparse.child("values"), stored.dtype, (count, stored.shape[1]))
        self.reserve(stored.size + values.size)
        patched = stored.copy()
        patched[rows] = values
        return patched


def _component(fields: Fields) -> np.dtype[np.generic]:
    code = _COMPONENTS.get(fields.whole("componentType"))
    if code is None:
        raise fields.error("componentType", "is not a known type")
    return np.dtype(code)
