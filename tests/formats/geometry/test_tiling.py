"""The cook cuts tiled triangles, and `compare` follows the cut."""

from dataclasses import replace

import numpy as np
import pytest

from hslview.cook.write.attributes import map_uvs
from hslview.formats import load
from hslview.formats.geometry.tiling import cut_tiled
from hslview.formats.material import Material, Sampler, Wrap
from hslview.viewer.comparison import compare
from tests.cook.cooking import codes, cooked, ground, home
from tests.viewer.scenes import AMBER, BLUE, GREEN, RED, png, scene_of, tiles


def floor(repeats, degrees=0, side=1024, wrap=Wrap.REPEAT):
    """A 20 m quad. Its texture has `side` texels each way, as far as the tolerance goes."""
    instance, angle = ground(half=10, name="floor"), np.radians(degrees)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    instance.mesh.uv = (instance.mesh.uv @ turn * repeats + 0.137).astype("f4")
    texture = replace(png(np.zeros((1, 1, 3))), width=side, height=side)
    instance.material = Material(texture=texture, sampler=Sampler(wrap_u=wrap, wrap_v=wrap))
    return instance


def uv_of_position(instance):
    """The affine map from (x, z, 1) to UV."""
    return np.linalg.lstsq(homogeneous(instance.mesh), instance.mesh.uv.astype(float))[0]


def homogeneous(mesh):
    return np.column_stack([mesh.positions[:, ::2], np.ones(len(mesh.positions))])


@pytest.mark.parametrize(
    ("repeats", "degrees", "side", "wrap", "most"),
    [
        (24.37, 0, 1024, Wrap.REPEAT, 100),
        (37.3, 31, 2048, Wrap.MIRROR, 200),
        (333.3, 0, 4096, Wrap.REPEAT, 400),
        (300.7, 45, 1024, Wrap.REPEAT, 200),
    ],
)
def test_the_pieces_cover_the_quad_with_no_crack_and_fit_f16(repeats, degrees, side, wrap, most):
    instance = floor(repeats, degrees, side, wrap)
    mesh = cut_tiled([instance])[instance]
    assert len(mesh.triangles) <= most
    a, b, c = mesh.positions[mesh.triangles].astype(float).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 1] / 2
    assert areas.min() > 0 and areas.sum() == pytest.approx(400)
    edges = np.sort(mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges, uses = np.unique(edges, axis=0, return_counts=True)
    assert (np.abs(mesh.positions[edges[uses == 1]].mean(axis=1)).max(axis=1) == 10).all()

    stored = map_uvs(mesh, instance)
    drift = stored.uv - (homogeneous(mesh) @ uv_of_position(instance))[stored.origin]
    drift = drift[stored.triangles]
    period = 2 if wrap is Wrap.MIRROR else 1
    assert np.abs(drift - period * np.round(drift[:, :1] / period)).max() <= 1 / side


def test_what_needs_no_cut_or_cannot_take_one_is_left_whole():
    bending = floor(24.37)
    bending.mesh.joints, bending.mesh.weights = np.zeros((4, 4), "u2"), np.eye(4, dtype="f4")
    assert not cut_tiled([floor(3.3), floor(5000.3), floor(24.37, wrap=Wrap.CLAMP), bending])


def test_compare_follows_the_cut_and_still_sees_faults_in_it():
    instance = floor(200.31)
    instance.material.texture = tiles([[RED, GREEN], [BLUE, AMBER]], 96)
    source = scene_of(instance, spawn=home().spawn)
    result = cooked(source)
    assert codes(result) == set()

    def causes(spoil):
        port = load(result.apk)
        assert len(port.instances[0].mesh.triangles) > 2
        spoil(port.instances[0].mesh)
        return set(compare(source, port).meshes[0].causes)

    def slip(mesh):
        mesh.uv = (
            mesh.uv + np.float32(0.05) * (np.arange(len(mesh.uv)) == len(mesh.uv) - 1)[:, None]
        )

    def hole(mesh):
        mesh.triangles = mesh.triangles[1:]

    assert causes(lambda mesh: None) == set()
    assert "wrong-uv" in causes(slip)
    assert "missing-mesh" in causes(hole)
    assert not compare(source, source).findings  # as for a cooker that does not cut
