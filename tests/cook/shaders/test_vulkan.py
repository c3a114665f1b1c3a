"""Real Vulkan pipelines from the containers' own tables: ours, Meta's, and ours made wrong."""

import ctypes.util
import json
import subprocess
import sys

from hslview.cook.donor import Stock
from hslview.cook.shaders import PLAIN, Feature, is_possible
from hslview.cook.shaders.container import build_shader
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, RenderState
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.assets.shader import DescriptorKind, read_shader, write_shader
from hslview.formats.v205.package import Content
from tests.conftest import REPOSITORY, unavailable

STATES = [
    RenderState(),
    RenderState(cull=False),
    RenderState(blend=ALPHA_BLEND, depth_write=False),
    RenderState(blend=ADDITIVE_BLEND, depth_write=False, depth_test=False),
]
# Each changes a shader's first pass, and names what the layers must then complain of.
WRONG_TABLES = {
    "descriptor-missing": (lambda s, bound: bound.pop(), "VkGraphicsPipelineCreateInfo-layout"),
    "binding-moved": (lambda s, bound: setattr(bound[0], "binding", 9), "CreateInfo-layout"),
    "binding-twice": (lambda s, bound: setattr(bound[0], "binding", 1), "binding-00279"),
    "wrong-kind": (lambda s, bound: setattr(bound[1], "kind", DescriptorKind.BLOCK), "mismatch"),
    "wrong-set": (lambda s, bound: setattr(s.passes[0].sets[0], "number", 1), "CreateInfo-layout"),
    "push-block-short": (lambda s, bound: setattr(s.blocks[1], "size", 64), "constant"),
    "attribute-missing": (lambda s, bound: s.layouts[0].attributes.pop(), "location 4"),
    "stages-swapped": (lambda s, bound: s.modules.reverse(), "pName"),
}


def judged(containers, folder):
    """Map each container's name to its passes, and each pass to the errors of its pipeline."""
    if not ctypes.util.find_library("vulkan"):
        unavailable("Vulkan is not installed")
    for name, data in containers.items():
        (folder / name).write_bytes(data)
    command = [sys.executable, "-m", "tests.cook.shaders.vulkan_judge"]
    command += [folder / name for name in containers]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=300)
    if done.returncode == 3:
        unavailable("Mesa's software Vulkan or the validation layers are not installed")
    assert done.returncode == 0, done.stderr
    verdicts = json.loads(done.stdout.splitlines()[-1])
    assert verdicts.keys() == containers.keys()
    assert all("forward" in passes for passes in verdicts.values())
    return verdicts


def faulty(verdicts):
    return {name: passes for name, passes in verdicts.items() if any(passes.values())}


def test_every_shader_that_a_cook_can_carry_builds_and_no_wrong_table_does(tmp_path):
    every = filter(is_possible, map(Feature, range(1 << len(Feature))))
    variants = [(each, STATES[0]) for each in every] + [(PLAIN, state) for state in STATES[1:]]
    containers = {str(number): build_shader(*each) for number, each in enumerate(variants)}
    for name, (spoil, _) in WRONG_TABLES.items():
        shader = read_shader(build_shader(Feature.BONES | Feature.SKINNED, STATES[0]))
        spoil(shader, shader.passes[0].sets[0].descriptors)
        containers[name] = write_shader(shader)
    failed = faulty(judged(containers, tmp_path))
    assert failed.keys() == WRONG_TABLES.keys()
    for name, (_, complaint) in WRONG_TABLES.items():
        assert complaint in failed[name]["forwardSkinned"][0], name


def test_metas_shaders_build(samples, tmp_path):
    names = {f"{name}.surface" for name in (*Stock.__members__, "billboard", "skyboxfog")}
    assets = Content(open_source(samples / "peer-cooked/sky_audio.v205.apk").files).assets
    containers = {each.name: each.read() for each in assets if each.name in names}
    assert containers.keys() == names
    assert faulty(judged(containers, tmp_path)) == {}
