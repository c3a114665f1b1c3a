import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hslview.formats import HslviewError, load
from hslview.formats.codecs.images import from_pixels
from hslview.formats.geometry.pose import tint, uv_matrix
from hslview.formats.scene import Mesh, Node
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v79.opa import writer
from hslview.formats.v79.opa.container import Reference, string_record
from hslview.formats.v79.opa.material_text import MaterialText, read_material
from hslview.formats.v79.opa.records import JointClip, MeshPlacement, Model, SkinnedModel
from tests.formats.homes import (
    ORANGE,
    QUAD,
    QUAD_INDICES,
    QUAD_UV,
    assert_is_the_wall,
    assert_keeps_the_promises,
    codes,
    posed,
    refusal,
    unpack,
    zipped,
)

MESH = Mesh(positions=QUAD, triangles=QUAD_INDICES.reshape(2, 3), uv=QUAD_UV)
PAINT = [Reference("home/home.fbx.Paint.mat.asset")]
CACHE = "cache/android/home/"
MODEL, TRACKS = CACHE + "home.fbx.opa", CACHE + "home.fbx.sanim.opa"
MATERIAL, TEXTURE = "content/home/home.fbx.paint.mat.txt", CACHE + "wall.png.opa"


def approx(expected):
    return pytest.approx(np.asarray(expected), abs=1e-4)


def model(name="wall", mesh=MESH, **fields):
    meshes = [writer.stored_mesh([(mesh, 0)])]
    return replace(
        Model(
            nodes=[Node(name=name)],
            materials=PAINT,
            meshes=meshes,
            placements=[MeshPlacement(0, 0)],
        ),
        **fields,
    )


def texture(pixels):
    return writer.write_texture(from_pixels("", np.asarray(pixels)))


def material(*flags, **uniforms):
    slots = {"diffuse": Reference(id=2**64 - 1)}
    return writer.write_material(MaterialText(flags=set(flags), uniforms=uniforms, textures=slots))


FILES = {
    MODEL: writer.write_model(model()),
    MATERIAL: material(),
    TEXTURE: texture(np.full((8, 8, 4), ORANGE, np.uint8)),
    "content/home/wall.png.asset": writer.write_asset(2**64 - 1),
}


def home(changes=()):
    files = {name: data for name, data in (FILES | dict(changes)).items() if data is not None}
    return zipped({"assets/scene.zip": zipped(files)})


def rising(heights):
    return np.outer(heights, [0, 1, 0])


def skin_files(version=0x409):
    """A quad whose lower edge is on a joint that rises 1 m a frame."""
    mesh = replace(MESH, joints=np.repeat([0, 0, 1, 1], 4).reshape(4, 4), weights=np.eye(4) / 2)
    binds = np.tile(np.eye(4), (2, 1, 1))
    skin = SkinnedModel(
        materials=PAINT,
        mesh=writer.stored_mesh([(mesh, 0)]),
        joints=["a:b", "top"],
        inverse_binds=binds,
    )
    matrices = np.tile(np.eye(4), (3, 2, 1, 1))
    matrices[:, 1, 1, 3] = (0, 1, 2)
    joints = [Node(name="top"), Node(name="a:b", parent=0, translation=np.array([7, 0, 0]))]
    return {
        CACHE + "home.fbx.Flag.skin.opa": writer.write_skinned_model(skin, version),
        CACHE + "rig.skel.opa": writer.write_skeleton(joints, version),
        CACHE + "rig.anim.opa": writer.write_joint_clip(
            JointClip(joints=["top", "a:b"], matrices=matrices), version
        ),
    }


@pytest.mark.parametrize("version", range(0x403, 0x40A))
def test_every_version_opens_and_moves(version):
    tracks = writer.write_tracks({"wall": {"Translation": rising([0, 2, 4])}}, version)
    scene = load(
        home({MODEL: writer.write_model(model(), version), TRACKS: tracks} | skin_files(version))
    )
    assert posed(scene, 0.5 / 30) - QUAD == approx(rising([1] * 4))
    assert posed(scene, 0.5 / 30, instance=1) - QUAD == approx(rising([0.5, 0.5, 0, 0]))
    assert (scene.format, scene.instances[1].name, scene.findings) == ("v79-opa", "Flag", [])


