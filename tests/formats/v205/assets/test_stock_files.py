"""Files from Meta's own pipeline, against figures that another reader took from them."""

import json
from collections import Counter

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.codecs import images
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.collider import read_collider
from hslview.formats.v205.assets.material import read_material
from hslview.formats.v205.assets.mesh import build_mesh, read_mesh, write_mesh
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.assets.texture import read_texture
from hslview.formats.v205.expansion import Expander
from hslview.formats.v205.hashes import h32, h64
from hslview.formats.v205.package import open_package
from hslview.formats.v205.reader.home import scene_of
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import SceneZip
from tests.formats.v205 import stock_layouts
from tests.formats.v205.builders import Home

MARKERS = ("SpawnPoint", "Locator", "horizon::hpi::LocomotionHotspotComponent")


@pytest.fixture(scope="module")
def stock(samples):
    """`stock(suffix)` lists the bytes and the expected figures of each such file, by name."""
    folder = samples / "stock-v205"
    expected = json.loads((folder / "expected.json").read_text())

    def of_suffix(suffix):
        found = {
            name: ((folder / name).read_bytes(), figures)
            for name, figures in expected.items()
            if name.endswith(suffix)
        }
        assert found
        return found

    return of_suffix


def figures_of(expected):
    return {key: value for key, value in expected.items() if key not in ("bytes", "sha256")}


def material_figures(data):
    material = read_material(data, strict=True)
    values = material.constant_bytes()
    return {
        "version": material.version,
        "generation": "new" if material.new_shader else "old",
        "blending": material.queue,
        "shader": material.shader.to_json(),
        "textures": [
            {"name_hash": each.name_hash, "texture": each.texture.to_json()}
            for each in material.textures
        ],
        "constants": [
            vars(each) | {"hex": values[each.name_hash].hex()} for each in material.constants
        ],
        "constant_bytes": len(material.values),
    }


def part_figures(part):
    (stream,) = part.streams
    assert (stream.vertex_hash, part.index_hash) == (stream.expected_hash(), h64(part.indices))
    fields = layouts.vertex_type(stream.attributes).fields
    return {
        "vertices": stream.vertex_count,
        "indices": part.triangles().size,
        "stride": stream.stride,
        "layout_id": f"0x{stream.layout_id:016X}",
        "bounds": list(part.bounds),
        "first_indices": part.triangles().ravel()[:9].tolist(),
        "index_hash": f"0x{part.index_hash:016X}",
        "vertex_hash": f"0x{stream.vertex_hash:016X}",
        "attributes": [
            {
                "semantic": each.semantic,
                "format": each.format,
                "set": each.set,
                "offset": fields[each.name][1],
                "first_values": part.arrays()[each.name][:3].tolist(),
            }
            for each in stream.attributes
        ],
        "material": material_figures(part.material),
    }


def test_materials(stock):
    for data, expected in stock(".matl").values():
        assert material_figures(data) == figures_of(expected)


def test_meshes(stock):
    for data, expected in stock(".rendmesh").values():
        mesh = read_mesh(data, strict=True)
        assert figures_of(expected) == {
            "version": mesh.version,
            "bounds": list(mesh.bounds),
            "radius": mesh.radius,
            "palettes": [each.joints for each in mesh.palettes],
            "lods": [
                {
                    "threshold": lod.threshold,
                    "highest_palette_slot": lod.highest_slot,
                    "bounds": list(lod.bounds),
                    "parts": [part_figures(part) for part in lod.parts],
                }
                for lod in mesh.lods
            ],
        }


def test_a_mesh_built_from_stock_vertices_gets_the_stock_id_hashes_bounds_and_radius(stock):
    for data, expected in stock(".rendmesh").values():
        part = read_mesh(data).lods[0].parts[0]
        attributes = part.streams[0].attributes
        (layout,) = (each for each in stock_layouts.KNOWN_LAYOUTS if each.attributes == attributes)
        built = build_mesh(layout, part.arrays(), part.triangles(), material=bytes(part.material))
        built = read_mesh(write_mesh(built), strict=True)
        assert part_figures(built.lods[0].parts[0]) == expected["lods"][0]["parts"][0]
        assert built.radius == expected["radius"]


def test_the_whale_names_its_root_by_hash_and_keeps_its_weights_as_stored(stock):
    ((data, _),) = stock("whale_skinned.rendmesh").values()
    assert read_mesh(data).palettes[0].joints[0] == h32("global_jnt")
    (whale,) = load(data).instances
    assert whale.mesh.joints[0].tolist() == [1, 2, 0, 0]
    assert sorted(set(np.round(whale.mesh.weights.sum(axis=1) * 255))) == [253, 254, 255]


def test_texture(stock):
    ((data, expected),) = stock(".rendtxtr").values()
    stored = read_texture(data, strict=True)
    (texture,) = load(data).textures
    assert stored.is_as_declared
    assert [stored.version, stored.format, texture.block[0], texture.width, texture.height] == [
        expected[key] for key in ("version", "format", "astc_block", "width", "height")
    ]
    assert (stored.level_count, texture.faces) == (expected["levels"], expected["faces"])
    assert [len(level) for level in texture.levels] == expected["level_bytes"]
    assert stored.texels == data[expected["payload_offset"] :][: expected["payload_bytes"]]
    texels = images.decode(texture)
    assert texels.mean(axis=(0, 1)) == pytest.approx(expected["level0_mean_rgba"], abs=0.1)
    for place, texel in expected["level0_texels_xy"].items():
        x, y = map(int, place.split(","))
        assert texels[y, x].tolist() == pytest.approx(texel, abs=1)


