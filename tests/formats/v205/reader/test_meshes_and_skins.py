import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.layouts import Attribute, VertexLayout
from hslview.formats.v205.assets.material import build_material
from hslview.formats.v205.assets.mesh import build_mesh
from hslview.formats.v205.assets.template import component
from tests.formats.v205 import stock_layouts
from tests.formats.v205.builders import (
    CORNERS,
    Home,
    bytes_of,
    codes,
    shader,
    sliding_clip,
    transform,
    triangle,
)

BOTH_PASSES = ("forwardSkinned", "forward")


def test_every_attribute_format_is_read_even_unaligned():
    attributes = [layouts.POSITION, Attribute(1, 0x22), Attribute(2, 0x33), Attribute(5, 0x27)]
    layout = VertexLayout(id=1, attributes=[*attributes, Attribute(5, 0x31, 1), layouts.COLOUR])
    values = {"normal": (0, 1, 0), "tangent": (1, 0, 0, -1), "uv": (65535, 13107), "uv2": (3, 4)}
    mesh = load(bytes_of(triangle(layout, colours=(255, 51, 0, 255), **values))).instances[0].mesh
    seen = [value for name in (*values, "colours") for value in mesh.attribute(name)[2]]
    assert seen == pytest.approx([0, 1, 0, 1, 0, 0, -1, 1, 0.2, 3, 4, 1, 0.2, 0, 1])


def test_32_bit_indices_are_recognised():
    mesh = triangle(stock_layouts.POSITION_LAYOUT)
    mesh.lods[0].parts[0].indices = np.array([2, 1, 0], "<u4").tobytes()
    assert load(bytes_of(mesh)).instances[0].mesh.triangles.tolist() == [[2, 1, 0]]


def test_the_finest_lod_is_drawn_and_a_part_without_a_material_uses_its_own():
    home = Home()
    embedded = build_material(home.add(shader(), "embedded"), {}, {})
    mesh = triangle()
    mesh.lods[0].parts += triangle(material=bytes_of(embedded), positions=CORNERS + 5).lods[0].parts
    mesh.lods += triangle(positions=CORNERS + 9).lods
    home.drawn(
        "two parts", home.add(build_material(home.add(shader(), "listed"), {}, {})), mesh=mesh
    )
    seen = [
        (each.material.shader_name, each.mesh.positions[0, 0]) for each in home.load().instances
    ]
    assert seen == [("listed", 0), ("embedded", 5)]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("indices", np.array([0, 1, 3], "<u2").tobytes(), "index 3 is past"),
        ("indices", bytes(8), "not whole triangles"),
        ("streams", triangle(positions=CORNERS * np.nan).lods[0].parts[0].streams, "not finite"),
    ],
)
def test_an_unusable_mesh_is_left_out(field, value, cause):
    home, mesh = Home(), triangle()
    setattr(mesh.lods[0].parts[0], field, value)
    home.entity("bad", home.mesh(mesh))
    home.entity("good", home.mesh())
    scene = home.load()
    assert [each.name for each in scene.instances] == ["good"]
    assert [(each.mesh, cause in each.message) for each in scene.findings] == [("bad", True)]


def skinned_home(*components, mesh=None, clip=None, passes=BOTH_PASSES, version=4):
    home = Home()
    parent = home.entity("parent", transform((0, 0, 10)))
    mesh = mesh or triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"])
    material = home.material(shader(passes=passes, version=version))
    home.drawn("fish", material, home.animator(clip), *components, mesh=mesh, parent=parent)
    return home.load()


def first_vertex(scene, time):
    return Poser(scene).vertices(scene.instances[0], time)[0].tolist()


def test_a_skin_follows_its_clip_and_its_parents_but_not_its_own_transform():
    scene = skinned_home(transform((0, 100, 0)))
    assert first_vertex(scene, 0.5) == first_vertex(scene, 2.5) == [0.5, 0, 10]
    assert codes(scene) == ["skinned-transform-ignored"]


@pytest.mark.parametrize(("version", "derived"), [(3, 3), (4, 0)])
def test_the_shaders_version_decides_which_weight_is_derived(version, derived):
    assert skinned_home(version=version).instances[0].skin.derived_weight == derived


def test_slots_and_weights_are_told_apart_when_swapped():
    swapped = {"joints": (200, 55, 0, 0), "weights": (1, 0, 0, 0)}
    mesh = triangle(layouts.SKINNED_LAYOUT, joint_names=["root", "tip"], **swapped)
    read = skinned_home(mesh=mesh).instances[0].mesh
    assert (*read.joints[0], read.weights[0, 0] * 255) == pytest.approx((1, 0, 0, 0, 200))


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"passes": ("forward",)}, "no-skinned-pass"),
        ({"clip": sliding_clip(joints=1)}, "damaged-asset"),
        ({"mesh": triangle(layouts.SKINNED_LAYOUT, joint_names=["tail"])}, "unbound-joint-slots"),
        (
            {"mesh": triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"], joints=(9, 0, 0, 0))},
            "unbound-joint-slots",
        ),
    ],
)
def test_a_skin_that_cannot_play_stays_in_its_bind_pose(fault, code):
    scene = skinned_home(**fault)
    assert (first_vertex(scene, 0.5), codes(scene)) == ([0, 0, 10], [code])


def test_a_skinned_mesh_without_an_animator_is_an_ordinary_one():
    home = Home()
    mesh = triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"])
    home.drawn("statue", home.material(shader(passes=BOTH_PASSES)), transform((3, 0, 0)), mesh=mesh)
    scene = home.load()
    assert (scene.instances[0].skin, first_vertex(scene, 1), codes(scene)) == (None, [3, 0, 0], [])


def test_meshes_share_the_joints_of_an_animator_above_them():
    home = Home()
    parent = home.entity("whale", home.animator())
    mesh = home.mesh(triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"]))
    for name in ("body", "fin"):
        home.entity(name, mesh, component("Transform"), parent=parent)
    scene = home.load()
    assert (len(scene.nodes), len(scene.clips), first_vertex(scene, 1)) == (5, 1, [1, 0, 0])
    assert scene.instances[0].skin is scene.instances[1].skin


@pytest.mark.parametrize(("slots", "kept"), [(range(1, 7), 1), ([1, 1, 2, 3, 4, 5], 7)])
def test_far_triangles_are_padding_only_on_six_joints_of_their_own(slots, kept):
    joints = np.zeros((21, 4))
    joints[3:, 0] = np.repeat(slots, 3)
    positions = np.concatenate([CORNERS, np.tile(CORNERS + 100_000, (6, 1))])
    arrays = {"positions": positions, "uv": 0, "joints": joints, "weights": (255, 0, 0, 0)}
    triangles = np.arange(21).reshape(7, 3)
    mesh = build_mesh(stock_layouts.PLAIN_SKINNED_LAYOUT, arrays, triangles, material=b"")
    assert load(bytes_of(mesh)).triangle_count == kept
