import base64
import json
import math

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Sampler, Wrap
from hslview.formats.scene import ROOT
from tests.formats.homes import (
    QUAD,
    QUAD_UV,
    Gltf,
    apk,
    assert_is_the_wall,
    codes,
    picture,
    posed,
    refusal,
    scene_zip,
    wall,
    zipped,
)

QUARTER_TURN = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]  # about Y


def approx(expected):
    return pytest.approx(np.asarray(expected), abs=1e-5)


def test_children_listed_before_their_parents_are_placed_by_them():
    gltf = Gltf()
    gltf.place(translation=[1, 0, 0])
    gltf.add("nodes", children=[0], matrix=[0, 0, -2, 0, 0, 2, 0, 0, 2, 0, 0, 0, 0, 5, 0, 1])
    assert posed(gltf.load())[1] == approx([-6, 5, -4])


def test_only_the_default_scene_is_drawn():
    gltf = Gltf()
    for name in ("first", "second"):
        gltf.add("scenes", nodes=[gltf.place(name=name)])
    gltf.json["scene"] = 1
    assert [instance.name for instance in gltf.load().instances] == ["second"]


def test_nodes_share_their_mesh_and_are_named_by_node_then_mesh():
    gltf = Gltf()
    gltf.place(name="left")
    gltf.add("nodes", mesh=0)
    gltf.json["meshes"][0]["name"] = "chair"
    left, right = gltf.load().instances
    assert (left.name, right.name) == ("left", "chair")
    assert left.mesh is right.mesh


