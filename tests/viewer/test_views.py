"""A baseline of each debug view and layout, beside what each one must show."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from hslview.formats.material import Material
from hslview.formats.scene import Collider, Lightmap, Place
from hslview.viewer import render
from hslview.viewer.settings import View
from tests.viewer import features
from tests.viewer.scenes import (
    AMBER,
    BLENDED,
    BLUE,
    FRONT,
    GREEN,
    RED,
    WHITE,
    at,
    keys,
    largest_difference,
    paint,
    preview_cook,
    quadrants,
    scene_of,
    sheet,
    thing,
    tiles,
)

# The crosses at joints grow with the distance to the focal point.
SHOT = FRONT | {"resolution": (192, 128), "camera_focal_point": (0, 0, -9), "animation_time": 0.5}
SKINNED, MORPHED = (0.6, 0.45), (0.6, -0.15)
TEXTURED, COLOURED, LIT, GLASS = (-1.1, 0.6), (-1.1, 0), (-1.1, -0.6), (1.1, -0.6)


@cache
def workshop(cooked=False):
    if cooked:
        return preview_cook(workshop())
    scene, _ = features.skin()
    flag = features.morph()[0].instances[0]
    flag.name, flag.material = "flag", paint(AMBER)
    flag.mesh.positions[:, 1] -= 0.6
    flag.morph_weights = keys((0, 0), (0.25, 0.125), (0, 0), loop=1)  # now at its furthest
    light = Lightmap(texture=tiles([[(128, 128, 128)]]))
    green_then_blue = [(0, 1, 0, 1)] * 3 + [(0, 0, 1, 1)]
    scene.instances += [
        flag,
        thing("textured", sheet(*TEXTURED, half=0.25), Material(texture=quadrants())),
        thing("coloured", sheet(*COLOURED, half=0.25, colours=green_then_blue), paint(WHITE)),
        thing("lit", sheet(*LIT, half=0.25, uv2=[(0.5, 0.5)] * 4), paint(RED), lightmap=light),
        thing("glass", sheet(*GLASS, half=0.25), paint(BLUE, 0.6, state=BLENDED)),
        thing("far", sheet(12, -6, -9, half=(1.25, 3.75)), paint(GREEN)),
    ]
    matrix = np.eye(4)
    matrix[:3, 3] = 0, 1.5, -1.5
    scene.colliders = [Collider(name="crate", shape="box", matrix=matrix)]
    scene.spawn = Place(position=np.array([0, -1.5, -1.5]))
    scene.seats = [Place(position=np.array([1.2, -1.5, -1.5]), yaw=1)]
    return scene


def picture_of(view, cooked=False):
    return render(workshop(cooked), view=view, **SHOT)


def bright(picture):
    """Where lines are: surfaces under them are dimmed."""
    return picture.max(axis=2) > 150


@pytest.mark.parametrize("side", ["source", "cook"])
@pytest.mark.parametrize("view", [view for view in View if view is not View.GRID])
def test_view(view, side, hslview_screenshot):
    picture = hslview_screenshot(workshop(side == "cook"), name=f"{view}.{side}", view=view, **SHOT)
    assert picture.any()


def test_the_grid_lies_on_the_floor_with_x_red_and_z_blue(hslview_screenshot):
    above = {"camera_position": (0.01, 4, 4), "camera_focal_point": (0.01, 0, 0.01)}
    picture = hslview_screenshot(scene_of(), name="grid", view="grid", **SHOT | above).astype(int)
    red, _, blue = np.moveaxis(picture, 2, 0)
    assert set(np.nonzero(red > blue + 60)[0]) <= {63, 64}
    assert set(np.nonzero(blue > red + 60)[1]) <= {95, 96}
    assert (red > blue + 60).sum() > 50 < (blue > red + 60).sum()


@pytest.mark.parametrize("cooked", [False, True], ids=["source", "cook"])
class TestWhatEachViewShows:
    def test_uv_is_red_across_and_green_down(self, cooked):
        picture, (x, y) = picture_of("uv", cooked), TEXTURED
        assert at(picture, x - 0.16, y - 0.09)[:2] == approx([46, 173], abs=8)
        assert at(picture, x + 0.09, y + 0.16)[:2] == approx([173, 46], abs=8)

    def test_vertex_colour_leaves_out_the_material(self, cooked):
        picture = picture_of("vertex-colour", cooked)
        white = at(picture, *LIT)[0]  # as the relief shades a surface that faces the eye
        assert at(picture, *LIT).tolist() == [white] * 3 > [200] * 3
        assert at(picture, COLOURED[0] - 0.1, COLOURED[1] + 0.1).tolist() == [0, white, 0]

    def test_alpha_is_a_grey(self, cooked):
        picture = picture_of("alpha", cooked)
        assert at(picture, *GLASS) == approx([0.6 * 255] * 3, abs=1)
        assert tuple(at(picture, *LIT)) == WHITE

    def test_lightmap_leaves_out_the_colour(self, cooked):
        picture = picture_of("lightmap", cooked)
        assert at(picture, *LIT) == approx([128] * 3, abs=1)
        assert at(picture, *TEXTURED).max() < 100

    def test_depth_falls_a_fifth_of_the_heat_scale_for_each_tenfold_step(self, cooked):
        picture = picture_of("depth", cooked)
        assert at(picture, *LIT) == approx([252, 161, 116], abs=1)  # 1 m: 0.8 of the scale
        assert at(picture, 1.2, -0.3) == approx([211, 87, 111], abs=1)  # 10 m: 0.6

    def test_overdraw_is_brighter_where_meshes_overlap(self, cooked):
        picture = picture_of("overdraw", cooked)
        assert at(picture, 1.2, -0.6)[0] > at(picture, 1.2, -0.3)[0] == at(picture, *LIT)[0] > 0

    def test_weights_colour_only_skins_and_differ_by_joint(self, cooked):
        picture = picture_of("weights", cooked)
        assert largest_difference(at(picture, -0.7, 0), at(picture, *SKINNED)) > 50
        assert np.ptp(at(picture, *LIT)) < 10

    def test_vat_is_brighter_the_further_a_vertex_has_moved(self, cooked):
        picture = picture_of("vat", cooked)
        assert at(picture, *MORPHED).sum() > at(picture, -0.7, -0.6).sum() + 100
        assert np.ptp(at(picture, *LIT)) < 10

    def test_wireframe_draws_the_diagonal_of_a_sheet(self, cooked):
        lines, (x, y) = bright(picture_of("wireframe", cooked)), LIT
        assert [at(lines, x + 0.11, y + dy) for dy in (-0.11, 0.11)] == [False, True]

    def test_bounds_follow_a_moving_mesh(self, cooked):
        row = round((1 - 0.63) * 64)  # the top of the bar's raised end
        assert bright(picture_of("bounds", cooked))[row - 1 : row + 1, 60:130].any(axis=0).all()


def test_the_skeleton_joins_each_joint_to_its_parent():
    rows, columns = np.nonzero(bright(picture_of("skeleton")))
    assert (columns.min(), columns.max()) == approx((45, 147), abs=1)  # x = ±(0.75 + 0.05)
    assert (rows.max(), rows.min()) == approx((66, 29), abs=1)  # y = −0.05 and 0.55


def test_a_collider_is_drawn_where_it_is():
    rows, columns = np.nonzero(bright(picture_of("colliders")))
    assert (columns.min(), columns.max(), rows.min()) == approx((80, 112, 0), abs=1)


def test_the_spawn_and_a_seat_have_their_own_colours():
    picture = picture_of("spawn")
    for columns, channel in ((slice(85, 105), 1), (slice(118, 140), 2)):
        assert set(picture[:, columns][bright(picture)[:, columns]].argmax(axis=1)) == {channel}


@pytest.mark.parametrize("view", ["weights", "vat", "uv", "vertex-colour", "lightmap", "depth"])
def test_a_faint_shaft_of_light_hides_nothing(view):
    wall = thing("wall", sheet(), paint(RED))
    shaft = thing("shaft", sheet(z=0.5), paint(WHITE, 0.05, state=BLENDED))
    alone, behind = (render(scene_of(*e), view=view, **FRONT) for e in ([wall], [wall, shaft]))
    assert (alone == behind).all()


def pair():
    return [scene_of(thing("wall", sheet(half=(2, 0.5)), paint(c))) for c in (RED, BLUE)]


def test_split_panes_are_half_as_wide_with_the_same_vertical_angle():
    scene, _ = features.texture()
    both = render(scene, scene, **FRONT | {"resolution": (192, 96)})
    alone = render(scene, **FRONT)
    assert (both[30:, :96] == alone[30:]).all()
    assert (both[30:, 96:] == alone[30:]).all()
    assert both[:30, :96].any() and not (both[:30, :96] == alone[:30]).all()  # the label


def test_the_wipe_stands_where_it_is_told():
    row = render(*pair(), layout="wipe", wipe=0.25, **FRONT)[48]
    assert (row[:24] == RED).all()
    assert (row[24:] == BLUE).all()


def test_the_difference_glows_only_where_the_two_differ(hslview_screenshot):
    scene, moved = features.texture()[0], features.texture()[0]
    moved.instances[0].mesh.positions[:, 0] *= 1 / 3
    picture = hslview_screenshot(scene, moved, name="diff", layout="diff", **FRONT)
    assert at(picture, 0.5, 0.4).max() > 200
    assert at(picture, 0.1, 0.4).max() < 40


def test_multisampling_averages_an_edge_in_linear_light():
    scene = scene_of(thing("wall", sheet(x=1 + 0.5 / 48, half=(1, 2)), paint(WHITE)))
    assert render(scene, samples=4, **FRONT)[48, 47:50, 0] == approx([0, 188, 255], abs=1)
