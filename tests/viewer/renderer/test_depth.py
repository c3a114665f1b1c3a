import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hslview.viewer import render
from hslview.viewer.gl.target import Target
from hslview.viewer.images.offscreen import OffscreenView
from hslview.viewer.project import Project
from hslview.viewer.settings import Shot
from tests.viewer.scenes import (
    BLACK,
    FRONT,
    GREEN,
    RED,
    at,
    paint,
    preview_cook,
    scene_of,
    sheet,
    thing,
)

OLD_GL = {
    "MESA_GL_VERSION_OVERRIDE": "3.3",
    "MESA_GLSL_VERSION_OVERRIDE": "330",
    "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control",
}
ASKEW = FRONT | {"camera_position": (3, 2, 1), "camera_focal_point": (900, 400, -5000)}


def two_sheets(distance, order=1):
    near = thing("near", sheet(z=-distance, half=distance / 2), paint(GREEN))
    far = thing("far", sheet(z=-distance - 0.1, half=distance / 2.2), paint(RED))
    return scene_of(*[near, far][::order])


def pixel_counts(picture):
    """How many show the near sheet, and how many the far one."""
    drawn = picture[picture.any(axis=2)]
    near = int((drawn[:, 1] > drawn[:, 0]).sum())
    return near, len(drawn) - near


@pytest.mark.parametrize("order", [1, -1], ids=["near first", "far first"])
@pytest.mark.parametrize("cooked", [False, True], ids=["source", "cook"])
def test_sheets_10_cm_apart_at_5_km_are_ordered(gpu, order, cooked):
    scene = two_sheets(5000, order)
    with OffscreenView(
        Project([preview_cook(scene) if cooked else scene]), Shot(**ASKEW)
    ) as offscreen:
        near, far = pixel_counts(offscreen.picture(0))
        warned = "low-depth-precision" in [finding.code for finding in offscreen.findings]
    assert near + far > 2000
    assert warned != gpu.has_clip_control
    assert warned or far == 0


@pytest.mark.parametrize("samples", [1, 4])
def test_the_depth_buffer_is_32_bit_float(gl, gpu, samples):
    framebuffer, depth_attachment, size, component_type, gl_float = (
        0x8D40, 0x8D00, 0x8216, 0x8211, 0x1406,
    )  # fmt: skip
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_uint] * 3, ctypes.POINTER(ctypes.c_int))
    ask = signature(gl.mglo._context.load_opengl_function("glGetFramebufferAttachmentParameteriv"))
    answers = ctypes.c_int(), ctypes.c_int()
    with Target(gpu, (8, 8), samples=samples) as target:
        target.clear()
        for question, answer in zip((size, component_type), answers, strict=True):
            ask(framebuffer, depth_attachment, question, answer)
    assert [answer.value for answer in answers] == [32, gl_float]


def test_headset_depth_fights_far_away_but_not_nearby():
    assert pixel_counts(render(two_sheets(100), depth="headset", **ASKEW))[1] == 0
    assert pixel_counts(render(two_sheets(3000), depth="headset", **ASKEW))[1] > 500


@pytest.mark.parametrize(("distance", "clipped"), [(4990, False), (5010, True), (1e6, True)])
def test_only_headset_depth_has_a_far_plane(distance, clipped):
    scene = scene_of(thing("wall", sheet(z=1 - distance, half=distance), paint(GREEN)))
    assert tuple(at(render(scene, **FRONT), 0, 0)) == GREEN
    assert tuple(at(render(scene, depth="headset", **FRONT), 0, 0)) == (BLACK if clipped else GREEN)


@pytest.mark.parametrize(("distance", "colour"), [(0.06, BLACK), (0.07, GREEN)])
def test_headset_depth_clips_at_its_near_plane(distance, colour):
    scene = scene_of(thing("wall", sheet(z=1 - distance), paint(GREEN)))
    assert np.all(render(scene, depth="headset", **FRONT) == colour)


def test_opengl_3_3_without_clip_control_draws_the_same(gpu):
    if "Mesa" not in gpu.version or os.name == "nt":
        pytest.skip("only Mesa on Linux can be made to act as an older driver")
    if os.environ.items() >= OLD_GL.items():
        assert (gpu.ctx.version_code, gpu.has_clip_control) == (330, False)
        return
    viewer_tests = Path(__file__).parent.parent
    files = __file__, viewer_tests / "test_features.py", viewer_tests / "test_views.py"
    chosen = "test_depth or skin or sky or colliders"  # each way in which a depth is written
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", chosen, *files]
    process = subprocess.run(command, env=os.environ | OLD_GL, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
