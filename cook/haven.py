"""Haven 2025, the home whose place a cook can take on a headset without root."""

from hslview.formats.v205.assets.template import (
    Entity,
    Template,
    component,
    entity_id,
    write_template,
)
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.scene_zip import HAVEN_STATIC_ARCH, SceneZip

PACKAGE = "com.meta.shell.env.footprint.haven2025"
VERSION_CODE = 2_000_000_000  # above Haven's own, since Android refuses a downgrade
PACKAGE_DIR, PACKAGE_ID = "meta/home_c25", HAVEN_STATIC_ARCH.package

# A vista that the shell pairs with this package places these templates, so they must exist.
TEMPLATES = {
    f"{PACKAGE_DIR}/templates/{name}.hstf/template": HAVEN_STATIC_ARCH._replace(ingestion=ingestion)
    for name, ingestion in {
        "home_audio": 11173504047846864142,
        "home_spawn_points": 16632049155738013495,
        "home_simple_colliders": 17388586219142320831,
        "Quest3/home_props": 12722279997147320471,
        "Quest3/home_static_arch": HAVEN_STATIC_ARCH.ingestion,
        "hpi/hpi_locators": 15392203948592102808,
        "hpi/augment_collisions": 262343565626933461,
        "hpi/directional_hotspot": 2985500425370876421,
    }.items()
}
_FIRST_ENTITY_ID = 3  # between the ids of a cook's roots and those of its other entities


def add_stand_ins(scene_zip: SceneZip, static_arch: Template | None = None) -> None:
    """Add each of Haven's templates that the archive lacks. All but `static_arch` are empty."""
    for number, (path, ref) in enumerate(TEMPLATES.items(), _FIRST_ENTITY_ID):
        if ref not in scene_zip.entries:
            root = Entity(id=entity_id(number), name="Root", components=[component("Transform")])
            given = static_arch if ref == HAVEN_STATIC_ARCH else None
            data = write_template(given or Template(entities=[root]))
            scene_zip.add_as(ref, AssetType.TEMPLATE, path, data)
