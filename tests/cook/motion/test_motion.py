"""Motion survives the cook: each case is read back from the bytes and posed beside its source."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.accuracy import strays
from hslview.formats import load
from hslview.formats.animation import Interpolation
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.transforms import compose, mirrors
from hslview.formats.material import Material
from hslview.formats.scene import Skin, Vat
from tests.cook.cooking import assert_faithful, codes, cooked, lump, turn, worst_share
from tests.viewer.scenes import keys, node, scene_of, sheet, thing

STEP, SLERP = Interpolation.STEP, Interpolation.SLERP
NEAR_THE_EYE = (0.3, 1.4, -0.5)


def spin(loop=2.0, axis=(0, 1, 0)):
    return keys(*(turn(90 * n, axis) for n in range(5)), loop=loop, interpolation=SLERP)


def rigid(*channels, nodes=None, mesh=None, **fields):
    nodes = nodes or [node(NEAR_THE_EYE)]
    moved = thing("moved", mesh or lump(), Material(), node=len(nodes) - 1, **fields)
    return scene_of(moved, nodes=nodes, channels=channels)


def morphing(count=12, loop=2.0):
    offsets = np.random.default_rng(1).uniform(-0.3, 0.3, (2, count, 3))
    weights = keys((0, 0), (1, 0.2), (0.3, 1), (0, 0), loop=loop)
    return {"mesh": lump(count=count, morphs=offsets), "morph_weights": weights}


def one_joint_each(count, tracks):
    """Separate triangles, each on a joint of its own."""
    mesh = lump(count=6 * count)
    mesh.positions = mesh.positions[: 3 * count]
    mesh.uv = None
    mesh.triangles = np.arange(3 * count, dtype="u4").reshape(-1, 3)
    mesh.joints = np.arange(count, dtype="u2").repeat(12).reshape(-1, 4)
    mesh.weights = np.tile(np.float32([1, 0, 0, 0]), (3 * count, 1))
    skin = Skin(joints=np.arange(count), inverse_binds=np.tile(np.eye(4), (count, 1, 1)))
    return scene_of(
        thing("swarm", mesh, Material(), skin=skin),
        nodes=[node(NEAR_THE_EYE) for _ in range(count)],
        channels=[(joint, *tracks(joint)) for joint in range(count)],
    )


RIGID = {
    "one way, jumping at its seam": [(0, "translation", keys((0, 1, 0), (3, 1, 0)))],
    "steps": [(0, "translation", keys((0, 1, 0), (1, 1, 0), (0, 2, 0), interpolation=STEP))],
    "cubic": [
        (
            0,
            "translation",
            keys(
                (0, 1, 0),
                (1, 1, 0),
                (0, 1, 0),
                interpolation=Interpolation.CUBIC,
                tangents=np.full((3, 2, 3), 2.0),
            ),
        )
    ],
    "uneven scale while turning": [
        (0, "scale", keys((1, 2, 0.5), (2, 0.3, 1), (1, 2, 0.5))),
        (0, "rotation", spin(axis=(1, 2, 3))),
    ],
    "scale through zero into a mirror": [
        (0, "scale", keys((1, 1, 1), (-1, 1, 1), (1, 1, 1))),
        (0, "rotation", spin()),
    ],
    "growing from nothing": [
        (0, "scale", keys((0, 0, 0), (1, 1, 1), (0, 0, 0))),
        (0, "rotation", spin()),
    ],
    "flat for ever": [(0, "scale", keys((1, 1, 0), (2, 1, 0))), (0, "rotation", spin())],
    "blinking": [(0, "scale", keys((0, 0, 0), (1, 1, 1), (0, 0, 0), interpolation=STEP))],
    "a loop that no f32 rate hits": [(0, "rotation", spin(loop=0.8377))],
}


@pytest.mark.parametrize("case", RIGID)
def test_rigid_motion_becomes_a_skin(case):
    assert_faithful(rigid(*RIGID[case]), "skin")


@pytest.mark.parametrize("scale", [(1, 3, 0.5), (-1, 1, 1), (2, 1, 1), (-2, 0.5, 1)])
def test_shear_from_a_scaled_parent_is_kept(scale):
    nodes = [node(NEAR_THE_EYE, scale=scale, rotation=turn(30, (1, 0, 1))), node(parent=0)]
    scene = rigid((1, "rotation", spin(axis=(1, 1, 0.3))), nodes=nodes, mirrored=np.prod(scale) < 0)
    assert_faithful(scene, "skin")


def test_a_wide_wheel_is_exact_at_half_a_turn():
    scene = rigid((0, "rotation", spin(axis=(1, 2, 3))), mesh=lump(size=20))
    source, back = Poser(scene), Poser(load(cooked(scene).apk))
    apart = [p.vertices(p.scene.instances[0], 1.0) for p in (source, back)]
    assert np.abs(apart[0] - apart[1]).max() < 0.0005


def test_fast_motion_is_still_in_step_after_ten_minutes():
    for loop in (0.1013, 0.1171, 0.1337):
        assert_faithful(rigid((0, "rotation", spin(loop))), "skin")


def test_a_step_smears_over_one_short_frame():
    scene = rigid(*RIGID["steps"])
    back = Poser(load(cooked(scene).apk))
    times = np.array([1 - 1 / 200, 1, 1.001])
    wanted = Poser(scene).vertices(scene.instances[0], times)
    assert np.abs(back.vertices(back.scene.instances[0], times) - wanted).max() < 0.001


def test_inverse_binds_that_disagree_with_the_rest_pose():
    weights = np.random.default_rng(2).dirichlet(np.ones(4), 12)
    mesh = lump(size=20, joints=np.tile([0, 1, 1, 0], (12, 1)), weights=weights)
    binds = compose(
        np.array([(0, 0.1, 0), (0.05, 0, 0)]), np.array([turn(10), turn(-5)]), np.full(3, 0.01)
    )
    binds[1, 0, 0] *= 1.3
    scene = scene_of(
        thing("fish", mesh, Material(), skin=Skin(joints=np.arange(2), inverse_binds=binds)),
        nodes=[node(NEAR_THE_EYE), node(parent=0)],
        channels=[(1, "rotation", keys(turn(0), turn(20), turn(0), interpolation=SLERP))],
    )
    stored = load(assert_faithful(scene, "skin").apk).instances[0].mesh.weights
    assert (np.rint(255 * stored).sum(axis=1) == 255).all()


def test_weights_too_coarse_as_bytes_give_way_to_a_vat():
    mesh = lump(0.2, joints=np.tile([0, 1, 0, 0], (12, 1)), weights=[(0.5, 0.5, 0, 0)] * 12)
    skin = Skin(joints=np.arange(2), inverse_binds=np.tile(np.eye(4), (2, 1, 1)))
    scene = scene_of(
        thing("rope", mesh, Material(), skin=skin),
        nodes=[node((-3, 1.6, 0)), node()],
        channels=[(1, "translation", keys((3, 1.6, 0), (4, 1.6, 0), (3, 1.6, 0)))],
    )
    assert_faithful(scene, "vat")
    forced = cooked(scene, animation="skin")
    assert codes(forced) == {"motion-approximated"}
    assert forced.meshes[0].error_mm == pytest.approx(7000 / 510, rel=0.02)


def test_weights_too_coarse_on_a_path_too_long_for_f16_get_joints_of_their_own():
    mesh = lump(0.2, joints=np.tile([0, 1, 0, 0], (12, 1)), weights=[(0.5, 0.5, 0, 0)] * 12)
    skin = Skin(joints=np.arange(2), inverse_binds=np.tile(np.eye(4), (2, 1, 1)))
    scene = scene_of(
        thing("rope", mesh, Material(), skin=skin),
        nodes=[node((-3, 1.6, 0)), node()],
        channels=[(1, "translation", keys((3.3, 1.6, 0), (90, 1.6, 0), (3.3, 1.6, 0)))],
    )
    assert_faithful(scene, "skin")


@pytest.mark.parametrize(("animation", "method"), [("auto", "vat"), ("skin", "skin")])
def test_morphs(animation, method):
    assert_faithful(rigid(**morphing()), method, animation=animation)


def test_rigid_motion_can_be_forced_into_a_vat():
    assert_faithful(rigid((0, "rotation", spin()), mesh=lump(0.5)), "vat", animation="vat")


def test_a_source_vat_keeps_its_frames_and_its_track():
    offsets = np.random.default_rng(3).uniform(-0.2, 0.2, (20, 12, 3)).astype("f2")
    mesh = lump(uv2=[(column, 0) for column in range(12)])
    vat = Vat(offsets=offsets, tracks=2, track=1, rate=0.8, time_offset=0.13)
    result = assert_faithful(rigid(mesh=mesh, vat=vat), "vat")
    assert result.meshes[0].frames == 10
    assert result.meshes[0].error_mm < 0.5


def test_a_short_morph_on_a_long_path_is_a_vat_under_a_skin():
    path = keys((0, 1, 0), (30, 1, -5), (0, 1, 0), loop=29.3)
    assert_faithful(rigid((0, "translation", path), **morphing(loop=1.37)), "vat+skin")


def test_loops_on_one_mesh_share_a_common_period():
    nodes = [node(NEAR_THE_EYE), node((2, 0, 0), parent=0)]
    scene = rigid((0, "rotation", spin(29.0)), (1, "rotation", spin(4.1)), nodes=nodes)
    assert assert_faithful(scene, "skin").meshes[0].loop == pytest.approx(1189)


def test_a_spin_inside_an_orbit_that_it_never_meets_is_a_vat_under_a_joint():
    nodes = [node(NEAR_THE_EYE), node((2, 0, 0), parent=0)]
    scene = rigid((0, "rotation", spin(290.017)), (1, "rotation", spin(4.13337)), nodes=nodes)
    assert_faithful(scene, "vat+skin")


def test_a_skinned_stroke_on_a_long_path_keeps_both_loops():
    mesh = lump(0.4, joints=np.tile([0, 1, 0, 0], (12, 1)), weights=[(0.3, 0.7, 0, 0)] * 12)
    skin = Skin(joints=np.array([1, 2]), inverse_binds=np.tile(np.eye(4), (2, 1, 1)))
    stroke = keys(turn(-30), turn(30), turn(-30), loop=41 / 30, interpolation=SLERP)
    scene = scene_of(
        thing("whale", mesh, Material(), skin=skin),
        nodes=[node(NEAR_THE_EYE), node((9, 0, 0), parent=0), node(parent=1)],
        channels=[(0, "rotation", spin(166.8)), (2, "rotation", stroke)],
    )
    assert assert_faithful(scene, "vat+skin").meshes[0].size < 50_000


def test_loops_that_never_meet_are_reported_with_the_error():
    nodes = [node(NEAR_THE_EYE), node((2, 0, 0), parent=0)]
    scene = rigid((0, "rotation", spin(290.017)), (1, "rotation", spin(41.3337)), nodes=nodes)
    result = cooked(scene, animation="skin")
    (finding,) = (f for f in result.findings if f.code == "loops-never-meet")
    assert finding.mesh == "moved"
    (measured,) = strays(scene, result)
    assert result.meshes[0].error_mm == pytest.approx(1000 * measured.metres.max(), rel=0.2)


def test_triangles_with_loops_of_their_own_get_clips_of_their_own():
    scene = one_joint_each(3, lambda joint: ("rotation", spin(loop=1 + joint * 0.41421)))
    assert assert_faithful(scene, "skin").meshes[0].entities == 3


def test_more_than_256_joints_are_split():
    scene = one_joint_each(300, lambda n: ("translation", keys((0, 1, 0), (n / 300, 1, 0))))
    assert assert_faithful(scene, "skin").meshes[0].entities == 2


def test_a_vat_is_split_at_2048_columns():
    back = load(assert_faithful(rigid(**morphing(count=2400)), "vat").apk)
    assert len(back.instances) > 1
    assert max(each.vat.offsets.shape[1] for each in back.instances) == 2048


def test_a_skinned_mesh_is_split_at_16000_vertices():
    scene = rigid((0, "rotation", spin()), mesh=sheet(columns=8100))
    back = load(cooked(scene).apk)
    assert [len(each.mesh.positions) <= 16_000 for each in back.instances] == [True, True]
    assert back.triangle_count == scene.triangle_count


def test_ten_thousand_frames():
    wander = np.cumsum(np.random.default_rng(4).normal(0, 0.01, (10_001, 3)), axis=0)
    result = assert_faithful(rigid((0, "translation", keys(*wander, loop=10_000 / 30))), "skin")
    assert result.meshes[0].frames == 10_000


def test_instances_of_a_morphing_mesh_share_their_assets():
    fields = morphing()
    flags = [thing(f"flag {n}", material=Material(), node=n, **fields) for n in range(3)]
    scene = scene_of(*flags, nodes=[node((n / 2, 1, -1), rotation=turn(40 * n)) for n in range(3)])
    assert [mesh.size > 0 for mesh in assert_faithful(scene).meshes] == [True, False, False]


def test_equal_motions_share_a_clip_and_unequal_ones_no_joint_name():
    things = [thing(f"wheel {n}", lump(), Material(), node=n) for n in range(3)]
    nodes = [node(NEAR_THE_EYE), node(NEAR_THE_EYE), node((1, 1, 1))]
    scene = scene_of(*things, nodes=nodes, channels=[(n, "rotation", spin()) for n in range(3)])
    assert [mesh.size > 0 for mesh in assert_faithful(scene).meshes] == [True, False, True]


@pytest.mark.parametrize("loop", [1e-30, 1e-4, 1e12])
def test_an_absurd_loop_is_frozen_and_reported(loop):
    result = cooked(rigid((0, "rotation", spin(loop)), **morphing(loop=loop)))
    assert (codes(result), result.meshes[0].method) == ({"loop-frozen"}, "static")


def test_a_mesh_beyond_any_range_costs_only_itself():
    huge = [node(scale=(1e30,) * 3, parent=depth - 1) for depth in range(12)]
    scene = rigid(nodes=huge)
    scene.instances.append(thing("sound", sheet(), Material()))
    result = cooked(scene)
    assert codes(result) == {"mesh-out-of-range"}
    assert [each.name for each in load(result.apk).instances] == ["sound"]


def random_scene(seed):
    rng = np.random.default_rng(seed)
    nodes, channels = [], []
    for index in range(rng.integers(1, 4)):
        scale = rng.choice([1, 1, 1, 0.6, 1.5, -1], 3)
        rest = {"scale": scale, "rotation": turn(rng.uniform(0, 360), rng.normal(size=3))}
        nodes.append(node(rng.uniform(-1, 1, 3), parent=int(rng.integers(-1, index)), **rest))
        count, loop = rng.integers(2, 5), rng.choice([1.0, 2.0, 3.0])
        values = {
            "translation": rng.uniform(-1, 1, (count, 3)),
            "rotation": [turn(rng.uniform(0, 360), rng.normal(size=3)) for _ in range(count)],
            "scale": rng.uniform(0.5, 1.5, (count, 3)),
        }
        for target in rng.choice(list(values), rng.integers(0, 3), replace=False):
            smooth = SLERP if target == "rotation" else Interpolation.LINEAR
            how = STEP if rng.random() < 0.2 else smooth
            channels.append((index, target, keys(*values[target], loop=loop, interpolation=how)))
    fields = morphing() if rng.random() < 0.3 else {"mesh": lump(0.5)}
    placed = thing("random", material=Material(), node=len(nodes) - 1, **fields)
    if rng.random() < 0.4:
        placed.node = -1
        placed.mesh.joints = rng.integers(0, len(nodes), (12, 4)).astype("u2")
        placed.mesh.weights = (rng.multinomial(255, [0.25] * 4, 12) / 255).astype("f4")
        binds = compose(
            rng.normal(size=(len(nodes), 3)), rng.normal(size=(len(nodes), 4)), np.full(3, 0.5)
        )
        placed.skin = Skin(joints=np.arange(len(nodes)), inverse_binds=binds)
    scene = scene_of(placed, nodes=nodes, channels=channels)
    placed.mirrored = mirrors(Poser(scene).start[placed.node])
    return scene


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_random_scenes_survive(seed):
    scene = random_scene(seed)
    result = cooked(scene)
    assert codes(result) == set()
    assert worst_share(scene, result) <= 0.5
