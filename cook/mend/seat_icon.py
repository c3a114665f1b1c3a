"""The hidden mesh that a seat must have, made so that it brings no shader of ours into a home."""

from contextlib import suppress

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.v205.assets.layouts import STATIC_LAYOUT, VertexLayout
from hslview.formats.v205.assets.mesh import build_mesh, read_mesh, write_mesh
from hslview.formats.v205.assets.template import reference
from hslview.formats.v205.expansion import Placed
from hslview.formats.v205.package import Package

_CORNERS = np.eye(3, dtype=np.float32) / 100


def seat_icon(package: Package, entities: list[Placed]) -> bytes:
    """Write a tiny triangle with the layout and the material of one of the home's still meshes."""
    meshes = filter(None, (entity.get("Mesh") for entity in entities if entity.shows_mesh))
    for asset in filter(None, (package.find(reference(each, "mesh")) for each in meshes)):
        with suppress(FormatError):
            stored = package.parsed(asset, read_mesh)
            for part in stored.lods[0].parts if stored.lods and not stored.palettes else ():
                if part.material and len(part.streams) == 1 and "positions" in part.arrays():
                    (stream,) = part.streams
                    layout = VertexLayout(id=stream.layout_id, attributes=stream.attributes)
                    return _triangle(layout, bytes(part.material))
    return _triangle(STATIC_LAYOUT, b"")


def _triangle(layout: VertexLayout, material: bytes) -> bytes:
    arrays = {each.name: np.zeros(1) for each in layout.attributes} | {"positions": _CORNERS}
    return write_mesh(build_mesh(layout, arrays, np.array([(0, 1, 2)]), material=material))
