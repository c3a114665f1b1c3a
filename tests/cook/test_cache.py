"""A cached cook equals a cold one, whatever has changed and whatever has happened to the cache."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from hslview.cook import cache
from hslview.cook.motion.planner import Planner
from hslview.cook.records import from_record, to_record
from hslview.formats.material import Material
from hslview.formats.scene import Place
from tests.cook.cooking import cooked, ground, lump
from tests.cook.motion.test_motion import morphing, spin
from tests.viewer.scenes import node, quadrants, scene_of, thing


def garden():
    return scene_of(
        ground(),
        thing("wheel", lump(), Material(), node=1),
        thing("flag", material=Material(), node=2, **morphing()),
        thing("rock", lump(count=600), Material(texture=quadrants()), node=3),
        nodes=[node((0, 1, -2)), node(parent=0), node((1, 1, -1)), node((-2, 0, 0))],
        channels=[(1, "rotation", spin())],
        spawn=Place(),
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HSLVIEW_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def scaled(array):
    array *= np.asarray(1.25, array.dtype)


CHANGES = {
    "a parent": lambda scene: scaled(scene.nodes[0].translation),
    "a key": lambda scene: scaled(scene.instances[2].morph_weights.values),
    "a target": lambda scene: scaled(scene.instances[2].mesh.morphs),
    "a loop": lambda scene: setattr(scene.clips[0].channels[0].track, "loop", 3.0),
    "a vertex": lambda scene: scaled(scene.instances[3].mesh.positions[5]),
    "a colour": lambda scene: setattr(scene.instances[3].material, "colour", np.full(4, 0.5)),
    "the spawn": lambda scene: setattr(scene, "spawn", Place(position=np.array([4.0, 0, 4]))),
}


def test_a_cook_after_any_change_equals_a_cold_one(folder, monkeypatch):
    scene, cooks = garden(), set()
    cooks.add(cooked(scene, check=False).apk)
    for number, (name, change) in enumerate(CHANGES.items()):
        change(scene)
        warm = cooked(scene, check=False)
        with monkeypatch.context() as patch:
            patch.setenv("HSLVIEW_CACHE_DIR", str(folder.with_name(str(number))))
            assert cooked(scene, check=False) == warm, name
        cooks.add(warm.apk)
    assert len(cooks) == 1 + len(CHANGES)


def test_moving_a_still_mesh_fits_nothing_again_and_damage_is_passed_over(folder, monkeypatch):
    scene = garden()
    first = cooked(scene)
    entries = sorted(folder.iterdir())
    contents = [each.read_bytes() for each in entries]
    damaged = [b"", contents[1][:-5], contents[2][:-1] + b"?", contents[0]]
    for entry, data in zip(entries, damaged, strict=False):
        entry.write_bytes(data)
    assert cooked(scene) == first
    assert [each.read_bytes() for each in entries] == contents

    monkeypatch.delattr(Planner, "moving")
    scene.nodes[3] = replace(scene.nodes[3], translation=np.array([-3.0, 0, 0]))
    assert cooked(scene).apk != first.apk


def test_other_code_finds_nothing(folder, monkeypatch):
    cache.Cache().put("key", b"data")
    assert cache.Cache().get("key") == b"data"
    monkeypatch.setattr(cache, "code_key", lambda: "another version")
    assert cache.Cache().get("key") is None


@dataclass
class Pair:
    first: object
    second: object


def test_a_record_keeps_values_and_sharing_and_makes_only_the_named_classes():
    shared, given = np.arange(6, dtype="f2").reshape(2, 3), object()
    record = b"".join(to_record(Pair([shared, b"abc", None], {"a": (shared, given)}), [given]))
    back = from_record(record, [Pair], ["stand-in"])
    assert (back.first[0].dtype, back.first[0].tolist()) == (np.float16, shared.tolist())
    assert back.first[1:] == [b"abc", None]
    assert back.second["a"][0] is back.first[0]
    assert back.second["a"][1] == "stand-in"
    with pytest.raises(KeyError):
        from_record(record, [], [given])
