"""Exports of homes that others wrote, and of the demo."""

import numpy as np
import pytest

from hslview.assets.demo.reef import reef
from hslview.formats import load
from hslview.formats.export import extract, to_glb
from hslview.formats.gltf.writer import write_separate
from hslview.formats.pose import Poser
from hslview.formats.tolerance import position_tolerance, spawn_eye

PATTERNS = [
    "gltf/*/*/*.gl*",
    "community/*.gltf.ovrscene",
    "peer-cooked/*.apk",
    "v79-opa/*.apk",
    "asobo/*.DPC",
    "textures/oculus-sdk/*",
]
TIMES = np.append(np.linspace(0.013, 13, 23), 61.37)


@pytest.fixture(scope="module")
def exports(samples):
    """By sample: its scene and its export."""
    found = [sorted(samples.glob(pattern)) for pattern in PATTERNS]
    assert all(found)
    scenes = {path: load(path) for paths in found for path in paths}
    return {path: (scene, to_glb(scene)[0]) for path, scene in scenes.items()}


def corners(scene):
    """By name, the corners of all triangles at each time. Each triangle's are sorted by index."""
    poser, found = Poser(scene), {}
    for each in scene.instances:
        points = poser.vertices(each, TIMES)[:, np.sort(each.mesh.triangles[:2000]).ravel()]
        found.setdefault(each.name, []).append(points)
    return {name: np.concatenate(parts, axis=1) for name, parts in found.items()}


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
        expected, found = corners(scene), corners(load(data, name="export.glb"))
        assert found.keys() == expected.keys(), path
        for name, points in expected.items():
            errors = np.linalg.norm(found[name] - points, axis=-1)
            assert (errors <= position_tolerance(points, spawn_eye(scene)) / 2).all(), (path, name)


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
