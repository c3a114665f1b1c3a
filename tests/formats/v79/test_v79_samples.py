"""V79 files that others wrote, against the figures that come with them."""

import json

import numpy as np
import pytest

from hslview.formats import Severity, load
from hslview.formats.codecs.images import decode, open_texture
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.reading.archive import looks_like_gltf, open_source
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from tests.formats.homes import assert_keeps_the_promises, refusal

PEER_COOKED = "big_mesh fox_skinned morph node_trs node_vat opa_scroll_vat room_materials sky_audio"


def test_every_khronos_model_opens_whole(samples):
    paths = sorted(samples.glob("gltf/*/glTF*/*.gl*"))
    assert len(paths) >= 26
    for path in paths:
        scene = load(path)
        assert_keeps_the_promises(scene)
        assert {f.code for f in scene.findings} <= {
            "not-triangles",
            "clips-overlap",
            "lighting-ignored",
            "late-first-key",
        }
        assert all(decode(texture).size for texture in scene.textures)


def test_positions_fill_the_bounds_that_each_model_states(samples):
    for path in samples.glob("gltf/*/glTF/*.gltf"):
        gltf = json.loads(path.read_bytes())
        primitives = [primitive for mesh in gltf["meshes"] for primitive in mesh["primitives"]]
        stated = [
            gltf["accessors"][primitive["attributes"]["POSITION"]] for primitive in primitives
        ]
        boxes = np.array([[accessor["min"], accessor["max"]] for accessor in stated])
        for instance in load(path).instances:
            box = [instance.mesh.positions.min(axis=0), instance.mesh.positions.max(axis=0)]
            assert np.abs(boxes - box).max(axis=(1, 2)).min() < 1e-3, path.name


@pytest.mark.parametrize(
    ("name", "triangles", "textures", "skinned", "entered"),
    [
        ("SmallRoom", 63640, 2, False, False),
        ("Skybox", 768, 0, False, False),
        ("handL", 2314, 0, True, False),
        ("oculusQuest2_oculusTouch_Left", 2454, 1, False, False),
        ("oculusQuest_oculusTouch_Left.skinned", 2657, 1, True, False),
    ],
)
def test_metas_own_invalid_gltf_opens(samples, name, triangles, textures, skinned, entered):
    scene = load(samples / "community" / f"{name}.gltf.ovrscene")
    assert_keeps_the_promises(scene)
    assert (scene.triangle_count, len(scene.textures)) == (triangles, textures)
    assert (scene.instances[0].skin is not None, scene.spawn is not None) == (skinned, entered)
    assert {f.code for f in scene.findings if f.severity is not Severity.INFO} <= {
        "lighting-ignored"
    }


def test_no_part_of_a_v205_home_is_taken_for_gltf(samples):
    files = open_source(samples / "peer-cooked" / "fox_skinned.v205.apk").files
    assert [name for name in files.names if looks_like_gltf(files.view(name))] == []


def test_the_layout_before_gltf_is_named(samples):
    assert "before glTF" in refusal(samples / "community" / "box.ovrscene")


@pytest.fixture(params=["cpu", "gpu"])
def posing(request):
    """Gives the world positions of each instance of a scene at each of some times."""

    def on_cpu(scene, times):
        poser = Poser(scene)
        return [[poser.vertices(each, time) for each in scene.instances] for time in times]

    def on_gpu(scene, times):
        with Renderer(request.getfixturevalue("gpu"), scene) as renderer:
            return [probe.positions(renderer, time) for time in times]

    return on_cpu if request.param == "cpu" else on_gpu


@pytest.mark.parametrize("name", PEER_COOKED.split())
def test_sources_match_their_figures_within_a_tenth_of_a_millimetre(samples, name, posing):
    expected = json.loads((samples / "peer-cooked" / f"{name}.json").read_text())["source"]
    scene = load(samples / "peer-cooked" / f"{name}.v79.apk")
    assert (scene.triangle_count, scene.findings) == (expected["triangles"], [])
    names = [instance.name for instance in scene.instances]
    assert sorted(names) == sorted(mesh["node"] for mesh in expected["meshes"])
    for step, positions in enumerate(posing(scene, expected["times"])):
        for mesh in expected["meshes"]:
            points, row = positions[names.index(mesh["node"])], step * mesh["moves"]
            assert len(points) == mesh["vertices"]
            assert points[0] == pytest.approx(mesh["first_vertex"][row], abs=1e-4)
            box = np.array([points.min(axis=0), points.max(axis=0)])
            assert box == pytest.approx(np.array(mesh["bounds"][row]), abs=1e-4)


@pytest.fixture(params=["cabin", "reef"])
def opa(request, samples):
    path = samples / "v79-opa" / f"{request.param}.apk"
    return load(path), json.loads(path.with_suffix(".json").read_text())


