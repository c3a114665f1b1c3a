"""The home as a whole: placement, floor, distance, sound, seats and the package."""

import io
import subprocess
import zipfile
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import soundfile

from benchmarks.accuracy import homes, strays
from hslview.assets import demo
from hslview.cook import CookOptions, cook
from hslview.formats import load
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.transforms import compose
from hslview.formats.material import Material, Sampler, Wrap
from hslview.formats.scene import Place, Sound
from hslview.formats.tolerance import spawn_eye
from hslview.formats.v205.assets.template import read_template
from tests.cook.cooking import assert_faithful, codes, cooked, ground, home, lump, turn
from tests.viewer.scenes import keys, node, png, scene_of, sheet, thing


def entries(result):
    scene_zip = zipfile.ZipFile(io.BytesIO(result.apk)).read("assets/scene.zip")
    files = zipfile.ZipFile(io.BytesIO(scene_zip))
    return {name: files.read(name) for name in files.namelist()}


def entities(result):
    (content,) = (data for name, data in entries(result).items() if "/content_" in name)
    return read_template(content).entities


def components(result, kind):
    return [c.fields for entity in entities(result) for c in entity.components if c.kind == kind]


def floor_height(scene, x, z):
    tops = [
        box.matrix[1, 3] + box.half_extents[1]
        for box in scene.colliders
        if (np.abs(box.matrix[[0, 2], 3] - (x, z)) <= box.half_extents[::2]).all()
    ]
    return max(tops, default=None)


def test_every_sample_cooks_within_tolerance_or_says_why(samples):
    cooks = 0
    for path in homes(samples):
        if path.name == "box.ovrscene":  # from before glTF, and refused
            continue
        scene = load(path, clip="Survey" if path.stem == "Fox" else None)
        if path.stem == "RecursiveSkeletons":
            scene.instances = scene.instances[::28]
        result = cooked(scene, quality="fast")
        assert not any(f.severity == "error" for f in result.findings if f.code in codes(result))
        excused = {f.mesh for f in result.findings if f.code == "motion-approximated"}
        for each in strays(scene, result, samples=16):
            assert each.shares.max() <= 1 or each.name in excused, (path.name, each.name)
        cooks += 1
    assert cooks >= 40


@pytest.mark.parametrize("build", [demo.build, demo.build_opa])
def test_the_demo_stays_within_two_millimetres(build):
    scene = load(build())
    result = cooked(scene, quality="fast")
    assert codes(result) == set()
    assert max(each.metres.max() for each in strays(scene, result, samples=12)) < 0.002


def test_instances_share_a_mesh_and_entities_are_never_mirrored_or_sheared():
    mesh, material = lump(), Material()
    slanted = np.eye(4)
    slanted[0, 1] = 0.5
    nodes = [
        node((1, 0, 0), rotation=turn(70, (1, 2, 3)), scale=(1, 2, 3)),
        node((2, 0, 0), rotation=turn(90, (1, 0, 0))),
        node((3, 0, 0), scale=(1, -2, 1)),
        node((4, 0, 0), scale=(-1, -1, -1)),
        node(matrix=slanted),
        node(scale=(1, 0, 1)),
    ]
    things = [thing(f"n{n}", mesh, material, node=n, mirrored=n in (2, 3)) for n in range(6)]
    result = assert_faithful(scene_of(*things, nodes=nodes, spawn=Place(position=np.full(3, 9.0))))
    assert [mesh.size > 0 for mesh in result.meshes] == [True, False, True, False, True, True]
    assert [each.name for each in load(result.apk).instances] == [each.name for each in things]
    scales = [fields.get("localScale", {}) for fields in components(result, "Transform")]
    assert min(value for scale in scales for value in scale.values()) > 0


@pytest.mark.parametrize(
    "rotation", [turn(70, (1, 2, 3)), turn(90, (1, 0, 0)), turn(-120, (1, 1, 1))]
)
def test_euler_angles_say_the_same_as_the_quaternion(rotation):
    scene = scene_of(thing("t", lump(), Material(), node=0), nodes=[node(rotation=rotation)])
    transforms = components(cooked(scene, walls=False), "Transform")
    (angles,) = (each["localRotation"] for each in transforms if "localRotation" in each)
    x, y, z = (
        compose(np.zeros(3), np.array(turn(np.degrees(angles[key]), axis)), np.ones(3))
        for key, axis in zip("xyz", np.eye(3), strict=True)
    )
    assert np.allclose(y @ x @ z, compose(np.zeros(3), np.array(rotation), np.ones(3)), atol=1e-6)


