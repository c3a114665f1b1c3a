"""Files that another program has open, or wants to write."""

import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from hslview.cook.apk.keys import load_key
from hslview.cook.headset.log import read_log
from hslview.formats import HslviewError, load
from hslview.formats.port.file import read_port
from hslview.formats.reading.archive import open_source
from hslview.formats.support.output import write_atomically
from hslview.viewer.images.screenshots import read_reference


@contextmanager
def held_open(path):
    """Hold a file as a Windows program does. Elsewhere, answer as Windows would."""
    if sys.platform == "win32":
        import _winapi

        shared_with_nobody = _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0
        handle = _winapi.CreateFile(str(path), *shared_with_nobody)
        yield
        _winapi.CloseHandle(handle)
        return

    def deny(*_):
        raise PermissionError(13, "Permission denied")

    def open_unless_held(file, *mode, open=Path.open, **options):
        return deny() if file == path else open(file, *mode, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(Path, "open", open_unless_held)
        patch.setattr(Path, "replace", deny)
        yield


def write(path):
    write_atomically(path, b"new")


@pytest.mark.parametrize("use", [load, write, load_key, read_log, read_reference, read_port])
def test_a_file_in_use_is_named_and_left_whole(use, tmp_path):
    home = tmp_path / "home.apk"
    home.write_bytes(b"old")
    with held_open(home), pytest.raises(HslviewError, match=r"home\.apk.*another program has it"):
        use(home)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_large_home_can_be_saved_over_while_it_is_open(tmp_path):
    home = tmp_path / "home.glb"
    with home.open("wb") as file:
        file.write(b"glTF")
        file.truncate(257 << 20)
    source = open_source(home)
    home.write_bytes(b"next")
    assert (source.data[:4], len(source.data)) == (b"glTF", 257 << 20)
