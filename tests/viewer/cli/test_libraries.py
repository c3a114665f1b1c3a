"""A library that cannot be loaded is named, by `doctor` and by whatever needs it."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from hslview.viewer import libraries
from tests.conftest import REPOSITORY

# Makes compiled modules fail as Windows does without the Visual C++ runtime, then runs hslview.
WITH_BROKEN_MODULES = """
import sys
from importlib.machinery import ExtensionFileLoader

def create_module(loader, spec, create=ExtensionFileLoader.create_module):
    if spec.name.startswith(broken):
        name = spec.name.rpartition(".")[2]
        raise ImportError(f"DLL load failed while importing {name}", name=name)
    return create(loader, spec)

broken = tuple(sys.argv.pop(1).split())
ExtensionFileLoader.create_module = create_module
from hslview.viewer.__main__ import main
sys.exit(main())
"""


def run_with_broken(modules, *words):
    command = [sys.executable, "-c", WITH_BROKEN_MODULES, modules, *words]
    environment = {"DISPLAY": ":none", **os.environ}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_doctor_finds_what_to_try_in_the_source_and_all_of_it_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    owners = packages_distributions()
    tops = {module.partition(".")[0] for module, _ in libraries._library_imports()}
    tried = {plain(owner) for top in tops for owner in owners[top]}
    assert {"numpy", "pillow", "soundfile", "imgui-bundle"} < tried
    assert tried <= set(map(plain, project["dependencies"]))


def test_doctor_names_each_library_whose_compiled_part_fails():
    done = run_with_broken("imgui_bundle cryptography mmh3 scipy.spatial", "doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["pictures"]) == (1, False, "work")
    assert report["libraries"] == "cannot load cryptography, imgui_bundle, mmh3, scipy"
    faults = [each["message"] for each in report["findings"] if each["code"] == "library-fails"]
    assert len(faults) == 4 and all("DLL load failed" in fault for fault in faults)


@pytest.mark.parametrize(
    ("library", "words"),
    [("numpy", ["doctor"]), ("imgui_bundle", []), ("glcontext", ["doctor"])],
)
def test_the_library_is_blamed_and_not_the_graphics_driver(library, words):
    done = run_with_broken(library, *words)
    (line,) = done.stderr.splitlines()
    assert done.returncode and "cannot be loaded" in line and "OpenGL" not in line
    assert library in line


def test_on_windows_the_advice_is_the_visual_cpp_runtime(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Visual C++" in libraries.library_fault(ImportError("DLL load failed", name="mmh3"))


@pytest.mark.parametrize("error", [OSError("disk"), ImportError("ours", name="hslview.cook.gone")])
def test_other_errors_are_not_blamed_on_a_library(error):
    assert libraries.library_fault(error) is None
