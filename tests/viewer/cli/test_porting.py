"""cook, check, compare and doctor, as commands."""

import pytest

from hslview.formats import load
from hslview.formats.export import to_glb
from tests.viewer.comparison.garden import garden, named, retime, still


@pytest.fixture
def saved(tmp_path):
    def save(scene, name="home.glb"):
        (tmp_path / name).write_bytes(to_glb(scene)[0])
        return name

    return save


@pytest.fixture
def small():
    scene = garden()
    scene.instances = [named(scene, name) for name in ("floor", "wheel", "flag")]
    return scene


def test_cook_says_what_each_mesh_became(run, saved, small, tmp_path):
    outcome = run("cook", saved(small, "my home.glb"))
    assert outcome.status == 0
    rows = dict(line.split()[:2] for line in outcome.out.splitlines()[1:4])
    assert rows == {"floor": "static", "wheel": "skin", "flag": "vat"}
    assert load(tmp_path / "my home.v205.apk").format == "v205"
    assert run("check", "my home.v205.apk", "--json").json["ok"]


def test_one_bad_home_in_a_folder_does_not_stop_the_rest(run, saved, small, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.apk").write_bytes(b"")
    saved(small, "in/b.glb")
    saved(small, "in/B.zip")
    outcome = run("cook", "in", "--output=out", "--json")
    assert outcome.status == 1
    assert "a.apk" in outcome.err
    assert [each["ok"] for each in outcome.json["cooks"]].count(True) == 2
    errors = [each for each in outcome.json["findings"] if each["severity"] == "error"]
    assert [each["code"] for each in errors] == ["not-cooked"]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "B.v205.apk",
        "b-2.v205.apk",
    ]


def test_cooking_nothing_is_status_2(run, tmp_path):
    assert run("cook", "gone.apk", "lost.apk", "--output=out").status == 2
    assert "folder" in run("cook", "gone.apk", "lost.apk", "--output=one.apk").refusal
    assert list(tmp_path.iterdir()) == []


def test_check_says_that_a_source_needs_porting(run, saved, small):
    outcome = run("check", saved(small))
    assert outcome.status == 1
    assert "[needs-porting]" in outcome.out


def test_compare_reports_the_keys_that_scripts_use(run, saved, small):
    source = saved(small, "source.glb")
    assert run("compare", source).status == 0
    retime(small, "wheel", still)
    outcome = run("compare", source, saved(small, "frozen.glb"), "--json")
    assert (outcome.status, outcome.json["ok"]) == (1, False)
    assert [(f["code"], f["mesh"]) for f in outcome.json["findings"]] == [("frozen", "wheel")]
    (wheel,) = (mesh for mesh in outcome.json["meshes"] if mesh["name"] == "wheel")
    assert wheel["max_error_mm"] == pytest.approx(2 * 300 * 2**0.5, abs=1)  # half a turn
    assert wheel["worst_time"] % 2 == pytest.approx(1, abs=0.05)


def test_doctor_names_the_depth_mode(run, gpu):
    report = run("doctor", "--json").json
    assert (report["ok"], report["renderer"]) == (True, gpu.name)
    assert ("less precise" in report["depth"]) != gpu.has_clip_control
