import numpy as np
from pytest import approx

from hslview.formats.support.colour import to_srgb
from hslview.viewer.comparison import MeshResult
from hslview.viewer.window.state.error_colours import SCALE, UNMATCHED, paint_for
from hslview.viewer.window.state.pairing import pair_up
from tests.viewer.scenes import paint, scene_of, sheet, thing


def named(*names):
    scene = scene_of(*(thing(name, sheet(), paint((9, 9, 9))) for name in names))
    scene.identify()
    return scene


def links(pairs):
    return {pair.label: pair.indices for pair in pairs}


def test_namesakes_pair_off_in_order_and_the_last_takes_the_rest():
    pairs = pair_up([named("rock", "gone", "rock"), named("new", "rock", "rock", "rock")])
    assert links(pairs) == {
        "rock": ((0,), (1,)),
        "gone": ((1,), ()),
        "rock#2": ((2,), (2, 3)),
        "new": ((), (0,)),
    }


def test_labels_stay_unique_when_a_name_looks_like_one():
    labels = [pair.label for pair in pair_up([named("a", "a#2", "a", "a")])]
    assert len(set(labels)) == 4


def test_a_lone_home_has_no_partners():
    assert links(pair_up([named("a")])) == {"a": ((0,), ())}


def test_the_comparison_overrules_names():
    results = [MeshResult(name="a", cooked=[1]), MeshResult(name="b", cooked=[0])]
    pairs = pair_up([named("a", "b"), named("a", "b")], results)
    assert links(pairs) == {"a": ((0,), (1,)), "b": ((1,), (0,))}


def test_a_merged_mesh_is_painted_by_its_worst_source_and_the_unmatched_stand_out():
    results = [
        MeshResult(name="a", cooked=[0], max_error_mm=100),
        MeshResult(name="b", cooked=[0], max_error_mm=0),
        MeshResult(name="lost"),
    ]
    pairs = pair_up([named("a", "b", "lost"), named("merged", "extra")], results)
    source, cook = (to_srgb(paint_for(pairs, side, n)[:, :3]) for side, n in enumerate((3, 2)))
    assert source == approx(np.array([SCALE[100], SCALE[0.1], UNMATCHED]))
    assert cook == approx(np.array([SCALE[100], UNMATCHED]))
