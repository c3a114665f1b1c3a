"""Faults that are small in space or in time, and which a player notices all the same."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hslview.cook import CookOptions
from hslview.cook.prepare.vertex_light import with_light_in_vertices
from hslview.formats import Severity
from hslview.formats.animation import Interpolation, Track
from hslview.formats.codecs.images import decode, from_pixels
from hslview.formats.material import Material
from hslview.formats.scene import Node
from hslview.viewer import compare
from hslview.viewer.project import Project
from tests.viewer.comparison.garden import decals, furnished, garden, named, pattern, retime
from tests.viewer.scenes import preview_cook

both_forms = pytest.mark.parametrize("form", [preview_cook, lambda s: s], ids=["cooked", "scene"])


def only(*names):
    scene = garden()
    scene.instances = [named(scene, name) for name in names]
    return scene


def blamed(comparison):
    return {(f.code, f.mesh) for f in comparison.findings if f.severity is Severity.ERROR}


def posters():
    """The same picture on a sheet near the spawn, and on one 300 m away."""
    scene = only("sign", "twin")
    scene.nodes.append(Node(translation=np.array([0, 2, -300.0])))
    named(scene, "twin").node = len(scene.nodes) - 1
    return scene


@cache
def cooked_posters():
    return preview_cook(posters())


def retextured(scene, change):
    """Change the colour texture of a cook's meshes, in their shaders too."""
    changed, instances = cache(change), []
    for each in scene.instances:
        texture, shader = changed(each.material.texture), each.material.shader
        shader = replace(shader, textures=shader.textures | {shader.base_texture: texture})
        material = replace(each.material, texture=texture, shader=shader)
        instances.append(replace(each, material=material))
    return replace(scene, instances=instances)


def test_shrinking_fails_where_it_shows():
    shrunk = retextured(cooked_posters(), lambda texture: texture.from_level(3))
    assert blamed(compare(posters(), shrunk)) == {("lost-detail", "sign")}


def test_shrinking_that_was_asked_for_is_a_warning():
    comparison = Project([posters()], options=CookOptions(max_texture_size=12)).compare()
    assert comparison.ok
    assert [f.mesh for f in comparison.findings if f.code == "shrunk-as-asked"] == ["sign"]


def test_lost_mips_fail_where_they_show():
    source = posters()
    source.nodes[-1].translation = np.array([0, 2, -40.0])
    source.nodes[named(source, "sign").node].scale = np.full(3, 8.0)  # so it is never minified
    bare = retextured(preview_cook(source), lambda old: replace(old, levels=old.levels[:1]))
    assert blamed(compare(source, bare)) == {("lost-mips", "twin")}


@both_forms
def test_a_blemish_is_blamed_on_the_mesh_that_shows_it(form):
    def halves(texture):
        scene = only("sign", "twin")
        for half, each in enumerate(scene.instances):
            each.mesh.uv = (each.mesh.uv + np.float32([half, 0])) / np.float32([2, 1])
            each.material = Material(texture=texture)
        return scene

    pixels = decode(pattern("sign", 1)).copy()
    pixels[40:50, 70:80] = (255, 0, 255, 255)  # 1% of it
    comparison = compare(halves(pattern("sign", 1)), form(halves(from_pixels("sign", pixels))))
    assert blamed(comparison) == {("texture-blemish", "twin")}


@both_forms
@pytest.mark.parametrize("gap", [0, 0.001])
def test_decals_in_the_other_order_are_both_blamed(form, gap):
    def wall(order):
        scene = only("sign")
        scene.instances += decals(scene, gap * order)[::order]
        return scene

    assert blamed(compare(wall(1), form(wall(-1)))) == {
        ("wrong-blend-order", "red"),
        ("wrong-blend-order", "blue"),
    }


def painted(pixels):
    scene = only("sign")
    scene.instances[0].material = Material(texture=from_pixels("sign", np.uint8(pixels)))
    return scene


def test_a_strong_blemish_is_not_called_a_cast():
    pixels = np.full((192, 192, 3), (0, 255, 0))
    source = painted(pixels)
    pixels[60:90, 60:90] = (255, 0, 255)
    assert blamed(compare(source, painted(pixels))) == {("texture-blemish", "sign")}


