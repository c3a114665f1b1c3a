"""Explaining a log. The lines are made up around the fragments that other tools quote."""

import pytest

from hslview.cook.headset.log import explain, read_log
from hslview.cook.headset.report import load_report
from hslview.formats import HslviewError
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.package import Content
from hslview.formats.v205.refs import AssetType
from tests.cook.cooking import cooked, ground, home
from tests.cook.headset.fake_adb import HAVEN, SETUP_HOME, line

CHOSEN = f"SetSystemEnvironment resolved to apk://{HAVEN}/assets/scene.zip"
LOADED = f"Scene loaded: apk://{HAVEN}/assets/scene.zip"
FALLBACK = [
    "Environment failed to load, falling back to device default",
    f"SetSystemEnvironment resolved to apk://{SETUP_HOME}/assets/scene.zip",
    f"Scene loaded: apk://{SETUP_HOME}/assets/scene.zip",
    "Hsr environment loaded",
]
HARMLESS = ["unable to open package /a/streamables.zip", "ErrorNotReady"]
CRASH = "Fatal signal 11 (SIGSEGV) in tid 9 (Render), pid 1 (.oculus.vrshell)"


def log(*texts, pid=1):
    return "".join(line(pid, text, "E") + "\r\n" for text in texts)


@pytest.mark.parametrize(
    ("text", "outcome", "cause"),
    [
        (log(CHOSEN, *HARMLESS, LOADED), "loaded", ""),
        (log("Scene loaded: <none>", CHOSEN, "Hsr environment loaded"), "loaded", ""),
        (log(CHOSEN, *HARMLESS, *FALLBACK), "rejected", "never became ready"),
        (log(CHOSEN, "Failed to load hsr", "No entities", *FALLBACK), "rejected", "is empty"),
        (log(CHOSEN, "postInitAsset failed", "LoadEntry not found", *FALLBACK), "rejected", "list"),
        (log(CHOSEN, LOADED, *FALLBACK), "rejected", "no reason"),
        (log(CHOSEN, *FALLBACK[2:]), "rejected", "setup home opened"),
        (log(f"Could not get package info for ({HAVEN})"), "rejected", "not installed"),
        (log(CHOSEN, "Invalid ResPath for HSR package"), "rejected", "V79"),
        (log(CHOSEN, LOADED, CRASH), "crashed", "died"),
        (log(CHOSEN, CRASH, "#02 RenderSystem::CreateRenderGroups"), "crashed", "tables"),
        (log(CHOSEN, "std::length_error") + log(CHOSEN, pid=2), "crashed", "animation"),
        (
            log(CHOSEN, LOADED) + log("Fatal signal 6, pid 7 (a.game)", "std::length_error", pid=7),
            "loaded",
            "",
        ),
        (log(CHOSEN, "No entities", *FALLBACK) + log(CHOSEN, LOADED, pid=2), "loaded", ""),
        (log(CHOSEN, LOADED) + log(CHOSEN, "No entities", *FALLBACK, pid=2), "rejected", "empty"),
        (log(CHOSEN), "unknown", "wear the headset"),
        ("", "unknown", "wear the headset"),
    ],
)
def test_the_last_load_is_explained(text, outcome, cause):
    load = explain(text)
    assert (load.outcome, cause in load.cause) == (outcome, True), load
    assert load.line in text


def test_another_homes_success_is_not_ours():
    assert explain(log(CHOSEN, LOADED), "com.environment.loft").outcome == "unknown"


def test_a_fault_in_a_home_that_loads_is_a_warning():
    report = load_report(explain(log(CHOSEN, "Asset is missing", LOADED)))
    assert (report.ok, [each.code for each in report.findings]) == (True, ["headset-logged-fault"])


def test_the_mesh_is_named_from_its_path_or_its_id():
    data = cooked(home(ground(1, 2, name="Café table"))).apk
    meshes = [
        a.entry for a in Content(open_source(data).files).assets if a.entry.type == AssetType.MESH
    ]
    table = next(each for each in meshes if "table" in each.path)

    def mesh(words, cook):
        fault = f"MeshDefinition::fix verification failed for {words}"
        return load_report(explain(log(CHOSEN, fault, *FALLBACK)), cook).mesh

    assert mesh(table.path, None) == "cafe_table"
    assert mesh(table.path, data) == mesh(table.ref.ingestion, data) == "Café table"
    assert mesh("something", data) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_log_opens_as_any_terminal_saves_it(encoding, tmp_path):
    (tmp_path / "log.txt").write_bytes(log("café", CHOSEN, LOADED).encode(encoding))
    assert explain(read_log(tmp_path / "log.txt")).line == line(1, LOADED, "E")


def test_what_is_no_log_is_refused(tmp_path):
    (tmp_path / "a.apk").write_bytes(b"PK\x03\x04")
    (tmp_path / "a.glb").write_bytes(b"glTF\2\0\0\0")
    for name in ("a.apk", "a.glb", "absent", "."):
        with pytest.raises(HslviewError):
            read_log(tmp_path / name)
