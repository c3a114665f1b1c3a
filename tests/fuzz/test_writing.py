"""Commands that write, when the disk, the folder or the user gets in the way."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from hslview.cook import apk
from hslview.formats.v79.gltf.writer import write_glb
from hslview.viewer.cli import main
from tests.formats.homes import picture
from tests.viewer.features import FEATURES

resource = pytest.importorskip("resource", reason="these tests set up their faults as POSIX does")

SMALL = "--resolution=32,32"
# The words before the output, and its name.
WRITERS = {
    "cook": (["cook", "home.glb", "-o"], "x.apk"),
    "export": (["export", "home.glb", "-o"], "x.glb"),
    "pose": (["pose", "home.glb", "-o"], "x.npz"),
    "picture": (["home.glb", SMALL, "-o"], "x.png"),
    "loop": (["home.glb", SMALL, "--frames=2", "-o"], "x.gif"),
    "report": (["compare", "home.glb", "home.glb", "--report"], "x.html"),
}
each_writer = pytest.mark.parametrize(("words", "name"), WRITERS.values(), ids=WRITERS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home.glb").write_bytes(write_glb(FEATURES["texture"]()[0]))
    apk.load_key()
    return tmp_path


@pytest.fixture
def fails(folder, capsys):
    """Runs a command that must fail in one line and change no file, and gives the line."""

    def run(*words, status=2):
        before = contents(folder)
        assert main(words) == status
        (line,) = capsys.readouterr().err.splitlines()
        assert contents(folder) == before
        return line

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def start(tool):
    """Starts hslview as a process that permissions bind, even under root."""
    bound = [] if os.geteuid() else [tool("setpriv"), "--bounding-set=-dac_override"]

    def process(*words, **variables):
        command = [*bound, sys.executable, "-m", "hslview.viewer", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=os.environ | variables, **pipes)

    return process


def ending(process):
    errors = process.communicate()[1]
    return process.returncode, [line for line in errors.splitlines() if not line.endswith("]")]


@each_writer
def test_a_full_disk_leaves_the_old_file(fails, folder, words, name):
    (folder / name).write_bytes(b"old")
    with full_disk():
        assert f"{name}: cannot write it" in fails(*words, name)


def test_a_full_disk_leaves_no_part_of_an_extract_or_a_key(fails, folder, monkeypatch):
    monkeypatch.setenv("HSLVIEW_CONFIG_DIR", str(folder / "config"))
    with full_disk():
        assert "cannot write it" in fails("extract", "home.glb", "-o", "out")
        assert "cannot make a signing key" in fails("cook", "home.glb")


@each_writer
def test_ctrl_c_while_writing_leaves_the_old_file(fails, folder, monkeypatch, words, name):
    (folder / name).write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    assert fails(*words, name, status=130) == "hslview: interrupted"


@each_writer
@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("given", ["home.glb", "other.glb"])
def test_an_input_is_never_the_output(fails, folder, words, name, link, given):
    (folder / "other.glb").write_bytes((folder / "home.glb").read_bytes())
    link(given, name)
    assert "input" in fails(*words, name, "--with=other.glb")


def test_a_sequence_or_an_extract_never_replaces_its_input(fails, folder):
    (folder / "textures").mkdir()
    (folder / "textures/0.png").write_bytes(picture())
    assert "input" in fails("textures/0.png", SMALL, "-o", "textures/{frame}.png")
    assert "input" in fails("extract", "textures/0.png", "--overwrite", "-o", ".")


def test_a_pipe_or_device_is_not_replaced_by_a_file(fails, folder):
    os.mkfifo("x.glb")
    assert "not a file" in fails("export", "home.glb", "-o", "x.glb")
    assert (folder / "x.glb").is_fifo()


def test_read_only_folders_stop_a_cook_unless_it_is_only_the_cache(start, folder):
    (folder / "locked").mkdir(0o555)
    output = start("cook", "home.glb", "-o", "locked/x.apk")
    key = start("cook", "home.glb", "-o", "unsigned.apk", HSLVIEW_CONFIG_DIR="locked")
    cache = start("cook", "home.glb", "-o", "x.apk", HSLVIEW_CACHE_DIR="locked")
    for process, cause in ((output, "cannot write it"), (key, "cannot make a signing key")):
        status, (line,) = ending(process)
        assert (status, cause in line) == (2, True)
    assert ending(cache) == (0, [])
    assert {path.name for path in contents(folder)} == {"home.glb", "x.apk"}


def test_two_first_cooks_at_once_share_one_key_and_one_cache(start, folder):
    shared = {"HSLVIEW_CONFIG_DIR": "config", "HSLVIEW_CACHE_DIR": "cache"}
    cooks = [start("cook", "home.glb", "-o", name, **shared) for name in ("a.apk", "b.apk")]
    assert [ending(each) for each in cooks] == [(0, [])] * 2
    assert (folder / "a.apk").read_bytes() == (folder / "b.apk").read_bytes()
    assert (
        apk.load_key(folder / "config/signing-key.pem").certificate
        in contents(folder)[folder / "a.apk"]
    )
    texture_boxes_and_key = [".entry", ".entry", ".pem"]
    assert sorted(path.suffix for path in folder.glob("c*/*")) == texture_boxes_and_key
