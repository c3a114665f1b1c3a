"""Rules of one mesh file."""

from collections.abc import Iterator, Mapping

import numpy as np

from hslview.cook.rules.home import Used
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, Severity
from hslview.formats.headset import MOST_BONES, MOST_SKINNED_VERTICES, MOST_VERTICES
from hslview.formats.support.arrays import Array
from hslview.formats.v205.assets.mesh import Lod, MeshAsset, Part

_GARBLES = "draws it garbled or not at all"
PARTS = Rule(
    "mesh-not-one-part", "A mesh does not have exactly one part.", _GARBLES, only_cooks=True
)
WIDE_INDICES = Rule("mesh-wide-indices", "A mesh has 32-bit indices.", _GARBLES, only_cooks=True)
TOO_LARGE = Rule(
    "mesh-too-large", f"A mesh has more than {MOST_VERTICES:,} vertices.", _GARBLES, only_cooks=True
)
NO_THRESHOLD = Rule("mesh-no-lod-threshold", "A level of detail has no threshold.", "rejects it")
BAD_INDICES = Rule(
    "mesh-bad-indices",
    "A mesh's indices are out of range, or do not come in threes.",
    _GARBLES,
    Evidence.PRECAUTION,
)
BAD_VERTICES = Rule(
    "mesh-bad-vertices",
    "A mesh's vertices cannot be read, or a position or UV is not finite.",
    _GARBLES,
    Evidence.PRECAUTION,
)
SKINNED_PARTS = Rule(
    "skinned-mesh-not-one-part", "A skinned mesh has several parts.", "crashes", only_cooks=True
)
SKINNED_TOO_LARGE = Rule(
    "skinned-mesh-too-large",
    f"A skinned mesh has more than {MOST_SKINNED_VERTICES:,} vertices.",
    "crashes",
    only_cooks=True,
)
NO_MARKERS = Rule(
    "skin-markers-missing",
    "A skinned mesh lacks version 2, its palette, its highest slot or its skin index.",
    "shows it frozen",
    only_cooks=True,
)
UNUSED_JOINT = Rule(
    "palette-joint-unused",
    "A mesh's palette lists a joint that no vertex uses.",
    "crashes",
    only_cooks=True,
)
SINGLE_SLOT = Rule(
    "palette-single-slot",
    "A mesh's palette has one slot; those known to load have at least two.",
    "may show it frozen",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
)
SLOT_PAST_PALETTE = Rule(
    "slot-past-palette",
    "A vertex names a slot past the end of its mesh's palette.",
    "reads a matrix that is not there, even at weight 0",
    Evidence.SHADER,
)


def is_skinned(mesh: MeshAsset) -> bool:
    streams = (stream for lod in mesh.lods[:1] for part in lod.parts for stream in part.streams)
    has_slots = any(each.name == "joints" for stream in streams for each in stream.attributes)
    return has_slots or any(palette.joints for palette in mesh.palettes)


def check_mesh(used: Used[MeshAsset]) -> Iterator[Finding]:
    for rule, fault in dict.fromkeys(_faults(used.stored)):
        yield used.breaks(rule, fault)


def _faults(mesh: MeshAsset) -> Iterator[tuple[Rule, str]]:
    skinned = is_skinned(mesh)
    for number, lod in enumerate(mesh.lods or [Lod()]):
        if len(lod.parts) != 1:
            yield SKINNED_PARTS if skinned else PARTS, f"has {len(lod.parts)} parts"
        if not lod.threshold:
            yield NO_THRESHOLD, "has no LOD threshold; write 0.2"
        slots = np.zeros(MOST_BONES, bool)  # those that some vertex names
        for part in lod.parts:
            yield from _size_faults(part, skinned)
            try:
                arrays = part.arrays()
            except FormatError as error:
                yield BAD_VERTICES, f"is damaged: {error}"
                continue
            yield from _content_faults(part, arrays)
            if skinned and number == 0:
                yield from _slot_faults(mesh, arrays, slots)
        if skinned and number == 0:
            yield from _palette_faults(mesh, lod, slots)


def _size_faults(part: Part, skinned: bool) -> Iterator[tuple[Rule, str]]:
    rule, most = (
        (SKINNED_TOO_LARGE, MOST_SKINNED_VERTICES) if skinned else (TOO_LARGE, MOST_VERTICES)
    )
    if part.vertex_count > most:
        yield rule, f"has {part.vertex_count:,} vertices; split it into entities of {most:,}"
    if part.indices and part.index_size != 2:
        yield WIDE_INDICES, "has 32-bit indices"


def _content_faults(part: Part, arrays: Mapping[str, Array]) -> Iterator[tuple[Rule, str]]:
    try:
        part.triangles()
    except FormatError as error:
        yield BAD_INDICES, f"is damaged: {error}"
    if "positions" not in arrays:
        yield BAD_VERTICES, "has no positions"
    for name in ("positions", "uv", "uv2"):
        if name in arrays and not np.isfinite(arrays[name]).all():
            yield BAD_VERTICES, f"has {name} that are not finite"


def _palette(mesh: MeshAsset) -> list[int]:
    return mesh.palettes[0].joints if mesh.palettes else []


def _slot_faults(
    mesh: MeshAsset, arrays: Mapping[str, Array], named: Array
) -> Iterator[tuple[Rule, str]]:
    joints, weights = arrays.get("joints"), arrays.get("weights")
    if (
        joints is None
        or weights is None
        or joints.shape != weights.shape
        or joints.dtype != np.uint8
    ):
        yield BAD_VERTICES, "is skinned but lacks slots and weights of four bytes each"
        return
    named[joints] = True  # at weight 0 too: that is all the use that Meta's meshes make of slot 0
    if 0 < len(_palette(mesh)) <= joints.max():
        yield SLOT_PAST_PALETTE, f"uses slot {joints.max()} of a palette of {len(_palette(mesh))}"


def _palette_faults(mesh: MeshAsset, lod: Lod, named: Array) -> Iterator[tuple[Rule, str]]:
    length = len(_palette(mesh))
    markers = {
        "version 2": mesh.version == 2,
        "a palette": length > 0,
        "its palette's highest slot": lod.highest_slot == length - 1,
        "a skin index": lod.skin_index is not None,
    }
    if lacking := [name for name, present in markers.items() if not present]:
        yield NO_MARKERS, f"lacks {' and '.join(lacking)}"
    if length == 1:
        yield SINGLE_SLOT, "has a palette of one joint; add the root at weight 0"
    if named.any() and (unused := length - int(named[:length].sum())):
        yield UNUSED_JOINT, f"has a palette of {length} joints, and no vertex uses {unused} of them"
