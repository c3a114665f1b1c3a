import numpy as np

from hslview.cook import CookOptions, cook
from hslview.formats import load, tolerance
from hslview.formats.findings import has_errors
from hslview.formats.geometry.pose import Poser
from hslview.viewer import compare


def test_it_cooks_and_reads_back_within_tolerance(samples):
    garage = load(samples / "asobo/garage.DPC")
    result = cook(garage, options=CookOptions(sign=False, check=False))
    assert not has_errors(result.findings)
    cooked, times = load(result.apk), np.array([0.1, 0.5, 0.9, 1.23, 1.9])
    before, after = Poser(garage), Poser(cooked)
    for source in garage.instances:
        wanted = before.vertices(source, times)
        copies = [each for each in cooked.instances if each.name.startswith(source.name)]
        posed = np.concatenate([after.vertices(each, times) for each in copies], axis=1)
        nearest = np.linalg.norm(wanted[:, :, None] - posed[:, None], axis=-1).min(axis=2)
        allowed = tolerance.position_tolerance(wanted, tolerance.spawn_eye(garage))
        assert (nearest <= allowed).all(), source.name


def test_its_cook_passes_compare(samples, gpu):
    result = compare(samples / "asobo/garage.DPC")
    assert result.ok, result.findings
