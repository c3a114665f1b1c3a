"""`hslview headset` as a user runs it, against the fake adb."""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from hslview.cook import apk
from hslview.cook.check import check
from hslview.cook.headset import adb
from hslview.cook.headset.device import connect
from hslview.cook.headset.identity import identify
from hslview.viewer.cli import main
from tests.cook.headset import fake_adb
from tests.cook.headset.conftest import VISTA, stock_apk, zipped
from tests.cook.headset.fake_adb import DEFAULTS, HAVEN, SETUP_HOME
from tests.cook.test_donor_only import setup_home, shaders_in

REJECTION = [
    "MeshDefinition::fix verification failed",
    "Environment failed to load, falling back to device default",
    f"Scene loaded: apk://{SETUP_HOME}/assets/scene.zip",
]


def codes(result):
    return {finding["code"] for finding in result.json["findings"]}


def test_no_test_can_reach_a_real_adb(no_real_adb, monkeypatch):
    assert Path(adb._find_program()) == no_real_adb
    monkeypatch.delenv("ADB")
    assert Path(adb._find_program()) == no_real_adb


def test_adb_is_a_program_whose_path_may_hold_spaces(made, tmp_path, monkeypatch, capsys):
    device = fake_adb.FakeHeadset(tmp_path)
    device.put(HAVEN, made.haven)
    device.state |= {"root": True, "selected": "apk://com.environment.a/assets/scene.zip"}
    device.save()
    program = tmp_path / ("my adb.bat" if os.name == "nt" else "my adb")
    command = f'"{sys.executable}" -SI "{fake_adb.__file__}" "{tmp_path}"'
    program.write_text(f"@{command} %*" if os.name == "nt" else f'#!/bin/sh\nexec {command} "$@"')
    program.chmod(0o755)
    monkeypatch.setenv("ADB", str(program))
    assert main(["headset", "status", "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert (status["haven"], status["root"]) == ("original", True)
    assert connect().shell.selection() == device.state["selected"]  # quotes must get through


@pytest.mark.parametrize("home", ["loft", "own", "replace"])
def test_without_root_any_home_takes_havens_place_and_gives_it_back(bench, made, home):
    vista = bench.files(VISTA)
    result = bench.hslview("install", getattr(made, home), typed="y\n")
    assert result.status == 0
    assert "not been tried on a headset" in result.text.partition("Go on?")[0]
    assert f"uninstall Haven ({HAVEN})" in result.text.partition("Go on?")[0]
    (installed,) = bench.files(HAVEN).values()
    assert check(installed).ok
    assert identify(installed).cook_mark
    assert bench.backups() == {"haven-1": made.haven}

    assert bench.hslview("restore", "--yes").status == 0
    assert (bench.files(HAVEN), bench.files(VISTA)) == (made.haven, vista)
    assert "nothing to restore" in bench.hslview("restore").text


def test_a_second_install_neither_backs_up_the_cook_nor_uninstalls(bench, made):
    bench.state["stubborn"] = True
    bench.hslview("install", made.replace, "--yes")
    bench.state["calls"].clear()
    assert bench.hslview("install", made.own, "--yes").status == 0
    assert bench.backups() == {"haven-1": made.haven}
    assert not any("uninstall" in call for call in bench.changes())
    status = bench.hslview("status", "--json").json
    assert (status["haven"], status["root"], status["shell"]) == ("cook", False, "206.0.0.1.2")
    assert Path(status["backup"]).name == "haven-1"


def test_with_root_the_home_is_selected_and_haven_is_left_alone(bench, made):
    bench.state["root"] = True
    for _ in range(2):
        assert bench.hslview("install", made.own, "--yes").status == 0
    assert bench.state["selected"] == "apk://com.environment.loft/assets/scene.zip"
    assert bench.hslview("restore", "--yes").status == 0
    assert (bench.state["selected"], bench.files(HAVEN)) == (DEFAULTS["selected"], made.haven)
    assert not any("uninstall" in call for call in bench.changes())


@pytest.mark.parametrize(
    ("words", "typed", "status"), [([], "n\n", 1), ([], "", 1), (["--dry-run"], "", 0)]
)
def test_without_consent_nothing_changes(bench, made, words, typed, status):
    result = bench.hslview("install", made.replace, *words, typed=typed)
    assert (result.status, bench.changes(), bench.data.exists()) == (status, [], False)
    assert "uninstall Haven" in result.text


def test_what_must_not_be_installed_is_refused(bench, made, tmp_path):
    changed = bytearray(Path(made.replace).read_bytes())
    changed[10] ^= 1
    (tmp_path / "changed.apk").write_bytes(changed)
    result = bench.hslview("install", tmp_path / "changed.apk", "--yes")
    assert (result.status, "fails its check" in result.text) == (1, True)
    assert bench.hslview("install", tmp_path / "absent.apk", "--yes").status == 2
    bench.state["selected"] = "apk://com.meta.environment.prod.theaterhome/assets/scene.zip"
    assert "select Haven" in bench.hslview("install", made.replace, "--yes").text
    bench.state["root"] = True
    assert "left alone" in bench.hslview("install", made.loft, f"--package={VISTA}", "--yes").text
    assert bench.changes() == []


def test_a_failed_install_restores_at_once(bench, made):
    bench.state["refuses"] = [hashlib.sha256(Path(made.replace).read_bytes()).hexdigest()]
    result = bench.hslview("install", made.replace, "--yes")
    assert (result.status, bench.files(HAVEN)) == (1, made.haven)
    assert "the headset is full" in result.text
    assert codes(bench.hslview("status", "--json")) == set()


def test_nothing_is_removed_without_a_backup_or_from_the_system(bench, made):
    bench.data.write_text("in the way")
    assert bench.hslview("install", made.replace, "--yes").status == 1
    assert bench.changes() == []
    bench.data.unlink()
    bench.state["system"].append(HAVEN)
    assert "only root" in bench.hslview("install", made.replace, "--yes").text
    assert bench.files(HAVEN) == made.haven


@pytest.mark.parametrize("fault", ["unplug-after", "interrupt"])
def test_after_a_cut_every_command_offers_the_way_back(bench, made, fault, tmp_path):
    bench.hslview("install", made.replace, "--yes")
    removal = next(n for n, call in enumerate(bench.state["calls"]) if "uninstall" in call)
    bench.hslview("restore", "--yes")
    bench.state |= {"calls": [], "faults": {str(removal + 2): fault}}
    result = bench.hslview("install", made.replace, "--yes")
    assert (result.status, bench.files(HAVEN)) == (130 if fault == "interrupt" else 2, {})
    assert "headset restore" in result.text
    for devices in ({}, DEFAULTS["devices"]):
        bench.state["devices"] = devices
        for words in (["status"], ["log"], ["pull", "-o", tmp_path], ["install", made.own]):
            assert "headset restore" in bench.hslview(*words).text


@pytest.mark.parametrize(
    "mark",
    [
        {"kind": "combined"},
        {"asset": "meta/hslview_loft/a"},
        {"asset": "meta/home_c25/1f/shaders/wispscale.surface/shader"},
        {"assets/_editor_session.hsledit": b"x"},
        None,
    ],
)
def test_a_cook_never_passes_for_the_original(bench, made, mark):
    cook = {"base.apk": stock_apk(made.stranger, **mark) if mark else stock_apk(apk.load_key())}
    bench.put(HAVEN, cook)
    result = bench.hslview("install", made.replace, typed="y\n")
    assert "no backup of the original" in result.text.partition("Go on?")[0]
    assert (result.status, bench.backups()) == (0, {"cook-1": cook})
    assert "no whole backup" in bench.hslview("restore", "--yes").text
    assert bench.files(HAVEN)


def test_real_files_are_told_apart(samples):
    manifest = (samples / "stock-v205/haven_AndroidManifest.axml").read_bytes()
    haven = identify(zipped({apk.MANIFEST_ENTRY: manifest}))
    assert (haven.package, haven.kind, haven.cook_mark) == (HAVEN, "footprint", None)
    assert "Editor" in identify((samples / "peer-cooked/morph.v205.apk").read_bytes()).cook_mark


def test_an_update_by_meta_is_restored_but_not_a_strangers_footprint(bench, made):
    update = made.haven | {"base.apk": stock_apk(made.meta, version=2)}
    others = [{"base.apk": stock_apk(made.stranger)}, {"base.apk": update["base.apk"]}]
    for files in (made.haven, update, *others):
        bench.put(HAVEN, files)
        assert bench.hslview("install", made.replace, "--yes").status == 0
    assert [bench.backups()[f"haven-{n}"] for n in (1, 2, 3, 4)] == [made.haven, update, *others]
    bench.hslview("restore", "--yes")
    assert bench.files(HAVEN) == update


def test_a_damaged_backup_is_not_used_and_a_copy_from_elsewhere_is(bench, made, tmp_path):
    folder = Path(bench.hslview("install", made.replace, "--yes", "--json").json["backup"])
    shutil.copytree(folder, tmp_path / "by hand", ignore=shutil.ignore_patterns("*.json"))
    (folder / "split_config.en.apk").write_bytes(b"rot")
    cook = bench.files(HAVEN)
    result = bench.hslview("restore", "--yes", "--json")
    assert (result.status, bench.files(HAVEN)) == (1, cook)
    assert "headset-backup-damaged" in codes(result)
    assert bench.hslview("restore", "--yes", "--backup", tmp_path / "by hand").status == 0
    assert bench.files(HAVEN) == bench.backups()["haven-2"] == made.haven


def test_a_backup_in_format_1_is_restored_by_cable_or_wifi(bench, made):
    """Written out by hand: this is what users have on disk, so it must never need a change."""
    folder = bench.data / "headsets/1WMHH000000001/haven-1"
    folder.mkdir(parents=True)
    for name, data in made.haven.items():
        (folder / name).write_bytes(data)
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in made.haven.items()}
    record = {"format": 1, "package": HAVEN, "signer": "ab", "files": hashes, "later": "key"}
    (folder / "backup.json").write_text(json.dumps(record))
    bench.put(HAVEN, {})
    bench.state["devices"] = {"ANOTHER": "device", "192.0.2.1:5555": "device"}
    assert bench.hslview("restore", "--yes", "--serial=ANOTHER").status == 1
    assert bench.hslview("restore", "--yes", "--serial=192.0.2.1:5555").status == 0
    assert bench.files(HAVEN) == made.haven


@pytest.mark.parametrize(
    ("state", "outcome", "offer"),
    [
        ({"reactions": [REJECTION]}, "rejected", "--donor-only"),
        ({"reactions": [["envIsFootprint=1", *REJECTION]]}, "rejected", "--as-footprint"),
        (
            {"reactions": [["Fatal signal 11 (SIGSEGV) in tid 7 (HSR:Async-0)"]]},
            "crashed",
            "--donor-only",
        ),
        ({"asleep": True, "log": [f"Scene loaded: {DEFAULTS['selected']}"]}, "unknown", None),
    ],
)
def test_install_says_what_the_log_says(bench, made, state, outcome, offer):
    bench.state |= json.loads(json.dumps(state))
    result = bench.hslview("install", made.loft, "--yes", "--json")
    assert (result.status, result.json["outcome"], result.json["offer"]) == (1, outcome, offer)
    assert bench.hslview("log", result.json["log"], "--json").json["outcome"] == outcome


@pytest.mark.parametrize(
    ("state", "advice"),
    [
        ({"devices": {}}, "developer mode"),
        ({"devices": {"A": "unauthorized"}}, "Allow USB debugging"),
        ({"devices": {"A": "offline"}}, "wake or restart"),
        ({"devices": {"A": "device", "B": "device"}}, "--serial"),
        ({"maker": "samsung"}, "connect a Meta Quest"),
        ({}, "platform tools"),
    ],
)
def test_without_a_headset_one_line_says_what_to_do(bench, made, state, advice, monkeypatch):
    bench.state |= state
    if not state:
        monkeypatch.setenv("ADB", str(bench.folder / "absent"))
    result = bench.hslview("install", made.replace, "--yes")
    assert (result.status, result.text.count("\n"), advice in result.text) == (2, 1, True)


def test_pull_copies_every_home_and_replaces_no_file(bench, made, tmp_path):
    homes = tmp_path / "homes"
    assert set(bench.hslview("pull", "-o", homes, "--json").json["homes"]) == {
        HAVEN,
        SETUP_HOME,
        VISTA,
    }
    assert bench.changes() == []
    bench.hslview("install", made.replace, "--yes")
    assert bench.hslview("pull", "-o", homes).status == 1
    assert {each.name: each.read_bytes() for each in (homes / HAVEN).iterdir()} == made.haven


@pytest.mark.parametrize("flags", [[], ["--spawn-yaw=90"]], ids=["as it is", "mended"])
def test_a_rejected_cook_is_not_offered_again_with_the_same_shaders(bench, made, flags):
    bench.state["reactions"] = [REJECTION]
    result = bench.hslview("install", made.replace, *flags, typed="y\ny\ny\n")
    assert result.status == 1
    assert "install its source with --donor-only" in result.text


def test_a_rejected_home_is_cooked_again_with_the_setup_homes_shaders(bench, made, samples):
    donor = apk.package(setup_home(samples), package=SETUP_HOME, label="Setup", key=made.meta)
    bench.put(SETUP_HOME, {"EnvironmentNuxD.apk": donor})
    bench.state["reactions"] = [REJECTION]
    result = bench.hslview("install", made.loft, "--json", typed="y\ny\ny\n")
    assert (result.status, result.json["outcome"]) == (0, "loaded")
    assert "headset-rejected" not in codes(result)
    assert [*shaders_in(bench.files(HAVEN)["base.apk"]).values()] == [
        shaders_in(donor)["unlit.surface"]
    ]