def test_a_large_mesh_is_split_at_60000_vertices():
    result = assert_faithful(scene_of(thing("long", sheet(columns=35_000), Material())))
    assert result.meshes[0].entities == 2


def tiled(uv, columns=1, **fields):
    mesh = sheet(columns=columns)
    mesh.uv = uv(mesh.uv).astype("f4")
    material = Material(texture=png(np.zeros((4, 1024, 3))), **fields)
    return scene_of(thing("road", mesh, material))


@pytest.mark.parametrize(
    ("scene", "repeat"),
    [
        (tiled(lambda uv: uv * 0.77 + 501.1), 1),
        (tiled(lambda uv: uv * (200.3, 1), columns=150), 1),
        (tiled(lambda uv: uv * 0.77 + (501.1, 0), sampler=Sampler(wrap_u=Wrap.MIRROR)), 2),
    ],
)
def test_tiled_uvs_move_toward_zero_by_whole_repeats(scene, repeat):
    source, back = scene.instances[0].mesh, load(assert_faithful(scene).apk).instances[0].mesh
    shifts = (source.uv[source.triangles] - back.uv[back.triangles])[..., 0] / repeat
    assert np.abs(shifts - np.round(shifts[:, :1])).max() * repeat < 1 / 1024


def test_uvs_that_no_shift_saves_are_reported():
    assert codes(cooked(tiled(lambda uv: uv * (2000.3, 1) + (0.07, 0)))) == {"uv-rounded"}


def test_without_walls_boxes_cover_the_floor_and_stairs_but_not_a_table():
    stairs = [ground(0.2 * n, (0.3, 1), x=4.7 + 0.6 * n) for n in range(1, 6)]
    result = cooked(home(ground(0.8, 0.5, x=2), *stairs), walls=False)
    back = load(result.apk)
    assert {f.code for f in result.findings} & {"floor-added"} == set()
    assert back.spawn.position.tolist() == [0, 0, 0]
    assert [floor_height(back, x, 0) for x in (-4.9, 2, 7.7)] == pytest.approx([0, 0, 1], abs=0.01)
    assert floor_height(back, -6, 0) is None
    assert len(back.colliders) < 15


def test_without_walls_a_slope_is_followed():
    ramp = ground(half=8)
    ramp.mesh.positions[:, 1] = 0.3 * ramp.mesh.positions[:, 0]
    back = load(cooked(scene_of(ramp, spawn=Place()), walls=False).apk)
    assert [floor_height(back, x, 3) for x in (-6, 5)] == pytest.approx([-1.8, 1.5], abs=0.07)


def test_a_floor_is_added_where_there_is_none():
    spawn = Place(position=np.array([3.0, 2, 1]), yaw=1.0)
    result = cooked(scene_of(ground(-30), spawn=spawn))
    back = load(result.apk)
    assert "floor-added" in {finding.code for finding in result.findings}
    assert floor_height(back, 3, 1) == pytest.approx(2)
    assert (*back.spawn.position, back.spawn.yaw) == pytest.approx((3, 2, 1, 1))


def test_a_spawn_inside_the_floor_is_raised_onto_it():
    result = cooked(scene_of(ground(0.3), spawn=Place()))
    assert codes(result) == {"spawn-raised"}
    assert load(result.apk).spawn.position[1] == pytest.approx(0.3, abs=0.002)


def test_distant_scenery_comes_within_range_in_the_same_order():
    depths = {"sky": 13_000, "cloud": 9000, "back": 5000.1, "front": 5000, "hill": 800}
    things = [thing(name, sheet(z=-d, half=100), Material()) for name, d in depths.items()]
    things[1].node = 0
    drift = [(0, "translation", keys((0, 0, 0), (50, 0, 0), (0, 0, 0)))]
    scene = home(*things, nodes=[node()], channels=drift)
    result = cooked(scene)
    assert codes(result) == {"distance-scaled"}
    assert max(each.shares.max() for each in strays(scene, result, 20)) < 0.5
    back = Poser(load(result.apk))
    seen = [back.vertices(each, 0.7) - spawn_eye(scene) for each in back.scene.instances[1:]]
    assert max(np.linalg.norm(points, axis=1).max() for points in seen) < 5000
    assert (np.diff([points[0, 2] for points in seen]) > 0).all()
    assert seen[-1][0, 2] == -800


