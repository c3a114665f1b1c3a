"""The sample level against the values that were computed from its source geometry."""

import io
import json
import wave

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hslview.formats import load
from hslview.formats.asobo.bigfile.container import open_big_file
from hslview.formats.asobo.bigfile.objects import encode
from hslview.formats.codecs import images
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.geometry.transforms import transform_points
from tests.formats.asobo.builder import codes, drawn

ROUNDING = 1e-4
KEY_ROUNDING = 1e-3  # rotation keys are in 2000ths


@pytest.fixture(scope="module")
def garage(samples):
    return load(samples / "asobo/garage.DPC")


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "asobo/garage.json").read_text())


def attachment(scene, kind, name):
    (found,) = (a for a in scene.attachments if a.kind == kind and name in (a.name, *a.aliases))
    return found.read()


def body(scene, name):
    return json.loads(attachment(scene, "object", name))["body"]


def instances_of(scene, entry):
    return [i for i in scene.instances if (i.name, i.mesh.name) == (entry["node"], entry["mesh"])]


def test_container_and_classes(garage, expected):
    assert garage.details["classes"] == expected["classes"]
    assert garage.details["container"].items() <= expected["container"].items()
    assert len({a.name for a in garage.attachments if a.kind == "object"}) == expected["objects"]
    assert codes(garage) == ["asobo-not-shown"]
    assert not garage.needs_porting


def test_every_object_is_rewritten_to_the_same_bytes(samples, expected):
    objects = open_big_file((samples / "asobo/garage.DPC").read_bytes(), "").objects.values()
    assert len(objects) == expected["objects"]
    for each in objects:
        assert encode(each.layout, *each.decode()) == (each.link_header, each.body())


def test_what_is_drawn_and_what_is_not(garage, expected):
    pairs = {(each.name, each.mesh.name) for each in garage.instances}
    assert pairs == {(entry["node"], entry["mesh"]) for entry in expected["drawn"]}
    assert garage.triangle_count == expected["triangles"]
    assert not {name for pair in pairs for name in pair} & set(expected["not_drawn"])


def test_vertices_winding_and_materials(garage, expected):
    poser = Poser(garage)
    for entry in expected["drawn"]:
        parts, picked = instances_of(garage, entry), entry["vertex_indices"]
        world = poser.start[parts[0].node]
        rest = transform_points(world, np.concatenate([p.mesh.positions for p in parts]))
        assert len(rest) == entry["vertices"]
        assert sum(len(p.mesh.triangles) for p in parts) == entry["triangles"]
        assert {p.material.name for p in parts} == set(entry["materials"])
        assert_allclose(rest[picked], entry["rest"], atol=ROUNDING)
        assert_allclose(
            np.concatenate([p.mesh.uv for p in parts])[picked], entry["uv"], atol=ROUNDING
        )
        normals = np.concatenate([p.mesh.extra["normal"] for p in parts]) @ world[:3, :3].T
        assert_allclose(unit(normals[picked]), entry["normals"], atol=0.01)
        a, b, c = rest[parts[0].mesh.triangles[0]]
        assert_allclose(unit(np.cross(b - a, c - a)), entry["first_triangle_front"], atol=1e-3)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_every_triangle_faces_as_its_normals_do(garage):
    for mesh in (each.mesh for each in garage.instances):
        a, b, c = mesh.positions[mesh.triangles.T]
        agreement = unit(np.cross(b - a, c - a)) * mesh.extra["normal"][mesh.triangles[:, 0]]
        assert agreement.sum(axis=1).min() > 0.5, mesh.name


def test_bare_positions_are_decoded_though_not_drawn(garage, expected):
    (entry,) = expected["position_only"]
    vertices = body(garage, entry["mesh_id"])["vertex_buffers"][0]["vertices"]
    world = np.array(body(garage, entry["node_id"])["world"]).T
    positions = np.array([vertices[index]["position"] for index in entry["vertex_indices"]])
    assert_allclose(transform_points(world, positions), entry["rest"], atol=ROUNDING)


