import sys

import numpy as np
import pytest
from PIL import Image

from benchmarks import homes, qhe_peer, quality, run, stage
from benchmarks.process import MeasurementError, measure
from benchmarks.table import ROWS, Key, markdown
from hslview.formats.material import Material
from hslview.formats.v79.gltf.writer import write_glb
from hslview.viewer import render
from hslview.viewer.camera import Camera
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.scenes import scene_of, sheet, thing, tiles

VIEW = {"camera_position": stage.eye(), "camera_focal_point": stage.WALL_CENTRE}

needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="measures with getrusage")


def test_a_tenth_of_large_has_a_tenth_of_its_meshes_and_triangles():
    scene = homes.large(0.1)
    assert (len(scene.instances), scene.triangle_count, len(scene.textures)) == (31, 52_096, 20)
    assert [len(each.skin.joints) for each in scene.instances if each.skin] == [32]


@pytest.mark.parametrize("name", homes.DRAWN)
def test_every_mesh_is_in_view(gpu, name):
    scene = homes.HOMES[name](0.03)
    with Renderer(gpu, scene) as renderer:
        ids = renderer.ids(Camera(stage.eye(), stage.WALL_CENTRE), 0, (320, 180))
    assert len(np.unique(ids[ids >= 0])) == len(scene.instances)


def test_a_picture_without_the_textures_is_noticed(tmp_path):
    scene = homes.many(0.03)
    ours = render(scene, resolution=(320, 180), **VIEW)
    Image.fromarray(ours).save(tmp_path / "ours.png")
    Image.fromarray(ours // 2).save(tmp_path / "dim.png")
    quality.require_textures(tmp_path / "dim.png", tmp_path / "ours.png")
    for colour in [(1, 1, 1, 1), (1, 0, 1, 1), (0, 0, 0, 1)]:
        for each in scene.instances:
            each.material = Material(colour=np.array(colour, float))
        Image.fromarray(render(scene, resolution=(320, 180), **VIEW)).save(tmp_path / "bare.png")
        with pytest.raises(MeasurementError, match="lacks the textures"):
            quality.require_textures(tmp_path / "bare.png", tmp_path / "ours.png")


def test_the_table_judges_ratios_limits_and_decibels():
    ours = {"cook s": 10, "cook MB": 700, "texture dB": 38.5, "cook again s": 0.5}
    figures = {Key("large", "hslview", figure): value for figure, value in ours.items()}
    figures |= {Key("large", "qhe", "cook s"): 50, Key("large", "qhe", "texture dB"): 40}
    rows = [row.split(" | ")[-3:] for row in markdown(ROWS["cook"].lines, figures).splitlines()]
    assert rows[2:6] == [
        ["0.20 × QHE", "≤ 0.25 ×", "yes |"],
        ["", "≤ 600 MB", "**no** |"],
        ["-1.50 dB", "≥ −1 dB", "**no** |"],
        ["", "≤ 2 ×", " |"],
    ]


@needs_unix
def test_peak_memory_is_the_childs_own(tmp_path):
    small = measure([sys.executable, "-S", "-c", "pass"], tmp_path, {})
    large = measure([sys.executable, "-S", "-c", "b'x' * 100_000_000"], tmp_path, {})
    assert small.megabytes < 30
    assert 100 < large.megabytes < 130


@needs_unix
def test_the_editor_can_neither_install_nor_download(tmp_path, monkeypatch):
    stand_in = tmp_path / "editor"
    report = 'echo "$HSR_NOINSTALL,$HSR_NOUI,$HSR_LIVE,$(command -v sh)" > cook_Rooted-System.apk'
    stand_in.write_text(f"#!/bin/sh\n{report}\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("HSR_LIVE", "1")
    qhe_peer.cook(stand_in, tmp_path / "home.apk", tmp_path / "out.apk")
    assert (tmp_path / "out.apk").read_text() == "1,1,,\n"
    with pytest.raises(MeasurementError, match=r"wrote no shot\.png"):
        qhe_peer.picture(stand_in, tmp_path / "home.apk", tmp_path / "out.png")


@needs_unix
def test_the_runner_measures_a_small_home(capsys):
    status = run.main(["many", "--scale=0.01", "--rounds=1", "--frames=1", "--no-f3d"])
    table = capsys.readouterr().out
    assert status == 0, table
    assert table.count("× floor") == 2


def test_texture_quality_is_the_psnr_of_the_matching_textures(tmp_path):
    def home(name, *greys):
        sheets = [thing("sheet", sheet(), Material(texture=tiles([[(g,) * 3]]))) for g in greys]
        (tmp_path / name).write_bytes(write_glb(scene_of(*sheets)))
        return tmp_path / name

    psnr, _ = quality.texture_quality(home("source.glb", 50, 200), home("cook.glb", 205, 0, 45))
    assert psnr == pytest.approx(20 * np.log10(255 / 5))
