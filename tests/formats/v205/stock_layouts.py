"""The vertex layouts seen in Meta's files that the cook does not write."""

from hslview.formats.v205.assets.layouts import (
    JOINTS,
    POSITION,
    SKINNED_LAYOUT,
    STATIC_LAYOUT,
    UV,
    VAT_LAYOUT,
    WEIGHTS,
    Attribute,
    VertexLayout,
)

POSITION_LAYOUT = VertexLayout(id=0x00E38A4EDABEC0A0, attributes=[POSITION])
PLAIN_LAYOUT = VertexLayout(id=0x4C2A56714013B577, attributes=[POSITION, UV])
PLAIN_SKINNED_LAYOUT = VertexLayout(
    id=0x4A33DE75E59408E6, attributes=[POSITION, UV, JOINTS, WEIGHTS]
)
UNORM_UV2_LAYOUT = VertexLayout(
    id=0x79BF07584156E789, attributes=[POSITION, UV, Attribute(5, 0x27, 1)]
)
KNOWN_LAYOUTS = (
    POSITION_LAYOUT,
    PLAIN_LAYOUT,
    STATIC_LAYOUT,
    PLAIN_SKINNED_LAYOUT,
    SKINNED_LAYOUT,
    VAT_LAYOUT,
    UNORM_UV2_LAYOUT,
)