def test_the_arm_bends(garage, expected):
    poser, (clip,) = Poser(garage), expected["clips"]
    (played,) = garage.clips
    assert (played.name, played.playing) == (clip["name"], True)
    assert {garage.nodes[c.node].name for c in played.channels} == set(clip["bones"])
    assert {c.track.loop for c in played.channels} == {clip["duration"]}
    skinned = [entry for entry in expected["drawn"] if "posed" in entry]
    assert len(skinned) == 2
    for entry in skinned:
        for time, positions in entry["posed"].items():
            unwrapped = min(float(time), clip["duration"] - 1e-9)
            posed = np.concatenate(
                [poser.vertices(p, unwrapped) for p in instances_of(garage, entry)]
            )
            assert_allclose(posed[entry["vertex_indices"]], positions, atol=KEY_ROUNDING)


def texels_of(scene, name):
    texture = next((each for each in scene.textures if each.name == name), None)
    return images.decode(texture or images.open_texture(attachment(scene, "texture", name), name))


def test_bitmaps(garage, expected):
    for bitmap in expected["bitmaps"]:
        texels = texels_of(garage, bitmap["name"])
        assert texels.shape == (bitmap["height"], bitmap["width"], 4)
        for texel in bitmap["texels"]:
            assert texels[texel["y"], texel["x"]].tolist() == texel["rgba"]
    stored = {(t.name, t.encoding.upper(), len(t.levels)) for t in garage.textures}
    assert {(b["name"], b["format"], b["levels"]) for b in expected["bitmaps"][:3]} < stored


def test_the_sign_scrolls_flips_and_changes_colour(garage, expected):
    (sign,) = (each for each in garage.instances if each.name == "SignNode")
    column = images.decode(sign.material.texture)
    uv = (np.mgrid[:8, :8].reshape(2, -1).T + 0.5) / 8
    for sample in expected["material_animation"]["samples"]:
        x, y = ((uv + sample["uv_offset"]) % 1 * 8).astype(int).T
        u, v = transform_points(uv_matrix(sign, sample["time"]), uv).T
        shown = column[(v * len(column)).astype(int), (u % 1 * 8).astype(int)]
        assert (shown == texels_of(garage, sample["bitmap"])[y, x]).all()
        assert_allclose(tint(sign, sample["time"]), [*sample["diffuse"], 1])


def test_camera_light_spline_and_volume(garage, expected):
    (view,) = garage.viewpoints
    camera, omni, spline, volume = map(
        expected.get, ("camera", "omni", "spline", "collision_volume")
    )
    assert view.name == camera["name"]
    assert_allclose(view.position, camera["world_position"])
    assert_allclose(view.focal_point, body(garage, camera["target_node"])["world"][3][:3])
    assert (camera["field_of_view_degrees"], round(view.view_angle, 1)) == (50, 38.6)  # vertical

    lines = {overlay.name: overlay.lines for overlay in garage.overlays}
    reach = np.linalg.norm(lines[omni["name"]] - omni["world_position"], axis=-1)
    assert reach.max() == pytest.approx(omni["falloff"][1])
    lamp = body(garage, omni["name"])
    assert (lamp["colour"], lamp["intensity"]) == (omni["colour"], omni["intensity"])
    assert [lamp["falloff_start"], lamp["falloff_end"]] == omni["falloff"]

    path = lines[spline["name"]]
    knots = [*path[:: len(path) // spline["segments"], 0], path[-1, 1]]
    assert_allclose(knots, spline["world_knots"], atol=ROUNDING)
    length = np.linalg.norm(path[:, 1] - path[:, 0], axis=1).sum()
    assert length == pytest.approx(spline["length"], rel=1e-3)

    assert_allclose(lines[volume["name"]].min(axis=(0, 1)), volume["world_min"])
    assert_allclose(lines[volume["name"]].max(axis=(0, 1)), volume["world_max"])


def test_sound_and_script(garage, expected):
    sound, script = expected["sound"], expected["user_define"]
    with wave.open(io.BytesIO(attachment(garage, "sound", sound["name"]))) as file:
        assert file.getparams()[:4] == (sound["channels"], 2, sound["rate"], sound["frames"])
        assert np.frombuffer(file.readframes(4), "<i2").tolist() == sound["first_samples"]
    header = json.loads(attachment(garage, "object", sound["name"]))["header"]
    assert bool(header["flags"] & 2) == sound["loop"]
    assert body(garage, script["name"])["text"] == script["text"]


def test_without_its_name_file_things_go_by_their_ids(samples, expected):
    nameless = load((samples / "asobo/garage.DPC").read_bytes())
    assert set(drawn(nameless)) == {entry["node_id"] for entry in expected["drawn"]}
    assert nameless.triangle_count == expected["triangles"]
