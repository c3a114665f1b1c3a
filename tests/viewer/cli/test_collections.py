"""`check` and `compare` on folders."""

import shutil

import pytest

from hslview.cook import cook
from hslview.formats.v79.gltf.writer import write_glb
from tests.cook.cooking import ground
from tests.viewer.scenes import scene_of


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    (folder / "in").mkdir()
    for name, x in (("a", 0), ("b", 1)):
        (source := folder / f"in/{name}.glb").write_bytes(write_glb(scene_of(ground(x=x))))
        cook(source, folder / f"out/{name}.v205.apk")
    return folder


@pytest.fixture(autouse=True)
def folders(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)


def results(outcome, key):
    return {each["input"].replace("\\", "/"): each["ok"] for each in outcome.json[key]}


def test_check_goes_on_past_a_bad_file_and_sums_up(run, tmp_path):
    assert (good := run("check", "out")).status == 0
    assert good.out.splitlines()[-1] == "2 of 2 homes pass"
    (tmp_path / "out/0.apk").write_bytes(b"")
    outcome = run("check", "out", "in/a.glb", "--json")
    assert (outcome.status, outcome.json["ok"]) == (1, False)
    assert list(results(outcome, "checks").values()) == [False, True, True, False]
    errors = [(f["code"], f["input"]) for f in outcome.json["findings"] if f["severity"] == "error"]
    assert [code for code, _ in errors] == ["not-examined", "needs-porting"]
    assert errors[1][1] == "in/a.glb"
    assert run("check", "gone.apk", "out/0.apk").status == 2


def test_check_takes_a_cook_in_place_of_the_source_beside_it(run, tmp_path):
    shutil.copy(tmp_path / "out/a.v205.apk", tmp_path / "in")
    outcome = run("check", "in", "--json")
    assert results(outcome, "checks") == {"in/a.v205.apk": True, "in/b.glb": False}


def test_a_folder_of_one_home_has_that_homes_keys_too(run, tmp_path):
    (tmp_path / "out/b.v205.apk").unlink()
    report = run("check", "out", "--json").json
    assert (report["format"], report["budget"]["triangles"], len(report["checks"])) == (
        "v205",
        2,
        1,
    )


def test_compare_pairs_by_name_and_says_what_has_no_partner(run, tmp_path):
    shutil.copy(tmp_path / "in/a.glb", tmp_path / "in/0.glb")
    shutil.copy(tmp_path / "out/a.v205.apk", tmp_path / "out/stray.apk")
    (tmp_path / "out/b.v205.apk").rename(tmp_path / "out/B.apk")
    outcome = run("compare", "in", "out", "--json", "--report=pages")
    assert outcome.status == 1
    assert results(outcome, "comparisons") == {
        "in/0.glb": False,
        "in/a.glb": True,
        "in/b.glb": True,
    }
    codes = [each["code"] for each in outcome.json["findings"] if each["severity"] != "info"]
    assert codes == ["not-examined", "cook-without-source"]
    assert sorted(path.name for path in (tmp_path / "pages").iterdir()) == ["a.html", "b.html"]


def test_compare_fails_the_wrong_cook_beside_its_source(run, tmp_path):
    (tmp_path / "in/b.glb").unlink()
    shutil.copy(tmp_path / "out/b.v205.apk", tmp_path / "in/a.v205.apk")
    outcome = run("compare", "in", "in")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (1, "0 of 1 homes pass")


@pytest.mark.parametrize("flag", ["out/a.v205.apk", "--report=one.html"])
def test_several_homes_need_folders(run, flag):
    assert "several homes need" in run("compare", "in", flag).refusal
