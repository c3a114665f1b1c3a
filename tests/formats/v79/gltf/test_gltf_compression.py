"""Draco and meshopt files, written by Blender and gltfpack, against the plain export."""

import struct

import numpy as np
import pytest
from scipy.spatial import KDTree

from hslview.formats import HslviewError, load
from hslview.formats.geometry.pose import Poser, uv_matrix
from tests.formats.homes import assert_keeps_the_promises

PACKED = ["loft_draco.glb", "loft_meshopt.glb"]


def triangle_middles(scene):
    """For each mesh: the position at 0.7 s and the UV in the middle of each triangle."""
    poser = Poser(scene)
    for each in scene.instances:
        points, uv, matrix = poser.vertices(each, 0.7), each.mesh.uv, uv_matrix(each, 0)
        uv = uv @ matrix[:, :2].T + matrix[:, 2] if each.material.texture else points[:, :2] * 0
        yield each.name, np.hstack([points, uv])[each.mesh.triangles].mean(axis=1)


@pytest.mark.parametrize("name", PACKED)
def test_a_compressed_home_is_the_plain_one(samples, name):
    plain, packed = (load(samples / "makers" / each) for each in ("loft.glb", name))
    found = dict(triangle_middles(packed))
    for mesh, middles in triangle_middles(plain):
        assert len(found[mesh]) == len(middles)
        assert KDTree(found[mesh]).query(middles)[0].max() < (0.1 if mesh == "Sky" else 0.01), mesh
    assert {each.code for each in packed.findings} == {each.code for each in plain.findings}


@pytest.mark.parametrize("name", PACKED)
def test_a_damaged_stream_costs_only_its_meshes(samples, name):
    data = np.fromfile(samples / "makers" / name, np.uint8)
    start = 28 + struct.unpack_from("<I", data, 12)[0]
    random, messages = np.random.default_rng(1), []
    for _ in range(15):
        damaged = data.copy()
        damaged[random.integers(start, len(data), 6)] = random.integers(0, 256, 6)
        try:
            scene = load(damaged.tobytes())
        except HslviewError:
            continue
        assert_keeps_the_promises(scene)
        messages += [finding.message for finding in scene.findings]
    assert any("data is damaged" in message for message in messages)
