"""One small case of each kind of fault that hostile input has shown."""

import sys

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.reading import limits
from hslview.viewer import render
from tests.formats import homes
from tests.formats.asobo.builder import Builder, codes
from tests.formats.v205 import builders
from tests.fuzz.targets import TARGETS


def _sheared_chain():
    """Each column is shorter than 1, and yet the matrix stretches (1, 1, 1) by 1.7."""
    gltf, matrix = homes.Gltf(), np.eye(4)
    matrix[:3, :3] = 0.57
    child = gltf.place()
    for _ in range(100):
        child = gltf.add("nodes", children=[child], matrix=matrix.ravel().tolist())
    return gltf


def _overshooting_cubic():
    gltf, keys = homes.Gltf(), np.tile([[9e9] * 3, [1] * 3, [9e9] * 3], (2, 1))
    gltf.clip("grow", (gltf.place(), "scale", [0, 9e9], keys, "CUBICSPLINE"))
    return gltf


def _huge_in_an_earlier_clip():
    gltf = homes.Gltf()
    nodes = [gltf.place(), gltf.add("nodes", children=[0])]
    for name, scale in (("huge", 9e9), ("plain", 1.0)):
        gltf.clip(name, *((node, "scale", [0], [[scale] * 3]) for node in nodes))
    return gltf


@pytest.mark.parametrize("build", [_sheared_chain, _overshooting_cubic, _huge_in_an_earlier_clip])
def test_no_way_of_scaling_escapes_the_limit(build):
    assert "is scaled past" in homes.refusal(build().glb())


def _chain_of_bones(scale):
    file = Builder()
    bones = ({"name": f"b{n}", "parent": n - 1, "scale": [scale] * 3} for n in range(40))
    file.add("Lod_Z", "rider", levels=[file.skin("skin", file.skeleton("bones", *bones), "b39")])
    return file


def test_bones_that_scale_past_the_limit_cost_only_their_skeleton():
    scene = load(_chain_of_bones(1e9).to_bytes())
    assert (scene.triangle_count, codes(scene)) == (1, ["damaged-asset"])


def test_a_clip_cannot_scale_bones_past_the_limit():
    file, tracks = _chain_of_bones(1), [{"target": f"b{n}", "scale": (0, 1)} for n in range(40)]
    keys = {"keys": [{"value": [7 * 4096] * 3}]}
    file.add("Animation_Z", "grow", duration=1, flags=1, scale=keys, bone_tracks=tracks)
    assert "is scaled past" in homes.refusal(file.to_bytes())


def test_a_model_too_large_for_32_bit_floats_is_framed_without_a_warning():
    gltf = homes.Gltf()
    huge = homes.QUAD * np.float32(3e9)
    bones = {"JOINTS_0": np.zeros((4, 4), np.uint8), "WEIGHTS_0": np.eye(4)}
    binds = gltf.accessor(np.diag([9e9, 9e9, 9e9, 1])[None])
    skin = gltf.add("skins", joints=[gltf.add("nodes", scale=[9e9] * 3)], inverseBindMatrices=binds)
    swollen = gltf.primitive(attributes=bones, targets=[{"POSITION": gltf.accessor(huge)}])
    gltf.place(swollen, skin=skin, weights=[9e9])
    assert render(gltf.glb(), resolution=(8, 8)).shape == (8, 8, 3)


def test_overrides_cannot_multiply_a_long_flipbook(monkeypatch):
    monkeypatch.setattr(limits, "MATERIAL_KEYS", limits.Limit("keys", 250))
    home = builders.Home()
    sheet = home.material(builders.shader(builders.float_members(numCols=[10], numRows=[10])))
    for number in range(4):
        home.drawn("fire", sheet, builders.overrides({"matParams.timeOffset": (number,)}))
    assert [bool(each.uv_track) for each in home.load().instances] == [True, True, False, False]


def test_a_webp_with_a_huge_canvas_is_refused_in_our_own_words():
    header = b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0"
    assert "huge.webp: " in homes.refusal(header + b"\xff\x7f\0" * 2, name="huge.webp")


def test_a_cut_off_sound_prints_no_traceback_from_the_decoder(monkeypatch):
    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    assert not TARGETS["sound"].run(b"FORM\0\0\0\xaeAIFFCOMM\0\0\0\x12\0\x01")
    assert printed == []