def test_a_newer_version_is_tried_and_reported():
    assert_is_the_wall(load(home({MODEL: writer.write_model(model(), 0x40A)})), ["newer-opa"])


def test_the_header_may_hold_anything_and_bytes_may_follow():
    data = b"OPAA" + b"\xff" * 44 + FILES[MODEL][48:] + b"\xff" * 9
    assert_is_the_wall(load(home({MODEL: data})))


def test_the_second_word_is_found_by_looking_and_not_by_version():
    data = writer.write_model(model(), 0x407)
    assert_is_the_wall(load(home({MODEL: data[:52] + struct.pack("<I", 1) + data[52:]})))


def test_an_unknown_index_type_gets_its_width_from_its_size():
    wide = model()
    wide.meshes[0].indices = wide.meshes[0].indices.astype("<u4")
    assert_is_the_wall(load(home({MODEL: writer.write_model(wide)})))


def test_without_an_instance_list_mesh_i_is_on_node_i():
    assert_is_the_wall(load(home({MODEL: writer.write_model(model(placements=[]))[:-4]})))


@pytest.mark.parametrize("prefix", ["", "My Home/"])
def test_an_unpacked_home_and_a_lone_model_in_it_open(prefix, tmp_path):
    unpack({prefix + name: data for name, data in FILES.items()}, tmp_path)
    assert_is_the_wall(load(tmp_path))
    assert_is_the_wall(load(tmp_path / prefix / MODEL))


def test_a_lone_file_opens_by_its_bytes():
    scene = load(FILES[MODEL], name="x")
    assert (codes(scene), scene.spawn) == (["no-material-text"], None)
    assert not scene.instances[0].material.state.cull
    assert posed(load(skin_files()[CACHE + "home.fbx.Flag.skin.opa"])) == approx(QUAD)
    assert load(FILES[TEXTURE]).textures[0].width == 8
    assert "holds no mesh" in refusal(skin_files()[CACHE + "rig.skel.opa"])


def test_entries_may_have_backslashes_and_any_case():
    files = {name.upper().replace("/", "\\"): data for name, data in FILES.items()}
    assert_is_the_wall(load(zipped(files)))


def test_of_two_textures_with_one_name_the_one_in_the_matching_folder_is_used():
    other = {"cache/android/other/wall.png.opa": texture(np.zeros((8, 8, 4), np.uint8))}
    assert_is_the_wall(load(zipped(other | FILES)))


@pytest.mark.parametrize("name", ["rig:arm", "Bäume", "a\x01\udcfe", "x" * 300, "Scale"])
def test_tracks_bind_to_a_name_of_any_bytes(name):
    tracks = writer.write_tracks({"decoy": {}, name: {"Translation": rising([0, 2])}})
    scene = load(home({MODEL: writer.write_model(model(name)), TRACKS: tracks}))
    assert posed(scene, 1 / 30)[0, 1] == approx(2)


def test_a_track_of_an_unreadable_target_does_not_move_the_one_before():
    moves = {"wall": {"Translation": rising([0, 2])}, "\x01": {"Translation": rising([9, 9])}}
    assert posed(load(home({TRACKS: writer.write_tracks(moves)})), 1 / 30)[0, 1] == approx(2)


def with_tracks(frame_rate=1, **channels):
    return load(home({TRACKS: writer.write_tracks({"wall": channels}, frame_rate=frame_rate)}))


def test_frames_come_from_the_values_and_not_from_the_key_count():
    tracks = writer.write_tracks({"wall": {"Translation": rising([0, 2, 4])}}, frame_rate=1)
    tracks = tracks.replace(struct.pack("<3I", 0, 2, 9), struct.pack("<3I", 1, 2000, 9))
    scene = load(home({TRACKS: tracks}))
    assert [posed(scene, time)[0, 1] for time in (2, 2.5, 3, 4)] == approx([4, 2, 0, 2])


