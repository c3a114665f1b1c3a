"""A baseline of each feature, beside colours worked out without the renderer."""

import pytest

from tests.viewer.features import FEATURES, MOMENT
from tests.viewer.scenes import FRONT, at, preview_cook

ONLY_IN_V205 = "sky", "cube_texture"  # no V79 home has them, and the cook does not write them


def assert_colours(picture, expected, levels):
    for point, colour in expected.items():
        assert at(picture, *point) == pytest.approx(colour, abs=levels), point


@pytest.mark.parametrize("feature", FEATURES)
def test_source(feature, hslview_screenshot):
    scene, expected = FEATURES[feature]()
    picture = hslview_screenshot(scene, name=feature, animation_time=MOMENT, **FRONT)
    assert_colours(picture, expected, levels=1)


@pytest.mark.parametrize("feature", [name for name in FEATURES if name not in ONLY_IN_V205])
def test_cook(feature, hslview_screenshot):
    """The cook's bytes, read back and drawn by the shaders that they hold."""
    scene, expected = FEATURES[feature]()
    cooked = preview_cook(scene)
    picture = hslview_screenshot(cooked, name=f"{feature}.cook", animation_time=MOMENT, **FRONT)
    assert_colours(picture, expected, levels=2)
    assert all(each.material.shader for each in cooked.instances)
