"""What Mesa forgives and other drivers do not."""

import subprocess

import moderngl
import pytest

from hslview.viewer.gl.glsl import shader_file
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer import programs
from hslview.viewer.renderer.programs import Purpose, Shading
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.features import FEATURES
from tests.viewer.scenes import preview_cook

INTEGER_TYPES = {"i": 0x1404, "u": 0x1405}  # GL_INT and GL_UNSIGNED_INT, by moderngl's letter
EVERY_FEATURE = Shading(
    features=(
        *("SKINNED", "DERIVED_WEIGHT 3", "MORPHED", "VAT"),
        *("TEXTURED", "LIGHTMAPPED", "CUT_OUT", "BLENDED", "FOGGED"),
    ),
    samplers=(("lightmap", "sampler2D"), ("base", "sampler2D")),
    base_texture="base",
)
CUBE_SKY = Shading(("TEXTURED", "CUBE", "SKY"), (("base", "samplerCube"),), "base")


@pytest.fixture
def validate(tool, tmp_path):
    """Compiles and links two stages with Khronos's reference compiler."""

    def run(vertex, fragment):
        stages = {"s.vert": vertex, "s.frag": fragment} if fragment else {"s.vert": vertex}
        for name, text in stages.items():
            (tmp_path / name).write_text(f"#version 330 core\n{text}", encoding="utf-8")
        command = [tool("glslangValidator"), "-l", *stages]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0 and "WARNING" not in result.stdout, result.stdout

    return run


def test_scene_programs_are_strict_glsl_330(gpu, validate, monkeypatch):
    with Renderer(gpu, preview_cook(FEATURES["skin"]()[0])) as renderer:
        translated = renderer.batches[0].key.shading
    assert translated.program

    def link(gpu, vertex, fragment, captured=()):
        validate(vertex, fragment)
        return {}

    monkeypatch.setattr(programs, "link", link)
    for purpose in Purpose:
        programs.build_program(gpu, EVERY_FEATURE, purpose)
    for shading in (CUBE_SKY, translated):
        programs.build_program(gpu, shading, Purpose.PICTURE)


@pytest.mark.parametrize(
    ("vertex", "fragment", "defines"),
    [
        ("screen", "screen", ""),
        ("screen", "screen", "#define DIFFERENCE\n"),
        ("screen", "outline", ""),
        ("lines", "lines", ""),
        ("gui", "gui", ""),
    ],
)
def test_other_programs_are_strict_glsl_330(validate, vertex, fragment, defines):
    validate(shader_file(f"{vertex}.vert"), defines + shader_file(f"{fragment}.frag"))


def test_integer_attributes_have_the_sign_of_their_buffers(gpu, monkeypatch):
    """GL leaves an unsigned buffer behind a signed input undefined."""
    vertex_array, checked = moderngl.Context.vertex_array, set()

    def checking(ctx, program, content, *rest):
        for _, layout, name in content:
            if kind := INTEGER_TYPES.get(layout[1]):
                assert program[name].scalar_type == kind, name
                checked.add(name)
        return vertex_array(ctx, program, content, *rest)

    monkeypatch.setattr(moderngl.Context, "vertex_array", checking)
    Renderer(gpu, FEATURES["skin"]()[0]).release()
    assert {"mesh_joints", "mesh_record"} <= checked


def test_samples_are_resolved_whatever_else_is_bound(gpu):
    with Target(gpu, (8, 8), samples=4) as picture, Target(gpu, (8, 8)) as other:
        picture.clear(colour=(1, 1, 1))
        other.clear(region=(0, 0, 2, 2))
        assert picture.read()[..., :3].min() == 255
