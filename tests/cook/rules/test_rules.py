import json
import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from hslview.cook import CookOptions, apk, cook, rules
from hslview.cook.check import check
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.errors import HslviewError
from hslview.formats.v205.assets.hzan import read_clip, read_skeleton
from hslview.formats.v205.assets.template import component, read_json, vector
from hslview.formats.v205.flat import Schema
from tests.cook.rules import package_faults  # noqa: F401 (it adds to FAULTS)
from tests.cook.rules.asset_faults import move
from tests.cook.rules.faultless_home import FaultlessHome, path
from tests.cook.rules.planting import FAULTS
from tests.formats.v205.builders import bytes_of, files_of, transform, zipped

# The shaders of the test home hold no modules. The others follow from a fault and name no rule.
ASIDE = {"shader-not-run", "other-start-template"}


@pytest.fixture(scope="module")
def key():
    return apk.load_key()


def blamed(result):
    return {(each.code, each.mesh) for each in result.findings if each.code not in ASIDE}


def test_a_faultless_home_passes_and_has_a_budget(key):
    result = check(FaultlessHome().apk(key))
    assert result.ok
    assert blamed(result) == set()
    assert json.loads(json.dumps(result.to_json()))["budget"] == {
        "triangles": 6 + 4,  # the sky is a tetrahedron
        "vertices": 18 + 4,
        "draws": 7,
        "blended_draws": 0,
        "textures": 2,
        "texture_bytes": 7 * 4 * 4 * 4,
        "joints": 4,
    }


@pytest.mark.parametrize(("code", "mesh", "plant"), FAULTS, ids=[f[2].__name__ for f in FAULTS])
def test_a_planted_fault_is_caught_and_nothing_else_is_blamed(key, code, mesh, plant):
    home = FaultlessHome()
    plant(home)
    result = check(home.apk(key))
    assert blamed(result) == {(code, mesh)}
    finding = next(each for each in result.findings if each.code == code)
    assert result.ok == (finding.severity != "error")
    if finding.message.startswith("content/") and code != "shader-input-missing":  # of an entity
        assert finding.message.startswith(finding.asset)
    assert all(each.asset.startswith("content/") for each in result.findings if each.asset)
    assert ". A headset " in finding.message
    assert any(f"({evidence})" in finding.message for evidence in Evidence)


def test_every_rule_has_a_planted_fault():
    modules = [module for module in vars(rules).values() if isinstance(module, type(rules))]
    declared = {
        each.code.name
        for module in modules
        for each in vars(module).values()
        if isinstance(each, Rule)
    }
    assert declared - {code for code, _, _ in FAULTS} == {"needs-porting"}


def test_an_asset_that_nothing_uses_breaks_no_rule(key):
    home = FaultlessHome()
    home.assets["spare_mesh"] = bytes_of(home.assets["rock_mesh"])[:50]
    assert check(home.apk(key)).ok


def test_a_bare_or_unpacked_scene_skips_the_apk_rules(tmp_path):
    data = FaultlessHome().scene_zip()
    for name, content in files_of(data).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for home in (data, tmp_path):
        assert check(home).ok
        assert blamed(check(home)) == {("not-packaged", None)}


def test_an_apk_inside_a_download_is_checked():
    download = zipped({"readme.txt": b"", "home.apk": FaultlessHome().apk(None)})
    assert blamed(check(download)) == {("apk-signature-invalid", None)}


def test_a_companion_supplies_what_the_home_lacks(key, tmp_path):
    (tmp_path / "other.apk").write_bytes(FaultlessHome().apk(key))
    home = FaultlessHome()
    del home.assets["rock_mesh"]
    assert not check(home.apk(key)).ok
    assert check(home.apk(key), companions=[tmp_path / "other.apk"]).ok


@pytest.mark.parametrize(("x", "ok"), [(0, True), (3.4, True), (3.7, False)])
def test_a_tilted_collider_holds_the_spawn_only_where_it_lies(key, x, ok):
    home = FaultlessHome()
    home.entities["ground"].components[0] = transform((0, -5, 0), (0, 0, np.pi / 4))
    home.component("ground", "ColliderBox").fields["halfExtents"] = vector((5, 0.01, 5))
    move(home, "spawn", (x, 0, 0))
    assert check(home.apk(key)).ok == ok


@pytest.mark.parametrize(("direction", "ok"), [("PositiveY", True), ("PositiveX", False)])
def test_a_boundary_plane_is_a_floor_if_it_faces_up(key, direction, ok):
    home = FaultlessHome()
    home.entities["ground"].components[1] = component("ColliderBoundaryPlane", direction=direction)
    assert check(home.apk(key)).ok == ok


