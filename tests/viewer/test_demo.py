"""The whole way through, on the built-in home: read, cook, read back, draw."""

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from hslview.assets.demo.motion import PERIOD
from hslview.viewer.project import Project
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.scenes import preview_cook

ON_FRAMES, BETWEEN_FRAMES = [0, 1 / 30, 4.5], [1 / 60, 2.345, 7.777]
ACROSS_THE_SEAM, A_MINUTE_IN = [PERIOD - 0.01, PERIOD + 0.01], [60, 61.234]
TIMES = ON_FRAMES + BETWEEN_FRAMES + ACROSS_THE_SEAM + A_MINUTE_IN


def paths(gpu, scene):
    """Where each vertex is at each time, from the GPU: (vertices, times, 3)."""
    with Renderer(gpu, scene) as renderer:
        return np.stack([np.concatenate(probe.positions(renderer, time)) for time in TIMES], 1)


def worst_gap(paths, others):
    """Each path is held against the other that is nearest over all times, so order is free."""
    _, nearest = KDTree(others.reshape(len(others), -1)).query(paths.reshape(len(paths), -1))
    return np.linalg.norm(paths - others[nearest], axis=2).max()


def test_the_cook_stays_within_2_mm_of_its_source(gpu):
    source = Project(["demo"]).source
    cook = preview_cook(source)
    assert all(each.material.shader for each in cook.instances)
    expected, cooked = paths(gpu, source), paths(gpu, cook)
    assert np.ptp(expected, axis=1).max() > 1
    assert worst_gap(expected, cooked) < 0.002
    assert worst_gap(cooked, expected) < 0.002


def test_with_no_display_the_demo_is_drawn_beside_its_cook(run, tmp_path):
    outcome = run("demo", "--resolution=640,240")
    path = tmp_path.resolve() / "hslview-demo.png"
    assert (outcome.status, outcome.out) == (0, f"wrote {path}\n")
    assert "no display" in outcome.err
    source, cook = np.hsplit(np.array(Image.open(path), float)[30:], 2)  # below the labels
    assert source.std(axis=(0, 1)).min() > 10
    assert 0 < np.abs(source - cook).mean() < 3