@pytest.mark.parametrize("kind", ["stars", "grain"])
def test_fine_detail_must_survive_as_well_as_compression_lets_it(kind):
    stars = 255 * (np.random.default_rng(0).random((384, 384)) > 0.998)
    grain = np.tile(120 + 12 * np.sin(np.arange(384) / 1.3), (384, 1))
    pixels = np.dstack([stars if kind == "stars" else grain] * 3)
    source = painted(pixels)
    assert compare(source, preview_cook(source)).ok
    flat = painted(np.full_like(pixels, pixels.mean()))
    assert {mesh for _, mesh in blamed(compare(source, preview_cook(flat)))} == {"sign"}


def test_a_mesh_that_is_cut_finer_to_hold_its_light_keeps_its_shape():
    source = furnished("baked")
    ramp = np.linspace(0.2, 0.45, 32, dtype="f4")[:, None, None] + np.zeros((32, 32, 4), "f4")
    named(source, "baked").lightmap.texture = from_pixels("light", ramp)
    for light, codes in ((ramp, set()), (ramp[::-1], {("looks-different", "baked")})):
        finer = with_light_in_vertices(named(source, "baked"), light)
        cooked = replace(source, instances=[source.instances[0], finer])
        assert blamed(compare(source, cooked)) == codes


def test_decals_that_do_not_overlap_may_be_reordered():
    source = furnished("decals")
    named(source, "red").mesh.positions[:, 0] -= 0.15
    named(source, "blue").mesh.positions[:, 0] += 0.15
    assert compare(source, replace(source, instances=source.instances[::-1])).ok


@both_forms
def test_one_wrong_key_of_a_long_clip_is_found_at_its_time(form):
    def minute(thrown):
        def change(width, key):
            times = np.arange(1801) / 30
            values = np.repeat(0.2 * np.sin(times * np.pi / 3)[:, None], width, axis=1)
            values[key, 0] += thrown
            return lambda _: Track(times=times, values=values, loop=60)

        scene = only("buoy", "flag")
        retime(scene, "buoy", change(3, 1111))
        retime(scene, "flag", change(1, 407))
        return scene

    comparison = compare(minute(0), form(minute(1)))
    assert blamed(comparison) == {("glitch", "buoy"), ("glitch", "flag")}
    times = {f.mesh: f.time % 60 for f in comparison.findings if f.code == "glitch"}
    assert times == pytest.approx({"buoy": 1111 / 30, "flag": 407 / 30}, abs=0.02)


def test_an_error_that_a_jump_excuses_is_reported():
    def stepping(delay):
        scene, values = only("buoy"), np.array([[0, 1, -4], [0, 1.4, -4]])
        steps = Track(
            times=np.array([0, 1 + delay]), values=values, loop=2, interpolation=Interpolation.STEP
        )
        retime(scene, "buoy", lambda _: steps)
        return scene

    comparison = compare(stepping(0), stepping(0.02))
    (buoy,), (finding,) = comparison.meshes, comparison.findings
    assert (buoy.max_error_mm, buoy.excused_error_mm) == pytest.approx((0, 400), abs=0.01)
    assert (finding.code, finding.severity) == ("jump-blended", Severity.WARNING)
    assert "400.0 mm at 1.0" in finding.message


@both_forms
def test_a_pane_that_blends_twice_is_called_doubled(form):
    spoiled = only("glass")
    mesh = spoiled.instances[0].mesh
    mesh.triangles = np.concatenate([mesh.triangles, mesh.triangles[:, ::-1]])
    assert blamed(compare(only("glass"), form(spoiled))) == {("doubled-faces", "glass")}


@pytest.mark.parametrize("view", ["0", "(1 - viewIndex())"])
def test_a_shader_must_draw_each_eye_from_its_own_place(view):
    (sign, twin), cook = cooked_posters().instances, cooked_posters()
    shader = sign.material.shader
    vertex = shader.program.vertex
    vertex = replace(vertex, source=vertex.source.replace("viewIndex()", view))
    shader = replace(shader, program=replace(shader.program, vertex=vertex))
    sign = replace(sign, material=replace(sign.material, shader=shader))
    comparison = compare(posters(), replace(cook, instances=[sign, twin]))
    assert blamed(comparison) == {("wrong-in-one-eye", "sign")}
