"""The shipped modules match their sources, and the containers match the modules."""

import hashlib
import json
import subprocess

import pytest

from hslview.cook.shaders import MODULES, Feature, build
from hslview.cook.shaders.container import build_shader
from hslview.formats.material import RenderState
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.assets.shader import DescriptorKind, read_shader
from hslview.formats.v205.package import Content

RECORD = json.loads(build.RECORD.read_text())
REBUILD = "run python -m hslview.cook.shaders.build"
SKINNED = Feature.BONES | Feature.SKINNED
RICH = Feature.TRACKS | Feature.CUTOUT | Feature.WRAP


def test_the_modules_are_those_built_from_these_sources():
    assert RECORD["sources"] == build.source_hash(), REBUILD
    shipped = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in MODULES.glob("*.spv")}
    assert shipped == RECORD["modules"]
    assert set(shipped) == set(build.variants())


def test_the_same_compiler_gives_the_same_bytes(tool, tmp_path):
    compiler = tool("glslangValidator")
    same_compiler = build.compiler_version(compiler) == RECORD["compiler"]
    for name, (features, stage) in build.variants().items():
        build.compile_module(compiler, features, stage, tmp_path / name)
        if same_compiler:
            assert (tmp_path / name).read_bytes() == (MODULES / name).read_bytes(), REBUILD


def test_every_module_is_valid_for_vulkan(tool):
    for path in MODULES.glob("*.spv"):
        subprocess.run([tool("spirv-val"), "--target-env", "vulkan1.0", path], check=True)


@pytest.mark.parametrize(
    "features",
    [
        Feature(0),
        SKINNED,
        Feature.VAT,
        Feature.LIGHTMAP | RICH,
        SKINNED | Feature.VAT | RICH,
        SKINNED | Feature.LIGHTMAP,
    ],
)
def test_the_tables_name_what_spirv_cross_finds_in_each_pass(features, tool, tmp_path):
    shader = read_shader(build_shader(features, RenderState()), strict=True)
    tables = {
        DescriptorKind.BLOCK: shader.blocks,
        DescriptorKind.BUFFER: shader.buffers,
        DescriptorKind.TEXTURE: shader.textures,
    }
    for drawn in shader.passes:
        bound = {d.binding: tables[d.kind][d.index] for d in drawn.sets[0].descriptors}
        codes = [shader.modules[n].code for n in (drawn.vertex_module, drawn.fragment_module)]
        found = {}
        for code in codes:
            (path := tmp_path / "module.spv").write_bytes(code)
            output = subprocess.check_output([tool("spirv-cross"), path, "--reflect"])
            seen = json.loads(output)
            for each in (r for k in ("ubos", "ssbos", "separate_images") for r in seen.get(k, ())):
                if each["set"] == 2:
                    found[each["binding"]] = each["name"].removesuffix("Tag")
            for block in (each for each in seen["ubos"] if each["set"] == 2):
                offsets = {m["name"]: m["offset"] for m in seen["types"][block["type"]]["members"]}
                assert offsets == {m.name: m.offset for m in bound[block["binding"]].members}
        assert found == {number: table.name for number, table in bound.items()}


def test_our_vat_shader_begins_its_tables_as_the_stock_one_does(samples):
    def tables(data):
        shader = read_shader(data)
        blocks = [(b.name, [(m.name, m.offset) for m in b.members[:4]]) for b in shader.blocks]
        return blocks, [each.name for each in shader.textures], shader.passes[0].sets

    assets = Content(open_source(samples / "peer-cooked/node_vat.v205.apk").files).assets
    stock = next(each for each in assets if each.name == "vatunlitbasecolor.surface")
    assert tables(build_shader(Feature.VAT, RenderState())) == tables(stock.read())
