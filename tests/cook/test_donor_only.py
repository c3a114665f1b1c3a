"""A cook with only the donor's shaders: what it shows, and that it names what it loses."""

import pytest

from hslview.formats import HslviewError, load
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.package import Content
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.scene_zip import SceneZip
from hslview.viewer import render
from tests.cook.cooking import cooked, ground, home
from tests.viewer.features import FEATURES, MOMENT
from tests.viewer.scenes import FRONT, at

SETUP_SHADERS = ("unlit", "unlitblend", "unlitblendskinned")
RECAST = ("colour_factor", "cut_out", "faces", "lightmap", "morph", "vertex_colours")
# The features that cannot look the same, with a word of the warning.
LOST = {
    "additive": "blended instead of added",
    "nearest_filter": "smoothed",
    "tint": "average colour",
    "uv_scroll": "stands still",
    "wrap_modes": "repeats",
}


def shaders_in(home):
    assets = Content(open_source(home).files).assets
    return {a.name: bytes(a.read()) for a in assets if a.entry.type == AssetType.SHADER}


def setup_home(samples, names=SETUP_SHADERS):
    """Return a scene.zip with the shaders that the setup home is known to have."""
    stock, archive = shaders_in(samples / "peer-cooked/morph.v205.apk"), SceneZip("meta/nux")
    refs = [archive.add(AssetType.SHADER, f"{n}.surface", stock[f"{n}.surface"]) for n in names]
    return archive.write(refs[0])


@pytest.fixture(scope="module")
def donors(samples, tmp_path_factory):
    (setup := tmp_path_factory.mktemp("donor") / "scene.zip").write_bytes(setup_home(samples))
    return {"setup": setup, "rich": samples / "peer-cooked/morph.v205.apk"}


@pytest.mark.parametrize(
    ("feature", "donor"),
    [(name, "setup") for name in (*RECAST, *LOST)] + [("vat", "rich"), ("skin", "rich")],
)
def test_each_feature_looks_the_same_or_its_loss_is_named(feature, donor, donors):
    scene, expected = FEATURES[feature]()
    result = cooked(scene, donor=donors[donor], donor_only=True, quality="fast")
    assert set(shaders_in(result.apk).values()) <= set(shaders_in(donors[donor]).values())
    assert [f for f in result.findings if f.severity == "error" and "sign" not in f.code] == []
    costs = " ".join(each.message for each in result.findings if each.code == "donor-only-loss")
    if feature in LOST:
        assert LOST[feature] in costs
        return
    picture = render(load(result.apk), animation_time=MOMENT, **FRONT)
    for point, colour in expected.items():
        assert at(picture, *point) == pytest.approx(colour, abs=3), (point, costs)


def test_named_meshes_keep_our_shaders(donors):
    result = cooked(home(ground(1, name="ours 1")), donor=donors["setup"], own_shaders="ours *")
    assert [mesh.shader for mesh in result.meshes] == ["unlit", "own"]
    assert "donor-not-given" in {each.code for each in cooked(home(), own_shaders="x").findings}


def test_it_never_falls_back_on_our_shaders(samples, tmp_path):
    with pytest.raises(HslviewError, match="give --donor"):
        cooked(home(), donor_only=True)
    (tmp_path / "poor.zip").write_bytes(setup_home(samples, ["unlit"]))
    with pytest.raises(HslviewError, match="no shader that can draw"):
        cooked(FEATURES["skin"]()[0], donor=tmp_path / "poor.zip", donor_only=True)
