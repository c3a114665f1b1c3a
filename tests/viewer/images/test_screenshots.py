from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hslview.formats import HslviewError
from hslview.formats.material import Material
from hslview.viewer.images.screenshots import Threshold
from tests.viewer import features
from tests.viewer.scenes import AMBER, paint, quadrants, scene_of, sheet, thing

EYE = "--camera-position=0,0,4", "--camera-focal-point=0,0,0"


def room(shift=0.0, size=0.1, colour=AMBER):
    wall = thing("wall", sheet(z=-0.5, half=5), paint((120, 120, 120)))
    poster = thing("poster", sheet(-2, 1, -0.4), Material(texture=quadrants()))
    return scene_of(wall, poster, thing("cup", sheet(shift, half=size / 2), paint(colour)))


@pytest.fixture
def home(run, saved):
    """A home, with its picture as ref.png."""
    name = saved(room())
    assert run(name, *EYE, "--resolution=640,360", "-o", "ref.png").status == 0
    return name


def pixels_of(path):
    return np.array(Image.open(path))


def pngs(folder):
    return sorted(path.name for path in folder.glob("*.png"))


def test_the_same_picture_passes_exactly_at_the_size_of_the_reference(run, home, tmp_path):
    outcome = run(home, *EYE, "--reference=ref.png", "--reference-threshold=0")
    assert (outcome.status, outcome.out) == (0, "matches ref.png\n")
    assert pngs(tmp_path) == ["ref.png"]


@pytest.mark.parametrize("size", [0.05, 0.1, 0.3])
@pytest.mark.parametrize("colour", [AMBER, (120, 125, 120)], ids=["bright", "faint"])
def test_a_shift_of_5_cm_at_4_m_fails(run, saved, size, colour):
    run(saved(room(0, size, colour)), *EYE, "--resolution=640,360", "-o", "ref.png")
    assert run(saved(room(0.05, size, colour)), *EYE, "--reference=ref.png").status == 1


def test_rounding_and_a_few_stray_pixels_pass(run, home, tmp_path):
    exact = pixels_of(tmp_path / "ref.png")
    rounded = np.clip(exact + np.random.default_rng(1).integers(-2, 3, exact.shape), 0, 255)
    rounded[10, :11] = 255
    Image.fromarray(rounded.astype(np.uint8)).save(tmp_path / "ref.png")
    assert run(home, *EYE, "--reference=ref.png").status == 0
    assert run(home, *EYE, "--reference=ref.png", "--reference-threshold=1,0.1").status == 1
    assert run(home, *EYE, "--reference=ref.png", "--reference-threshold=2,0").status == 1


def test_a_failure_leaves_the_picture_and_marks_what_differs(run, saved, home, tmp_path):
    before = (tmp_path / "ref.png").read_bytes()
    outcome = run(saved(room(0.05)), *EYE, "--reference=ref.png", "--json")
    report, (picture,) = outcome.json, outcome.json["pictures"]
    assert (outcome.status, report["ok"]) == (1, False)
    assert "picture-differs" in [finding["code"] for finding in report["findings"]]
    assert (tmp_path / "ref.png").read_bytes() == before

    changed = (pixels_of(tmp_path / picture["actual"]) != pixels_of(tmp_path / "ref.png")).any(2)
    marked = pixels_of(tmp_path / picture["difference"])[..., 0] == 255
    assert (marked == changed).all()
    assert picture["differing_pixels"] == changed.sum() == 2 * 4 * 8  # two strips of 4×8


def test_with_an_output_the_picture_goes_there(run, saved, home, tmp_path):
    assert run(home, *EYE, "--reference=ref.png", "-o", "good.png").status == 0
    outcome = run(saved(room(0.05)), *EYE, "--reference=ref.png", "-o", "bad.png")
    assert outcome.status == 1
    assert "see bad.png and bad.diff.png" in outcome.err
    assert pngs(tmp_path) == ["bad.diff.png", "bad.png", "good.png", "ref.png"]


