"""Choosing and saving, on a real GPU context but with no window."""

import tomllib

import numpy as np
import pytest
from pytest import approx

from hslview.formats import HslviewError
from hslview.formats.v79.gltf.writer import write_glb
from hslview.viewer.camera import Camera
from hslview.viewer.window.porting.chooser import Chooser
from hslview.viewer.window.state.opened import Opened
from tests.cook.collision.building import block, slab
from tests.viewer.scenes import keys, node, scene_of
from tests.viewer.window.homes import settle

WRITTEN = """# My loft
source = "home.glb"  # from Blender
skip-clips = ["p*"]

[cook]
quality = "fast"  # for now
"""


@pytest.fixture
def folder(tmp_path):
    crates = [block((x, x + 1), (0, 0.45), (-3, -2), "crate", node=n) for n, x in ((1, -2), (2, 1))]
    fan = block((0, 1), (2, 2.1), (0, 1), "fan", node=0)
    spin = [(0, "translation", keys((0, 0, 0), (0, 1, 0), (0, 0, 0)))]
    scene = scene_of(
        slab((-4, 4), (-4, 4)), *crates, fan, nodes=[node(), node(), node()], channels=spin
    )
    (tmp_path / "home.glb").write_bytes(write_glb(scene))
    (tmp_path / "home.toml").write_text(WRITTEN)
    return tmp_path


@pytest.fixture
def chooser(session, monkeypatch):
    """The cook runs in another process, which is slow to start: these tests cook by themselves."""
    monkeypatch.setattr(Opened, "examine", lambda *_: None)
    return Chooser(session)


def select(session, name):
    settle(session)
    session.selection.select(session.opened.pair_called(name))


def test_choices_reach_the_cook_and_are_saved_among_the_comments(show, session, chooser, folder):
    show(folder / "home.toml", camera_position=(2, 3, 1), camera_focal_point=(0, 3, 1))
    chooser.start_here()
    chooser.play("play", True)  # before the first choice has loaded
    select(session, "crate#2")
    session.view.navigator.camera = Camera((1.5, 1.45, 0), (1.5, 1.45, -1))
    chooser.point_at(np.array([0, -1, -2.5]))
    chooser.seat_here()
    chooser.make_solid(False)
    select(session, "crate")
    chooser.remove_selected()
    chooser.set_sound(False)
    chooser.undo()
    chooser.set_cook_options({"quality": "fast", "replace": True})
    settle(session)

    made, cook = session.opened.project.preview()
    assert made.package == "com.meta.shell.env.footprint.haven2025"
    assert {e.name: e.method for e in made.meshes} == {
        "floor": "static",
        "crate": "static",
        "fan": "skin",
    }
    assert (*cook.spawn.position, cook.spawn.yaw) == approx((2, 0, 1, np.pi / 2))
    assert [each.name for each in cook.colliders if each.solid] == ["Floor"]
    session.reset_view()
    assert session.view.navigator.camera.position == approx((2, 1.6, 1))

    assert chooser.has_unsaved and (folder / "home.toml").read_text() == WRITTEN
    (folder / "home.toml").write_text('remove = ["fan"]  # typed meanwhile\n' + WRITTEN)
    chooser.save()
    saved = (folder / "home.toml").read_text()
    assert not chooser.has_unsaved
    assert all(f"# {each}" in saved for each in ("My loft", "from Blender", "for now", "typed"))
    assert tomllib.loads(saved) == {
        "source": "home.glb",
        "spawn": [2, 0, 1],
        "spawn-yaw": 90,
        "remove": ["fan", "crate#1"],
        "skip-clips": [],
        "not-solid": ["crate#2"],
        "seats": [{"position": [1.5, 0.45, -2.5], "yaw": 180}],
        "cook": {"quality": "fast", "replace": True},
    }


def test_a_first_save_makes_the_port_file_and_spares_other_files(show, session, chooser, folder):
    show(folder / "home.glb")
    chooser.set_sound(False)
    (folder / "other.toml").write_text("[project]\n")
    for name, cause in (("home.glb", "the input"), ("a.txt", ".toml"), ("other.toml", "project")):
        with pytest.raises(HslviewError, match=cause):
            chooser.save(folder / name)
    assert chooser.has_unsaved and (folder / "other.toml").read_text() == "[project]\n"
    chooser.save(folder / "ports/new.toml")
    assert (folder / "ports/new.toml").read_text() == 'source = "../home.glb"\nsound = false\n'
    settle(session)
    assert session.project.port_file == folder / "ports/new.toml" and not chooser.has_unsaved


def test_a_choice_that_cannot_be_loaded_is_taken_back(show, session, chooser, folder):
    show(folder / "home.glb")
    chooser.set_sound(folder / "home.toml")
    settle(session)
    assert "no sound that can be played" in session.notice.text
    assert not chooser.has_unsaved
