"""A port file or flags, from the source's names to the cook and its verdict."""

import math
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from pytest import approx

from hslview.cook import cook
from hslview.formats import load
from hslview.formats.animation import Channel, Clip
from hslview.formats.export import to_glb
from hslview.formats.v79.gltf.writer import write_glb
from hslview.viewer import compare, pose
from tests.cook.collision.building import Walker, block, slab
from tests.cook.cooking import turn
from tests.viewer.scenes import keys, node, scene_of

PORT = """source = "room.glb"
spawn = [1, 0, 2]
spawn-yaw = 90
sound = "rain.ogg"
remove = ["Reference*"]
skip-clips = ["Jump"]
not-solid = ["Curtain*"]
seats = [{ position = [3, 0.45, 3], yaw = 180 }]

[cook]
replace = true
"""


def room(rail="Collision_Rail"):
    """A rail at x = 4, a curtain at x = −3, a cube at z = −3, and a cat that jumps."""
    meshes = [
        slab((-8, 8), (-8, 8)),
        block((4, 4.2), (0, 1.2), (-8, 8), rail, node=0),
        block((-3.1, -3), (0, 2.5), (-8, 8), "Curtain.001", node=1),
        block((-0.5, 0.5), (0, 1), (-4, -3), "Reference cube", node=2),
        block((0, 0.3), (0, 0.3), (5, 5.3), "Cat", node=3),
    ]
    nodes = [node(name=each.name) for each in meshes[1:]]
    nodes += [node((0, 0, 1), name="Spawn"), node((2, 0.4, 2), name="Seat.001")]
    nodes[-1].rotation = np.array(turn(-90))
    scene = scene_of(*meshes, nodes=nodes)
    jump = Channel(3, "translation", keys((0, 0, 0), (0, 1, 0), (0, 0, 0)))
    return replace(scene, clips=[Clip(name="Jump", channels=[jump])])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "loft").mkdir()
    (tmp_path / "loft/room.glb").write_bytes(write_glb(room()))
    (tmp_path / "loft/port.toml").write_text(PORT)
    soundfile.write(tmp_path / "loft/rain.ogg", np.sin(np.arange(4000) / 9), 8000)
    monkeypatch.chdir(tmp_path)  # a port's paths count from its own folder


def reaches(home, x):
    """Walk from the origin along X among a cook's boxes, and return how far that gets."""
    walker = Walker(slab((-1, 1), (-1, 1)), walls=False)
    walker.use(home.colliders)
    return walker.walk((0, 0), (x, 0))[0]


def names(home):
    return {each.name for each in home.instances}


def test_names_alone_give_the_spawn_a_seat_and_an_unseen_wall():
    home = load(cook("loft/room.glb").apk)
    assert home.spawn.position == approx((0, 0, 1))
    (seat,) = home.seats
    assert (*seat.position, seat.yaw) == approx((2, 0.4, 2, -math.pi / 2))
    assert names(home) == {"floor", "Curtain.001", "Reference cube", "Cat"}
    assert (reaches(home, 7), reaches(home, -7)) == approx((3.7, -2.7), abs=0.11)


@pytest.mark.parametrize(
    ("name", "unseen"),
    [
        *((each, True) for each in ("collider.001", "UCX_Rail", "Rail-colonly", "CollisionRail")),
        *((each, False) for each in ("vertex_colours", "Collisionless", "Rail_col")),
    ],
)
def test_only_whole_words_mean_collision(name, unseen):
    scene = load(write_glb(room(name)))
    assert (name not in names(scene), len(scene.colliders) == 1) == (unseen, unseen)


def test_each_key_reaches_the_cook_and_none_is_a_fault(run):
    made = run("cook", "loft/port.toml", "--output=cook.apk", "--json")
    assert (made.status, made.json["package"]) == (0, "com.meta.shell.env.footprint.haven2025")
    home = load("cook.apk")
    assert (*home.spawn.position, home.spawn.yaw) == approx((1, 0, 2, math.pi / 2))
    assert [(*each.position, abs(each.yaw)) for each in home.seats] == [
        approx((3, 0.45, 3, math.pi))
    ]
    assert (len(home.sounds), names(home)) == (1, {"floor", "Curtain.001", "Cat"})
    assert pose("cook.apk", time=1)["Cat"][:, 1].max() == approx(0.3)
    assert reaches(home, -7) == -7
    assert compare("loft/port.toml", "cook.apk").ok
    unchosen = {each.code for each in compare("loft/room.glb", "cook.apk").findings}
    assert {"wrong-spawn", "wrong-seat", "wrong-sound", "missing-mesh", "frozen"} <= unchosen


def test_flags_outrank_the_file(run):
    flags = "--spawn=0,0,0", "--sound=false", "--solid=Curtain.001", "--remove=Cat", "--no-replace"
    made = run("cook", "loft/port.toml", *flags, "--output=cook.apk", "--json")
    home = load("cook.apk")
    assert made.json["package"].startswith("com.environment.")
    assert (*home.spawn.position, home.spawn.yaw) == approx((0, 0, 0, math.pi / 2))
    assert (home.sounds, names(home)) == ([], {"floor", "Curtain.001"})
    assert reaches(home, -7) > -3


def test_the_export_is_of_the_source_as_edited():
    assert "Reference cube" not in names(load(to_glb(load("loft/port.toml"))[0]))


def test_a_name_that_matches_nothing_is_a_warning_with_the_nearest(run):
    outcome = run("info", "loft/room.glb", "--remove=cat")
    assert outcome.status == 0 and "no mesh is called cat; did you mean Cat?" in outcome.err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('max-texture-size = "512"', "give a whole number"),
        ("walls = 0", "give true or false"),
        ('qualty = "high"', "did you mean quality?"),
        ("spawn = [0, 0, 0]", "move it above that line"),
    ],
)
def test_a_wrong_option_gets_one_message(run, tmp_path, line, said):
    (tmp_path / "loft/port.toml").write_text(f"{PORT}{line}\n")
    message = run("cook", "loft/port.toml").refusal
    assert "port.toml" in message and said in message


@pytest.mark.parametrize("name", ["port.toml", "room.glb", "rain.ogg"])
def test_no_output_replaces_a_file_of_the_port(run, tmp_path, name):
    before = (tmp_path / "loft" / name).read_bytes()
    assert run("cook", "loft/port.toml", f"--output=loft/{name}").status == 2
    assert (tmp_path / "loft" / name).read_bytes() == before