@pytest.mark.parametrize(
    ("kind", "subtype", "converted"),
    [
        ("OGG", "VORBIS", False),
        ("WAV", "PCM_16", False),
        ("OGG", "OPUS", True),
        ("FLAC", None, True),
    ],
)
def test_sound_is_kept_or_converted(kind, subtype, converted):
    tone = 0.5 * np.sin(np.arange(12_000)[:, None] * (0.05, 0.08))
    soundfile.write(file := io.BytesIO(), tone, 48_000, subtype, format=kind)
    result = cooked(home(sounds=[Sound(name="loop", data=file.getvalue())]))
    (sound,) = load(result.apk).sounds
    assert codes(result) == ({"sound-converted"} if converted else set())
    assert sound.data.startswith(b"RIFF") if converted else sound.data == file.getvalue()
    assert np.abs(soundfile.read(io.BytesIO(sound.data))[0] - tone).mean() < 0.02


def test_a_damaged_sound_costs_only_itself():
    assert codes(cooked(home(sounds=[Sound(name="x", data=b"OggS?")]))) == {"damaged-asset"}


def test_seats_are_kept_and_draw_nothing():
    result = cooked(home(seats=[Place(name="sofa", position=np.array([1, 0.5, 2]), yaw=0.5)]))
    back = load(result.apk)
    assert codes(result) == set()
    assert [(*seat.position, seat.yaw) for seat in back.seats] == [pytest.approx((1, 0.5, 2, 0.5))]
    assert len(back.instances) == 1


def test_a_seat_has_what_the_seats_of_haven_have(samples):
    def parts(entities, *names):
        found = (each for name in names for each in entities if each.name == name)
        return [{c.kind: c.fields for c in each.components} for each in islice(found, len(names))]

    folder = samples / "stock-v205/haven-templates"
    locators, dots = (
        read_template((folder / f"{name}.hstf").read_bytes()).entities
        for name in ("hpi_locators", "directional_hotspot")
    )
    theirs = [*parts(locators, "VistaChairRight", "ChairIcon"), *parts(dots, "hotspot_dot")]
    result = cooked(home(seats=[Place(name="sofa")]))
    ours = parts(entities(result), "sofa", "ChairIcon", "Seating_Hotspot")
    assert [sorted(each) for each in ours] == [sorted(each) for each in theirs]
    for own, stock in zip(ours, theirs, strict=True):
        for kind in own.keys() - {"Transform", "Mesh", "Locator", "AvatarSitting"}:
            assert own[kind] == pytest.approx(stock[kind])
    assert ours[1]["Transform"]["localPosition"] == theirs[1]["Transform"]["localPosition"]
    scales = (each[0]["Transform"]["localScale"] for each in (ours, theirs))
    assert next(scales) == pytest.approx(next(scales), abs=0.06)


def test_a_v205_scene_without_its_files_is_converted_with_findings(samples):
    result = cooked(replace(load(samples / "peer-cooked/sky_audio.v205.apk"), stored=None))
    assert "feature-dropped" in codes(result)


def test_outside_tools_accept_a_signed_cook_and_its_bytes_repeat(tmp_path, tool):
    output = tmp_path / "out.apk"
    result = cook(home(), output)
    assert result.ok
    assert output.read_bytes() == result.apk == cook(home()).apk
    subprocess.run([tool("apksigner"), "verify", output], check=True)
    badging = subprocess.check_output([tool("aapt"), "dump", "badging", output], text=True)
    assert "name='com.environment.test'" in badging


def test_replace_mode_stands_in_for_haven():
    result = cooked(home(), replace=True)
    assert result.package == "com.meta.shell.env.footprint.haven2025"
    assert sum("meta/home_c25/templates/" in name for name in entries(result)) == 8
    assert codes(result) == set()


@pytest.mark.parametrize("name", ["", "2 rooms.apk", "домик.glb", "../a b/..apk", "x" * 400])
def test_any_file_name_gives_a_package_name(name):
    scene = home()
    scene.name = name
    assert cooked(scene).package.startswith("com.environment.")


def test_the_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "home.apk").write_bytes(b"kept")
    with pytest.raises(HslviewError, match="that is the input"):
        cook(path, tmp_path / "." / "home.apk")
    assert path.read_bytes() == b"kept"


@pytest.mark.parametrize("stage", ["motion", "textures", "meshes", "package", "check"])
def test_a_cancelled_cook_leaves_no_file(tmp_path, stage):
    def progress(now, done, total):
        if now == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cook(tiled(lambda uv: uv), tmp_path / "out.apk", progress=progress)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {"animation": "morph"},
        {"quality": "9"},
        {"package": "x"},
        {"package": "a.b", "replace": True},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(HslviewError):
        cook(home(), options=CookOptions(**options))


def test_a_donor_that_is_no_v205_home_is_refused(samples):
    with pytest.raises(HslviewError, match=r"morph.v79.apk.*not a V205 home"):
        cooked(home(), donor=samples / "peer-cooked/morph.v79.apk")