def test_a_single_number_loosens_the_test(run, saved, home):
    moved = saved(room(0.05))
    assert run(moved, *EYE, "--reference=ref.png", "--reference-threshold=0.04").status == 0
    assert run(moved, *EYE, "--reference=ref.png", "--reference-threshold=50").status == 1
    assert run(moved, *EYE, "--reference=ref.png", "--reference-threshold=100").status == 0


def test_another_size_fails_at_any_threshold(run, home):
    flags = "--reference=ref.png", "--resolution=64,36", "--reference-threshold=255,1"
    outcome = run(home, *EYE, *flags)
    assert outcome.status == 1
    assert "it is 640×360 and the picture is 64×36" in outcome.err


def test_a_reference_with_alpha_is_compared_by_its_colour(run, home, tmp_path):
    Image.open(tmp_path / "ref.png").convert("RGBA").save(tmp_path / "ref.png")
    assert run(home, *EYE, "--reference=ref.png").status == 0


@pytest.mark.parametrize("damage", ["missing", "empty", "text", "cut off", "folder"])
def test_an_unreadable_reference_is_refused(run, home, tmp_path, damage):
    contents = {"empty": b"", "text": b"hi", "cut off": (tmp_path / "ref.png").read_bytes()[:300]}
    if damage in contents:
        (tmp_path / "bad.png").write_bytes(contents[damage])
    elif damage == "folder":
        (tmp_path / "bad.png").mkdir()
    assert "bad.png: cannot read the reference" in run(home, "--reference=bad.png").refusal


@pytest.mark.parametrize("name", ["out.png", "out.diff.png"])
def test_nothing_is_written_over_the_reference(run, home, tmp_path, name):
    before = (tmp_path / "ref.png").rename(tmp_path / name).read_bytes()
    outcome = run(home, f"--reference={tmp_path / name}", "-o", "out.png")
    assert "that is the reference" in outcome.refusal
    assert (tmp_path / name).read_bytes() == before


def test_a_sequence_fails_only_at_the_frames_that_differ(run, saved, tmp_path):
    scene, _ = features.morph()
    flags = *EYE, "--frame-rate=2"
    run(saved(scene), *flags, "--resolution=96,96", "-o", "f{frame:2}.png")
    assert pngs(tmp_path) == ["f00.png", "f01.png", "f02.png", "f03.png"]
    assert run("home.glb", *flags, "--reference=f{frame:2}.png").status == 0

    bar = scene.instances[0]
    bar.morph_weights = replace(bar.morph_weights, values=np.array([[0, 0], [0.5, 0.25], [1, 0]]))
    outcome = run(saved(scene), *flags, "--reference=f{frame:2}.png", "--json")
    assert outcome.status == 1
    assert [picture["ok"] for picture in outcome.json["pictures"]] == [True, True, True, False]
    assert outcome.json["findings"][-1]["time"] == 1.5

    (tmp_path / "f02.png").unlink()
    assert "f02.png" in run("home.glb", *flags, "--reference=f{frame:2}.png").refusal


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--reference-threshold=0.1", "-o", "x.png"], "needs --reference"),
        (["--reference=ref.png", "-o", "x.gif"], "a loop cannot be compared"),
        (["--reference=ref.png", "-o", "x{frame}.png"], "in both"),
        (["--reference=ref.png", "--reference-threshold=loose"], "not a threshold"),
    ],
)
def test_flags_that_do_not_fit_are_refused(run, home, flags, cause):
    assert cause in run(home, *flags).refusal


def test_thresholds_are_read_from_text_and_numbers():
    default = Threshold()
    assert Threshold.of("8,0.01") == Threshold.of((8, 0.01)) == (8, 0.01)
    assert Threshold.of(0.04) == (default.levels, 0.04)
    assert Threshold.of("20") == (20, default.share)
    assert Threshold.of(0) == (0, 0)


@pytest.mark.parametrize("text", ["", "-1", "nan", "256", "3,2", "1,0,0"])
def test_a_threshold_out_of_range_is_refused(text):
    with pytest.raises(HslviewError, match="not a threshold"):
        Threshold.of(text)
