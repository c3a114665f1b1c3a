import math

import pytest

from hslview.formats import load
from tests.formats.homes import Gltf, apk, codes, zipped

QUARTER_TURN = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]  # about Y


def with_empty(name, **node):
    gltf = Gltf()
    gltf.place()
    empty = gltf.add("nodes", name=name, translation=[0, 1, -2], **node)
    gltf.add("nodes", children=[empty], translation=[5, 0, 0], rotation=QUARTER_TURN)
    return gltf


@pytest.mark.parametrize("name", ["Spawn", "spawn", "SPAWN.001", "Spawn_Point"])
def test_the_player_starts_on_the_spawn_empty_facing_its_minus_z(name):
    scene = load(with_empty(name).glb())
    assert [*scene.spawn.position, scene.spawn.yaw] == pytest.approx([3, 1, 0, math.pi / 2])
    assert codes(scene) == ["named-spawn"]


def test_other_words_meshes_and_bones_are_no_spawn():
    bone = with_empty("Spawn")
    bone.add("skins", joints=[1])
    others = [with_empty("Spawning pool"), with_empty("Respawn"), with_empty("Spawn", mesh=0), bone]
    assert [load(gltf.glb()).spawn for gltf in others] == [None] * 4


def test_of_several_spawns_the_plainest_name_wins():
    gltf = with_empty("Spawn.001")
    gltf.add("nodes", name="Spawn")
    scene = load(gltf.glb())
    assert scene.spawn.name == "Spawn"
    assert "not on Spawn.001" in scene.findings[0].message


def test_names_mean_nothing_inside_a_v79_package():
    gltf = with_empty("Spawn")
    assert not load(apk(gltf.files())).spawn.position.any()
    assert gltf.load().spawn is None
    assert load(zipped(gltf.files()), name="download.zip").spawn.name == "Spawn"
