"""What the game's executable says of fields, billboards, cameras and hidden things."""

import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hslview.formats import load
from hslview.formats.asobo.classes import CLASSES
from hslview.formats.geometry.pose import Poser
from tests.formats.asobo.builder import codes, drawn, stored

QUARTER_TURN = [(0, 0, -2, 0), (0, 2, 0, 0), (2, 0, 0, 0), (0, 0, 0, 1)]  # about Y; scale 2
NO_KEYS = bytes(6)


def printed(kind, link_header, body):
    return json.loads(load(stored(kind, "it", link_header, body)).attachments[0].read())["body"]


def test_an_emitters_fields_are_at_their_offsets():
    start = struct.pack("<Hh17fI", 50, -3, *range(1, 18), 0x41)
    curves = NO_KEYS * 3 + struct.pack("<HI2f", 1, 1, 0.5, 9) + NO_KEYS * 3
    body = struct.pack("<I", 1) + start + curves + bytes(4 + 10)
    (emitter,) = printed("Particles_Z", bytes(98), body)["emitters"]
    expected = {"maximum": 50, "births_per_second": -3, "duration": 1, "speed": 2, "spin": 3}
    expected |= {"shape_a": 4, "shape_b_range": 7, "life": 9, "width": 10, "height": 11}
    expected |= {"sway_amplitude": 12, "gravity": 15, "friction": 17, "flags": 0x41}
    assert expected.items() <= emitter.items()
    assert not {"cloud_type", "size", "offset"} & set(emitter)
    assert emitter["parameters"] == list(range(7, 18))
    height = {"mode": 1, "keys": [{"time": 0.5, "value": 9}]}
    assert emitter["curves"]["height"] == emitter["curves"]["d"] == height


def test_a_cut_scenes_keys_count_frames_and_its_bindings_are_decoded():
    keys = struct.pack("<HIhH9f", 1, 1, 90, 0x80, *range(9))
    node = bytes(6 + 4) + NO_KEYS + keys + bytes(4)
    binding, placed = struct.pack("<3IiB2I", 0, 0xAB, 0, -1, 0, 0, 0), struct.pack("<6I", *range(6))
    one = struct.pack("<I", 1)
    body = bytes(4) + one + node + bytes(12) + one + binding + one + placed + bytes(12)
    scene = printed("Rtc_Z", bytes(4), body)
    (key,) = scene["nodes"][0]["translation"]["keys"]
    assert (key["frame"], key["flags"], key["time"], key["value"]) == (90, 0x80, 1.5, [0, 1, 2])
    assert {"name": "000000AB", "parent": -1}.items() <= scene["binding_fields"][0].items()
    assert scene["object_fields"][0]["model"] == "00000003"
    assert (scene["bindings"], scene["objects"]) == ([binding.hex()], [placed.hex()])


def test_a_camera_without_a_target_looks_along_its_plus_z(file, tmp_path):
    file.node("eye", file.add("Camera_Z", "camera", field_of_view=np.pi / 2), world=QUARTER_TURN)
    (view,) = file.load(tmp_path).viewpoints
    assert_allclose(view.focal_point, (2, 0, 0))
    assert view.view_angle == pytest.approx(73.74, abs=0.01)


@pytest.mark.parametrize(("flags", "has_words"), [(0, False), (2, True), (2, False)])
def test_a_billboard_takes_its_nodes_scale_but_not_its_rotation(file, tmp_path, flags, has_words):
    form = CLASSES["RotShape_Z"]
    if not has_words:
        fields = {name: each for name, each in form.body.fields.items() if name != "pivot_words"}
        form = form._replace(body=type(form.body)(**fields))
    shape = {"pivots": [(5, 0, 0)], "corners": [(-1, 3, 0), (1, 0, 0)], "uvs": [(0.3, 0.3)] * 4}
    shape |= {"material_indices": [0], "materials": [file.material("leaves")]}
    file.add("RotShape_Z", "tree", {"object_flags": flags}, form=form, **shape)
    file.node("turned", "tree", world=QUARTER_TURN)
    scene = file.load(tmp_path)
    (tree,) = scene.instances
    corners = [(-2, 6, -10), (2, 6, -10), (2, 0, -10), (-2, 0, -10)]
    assert_allclose(Poser(scene).vertices(tree, 0), corners, atol=1e-5)
    assert tree.mesh.uv.tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("FITTOGROUND\r\nGROUNDNORMAL", ["top", "child", "grandchild"]),
        ("DEFAULTHIDE", ["top", "child", "grandchild"]),
        ("CONDITION_OBJECT SONS", ["top", "child", "grandchild"]),
        ('[Condition_Object "gate"];DefaultHide', ["child", "grandchild"]),
        ("DEFAULTHIDE\r\nCONDITION_OBJECT SONS", []),
        ("CONDITION_OBJECT SONS DEFAULTHIDE", []),
    ],
)
def test_a_script_can_hide_a_node_and_those_below(file, tmp_path, script, shown):
    file.node("top", file.mesh("mesh"), user_define=file.add("UserDefine_Z", "text", text=script))
    file.node("grandchild", "mesh", file.node("child", "mesh", "top"))
    scene = file.load(tmp_path)
    assert (drawn(scene), codes(scene)) == (shown, ["asobo-not-shown"] * (len(shown) < 3))


def test_a_surface_with_a_hidden_material_is_a_collider(file, tmp_path):
    unseen = file.add("MaterialAnim_Z", "still", material=file.material("wall", render_flags=0x80))
    patches = [{"material_animation": unseen}, {}]
    file.add("Surface_Z", "COLL", points=[(1, 2, 3)], edges=[(0, 0, 0, 0)], patches=patches)
    file.node("cliff", "COLL", world=QUARTER_TURN)
    scene = file.load(tmp_path)
    (collider,) = scene.colliders
    assert scene.triangle_count == len(collider.mesh.triangles) == 128
    assert_allclose(collider.matrix.T, QUARTER_TURN)
    assert "collision only" in scene.findings[0].message
