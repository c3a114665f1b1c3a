import numpy as np
import pytest

from hslview.assets import demo
from hslview.assets.demo.motion import PERIOD
from hslview.formats import load
from hslview.formats.animation import Interpolation
from hslview.formats.geometry.pose import Poser


@pytest.fixture(scope="module")
def apk():
    return demo.build()


@pytest.fixture(scope="module")
def reef(apk):
    return load(apk, name="demo")


@pytest.fixture(scope="module")
def official():
    return load(demo.build_opa(), name="demo-opa")


def test_every_build_gives_the_same_bytes(apk):
    assert demo.build() == apk


def test_it_opens_cleanly_and_shows_each_kind_of_motion_and_surface(reef):
    assert (reef.format, reef.findings) == ("v79-gltf", [])
    assert set(map(Poser(reef).animation, reef.instances)) == {"none", "node", "skin", "morph"}
    assert {each.material.alpha_mode for each in reef.instances} == {"opaque", "cutout", "blend"}


@pytest.mark.parametrize("form", ["reef", "official"])
def test_all_loops_fit_one_period_and_close(form, request):
    scene = request.getfixturevalue(form)
    poser = Poser(scene)
    for instance in scene.instances:
        for loop in poser.loops(instance):
            assert PERIOD / loop == pytest.approx(round(PERIOD / loop)), instance.name
            before, after = poser.vertices(instance, np.array([loop - 1e-4, loop + 1e-4]))
            assert np.abs(after - before).max() < 0.001, instance.name


def test_uvs_survive_half_floats(reef):
    for mesh in (each.mesh for each in reef.instances if each.material.texture):
        assert (mesh.uv.astype(np.float16) == mesh.uv).all(), mesh.name


def test_the_spawn_stands_on_level_sand(reef):
    (sand,) = (each.mesh.positions for each in reef.instances if each.name == "Sand")
    underfoot = sand[np.hypot(sand[:, 0], sand[:, 2]) < 1.5]
    assert len(underfoot) and not underfoot[:, 1].any()


def test_the_opa_form_has_a_lightmap_a_scroll_a_flipbook_and_a_tint(official):
    assert (official.format, official.findings) == ("v79-opa", [])
    named = {each.name: each for each in official.instances}
    assert named["Sand"].lightmap
    assert named["Surface"].uv_track.interpolation is Interpolation.LINEAR
    assert named["Bubbles"].uv_track.interpolation is Interpolation.STEP
    assert named["Light shafts"].tint_track.moves


def test_both_forms_move_alike(reef, official):
    named = {each.name: each for each in official.instances}
    first, second = Poser(reef), Poser(official)
    times = np.array([0, 1.5, 7.0])  # on a frame at both 24 and 30 a second
    for instance in reef.instances:
        twin = named[instance.name]
        expected = first.vertices(instance, times)[:, instance.mesh.used]
        assert np.abs(second.vertices(twin, times)[:, twin.mesh.used] - expected).max() < 0.002
