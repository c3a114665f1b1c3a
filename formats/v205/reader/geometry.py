"""A stored mesh's finest level of detail as meshes of the scene model."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Array, Buffer, Floats, Ints
from hslview.formats.v205.assets.layouts import VertexLayout
from hslview.formats.v205.assets.mesh import MeshAsset, Part

RAW_COLOURS = "colour bytes"  # the key in `Mesh.extra` of colours that carry something else

_WIDTHS = {"positions": 3, "uv": 2, "uv2": 2, "colours": 4, "weights": 4}
_PADDING_JOINTS = 6
_PADDING_VERTICES = 3 * _PADDING_JOINTS
_PADDING_DISTANCE = 50_000  # metres; they are stored at twice this


@dataclass(eq=False, kw_only=True)
class DrawablePart:
    """One part of a stored mesh, decoded, with what is needed to give it a material and a skin."""

    number: int  # among the parts, which is how an entity's materials are matched
    mesh: Mesh
    layout: VertexLayout
    material: Buffer  # the embedded MATL file
    palette: tuple[int, ...]  # h32 of each slot's joint name; empty unless it can be skinned
    had_padding: bool
    _variants: dict[Hashable, Mesh] = field(default_factory=dict)

    def without_colours(self, uv2_unit: float = 0) -> Mesh:
        """Return the mesh with no vertex colours. With `uv2_unit`, their bytes become its `uv2`."""
        colours = self.mesh.colours
        if uv2_unit not in self._variants:
            variant = self._variants[uv2_unit] = replace(self.mesh, colours=None)
            if uv2_unit:
                if colours is None:
                    colours = np.ones((len(variant.positions), 4), np.float32)
                pairs = np.round(colours * 255).astype(np.uint8).view("<u2")
                variant.uv2 = (pairs / uv2_unit).astype(np.float32)
                variant.extra = variant.extra | {RAW_COLOURS: colours}
        return self._variants[uv2_unit]

    def with_morphs(self, records: Floats) -> Mesh:
        """Return the mesh with each vertex's colour and targets from the record that it numbers."""
        if id(records) not in self._variants:
            mesh = self.without_colours(1)
            assert mesh.uv2 is not None
            numbers = mesh.uv2[:, 0].astype(np.intp)
            if numbers.max() >= len(records):
                raise FormatError(f"a vertex is past the {len(records):,} of its morph texture")
            colours = records[numbers, 0]
            self._variants[id(records)] = replace(
                mesh,
                uv2=self.mesh.uv2,
                colours=None if (colours == 1).all() else colours,
                morphs=records[:, 1:, :3].swapaxes(0, 1)[:, numbers],
            )
        return self._variants[id(records)]


def drawable_parts(asset: MeshAsset, name: str) -> list[DrawablePart]:
    if not asset.lods or not asset.lods[0].parts:
        raise FormatError("the mesh has no parts")
    lod = asset.lods[0]
    index = lod.skin_index or 0
    palette = tuple(asset.palettes[index].joints) if index < len(asset.palettes) else ()
    numbered = enumerate(lod.parts)
    return [
        _drawable_part(number, part, name, palette) for number, part in numbered if part.indices
    ]


def _drawable_part(number: int, part: Part, name: str, palette: tuple[int, ...]) -> DrawablePart:
    stored, triangles = part.arrays(), part.triangles()
    if "positions" not in stored:
        raise FormatError("its vertices have no positions")
    joints = _take_joints(stored)
    had_padding = joints is not None and _ends_in_padding(stored["positions"], joints, triangles)
    if joints is not None and had_padding:
        if joints[-_PADDING_VERTICES:, 0].min() == len(palette) - _PADDING_JOINTS:
            palette = palette[:-_PADDING_JOINTS]
        joints = joints[:-_PADDING_VERTICES]
        stored = {key: values[:-_PADDING_VERTICES] for key, values in stored.items()}
        triangles = triangles[triangles.max(axis=1) < len(joints)]
    if "colours" in stored and _is_white(stored["colours"]):
        del stored["colours"]

    arrays = {key: _floats(key, values) for key, values in stored.items()}
    mesh = Mesh(
        name=name,
        positions=arrays.pop("positions"),
        triangles=triangles.astype(np.uint32),
        uv=arrays.pop("uv", None),
        uv2=arrays.pop("uv2", None),
        colours=arrays.pop("colours", None),
        joints=joints,
        weights=arrays.pop("weights", None),
        extra=arrays,
    )
    attributes = [attribute for stream in part.streams for attribute in stream.attributes]
    return DrawablePart(
        number=number,
        mesh=mesh,
        layout=VertexLayout(id=part.streams[0].layout_id, attributes=attributes),
        material=part.material,
        palette=() if joints is None else palette,
        had_padding=had_padding,
    )


def _take_joints(stored: dict[str, Array]) -> Ints | None:
    """Remove the slots from `stored`, and leave weights there only if there are both."""
    joints, weights = stored.pop("joints", None), stored.pop("weights", None)
    if joints is None or weights is None:
        return None
    if joints.dtype != np.uint8 or joints.shape[1] != 4:
        raise FormatError("joint slots that are not four bytes are not supported")
    # The setup home is said to have the two the other way round.
    if weights.dtype == np.uint8 and _sum_to_one(joints) and not _sum_to_one(weights):
        joints, weights = weights, joints
    stored["weights"] = weights
    return joints.astype(np.uint16)


def _sum_to_one(octets: Array) -> bool:
    sums = octets.astype(np.float32) @ np.ones(octets.shape[1], np.float32)
    return octets.shape[1] == 4 and bool((np.abs(sums - 254) <= 3).all())


def _ends_in_padding(positions: Array, joints: Ints, triangles: Ints) -> bool:
    """Detect Quest Home Editor's guard against culling: six far triangles, a joint to each."""
    body = len(joints) - _PADDING_VERTICES
    if body < 3 or not (np.abs(positions[body:]).max(axis=1) >= _PADDING_DISTANCE).all():
        return False
    slots = joints[body:, 0].reshape(_PADDING_JOINTS, 3)
    own = len(set(slots[:, 0])) == _PADDING_JOINTS and not np.isin(joints[:body, 0], slots).any()
    return own and bool((slots == slots[:, :1]).all() and triangles.max(axis=1).min() < body)


def _is_white(colours: Array) -> bool:
    """Whether every vertex colour is white, as in most meshes. Leaving those out saves memory."""
    return colours.dtype == np.uint8 and colours.tobytes().count(255) == colours.size


def _floats(name: str, stored: Array) -> Floats:
    if stored.dtype.kind == "u":
        values = stored / np.float32(np.iinfo(stored.dtype).max)
    else:
        values = stored.astype(np.float32)
        if name in _WIDTHS:
            check_numbers(values, f"the vertex attribute {name}")
        else:
            np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    width = _WIDTHS.get(name, values.shape[1])
    if values.shape[1] < width:
        filler = int(name == "colours")
        return np.pad(values, ((0, 0), (0, width - values.shape[1])), constant_values=filler)
    return values[:, :width]