def test_a_v79_home_needs_porting_and_says_what_will_change(samples):
    result = check(samples / "peer-cooked" / "sky_audio.v79.apk")
    assert not result.ok
    assert result.findings[0].code == "needs-porting"
    assert "skybox" in {each.mesh for each in result.findings}, "its dome is 8 km away"
    assert result.budget["triangles"] == 1050


@pytest.mark.parametrize("replacing", [False, True])
def test_our_own_cook_breaks_no_rule(samples, replacing):
    options = CookOptions(quality="fast", replace=replacing, check=False)
    for name in ("node_trs", "morph", "opa_scroll_vat", "sky_audio"):
        cooked = cook(samples / "peer-cooked" / f"{name}.v79.apk", options=options)
        assert {each.code for each in check(cooked.apk).findings} <= {"edge-of-world"}, name


def test_a_damaged_home_is_judged_or_refused():
    faultless = files_of(FaultlessHome().scene_zip())
    chance = random.Random(5)
    verdicts = set()
    for _ in range(80):
        name = chance.choice(sorted(faultless))
        data = bytearray(faultless[name])
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 48, 127, 128, 255])
        with suppress(HslviewError):
            verdicts.add(check(zipped(faultless | {name: bytes(data)})).ok)
    assert verdicts == {True, False}


def test_it_needs_no_gl():
    script = "import sys, hslview.cook.check; sys.exit('moderngl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_peer_cooks(samples):
    unsolid, lacks_colours = "floor-not-solid", "shader-input-missing"
    expected = {
        "big_mesh": {"spawn-far-from-home", "past-far-plane"},
        "sky_audio": {"no-floor-under-spawn", "skybox-not-cube"},
        "fox_skinned": set(),
        "node_trs": {"edge-of-world"},
        # Their spawns are well placed, but their boxes cover only the corners of the floor.
        "morph": {unsolid},
        "room_materials": {unsolid},
        "node_vat": {unsolid, lacks_colours},
        "opa_scroll_vat": {unsolid, lacks_colours},
    }
    for name, codes in expected.items():
        findings = check(samples / "peer-cooked" / f"{name}.v205.apk").findings
        found = {each.code for each in findings if not each.code.startswith("vat-")}
        assert found == codes | {"apk-signature-invalid"}, name


def test_the_files_of_official_homes_break_no_rule(samples):
    patterns = ("*.rendmesh", "*.rendtxtr", "*.matl", "haven-templates/*.hstf")
    paths = [file for pattern in patterns for file in (samples / "stock-v205").glob(pattern)]
    assert len(paths) == 37
    for file in paths:
        assert blamed(check(file)) == {("lone-asset", None)}, file.name


def test_a_lone_asset_is_held_to_its_own_rules():
    mesh = FaultlessHome().assets["rock_mesh"]
    mesh.lods[0].threshold = None
    assert blamed(check(bytes_of(mesh))) == {("lone-asset", None), ("mesh-no-lod-threshold", None)}


@pytest.mark.parametrize("misaligned", [False, True])
def test_each_file_of_a_home_is_parsed_once(key, misaligned):
    home = FaultlessHome()
    for code, _, plant in FAULTS:
        if misaligned and code == "flatbuffer-invalid":
            plant(home)
            break
    data, parses = home.apk(key), Counter()
    readers = {each.__code__ for each in (Schema.read, read_json, read_clip, read_skeleton)}

    def count(frame, event, _):
        if event == "call" and frame.f_code in readers:
            parses[bytes(frame.f_locals["data"])] += 1

    sys.setprofile(count)
    try:
        assert check(data).ok != misaligned
    finally:
        sys.setprofile(None)
    files = list(files_of(home.scene_zip()).values())
    assert len(parses) >= len(set(files))
    assert [times for file, times in parses.items() if times > max(files.count(file), 1)] == []


@pytest.mark.parametrize("fault", ["mesh-no-lod-threshold", "damaged-asset", "component-too-new"])
def test_a_finding_points_at_its_asset_and_at_the_right_namesake(key, fault):
    home, asset = FaultlessHome(), None
    home.entities["flag"].name = "rock"
    if fault == "mesh-no-lod-threshold":
        home.assets["flag_mesh"].lods[0].threshold, asset = None, path("flag_mesh")
    elif fault == "damaged-asset":
        home.assets["cloth_material"].values, asset = b"", path("cloth_material")
    else:
        components = home.entities["flag"].components
        components[0] = replace(components[0], version=99)
    found = [each for each in check(home.apk(key)).findings if each.code == fault]
    assert [(each.mesh, each.instance, each.asset) for each in found] == [("rock", "rock#2", asset)]


def test_the_rules_load_neither_check_nor_a_stage_of_the_cook():
    script = "import sys, hslview.cook.rules.lone; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    loaded = {name.split(".")[2] for name in names if name.startswith("hslview.cook.")}
    assert loaded == {"rules", "apk", "haven", "options", "budget"}
