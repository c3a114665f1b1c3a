"""Both translations run on the same inputs, and must give the same positions and pixels."""

import struct

import numpy as np
import pytest

from hslview.formats.program import TIME_OFFSET
from hslview.formats.spirv import translate
from hslview.viewer.gl.context import Owner
from tests.formats.spirv.harness import Draw, hosted, modules, run, stock_shaders

DEBUG_MODE_OFFSET = 600


def assert_agree(gl, compiler, vertex, fragment, draws, tolerance=1e-5):
    if gl.version_code < 450:
        pytest.skip("SPIRV-Cross's output needs OpenGL 4.5")
    crossed = compiler.crossed(vertex, "vert"), compiler.crossed(fragment, "frag")
    theirs = run(gl, crossed, draws)
    ours = run(gl, hosted(translate(vertex, fragment)), draws)
    for (positions, pixels), (their_positions, their_pixels) in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(positions, their_positions, rtol=1e-5, atol=1e-5)
        np.testing.assert_allclose(pixels, their_pixels, rtol=1e-5, atol=tolerance)
    assert len(np.unique(ours[0][1])) > 30, "the picture shows too little to prove anything"


@pytest.mark.parametrize("optimised", [False, True], ids=["plain", "optimised"])
@pytest.mark.parametrize("name", ["control", "aggregates", "arithmetic", "bits", "textures"])
def test_language_features(gl, compiler, screen, name, optimised):
    random = np.random.default_rng(1)
    draw = Draw(
        blocks={key: random.random(256, "f4").tobytes() for key in ("2_0", "2_1", "push")},
        textures={key: random.random((8, 16, 4)) for key in ("2_2", "2_3")}
        | {"2_4": random.random((6, 4, 4, 4))},
    )
    fragment = compiler.file(f"{name}.frag")
    assert_agree(
        gl, compiler, screen, compiler.optimised(fragment) if optimised else fragment, [draw]
    )


def test_gathering_projecting_and_the_other_kinds_of_texture(gl, compiler, screen):
    random = np.random.default_rng(3)
    texels = random.random(256, "f4")
    with Owner() as scratch:
        layers = scratch.own(gl.texture_array((4, 4, 4), 4, texels, dtype="f4"))
        volume = scratch.own(gl.texture3d((4, 4, 4), 4, texels, dtype="f4"))
        cells = scratch.own(gl.texture((4, 4), 4, random.bytes(64), dtype="u1"))
        layers.build_mipmaps()
        volume.build_mipmaps()
        textures = {"2_2": random.random((8, 16, 4)), "2_4": random.random((6, 4, 4, 4))}
        draw = Draw(textures=textures | {"2_5": layers, "2_6": volume, "2_7": cells})
        assert_agree(gl, compiler, screen, compiler.file("sampling.frag"), [draw])


def stock_draw(program, *, time=0.7, debug_mode=0):
    """Forty triangles in view, with every constant that a stock shader reads set to something."""
    random = np.random.default_rng(2)
    camera = [(0.15, 0, 0, 0), (0, 0.15, 0, 0), (0, 0, 0.02, 0.1), (0, 0, 0.5, 1.2)]  # by columns
    globals_ = bytearray(np.tile(camera, (6, 1)).astype("f4").tobytes())
    globals_ += random.random(100, "f4").tobytes()
    struct.pack_into("<f", globals_, TIME_OFFSET, time)
    struct.pack_into("<2i", globals_, DEBUG_MODE_OFFSET, debug_mode, 1)
    blocks = {f"2_{n}": random.random(4096, "f4").tobytes() for n in range(3)}
    push = np.append(np.eye(4) + random.random((4, 4)) * [0.1, 0.1, 0.1, 0], [0.9, 0.8, 0.7, 0.6])
    if program.vertex.textures:  # the VAT shader: an atlas of 2 by 3, and one track
        blocks["2_0"] = struct.pack("<4i", 2, 3, 1, 4)
    shapes = {"sampler2D": (8, 8, 4), "samplerCube": (6, 8, 8, 4)}
    samplers = {**program.vertex.textures, **program.fragment.textures}
    return Draw(
        inputs=[random.uniform(-4, 4, (120, 3)), *random.random((4, 120, 4))],
        blocks=blocks | {"0_0": globals_, "push": push.astype("f4").tobytes()},
        textures={key: random.random(shapes[sampler]) + 0.4 for key, sampler in samplers.items()},
    )


def test_every_drawn_pass_of_the_peer_cooks(gl, compiler, samples):
    passes = {
        tuple(modules(shader, each.name))
        for shader in stock_shaders(samples).values()
        for each in shader.passes
        if not each.name.endswith("_debug")
    }
    assert len(passes) >= 15
    for vertex, fragment in sorted(passes):
        draws = [stock_draw(translate(vertex, fragment), time=time) for time in (0.7, 13.9)]
        assert_agree(gl, compiler, vertex, fragment, draws)


@pytest.mark.parametrize("optimised", [False, True], ids=["plain", "optimised"])
def test_the_loops_and_switches_of_a_debug_pass(gl, compiler, samples, optimised):
    pair = modules(stock_shaders(samples)["unlitdoublesidedskinned"], "forwardSkinned_debug")
    vertex, fragment = map(compiler.optimised, pair) if optimised else pair
    program = translate(vertex, fragment)
    # Later modes show the lightmap UV, which this shader leaves undefined.
    draws = [stock_draw(program, debug_mode=mode) for mode in range(29)]
    assert_agree(gl, compiler, vertex, fragment, draws)
