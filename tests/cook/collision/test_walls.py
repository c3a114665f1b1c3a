"""Walls and floors, as a walker finds them in the cook's bytes."""

import numpy as np
import pytest
from pytest import approx

from hslview.cook.collision import build
from hslview.formats import load
from hslview.formats.material import Material, RenderState
from hslview.formats.scene import Mesh
from tests.cook.collision.building import Walker, about_y, block, quads, room, slab
from tests.cook.cooking import cooked
from tests.viewer.scenes import BLENDED, keys, node, thing

TWO_SIDED = Material(state=RenderState(cull=False))


@pytest.mark.parametrize(("degrees", "yard"), [(0, 8), (17, 8), (45, 8), (-62, 70)])
def test_walls_stop_the_player_and_a_doorway_stays_open(degrees, yard):
    walker = Walker(slab((-yard, yard), (-yard, yard)), *room(), degrees=degrees)
    assert walker.walk((0, 0), (0, 1), (6, 1)) == approx((6, 0, 1), abs=0.02)
    for angle in np.radians(np.arange(45, 360, 30)):
        x, _, z = walker.walk((0, 0), (6 * np.cos(angle), 6 * np.sin(angle)))
        assert 2.5 < max(abs(x), abs(z)) < 2.75
    assert len(walker.boxes) < 40


def test_a_doorway_in_a_single_sheet_stays_open():
    corners = [(2, y, z) for y in (0, 2, 3) for z in (-9, 0.6, 1.4, 9)]
    wall = quads("wall", corners, [(0, 1, 9, 8), (2, 3, 11, 10), (5, 6, 10, 9)], TWO_SIDED)
    walker = Walker(slab((-9, 9), (-9, 9)), wall, degrees=31)
    assert walker.walk((0, 1), (4, 1))[0] == 4
    assert [walker.walk((0, z), (4, z))[0] < 1.75 for z in (-8, 0.5, 1.5)] == [True] * 3


@pytest.mark.parametrize(("degrees", "rise", "width"), [(0, 0.18, 1.2), (38, 0.25, 0.8)])
def test_stairs_lead_to_a_room_above_a_room(degrees, rise, width):
    count = round(3 / rise)
    edges = 2 + 0.27 * np.arange(count + 1)
    steps = [
        block(edges[n : n + 2], (0, 3 * (n + 1) / count), (-width / 2, width / 2))
        for n in range(count)
    ]
    storey = block((edges[-1], 14), (2.8, 3), (-3, 3))
    walker = Walker(slab((-3, 45), (-4, 4)), *steps, storey, degrees=degrees)
    assert walker.walk((0, 0), (12, 0)) == approx((12, 3, 0), abs=0.02)
    assert walker.walk((12, 0), (0, 0), y=3) == approx((0, 0, 0), abs=0.02)
    assert walker.walk((0, 2), (16, 2)) == approx((16, 0, 2), abs=0.02)
    assert walker.clearance((0, -2.9, 0), (12, 2.7, 2)) == approx((0, 0.1), abs=0.02)


@pytest.mark.parametrize("degrees", [0, 27, 70])
def test_no_box_stands_on_the_treads_of_a_spiral_stair(degrees):
    pole = np.array([3, 0, 0], "f4")
    parts, way = [block((-0.07, 0.07), (0, 4), (-0.07, 0.07))], []
    for n in range(16):
        top, turn = 0.19 * (n + 1), about_y(22.5 * n)
        tread = block((0.05, 1.15), (top - 0.04, top), (-0.175, 0.175))
        baluster = block((1.105, 1.135), (top, top + 0.9), (-0.015, 0.015))
        for each in (tread, baluster):
            each.mesh.positions = (each.mesh.positions @ turn.T).astype("f4")
            parts.append(each)
        way += [pole + turn @ (0.62, top + up, 0) for up in (0.55, 1, 1.5)]
    for each in parts:
        each.mesh.positions = each.mesh.positions + pole
    assert Walker(slab((-8, 8), (-8, 8)), *parts, degrees=degrees).clearance(*way).min() > 0.25


@pytest.mark.parametrize(("slope", "degrees"), [(8, 0), (35, 52)])
def test_a_ramp_is_one_smooth_slope(slope, degrees):
    top = 5 * np.tan(np.radians(slope))
    parts = slab((-4, 2), (-4, 4)), slab((2, 7), (-1, 1), (0, top)), slab((7, 10), (-2, 2), top)
    walker = Walker(*parts, degrees=degrees)
    assert walker.walk((0, 0), (9, 0)) == approx((9, top, 0), abs=0.02)
    assert [walker.ground(x, 9, 0.5) for x in (3, 4.5)] == approx([top / 5, top / 2], abs=0.02)
    assert len(walker.boxes) <= 6


def test_a_floor_is_deep_except_over_a_cellar():
    walker = Walker(slab((-9, 9), (-9, 9)), slab((3, 7), (-2, 2), -2.4, "cellar"), degrees=20)
    assert walker.walk((3.5, 0), (6.5, 1.5), y=-2.4) == approx((6.5, -2.4, 1.5), abs=0.02)
    assert walker.clearance((0, -2.9, 0), (5, -2.9, 6), (5, -5.3, 0)).max() == 0


