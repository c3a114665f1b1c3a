"""A fake headset with a split Haven on it, and `hslview headset` run against it in this process."""

import io
import json
import subprocess
import zipfile
from functools import cache
from types import SimpleNamespace

import pytest

from hslview.cook import CookOptions, apk, cook
from hslview.cook.apk import android_manifest, container, keys, signature
from hslview.cook.headset import adb, packages
from hslview.formats.export import to_glb
from hslview.viewer.cli import main
from tests.cook.cooking import home
from tests.cook.headset.fake_adb import HAVEN, SETUP_HOME, FakeHeadset

VISTA = "com.meta.shell.env.vista.calming"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def stock_apk(key, package=HAVEN, kind="footprint", version=1, asset="meta/home_c25/a", **more):
    manifest = android_manifest.for_home(package, "Stock", version)
    manifest.named("application")[0].children[0].attributes["value"] = kind
    entries = {apk.MANIFEST_ENTRY: android_manifest.write(manifest)}
    entries |= {apk.SCENE_ENTRY: zipped({f"content/{asset}": "x"}), **more}
    sections = container.write(entries)
    return sections.joined(signature.signing_block(sections, key))


@cache
def key_of(owner):
    return keys._parse(keys._new_pem())


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """The files that the tests install, and keys that stand for Meta's and a stranger's."""
    folder = tmp_path_factory.mktemp("made")
    meta, stranger = key_of("Meta"), key_of("a stranger")
    (folder / "loft.glb").write_bytes(to_glb(home())[0])
    cook(folder / "loft.glb", folder / "own.apk")
    cook(folder / "loft.glb", folder / "replace.apk", options=CookOptions(replace=True))
    haven = {"base.apk": stock_apk(meta), "split_config.en.apk": zipped({"strings": "Haven"})}
    files = {each.stem: str(each) for each in folder.iterdir()}
    return SimpleNamespace(meta=meta, stranger=stranger, haven=haven, **files)


class Bench(FakeHeadset):
    """The fake, with what a test needs around it."""

    def __init__(self, folder, made, patch, capsys):
        super().__init__(folder / "device")
        self.data, self._patch, self._capsys = folder / "data", patch, capsys
        self.put(HAVEN, made.haven)
        self.put(SETUP_HOME, {"EnvironmentNuxD.apk": stock_apk(made.meta, SETUP_HOME, "combined")})
        self.put(VISTA, {"base.apk": stock_apk(made.meta, VISTA, "vista")})
        patch.setenv("HSLVIEW_DATA_DIR", str(self.data))
        # A process for each of the thousands of calls would be too slow, and so would waiting.
        patch.setattr(adb, "subprocess", SimpleNamespace(**vars(subprocess) | {"run": self._call}))
        clock = iter(range(0, 1 << 30, 2))
        time = SimpleNamespace(monotonic=lambda: next(clock), sleep=lambda seconds: None)
        patch.setattr(packages, "time", time)

    def _call(self, command, *, stdin, **_):
        assert stdin == subprocess.DEVNULL
        fault = self.state["faults"].get(str(len(self.state["calls"])))
        status, out, errors = self.run(list(command[1:]))
        if fault == "interrupt":
            raise KeyboardInterrupt
        return subprocess.CompletedProcess(command, status, out, errors)

    def hslview(self, *words, typed=""):
        """Run a command. The result has `status`, `text` (both streams) and perhaps `json`."""
        self._patch.setattr("sys.stdin", io.StringIO(typed))
        status = main(["headset", *map(str, words)])
        out, errors = self._capsys.readouterr()
        report = json.loads(out) if "--json" in words and out else None
        return SimpleNamespace(status=status, text=errors + out, json=report)

    def backups(self):
        folders = (each.parent for each in self.data.glob("headsets/*/*/backup.json"))
        return {f.name: {p.name: p.read_bytes() for p in f.glob("*.apk")} for f in folders}

    def changes(self):
        words = ("install", "--setc", "force-stop", "logcat -c", "setprop")
        return [call for call in self.state["calls"] if any(word in call for word in words)]


@pytest.fixture
def bench(tmp_path, made, monkeypatch, capsys):
    return Bench(tmp_path, made, monkeypatch, capsys)
