"""A file with no world, as a wall of its models and then its bitmaps, facing +Z."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hslview.formats.asobo.bigfile.container import BigFile
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import Library
from hslview.formats.asobo.models.instances import MODEL_CLASSES, Models, UnplacedInstance
from hslview.formats.asobo.models.materials import texture_of
from hslview.formats.asobo.models.vehicles import assemble
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.pictures import texture_scene
from hslview.formats.scene import Node
from hslview.formats.support.arrays import Floats

_FILL = 0.85  # of a cell, which is one metre square
_ASPECT = 16 / 9


@dataclass(eq=False)
class _Item:
    name: str
    members: list[tuple[list[UnplacedInstance], Floats]]  # each with its matrix within the item


def lay_out(models: Models, file: BigFile) -> None:
    items = [*_model_items(models, file), *_bitmap_items(models.library, file)]
    for item in items:
        for number, (parts, matrix) in enumerate(item.members):
            item.members[number] = [part for part in parts if not part.collision_only], matrix
    items = [item for item in items if any(parts for parts, _ in item.members)]
    columns = math.ceil(math.sqrt(len(items) * _ASPECT))
    nodes = models.scene.nodes
    for index, item in enumerate(items):
        row, column = divmod(index, columns)
        cell = np.array([column - (columns - 1) / 2, (len(items) - 1) // columns - row + 0.5, 0])
        # A lone model keeps its own size and place.
        parent = len(nodes)
        nodes.append(_fitted(item, cell) if len(items) > 1 else Node(name=item.name))
        for parts, matrix in item.members:
            nodes.append(Node(name=item.name, parent=parent, matrix=matrix))
            models.place(parts, item.name, len(nodes) - 1, matrix)


def _fitted(item: _Item, cell: Floats) -> Node:
    corners = []
    for parts, matrix in item.members:
        for mesh in (part.instance.mesh for part in parts):
            points = transform_points(matrix, mesh.positions[mesh.used])
            corners += [points.min(axis=0), points.max(axis=0)]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    scale = _FILL / max((high - low).max(), 1e-6)
    return Node(
        name=item.name, translation=cell - scale * (low + high) / 2, scale=np.full(3, scale)
    )


def _model_items(models: Models, file: BigFile) -> Iterator[_Item]:
    """Yield vehicles, then each model that is not a level or a part of an earlier one."""
    library = models.library
    shown: set[int] = set()
    for stored in file.of_class("GameObj_Z"):
        if vehicle := library.make(assemble, stored):
            shown.update(member.id for member in vehicle.members)
            members = [(models.parts(part, stored.link_name), at) for part, at in vehicle.placed]
            yield _Item(vehicle.name, members)
    for kind in MODEL_CLASSES:
        for stored in file.of_class(kind):
            if stored.id not in shown:
                yield _Item(library.label(stored), [(models.parts(stored), np.eye(4))])
            shown.update(_contents(library, stored))


def _contents(library: Library, stored: StoredObject) -> list[int]:
    key = {"Lod_Z": "levels", "Skin_Z": "meshes"}.get(stored.kind)
    fields = library.fields(stored) if key else None
    return fields[key].tolist() if key and fields else []


def _bitmap_items(library: Library, file: BigFile) -> Iterator[_Item]:
    for stored in file.of_class("Bitmap_Z"):
        if texture := library.make(texture_of, stored):
            quad = texture_scene(texture, "asobo").instances[0]
            yield _Item(texture.name, [([UnplacedInstance(quad)], np.eye(4))])
