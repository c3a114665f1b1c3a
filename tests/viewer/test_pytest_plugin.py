"""The plugin as a user's own suite meets it."""

import pytest
from PIL import Image

from hslview.formats.v79.gltf.writer import write_glb
from tests.viewer.scenes import GREEN, RED, paint, scene_of, sheet, thing

ONE_LINE = "def test_lobby(hslview_screenshot): hslview_screenshot('home.glb')"


@pytest.fixture
def suite(pytester, gpu):
    """A folder with a home. `gpu` loads OpenGL, so that pytester does not unload it each run."""
    repaint(pytester, RED)
    pytester.makepyfile(test_home=ONE_LINE)
    pytester.makeini("[pytest]\naddopts = -p no:hypothesispytest -p no:cacheprovider")
    return pytester


def repaint(pytester, colour):
    scene = scene_of(thing("wall", sheet(), paint(colour)))
    (pytester.path / "home.glb").write_bytes(write_glb(scene))


def baselines(pytester):
    return sorted(path.name for path in pytester.path.glob("baselines/test_home/*"))


def test_a_missing_baseline_fails_until_it_is_accepted(suite):
    for _ in range(2):
        result = suite.runpytest()
        result.assert_outcomes(failed=1)
        result.stdout.fnmatch_lines(["*no baseline yet*--hslview-update*"])
        assert baselines(suite) == ["test_lobby.actual.png"]
    suite.runpytest("--hslview-update").assert_outcomes(passed=1)
    suite.runpytest().assert_outcomes(passed=1)
    assert baselines(suite) == ["test_lobby.png"]
    assert Image.open(suite.path / "baselines/test_home/test_lobby.png").size == (640, 360)


def test_a_change_fails_and_leaves_the_baseline_until_it_is_accepted(suite):
    baseline = suite.path / "baselines/test_home/test_lobby.png"
    suite.runpytest("--hslview-update")
    repaint(suite, GREEN)
    result = suite.runpytest()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*pixels differ*"])
    assert baselines(suite) == ["test_lobby.actual.png", "test_lobby.diff.png", "test_lobby.png"]
    assert Image.open(baseline).getpixel((320, 180)) == RED

    suite.runpytest("--hslview-update").assert_outcomes(passed=1)
    assert baselines(suite) == ["test_lobby.png"]
    assert Image.open(baseline).getpixel((320, 180)) == GREEN


def test_a_damaged_baseline_fails_and_can_be_replaced(suite):
    suite.runpytest("--hslview-update")
    (suite.path / "baselines/test_home/test_lobby.png").write_text("version https://git-lfs")
    suite.runpytest().stdout.fnmatch_lines(["*cannot read the reference*", "*1 failed*"])
    suite.runpytest("--hslview-update").assert_outcomes(passed=1)


def test_every_picture_has_a_baseline_of_its_own(suite):
    suite.makepyfile(
        test_home="""
        import pytest

        @pytest.mark.parametrize("case", ["a/b", "a:b"])
        def test_twice(hslview_screenshot, case):
            hslview_screenshot("home.glb", resolution=(8, 8))
            hslview_screenshot("home.glb", resolution=(9, 9))

        class TestGroup:
            def test_twice(self, hslview_screenshot):
                hslview_screenshot("home.glb", resolution=(8, 8))
                hslview_screenshot("home.glb", resolution=(8, 8), name="named")
        """
    )
    suite.runpytest("--hslview-update").assert_outcomes(passed=3)
    assert len(baselines(suite)) == 6
    assert {"TestGroup.test_twice.png", "named.png"} < set(baselines(suite))


def test_a_bad_home_fails_even_when_updating(suite):
    (suite.path / "home.glb").write_bytes(b"")
    result = suite.runpytest("--hslview-update")
    result.stdout.fnmatch_lines(["*home.glb: the file is empty*", "*1 failed*"])
    assert baselines(suite) == []


def test_other_suites_load_nothing_heavy(suite):
    suite.makepyfile(
        test_home="""
        import sys

        def test_unrelated():
            assert "hslview.viewer.pytest_plugin" in sys.modules
            assert not {"numpy", "PIL", "moderngl", "hslview.formats"} & set(sys.modules)
        """
    )
    suite.runpytest_subprocess().assert_outcomes(passed=1)
