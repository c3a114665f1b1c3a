"""What keeps a VAT mesh from playing as meant. The mesh is still shown as its shader plays it."""

from collections.abc import Iterator

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import Instance, Vat
from hslview.formats.v205.assets.layouts import VertexLayout
from hslview.formats.v205.reader.passes import DrawnPass

TRACK_PAST_END = Code(
    "vat-track-past-end",
    Severity.WARNING,
    "A VAT material picks a track that its texture does not have, so the mesh does not move.",
)
COLUMN_PAST_END = Code(
    "vat-column-past-end",
    Severity.WARNING,
    "Some vertices pick a column that the VAT does not have, so they do not move.",
)
STOCK_SPEED = Code(
    "vat-stock-speed",
    Severity.WARNING,
    "A VAT material keeps the stock skip of 15 and rate of 1, so it plays 2 frames a second.",
)
INPUT_LACKING = Code(
    "vat-input-lacking",
    Severity.WARNING,
    "A VAT mesh lacks a vertex attribute that its shader reads; a headset may not draw it.",
)
OTHER_LAYOUT = Code(
    "vat-other-layout",
    Severity.WARNING,
    "A VAT mesh's layout id is not its shader's; a headset may not draw it.",
)
STATE_LACKING = Code(
    "vat-state-lacking",
    Severity.WARNING,
    "A VAT shader points at a render state that it does not hold, so the default is used.",
)

_STOCK_SKIP = 15


def vat_faults(
    instance: Instance, layout: VertexLayout, drawn: DrawnPass | None, *, overridden: bool
) -> Iterator[Finding]:
    """Yield a VAT mesh's faults. It is `overridden` if its entity sets constants, as Meta's do."""
    vat = instance.vat
    assert vat
    yield from _addressing_faults(instance, vat)
    if not overridden and vat.skip == _STOCK_SKIP and vat.rate == 1:
        message = f"skip 15 plays its {vat.frames} frames at 2 a second, in {vat.loop:g} s"
        yield STOCK_SPEED(message, instance)
    if drawn:
        yield from _shader_faults(instance, layout, drawn)


def _addressing_faults(instance: Instance, vat: Vat) -> Iterator[Finding]:
    rows, columns = vat.offsets.shape[:2]
    if not 0 <= vat.first_row <= rows - vat.frames:
        message = f"it plays track {vat.track:g}, but has {vat.tracks} and they count from 0"
        yield TRACK_PAST_END(message, instance)
    if instance.mesh.uv2 is not None:
        picked = instance.mesh.uv2[:, 0]
        if outside := int(((picked <= -1.5) | (picked >= columns - 0.5)).sum()):
            message = f"{outside:,} vertices pick a column outside the {columns:,} of its VAT"
            yield COLUMN_PAST_END(message, instance)


def _shader_faults(instance: Instance, layout: VertexLayout, drawn: DrawnPass) -> Iterator[Finding]:
    if drawn.lacks_state:
        message = f"{drawn.name} points at a render state that it lacks; the default is opaque"
        yield STATE_LACKING(message, instance)
    if drawn.layout is None:
        return
    present = {attribute.name for attribute in layout.attributes}
    if lacking := [each.name for each in drawn.layout.attributes if each.name not in present]:
        yield INPUT_LACKING(f"{drawn.name} reads {', '.join(lacking)}, which it lacks", instance)
    if layout.id != drawn.layout.id:
        message = (
            f"its layout id is {layout.id:#018x}, and {drawn.name} has {drawn.layout.id:#018x}"
        )
        yield OTHER_LAYOUT(message, instance)
