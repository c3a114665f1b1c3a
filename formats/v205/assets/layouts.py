"""Vertex layouts, which meshes and shaders both declare."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hslview.formats.errors import FormatError

# Type and components by format code.
_FORMATS = {
    **{0x10 + index: ("u1", index + 1) for index in range(4)},
    **{0x20 + index: ("<f2", index + 1) for index in range(4)},
    **{0x30 + index: ("<f4", index + 1) for index in range(4)},
    0x27: ("<u2", 2),
}
_SEMANTICS = {
    0: "positions",
    1: "normal",
    2: "tangent",
    4: "colours",
    5: "uv",
    7: "joints",
    8: "weights",
}


class Attribute(NamedTuple):
    semantic: int
    format: int
    set: int = 0
    reserved: int = 0

    @property
    def name(self) -> str:
        """Its name in `Mesh.attribute`: positions, uv, uv2, colours, joints, weights, …"""
        name = _SEMANTICS.get(self.semantic, f"semantic{self.semantic}_")
        return f"{name}{self.set + 1}" if self.set else name


@dataclass(kw_only=True)
class VertexLayout:
    name: str = "standardVertexStream"
    id: int
    attributes: list[Attribute] = field(default_factory=list)


POSITION = Attribute(0, 0x32)
UV = Attribute(5, 0x21)
UV2 = Attribute(5, 0x21, 1)
COLOUR = Attribute(4, 0x13)
JOINTS = Attribute(7, 0x13)
WEIGHTS = Attribute(8, 0x13)

# An id is an unknown hash of the attributes, so only layouts seen in Meta's files can be written.
STATIC_LAYOUT = VertexLayout(id=0xF38F9522DBE0A523, attributes=[POSITION, UV, COLOUR])
SKINNED_LAYOUT = VertexLayout(
    id=0x77341301D87AB692, attributes=[POSITION, UV, COLOUR, JOINTS, WEIGHTS]
)
VAT_LAYOUT = VertexLayout(id=0x4F905600DF615D35, attributes=[POSITION, UV, COLOUR, UV2])


def vertex_type(attributes: Sequence[Attribute], stride: int | None = None) -> np.dtype[np.void]:
    """Return the dtype of one vertex, with fields named by `Attribute.name`, packed by default."""
    return _vertex_type(tuple(attributes), stride)


@lru_cache(maxsize=64)
def _vertex_type(attributes: tuple[Attribute, ...], stride: int | None) -> np.dtype[np.void]:
    formats = {}
    for attribute in attributes:
        if attribute.format not in _FORMATS:
            raise FormatError(f"vertex format {attribute.format:#04x} is not supported")
        if attribute.name in formats:
            raise FormatError(f"the vertex attribute {attribute.name} is listed twice")
        scalar, components = _FORMATS[attribute.format]
        formats[attribute.name] = np.dtype((scalar, (components,)))
    size = sum(each.itemsize for each in formats.values())
    if stride is None:
        stride = size + -size % 4
    if stride < size:
        raise FormatError(f"vertices of {size} bytes do not fit a stride of {stride}")
    return np.dtype({"names": list(formats), "formats": list(formats.values()), "itemsize": stride})
