"""Damage costs only the damaged part, and a small file cannot ask for much work."""

import copy
import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hslview.formats import HslviewError, load
from hslview.formats.reading import limits
from tests.formats.homes import (
    QUAD,
    QUAD_UV,
    Gltf,
    assert_keeps_the_promises,
    codes,
    picture,
    refusal,
    wall,
    zipped,
)


def stating(gltf, **fields):
    primitive = gltf.primitive()
    gltf.json["accessors"][-1] |= fields
    return primitive


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        (lambda g: g.primitive(indices=np.uint16([0, 1, 4])), "vertex 4 of 4"),
        (lambda g: g.primitive(indices=np.int16([0, 1, -1])), "no index"),
        (lambda g: g.primitive(QUAD * np.nan), "not finite"),
        (lambda g: g.primitive(QUAD * 1e30), "not finite"),
        (lambda g: g.primitive(attributes={"TEXCOORD_0": QUAD_UV[:3]}), "3 rows for 4 vertices"),
        (lambda g: stating(g, count=4_000_000_000), "more than its buffer view holds"),
        (lambda g: stating(g, count=4_000_000_000, bufferView=None), "vertices in one mesh"),
        (lambda g: stating(g, byteOffset=-4), "not a whole number"),
        (lambda g: stating(g, bufferView=99), "bufferViews[99] does not exist"),
        (lambda g: g.primitive(targets=[{}] * (limits.MORPH_TARGETS.most + 1)), "morph targets"),
    ],
)
def test_a_damaged_mesh_is_named_and_the_rest_opens(damaged, cause):
    gltf = wall()
    gltf.place(damaged(gltf), name="broken")
    scene = gltf.load()
    assert [instance.name for instance in scene.instances] == ["wall"]
    (finding,) = scene.findings
    assert (finding.code, finding.mesh) == ("damaged-asset", "broken")
    assert cause in finding.message


def test_a_damaged_node_takes_only_what_is_below_it():
    gltf = wall()
    gltf.add("nodes", translation=[0, float("nan"), 0], children=[gltf.place(name="below")])
    scene = gltf.load()
    assert [instance.name for instance in scene.instances] == ["wall"]
    assert "nodes[2].translation" in scene.findings[0].message


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([1, 0], "run backwards"),
        ([0, np.inf], "not finite"),
        ([0, 1, 2], "2 values for 3 keys"),
        (np.arange(limits.TRACK_KEYS.most + 1), "keys in one track"),
    ],
)
def test_a_damaged_channel_leaves_its_node_still(times, cause):
    gltf = wall()
    gltf.clip("slide", (0, "translation", times, [[0, 0, 0], [1, 0, 0]]))
    scene = load(gltf.glb())
    assert not scene.clips
    assert cause in scene.findings[0].message


def test_a_skin_with_too_many_joints_leaves_its_mesh_unskinned():
    gltf = wall()
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", joints=[0] * (limits.JOINTS.most + 1))
    assert "joints in one skin" in gltf.load().findings[0].message


def test_an_oversized_texture_is_left_out():
    size = struct.pack("<II", 60_000, 60_000)
    ktx = b"\xabKTX 11\xbb\r\n\x1a\n" + struct.pack("<6I", 0x04030201, 0, 1, 0, 0x93B7, 0x1908)
    scene = wall("sky.ktx", ktx + size + struct.pack("<5I", 0, 0, 1, 1, 0)).load()
    assert not scene.textures
    assert "sky.ktx: texels along one side" in scene.findings[0].message


def test_a_required_extension_that_is_not_read_is_refused_by_name():
    gltf, name = wall(), "ACME_secret_compression"
    gltf.json["extensionsRequired"] = ["KHR_materials_unlit", name]
    assert name in refusal(gltf.glb())


@pytest.mark.parametrize("children", [[[1]], [[2], [1]]])
def test_a_cycle_of_nodes_is_refused(children):
    gltf = wall()
    for below in children:
        gltf.add("nodes", children=below)
    assert "cycle" in refusal(gltf.glb())


def test_a_cycle_below_a_root_is_refused():
    gltf = wall()
    for below in ([2], [3], [2]):
        gltf.add("nodes", children=below)
    assert "cycle" in refusal(gltf.glb())


def test_nodes_with_two_parents_do_not_multiply():
    gltf = Gltf()
    for level in range(40):
        for _ in range(2):
            gltf.add("nodes", children=[2 * level + 2, 2 * level + 3])
    gltf.place()
    gltf.place()
    scene = gltf.load()
    assert len(scene.instances) == 2
    assert set(codes(scene)) == {"second-parent"}


def chain(length, **node):
    gltf = Gltf()
    for number in range(length - 1):
        gltf.add("nodes", children=[number + 1], **node)
    gltf.place()
    return gltf.glb()


