"""Asks the driver which objects exist, so that a leak shows whoever made it."""

import ctypes

import pytest

from hslview.formats import HslviewError
from hslview.viewer import render
from hslview.viewer.renderer import probe, scene
from hslview.viewer.settings import View
from tests.viewer.features import FEATURES
from tests.viewer.scenes import CAMERA, FRONT, SIZE

KINDS = "Buffer", "Texture", "Sampler", "VertexArray", "Framebuffer", "Renderbuffer", "Program"


@pytest.fixture
def live_objects(gl):
    signature = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint)
    exists = {
        kind: signature(gl.mglo._context.load_opengl_function(f"glIs{kind}")) for kind in KINDS
    }

    def count():
        # Mesa never reuses a name, so earlier tests decide how high they have come.
        newest = [gl.texture((1, 1), 4), gl.buffer(reserve=4), gl.depth_renderbuffer((1, 1))]
        names = range(max(each.glo for each in newest) + 5000)
        for each in newest:
            each.release()
        return {kind: sum(map(exists[kind], names)) for kind in KINDS}

    return count


def use_everything(gpu):
    for name in ("lightmap", "cube_texture", "vat"):
        with scene.Renderer(gpu, FEATURES[name]()[0]) as renderer:
            renderer.ids(CAMERA, 0, SIZE)
            probe.positions(renderer, 0)
            probe.attributes(renderer, 0)
    skin = FEATURES["skin"]()[0]
    render(skin, skin, layout="diff", samples=4, anisotropy=4, **FRONT)
    render(skin, view=View.SKELETON, grid=True, **FRONT)


def test_drawing_and_probing_leave_nothing_behind(gpu, live_objects):
    use_everything(gpu)  # programs are kept for the life of the context
    before = live_objects()
    use_everything(gpu)
    assert live_objects() == before
    assert gpu.ctx.error == "GL_NO_ERROR"
    with scene.Renderer(gpu, FEATURES["texture"]()[0]):
        assert live_objects()["Texture"] > before["Texture"]


def test_a_failed_upload_leaves_nothing_behind(gpu, live_objects, monkeypatch):
    def fail(*_):
        raise HslviewError("too large")

    before = live_objects()
    monkeypatch.setattr(scene, "DrawOrder", fail)
    with pytest.raises(HslviewError):
        scene.Renderer(gpu, FEATURES["texture"]()[0])
    assert live_objects() == before


def test_a_second_home_that_fails_does_not_strand_the_first(live_objects, monkeypatch):
    good, bad = FEATURES["texture"]()[0], FEATURES["vat"]()[0]
    draw_order = scene.DrawOrder

    def fail_on_the_second(poser, *rest):
        if poser.scene is bad:
            raise HslviewError("too large")
        return draw_order(poser, *rest)

    before = live_objects()
    monkeypatch.setattr(scene, "DrawOrder", fail_on_the_second)
    with pytest.raises(HslviewError):
        render(good, bad, **FRONT)
    assert live_objects() == before