def samples_of(expected):
    """Each draw's number, the step in time, the rows that are listed, and their figures."""
    for number, draw in enumerate(expected["draws"]):
        rows = np.array(draw["vertex_numbers"]) - draw["vertex_numbers"][0]
        for step in range(len(expected["times"])):
            yield number, step, rows, draw["samples"][step % len(draw["samples"])]


def test_opa_draws_are_named_by_node_and_have_their_counts(opa):
    scene, expected = opa
    for instance, draw in zip(scene.instances, expected["draws"], strict=True):
        assert instance.name == (draw["node"] or draw["file"].split(".")[-3])
        assert instance.material.name == draw["material"]
        assert (len(instance.mesh.positions), len(instance.mesh.triangles)) == (
            draw["vertices"],
            draw["triangles"],
        )
    assert scene.details["frame_rate"] == expected["frame_rate"]
    assert all(finding.severity is not Severity.ERROR for finding in scene.findings)


def test_opa_positions_match_within_a_tenth_of_a_millimetre(opa, posing):
    scene, expected = opa
    positions = posing(scene, expected["times"])
    for number, step, rows, sample in samples_of(expected):
        assert positions[step][number][rows] == pytest.approx(
            np.array(sample["position"]), abs=1e-4
        )


def test_opa_uvs_and_tints_match(opa):
    scene, expected = opa
    for number, step, rows, sample in samples_of(expected):
        instance, time = scene.instances[number], expected["times"][step]
        uv = transform_points(uv_matrix(instance, time), instance.mesh.uv[rows])
        assert uv == pytest.approx(np.array(sample["uv"]), abs=1e-4)
        assert tint(instance, time) / instance.material.colour == pytest.approx(
            sample["tint"], abs=1e-4
        )
        if instance.lightmap:
            uv2 = np.array(expected["draws"][number]["uv1"])
            assert instance.mesh.uv2[rows] == pytest.approx(uv2, abs=1e-4)


def test_opa_uvs_and_tints_match_on_the_gpu(opa, gpu):
    scene, expected = opa
    with Renderer(gpu, scene) as renderer:
        surfaces = [probe.attributes(renderer, time) for time in expected["times"]]
    for number, step, rows, sample in samples_of(expected):
        instance, surface = scene.instances[number], surfaces[step][number]
        if instance.material.texture:
            assert surface.uv[rows] == pytest.approx(np.array(sample["uv"]), abs=1e-3)
        if instance.tint_track:
            colour = instance.material.colour * sample["tint"]
            assert surface.colour[0, :3] == pytest.approx(colour[:3], abs=1e-3)


def test_opa_materials_match(opa):
    scene, expected = opa
    for instance in scene.instances:
        material, lightmap = instance.material, instance.lightmap
        stated = expected["materials"][material.name]
        modes = {"additive": "additive", "transparent": "blend", "alpha_test": "cutout"}
        assert material.alpha_mode == next(
            (modes[flag] for flag in modes if stated[flag]), "opaque"
        )
        assert material.alpha_cutoff == (
            stated["alpha_test_threshold"] if stated["alpha_test"] else None
        )
        assert (material.shader_name, material.state.cull) == (
            stated["shader"],
            not stated["double_sided"],
        )
        assert material.colour == pytest.approx([*stated["diffuse"], stated["alpha"]])
        assert (material.texture and material.texture.name) == stated["base_texture"]
        assert (lightmap and lightmap.texture.name) == stated["lightmap"]
        assert lightmap is None or lightmap.gain == pytest.approx(stated["lightmap_power"])


def test_opa_texels_match(opa):
    scene, expected = opa
    assert {texture.name for texture in scene.textures} == set(expected["textures"])
    for texture in scene.textures:
        stated, texels = expected["textures"][texture.name], decode(texture)
        assert texels.shape[:2] == (stated["height"], stated["width"])
        assert list(texture.block) == (stated["astc_block"] or [1, 1])
        for texel in stated["texels"]:
            assert texels[texel["y"], texel["x"]].tolist() == pytest.approx(texel["rgba"], abs=2)


def test_opa_cubemaps_can_be_taken_out(samples):
    expected = json.loads((samples / "v79-opa" / "reef.json").read_text())["cubemaps"]
    attachments = load(samples / "v79-opa" / "reef.apk").attachments
    for attachment, stated in zip(attachments, expected.values(), strict=True):
        cube = open_texture(attachment.read(), attachment.name)
        corners = [decode(cube, face=face)[0, 0, :3].tolist() for face in range(6)]
        assert corners == stated["first_texel_of_each_face"]


def test_an_opa_home_starts_at_its_portal(samples):
    scene = load(samples / "v79-opa" / "cabin.apk")
    assert scene.spawn.position.tolist() == [0, 0, 1]
    assert [seat.name for seat in scene.seats] == ["crate_seat"]
