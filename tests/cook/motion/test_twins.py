"""Rules of motion that are written more than once, each held to the CPU reference."""

import numpy as np
import pytest
from pytest import approx

from hslview.cook.motion.planner import Planner
from hslview.cook.motion.source import SourceMotion
from hslview.formats import load
from hslview.formats.animation import Interpolation, Track
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.geometry.transforms import rotation_matrices, to_quaternions, transform_points
from hslview.formats.material import Material
from hslview.formats.scene import Skin, Vat
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from tests.cook.cooking import codes, cooked, lump, turn
from tests.viewer.scenes import keys, node, quadrants, scene_of, sheet, thing

TIMES = np.array([0, 0.1, 0.5, 0.77, 1.999, 2, 7.3, 61.3])


def rippling(**constants):
    mesh = lump(uv2=[(column, 0) for column in (0, 1, 2, 3, 0.49, 2.5) * 2])
    offsets = np.random.default_rng(1).uniform(-0.1, 0.1, (6, 4, 3)).astype("f2")
    return scene_of(thing("ripple", mesh, Material(), vat=Vat(offsets=offsets, **constants)))


def bending(derived_weight=None):
    """Morphs under a skin of three joints."""
    rng, mesh = np.random.default_rng(2), lump()
    mesh.joints = rng.integers(0, 3, (12, 4)).astype("u2")
    mesh.weights = rng.dirichlet(np.ones(4), 12).astype("f4")
    if derived_weight is not None:
        mesh.weights[:, derived_weight] = 0.9
    mesh.morphs = rng.uniform(-0.1, 0.1, (1, 12, 3)).astype("f4")
    binds = np.tile(np.eye(4), (3, 1, 1))
    skin = Skin(joints=np.arange(3), inverse_binds=binds, derived_weight=derived_weight)
    swing = keys(turn(0), turn(20), turn(0), interpolation=Interpolation.SLERP)
    return scene_of(
        thing("eel", mesh, Material(), skin=skin, morph_weights=keys(0, 1, 0, loop=0.77)),
        nodes=[node(), node(), node()],
        channels=[(1, "rotation", swing), (2, "scale", keys((1, 1, 1), (1, 1.2, 1), (1, 1, 1)))],
    )


SCENES = {
    "vat": lambda: rippling(skip=10),
    "negative time offset": lambda: rippling(skip=10, time_offset=-2.41),
    "whole loops early": lambda: rippling(skip=10, time_offset=-4),
    "second track": lambda: rippling(tracks=2, track=1.9, skip=15, rate=1.7, time_offset=0.3),
    "constants of zero": lambda: rippling(tracks=0, skip=0, rate=0),
    "track outside the texture": lambda: rippling(track=1),
    "skin": bending,
    "first weight derived": lambda: bending(0),
    "last weight derived": lambda: bending(3),
}


def assert_shader_matches_cpu(gpu, scene, times):
    with Renderer(gpu, scene) as renderer:
        for time in times:
            for each, found in zip(scene.instances, probe.positions(renderer, time), strict=True):
                wanted = renderer.poser.vertices(each, time)[each.mesh.used]
                assert found == approx(wanted, abs=1e-4), time


@pytest.mark.parametrize("name", SCENES)
def test_the_built_in_shader_and_the_cooks_sampler_match_the_cpu(gpu, name):
    scene = SCENES[name]()
    assert_shader_matches_cpu(gpu, scene, [*TIMES, -0.3])
    poser, instance = Poser(scene), scene.instances[0]
    assert SourceMotion(poser, instance).points(TIMES) == approx(poser.vertices(instance, TIMES))


@pytest.mark.parametrize("name", ["negative time offset", "second track", "first weight derived"])
def test_the_cooks_shader_matches_the_cpu(gpu, name):
    result = cooked(SCENES[name]())
    assert not codes(result) & {"vat-constants-unusable", "motion-approximated"}
    back = load(result.apk)
    assert all(each.material.shader and each.vat.time_offset >= 0 for each in back.instances)
    assert_shader_matches_cpu(gpu, back, TIMES)


def test_the_cooks_shader_plays_uv_and_tint_tracks_as_the_cpu_does(gpu):
    scroll = keys((1, 0, 0, 0, 1, 0), (1, 0.5, 3, 0, 2, -1), loop=2.5)
    blink = keys((1, 1, 1, 1), (0.25, 0.5, 1, 1), (1, 1, 1, 1), interpolation=Interpolation.STEP)
    water = thing(
        "water", sheet(), Material(texture=quadrants()), uv_track=scroll, tint_track=blink
    )
    with Renderer(gpu, load(cooked(scene_of(water)).apk)) as renderer:
        for time in (*TIMES, 1, 2.5):
            (found,) = probe.attributes(renderer, time)
            wanted = transform_points(uv_matrix(water, time), water.mesh.uv)
            assert found.uv == approx(wanted, abs=1e-3), time
            assert found.colour[0] == approx(tint(water, time), abs=1e-3), time


def test_a_clip_is_blended_while_it_is_fitted_as_it_is_played():
    scene = bending()
    scene.instances[0].morph_weights = None
    [[shape]] = Planner(Poser(scene), "skin").moving(scene.instances, lambda _: None)
    joints, times = shape.skin.joints, TIMES[TIMES < 2]
    assert joints.matrices(times) == approx(joints.played(times), abs=1e-4)


@pytest.mark.parametrize(
    ("times", "values", "interpolation", "jumps"),
    [
        ([0, 1, 2], [0, 1, 0], "linear", []),
        ([0, 2], [0, 1], "linear", [2]),
        ([0, 2, 2], [0, 1, 0], "linear", [2]),
        ([0, 0, 1, 2], [5, 0, 1, 0], "linear", []),
        ([0, 1, 1, 2], [0, 1, 3, 0], "linear", [1]),
        ([0, 2, 4], [0, 1, 0], "linear", [2]),
        ([0, 1, 2], [0, 1, 0], "step", [1, 2]),
        ([0, 0.5, 1, 3], [0, 1, 0, 7], "step", [0.5, 1]),
        ([0, 1, 2], [turn(0), turn(180), turn(360)], "slerp", []),
        ([0, 2], [(0, 0, 0, 1), (0, 0, 0, -1)], "linear", [2]),
    ],
)
def test_what_a_jump_is(times, values, interpolation, jumps):
    track = Track(
        times=np.array(times, float),
        values=np.array(values, float).reshape(len(times), -1),
        loop=2,
        interpolation=Interpolation(interpolation),
    )
    assert track.loop_jumps.tolist() == jumps


def test_matrix_to_quaternion_undoes_quaternion_to_matrix_at_half_turns_too():
    wanted = np.vstack([np.eye(4), (1, -1, 0, 0), np.random.default_rng(3).normal(size=(50, 4))])
    wanted /= np.linalg.norm(wanted, axis=1, keepdims=True)
    found = to_quaternions(rotation_matrices(wanted))
    assert np.abs((found * wanted).sum(axis=1)) == approx(1, abs=1e-12)
