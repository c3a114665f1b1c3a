"""Transforms and posing, against values worked out by hand and against pyrr."""

import numpy as np
import pyrr
import pytest
from pytest import approx

from hslview.formats.animation import Channel, Clip, Interpolation
from hslview.formats.geometry import pose, transforms
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material
from hslview.formats.scene import ROOT, Skin, Vat
from tests.viewer.scenes import about_z, keys, node, scene_of, sheet, thing

PLAIN = Material()


def random_parts(count):
    rng = np.random.default_rng(2)
    rotations = pyrr.vector.normalise(rng.normal(size=(count, 4)))
    return rng.normal(size=(count, 3)), rotations, rng.uniform(0.5, 2, (count, 3))


def by_pyrr(parts, point):
    translation, rotation, scale = parts
    return pyrr.quaternion.apply_to_vector(rotation, point * scale) + translation


def top_right(scene, time):
    """Where the first instance's second vertex is; a unit sheet has it at (1, 1, 0)."""
    return Poser(scene).vertices(scene.instances[0], time)[1]


def test_a_transform_scales_then_turns_then_moves():
    matrix = transforms.compose(np.array([10, 0, 0]), np.array(about_z(90)), np.array([2, 3, 4]))
    assert matrix @ (1, 1, 1, 1) == approx([7, 2, 4, 1])


def test_transforms_agree_with_pyrr():
    parts, point = random_parts(20), np.array([0.3, -1.2, 2.0])
    ours = transforms.transform_points(transforms.compose(*parts), point[None])[:, 0]
    assert ours == approx(np.array([by_pyrr(each, point) for each in zip(*parts, strict=True)]))


