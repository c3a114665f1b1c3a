"""The names by which people, and Quest Home Editor, tell what an asset is."""

import re

import pytest

from hslview.cook.shaders import PLAIN, Feature, module_path
from hslview.cook.shaders.container import shader_name
from hslview.formats import load
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, RenderState
from hslview.formats.reading.archive import open_source
from tests.cook.cooking import cooked
from tests.viewer.comparison.garden import garden, named


def test_assets_keep_the_names_of_the_source():
    scene = garden()
    scene.instances = [named(scene, name) for name in ("sign", "fish")]
    sign, fish = scene.instances
    sign.name, sign.material.name = "Café sign.001", "../Дуб\x1b\0/old.top"
    sign.material.texture.name, fish.material.texture.name = "art\\Lightmap bake.PNG", "鱼"
    paths = open_source(cooked(scene, check=False).apk).files.names
    stems = {re.sub(r"_?[0-9a-f]{10}\..*", "", path.split("/", 3)[-1]) for path in paths}
    assert stems >= {
        "meshes/cafe_sign_001",
        "materials/dub_old_top",
        "textures/light_map_bake",  # or Quest Home Editor would not take it for the colour
        "textures/yu",
        *(f"{kind}/fish" for kind in ("meshes", "materials", "skeletons", "clips")),
    }


def test_rigs_lightmaps_and_keys_have_paths_that_say_so(samples):
    result = cooked(load(samples / "v79-opa" / "cabin.apk"), check=False)
    paths = "\n".join(open_source(result.apk).files.names)
    assert paths.count(".skel/skeleton\n") == paths.count(".anim/anim\n") == 3
    assert paths.count("textures/lightmap_") == 1
    assert paths.count("vatdata") == 3


@pytest.mark.parametrize(
    ("blend", "name"),
    [(None, "unlit"), (ALPHA_BLEND, "unlit_blend_fade"), (ADDITIVE_BLEND, "unlit_blend_glow")],
)
def test_a_shader_is_named_after_how_it_blends(blend, name):
    assert shader_name(PLAIN, RenderState(blend=blend)) == name


def test_the_slot_of_the_keys_is_named_like_a_vat():
    assert re.search(rb"(?i)vattex", module_path(Feature.TRACKS, "vert").read_bytes())
