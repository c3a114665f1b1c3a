"""Unusable input and arguments get one line and exit status 2."""

import errno
import io
import sys
import zipfile

import moderngl
import pytest

from hslview.formats.v79.gltf.writer import write_glb, write_separate
from hslview.viewer import cli
from hslview.viewer.gl import context
from tests.viewer import features


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def cut_off_home():
    home = zipped({"assets/scene.zip": zipped({"home.glb": write_glb(features.texture()[0])})})
    return home[: len(home) // 2]


BAD_FILES = {
    "empty": lambda: b"",
    "web page": lambda: b"<!DOCTYPE html><html><body>Sign in to download</body></html>",
    "cut off": cut_off_home,
    "game": lambda: zipped({"AndroidManifest.xml": b"\3\0\x08\0", "classes.dex": b"dex\n035\0"}),
}


@pytest.fixture
def home(saved):
    return saved(features.texture()[0])


@pytest.mark.parametrize("command", [[], ["-o", "x.png"], ["info"], ["pose", "-o", "x.npz"]])
@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(run, tmp_path, command, cause):
    (tmp_path / "download.apk").write_bytes(BAD_FILES[cause]())
    line = run(*command, "download.apk").refusal
    assert "download.apk" in line
    assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["download.apk"]


def test_a_missing_file_is_named_on_one_line_whatever_it_is_called(run):
    assert r"no\nsuch\x1b.apk" in run("info", "no\nsuch\x1b.apk").refusal


@pytest.mark.parametrize(
    ("flag", "named"),
    [
        ("--resolution=0,10", "--resolution"),
        ("--resolution=wide", "--resolution"),
        ("--resolution=99999,10", "99999×10"),
        ("--camera-position=1,2", "--camera-position"),
        ("--camera-position=nan,0,0", "--camera-position"),
        ("--camera-view-angle=180", "--camera-view-angle"),
        ("--animation-time=inf", "--animation-time"),
        ("--layout=tiled", "--layout"),
        ("--frames=0", "--frames"),
        ("--hide=nothing", "nothing"),
        ("--viewpoint=attic", "attic"),
        ("--clip=dance", "dance"),
        ("--output=x.tga", "x.tga"),
        ("--resolutio=8,8", "--resolutio"),
    ],
)
def test_a_bad_flag_is_named(run, home, flag, named):
    assert named in run(home, "-o", "x.png", flag).refusal


def test_a_camera_must_look_somewhere(run, home):
    flags = "--camera-position=1,2,3", "--camera-focal-point=1,2,3"
    assert "are the same" in run(home, "-o", "x.png", *flags).refusal


def test_with_no_display_a_home_points_to_the_output_flag(run, home):
    assert "--output" in run(home).refusal


@pytest.mark.parametrize("command", ["pose", "export"])
def test_the_input_is_never_the_output(run, home, command):
    assert "that is the input" in run(command, home, "-o", home).refusal


@pytest.mark.parametrize(
    "words",
    [
        ["home.glb", "--with=0.png", "-o", "0.png"],
        ["0.png", "-o", "{frame}.png"],
        ["0.png", "--reference=ref.png", "-o", "0.png"],
    ],
)
def test_a_picture_never_replaces_an_input(run, home, tmp_path, words):
    texture = features.texture()[0].textures[0].levels[0]
    for name in ("0.png", "ref.png"):
        (tmp_path / name).write_bytes(texture)
    assert "0.png: that is the input" in run(*words).refusal
    assert (tmp_path / "0.png").read_bytes() == texture


def test_missing_opengl_says_what_to_install(run, home, monkeypatch):
    def fail(**_):
        raise Exception("libEGL.so.1 not loaded\n")

    monkeypatch.delattr(context._per_thread, "gpu", raising=False)
    monkeypatch.setattr(moderngl, "create_context", fail)
    line = run(home, "-o", "x.png").refusal
    assert "OpenGL 3.3 is not available (libEGL.so.1 not loaded); install" in line
    assert run("info", home).status == 0


@pytest.mark.parametrize(
    ("command", "name"), [([], "x.png"), ([], "x.gif"), (["pose"], "x.npz"), (["export"], "x.glb")]
)
def test_a_failed_write_leaves_the_old_file(run, home, tmp_path, monkeypatch, command, name):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    assert f"{name}: cannot write it (No space left" in run(*command, home, "-o", name).refusal
    assert (tmp_path / name).read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {home, name}


@pytest.mark.parametrize(("platform", "number"), [("linux", errno.EPIPE), ("win32", errno.EINVAL)])
def test_a_closed_pipe_ends_the_report_quietly(tmp_path, capsys, monkeypatch, platform, number):
    def write_to_closed_pipe(words):
        raise OSError(number, "the reader has gone")

    with (tmp_path / "out").open("w") as out, monkeypatch.context() as patch:
        patch.setattr(cli, "_run", write_to_closed_pipe)
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "stdout", out)
        assert cli.main([]) == 2
    assert capsys.readouterr().err == ""


def test_a_picture_never_replaces_a_texture_of_its_own_home(run, tmp_path):
    files = write_separate(features.texture()[0], "wall")
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert "that is the input" in run("wall.gltf", "--output=wall_0.png").refusal
    assert (tmp_path / "wall_0.png").read_bytes() == files["wall_0.png"]


@pytest.mark.parametrize("place", ["file/below", "x" * 300])
@pytest.mark.parametrize(
    "words",
    [
        "cook gone.glb -o {}.apk",
        "cook gone.glb lost.glb -o {}",
        "compare gone.glb --report {}.html",
        "export gone.glb -o {}.glb",
        "extract gone.glb -o {}",
        "pose gone.glb -o {}.npz",
        "headset pull -o {}",
        "gone.glb -o {}.png",
        "gone.glb -o new/{}/{{frame}}.png",
    ],
)
def test_an_unwritable_output_is_refused_before_the_home_is_opened(run, tmp_path, words, place):
    (tmp_path / "file").touch()
    words = words.replace("new/", "") if place == "file/below" else words
    assert "cannot write it" in run(*words.format(place).split()).refusal
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_trying_an_output_leaves_no_folder_behind(run, tmp_path):
    assert "gone.glb" in run("cook", "gone.glb", "-o", "new/../deep/er/x.apk").refusal
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("compre a.apk b.apk", "compare"),
        ("Cook a.apk", "cook"),
        ("dmeo", "demo"),
        ("help", "--help"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(run, words, meant):
    assert f"did you mean `hslview {meant}`?" in run(*words.split()).refusal


def test_a_file_is_never_taken_for_a_mistyped_command(run, saved):
    assert "did you mean" not in run("cook.apk").refusal
    assert "no display" in run(saved(features.texture()[0], "cooks")).refusal
