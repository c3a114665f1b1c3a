"""Drawing V205 homes with the shaders that they hold, on our cooks and those of another tool."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.viewer import render
from hslview.viewer.camera import Camera
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Shaders
from tests.viewer.comparison.garden import garden
from tests.viewer.scenes import largest_difference, preview_cook

ROOM = {
    "camera_position": (0, 1.6, 0),
    "camera_focal_point": (0, 1.6, -1),
    "resolution": (320, 180),
}
PATCHED = "trans_", "uvscroll_", "flipbook_", "tint_", "unlitcutout_c"


def peer_cook(samples, name):
    return load(samples / "peer-cooked" / f"{name}.v205.apk")


def index_of(scene, word):
    (index,) = [n for n, each in enumerate(scene.instances) if word in each.name]
    return index


@pytest.mark.parametrize(
    "name", ["room_materials", "fox_skinned", "node_trs", "node_vat", "opa_scroll_vat", "sky_audio"]
)
def test_the_builtin_shader_agrees_with_the_stock_ones(gpu, samples, name):
    scene = peer_cook(samples, name)
    stock = [e for e in scene.instances if not any(p in e.material.shader_name for p in PATCHED)]
    scene.instances = stock
    pictures = [render(scene, shaders=whose, animation_time=0.6, **ROOM) for whose in Shaders]
    assert largest_difference(*pictures) <= 1
    assert pictures[0].std() > 10
    with Renderer(gpu, scene) as own, Renderer(gpu, scene, Shaders.BUILTIN) as builtin:
        assert all(batch.key.shading.program or batch.key.sky for batch in own.batches)
        assert not any(batch.key.shading.program for batch in builtin.batches)
        for a, b in zip(probe.positions(own, 0.6), probe.positions(builtin, 0.6), strict=True):
            assert a == approx(b, abs=1e-4, rel=1e-5)


@pytest.mark.parametrize("name", ["fox_skinned", "node_trs"])
def test_skins_posed_by_their_own_shaders_match_the_figures(gpu, samples, name):
    figures = json.loads((samples / "peer-cooked" / f"{name}.json").read_text())
    skinned = [mesh for mesh in figures["cooked"]["meshes"] if mesh["path"] == "skinned"]
    assert skinned
    scene = peer_cook(samples, name)
    with Renderer(gpu, scene) as renderer:
        for step, time in enumerate(figures["source"]["times"]):
            posed = probe.positions(renderer, time)
            for mesh in skinned:
                points = posed[index_of(scene, mesh["entity"])]
                bounds = np.array([points.min(axis=0), points.max(axis=0)])
                assert bounds == approx(np.array(mesh["bounds"][step]), abs=1e-4), mesh["entity"]


def test_a_translation_hidden_in_a_shader_moves(gpu, samples):
    figures = json.loads((samples / "peer-cooked" / "node_trs.json").read_text())["source"]
    (slide,) = [mesh for mesh in figures["meshes"] if mesh["node"] == "slide"]
    scene = peer_cook(samples, "node_trs")
    with Renderer(gpu, scene) as renderer:
        posed = [probe.positions(renderer, t, [index_of(scene, "slide")]) for t in figures["times"]]
    lowest = np.array(posed)[:, 0].min(axis=1)
    assert np.ptp(lowest, axis=0).max() > 1
    assert lowest == approx(np.array(slide["bounds"])[:, 0], abs=0.01)


def test_a_scroll_a_flipbook_and_a_tint_hidden_in_shaders_move(gpu, samples):
    scene = peer_cook(samples, "opa_scroll_vat")
    indices = [index_of(scene, word) for word in ("water", "cards", "lamp")]
    with Renderer(gpu, scene) as renderer:
        water, cards, lamp = zip(
            *(probe.attributes(renderer, t, indices) for t in (0.05, 0.6)), strict=True
        )
    assert water[1].uv - water[0].uv == approx(
        np.tile([0.5 * 0.55, 0], (len(water[0].uv), 1)), abs=2e-3
    )
    assert np.abs(cards[1].uv - cards[0].uv).max() == approx(0.25, abs=1e-3)  # one row of four
    assert np.abs(lamp[1].colour - lamp[0].colour).max() > 0.1
    early, late = (render(scene, animation_time=time, **ROOM) for time in (0.05, 0.6))
    with Renderer(gpu, scene) as renderer:
        ids = renderer.ids(
            Camera(ROOM["camera_position"], ROOM["camera_focal_point"]), 0.6, (320, 180)
        )
    for index in indices:
        assert largest_difference(early[ids == index], late[ids == index]) > 20


def assert_the_builtin_shader_takes_over(gpu, scene, name):
    expected = render(scene, **ROOM)
    assert expected.any()
    shader = scene.instances[0].material.shader
    broken = replace(shader.program.fragment, source="void shaderMain() { not glsl }")
    shader.program = replace(shader.program, fragment=broken)
    with Renderer(gpu, scene) as renderer:
        found = [(f.code, f.mesh) for f in renderer.findings]
    assert found == [("shader-rejected-by-driver", name)]
    assert largest_difference(render(scene, **ROOM), expected) <= 1


def test_a_shader_that_the_driver_rejects_gives_way_to_the_builtin_one(gpu, samples):
    assert_the_builtin_shader_takes_over(gpu, peer_cook(samples, "fox_skinned"), "fox")


def cooked_garden(*names):
    source = garden()
    source.instances = [each for each in source.instances if each.name in names]
    return source, preview_cook(source)


def test_a_rejected_shader_of_our_cook_gives_way_too(gpu):
    assert_the_builtin_shader_takes_over(gpu, cooked_garden("fish")[1], "fish")


def test_the_builtin_shader_agrees_with_those_of_our_cook(gpu):
    _, scene = cooked_garden("sign", "glass", "rainbow", "wheel", "fish")
    pictures = [render(scene, shaders=whose, animation_time=0.6, **ROOM) for whose in Shaders]
    assert largest_difference(*pictures) <= 1
    assert pictures[0].std() > 10
    with Renderer(gpu, scene) as own, Renderer(gpu, scene, Shaders.BUILTIN) as builtin:
        assert all(batch.key.shading.program for batch in own.batches)
        assert not any(batch.key.shading.program for batch in builtin.batches)


@pytest.mark.parametrize("name", ["buoy", "fish", "flag"])
def test_the_shaders_of_our_cook_pose_it_as_the_cpu_poses_its_source(gpu, name):
    source, scene = cooked_garden(name)
    times = np.array([0, 0.6, 1.3])
    expected = Poser(source).vertices(source.instances[0], times)
    with Renderer(gpu, scene) as renderer:
        assert all(batch.key.shading.program for batch in renderer.batches)
        posed = np.array([probe.positions(renderer, time)[0] for time in times])
    assert np.ptp(expected, axis=0).max() > 0.1
    assert np.sort(posed, axis=1) == approx(np.sort(expected, axis=1), abs=2e-3)


def test_the_shaders_of_our_cook_scroll_and_tint(gpu):
    _, scene = cooked_garden("water", "lamp")
    indices = [index_of(scene, word) for word in ("water", "lamp")]
    with Renderer(gpu, scene) as renderer:
        assert all(batch.key.shading.program for batch in renderer.batches)
        water, lamp = zip(*(probe.attributes(renderer, t, indices) for t in (0, 0.5)), strict=True)
    assert water[1].uv - water[0].uv == approx(np.tile([0.25, 0], (4, 1)), abs=2e-3)
    assert [each.colour[0, 0] for each in lamp] == approx([0.6, 0.9], abs=0.01)


@pytest.mark.parametrize("whose", Shaders)
def test_each_eye_is_drawn_with_its_own_matrix(gpu, whose):
    _, scene = cooked_garden("sign")
    with Renderer(gpu, scene, whose) as renderer:
        both = probe.positions(renderer, 0)[0]
        for renderer.view_index in (0, 1):
            assert probe.positions(renderer, 0)[0] == approx(both)


def test_a_shader_that_ignores_the_view_index_draws_nothing_for_the_right_eye(gpu):
    _, scene = cooked_garden("sign")
    shader = scene.instances[0].material.shader
    source = shader.program.vertex.source.replace("viewIndex()", "0")
    shader.program = replace(shader.program, vertex=replace(shader.program.vertex, source=source))
    with Renderer(gpu, scene) as renderer:
        drawn = [probe.positions(renderer, 0)[0].any() for renderer.view_index in (0, 1)]
    assert drawn == [True, False]
