"""Whole homes cooked by Quest Home Editor."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hslview import viewer
from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.formats.v205.assets import hzan
from hslview.formats.v205.assets.shader import read_shader, write_shader
from tests.formats.v205.builders import codes, files_of, zipped

HOMES = [
    "room_materials",
    "fox_skinned",
    "node_trs",
    "node_vat",
    "morph",
    "big_mesh",
    "sky_audio",
    "opa_scroll_vat",
]
VIEW = {
    "camera_position": (0, 1.6, 0),
    "camera_focal_point": (0, 1.6, -1),
    "camera_view_angle": 75,
    "resolution": (320, 180),
}


@pytest.fixture(scope="module")
def folder(samples):
    return samples / "peer-cooked"


@pytest.fixture(scope="module")
def cooked(folder):
    return cache(lambda name: load(folder / f"{name}.v205.apk"))


@pytest.fixture(scope="module")
def files(folder):
    """Those of a cook that has every kind of asset but sound."""
    return files_of(files_of((folder / "opa_scroll_vat.v205.apk").read_bytes())["assets/scene.zip"])


def bounds(points):
    return np.stack([points.min(axis=-2), points.max(axis=-2)], axis=-2)


@pytest.mark.parametrize("name", HOMES)
def test_counts_and_poses_match_the_figures(name, folder, cooked):
    figures = json.loads((folder / f"{name}.json").read_text())
    scene, times = cooked(name), np.array(figures["source"]["times"], float)
    poser = Poser(scene)
    assert all(code.startswith("vat-") for code in codes(scene))
    assert scene.details["stored_spawn"] == pytest.approx(figures["cooked"]["spawn"])
    assert scene.spawn.eye == pytest.approx(figures["cooked"]["spawn"])
    for instance, expected in zip(scene.instances, figures["cooked"]["meshes"], strict=True):
        padding = expected.get("extra_vertices", 0)
        assert instance.name == expected["entity"]
        assert len(instance.mesh.positions) == expected["vertices"] - padding
        assert len(instance.mesh.triangles) == expected["triangles"] - padding // 3
        assert instance.sky or instance.material.shader.name == expected["shader"]
        if expected["path"] == "skinned":
            posed = bounds(poser.vertices(instance, times))
            assert posed == pytest.approx(np.array(expected["bounds"]), abs=1e-4)
            assert {clip.channels[0].track.loop for clip in scene.clips} >= set(
                poser.loops(instance)
            )
        elif expected["path"] == "VAT":
            # The figures take the rows as one loop of 2 s, which is not what the material says.
            meant = replace(instance.vat, track=0, skip=1, rate=instance.vat.frames / 60)
            posed = bounds(poser.vertices(replace(instance, vat=meant), times))
            assert posed == pytest.approx(np.array(expected["bounds"]), abs=1e-4)
        else:
            stored = bounds(instance.mesh.positions)
            assert stored == pytest.approx(np.array(expected["stored_bounds"]), abs=1e-3)


def test_the_homes_own_shader_skins_as_the_figures_say(folder, cooked):
    figures = json.loads((folder / "fox_skinned.json").read_text())
    (fox,) = (each for each in figures["cooked"]["meshes"] if each["path"] == "skinned")
    posed = viewer.pose(cooked("fox_skinned"), figures["source"]["times"][2])[fox["entity"]]
    assert bounds(posed) == pytest.approx(np.array(fox["bounds"][2]), abs=1e-4)


def test_motion_inside_a_vertex_shader_shows_in_the_pose(folder, cooked):
    source = viewer.pose(folder / "node_trs.v79.apk", 1.2)["slide"]
    start, later = (bounds(viewer.pose(cooked("node_trs"), time)["slide"]) for time in (0, 1.2))
    assert later == pytest.approx(bounds(source), abs=2e-3)
    assert np.abs(later - start).max() > 0.5


@pytest.mark.parametrize("mesh", ["water", "cards", "lamp"])
def test_motion_inside_a_fragment_shader_shows_in_the_picture(mesh, folder, cooked):
    def picture(scene, time):
        alone = replace(scene, instances=[each for each in scene.instances if mesh in each.name])
        return viewer.render(alone, animation_time=time, **VIEW).astype(int)

    source = picture(load(folder / "opa_scroll_vat.v79.apk"), 0.6)
    errors = [np.abs(picture(cooked("opa_scroll_vat"), t) - source).sum() for t in (0.6, 0)]
    assert errors[0] < errors[1] / 4


@pytest.mark.parametrize("name", ["fox_skinned", "node_vat", "sky_audio"])
def test_builtin_shading_agrees_with_the_stock_shaders(name, cooked):
    own, builtin = (
        viewer.render(cooked(name), animation_time=1, shaders=shaders, **VIEW).astype(int)
        for shaders in ("own", "builtin")
    )
    assert own.std() > 20
    assert (np.abs(own - builtin).max(axis=2) > 1).mean() < 1e-3


def test_vat_meshes_stand_still_and_each_fault_is_named(cooked):
    scene = cooked("node_vat")
    faults = {"vat-track-past-end", "vat-stock-speed", "vat-input-lacking", "vat-other-layout"}
    assert {(each.mesh, each.code) for each in scene.findings} == {
        *((mesh, code) for mesh in ("bob", "wheel", "wisp") for code in faults),
        ("wisp", "vat-state-lacking"),
    }
    assert np.array_equal(viewer.pose(scene, 0)["bob"], viewer.pose(scene, 7.3)["bob"])


def test_render_state_and_cut_outs_come_from_the_shaders(cooked):
    modes = [each.material.alpha_mode for each in cooked("room_materials").instances]
    assert (modes.count("cutout"), modes.count("blend")) == (2, 2)
    assert [each.material.state.cull for each in cooked("fox_skinned").instances if each.skin] == [
        False
    ]


def test_sky_sound_colliders_and_attachments(cooked):
    scene = cooked("sky_audio")
    assert [each.name for each in scene.instances if each.sky] == ["skybox"]
    assert [(each.data[:4], each.loop) for each in scene.sounds] == [(b"OggS", True)]
    assert (scene.far_plane, scene.fog, len(scene.colliders)) == (150_000, None, 10)
    assert len(cooked("big_mesh").colliders[0].mesh.triangles) == 4608
    attachments = {each.aliases[0]: each for each in scene.attachments}
    assert json.loads(attachments["space.hstf"].read())["entities"][0]["name"] == "Scene"
    assert attachments["unlit.surface"].read().count(b"void shaderMain()") == 2


def test_their_assets_are_written_back_the_same(files):
    for name, data in files.items():
        if name.endswith("/shader"):
            shader = read_shader(data, strict=True)
            assert read_shader(write_shader(shader), strict=True) == shader
    (clip,) = (data for name, data in files.items() if name.endswith("/anim"))
    (skeleton,) = (data for name, data in files.items() if name.endswith("/skeleton"))
    tracks = bytes(hzan.read_clip(clip).tracks)
    assert hzan.write_clip(hzan.ClipAsset(joint_count=8, tracks=tracks)) == clip
    assert hzan.write_skeleton(hzan.read_skeleton(skeleton)) == skeleton


@pytest.mark.parametrize(
    ("path", "meshes_left"),
    [
        ("water_mat_asset.rendmesh/mesh", 5),
        ("water_mat_asset.tex/tex", 6),
        ("water_mat_asset.material/material", 6),
        ("unlit.surface/shader", 6),
        ("armature0.skel/skeleton", 6),
        ("animclip0.anim/anim", 6),
        ("space.hstf/template", 6),
        ("configs/shellconfig.jsonc", 6),
    ],
)
def test_one_damaged_asset_is_named_and_the_rest_is_shown(path, meshes_left, files):
    (name,) = (name for name in files if name.endswith(path))
    scene = load(zipped(files | {name: files[name][: len(files[name]) // 3]}))
    (error,) = (each for each in scene.findings if each.severity == "error")
    assert error.code == "damaged-asset"
    assert name in error.message
    assert len(scene.instances) == meshes_left


@pytest.mark.parametrize(
    ("path", "kind", "key", "value"),
    [
        ("/skeleton", "skeleton", "name", "Skeleton_0"),
        ("/anim", "clip", "samples", 61),
        ("unlitblendskinned.surface/shader", "shader", "textures", ["baseColorTex"]),
        ("flag_mat_asset.vat.tex/tex", "texture", "format", "rgba16f"),
    ],
)
def test_lone_assets_open(path, kind, key, value, files):
    (data,) = (data for name, data in files.items() if name.endswith(path))
    scene = load(data)
    assert (scene.format, scene.details[kind][key], scene.findings) == (f"v205-{kind}", value, [])
