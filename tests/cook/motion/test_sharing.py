"""Long motion and many copies stay small, and as exact as ever."""

from dataclasses import replace

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.animation import Interpolation, Track
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material
from hslview.formats.reading.archive import open_source
from hslview.formats.scene import Lightmap, Skin
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Shaders
from tests.cook.cooking import assert_faithful, cooked, lump, turn
from tests.cook.motion.test_motion import NEAR_THE_EYE, morphing, rigid, spin
from tests.viewer.scenes import keys, node, quadrants, scene_of, thing


def wave(seconds, phase=0.0, drift=0.0):
    """Two weights that go round every 2 s, keyed at 30 Hz. With `drift` they grow meanwhile."""
    times = np.linspace(0, seconds, 30 * seconds + 1)
    swell = 1 + drift * np.sin(np.pi * times / seconds)
    angles = np.pi * times + phase
    return keys(*np.column_stack([np.cos(angles), np.sin(angles)]) * swell[:, None], loop=seconds)


def ripple(count=12):
    return lump(count=count, morphs=np.random.default_rng(1).uniform(-0.05, 0.05, (2, count, 3)))


def swaying(*tracks, mesh=None):
    mesh = mesh or ripple()
    things = [
        thing(f"flag {n}", mesh, Material(), node=n, morph_weights=track)
        for n, track in enumerate(tracks)
    ]
    return scene_of(*things, nodes=[node((n / 2, 1, -1)) for n in range(len(tracks))])


@pytest.mark.parametrize(("drift", "loop"), [(0, 2), (0.1, 20)])
def test_a_morph_is_cut_to_its_true_period_only_if_it_has_one(drift, loop):
    (mesh,) = assert_faithful(swaying(wave(20, drift=drift)), "vat").meshes
    assert (mesh.loop, mesh.frames) == (pytest.approx(loop), 30 * loop)


def test_copies_out_of_phase_share_one_vat_and_other_motion_does_not():
    scene = swaying(*(wave(4, phase) for phase in (0, 1.234, np.pi)), wave(4, drift=0.3))
    vats = [each.vat for each in load(assert_faithful(scene).apk).instances]
    assert [each.offsets is vats[0].offsets for each in vats] == [True, True, True, False]
    assert [each.time_offset for each in vats] == pytest.approx([0, 1.234 / np.pi, 1, 0], abs=1e-3)


@pytest.fixture(scope="module")
def sea():
    scene = swaying(wave(60, drift=0.5), mesh=ripple(3000))
    scene.instances[0].mesh.colours = np.random.default_rng(2).uniform(size=(3000, 4)).astype("f4")
    return scene


def test_a_long_morph_keeps_its_targets_and_our_shader_blends_them(gpu, sea):
    result, source = assert_faithful(sea, "morph"), Poser(sea)
    assert len(result.apk) < 300_000  # the source's numbers are 210 KB
    for shaders in Shaders:
        with Renderer(gpu, load(result.apk), shaders) as renderer:
            for time in (0, 0.51, 31.017, 59.999, 612.3):
                wanted = source.vertices(sea.instances[0], time)
                assert np.abs(probe.positions(renderer, time)[0] - wanted).max() < 0.0003
            colours = probe.attributes(renderer, 1)[0].colour[:, :3]
            assert np.abs(colours - sea.instances[0].mesh.colours[:, :3]).max() < 1 / 255


def test_a_vat_can_be_forced_and_has_fewer_frames_than_keys_where_they_are_costly():
    scene = swaying(wave(60, drift=0.5), mesh=ripple(400))
    assert assert_faithful(scene, "vat", animation="vat").meshes[0].frames < 1800


def test_a_flipbook_of_targets_under_a_long_path_keeps_its_steps():
    order = np.random.default_rng(3).integers(0, 6, 400)
    steps = keys(*np.eye(6)[order], loop=399 / 12, interpolation=Interpolation.STEP)
    mesh = lump(count=600, morphs=np.random.default_rng(1).uniform(-0.3, 0.3, (6, 600, 3)))
    path = (0, "translation", keys((0, 1, 0), (3, 1, -5), (0, 1, 0), loop=29.3))
    assert_faithful(rigid(path, mesh=mesh, morph_weights=steps), "morph+skin")


def test_meshes_on_one_rig_share_its_skeleton_and_clip():
    weights = np.random.default_rng(2).multinomial(255, [0.5, 0.5, 0, 0], 12) / 255
    joints = np.array([(0, 1, 0, 0)] * 6 + [(1, 2, 0, 0)] * 6)
    whole = lump(0.3, joints=joints, weights=weights)
    skin = Skin(joints=np.arange(3), inverse_binds=np.tile(np.eye(4), (3, 1, 1)))
    parts = [with_triangles(whole, each) for each in np.split(whole.triangles, 5)]
    sway = keys(turn(0), turn(20), turn(0), interpolation=Interpolation.SLERP)
    scene = scene_of(
        *(thing(f"limb {n}", each, Material(), skin=skin) for n, each in enumerate(parts)),
        thing("hat", lump(0.1), Material(), node=3),
        nodes=[node(NEAR_THE_EYE), *(node((0, 0.2, 0), parent=n) for n in range(3))],
        channels=[(n, "rotation", sway) for n in range(3)],
    )
    apk = assert_faithful(scene, *["skin"] * 6).apk
    names = open_source(apk).files.names
    assert [sum(each in name for name in names) for each in ("/skeletons/", "/clips/")] == [1, 1]


def test_frames_fall_on_keys_whose_times_are_rounded():
    times = (np.arange(1309) / 37.5).round(4)
    values = np.random.default_rng(4).uniform(-0.05, 0.05, (1309, 3))
    track = Track(times=times, values=values + np.array([0, 1, -2]), loop=times[-1])
    assert assert_faithful(rigid((0, "translation", track)), "skin").meshes[0].frames == 1308


@pytest.mark.parametrize("channels", [[], [(0, "rotation", spin())]])
def test_a_glow_moves_exactly_as_its_lightmapped_surface(channels):
    scene = rigid(*channels, **morphing())
    (surface,) = scene.instances
    scene.instances.append(replace(surface, name="glow", glow=True))
    surface.mesh.uv2, surface.lightmap = surface.mesh.uv, Lightmap(texture=quadrants())
    back = Poser(load(cooked(scene).apk))
    below, above = (back.vertices(each, np.array([0.3, 1.7])) for each in back.scene.instances)
    assert np.array_equal(below, above)
