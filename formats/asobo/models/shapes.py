"""Geometry that is not stored as triangles: billboards and Bézier patches."""

from dataclasses import replace

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, Library, pick, sane
from hslview.formats.asobo.models.meshes import DecodedMesh, MeshPiece
from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Array, Floats, Ints

_WHOLE_TEXTURE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])  # the game ignores the stored UVs
_STEPS = 8  # along each side of a patch
# The cells of the 4×4 control net that each edge fills, from its first end on.
_EDGE_CELLS = [(0, 1, 2), (3, 7, 11), (15, 14, 13), (12, 8, 4)]
# An inner cell: its two neighbours on the border, less the corner between them.
_INNER_CELLS = {5: (1, 4, 0), 6: (2, 7, 3), 9: (8, 13, 12), 10: (11, 14, 15)}


def read_billboards(library: Library, stored: StoredObject) -> DecodedMesh:
    fields, name = stored.fields(), library.label(stored)
    count = len(fields["pivots"])
    sizes = [len(fields[key]) for key in ("material_indices", "corners")]
    if sizes != [count, 2 * count]:
        raise FormatError(f"its corners and materials do not fit its {count} pivots")
    library.note(APPROXIMATED, "billboards face +Z instead of turning to the camera", name)
    top_left, bottom_right = sane(fields["corners"], "corners").reshape(-1, 2, 3).swapaxes(0, 1)
    rise = (top_left - bottom_right) * (0, 1, 0)
    clockwise = np.stack([top_left, bottom_right + rise, bottom_right, top_left - rise], axis=1)
    pivots = np.repeat(sane(fields["pivots"], "pivots")[:, None], 4, axis=1)
    return _by_material(
        name,
        materials=pick(fields["materials"], fields["material_indices"], "material"),
        triangles=np.array([(0, 3, 2), (0, 2, 1)]),
        positions=pivots + clockwise,
        uv=np.tile(_WHOLE_TEXTURE, (count, 1, 1)),
        pivots=pivots,
    )


def unrotated(billboards: Mesh, pivots: Floats, world: Floats) -> Mesh:
    """Undo a node's rotation about each pivot: a billboard's corners take only its scale."""
    linear = world[:3, :3]
    undo = np.linalg.pinv(linear, 1e-6) * np.linalg.norm(linear, axis=0)
    if np.allclose(undo, np.eye(3)):
        return billboards
    positions = pivots + (billboards.positions - pivots) @ undo.T
    return replace(billboards, positions=positions.astype(np.float32))


def read_surface(library: Library, stored: StoredObject) -> DecodedMesh:
    fields = stored.fields()
    patches = fields["patches"]
    limits.MESH_VERTICES.check(len(patches) * (_STEPS + 1) ** 2)
    library.spend(limits.SCENE_VERTICES, len(patches) * (_STEPS + 1) ** 2)
    t = np.linspace(0, 1, _STEPS + 1)
    cubic = bezier_weights(_STEPS)
    linear = np.stack([1 - t, t], axis=1)
    bilinear = np.kron(linear, linear)[:, [0, 1, 3, 2]]  # corners are cells 0, 3, 15 and 12

    def spread(key: str) -> Floats | None:
        if not len(fields[key]):
            return None
        return bilinear @ sane(pick(fields[key], patches[key], "corner value"), key)

    colours = spread("colours")
    if colours is not None:
        colours = np.pad(np.maximum(colours, 0), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    return _by_material(
        library.label(stored),
        materials=patches["material_animation"],
        triangles=_grid_triangles(),
        positions=np.kron(cubic, cubic) @ _control_nets(fields),
        uv=spread("uvs"),
        colours=colours,
    )


def bezier_weights(steps: int) -> Floats:
    """Return the (steps + 1, 4) weights of a cubic curve's control points."""
    t = np.linspace(0, 1, steps + 1)
    return np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1)


def _control_nets(surface: Fields) -> Floats:
    """Return each Bézier patch's control points, (patches, 16, 3), row by row."""
    patches, points = surface["patches"], sane(surface["points"], "points")
    nets = np.empty((len(patches), 16, 3))
    for side, cells in enumerate(_EDGE_CELLS):
        edges = pick(surface["edges"], patches["edges"][:, side], "edge")
        backwards = patches["flags"][:, None] >> side + 1 & 1
        along = np.where(backwards, edges[:, [1, 3, 2]], edges[:, [0, 2, 3]])
        nets[:, cells] = pick(points, along, "point")
    for cell, (first, second, corner) in _INNER_CELLS.items():
        nets[:, cell] = nets[:, first] + nets[:, second] - nets[:, corner]
    return nets


def _grid_triangles() -> Ints:
    row = _STEPS + 1
    top_left = np.arange(row * row).reshape(row, row)[:-1, :-1].reshape(-1, 1)
    return (top_left + np.array([0, row, row + 1, 0, row + 1, 1])).reshape(-1, 3)


def _by_material(
    name: str,
    *,
    materials: Array,
    triangles: Ints,
    positions: Floats,
    uv: Floats | None,
    colours: Floats | None = None,
    pivots: Floats | None = None,
) -> DecodedMesh:
    """Join tiles, (tiles, vertices, width), into one mesh for each material.

    They are two-sided: a billboard that cannot turn is also seen from behind, and which side of a
    patch is its front is not known.
    """
    order = np.argsort(materials, kind="stable")
    ids, starts = np.unique(materials[order], return_index=True)
    shape = DecodedMesh([], ids.tolist())
    for material, tiles in zip(shape.materials, np.split(order, starts)[1:], strict=True):
        firsts = np.arange(len(tiles))[:, None, None] * positions.shape[1]
        mesh = Mesh(
            name=name,
            positions=_joined(positions, tiles),
            triangles=(firsts + triangles).reshape(-1, 3).astype(np.uint32),
            uv=None if uv is None else _joined(uv, tiles),
            colours=None if colours is None else _joined(colours, tiles),
        )
        piece = MeshPiece(mesh=mesh, material=material, two_sided=True)
        piece.pivots = None if pivots is None else _joined(pivots, tiles)
        shape.pieces.append(piece)
    return shape


def _joined(values: Floats, tiles: Ints) -> Floats:
    return values[tiles].reshape(-1, values.shape[-1]).astype(np.float32)
