"""Haven 2025, the home whose place a cook can take on a headset without root."""

from hslview.formats.v205.scene_zip import HAVEN_STATIC_ARCH

PACKAGE = "com.meta.shell.env.footprint.haven2025"
VERSION_CODE = 2_000_000_000  # above Haven's own, since Android refuses a downgrade

# A vista that the shell pairs with this package places these templates, so they must exist.
TEMPLATES = {
    f"meta/home_c25/templates/{name}.hstf/template": HAVEN_STATIC_ARCH._replace(ingestion=ingestion)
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
