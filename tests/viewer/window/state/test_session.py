"""What a porter does, on a real GPU context but with no window."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from hslview.cook.check import check
from hslview.formats import Finding, HslviewError, Severity
from hslview.viewer import render
from hslview.viewer.cli import flags, parser_for
from hslview.viewer.gl.target import Target
from hslview.viewer.settings import PLAIN, Shot, View
from hslview.viewer.window.drawing.viewport import Area
from hslview.viewer.window.launch import WindowFlags, first_view
from hslview.viewer.window.state.reproduction import command_for
from hslview.viewer.window.state.view import Mode
from tests.viewer.scenes import RED, paint, scene_of, sheet, thing
from tests.viewer.window.homes import (
    CAMERA,
    ODD_NAME,
    columns_of,
    settle,
    wait_for,
    words_of,
    write_home,
)

AREA = Area(0, 0, 200, 100)  # split, a pane has 25 pixels for each metre


@pytest.fixture
def home(tmp_path):
    return write_home(tmp_path / "home.glb")


@pytest.fixture
def twins(show, session, home, tmp_path):
    """Side by side, without waiting for the comparison."""
    show(home, write_home(tmp_path / "other.glb", shift=0.8), **CAMERA)
    session.opened.close()


def picture(viewport, session):
    return viewport.read(session, AREA)


def test_a_lone_source_shows_at_once_then_its_cook_and_saves_signed(
    show, session, viewport, home, tmp_path
):
    show(home, **CAMERA)
    first = picture(viewport, session)
    assert first[:, :100].any() and not first[:, 100:].any()
    assert session.opened.step.job == "Cooking"

    with pytest.raises(HslviewError, match="that is the input"):
        session.save_cook(home)
    session.save_cook(tmp_path / "saved.apk")
    settle(session)
    opened, both = session.opened, picture(viewport, session).astype(int)
    assert [scene.format for scene in opened.scenes] == ["gltf", "v205"]
    assert np.abs(both[:, :100] - both[:, 100:]).max() <= 2
    assert opened.compared and not opened.failure and not opened.step
    assert [each.finding.code for each in opened.findings if each.finding.severity == "error"] == []
    assert check(tmp_path / "saved.apk").ok and not session.saving


def test_the_first_finding_leads_to_the_misplaced_box(show, session, viewport, samples):
    show(*(samples / f"peer-cooked/node_trs.{kind}.apk" for kind in ("v79", "v205")))
    settle(session)
    assert {"compare", "check"} <= {each.origin for each in session.opened.findings}
    session.selection.visit_next()
    pair = session.selection.pair
    assert pair.name == "cubic" and pair.result.max_error_mm == approx(5000, rel=0.02)
    assert session.view.clock.time == session.selection.visited.time and not session.playing
    session.view.solo = True
    seen = picture(viewport, session).any(axis=2)
    for pane in (seen[:, :100], seen[:, 100:]):
        assert pane.any() and not pane[:, [0, -1]].any(), "each box is wholly in view"


@pytest.mark.usefixtures("twins")
class TestTwoHomes:
    def test_a_click_in_either_pane_finds_a_mesh_where_it_is_now(self, session, viewport):
        def pick(x, y):
            pair = viewport.pick(session, AREA, x, y)
            return pair and pair.name

        assert [pick(35, 75), pick(135, 75), pick(35, 25)] == ["lift", "lift", None]
        session.view.clock.seek(1)
        assert [pick(35, 75), pick(135, 25)] == [None, "lift"]
        assert [pick(65, 50), pick(165, 50), pick(185, 50)] == [ODD_NAME, None, ODD_NAME]
        session.view.mode = Mode.WIPE
        assert [pick(115, 50), pick(135, 50)] == [None, ODD_NAME]

    @pytest.mark.parametrize("samples_a_pixel", [1, 4])
    def test_the_selection_is_outlined_in_both_panes_with_a_ghost_of_the_source(
        self, session, viewport, gpu, samples_a_pixel
    ):
        session.view.options = replace(PLAIN, samples=samples_a_pixel)
        session.selection.select(session.opened.pair_called(ODD_NAME))
        viewport.draw(session, AREA)
        with Target(gpu, (240, 110)) as screen:  # with room for panels, left and below
            screen.clear()
            viewport.present(session, screen.framebuffer, AREA._replace(left=40), 10, 1)
            shown = screen.read()[:100, 40:, :3]
        assert np.abs(shown[75, [35, 135]] - np.array([200, 40, 40])).max() <= 1  # the lifts
        amber, blue = ((shown == colour).all(axis=2) for colour in ((255, 184, 51), (89, 217, 255)))
        assert np.flatnonzero(amber[50]) == approx([56, 73, 176, 193], abs=1)
        assert np.flatnonzero(blue.any(axis=0))[[0, -1]] == approx([156, 173], abs=1)

    def test_flipping_swaps_the_homes_in_place(self, session, viewport):
        session.view.flip()
        second = columns_of(picture(viewport, session), 2)
        session.view.flip()
        assert np.subtract(second, columns_of(picture(viewport, session), 2)) == approx([20, 20])

    def test_hide_and_solo_act_on_both_panes(self, session, viewport):
        lift = session.opened.pair_called("lift")
        session.selection.toggle_hidden(lift)
        assert columns_of(picture(viewport, session), 0) is None
        session.selection.select(lift)
        session.view.solo = True
        alone = picture(viewport, session)
        assert columns_of(alone, 2) is None and np.ptp(columns_of(alone, 0)) > 100

    def test_the_picture_is_drawn_again_only_when_it_would_differ(self, session, viewport):
        assert [viewport.draw(session, AREA), viewport.draw(session, AREA)] == [True, False]
        session.view.clock.step(1)
        assert viewport.draw(session, AREA)

    def test_stepping_through_meshes_wraps_both_ways(self, session):
        names = [
            (session.selection.select_next(step), session.selection.pair.name)[1]
            for step in (-1, 1, 1)
        ]
        assert names == [ODD_NAME, "lift", ODD_NAME]

    def test_the_copied_command_draws_the_same_picture(self, session, viewport):
        view = session.view
        view.navigator.drag(0.031, -0.017)
        view.clock.seek(0.7123456)
        view.mode, view.wipe = Mode.WIPE, 0.43
        view.options = replace(view.options, view=View.WIREFRAME, cull=False)
        session.selection.toggle_hidden(session.opened.pair_called(ODD_NAME))
        session.selection.select(session.opened.pair_called("lift"))
        _, *words = words_of(command_for(session, (200, 100), PLAIN))
        args = parser_for("view").parse_args(words)
        again = render(args.home, args.other, **flags.given_view_flags(args))
        assert args.select == "lift" and again[30:].any()
        assert np.array_equal(again[30:], picture(viewport, session)[30:])  # below the labels

    def test_a_bad_file_gives_its_message_and_keeps_the_scene(self, session, viewport, tmp_path):
        before = picture(viewport, session)
        (tmp_path / "empty.apk").touch()
        session.open([str(tmp_path / "empty.apk")])
        settle(session)
        assert session.notice.is_error and "empty.apk" in session.notice.text
        assert not session.loading and np.array_equal(picture(viewport, session), before)

    def test_a_watched_file_reloads_and_keeps_the_view(self, session, viewport, home):
        session.watching = True
        session.view.navigator.pan(0.04, 0)
        session.view.clock.seek(0.5)
        session.selection.select(session.opened.pair_called("lift"))
        opened, before = session.opened, picture(viewport, session)
        write_home(home, shift=0.4)
        wait_for(lambda: session.update() and session.opened is not opened)
        after = picture(viewport, session)
        assert columns_of(after, 2)[0] == columns_of(before, 2)[0] + 10
        assert np.array_equal(after[..., 0] > 150, before[..., 0] > 150)
        assert session.selection.pair.name == "lift"


def test_of_two_dropped_files_the_source_goes_left_and_the_last_drop_wins(session, samples, home):
    session.open([str(home)])
    session.open([str(samples / f"peer-cooked/morph.{kind}.apk") for kind in ("v205", "v79")])
    wait_for(lambda: session.update() and session.opened)
    assert [scene.format for scene in session.opened.scenes] == ["v79-gltf", "v205"]


@pytest.mark.parametrize(
    ("given", "start", "mode", "playing"),
    [
        ({}, {}, Mode.SPLIT, True),
        ({"animation_time": 0, "layout": "diff"}, {}, Mode.DIFF, False),
        ({"layout": "single"}, {}, Mode.FLIP, True),
        ({"layout": "split"}, {"errors": True}, Mode.ERRORS, True),
    ],
)
def test_flags_set_the_starting_state(given, start, mode, playing):
    view = first_view(Shot(**given), WindowFlags(given=frozenset(given), **start))
    assert (view.mode, view.clock.playing) == (mode, playing)


def test_equal_findings_are_listed_together_and_visited_in_that_order(show, session, gpu):
    scene = scene_of(*(thing(name, sheet(), paint(RED)) for name in "ab"))
    scene.format = "asobo"  # so that nothing is cooked
    scene.findings = [
        Finding(code, Severity.WARNING, "it is odd", name, instance=name)
        for name in "ab"
        for code in ("first", "second")
    ]
    show(scene)
    of_driver = [each.message for each in gpu.findings]
    assert [group.text for group in session.opened.groups] == ["a, b: it is odd"] * 2 + of_driver
    visits = []
    for step in (1, 1, 1, -1):
        session.selection.visit_next(step)
        visits.append((session.selection.visited.code, session.selection.pair.name))
    assert visits == [("first", "a"), ("first", "b"), ("second", "a"), ("first", "b")]
