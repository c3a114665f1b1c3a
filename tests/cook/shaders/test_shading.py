"""The shaders that the cook ships, run by the viewer beside its own shading of the source."""

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.animation import Interpolation
from hslview.formats.codecs.images import from_pixels
from hslview.formats.material import Material, RenderState, Sampler, Wrap
from hslview.formats.scene import Lightmap
from hslview.viewer import render
from tests.cook.cooking import codes, cooked
from tests.viewer.features import FEATURES, MOMENT
from tests.viewer.scenes import (
    BLENDED,
    FRONT,
    GREEN,
    RED,
    WHITE,
    at,
    keys,
    node,
    paint,
    quadrants,
    scene_of,
    sheet,
    thing,
    tiles,
    turned_away,
)

NOT_COOKED = {name for name in FEATURES if "sky" in name or "cube" in name}


def assert_looks_the_same(scene, result, times=(MOMENT,)):
    back = load(result.apk)
    assert all(each.material.shader for each in back.instances)
    for time in times:
        wanted, found = (render(each, animation_time=time, **FRONT) for each in (scene, back))
        assert wanted.any()
        assert (np.abs(found.astype(int) - wanted).max(axis=2) > 6).mean() < 0.005


@pytest.mark.parametrize("name", sorted(set(FEATURES) - NOT_COOKED))
def test_each_feature_gives_the_colours_worked_out_for_it(name):
    scene, colours = FEATURES[name]()
    back = load(cooked(scene, check=False).apk)
    picture = render(back, animation_time=MOMENT, **FRONT)
    assert all(each.material.shader for each in back.instances)
    for point, colour in colours.items():
        assert np.abs(at(picture, *point) - colour).max() <= 3, point


def scroll(u, v, loop=2.0):
    return keys((1, 0, 0, 0, 1, 0), (1, 0, u, 0, 1, v), loop=loop)


@pytest.mark.parametrize("motion", ["none", "skin", "vat", "vat+skin"])
def test_everything_at_once(motion):
    holes = tiles([[(*RED, 255), (*GREEN, 255)], [(*WHITE, 255), (*WHITE, 0)]])
    material = Material(texture=holes, alpha_cutoff=0.5, sampler=Sampler(wrap_u=Wrap.MIRROR))
    mesh = sheet(uv2=[(0.1, 0.1), (0.9, 0.1), (0.1, 0.9), (0.9, 0.9)])
    fields = {"uv_track": scroll(2, 1), "tint_track": keys((1, 1, 1, 1), (0.2, 2, 1, 1), loop=3)}
    if "vat" in motion:
        mesh.morphs = np.float32([[(0.2, 0, 0), (0, 0, 0), (0, 0.2, 0), (0, 0, 0)]])
        fields["morph_weights"] = keys(0, 1, 0, loop=0.77)
    else:
        fields["lightmap"] = Lightmap(texture=quadrants(), gain=np.array([2, 3, 1.5]))
    slide = [(0, "translation", keys((0, 0, 0), (0.2, 0, 0), (0, 0, 0), loop=5.0))]
    scene = scene_of(
        thing("all", mesh, material, node=0, **fields),
        nodes=[node()],
        channels=slide if "skin" in motion else (),
    )
    result = cooked(scene)
    assert result.meshes[0].method == motion.replace("none", "static")
    assert codes(result) == set()
    assert_looks_the_same(scene, result, (0.3, 61.1))


def test_a_far_scroll_keeps_more_precision_than_f16_has():
    water = thing("water", sheet(), Material(texture=quadrants()), uv_track=scroll(300.37, 0, 100))
    scene = scene_of(water)
    assert_looks_the_same(scene, cooked(scene), (99.0,))


def test_a_flipbook_changes_on_its_key_and_never_blends():
    cells = [(0.5, 0, u, 0, 0.5, v) for u, v in [(0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5), (0, 0)]]
    track = keys(*cells, interpolation=Interpolation.STEP)
    scene = scene_of(thing("cards", sheet(), Material(texture=quadrants()), uv_track=track))
    assert_looks_the_same(scene, cooked(scene), (0.499, 0.5, 1.999, 60.5))


def test_pixel_art_stays_sharp_and_exact():
    texels = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
    material = Material(texture=from_pixels("art", texels), sampler=Sampler(nearest=True))
    scene = scene_of(thing("art", sheet(), material))
    assert_looks_the_same(scene, cooked(scene))


def test_a_dark_colour_factor_is_not_squeezed_into_bytes():
    scene = scene_of(thing("night", sheet(), paint((4, 9, 18))))
    assert at(render(load(cooked(scene).apk), **FRONT), 0, 0).tolist() == [4, 9, 18]


def test_the_plain_shader_does_not_read_the_time():
    back = load(cooked(scene_of(thing("wall", sheet(), paint(RED)))).apk)
    assert not back.instances[0].material.shader.program.reads_time


def test_vertex_colours_that_must_give_way_are_reported():
    mesh = sheet(uv2=[(0.5, 0.5)] * 4, colours=[(1, 0, 0, 1), (0, 0, 1, 1)] * 2)
    lamp = thing("lamp", mesh, Material(), node=0, lightmap=Lightmap(texture=quadrants()))
    scene = scene_of(
        lamp, nodes=[node()], channels=[(0, "translation", keys((0, 0, 0), (1, 0, 0)))]
    )
    assert codes(cooked(scene)) == {"feature-dropped"}


def test_a_donor_lends_the_shaders_that_suffice(samples):
    def panel(name, x, y, material, **fields):
        return thing(name, sheet(x, y, half=0.3), material, **fields)

    flag = panel("flag", 0, -0.5, paint(RED), morph_weights=keys(0, 1, 0))
    flag.mesh.morphs = np.full((1, 4, 3), 0.1, "f4")
    two_sided = RenderState(cull=False)
    scene = scene_of(
        panel("wall", -0.65, 0.5, Material(texture=quadrants())),
        panel("glass", 0, 0.5, paint(GREEN, 0.5, state=BLENDED)),
        thing("back", turned_away(sheet(0.65, 0.5, half=0.3)), paint(RED, state=two_sided)),
        panel("fish", -0.65, -0.5, paint(GREEN, state=two_sided), node=0),
        flag,
        panel("leaf", 0.65, -0.5, Material(texture=quadrants(), alpha_cutoff=0.5)),
        nodes=[node()],
        channels=[(0, "translation", keys((0, 0, 0), (0.1, 0, 0), (0, 0, 0)))],
    )
    result = cooked(scene, donor=samples / "peer-cooked/fox_skinned.v205.apk")
    assert [mesh.shader for mesh in result.meshes] == [
        *("unlit", "unlitblend", "unlit", "unlitdoublesidedskinned", "vatunlitbasecolor", "own")
    ]
    assert codes(result) == {"own-shader-kept"}
    assert [f.mesh for f in result.findings if f.code == "own-shader-kept"] == ["leaf"]
    assert_looks_the_same(scene, result)
