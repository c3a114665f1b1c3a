"""What the vertex shaders compute, against figures that other programs made."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material
from hslview.formats.scene import Mesh, Node, Skin, Vat
from hslview.viewer import pose
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from tests.viewer import features
from tests.viewer.scenes import AMBER, linear, quadrants, scene_of, thing

TENTH_OF_A_MILLIMETRE = 1e-4
GLTF_HOMES = (
    "room_materials",
    "fox_skinned",
    "node_trs",
    "node_vat",
    "morph",
    "big_mesh",
    "sky_audio",
)


def cases(samples, name):
    return json.loads((samples / "shader-vectors" / name).read_text())["cases"]


def scene_for(case, uv_scale_offset, mesh_fields, nodes=(), **instance_fields):
    positions = np.array(case["position"], "f4")
    fan = np.arange(len(positions), dtype="u4").repeat(3).reshape(-1, 3)
    mesh = Mesh(positions=positions, triangles=fan, uv=np.array(case["uv0"], "f4"), **mesh_fields)
    across, down, left, top = uv_scale_offset
    uv_transform = np.array([[across, 0, left], [0, down, top]])
    material = Material(texture=quadrants(), uv_transform=uv_transform)
    instance = thing(case["name"], mesh, material, node=0, **instance_fields)
    return scene_of(instance, nodes=[Node(matrix=np.array(case["worldFromModel"])), *nodes])


def skinned_scene(case):
    palette = np.full((256, 4, 4), 1e3)
    for slot, matrix in case["palette"].items():
        palette[int(slot)] = matrix
    derived = {"first": 0, "last": 3}[case["derivedWeight"]]
    skin = Skin(joints=np.arange(1, 257), inverse_binds=np.eye(4)[None].repeat(256, 0))
    weights = np.array(case["boneWeights"], "f4") / 255
    return scene_for(
        case,
        case.get("uvScaleOffset", (1, 1, 0, 0)),
        {"joints": np.array(case["boneIndices"], "u2"), "weights": weights},
        [Node(matrix=matrix) for matrix in palette],
        skin=replace(skin, derived_weight=derived),
    )


def vat_scene(case):
    constants, instance = case["matParams"], case["instance"]
    vat = Vat(
        offsets=np.array(case["vatTexels"], "f2"),
        tracks=constants["vat_AnimTracksCount"],
        skip=constants["vat_AnimSkipFrames"],
        track=instance["animTrackIndex"],
        rate=instance["animRateFactor"],
        time_offset=instance["animTimeOffset"],
    )
    columns, rows = constants["atlasSubDivX"], constants["atlasSubDivY"]
    row, column = divmod(instance["atlasCellIndex"], columns)
    cell = 1 / columns, 1 / rows, column / columns, row / rows
    return scene_for(case, cell, {"uv2": np.array(case["uv1"], "f4")}, vat=vat)


def assert_matches(gpu, scene, case, moments):
    with Renderer(gpu, scene) as renderer:
        for time, world in moments:
            expected = approx(np.array(world), abs=TENTH_OF_A_MILLIMETRE)
            assert probe.positions(renderer, time)[0] == expected, (case["name"], time)
            assert renderer.poser.vertices(scene.instances[0], time) == expected, case["name"]
        uv = probe.attributes(renderer, 0)[0].uv
        assert uv == approx(np.array(case["uvOut"]), abs=1e-4), case["name"]


def test_skinning_matches_the_headsets_shaders(gpu, samples):
    vectors = cases(samples, "skinning.json")
    assert len(vectors) == 9
    for case in vectors:
        assert_matches(gpu, skinned_scene(case), case, [(0, case["world"])])


def test_vat_matches_the_headsets_shader(gpu, samples):
    vectors = cases(samples, "vat.json")
    assert sum(len(case["samples"]) for case in vectors) == 71
    for case in vectors:
        moments = [(each["time"], each["world"]) for each in case["samples"]]
        assert_matches(gpu, vat_scene(case), case, moments)


@pytest.mark.parametrize("name", GLTF_HOMES)
def test_gltf_homes_match_their_independent_figures(gpu, samples, name):
    figures = json.loads((samples / "peer-cooked" / f"{name}.json").read_text())["source"]
    scene = load(samples / "peer-cooked" / f"{name}.v79.apk")
    assert len(scene.instances) == len(figures["meshes"])
    with Renderer(gpu, scene) as renderer:
        for step, time in enumerate(figures["times"]):
            names = [each.name for each in scene.instances]
            posed = dict(zip(names, probe.positions(renderer, time), strict=True))
            for mesh in figures["meshes"]:
                points, moment = posed[mesh["node"]], step if mesh["moves"] else 0
                found = np.array([points.min(axis=0), points.max(axis=0), points[0]])
                expected = np.array([*mesh["bounds"][moment], mesh["first_vertex"][moment]])
                assert found == approx(expected, abs=TENTH_OF_A_MILLIMETRE), (mesh["node"], time)


def test_the_gpu_agrees_with_the_cpu_on_the_khronos_models(gpu, samples):
    models = sorted(path for path in samples.glob("gltf/**/*.gl*") if path.suffix != ".glsl")
    assert len(models) >= 25
    for path in models:
        scene = load(path)
        with Renderer(gpu, scene) as renderer:
            for time in (0, 0.37, 61.3):
                posed = probe.positions(renderer, time)
                for each, points in zip(scene.instances, posed, strict=True):
                    expected = renderer.poser.vertices(each, time)[each.mesh.used]
                    error = np.abs(points - expected).max()
                    assert error < TENTH_OF_A_MILLIMETRE, (path.name, each.name, time)


def test_a_vat_read_outside_its_texture_moves_nothing():
    scene, _ = features.vat()
    bar = scene.instances[0]
    bar.mesh.uv2[2] = 6, 0
    assert pose(scene, 1)["bar"][:3, 1] == approx([0.13, 0.13 + 1 / 3, 0.13])
    bar.vat.track = 1
    assert pose(scene, 1)["bar"] == approx(bar.mesh.positions)


def test_surfaces_follow_uv_and_tint_tracks(gpu):
    water, lamp = features.uv_scroll()[0].instances[0], features.tint()[0].instances[0]
    with Renderer(gpu, scene_of(water, lamp)) as renderer:
        tinted, scrolled = probe.attributes(renderer, 0.25, [1, 0])
    assert scrolled.uv == approx(water.mesh.uv + np.array([0.25, 0]))
    assert tinted.colour[0] == approx([*linear(AMBER) * (0.75, 1, 0.875), 1])


def test_pose_leaves_out_unused_vertices_and_tells_equal_names_apart():
    whole = features.morph()[0].instances[0]
    half = replace(whole, mesh=replace(whole.mesh, triangles=whole.mesh.triangles[2:]))
    scene = scene_of(whole, half)
    poses = pose(scene, 0.5)
    assert list(poses) == ["bar", "bar#2"]
    assert poses["bar#2"] == approx(Poser(scene).vertices(whole, 0.5)[[1, 2, 4, 5]])