def test_nodes_go_as_deep_as_the_limit_and_no_deeper():
    assert load(chain(limits.NODE_DEPTH.most)).instances
    assert "levels of nodes" in refusal(chain(limits.NODE_DEPTH.most + 1))


def test_scales_that_would_overflow_are_refused():
    assert "scaled past" in refusal(chain(60, scale=[1e6] * 3))


def test_too_many_nodes_are_refused():
    nodes = b",".join([b"{}"] * (limits.NODES.most + 1))
    assert "nodes: 500,001" in refusal(b'{"scenes": [], "nodes": [' + nodes + b"]}")


def test_too_many_draws_are_refused():
    gltf = Gltf()
    gltf.add("meshes", primitives=[gltf.primitive()] * 500)
    gltf.json["nodes"] = [{"mesh": 0}] * 500
    assert "placed meshes" in refusal(gltf.glb())


@pytest.mark.parametrize(
    ("copies", "cause"), [(200, "triangles as drawn"), (40, "vertices as drawn")]
)
def test_too_much_geometry_is_refused(copies, cause):
    gltf = Gltf()
    zeros = gltf.add("accessors", count=3_000_000, type="VEC3", componentType=5126)
    gltf.add("meshes", primitives=[{"attributes": {"POSITION": zeros}}])
    gltf.json["nodes"] = [{"mesh": 0}] * copies
    assert cause in refusal(gltf.glb())


def test_morph_targets_with_no_bytes_behind_them_cannot_fill_the_memory():
    gltf = Gltf()
    gltf.place(gltf.primitive(np.zeros((300_000, 3)), None, targets=[{}] * 1000))
    assert "numbers read from" in refusal(gltf.glb())


def test_many_large_pictures_are_refused_together():
    file = io.BytesIO()
    Image.new("1", (8192, 8192)).save(file, "PNG")
    gltf = Gltf()
    for number in range(60):
        slot = gltf.texture(f"{number}.png", file.getvalue())
        gltf.place(gltf.primitive(material=gltf.add("materials", emissiveTexture=slot)))
    assert "texels in all textures" in refusal(zipped(gltf.files()))


def test_json_nested_without_end_is_refused():
    assert "nested too deeply" in refusal(b'{"scenes": [], "nodes": ' + b"[" * 200_000)


def everything():
    gltf = wall()
    gltf.json["images"] = [{"bufferView": gltf.view(picture())}]
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", wrapS=33071)
    gltf.json["materials"][0] |= {
        "alphaMode": "MASK",
        "alphaCutoff": 0.4,
        "emissiveFactor": [0, 1, 0],
    }
    joint = gltf.add("nodes", camera=gltf.add("cameras", perspective={"yfov": 1}), scale=[1, 2, 1])
    skin = gltf.add("skins", joints=[joint], inverseBindMatrices=gltf.accessor([np.eye(4)]))
    attributes = {
        "JOINTS_0": np.zeros((4, 4), np.uint8),
        "WEIGHTS_0": np.eye(4),
        "COLOR_0": np.eye(4),
    }
    primitive = gltf.primitive(
        attributes=attributes, targets=[{"POSITION": gltf.accessor(QUAD)}], mode=5
    )
    indices = {"bufferView": gltf.view(bytes([1])), "componentType": 5121}
    gltf.json["accessors"][1]["sparse"] = {
        "count": 1,
        "indices": indices,
        "values": {"bufferView": 1},
    }
    node = gltf.place(
        primitive, skin=skin, children=[joint], weights=[1], matrix=np.eye(4).ravel().tolist()
    )
    gltf.clip(
        "all",
        (joint, "rotation", [0, 1], np.eye(4)[2:]),
        (node, "weights", [0, 1], [0] * 6, "CUBICSPLINE"),
    )
    gltf.json["scene"] = gltf.add("scenes", nodes=[0, node])
    return gltf


def places_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places_in(value[key], (*path, key))


EVERYTHING = everything()
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    5,
    0.5,
    1e9,
    10**400,
    float("nan"),
    "",
    "\ud800",
    [],
    [[]],
    {},
    {"a": 1},
]


def with_changes(changes):
    gltf = copy.deepcopy(EVERYTHING)
    for path, value in sorted(changes, key=lambda change: -len(change[0])):
        holder = gltf.json
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
    return gltf.glb()


def test_the_file_to_be_damaged_is_sound():
    assert not load(with_changes([])).findings


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from(list(places_in(EVERYTHING.json))), st.sampled_from(ODD_VALUES)),
        min_size=1,
        max_size=3,
    )
)
def test_any_value_anywhere_gives_a_sound_scene_or_a_refusal(changes):
    try:
        scene = load(with_changes(changes))
    except HslviewError:
        return
    assert_keeps_the_promises(scene)