def test_collider(stock):
    ((data, expected),) = stock(".sebd").values()
    mesh = read_collider(data, "floor")
    assert len(mesh.positions) == expected["vertices"]
    assert len(mesh.triangles) == expected["triangles"]
    assert [*mesh.positions.min(axis=0), *mesh.positions.max(axis=0)] == expected["bounds"]
    assert mesh.positions[:3].tolist() == expected["first_vertices"]
    assert mesh.triangles[:3].tolist() == expected["first_triangles"]
    ((drawn, _),) = stock(expected["same_triangles_as"]).values()

    def faces(mesh):
        return {frozenset(map(tuple, face)) for face in mesh.positions[mesh.triangles].tolist()}

    assert faces(mesh) == faces(load(drawn).instances[0].mesh)


def haven(stock, start):
    files = SceneZip("meta/home_c25")
    for name, (data, expected) in stock(".hstf").items():
        ref = AssetRef.from_json(expected["ref"])
        files.add_as(ref, AssetType.TEMPLATE, f"meta/home_c25/{name}/template", data)
    ((_, first),) = stock(start).values()
    return files.write(AssetRef.from_json(first["ref"]))


def test_templates(stock):
    package = open_package(open_source(haven(stock, "home_props.hstf")))
    expander = Expander(package)
    for name, (data, expected) in stock(".hstf").items():
        template = read_template(data)
        assert len(template.entities) == expected["entities"]
        assert sum(bool(each.template) for each in template.entities) == expected["instances"]
        assert sum(bool(each.parent) for each in template.entities) == expected["relationships"]
        expanded = expander.lone(template)
        entities = expanded.entities
        figures = dict(expected["expanded"])
        if places := figures.pop("world_positions", None):
            worlds = Poser(scene_of(open_package(open_source(data)), expanded, "")).start
            marked = [n for n, each in enumerate(entities) if any(map(each.get, MARKERS))]
            found = np.array(sorted(worlds[marked, :3, 3].round(4).tolist()))
            assert found == pytest.approx(np.array(sorted(xyz for _, xyz in places)), abs=1e-4)
        assert figures == {
            "entities": len(entities),
            "visible_meshes": sum(each.shows_mesh for each in entities),
            "deltas_without_target": expanded.stray_deltas,
            "components": Counter(c.kind for each in entities for c in each.components),
        }, name
        if name.endswith("home_static_arch.hstf"):
            assert not [each.name for each in entities if each.shows_mesh and "_COL" in each.name]
    assert not package.findings


def test_havens_mirror_ramp_lies_level(stock):
    """It is turned (0, π/2, π/4), which any other Euler order stands up at 45°."""
    scene = load(haven(stock, "home_simple_colliders.hstf"))
    (ramp,) = (each for each in scene.colliders if each.name == "Invisible_mirrorRamp")
    long_axis = ramp.matrix[:3, :3] * ramp.half_extents
    long_axis = long_axis[:, np.linalg.norm(long_axis, axis=0).argmax()]
    assert np.abs(long_axis / np.linalg.norm(long_axis)) == pytest.approx([1, 0, 0], abs=1e-5)
    assert ramp.solid


def test_havens_spawn_stays_on_the_floor_and_its_seats_are_found(stock, tmp_path):
    (tmp_path / "haven.zip").write_bytes(haven(stock, "home_audio.hstf"))
    vista = Home()
    for name in ("home_spawn_points.hstf", "hpi_locators.hstf"):
        ((_, expected),) = stock(name).values()
        vista.entity(name, template=AssetRef.from_json(expected["ref"]))
    scene = vista.load(companions=[tmp_path / "haven.zip"])
    assert scene.spawn.position == pytest.approx([0, 0, -0.6])
    seats = {seat.name: seat.position for seat in scene.seats}
    assert seats["hangoutSpaceStool_02"] == pytest.approx([-10.4125, 0.8638, -4.28879])


def test_each_file_opens_alone_without_findings(stock):
    for suffix, kind in {
        ".rendmesh": "mesh",
        ".rendtxtr": "texture",
        ".matl": "material",
        ".sebd": "collider",
        ".hstf": "template",
    }.items():
        for data, _ in stock(suffix).values():
            scene = load(data)
            assert scene.format == f"v205-{kind}"
            assert not [each for each in scene.findings if each.severity != "info"]


def test_a_lone_material_names_its_constants(stock):
    ((data, _),) = stock("oceanarium_vat.matl").values()
    details = load(data).details["material"]
    assert details["constants"]["matParams.vat_AnimSkipFrames"] == [15]
    assert details["constants"]["instance.animTrackIndex"] == [1.0]
    assert list(details["textures"]) == ["vatAnimTex", "baseColorTex"]
