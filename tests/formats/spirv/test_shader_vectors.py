"""The stock shaders, translated, give the positions and UVs recorded from the originals."""

import json
import struct

import numpy as np

from hslview.formats.program import GLOBALS, PUSH_CONSTANTS, TIME_OFFSET
from hslview.formats.spirv import translate
from tests.formats.spirv.harness import Draw, hosted, modules, run, stock_shaders


def floats(values):
    return np.asarray(values, "f4").tobytes()


def engine_blocks(case, time=0):
    return {
        GLOBALS: floats(np.eye(4)).ljust(TIME_OFFSET, b"\0") + floats([time]),
        PUSH_CONSTANTS: floats(np.transpose(case["worldFromModel"])),
    }


def assert_gives(gl, program, draws, positions, uvs, tolerance):
    for capture, expected in (("gl_Position", positions), ("varying_1", uvs)):
        results = run(gl, hosted(program), draws, capture)
        for (captured, _), wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(captured[:, : len(wanted[0])], wanted, 0, tolerance)


def test_vat(gl, samples):
    vectors = json.loads((samples / "shader-vectors" / "vat.json").read_text())
    program = translate(*modules(stock_shaders(samples)[vectors["shader"]], "forward"))
    moments = [(case, sample) for case in vectors["cases"] for sample in case["samples"]]
    draws = [
        Draw(
            inputs=[case["position"], case["uv0"], np.ones((len(case["uv0"]), 4)), case["uv1"]],
            blocks=engine_blocks(case, sample["time"])
            | {"2_0": struct.pack("<4i", *case["matParams"].values())}
            | {"2_1": floats(list(case["instance"].values()))},
            textures={"2_2": case["vatTexels"]},
        )
        for case, sample in moments
    ]
    assert len(draws) == 71
    positions, uvs = [s["world"] for _, s in moments], [case["uvOut"] for case, _ in moments]
    assert_gives(gl, program, draws, positions, uvs, vectors["tolerance"])


def skinning_draw(case):
    palette = np.zeros((256, 4, 4))
    for slot, matrix in case["palette"].items():
        palette[int(slot)] = np.transpose(matrix)
    bones = [np.divide(case[key], 255) for key in ("boneIndices", "boneWeights")]
    return Draw(
        inputs=[case["position"], case["uv0"], np.ones((len(case["uv0"]), 4)), *bones],
        blocks=engine_blocks(case) | {"2_0": floats(case["uvScaleOffset"]), "2_1": floats(palette)},
    )


def test_skinning(gl, samples):
    vectors = json.loads((samples / "shader-vectors" / "skinning.json").read_text())
    # No cook carries the third shader of the vectors, unlitskinneddistancefade.
    for name in ("unlitblendskinned", "unlitdoublesidedskinned"):
        program = translate(*modules(stock_shaders(samples)[name], "forwardSkinned"))
        cases = [case for case in vectors["cases"] if case["shader"] == name]
        assert len(cases) == 4
        positions, uvs = ([case[key] for case in cases] for key in ("world", "uvOut"))
        draws = list(map(skinning_draw, cases))
        assert_gives(gl, program, draws, positions, uvs, vectors["tolerance"])
