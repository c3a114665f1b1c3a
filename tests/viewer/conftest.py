import json
from typing import NamedTuple

import pytest

from hslview.formats.v79.gltf.writer import write_glb
from hslview.viewer.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a command that could not use its input."""
        assert (self.status, self.out) == (2, "")
        (line,) = self.err.splitlines()
        assert line.startswith("hslview: ")
        return line


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder and with no display."""

    def command(*words):
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            patch.setattr("hslview.viewer.cli.commands.view.has_display", lambda: False)
            status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return command


@pytest.fixture
def saved(tmp_path):
    """Writes a scene as a .glb in the folder of `run`, and gives its name."""

    def save(scene, name="home.glb"):
        (tmp_path / name).write_bytes(write_glb(scene))
        return name

    return save