def test_the_length_of_a_quaternion_does_not_matter():
    turned, zero = transforms.rotation_matrices(np.array([(0, 0, 5, 5), (0, 0, 0, 0)]))
    assert turned == approx(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    assert zero == approx(np.eye(3))


def test_decompose_finds_the_parts():
    translation, rotation, scale = random_parts(20)
    found = transforms.decompose(transforms.compose(translation, rotation, scale))
    assert np.hstack(found) == approx(
        np.hstack([translation, rotation * np.sign(rotation[:, 3:]), scale])
    )


@pytest.mark.parametrize("scale", [(1, -2, 3), (-1, -1, -1), (0, 2, 3), (0, 0, 0)])
@pytest.mark.parametrize("degrees", [30, 180])
def test_decompose_keeps_mirrors_half_turns_and_flat_axes(scale, degrees):
    matrix = transforms.compose(np.ones(3), np.array(about_z(degrees)), np.array(scale))
    assert transforms.compose(*transforms.decompose(matrix)) == approx(matrix)
    assert transforms.mirrors(matrix) == (min(scale) < 0)


def test_a_chain_of_nodes_agrees_with_pyrr():
    chain = list(zip(*random_parts(6), strict=True))
    nodes = [node(t, rotation=r, scale=s, parent=i - 1) for i, (t, r, s) in enumerate(chain)]
    slide = keys(chain[2][0] - 1, chain[2][0] + 3)  # at rest a quarter of the way
    scene = scene_of(
        thing("tip", sheet(half=1), PLAIN, node=5),
        nodes=nodes,
        channels=[(2, "translation", slide)],
    )
    expected = np.array([1.0, 1.0, 0.0])
    for parts in reversed(chain):
        expected = by_pyrr(parts, expected)
    assert top_right(scene, 0.5) == approx(expected)
    assert Poser(scene).moving[:6].tolist() == [False, False, True, True, True, True]


def test_clips_play_at_once_on_their_own_loops_and_the_later_wins():
    def clip(target, track, **fields):
        return Clip(name=target, channels=[Channel(0, target, track)], **fields)

    scene = scene_of(thing("box", sheet(half=1), PLAIN, node=0), nodes=[node()])
    scene.clips = [
        clip("translation", keys((0, 0, 0), (0, 0, 99))),
        clip("translation", keys((0, 0, 0), (0, 0, 2), loop=2)),
        clip("scale", keys((1, 1, 1), (4, 1, 1), loop=3)),
        clip("scale", keys((9, 9, 9), (8, 8, 8)), playing=False),
    ]
    assert top_right(scene, 2.5) == approx([3.5, 1, 0.5])
    assert Poser(scene).loops(scene.instances[0]) == [2, 3]


def test_a_matrix_stands_in_for_a_nodes_parts_and_their_channels():
    shear = np.array([[1, 2, 0, 0], [0, 1, 0, 5], [0, 0, 1, 0], [0, 0, 0, 1.0]])
    scene = scene_of(
        thing("box", sheet(half=1), PLAIN, node=0),
        nodes=[node((9, 9, 9), matrix=shear)],
        channels=[(0, "translation", keys((0, 0, 0), (9, 9, 9)))],
    )
    assert top_right(scene, 1) == approx([3, 6, 0])
    scene.clips[0].channels.append(Channel(0, "matrix", keys(np.eye(4), shear)))
    assert top_right(scene, 1) == approx([2, 3.5, 0])


def test_a_constant_track_replaces_the_rest_pose_without_moving():
    scene = scene_of(
        thing("box", sheet(half=1), PLAIN, node=0),
        nodes=[node((9, 9, 9))],
        channels=[(0, "translation", keys((0, 0, 2), (0, 0, 2)))],
    )
    assert top_right(scene, 1) == approx([1, 1, 2])
    assert Poser(scene).animation(scene.instances[0]) == "none"


@pytest.mark.parametrize(
    ("derived", "expected"), [(None, (0.5, 0.25)), (0, (0.75, 0.25)), (3, (0.5, 0.5))]
)
def test_a_derived_weight_is_one_minus_the_others(derived, expected):
    mesh = sheet(half=0, joints=[(0, 0, 0, 1)] * 4, weights=[(0.5, 0, 0, 0.25)] * 4)
    skin = Skin(
        joints=np.array([0, 1]), inverse_binds=np.tile(np.eye(4), (2, 1, 1)), derived_weight=derived
    )
    scene = scene_of(thing("dot", mesh, PLAIN, skin=skin), nodes=[node((1, 0, 0)), node((0, 1, 0))])
    assert top_right(scene, 0) == approx([*expected, 0])


def test_morphs_and_vat_come_before_the_skin_and_the_skin_before_the_node():
    mesh = sheet(
        half=1,
        morphs=[[(2, 0, 0)] * 4],
        uv2=[(0, 0)] * 4,
        joints=[(1, 0, 0, 0)] * 4,
        weights=[(1, 0, 0, 0)] * 4,
    )
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[1, 0, 3] = -1
    instance = thing(
        "all",
        mesh,
        PLAIN,
        node=1,
        morph_weights=keys(0, 1),
        vat=Vat(offsets=np.array([[(0, 2.0, 0)]])),
        skin=Skin(joints=np.array([ROOT, 0]), inverse_binds=binds),
    )
    turn = keys(about_z(0), about_z(90), about_z(0), interpolation=Interpolation.SLERP)
    scene = scene_of(
        instance, nodes=[node(), node(scale=(10, 1, 1))], channels=[(0, "rotation", turn)]
    )
    # (1, 1) is morphed to (2, 1), offset to (2, 3), unbound to (1, 3) and turned to (−3, 1).
    assert top_right(scene, 1) == approx([-30, 1, 0])
    assert Poser(scene).bounds([instance], 1)[0] == approx(np.array([(-30, -1, 0), (-10, 1, 0)]))


def test_a_vat_blends_frames_within_its_own_track():
    rows = np.arange(6.0)[:, None, None] * np.ones((1, 1, 3))
    vat = Vat(offsets=rows, tracks=2, track=1, skip=30, rate=2, time_offset=0.25)
    heights = pose.vat_offsets(vat, np.zeros(1), np.array([0, 0.25, 1, 1.25]))[:, 0, 1]
    assert heights == approx([3.5, 4, 4, 3])  # the third lies between row 5 and row 3
    assert vat.loop == 1.5


def test_a_vat_texel_outside_the_texture_is_zero():
    ones = np.ones((2, 2, 3))
    columns = np.array([1.4, 1.5, -2])
    assert pose.vat_offsets(Vat(offsets=ones), columns, 0)[:, 0].tolist() == [1, 0, 0]
    assert not pose.vat_offsets(Vat(offsets=ones, track=4), columns, 0).any()


def test_uv_and_tint_tracks_follow_the_material():
    material = Material(colour=np.full(4, 0.5), uv_transform=np.array([[2, 0, 0], [0, 2, 1.0]]))
    instance = thing(
        "water",
        sheet(),
        material,
        uv_track=keys((1, 0, 0, 0, 1, 0), (1, 0, 1, 0, 5, 0)),
        tint_track=keys((1, 1, 1, 1), (0, 1, 3, 1)),
    )
    assert pose.uv_matrix(instance, 1) @ (1, 1, 1) == approx([2.5, 9])
    assert pose.tint(instance, 1) == approx([0.25, 0.5, 1, 0.5])
