"""Rules of textures, of shaders' tables and inputs, and of VAT constants."""

from collections.abc import Iterator

from hslview.cook.rules.home import CheckedHome, EntityPart, Used
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.findings import Finding, Severity
from hslview.formats.scene import Instance, Vat
from hslview.formats.v205.assets.shader import ShaderAsset
from hslview.formats.v205.assets.texture import FORMATS, TextureAsset

TEXTURE_VERSION = Rule(
    "texture-no-version",
    "A texture is not version 2.",
    "shows its colours washed out",
    only_cooks=True,
)
TEXTURE_PAYLOAD = Rule(
    "texture-payload-wrong",
    "A texture's format is unknown, or its texels are not exactly the declared levels.",
    "fails to upload it",
    only_cooks=True,
)
INPUT_MISSING = Rule(
    "shader-input-missing",
    "A mesh lacks a vertex attribute that its shader takes.",
    "does not draw it",
    Evidence.PRECAUTION,
)
OTHER_LAYOUT = Rule(
    "shader-layout-differs",
    "A mesh's layout id or attribute formats are not those that its shader declares.",
    "may not draw it",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
    only_cooks=True,
)
VAT_CONSTANTS = Rule(
    "vat-constants-unusable",
    "A VAT material has an atlas below 1 by 1, a negative time offset, or more tracks than rows.",
    "computes undefined positions or UVs",
    Evidence.SHADER,
)
BLOCK_GAPS = Rule(
    "uniform-block-gaps",
    "The members that a shader lists for a uniform block leave gaps; Meta's leave none.",
    "may fill the block wrongly",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
    only_cooks=True,
)
VAT_ORDER = Rule(
    "shader-tables-reordered",
    "A VAT shader lists its blocks or textures in another order than the stock one.",
    "may bind the wrong one",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
    only_cooks=True,
)

_STOCK_ORDER = ("matParams", "pushConstants", "instance", "vatAnimTex", "baseColorTex")


def check_texture(used: Used[TextureAsset]) -> Iterator[Finding]:
    texture = used.stored
    if texture.version != 2:
        yield used.breaks(TEXTURE_VERSION, f"is version {texture.version}")
    if texture.format not in FORMATS:
        yield used.breaks(TEXTURE_PAYLOAD, f"has the unknown format {texture.format}")
    elif not texture.is_as_declared:
        declared = f"{texture.level_count} levels of {texture.width}×{texture.height}"
        fault = f"has {len(texture.texels):,} bytes, which are not {declared}"
        yield used.breaks(TEXTURE_PAYLOAD, fault)


def check_materials(home: CheckedHome) -> Iterator[Finding]:
    for texture in home.textures.values():
        yield from check_texture(texture)
    for used in home.shaders.values():
        yield from _check_tables(used)
    for drawn in home.parts:
        if drawn.material and (shader := home.shaders.get(drawn.material.shader)):
            yield from _check_inputs(drawn, shader)
    for instance in home.scene.instances:
        if instance.vat:
            yield from _check_vat(instance, instance.vat)


def _check_tables(used: Used[ShaderAsset]) -> Iterator[Finding]:
    shader = used.stored
    for block in shader.blocks:
        end = 0
        for member in sorted(block.members, key=lambda each: each.offset):
            alignment = 16 if member.size > 8 else member.size  # std140's padding is no gap
            if member.offset > end + -end % alignment:
                yield used.breaks(BLOCK_GAPS, f"has a gap before {block.name}.{member.name}")
                break
            end = member.offset + member.size
    names = [each.name for each in shader.blocks] + [each.name for each in shader.textures]
    listed = [name for name in names if name in _STOCK_ORDER]
    if "vatAnimTex" in listed and listed != sorted(listed, key=_STOCK_ORDER.index):
        yield used.breaks(VAT_ORDER, f"lists {', '.join(listed)}, in that order")


def _check_inputs(drawn: EntityPart, shader: Used[ShaderAsset]) -> Iterator[Finding]:
    streams = drawn.part.streams
    subject = drawn.entity.instances.get(drawn.number, drawn.entity.subject)
    present = {each.name: each for stream in streams for each in stream.attributes}
    forward = shader.stored.drawn_pass(posed="joints" in present)
    layout = forward and shader.stored.layout_of(forward)
    if not layout or not streams:
        return
    if lacking := [each.name for each in layout.attributes if each.name not in present]:
        yield INPUT_MISSING(f"{shader.path} takes {', '.join(lacking)}, which it lacks", subject)
    elif list(present.values()) != layout.attributes or streams[0].layout_id != layout.id:
        ids = f"{streams[0].layout_id:#018x} and {layout.id:#018x}"
        yield OTHER_LAYOUT(f"its layout and that of {shader.path} differ (ids {ids})", subject)


def _check_vat(instance: Instance, vat: Vat) -> Iterator[Finding]:
    constants = instance.material.constants
    atlas = [constants.get(f"matParams.atlasSubDiv{axis}", (1,))[0] for axis in "XY"]
    faults = {
        "its atlas is {:g} by {:g}".format(*atlas): min(atlas) < 1,
        f"its time offset is {vat.time_offset:g}": vat.time_offset < 0,
        f"it has {vat.tracks} tracks in {len(vat.offsets)} rows": vat.tracks > len(vat.offsets),
    }
    yield from (VAT_CONSTANTS(fault, instance) for fault, found in faults.items() if found)
