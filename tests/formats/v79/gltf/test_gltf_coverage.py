"""Each part of glTF that changes the picture is honoured, or named in one finding for the home."""

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.geometry.pose import tint, uv_matrix
from hslview.formats.v79.gltf.coverage import EXTENSIONS, Fate
from tests.conftest import REPOSITORY
from tests.formats.homes import QUAD, QUAD_UV, Gltf, codes, posed, refusal, unpack, wall

# From Khronos's registry, without the prefix KHR_ where they have it.
RATIFIED = """animation_pointer draco_mesh_compression lights_punctual materials_anisotropy
materials_clearcoat materials_dispersion materials_emissive_strength materials_ior
materials_iridescence materials_sheen materials_specular materials_transmission materials_unlit
materials_variants materials_volume mesh_quantization node_visibility texture_basisu
texture_transform xmp_json_ld EXT_mesh_gpu_instancing EXT_meshopt_compression EXT_texture_webp"""
REPORTS = {Fate.NEEDS_LIGHT: ["lighting-ignored"], Fate.IGNORED: ["property-ignored"]}
MAP = {"index": 0}


def test_every_ratified_extension_has_a_fate_that_the_manual_states():
    names = {each if each.startswith("EXT") else f"KHR_{each}" for each in RATIFIED.split()}
    assert names <= EXTENSIONS.keys()
    manual = (REPOSITORY / "docs" / "blender.md").read_text("utf-8")
    assert [name for name in EXTENSIONS if f"`{name}`" not in manual] == []


def test_each_extension_opens_and_is_reported_as_its_fate_says():
    for name, (fate, words) in EXTENSIONS.items():
        gltf = wall()
        gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = [name]
        scene = gltf.load()
        assert codes(scene) == REPORTS.get(fate, []), name
        assert all(words in finding.message for finding in scene.findings)


def test_an_unknown_extension_is_reported_even_if_undeclared_and_refused_if_required():
    gltf = wall()
    gltf.json["meshes"][0]["primitives"][0]["extensions"] = {"ACME_fur": {}}
    gltf.json["nodes"][0]["extras"] = {"extensions": {"a maker's note": 1}}
    gltf.json["extensionsUsed"] = ["KHR_audio"]
    (finding,) = gltf.load().findings
    assert finding.code == "property-ignored"
    assert "ACME_fur" in finding.message and "KHR_audio" in finding.message
    assert "note" not in finding.message
    gltf.json["extensionsRequired"] = ["ACME_fur"]
    assert "ACME_fur" in refusal(gltf.glb())


def test_all_that_needs_light_is_one_finding_however_many_meshes_have_it():
    gltf = wall()
    maps = {"metallicRoughnessTexture": MAP, "metallicFactor": 1}
    for _ in range(3):
        material = gltf.add("materials", normalTexture=MAP, pbrMetallicRoughness=maps)
        gltf.place(gltf.primitive(material=material))
        gltf.add("nodes", extensions={"KHR_lights_punctual": {"light": 0}})
    (finding,) = gltf.load().findings
    assert (finding.code, finding.mesh) == ("lighting-ignored", None)
    assert "normal maps, metal and roughness maps, metal, lamps; bake" in finding.message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda g: g.json.update(scenes=[{"nodes": [0]}, {"nodes": [g.place()]}]), "scenes"),
        (lambda g: g.place(g.primitive(targets=[{"COLOR_0": 0}])), "keys of vertex colours"),
        (lambda g: g.place(g.primitive(targets=[{"TEXCOORD_0": 1}])), "keys of UVs"),
        (lambda g: g.add("cameras", orthographic={}), "orthographic"),
    ],
)
def test_what_core_gltf_has_and_a_home_lacks_is_named(change, words):
    change(gltf := wall())
    (finding,) = gltf.load().findings
    assert finding.code == "property-ignored" and words in finding.message


def visible(value):
    return {"KHR_node_visibility": {"visible": value}}


def point_at(gltf, pointer, times, values, interpolation="LINEAR"):
    gltf.clip("Blink", (None, "pointer", np.float32(times), values, interpolation))
    target = gltf.json["animations"][-1]["channels"][0]["target"]
    target["extensions"] = {"KHR_animation_pointer": {"pointer": pointer}}


def test_a_hidden_node_hides_all_below_it_but_hidden_collision_stays_solid():
    gltf = Gltf()
    below = [gltf.place(name="inner", extensions=visible(True)), gltf.place(name="Collision")]
    gltf.place(name="outer", children=below, extensions=visible(False))
    gltf.place(name="shown", extensions=visible(True))
    scene = load(gltf.glb())
    assert [each.name for each in scene.instances] == ["shown"]
    assert [each.name for each in scene.colliders] == ["Collision"]