def test_a_held_ending_is_cut_at_one_place_for_the_whole_node():
    scale = np.outer([1, 1, 1, 2, 2, 2, 2, 2], [1, 1, 1])
    scene = with_tracks(Translation=rising([0, 1, 1, 1, 1, 1, 1, 1]), Scale=scale)
    assert [channel.track.loop for channel in scene.clips[0].channels] == [4, 4]


def offsets(us, scale=1):
    return np.array([[scale, 0, u, 0, scale, 0] for u in us])


def u_at(scene, frames):
    return uv_matrix(scene.instances[0], np.array(frames))[:, 0, 2]


def test_a_scroll_is_blended_but_holds_where_it_jumps_back():
    scene = with_tracks(UVTransform=offsets([0.96, 0.98, 0, 0.02]))
    assert u_at(scene, [0.5, 1.5, 2, 2.5, 3.5, 4]) == approx([0.97, 0.98, 0, 0.01, 0.02, 0.96])


@pytest.mark.parametrize("frames", [offsets([0, 0.25, 0.5]), offsets([0, 0.01, 0.02], scale=0.5)])
def test_a_flipbook_steps(frames):
    assert u_at(with_tracks(UVTransform=frames), [0.9, 1.9, 2.9, 3]) == approx(
        frames[[0, 1, 2, 0], 2]
    )


def test_a_tint_is_blended_round_its_loop():
    scene = with_tracks(MaterialTint=np.array([[1, 1, 1, 1], [0, 0.5, 1, 1]]))
    assert tint(scene.instances[0], 1.5) == approx([0.5, 0.75, 1, 1])


def test_atlas_cells_pick_from_the_smallest_square_grid():
    cells = model(placements=[MeshPlacement(0, 0, 0), MeshPlacement(0, 0, 5)])
    scene = load(home({MODEL: writer.write_model(cells)}))
    assert uv_matrix(scene.instances[1], 0) * 3 == approx([[1, 0, 2], [0, 1, 1]])


def vat_files():
    mesh = replace(MESH, uv2=np.array([[0, 0], [1, 0], [1.4, 0], [77, 0]]))
    frames = np.zeros((2, 2, 4), np.float32)
    frames[1, :, 1] = (2, 4)
    fish = model("fish", meshes=[writer.stored_mesh([(mesh, 0)], vat=True)])
    return {
        CACHE + "sm_fish.fbx.opa": writer.write_model(fish),
        CACHE + "t_fish_vatdata.exr.opa": texture(frames),
    }


def test_a_vat_plays_at_24_frames_a_second_and_a_stray_column_is_the_first():
    scene = load(home(vat_files()))
    assert posed(scene, 0.5 / 24, instance=1) - QUAD == approx(rising([1, 2, 2, 1]))


def test_a_vat_follows_a_stated_frame_rate():
    scene = load(home(vat_files() | {TRACKS: writer.write_tracks({}, frame_rate=60)}))
    assert scene.instances[1].vat.frames_per_second == 60


def test_a_skin_without_a_clip_takes_the_bind_pose_of_its_skeleton():
    scene = load(home(skin_files() | {CACHE + "rig.anim.opa": None}))
    assert (posed(scene, 1, instance=1) - QUAD)[:, 0] == approx([7, 7, 0, 0])


def test_a_skin_whose_joint_lists_do_not_parse_is_read_from_its_end():
    name = CACHE + "home.fbx.Flag.skin.opa"
    first = string_record("a:b")
    data = skin_files()[name].replace(first, b"\x07unknown" + first)
    scene = load(home(skin_files() | {name: data}))
    assert posed(scene, 1 / 30, instance=1) - QUAD == approx(rising([1, 1, 0, 0]))


def alpha_texture(alphas):
    pixels = np.full((10, 10, 4), 255, np.uint8)
    pixels[..., 3] = np.resize(alphas, (10, 10))
    return texture(pixels)


