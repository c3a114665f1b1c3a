"""What the commands write and report."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

from hslview.formats import load
from hslview.viewer import render
from tests.viewer import features
from tests.viewer.scenes import AMBER, FRONT, RED, at, paint, scene_of, sheet, thing

FRONT_FLAGS = (
    "--camera-position=0,0,1",
    "--camera-focal-point=0,0,0",
    "--camera-view-angle=90",
    "--resolution=96,96",
)


def test_the_picture_is_the_one_that_python_gets(run, saved, tmp_path):
    home = saved(features.hierarchy()[0])
    outcome = run(home, *FRONT_FLAGS, "--animation-time=0.5", "--output=new/folder/x.png")
    assert outcome.status == 0
    written = np.array(Image.open(tmp_path / "new/folder/x.png"))
    assert (written == render(tmp_path / home, animation_time=0.5, **FRONT)).all()
    assert tuple(at(written, -0.17, 0.33)) == RED


def test_a_negative_value_may_follow_its_flag_after_a_space(run, saved, tmp_path):
    home = saved(scene_of(thing("far left", sheet(x=-9), paint(AMBER))))
    run(home, "--camera-position", "-9,0,1", "--camera-focal-point", "-9,0,0", "-o", "x.png")
    picture = Image.open(tmp_path / "x.png")
    assert (picture.size, picture.getpixel((640, 360))) == ((1280, 720), AMBER)


def test_info_reports_what_is_drawn(run, saved):
    report = run("info", saved(features.skin()[0]), "--json").json
    (mesh,) = report["meshes"]
    assert (report["format"], report["triangles"], report["findings"]) == ("gltf", 4, [])
    assert mesh.items() >= {"name": "bar", "vertices": 6, "triangles": 4}.items()


@pytest.mark.parametrize(
    ("feature", "animation"),
    [("texture", "none"), ("hierarchy", "node"), ("skin", "skin"), ("morph", "morph")],
)
def test_info_names_the_animation(run, saved, feature, animation):
    report = run("info", saved(features.FEATURES[feature]()[0]), "--json").json
    assert [mesh["animation"] for mesh in report["meshes"]] == [animation]


def test_a_damaged_texture_is_a_finding_and_the_rest_is_drawn(run, saved, tmp_path):
    scene, _ = features.texture()
    texture = scene.textures[0]
    texture.levels = [texture.levels[0][:60]]
    home = saved(scene)
    finding = run(home, *FRONT_FLAGS, "-o", "x.png", "--json").json["findings"][0]
    assert finding.keys() >= {"code", "severity", "mesh", "message"}
    assert (finding["code"], finding["severity"]) == ("damaged-asset", "error")
    assert Image.open(tmp_path / "x.png").getpixel((48, 48)) == (255, 255, 255)

    outcome = run(home, *FRONT_FLAGS, "-o", "x.png")
    assert outcome.out == "wrote x.png\n"
    assert "[damaged-asset]" in outcome.err


def test_bench_reports_its_figures(run, saved):
    report = run("bench", saved(features.faces()[0]), "--frames=2", *FRONT_FLAGS, "--json").json
    assert 0 < report["submit_ms"] < report["frame_ms"]
    assert report["first_frame_s"] > 0
    assert report["draw_calls"] == 3  # one-sided, two-sided and mirrored
    assert report.keys() >= {"renderer", "findings"}


def test_pose_saves_only_the_positions_of_each_mesh(run, saved, tmp_path):
    scene, _ = features.morph()
    scene.instances += [thing(name, sheet(), paint(RED)) for name in ("file", "../up")]
    assert run("pose", saved(scene), "--animation-time=1", "-o", "x.npz").status == 0
    with np.load(tmp_path / "x.npz") as poses:
        assert sorted(poses) == ["_/up", "bar", "file"]
        assert poses["bar"][:3, 1] == pytest.approx([0.13, 0.13 + 1 / 3, 1.13], abs=1e-6)


def test_export_and_extract_write_files_that_open(run, saved, tmp_path):
    home = saved(features.texture()[0])
    assert run("export", home, "-o", "out.glb").status == 0
    assert load(tmp_path / "out.glb").triangle_count == 2
    (texture,) = run("extract", home, "-o", "assets", "--json").json["outputs"]
    assert Image.open(tmp_path / texture).convert("RGB").getpixel((0, 0)) == RED


@pytest.mark.parametrize("name", ["loop.gif", "loop.webp"])
def test_a_loop_lasts_as_long_as_the_motion_and_repeats(run, saved, tmp_path, name):
    assert run(saved(features.hierarchy()[0]), *FRONT_FLAGS, "--frame-rate=6", "-o", name)[0] == 0
    with Image.open(tmp_path / name) as loop:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(loop)]
        assert (len(frames), loop.info["loop"]) == (12, 0)
    assert sum(frame.info["duration"] for frame in frames) == 2000
    assert at(np.array(frames[3]), -0.17, 0.33) == pytest.approx(RED, abs=20)


def test_a_sequence_follows_the_start_time_and_the_speed(run, saved, tmp_path):
    home = saved(features.hierarchy()[0])
    clock = "--animation-time=0.25", "--animation-speed-factor=2", "--frame-rate=8", "--frames=2"
    outcome = run(home, *FRONT_FLAGS, *clock, "-o", "f{frame}.png", "--json")
    assert outcome.json["outputs"] == ["f0.png", "f1.png"]
    expected = render(tmp_path / home, animation_time=0.5, **FRONT)
    assert (np.array(Image.open(tmp_path / "f1.png")) == expected).all()


@pytest.mark.parametrize("flags", [[], ["--verbose"], ["--json"]])
def test_a_name_cannot_drive_the_terminal(run, saved, flags):
    name = "red\x1b[31m\x07\x9b\u202e\r\nline"
    outcome = run("info", saved(scene_of(thing(name, sheet(), paint(RED)))), *flags)
    assert "[31m" in outcome.out
    assert all(line.isprintable() for line in (outcome.out + outcome.err).split("\n"))