def test_only_still_opaque_scenery_blocks_unless_it_is_marked():
    kinds = {
        "wall": ({}, True),
        "glass": ({"material": Material(state=BLENDED)}, False),
        "leaves": ({"material": Material(alpha_cutoff=0.5)}, False),
        "door": ({"node": 0}, False),
        "Skybox": ({}, False),
        "curtain": ({"solid": False}, False),
        "marked glass": ({"material": Material(state=BLENDED), "solid": True}, True),
        "marked door": ({"node": 0, "solid": True}, True),
    }
    things = [
        block((2, 2.1), (0, 2), (2 * n, 2 * n + 2), name, **fields)
        for n, (name, (fields, _)) in enumerate(kinds.items())
    ]
    far = [block((x, x + 1), (0, 3), (-5, -1)) for x in (48, 52)]
    swing = [(0, "translation", keys((0, 0, 0), (0, 1, 0), (0, 0, 0)))]
    glass_floor = slab((-3, 5), (-1, 17), material=Material(state=BLENDED))
    walker = Walker(glass_floor, *things, *far, nodes=[node()], channels=swing)
    stopped = [walker.walk((1, 2 * n + 1), (3, 2 * n + 1))[0] < 2 for n in range(len(kinds))]
    assert stopped == [blocks for _, blocks in kinds.values()]
    assert walker.ground(0, 1, 0) == approx(0, abs=0.02)
    assert (walker.clearance((48, 1, -3), (52, 1, -3)) > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    "trap",
    [
        lambda: [block((-0.3, 0.3), (0, 3), (-0.3, 0.3))],
        lambda: [block((-4, 4), (-1, 3), (-4, 4), "boulder")],
        lambda: [block((-0.9, 0.9), (0, 3), (-0.9, 0.9), material=TWO_SIDED)],
    ],
    ids=["pillar", "boulder", "closet"],
)
def test_walls_that_would_trap_the_player_are_left_out(trap):
    walker = Walker(slab((-8, 8), (-8, 8)), *trap())
    assert "walls-left-out" in walker.codes
    assert walker.walk((0, 0), (7, 0)) == approx((7, 0, 0), abs=0.02)


def test_a_closed_room_is_no_trap_and_has_no_edge():
    walker = Walker(block((-2, 2), (0, 2.5), (-2, 2), "room", material=TWO_SIDED), check=True)
    assert not walker.codes & {"walls-left-out", "edge-of-world", "spawn-inside-solid"}
    assert walker.walk((0, 0), (5, 0))[0] < 1.75


def test_without_walls_the_player_walks_through_them():
    walker = Walker(slab((-8, 8), (-8, 8)), *room(), walls=False)
    assert walker.walk((0, 0), (-7, 0))[0] == -7


def test_too_much_scenery_costs_what_is_far_and_says_so(monkeypatch):
    monkeypatch.setattr(build, "MOST_BOXES", 150)
    monkeypatch.setattr(build, "_MOST_TRIANGLES", 500)
    places = np.random.default_rng(1).uniform(-24, 24, (400, 2))
    posts = [
        block((x, x + 0.3), (0, 3), (z, z + 0.3)).mesh for x, z in places if x * x + z * z > 64
    ]
    forest = Mesh(
        positions=np.concatenate([each.positions for each in posts]),
        triangles=np.concatenate([each.triangles + 8 * n for n, each in enumerate(posts)]),
    )
    things = slab((-25, 25), (-25, 25)), thing("forest", forest, Material()), *room()
    walker = Walker(*things, degrees=25)
    assert len(walker.boxes) <= 150
    assert "walls-incomplete" in walker.codes
    assert walker.walk((0, 0), (0, 1), (6, 1)) == approx((6, 0, 1), abs=0.02)
    assert walker.walk((0, 0), (-6, 0))[0] > -2.75


def test_the_loft_has_an_unseen_rail_and_a_seat_from_its_names(samples):
    back = load(cooked(load(samples / "makers/loft.glb"), quality="fast").apk)
    assert "Collision_Rail" not in [each.name for each in back.instances]
    ((*position, yaw),) = ((*each.position, each.yaw) for each in back.seats)
    assert (*position, yaw) == approx((2, 0.45, 2, -np.pi / 2))
    walker = Walker(slab((-2, 2), (-2, 2)))
    walker.use(back.colliders)
    assert 11.4 < walker.walk((5, 1), (8, 0), (13, 0))[0] < 11.7
    assert walker.walk((5, 1), (5, -6))[2] > -3.7


def test_a_spawn_high_above_the_floor_is_told_where_the_floor_is():
    table = block((-0.4, 0.4), (-0.7, -0.6), (-0.4, 0.4))
    findings = Walker(slab((-4, 4), (-4, 4), -1.3), table).result.findings
    (message,) = (each.message for each in findings if each.code == "floor-added")
    assert "1.30 m below" in message and message.endswith("--spawn=0,-1.3,0")


@pytest.mark.parametrize("solid", [None, True])
def test_a_wall_that_is_taken_for_the_sky_is_named_and_can_be_made_solid(solid):
    wall = block((3, 3.2), (0, 3), (-8, 8), "Painted sky", solid=solid)
    walker = Walker(slab((-8, 8), (-8, 8)), wall)
    passes = walker.walk((0, 0), (6, 0))[0] == 6
    assert passes == ("taken-for-sky" in walker.codes) == (not solid)


def test_a_detailed_prop_gets_one_box_turned_with_it():
    slices = [block((x, x + 0.04), (0, 0.9), (2, 2.2)).mesh for x in np.arange(20) * 0.04]
    mesh = Mesh(
        positions=np.concatenate([each.positions for each in slices]),
        triangles=np.concatenate([each.triangles + 8 * n for n, each in enumerate(slices)]),
    )
    walker = Walker(slab((-8, 8), (-8, 8)), thing("books", mesh, Material()), degrees=30)
    _, box = load(walker.result.apk).colliders
    assert np.sort(box.half_extents) == approx([0.1, 0.4, 0.45], abs=0.011)
    assert box.matrix[:3, 3] == approx(about_y(30) @ (0.4, 0.45, 2.1), abs=1e-3)
