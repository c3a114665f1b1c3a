"""Exports of homes that others wrote, and of the demo."""

import numpy as np
import pytest

from hslview.assets import demo
from hslview.assets.demo.reef import reef
from hslview.cook import CookOptions, cook
from hslview.formats import load
from hslview.formats.export import extract, to_glb
from hslview.formats.geometry.pose import Poser
from hslview.formats.tolerance import position_tolerance, spawn_eye
from hslview.formats.v79.gltf.writer import write_separate

PATTERNS = [
    "gltf/*/*/*.gl*",
    "makers/*.glb",
    "rooms/**/*.gl*",
    "community/*.gltf.ovrscene",
    "peer-cooked/*.apk",
    "v79-opa/*.apk",
    "asobo/*.DPC",
    "textures/oculus-sdk/*",
]
TIMES = np.append(np.linspace(0.013, 13, 11), 61.37)


@pytest.fixture(scope="module")
def exports(samples):
    """By sample: its scene and its export."""
    found = [sorted(samples.glob(pattern)) for pattern in PATTERNS]
    assert all(found)
    scenes = {path: load(path) for paths in found for path in paths}
    return {path: (scene, to_glb(scene)[0]) for path, scene in scenes.items()}


def corners(scene):
    """By name, the corners of the first triangles at each time, whichever way they are wound."""
    poser, found = Poser(scene), {}
    for each in scene.instances:
        rows, triangles = np.unique(each.mesh.triangles[:1500], return_inverse=True)
        points = poser.vertices(each, TIMES)[:, rows][:, triangles]
        found.setdefault(each.name, []).append(np.sort(points, axis=2))
    return {name: np.concatenate(parts, axis=1) for name, parts in found.items()}


def share_of_tolerance(scene, export):
    expected, found = corners(scene), corners(load(export, name="export.glb"))
    assert found.keys() == expected.keys()
    eye = spawn_eye(scene)
    return max(
        (np.linalg.norm(found[name] - points, axis=-1) / position_tolerance(points, eye)).max()
        for name, points in expected.items()
    )


def test_the_validator_passes_every_export(exports, validate, tmp_path):
    for number, (path, (_, data)) in enumerate(exports.items()):
        (tmp_path / f"{number} {path.name}.glb").write_bytes(data)
    assert validate(tmp_path.iterdir()) == []


def test_the_validator_passes_the_demo_as_separate_files(validate, tmp_path):
    for name, data in write_separate(reef(), "reef").items():
        (tmp_path / name).write_bytes(data)
    assert validate([tmp_path / "reef.gltf"]) == []


def test_every_export_moves_as_its_sample_does(exports):
    for path, (scene, data) in exports.items():
        assert share_of_tolerance(scene, data) < 0.5, path


def export_of_cook(scene):
    cooked = cook(scene, options=CookOptions(quality="fast", sign=False, check=False))
    return to_glb(load(cooked.apk, name="cook.apk"))[0]


def test_the_export_of_the_cooked_demo_is_valid_and_stays_with_its_source(validate, tmp_path):
    source = load(demo.build(), name="demo")
    (tmp_path / "demo.glb").write_bytes(export := export_of_cook(source))
    assert share_of_tolerance(source, export) < 1
    assert validate([tmp_path / "demo.glb"]) == []


@pytest.mark.parametrize("home", ["fox_skinned", "morph", "node_trs", "opa_scroll_vat"])
def test_the_export_of_a_cooked_sample_stays_with_its_source(samples, home):
    source = load(samples / "peer-cooked" / f"{home}.v79.apk")
    assert share_of_tolerance(source, export_of_cook(source)) < 1


@pytest.mark.parametrize(
    ("home", "folders"),
    [
        ("peer-cooked/sky_audio.v205.apk", {"textures", "sounds", "templates", "shaders"}),
        ("asobo/garage.DPC", {"textures", "sounds", "objects"}),
        ("v79-opa/cabin.apk", {"textures"}),
    ],
)
def test_extract_takes_out_each_kind_of_asset(samples, tmp_path, home, folders):
    paths, findings = extract(load(samples / home), tmp_path)
    assert {path.parent.name for path in paths} == folders
    assert all(path.stat().st_size for path in paths)
    assert findings == []