FLAT = writer.write_model(model(mesh=replace(MESH, positions=QUAD[:, [0, 2, 1]])))


@pytest.mark.parametrize(
    ("changes", "mode"),
    [
        ({}, "opaque"),
        ({TEXTURE: alpha_texture([0, 255])}, "cutout"),
        ({TEXTURE: alpha_texture([0, 255]), MODEL: FLAT}, "blend"),
        ({TEXTURE: alpha_texture([0, 128, 255])}, "blend"),
        ({MATERIAL: material("Transparent", alpha=(0.27, 0))}, "blend"),
        ({TRACKS: writer.write_tracks({"wall": {"MaterialTint": np.eye(4)}})}, "blend"),
        ({MATERIAL: material("Additive")}, "additive"),
    ],
)
def test_transparent_scenery_is_drawn_solid_but_fog_and_water_are_not(changes, mode):
    drawn = load(home({MATERIAL: material("Transparent")} | changes)).instances[0].material
    assert (drawn.alpha_mode, drawn.state.depth_write) == (mode, mode in ("opaque", "cutout"))


def test_one_hole_in_a_large_texture_keeps_it_from_being_drawn_opaque():
    one_colour = b"\xfc\xfd" + b"\xff" * 12
    blocks = (one_colour + b"\xff\xff") * (256 * 256 - 1) + one_colour + b"\0\0"
    holed = Texture(
        name="", width=1024, height=1024, encoding=Encoding.ASTC, block=(4, 4), levels=[blocks]
    )
    scene = load(home({MATERIAL: material("Transparent"), TEXTURE: writer.write_texture(holed)}))
    assert scene.instances[0].material.alpha_mode == "cutout"


@pytest.mark.parametrize(
    ("text", "shown"), [(b"Unlit: true", True), (material(), False), (b"Transparent: true", False)]
)
def test_vertex_colours_show_only_on_a_plain_white_opaque_material(text, shown):
    coloured = writer.write_model(model(mesh=replace(MESH, colours=np.eye(4))))
    scene = load(home({MODEL: coloured, MATERIAL: text}))
    assert (scene.instances[0].mesh.colours is not None) == shown


def test_a_material_without_a_texture_can_find_one_by_its_name():
    named = writer.write_model(model(materials=[Reference("home.fbx.M_WallPaper.mat.asset")]))
    assert_is_the_wall(load(home({MODEL: named})), ["no-material-text"])


TEXT = """Transparent: true
AlphaTest: false
Uniforms:
  - Name: diffuse
    Value: [1, .5, -2e-1]
Textures:
  - Name: diffuse
    Id: 18446744073709551615
    Path: a b/c.png
"""


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("  ", "\t").replace("true", "True # see-through").encode(),
        TEXT.replace("[1, .5, -2e-1]", "\n- 1\n- 0.5\n- -0.2").encode(),
        TEXT.replace("[1, .5, -2e-1]", "[1,\n 0.5,\n -0.2]\n    Size: 3").encode(),
        TEXT.replace("diffuse", '"Diffuse"').replace("a b/c.png", "'a b/c.png'").encode(),
        TEXT.replace("Id:", "Ref: {Id:")
        .replace("5\n    Path", "5, Path")
        .replace("png", "png}")
        .encode(),
    ],
)
def test_material_text_reads_the_same_however_it_is_laid_out(data):
    slots = {"diffuse": Reference("a b/c.png", 2**64 - 1)}
    expected = MaterialText(
        flags={"Transparent"}, uniforms={"diffuse": (1, 0.5, -0.2)}, textures=slots
    )
    assert read_material(data) == expected


def test_an_empty_material_file_is_reported():
    assert codes(load(home({MATERIAL: b""}))) == ["damaged-asset", "no-material-text"]


def test_a_uniform_that_is_not_finite_is_reported_and_takes_its_default():
    scene = load(home({MATERIAL: material(diffuse=(np.nan, 0, 0))}))
    assert_is_the_wall(scene, ["damaged-asset"])
    assert scene.instances[0].material.colour == approx([1, 1, 1, 1])


