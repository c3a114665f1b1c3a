"""The one way in, and the identity of meshes along it."""

from dataclasses import replace

import pytest

from hslview.formats import HslviewError
from hslview.viewer import project as project_module
from hslview.viewer.project import Project
from tests.viewer.comparison.garden import garden, named
from tests.viewer.scenes import paint, scene_of, sheet, thing
from tests.viewer.window.homes import write_home


def test_each_home_is_loaded_and_cooked_once(tmp_path, monkeypatch):
    loaded, load = [], project_module.load
    monkeypatch.setattr(
        project_module, "load", lambda home, **more: loaded.append(home) or load(home, **more)
    )
    home = write_home(tmp_path / "home.glb")
    project = Project([home])
    assert project.compare().ok and project.check().ok
    assert project.cooked() is project.cooked()
    assert loaded == [home, project.preview().cooked.apk]
    assert replace(project).source is not project.source


def test_a_cook_is_never_saved_over_an_input(tmp_path):
    home, other = (write_home(tmp_path / name) for name in ("home.glb", "other.glb"))
    with pytest.raises(HslviewError, match="that is the input"):
        Project([home], companions=[other]).save_cook(other)


def test_ids_tell_namesakes_apart_and_outlast_a_removal():
    scene = scene_of(*(thing(name, sheet(), paint((9, 9, 9))) for name in "abaa"))
    scene.identify()
    assert [each.id for each in scene.instances] == ["a", "b", "a#2", "a#3"]
    del scene.instances[0]
    scene.identify()
    assert [each.id for each in scene.instances] == ["b", "a#2", "a#3"]


def test_a_fault_is_about_the_namesake_that_has_it():
    def twins():
        scene = garden()
        scene.instances = [named(scene, "sign"), named(scene, "twin")]
        scene.instances[1].name = "sign"
        return scene

    moved = twins()
    moved.nodes[moved.instances[1].node].translation[1] += 0.1
    comparison = Project([twins(), moved]).compare()
    assert [(each.mesh, each.instance) for each in comparison.findings] == [("sign", "sign#2")]
    assert [mesh.id for mesh in comparison.meshes if mesh.causes] == ["sign#2"]