def test_gpu_instancing_places_a_copy_for_each_row():
    gltf = Gltf()
    rows = {"attributes": {"TRANSLATION": gltf.accessor([[0, 0, 0], [5, 0, 0]])}}
    gltf.place(scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": rows})
    assert posed(gltf.load(), instance=1) == approx(2 * (QUAD + np.array([5, 0, 0])))


@pytest.mark.parametrize(("parent", "mirrored"), [([1, 1, 1], True), ([1, -1, 1], False)])
def test_an_odd_number_of_mirrors_reverses_the_winding(parent, mirrored):
    gltf = Gltf()
    gltf.add("nodes", scale=parent, children=[1])
    gltf.place(scale=[-1, 1, 1])
    assert gltf.load().instances[0].mirrored is mirrored


def test_a_flipbook_card_is_mirrored_by_the_scale_at_which_it_shows():
    gltf = Gltf()
    gltf.clip(
        "show", (gltf.place(), "scale", [0, 1, 2], [[0, 0, 0], [-1, 1, 1], [0, 0, 0]], "STEP")
    )
    assert gltf.load().instances[0].mirrored


@pytest.mark.parametrize(
    ("mode", "triangles"), [(5, [[0, 1, 2], [1, 3, 2]]), (6, [[0, 1, 2], [0, 2, 3]])]
)
def test_strips_and_fans_become_triangles_that_wind_one_way(mode, triangles):
    gltf = Gltf()
    gltf.place(gltf.primitive(indices=None, mode=mode))
    assert gltf.load().instances[0].mesh.triangles.tolist() == triangles


def test_primitives_that_share_a_vertex_buffer_hold_only_their_own_vertices():
    gltf = Gltf()
    points = np.random.default_rng(0).random((5000, 3), np.float32)
    attributes = {"POSITION": gltf.accessor(points)}
    corners = np.array([[10, 11, 12], [25, 20, 22], [4999, 0, 2500]], np.uint16)
    for three in corners:
        gltf.place({"attributes": attributes, "indices": gltf.accessor(three)})
    for instance, three in zip(gltf.load().instances, corners, strict=True):
        assert len(instance.mesh.positions) == 3
        assert instance.mesh.positions[instance.mesh.triangles[0]] == approx(points[three])


def test_quantised_attributes_are_read_by_their_normalized_flag():
    gltf = Gltf()
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    attributes = {
        "TEXCOORD_0": (QUAD_UV * -128).astype(np.int8),
        "COLOR_0": np.full((4, 3), 51, np.uint8),
    }
    primitive = gltf.primitive(QUAD.astype(np.int16), attributes=attributes)
    gltf.json["accessors"][primitive["attributes"]["TEXCOORD_0"]]["normalized"] = True
    gltf.place(primitive)
    mesh = gltf.load().instances[0].mesh
    assert mesh.positions == approx(QUAD)
    assert mesh.uv == approx(-QUAD_UV)
    assert mesh.colours[0] == approx([0.2, 0.2, 0.2, 1])


def test_a_stride_on_the_accessor_is_honoured():
    gltf = Gltf()
    gltf.place(gltf.primitive(np.column_stack([QUAD, np.ones(4)])))
    gltf.json["accessors"][1] |= {"type": "VEC3", "byteStride": 16}
    assert posed(gltf.load()) == approx(QUAD)


def test_a_sparse_accessor_without_a_view_starts_from_zeros():
    gltf = Gltf()
    gltf.place()
    positions = gltf.json["accessors"][1]
    indices = {"bufferView": gltf.view(bytes([1, 3])), "componentType": 5121}
    positions["sparse"] = {
        "count": 2,
        "indices": indices,
        "values": {"bufferView": positions.pop("bufferView")},
    }
    assert posed(gltf.load()) == approx([[0, 0, 0], QUAD[0], [0, 0, 0], QUAD[1]])


def test_images_and_buffers_can_be_embedded():
    gltf = wall()
    gltf.json["images"] = [{"bufferView": gltf.view(picture())}]
    assert_is_the_wall(load(gltf.glb()))
    gltf.json["images"] = [{"uri": "data:image/png;base64," + base64.b64encode(picture()).decode()}]
    assert_is_the_wall(load(gltf.text("data:;base64," + base64.b64encode(gltf.buffer).decode())))


def material_of(**fields):
    gltf = Gltf()
    gltf.texture("base.png")
    gltf.texture("glow.png")
    attributes = {"TEXCOORD_0": QUAD_UV, "TEXCOORD_1": QUAD_UV / 2}
    gltf.place(gltf.primitive(attributes=attributes, material=gltf.add("materials", **fields)))
    scene = gltf.load()
    return scene.instances[0].material, scene


def pbr(colour, **fields):
    return {"pbrMetallicRoughness": {"baseColorFactor": colour, **fields}}


GLOW = {"emissiveTexture": {"index": 1, "texCoord": 1}, "emissiveFactor": [1, 0.5, 1]}


@pytest.mark.parametrize(
    ("fields", "colour", "texture"),
    [
        (pbr([0, 0, 0, 0.25]) | GLOW | {"alphaMode": "BLEND"}, [1, 0.5, 1, 0.25], "glow.png"),
        (pbr([0.8, 0.8, 0.8, 1]) | GLOW, [1, 0.5, 1, 1], "glow.png"),
        (pbr([0, 0, 0, 1], baseColorTexture={"index": 0}) | GLOW, [1, 0.5, 1, 1], "glow.png"),
        (pbr([0, 0, 0, 1]) | {"emissiveTexture": {"index": 1}}, [1, 1, 1, 1], "glow.png"),
        (pbr([0, 0, 0, 1]) | {"emissiveFactor": [0, 1, 0]}, [0, 1, 0, 1], None),
        (pbr([1, 0, 0, 0.5]) | {"emissiveFactor": [0, 1, 0]}, [1, 1, 0, 1], None),
        (pbr([0, 0, 0, 1], baseColorTexture={"index": 0}), [0, 0, 0, 1], "base.png"),
    ],
)
def test_emission_over_a_plain_or_black_base_needs_no_second_texture(fields, colour, texture):
    material, scene = material_of(**fields)
    assert material.colour == approx(colour)
    assert (material.texture and material.texture.name) == texture
    assert not scene.findings


def test_the_mesh_gets_the_uv_set_of_the_texture_that_is_shown():
    assert material_of(**GLOW)[1].instances[0].mesh.uv == approx(QUAD_UV / 2)
    assert codes(material_of(emissiveTexture={"index": 1, "texCoord": 2})[1]) == ["missing-uv"]


def test_a_texture_transform_scales_then_turns_then_shifts():
    transform = {"offset": [5, 7], "rotation": math.pi / 2, "scale": [2, 3]}
    slot = {"index": 0, "extensions": {"KHR_texture_transform": transform}}
    material, _ = material_of(**pbr([1, 1, 1, 1], baseColorTexture=slot))
    assert material.uv_transform @ (1, 1, 1) == approx([5 + 3, 7 - 2])


def test_alpha_modes_and_sidedness_set_the_render_state():
    mask, _ = material_of(alphaMode="MASK", alphaCutoff=0.9, doubleSided=True)
    blend, _ = material_of(alphaMode="Blend ", **pbr([1, 1, 1, 0.5]))
    assert codes(material_of(alphaMode="GLASS")[1]) == ["damaged-asset"]
    assert (mask.alpha_cutoff, mask.state.cull, mask.state.depth_write) == (0.9, False, True)
    assert (blend.alpha_mode, blend.state.cull, blend.state.depth_write) == ("blend", True, False)


def test_samplers_give_wrap_and_filter():
    gltf = wall()
    gltf.json["textures"][0]["sampler"] = gltf.add(
        "samplers", wrapS=33071, wrapT=33648, magFilter=9728
    )
    expected = Sampler(wrap_u=Wrap.CLAMP, wrap_v=Wrap.MIRROR, nearest=True)
    assert gltf.load().instances[0].material.sampler == expected


def test_each_clip_loops_on_its_own_last_key_and_short_channels_hold():
    gltf = Gltf()
    nodes = [gltf.place() for _ in range(3)]
    rise = [[0, 0, 0], [0, 1, 0]]
    gltf.clip(
        "long", (nodes[0], "translation", [0, 1], rise), (nodes[1], "translation", [0, 4], rise)
    )
    gltf.clip("short", (nodes[2], "translation", [0, 1], rise))
    assert [posed(gltf.load(), 6.5, n)[0, 1] for n in nodes] == approx([1, 0.625, 0.5])


def test_linear_rotation_turns_evenly_along_the_short_arc():
    gltf = Gltf()
    gltf.clip("turn", (gltf.place(), "rotation", [0, 1], [[0, 0, 0, 2], -np.array(QUARTER_TURN)]))
    scene = gltf.load()
    turned = Poser(scene).rig([0]).worlds(0.25)[0]
    assert math.degrees(math.atan2(turned[0, 2], turned[0, 0])) == approx(22.5)


def test_cubic_keys_are_in_tangent_value_out_tangent():
    gltf = Gltf()
    heights = [99, 0, 4, -2, 1, 99]
    gltf.clip(
        "hop", (gltf.place(), "translation", [0, 2], [[0, y, 0] for y in heights], "CUBICSPLINE")
    )
    assert posed(gltf.load(), 1)[0, 1] == approx(0.5 + 2 * (4 + 2) / 8)


def test_a_channel_on_a_matrix_node_keeps_the_rest_of_the_matrix():
    gltf = Gltf()
    node = gltf.place(matrix=np.diag([2.0, 2, 2, 1]).ravel().tolist())
    gltf.clip("rise", (node, "translation", [0, 2], [[0, 0, 0], [0, 2, 0]]))
    assert posed(gltf.load(), 1) == approx(2 * QUAD + (0, 1, 0))


def morphing():
    gltf = Gltf()
    targets = [{"POSITION": gltf.accessor(np.tile(offset, (4, 1)))} for offset in np.eye(3)[:2]]
    gltf.place(gltf.primitive(targets=targets))
    gltf.json["meshes"][0]["weights"] = [0.5, 0.25]
    return gltf


def test_morph_weights_come_from_the_clip_else_the_node_else_the_mesh():
    gltf = morphing()
    assert posed(gltf.load(), 9)[0] - QUAD[0] == approx([0.5, 0.25, 0])
    gltf.json["nodes"][0]["weights"] = [0, 1]
    assert posed(gltf.load(), 9)[0] - QUAD[0] == approx([0, 1, 0])
    gltf.clip("bulge", (0, "weights", [0, 4], [0, 0, 4, 8]))
    assert posed(gltf.load(), 9)[0] - QUAD[0] == approx([1, 2, 0])


def test_one_clip_can_be_played_alone():
    gltf = morphing()
    for name, size in (("walk", 2), ("run", 8)):
        slide = (0, "translation", [0, 2], [[0, 0, 0], [0, 0, size]])
        gltf.clip(name, slide, (0, "weights", [0, 2], [0, 0, size, 0]))
    assert codes(gltf.load()) == ["clips-overlap"]
    assert posed(gltf.load(), 1)[0] - QUAD[0] == approx([4, 0, 4])
    assert posed(gltf.load(clip="walk"), 1)[0] - QUAD[0] == approx([1, 0, 1])
    assert refusal(gltf.glb(), clip="fly").endswith("walk, run")


def test_the_chosen_clips_play_and_the_stilled_ones_are_named():
    gltf = morphing()
    for name in ("smile", "frown"):
        gltf.clip(name, (0, "weights", [0, 2], [0, 0, 1, 0]))
    gltf.clip("spin", (0, "rotation", [0, 1], [[0, 0, 0, 1], QUARTER_TURN]))
    assert codes(gltf.load()) == ["clips-overlap"]
    assert codes(gltf.load(clip=["smile", "frown", "spin"])) == ["clips-overlap"]
    scene = gltf.load(clip=["smile", "spin"])
    assert [clip.playing for clip in scene.clips] == [True, False, True]
    assert codes(scene) == ["clips-stilled"]
    assert [clip.playing for clip in gltf.load(clip="s*").clips] == [True, False, True]
    assert "stills frown, spin;" in gltf.load(clip="smile").findings[0].message


@pytest.mark.parametrize(("start", "said"), [(1 / 24, "1/24"), (1 / 60, "1/60"), (0, ""), (1, "")])
def test_clips_keyed_from_frame_one_are_reported_once(start, said):
    gltf = Gltf()
    for name in ("fan", "cat"):
        gltf.clip(name, (gltf.place(), "translation", [start, 2], [[0, 0, 0], [0, 1, 0]]))
    messages = [finding.message for finding in gltf.load().findings]
    assert [said in each and "fan, cat" in each for each in messages] == [True] * bool(said)


def skinned(weights, joints=(0, 1, 0, 0), **more):
    """Joint 0 lies 1 m along X and joint 1 lies 1 m up. The mesh's own node lies 50 m away."""
    gltf = Gltf()
    gltf.add("skins", joints=[gltf.add("nodes", translation=t) for t in ([1, 0, 0], [0, 1, 0])])
    attributes = {"JOINTS_0": np.tile(np.uint8(joints), (4, 1)), "WEIGHTS_0": weights, **more}
    gltf.place(gltf.primitive(attributes=attributes), name="whale", skin=0, translation=[0, 0, 50])
    return gltf


@pytest.mark.parametrize("row", [np.float32([0.9, 0.3, 0, 0]), np.uint8([192, 64, 0, 0])])
def test_weights_are_normalised_and_the_mesh_node_is_ignored(row):
    scene = skinned(np.tile(row, (4, 1)), joints=(0, 1, 200, 200)).load()
    assert scene.instances[0].node == ROOT
    assert posed(scene) == approx(QUAD + np.array([0.75, 0.25, 0]))


def test_unweighted_vertices_stay_in_place_and_are_reported():
    scene = skinned([[1, 0, 0, 0]] * 3 + [[0, 0, 0, 0]]).load()
    assert posed(scene) - QUAD == approx([[1, 0, 0]] * 3 + [[0, 0, 0]])
    assert [(f.code, f.mesh) for f in scene.findings] == [("unweighted-vertices", "whale")]


def test_a_mesh_with_no_weight_at_all_is_static_on_its_node():
    scene = skinned(np.zeros((4, 4))).load()
    assert scene.instances[0].skin is None
    assert posed(scene) == approx(QUAD + np.array([0, 0, 50]))


def test_weights_on_a_node_without_a_skin_are_reported():
    gltf = skinned([[1, 0, 0, 0]] * 4)
    del gltf.json["nodes"][2]["skin"]
    assert codes(gltf.load()) == ["weights-without-skin"]


def test_of_eight_weights_the_largest_four_are_kept():
    more = {"JOINTS_1": np.ones((4, 4), np.uint8), "WEIGHTS_1": [[0.35, 0, 0, 0]] * 4}
    scene = skinned([[0.2, 0.2, 0.2, 0.05]] * 4, joints=(0, 0, 0, 0), **more).load()
    assert posed(scene)[0] - QUAD[0] == approx([0.6 / 0.95, 0.35 / 0.95, 0])
    assert codes(scene) == ["extra-weights"]


def test_a_skin_is_mirrored_by_its_joints():
    gltf = skinned([[1, 0, 0, 0]] * 4)
    gltf.json["nodes"][0]["scale"] = [-1, 1, 1]
    assert gltf.load().instances[0].mirrored


def test_cameras_become_viewpoints():
    gltf = wall()
    camera = gltf.add("cameras", type="perspective", perspective={"yfov": math.radians(40)})
    gltf.add("nodes", name="door", camera=camera, translation=[1, 2, 3], rotation=QUARTER_TURN)
    (viewpoint,) = gltf.load().viewpoints
    assert (viewpoint.name, viewpoint.view_angle) == ("door", approx(40))
    assert np.array([viewpoint.position, viewpoint.focal_point]) == approx([[1, 2, 3], [0, 2, 3]])


def test_a_home_is_entered_and_a_model_is_not():
    room = Gltf()
    room.place(room.primitive([[-4, 0, 4], [4, 0, 4], [4, 0, -4], [-4, 0, -4]]))
    files = wall().files()
    homes = [load(apk(files)), load(scene_zip(files)), room.load()]
    homes.append(load(room.glb()))
    models = [load(zipped(files))]
    room.json["nodes"][0]["translation"] = [0, -1, 0]  # no floor to stand on
    models.append(room.load())
    assert all(scene.spawn is not None for scene in homes)
    assert all(scene.spawn is None for scene in models)
    assert all(scene.needs_porting for scene in homes + models)


def test_sound_and_seats_reach_the_scene_but_a_donors_portal_does_not():
    markup = [
        {"Locator": {"type": "portal", "position": [9, 0, 9]}},
        {
            "Locator": {
                "type": "hotspot",
                "name": "Sofa_L",
                "position": [1, 0.4, 2],
                "rotation": [0, 90, 0],
            }
        },
        {"Locator": {"type": "mirror", "name": "wall", "position": [0, 0, 0]}},
    ]
    inner = scene_zip(wall().files(), **{"click.wav": b"RIFF", "_BACKGROUND_LOOP.ogg": b"OggS"})
    scene = load(zipped({"assets/scene.zip": inner, "assets/markup.json": json.dumps(markup)}))
    (seat,) = scene.seats
    assert [*seat.position, seat.yaw] == approx([1, 0.4, 2, math.pi / 2])
    assert scene.spawn.position == approx([0, 0, 0])
    assert [sound.data for sound in scene.sounds] == [b"OggS"]
    assert codes(scene) == ["donor-markup"]
