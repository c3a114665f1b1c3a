"""What users stored with a release still opens whole. Commit 88902aa wrote the files in `stored/`.

    garden.glb                an export of the comparison tests' garden
    garden.v205.apk           its cook
    garden.npz, garden.png    that cook's pose and picture at 0.5 s
    throwaway-key.pem         the key that signed it, which signs nothing else

Never write them again: a later format adds files of its own.
"""

import shutil

import numpy as np

from hslview.cook import cook
from hslview.cook.apk.keys import load_key
from hslview.cook.check import check
from hslview.viewer import compare, pose
from hslview.viewer.cli import main
from tests.released.interface import STORED

HOME, COOK = STORED / "garden.glb", STORED / "garden.v205.apk"


def test_a_released_cook_passes_check_and_compare():
    assert check(COOK).ok
    assert compare(HOME, COOK).ok


def test_a_released_cook_moves_as_it_did():
    posed = pose(COOK, 0.5)
    with np.load(STORED / "garden.npz") as released:
        assert list(posed) == list(released)
        for name, positions in posed.items():
            np.testing.assert_allclose(positions, released[name], atol=1e-5)


def test_a_released_baseline_still_matches(tmp_path):
    baseline = shutil.copy(STORED / "garden.png", tmp_path)
    assert main([str(COOK), f"--reference={baseline}", "--animation-time=0.5"]) == 0


def test_a_released_key_signs_an_update_of_a_released_cook(tmp_path, monkeypatch):
    key = STORED / "throwaway-key.pem"
    shutil.copy(key, tmp_path / "signing-key.pem")
    monkeypatch.setenv("HSLVIEW_CONFIG_DIR", str(tmp_path))
    update = cook(HOME)
    assert update.package == "com.environment.garden"
    assert load_key().certificate in COOK.read_bytes()
    assert load_key().certificate in update.apk
    assert (tmp_path / "signing-key.pem").read_bytes() == key.read_bytes()
