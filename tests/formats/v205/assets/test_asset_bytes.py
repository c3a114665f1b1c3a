"""What the writers produce, as flatc and zipfile see it, and what the verifier refuses."""

import io
import json
import struct
import subprocess
import zipfile
from importlib.resources import files

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.errors import FormatError
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, RenderState
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.manifest import Entry, Manifest, read_manifest, write_manifest
from hslview.formats.v205.assets.material import build_material, read_material, write_material
from hslview.formats.v205.assets.mesh import read_mesh, write_mesh
from hslview.formats.v205.assets.shader import read_shader, write_shader
from hslview.formats.v205.assets.template import (
    Entity,
    Template,
    component,
    read_template,
    vector,
    write_template,
)
from hslview.formats.v205.hashes import h32, h64
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import MANIFEST
from tests.formats.v205.builders import (
    Home,
    bytes_of,
    files_of,
    flat_texture,
    float_members,
    floats,
    shader,
    triangle,
)

REF = AssetRef(2**63 + 1, 2**63 + 2, h32("tex"))


@pytest.fixture
def flatc(tool, tmp_path):
    def to_json(schema, data):
        (tmp_path / "asset.bin").write_bytes(data)
        path = files("hslview.formats.v205") / "schemas" / f"{schema}.fbs"
        raw = ["--raw-binary"] if schema == "manifest" else []  # it has no identifier
        command = [tool("flatc"), "--json", "--strict-json", *raw, path, "--", "asset.bin"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return json.loads((tmp_path / "asset.json").read_text())

    return to_json


def test_hashes():
    assert (h32("tex"), h32(memoryview(b"forward"))) == (0x6E4CC522, 0x7F56F45B)
    assert h64(b"abc") == 0x9CC9C33498A95EFB
    assert h64(b"abc", 1 << 40) != h64(b"abc")


def test_flatc_reads_a_skinned_mesh_with_its_markers(flatc):
    material = write_material(build_material(REF, {}, {}))
    mesh = triangle(layouts.SKINNED_LAYOUT, material=material, joint_names=["a"])
    data, vertices = write_mesh(mesh), mesh.lods[0].parts[0].streams[0].vertices
    seen = flatc("mesh", data)
    (lod,) = seen["lods"]
    assert (seen["version"], seen["palettes"]) == (2, [{"joints": [h32("a")]}])
    assert (lod["threshold"], lod["highest_slot"], lod["skin_index"]) == (0.2, 0, 0)
    assert lod["parts"][0]["indices"] == [0, 0, 1, 0, 2, 0]
    assert lod["parts"][0]["streams"][0]["layout_id"] == 0x77341301D87AB692
    assert data.index(material) % 16 == data.index(vertices) % 16 == 0


@pytest.mark.parametrize("age", ["old", "new"])
def test_flatc_finds_only_one_generation_in_a_material(age, flatc):
    constants = {"matParams.a": floats(1), "matParams.b": floats(2, 3)}
    material = build_material(REF, constants, {"t": REF}, blended=True, old_generation=age == "old")
    assert flatc("material", write_material(material)) == {
        **({"version": 2} if age == "new" else {}),
        f"{age}_shader": REF._asdict(),
        f"{age}_textures": [{"texture": REF._asdict(), "name_hash": h32("t")}],
        "queue": 2,
        "constants": [
            {"name_hash": h32("matParams.a"), "size": 4},
            {"name_hash": h32("matParams.b"), "offset": 4, "size": 8},
        ],
        "values": list(floats(1, 2, 3)),
    }


def test_flatc_reads_a_texture(flatc):
    header = {"version": 2, "format": 4, "width": 2, "height": 2, "depth": 1, "level_count": 1}
    assert flatc("texture", bytes_of(flat_texture(2))) == header | {
        "faces": 1,
        "texels": [200] * 16,
    }


def test_flatc_reads_a_shader(flatc):
    state = RenderState(blend=ALPHA_BLEND, depth_write=False, depth_or_equal=False)
    passes = ("forwardSkinned", "forward", "forwardSkinned_debug")
    asset = shader(float_members(a=[1]), state=state, passes=passes, modules=(b"vert", b"frag"))
    seen = flatc("shader", write_shader(asset))
    assert len(seen) == 13
    assert [list(each.values()) for each in seen["blend_states"]] == [[6, 7, 9, 1, 15]]
    assert [(each["compare"], "write" in each) for each in seen["depth_states"]] == [(4, False)]
    assert seen["modules"][5] == {"hash": h32("frag"), "code": list(b"frag")}
    debug = seen["passes"][2]
    assert (debug["variant"], debug["name_hash"], debug["raster"]) == (0x21, 0xB495A5BB, 0xFFFF)
    assert "blend" not in debug  # index 0


@pytest.mark.parametrize(
    "state",
    [
        RenderState(),
        RenderState(cull=False),
        RenderState(depth_test=False),
        RenderState(blend=ADDITIVE_BLEND, depth_write=False, depth_or_equal=False),
    ],
)
def test_render_state_survives(state):
    asset = read_shader(write_shader(shader(state=state)), strict=True)
    assert asset.render_state(asset.drawn_pass(posed=True)) == state


def small_home(value=200):
    home = Home()
    home.drawn("one", home.material(shader(), textures={"baseColorTex": flat_texture(4, value)}))
    return home


def test_flatc_reads_the_manifest(flatc):
    written = files_of(small_home().write())
    assert written[MANIFEST][:16] == b"ASMH\2" + bytes(11)
    seen = flatc("manifest", written[MANIFEST][16:])
    assert struct.pack("<Q", seen["old_entries"][0]["type"]) == b"RENDTXTR"
    assert [each["name"] for each in seen["packages"]] == ["meta/test"]
    for entry in seen["old_entries"]:
        assert entry["stored_size"] == len(written["content/" + entry["path"]])
        assert entry["ref"]["ingestion"] in [each["id"] for each in seen["sources"]]
    assert load(written[MANIFEST]).details["assets"]["RENDTXTR"] == 1


def test_scene_zip_is_stored_with_sizes_in_local_headers_and_repeats_exactly():
    data = small_home().write()
    assert data == small_home().write()
    for info in zipfile.ZipFile(io.BytesIO(data)).infolist():
        local = struct.unpack_from("<HH4xIII", data, info.header_offset + 6)
        assert local == (0, 0, info.CRC, info.file_size, info.file_size)


def test_changed_content_gets_a_new_id():
    first, second = (next(iter(small_home(value).zip.entries)) for value in (1, 2))
    assert first.ingestion != second.ingestion
    assert first.ingestion >> 63 == first.package >> 63 == 1


def test_templates_have_no_plus_in_exponents_and_no_endless_numbers():
    def written(value):
        moved = component("Transform", localPosition=vector([value, np.float32(0.5), 1e-8]))
        return write_template(Template(entities=[Entity(id="1e+5", components=[moved])]))

    assert b'"id":"1e+5"' in written(1e20)
    assert b'{"x":1e20,"y":0.5,"z":1e-08}' in written(1e20)
    assert read_template(written(1e20)).entities[0].components[0].kind == "Transform"
    with pytest.raises(ValueError, match="JSON"):
        written(np.nan)


def test_the_verifier_refuses_what_is_readable_but_misaligned():
    data = write_material(build_material(REF, {}, {}))
    (root,) = struct.unpack_from("<I", data)
    shifted = struct.pack("<I", root + 4) + b"MATL" + bytes(4) + data[8:]
    assert read_material(shifted).shader == REF
    with pytest.raises(FormatError, match="new_shader is not aligned to 8"):
        read_material(shifted, strict=True)


def test_the_verifier_refuses_a_string_without_its_zero():
    entry = Entry(ref=REF, path="abc", type=AssetType.MESH, stored_size=1)
    data = write_manifest(Manifest(old_entries=[entry])).replace(b"abc\0", b"abcd")
    assert read_manifest(data).entries[0].path == "abc"
    with pytest.raises(FormatError, match="does not end in a zero"):
        read_manifest(data, strict=True)


def test_a_small_file_cannot_describe_a_huge_tree():
    """Each of 200 LODs is one table, whose 200 parts are one table too."""

    def table(slots, child):
        vtable = struct.pack("<4H", 8, 8, *slots)
        offsets = struct.pack("<201I", 200, *range(4 * 200 + 8, 8, -4))
        return vtable + struct.pack("<iI", 8, 4) + offsets + child

    part = struct.pack("<4HiIII", 8, 12, 4, 8, 8, 8, 4, 0)
    data = struct.pack("<I4s", 16, b"MESH") + table((0, 4), table((4, 0), part))
    with pytest.raises(FormatError, match="too many times"):
        read_mesh(data)


def test_raster_state_zero_is_written_out_and_may_be_left_out():
    asset = read_shader(write_shader(shader(state=RenderState(cull=False))))
    drawn = asset.passes[0]
    assert drawn.raster == 0
    drawn.raster = None
    again = read_shader(write_shader(asset))
    assert not again.render_state(again.passes[0]).cull