def test_a_damaged_entry_is_named_with_its_version_and_offset_and_the_rest_opens():
    scene = load(home({CACHE + "cut.fbx.opa": FILES[MODEL][:300]}))
    assert_is_the_wall(scene, ["damaged-asset"])
    assert "cut.fbx.opa (version 0x409)" in scene.findings[0].message
    assert "at byte" in scene.findings[0].message


def test_tracks_before_and_after_a_damaged_one_are_kept():
    channels = {
        "Scale": np.full((2, 3), 2),
        "Rotation": np.full((2, 4), np.nan),
        "Translation": rising([1, 1]),
    }
    scene = with_tracks(**channels)
    assert posed(scene) == approx(2 * QUAD + (0, 1, 0))
    assert codes(scene) == ["damaged-asset"]


def test_triangles_with_a_vertex_that_is_not_there_are_dropped():
    broken = model()
    broken.meshes[0].indices[-1] = 900
    scene = load(home({MODEL: writer.write_model(broken)}))
    assert (scene.triangle_count, codes(scene)) == (1, ["damaged-asset"])


def test_the_structure_says_where_parsing_stopped_and_holds_no_content():
    secret = writer.write_model(model("secret"))
    lines = load(
        home({MODEL: secret, "cut.fbx.opa": secret[:300], "basescene.scene": b"secret"})
    ).structure
    assert f"{MODEL}: version 0x409, payload at 48, read to {len(secret)} of" in lines[0]
    assert lines[-2].startswith("cut.fbx.opa: version 0x409") and "FAILED" in lines[-2]
    assert lines[-1] == "basescene.scene: not read"
    assert "secret" not in "".join(lines)


def test_when_nothing_opens_the_error_carries_the_structure():
    huge = FILES[MODEL].replace(b"MeshData\x01\0\0\0", b"MeshData\xff\xff\xff\x7f")
    with pytest.raises(HslviewError, match="a count of 2147483647 does not fit") as raised:
        load(home({MODEL: huge}))
    assert "FAILED" in raised.value.__notes__[0]


def test_too_many_draws_are_refused_before_they_are_built():
    many = model(
        meshes=[writer.stored_mesh([(MESH, 0)] * 500)], placements=[MeshPlacement(0, 0)] * 500
    )
    assert "placed meshes" in refusal(home({MODEL: writer.write_model(many)}))


def test_one_long_track_cannot_be_bound_to_nodes_without_end():
    twins = writer.write_model(model(nodes=[Node(name="wall")] * 1001))
    tracks = writer.write_tracks({"wall": {"Translation": rising(np.arange(100_000))}})
    assert "keys on all nodes" in refusal(home({MODEL: twins, TRACKS: tracks}))


def test_a_track_file_of_nothing_but_names_is_given_up_on():
    names = writer.write_tracks({}) + string_record("\x01") * 1_000_001
    scene = load(zipped(FILES | {TRACKS: names}))
    assert "names in the undecoded parts" in scene.findings[0].message


_MOVES = {"Rotation": np.eye(4), "UVTransform": offsets([0, 0.01]), "MaterialTint": np.eye(4)}
EVERYTHING = FILES | skin_files() | vat_files() | {TRACKS: writer.write_tracks({"wall": _MOVES})}
ODD_BYTES = [b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x01\0\x80\x7f", b"\x01", b"\x40", None]


@settings(max_examples=200)
@given(st.sampled_from(list(EVERYTHING)), st.integers(0, 999), st.sampled_from(ODD_BYTES))
def test_damage_anywhere_costs_no_more_than_its_own_entry(name, position, value):
    data = EVERYTHING[name]
    position %= len(data)
    damaged = data[:position] + (value + data[position + len(value) :] if value else b"")
    scene = load(zipped(EVERYTHING | {name: damaged}))
    assert_keeps_the_promises(scene)
    assert len(scene.instances) >= 2
