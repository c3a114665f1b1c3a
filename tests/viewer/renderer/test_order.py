"""Sorting, culling and batching decide how a scene is drawn, never what it looks like."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from hslview.formats.material import Material
from hslview.formats.scene import Skin, Vat
from hslview.viewer import render
from hslview.viewer.camera import Camera
from hslview.viewer.renderer import batches, order, probe
from hslview.viewer.renderer.canvas import Canvas
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.scenes import (
    BLENDED,
    BLUE,
    CAMERA,
    FRONT,
    GREEN,
    RED,
    SIZE,
    at,
    encoded,
    keys,
    linear,
    node,
    paint,
    quadrants,
    scene_of,
    sheet,
    thing,
    tiles,
)

MOVERS = "node", "skin", "morph", "vat"


def layered(*far_to_near):
    light = np.zeros(3)
    for colour in far_to_near:
        light = (light + linear(colour)) / 2
    return approx(encoded(light), abs=2)


def glass(colour, z):
    return thing("glass", sheet(z=z, half=2), paint(colour, 0.5, state=BLENDED))


def moved(instance, mover, offset, *others):
    """A scene in which an instance is `offset` from its place at 1 s, and in it at 0 s."""
    shift, mesh = np.tile(np.array(offset, "f4"), (4, 1)), instance.mesh
    if mover == "node":
        instance.node = 0
    elif mover == "skin":
        mesh.joints, mesh.weights = np.zeros((4, 4), "u2"), np.full((4, 4), 0.25, "f4")
        instance.skin = Skin(joints=np.array([0]), inverse_binds=np.eye(4)[None])
    elif mover == "morph":
        mesh.morphs, instance.morph_weights = shift[None], keys(0, 1, 0)
    else:
        mesh.uv2 = np.zeros((4, 2), "f4")
        instance.vat = Vat(offsets=np.stack([0 * shift, shift]), skip=30)
    path = keys((0, 0, 0), offset, (0, 0, 0))
    return scene_of(instance, *others, nodes=[node()], channels=[(0, "translation", path)])


def crowd(mesh, material, count=60):
    rng = np.random.default_rng(3)
    nodes = [
        node(rng.uniform(-3, 3, 3), rotation=rng.normal(size=4), scale=rng.uniform(0.2, 2, 3))
        for _ in range(count)
    ]
    copies = [thing(f"copy {n}", mesh, material(n), node=n) for n in range(count)]
    spin = keys((0, 0, 0, 1), (0, 1, 0, 1))
    return scene_of(*copies, nodes=nodes, channels=[(n, "rotation", spin) for n in range(9)])


def drawn(renderer, camera=CAMERA, time=0.5):
    with Canvas(renderer.gpu) as canvas:
        canvas.draw([renderer], camera, time, SIZE)
        return canvas.read()


@pytest.mark.parametrize("shuffle", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_blended_meshes_are_drawn_far_to_near_across_batches(shuffle):
    panes = [glass(RED, -3), glass(GREEN, -2), glass(BLUE, -1)]
    panes[1].material = Material(texture=tiles([[(*GREEN, 128)]]), state=BLENDED)
    picture = render(scene_of(*(panes[n] for n in shuffle)), **FRONT)
    assert at(picture, 0, 0) == layered(RED, GREEN, BLUE)


def test_the_order_follows_the_camera():
    scene = scene_of(glass(RED, -3), glass(BLUE, -1))
    picture = render(scene, **FRONT | {"camera_position": (0, 0, -5), "cull": False})
    assert at(picture, 0, 0) == layered(BLUE, RED)


@pytest.mark.parametrize("mover", MOVERS)
def test_a_blended_mesh_is_sorted_where_it_has_moved_to(mover):
    scene = moved(glass(RED, -3), mover, (0, 0, 2), glass(BLUE, -2))
    assert at(render(scene, **FRONT), 0, 0) == layered(RED, BLUE)
    assert at(render(scene, animation_time=1, **FRONT), 0, 0) == layered(BLUE, RED)


@pytest.mark.parametrize("mover", MOVERS)
def test_a_mesh_that_moves_into_view_is_not_culled(mover):
    scene = moved(thing("visitor", sheet(x=-50), paint(RED)), mover, (50, 0, 0))
    assert not render(scene, **FRONT).any()
    assert tuple(at(render(scene, animation_time=1, **FRONT), 0, 0)) == RED


def test_culling_changes_no_picture(gpu, monkeypatch):
    """Each copy has a texture of its own, so that the draw calls count what was culled."""
    scene = crowd(sheet(x=0.5, half=0.4), lambda n: Material(texture=tiles([[(n * 4, 99, 99)]], 1)))
    culled = Renderer(gpu, scene)
    sphere = order._sphere
    monkeypatch.setattr(order, "_sphere", lambda mesh: (*sphere(mesh)[:3], 1e9))
    with culled, Renderer(gpu, scene) as whole:
        for target in np.random.default_rng(4).normal(size=(12, 3)):
            camera = Camera((0, 0, 0), tuple(target), 50)
            assert (drawn(culled, camera) == drawn(whole, camera)).all()
            assert culled.draw_calls < whole.draw_calls == 60


def test_instancing_and_merging_give_the_same_picture_ids_and_positions(gpu, monkeypatch):
    texture = quadrants()
    scene = crowd(sheet(), lambda n: Material(texture=texture, colour=np.array([1, n / 60, 1, 1])))
    merged = Renderer(gpu, scene)
    monkeypatch.setattr(batches, "_INSTANCING_VERTICES", 0)
    with merged, Renderer(gpu, scene) as instanced:
        kinds = [[bool(b.key.instanced) for b in each.batches] for each in (merged, instanced)]
        assert kinds == [[False], [True]]
        visible = np.unique(merged.ids(CAMERA, 0.5, SIZE))[1:]
        assert len(visible) > 3
        for hidden in (visible[::2], []):
            merged.hidden[:] = instanced.hidden[:] = np.isin(np.arange(60), hidden)
            rest = [each for n, each in enumerate(scene.instances) if n not in hidden]
            expected = render(replace(scene, instances=rest), animation_time=0.5, **FRONT)
            assert (drawn(merged) == expected).all()
            assert (drawn(instanced) == expected).all()
            ids = merged.ids(CAMERA, 0.5, SIZE)
            assert (ids == instanced.ids(CAMERA, 0.5, SIZE)).all()
            assert not np.isin(ids, hidden).any()
        for renderer in (merged, instanced):
            for index, points in zip((40, 3), probe.positions(renderer, 0.5, (40, 3)), strict=True):
                expected = renderer.poser.vertices(scene.instances[index], 0.5)
                assert points == approx(expected, abs=1e-5)


def test_ids_see_through_holes_and_faint_glass(gpu):
    holed = Material(texture=tiles([[(*RED, 255), (*RED, 0)]]), alpha_cutoff=0.5)
    scene = scene_of(
        thing("wall", sheet(z=-1, half=1), paint(BLUE)),
        thing("leaf", sheet(half=0.25), holed),
        thing("haze", sheet(z=0.5), paint(GREEN, 0.01, state=BLENDED)),
    )
    with Renderer(gpu, scene) as renderer:
        ids = renderer.ids(CAMERA, 0, SIZE)
    assert [at(ids, x, 0) for x in (-0.8, -0.4, -0.1, 0.1)] == [-1, 0, 1, 0]
