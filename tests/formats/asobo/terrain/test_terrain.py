"""Height maps, the terrain's mesh, roads, and what stands on them."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import map_coordinates

from hslview.formats import HslviewError, load
from hslview.formats.asobo.terrain import rings, roads
from hslview.formats.export import extract
from hslview.viewer.camera import first_camera
from hslview.viewer.cli import flags, parser_for
from tests.formats.asobo.builder import Builder, codes, drawn, moved, stored

STEP = 10000 / 4095  # metres
FLAT = np.full((8, 8), 819)  # 2,000 m
ROUGH = np.random.default_rng(1).integers(500, 700, (90, 102))


@pytest.fixture
def small_rings(monkeypatch):
    """ROUGH then has as many rings as the real map."""
    monkeypatch.setattr(rings, "_RING_CELLS", 4)
    monkeypatch.setattr(rings, "_MOST_CELLS", 14)


def named(scene, start):
    (mesh,) = (each.mesh for each in scene.instances if each.name.startswith(start))
    return mesh


def ground_under(mesh, points):
    """The height of a mesh's triangles under (n, 3) points, by testing every triangle."""
    a, b, c = mesh.positions.astype(float)[mesh.triangles.T]
    inverses = np.linalg.inv(np.stack([b - a, c - a], axis=-1)[:, ::2])
    u, v = np.einsum("tij,ptj->ipt", inverses, points[:, None, ::2] - a[:, ::2])
    heights = a[:, 1] + u * (b - a)[:, 1] + v * (c - a)[:, 1]
    return np.where((u > -1e-6) & (v > -1e-6) & (u + v < 1 + 1e-6), heights, -np.inf).max(axis=1)


def test_the_sample_is_its_plane_with_its_road(samples):
    def plane(x, z):
        return (200 + 9 * (x * 64 / 140000 + 32) + 4 * (z * 64 / 140000 + 32)) * STEP

    scene = load(samples / "asobo/hills.DPC")
    points = named(scene, "terrain").positions
    assert_array_equal(np.abs(points[:, ::2]).max(axis=0), 70000)
    x, y, z = points[(np.abs(points[:, ::2]) < 65000).all(axis=1)].T
    assert_allclose(y, plane(x, z), atol=1e-3)
    road = named(scene, "road 11").positions
    assert_allclose(road[:, 1], plane(road[:, 0], road[:, 2]) + 0.31, atol=1e-3)
    ends = road[[0, 1, -2, -1], ::2].reshape(2, 2, 2)
    assert_allclose(ends.mean(axis=1), [(-3000, -500), (2500.25, 4000)], atol=1e-3)
    assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), 9, atol=1e-3)


def test_a_map_written_byte_by_byte_extracts_as_16_bits(file, tmp_path):
    tiles = bytes.fromhex("0123456789abcdef") + bytes(range(200, 216))
    cells = struct.pack("<4I", 1 << 12 | 3000, 7, 0, 1 << 12)
    body = struct.pack("<3Ifif2I", 68, 8, 8, 0, 0, 4095, 1, 7) + tiles + cells
    file.objects["clay"] = stored("Binary_Z", "clay", bytes(4), body)
    extract(file.load(tmp_path), tmp_path / "out")
    image, ramp = Image.open(tmp_path / "out/maps/clay.png"), np.arange(16).reshape(4, 4)
    assert image.mode == "I;16"
    assert_array_equal(image, np.block([[3200 + ramp, 7 + ramp], [ramp, 200 + ramp]]))