def test_animated_visibility_shows_and_hides():
    gltf = wall()
    gltf.add("nodes", children=[0], extensions=visible(False))
    pointer = "/nodes/1/extensions/KHR_node_visibility/visible"
    point_at(gltf, pointer, [0, 1, 2], np.uint8([0, 1, 0]), "STEP")
    scene = gltf.load()
    assert not posed(scene, 0.9).any()
    assert posed(scene, 1.1) == pytest.approx(QUAD)
    assert not scene.findings


def test_pointers_move_nodes_turn_textures_and_flash_emission():
    gltf = wall()
    gltf.json["materials"][0]["emissiveFactor"] = [1, 0.5, 0]
    mapping = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform"
    strength = "extensions/KHR_materials_emissive_strength/emissiveStrength"
    point_at(gltf, "/nodes/0/translation", [0, 2], [[0.0, 0, 0], [4, 0, 0]])
    point_at(gltf, f"/materials/0/{mapping}/rotation", [0, 2], [0, 2 * np.pi])
    point_at(gltf, f"/materials/0/{strength}", [0, 1, 2], [0.0, 4, 0], "STEP")
    point_at(gltf, "/materials/0/pbrMetallicRoughness/roughnessFactor", [0, 2], [0.0, 1])
    scene = gltf.load()
    surface, glow = scene.instances
    assert posed(scene, 0.5) == pytest.approx(QUAD + (1, 0, 0))  # noqa: RUF005
    assert uv_matrix(surface, 0.5) @ (1, 0, 1) == pytest.approx([0, -1], abs=0.002)
    assert tint(glow, np.array([0.99, 1.01])) == pytest.approx(
        np.array([[0, 0, 0, 1], [4, 2, 0, 1]])
    )
    (finding,) = scene.findings
    assert finding.code == "channel-ignored" and "roughnessFactor" in finding.message


def spoiled(values):
    values = values.copy()
    values[1, 0] = np.nan
    return values


@pytest.mark.parametrize(
    ("fields", "triangles"),
    [
        ({"attributes": {"TEXCOORD_0": spoiled(QUAD_UV)}}, 2),
        ({"attributes": {"TEXCOORD_0": np.column_stack([QUAD_UV, [9] * 4])}}, 2),
        ({"attributes": {"TEXCOORD_0": QUAD_UV, "COLOR_0": spoiled(np.ones((4, 3)))}}, 2),
        ({"attributes": {"TEXCOORD_0": QUAD_UV}, "positions": spoiled(QUAD)}, 1),
        ({"attributes": {"TEXCOORD_0": QUAD_UV}, "indices": np.uint16([0, 9, 2, 0, 2, 3])}, 1),
    ],
)
def test_a_bad_vertex_costs_at_most_its_triangles(fields, triangles):
    gltf = wall()
    gltf.place(gltf.primitive(material=0, **fields), name="hurt")
    scene = gltf.load()
    mesh = scene.instances[1].mesh
    assert len(mesh.triangles) == triangles
    assert mesh.positions[mesh.triangles[-1]] == pytest.approx(QUAD[[0, 2, 3]])
    assert mesh.uv[mesh.triangles[-1]] == pytest.approx(QUAD_UV[[0, 2, 3]])
    assert np.isfinite(mesh.uv).all() and (mesh.colours is None or (mesh.colours == 1).all())
    assert [(each.code, each.mesh) for each in scene.findings] == [("damaged-vertices", "hurt")]


def test_a_with_file_that_nothing_uses_is_reported(tmp_path):
    unpack(wall().files() | {"chair.glb": wall().glb()}, tmp_path)
    (finding,) = load(tmp_path / "scene.gltf", companions=[tmp_path / "chair.glb"]).findings
    assert finding.code == "with-unused" and "chair.glb" in finding.message


@pytest.mark.parametrize(
    ("home", "other"),
    [
        ("peer-cooked/morph.v205.apk", "peer-cooked/node_trs.v205.apk"),
        ("v79-opa/cabin.apk", "makers/neon_ring.glb"),
        ("asobo/hills.DPC", "asobo/hills.DPC"),
    ],
)
def test_so_it_is_beside_every_other_format(samples, home, other):
    assert "with-unused" in codes(load(samples / home, companions=[samples / other]))
