import json
import struct
import zipfile

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.asobo.classes.geometry import MESH_BEFORE_MORPHS
from hslview.formats.errors import FormatError
from hslview.formats.geometry.pose import Poser
from tests.formats.asobo.builder import Builder, codes, drawn, stored


@pytest.mark.parametrize(
    ("version", "game"),
    [
        ("v1.22", "Sitting Ducks"),
        ("v2.128.52.19", "A Plague Tale"),
        ("TotemTech Data v1.75", "Kalisto"),
        ("v9.9.9.9", "an unknown game"),
    ],
)
def test_other_containers_are_refused_by_name(version, game):
    with pytest.raises(FormatError, match=f"^x.DPC: .*{game}.*FUEL for PC"):
        load(Builder(version).to_bytes(), name="x.DPC")


def test_older_meshes_have_no_morphs(tmp_path):
    file = Builder("v1.381.65.09")
    scene = file.world(file.mesh("old", form=MESH_BEFORE_MORPHS)).load(tmp_path)
    assert (drawn(scene), codes(scene)) == (["@old"], [])


def test_leftovers_of_unknown_layout_are_listed_only(tmp_path):
    file = Builder("v1.325.50.07")
    scene = file.world(file.mesh("old")).load(tmp_path)
    assert (drawn(scene), codes(scene)) == ([], ["asobo-not-shown"])
    assert scene.details["objects"]["Mesh_Z"] == ["old"]


def test_an_unknown_class_is_listed_and_printed_as_bytes(file, tmp_path):
    file.objects["odd"] = stored("Odd_Z", "odd", b"", b"\xab" * 9, packed=True)
    (odd,) = file.load(tmp_path).attachments
    assert json.loads(odd.read())["body"] == "ab" * 9


@pytest.mark.parametrize("prefix", [b"", b"BFF0" + struct.pack("<HBB4H", 10, 0, 0, 1, 381, 67, 9)])
def test_an_object_that_another_tool_took_out_opens(file, prefix):
    assert load(prefix + file.objects[file.mesh("lone", packed=True)]).triangle_count == 1


def test_a_zipped_file_opens_with_its_names(file, tmp_path):
    path = file.world(file.mesh("thing")).save(tmp_path / "level.DPC")
    with zipfile.ZipFile(tmp_path / "level.zip", "w") as archive:
        for each in (path, path.with_suffix(".NPC")):
            archive.write(each, each.name)
    assert drawn(load(tmp_path / "level.zip")) == ["@thing"]


def test_short_names_are_recovered_from_scripts(file):
    file.add("UserDefine_Z", "script", text='[V:LINKM "Hood+HINGE" "Door"]')
    file.world(file.mesh("Door"))
    assert load(file.to_bytes()).details["objects"]["Mesh_Z"] == ["Door"]


def test_ids_cross_to_companions_and_to_shared_files(file, tmp_path):
    other = Builder()
    file.world(other.mesh("far"))
    alone = file.load(tmp_path)
    assert (drawn(alone), codes(alone)) == ([], ["asobo-unresolved-id"])
    assert drawn(file.load(tmp_path, companions=[other.save(tmp_path / "other.DPC")])) == ["@far"]
    other.save(tmp_path / "SHARED.DPC")
    assert drawn(file.load(tmp_path)) == ["@far"]


def test_a_companion_of_another_kind_is_refused(file, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(FormatError, match=r"notes\.txt: it is neither"):
        file.load(tmp_path, companions=[tmp_path / "notes.txt"])


@pytest.mark.parametrize(
    "flaw",
    [
        {"indices": (0, 1, 3)},
        {"group": {"triangle_count": 2}},
        {"group": {"triangle_count": 2**32 - 1, "index_buffer": 9}},
        {"group": {"vertex_buffer": 1}},
        {"group": {"primitive": 1}},
        {"vertices": [{"position": (0, float("nan"), 0)}] * 3},
        {"stride": 1, "vertices": b"abc"},
    ],
)
def test_a_damaged_mesh_costs_only_itself(file, tmp_path, flaw):
    scene = file.world(file.mesh("bad", **flaw), file.mesh("good")).load(tmp_path)
    assert (drawn(scene), codes(scene)) == (["@good"], ["damaged-asset"])
    assert "Mesh_Z bad, stored at byte 2048" in scene.findings[0].message


def test_a_cut_off_file_keeps_what_is_whole(file):
    file.world("first", "last").mesh("first")
    file.mesh("last")
    scene = load(file.to_bytes()[: 2048 + sum(map(len, file.objects.values())) - 1])
    assert scene.triangle_count == 1
    assert codes(scene) == ["damaged-asset", "asobo-unresolved-id"]
    with pytest.raises(FormatError, match="ends inside its header"):
        load(file.to_bytes()[:2000])


def test_random_damage_gives_findings_or_one_clear_error(samples):
    whole, rng = (samples / "asobo/garage.DPC").read_bytes(), np.random.default_rng(5)
    places, noticed = np.flatnonzero(np.frombuffer(whole, np.uint8)), 0
    for _ in range(40):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.choice(places, 12)] = rng.choice([0, 1, 0x7F, 0xFF], 12)
        try:
            scene = load(damaged.tobytes())
        except FormatError:
            continue
        noticed += "damaged-asset" in codes(scene)
        assert np.isfinite(Poser(scene).bounds(scene.instances, 0.7)).all()
    assert noticed > 10