@pytest.mark.parametrize("focus", [(0, 0), (-31000, 52000), (70000, -70000), (64000, 1e6)])
def test_the_rings_lie_on_the_spline_and_close_without_cracks(file, tmp_path, small_rings, focus):
    file.land(ROUGH)
    scene = file.load(tmp_path, terrain_focus=focus)
    mesh = named(scene, "terrain")
    x, y, z = mesh.positions.astype(float).T
    places = [(z / 140000 + 0.5) * 90, (x / 140000 + 0.5) * 102]
    spline = map_coordinates(np.pad(ROUGH, 3, "edge") * STEP, np.add(places, 3), prefilter=False)
    assert_allclose(y, spline, atol=0.01)

    a, b, c = mesh.positions.astype(float)[mesh.triangles.T]
    areas = np.cross(b - a, c - a)[:, 1] / 2
    assert areas.min() > 0 and areas.sum() == pytest.approx(140000**2)
    welded, index = np.unique(mesh.positions, axis=0, return_inverse=True)
    edges = np.sort(index.ravel()[mesh.triangles[:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 2))
    edges, uses = np.unique(edges, axis=0, return_counts=True)
    assert (np.abs(welded[edges[uses == 1]][..., ::2]).max(axis=-1) == 70000).all()

    nearest = np.linalg.norm((a + b + c)[:, ::2] / 3 - np.clip(focus, -7e4, 7e4), axis=1).argmin()
    assert areas[nearest] == pytest.approx(140000**2 / ROUGH.size / 8, rel=1e-3)
    assert areas.max() > 200 * areas[nearest]
    eye = np.array([first_camera(scene).position])
    assert -np.inf < ground_under(mesh, eye)[0] < eye[0, 1] - 50


def test_colour_follows_height_and_slope(file, tmp_path):
    ridge = np.tile(np.repeat([100, 350, 100], 12), (4, 1))
    file.land(ridge)
    mesh = named(file.load(tmp_path), "terrain")
    low, west, top, east = mesh.colours[[4, 23, 35, 47], :3].sum(axis=1)
    assert top > 2 * low and west > 1.05 * east


def test_roads_stay_above_rough_ground_in_every_ring(file, tmp_path, small_rings):
    file.land(ROUGH, [(18, [(-3000, 500), (1000, -3800), (9000, 2500), (0, 5000)])])
    scene = file.load(tmp_path, terrain_focus=(0, 0))
    road = named(scene, "road 18")
    points = np.concatenate([road.positions[::2], road.positions[road.triangles].mean(axis=1)])
    gaps = points[:, 1] - ground_under(named(scene, "terrain"), points)
    assert gaps.min() > 0 and np.median(gaps) < 0.5


def test_each_type_has_its_colour_and_width_and_the_rest_are_reported(file, tmp_path):
    line = [(-131072, 5), (-131072, 5), (-131000.25, 5)]
    odd = [(11 | 0x80, line), (12, [(1, 1)]), (12, []), (12, [(1, 1), (1, 1)])]
    file.land(FLAT, [*((kind, line) for kind in range(20)), *odd])
    scene = file.load(tmp_path)
    found = {int(each.name.split()[1]): each for each in scene.instances[1:]}
    widths = {kind: np.ptp(each.mesh.positions[:, 2]) for kind, each in found.items()}
    assert list(widths) == [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 18, 19]
    assert list(widths.values()) == [2.5, 4, 5, 5, 6, 8, 6, 9, 12, 8, 12, 8, 30, 6]
    assert len({tuple(each.material.colour) for each in found.values()}) == len(found)
    assert len(found[11].mesh.triangles) == 2 * len(found[12].mesh.triangles)
    messages = " ".join(each.message for each in scene.findings)
    assert "shortcuts, river beds, bridges" in messages and "type 19" in messages


def test_bends_keep_their_width_and_long_roads_their_budget(file, tmp_path, monkeypatch):
    monkeypatch.setattr(roads, "_MOST_ADDED_POINTS", 100)
    file.land(FLAT, [(12, [(0, 0), (30, 0), (30, 30), (30, 0)]), (4, [(-6e4, 0), (6e4, 0)] * 5)])
    scene = file.load(tmp_path)
    assert named(scene, "road 12").positions[2:4, ::2].tolist() == [[36, -6], [24, 6]]
    assert len(named(scene, "road 4").positions) <= 2 * (10 + 100)


@pytest.mark.parametrize("way", ["with", "beside", "main first"])
def test_a_sub_world_stands_on_the_main_terrain(file, tmp_path, way):
    script = "OpenBF WORLD\\USA1_TOWN;CloseBF\0"
    file.world(file.land(FLAT), file.mesh("hut"), file.add("WorldRef_Z", "ref", script=script))
    town = Builder()
    for number, x in enumerate([-51259, -51240, -51250, 60000]):
        town.node(f"house {number}", "hut", world=moved(x, 2000, -30275))
    paths = [town.save(tmp_path / "USA1_TOWN.DPC"), file.save(tmp_path / "USA1.DPC")]
    first, other = paths[::-1] if way == "main first" else paths
    scene = load(first, companions=[] if way == "beside" else [other])
    assert {"house 0", "terrain"} <= set(drawn(scene))
    camera = first_camera(scene)
    assert_allclose(camera.focal_point, (-51249, 2000.5, -30275))
    assert camera.position[1] > 2005 and camera.distance < 50


def test_a_sub_world_under_the_ground_is_reported(samples):
    scene = load(samples / "asobo/garage.DPC", companions=[samples / "asobo/hills.DPC"])
    assert any("lies 1,503 m under this ground" in each.message for each in scene.findings)


def test_a_world_of_its_own_only_borrows_from_the_file_beside_it(file, tmp_path):
    file.world(file.land(FLAT), file.mesh("hut")).save(tmp_path / "USA1.DPC")
    assert drawn(Builder().world("hut").load(tmp_path)) == ["@hut"]


@pytest.mark.parametrize(
    ("words", "focus"),
    [
        (["--terrain-focus=-5,7", "--camera-position=1,2,3"], [-5, 7]),
        (["--camera-position=1,2,3", "--camera-focal-point=4,5,6"], [1, 3]),
        ([], [900, 40]),  # the nearest road
    ],
)
def test_the_focus_is_chosen_and_can_be_typed_again(file, tmp_path, words, focus):
    file.land(FLAT, [(11, [(5000, 0), (900, 40)])])
    args = parser_for("view").parse_args(words)
    project = flags.project_of(args, str(file.save(tmp_path / "a.DPC")))
    assert project.source.details["terrain"]["focus"] == focus
    assert "--terrain-focus={:.2f},{:.2f}".format(*focus) in project.words()


@pytest.mark.parametrize("focus", [(1,), (1, 2, 3), (0, np.nan)])
def test_a_focus_that_is_no_point_is_refused(file, tmp_path, focus):
    file.land(FLAT)
    with pytest.raises(HslviewError, match="must be X,Z"):
        file.load(tmp_path, terrain_focus=focus)


@pytest.mark.parametrize(
    "flaw",
    [{"maximum": 0}, {"maximum": np.nan}, {"width": 0}, {"cells": [5 << 12]}, {"tile_words": 1}],
)
def test_a_damaged_map_costs_only_the_ground(file, tmp_path, flaw):
    file.world(file.land(FLAT), file.mesh("hut"))
    whole = {"width": 4, "height": 4, "maximum": 4095, "tile_words": 5}
    file.add("Binary_Z", "heights", **whole | flaw)
    scene = file.load(tmp_path)
    assert (drawn(scene), codes(scene)) == (["@hut"], ["damaged-asset", "asobo-not-shown"])
