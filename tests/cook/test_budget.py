"""Where the bytes went, and homes that are refused before any work."""

import json
from dataclasses import replace

import numpy as np
import pytest

from hslview.cook import CookOptions, budget, cook
from hslview.cook.prepare import capacity
from hslview.formats import HslviewError, load
from hslview.formats.codecs.images import to_png
from hslview.formats.material import Material
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v79.gltf import reader
from tests.cook.cooking import cooked, ground, home, lump
from tests.cook.motion.test_motion import morphing
from tests.viewer.scenes import png, scene_of, sheet, thing


def test_the_budget_adds_up_and_names_the_largest(monkeypatch):
    wall = png(np.zeros((384, 384, 3)), "wall.png")
    scene = home(
        thing("wall", sheet(), Material(texture=wall)),
        thing("rock", lump(count=1000), Material()),
        thing("flag", material=Material(), **morphing(count=100)),
    )
    result = cooked(scene, quality="fast", walls=False)
    kinds = result.budget.kinds
    assert sum(kinds.values()) == len(result.apk)
    assert kinds["textures"] == pytest.approx(384**2 / 64 * 16 * 4 / 3, rel=0.03)
    assert (kinds["meshes"] > 1100 * 20, kinds["motion"] > 2400, kinds["sound"]) == (True, True, 0)
    largest = result.to_json()["budget"]["largest"]
    assert len(largest) == 5
    assert [each["name"] for each in largest[:3]] == ["wall.png", "rock", "flag"]
    assert [each["kind"] for each in largest[:3]] == ["textures", "meshes", "motion"]
    assert not list(result.budget.findings())

    monkeypatch.setattr(budget, "LARGEST_PUBLISHED", len(result.apk) - 1)
    findings = cooked(scene, quality="fast", walls=False).findings
    (warning,) = (each for each in findings if each.code == "larger-than-published")
    assert "is textures, so cook with --max-texture-size" in warning.message


def refusal(scene):
    def no_work(stage, *_):
        raise AssertionError(stage)

    with pytest.raises(HslviewError) as caught:
        cook(scene, options=CookOptions(sign=False), progress=no_work)
    return str(caught.value)


def test_too_many_different_meshes_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(capacity, "MOST_ASSETS", 3)
    assert "4 different meshes" in refusal(scene_of(*(ground(y) for y in range(4))))
    assert cooked(scene_of(*(ground() for _ in range(4))), walls=False).meshes


def test_too_many_texels_are_refused_at_once():
    huge = Texture(name="huge", width=16_384, height=8192, encoding=Encoding.IMAGE, levels=[])
    textures = (replace(huge, levels=[to_png(np.full((1, 1, 3), n, "u1"))]) for n in range(14))
    scene = scene_of(*(thing("wall", sheet(), Material(texture=each)) for each in textures))
    assert "1,114 MB of textures" in refusal(scene)
    assert "--max-texture-size" in refusal(scene)


def test_too_many_placed_meshes_are_refused_before_a_node_is_read(monkeypatch):
    monkeypatch.delattr(reader, "read_nodes")
    nodes = [{"children": list(range(1, 202))}, *[{"mesh": 0}] * 300]
    gltf = {"scenes": [{"nodes": [0]}], "nodes": nodes, "meshes": [{"primitives": [{}] * 1000}]}
    with pytest.raises(HslviewError, match="201,000 is past the limit of 200,000; join meshes"):
        load(json.dumps(gltf).encode())
