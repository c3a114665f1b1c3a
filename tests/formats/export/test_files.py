from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hslview.formats.codecs import images
from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.export import extract
from hslview.formats.pictures import texture_scene
from hslview.formats.scene import Attachment, Scene, Sound

PIXELS = np.array([[[200, 120, 40, 128], [1, 2, 3, 255]]], np.uint8)


def template(name, read=None):
    read = read or (lambda: name.encode(errors="replace"))
    return Attachment(name=name, kind="template", suffix=".json", read=read)


def holding(*names):
    return Scene(format="test", attachments=[template(name) for name in names])


def test_textures_sounds_and_attachments_become_files(tmp_path):
    scene = texture_scene(images.from_pixels("wall.ktx", PIXELS), "test")
    scene.sounds = [Sound(name="loop.ogg", data=b"OggS...")]
    scene.attachments = [template("world")]
    paths, findings = extract(scene, tmp_path)
    names = [path.relative_to(tmp_path).as_posix() for path in paths]
    assert names == ["textures/wall.png", "sounds/loop.ogg", "templates/world.json"]
    assert (np.asarray(Image.open(paths[0])) == PIXELS).all()
    assert [path.read_bytes() for path in paths[1:]] == [b"OggS...", b"world"]
    assert findings == []


def test_a_cube_gives_six_pictures(tmp_path):
    scene = texture_scene(images.from_pixels("sky", PIXELS), "test")
    material = scene.instances[0].material
    material.texture = replace(material.texture, faces=6, levels=[PIXELS.tobytes() * 6])
    paths, _ = extract(scene, tmp_path)
    assert [path.stem for path in paths] == [f"sky {s}{axis}" for axis in "XYZ" for s in "+-"]


def test_awkward_names_each_get_a_plain_file_of_their_own(tmp_path):
    names = ["../../up", "..\\up", str(tmp_path / "abs"), "C:x", "a:stream", "..", "", "a\0\n\x1b"]
    names += [
        "NUL",
        "com1.x",
        "aux ",
        "Wall",
        "wall",
        "wall#2",
        "é",
        "e\u0301",
        "\udc80",
        "é" * 400,
    ]
    folder = tmp_path / "a" / "out"
    paths, _ = extract(holding(*names), folder)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(paths)
    assert {path.parent for path in paths} == {folder / "templates"}
    assert len({path.name.lower() for path in paths}) == len(names)
    for path in paths:
        assert path.name.isprintable() and not set(path.name) & set('<>:"\\|?*')
        assert path.name.split(".")[0].strip().lower() not in ("nul", "com1", "aux", "")


def test_nothing_is_written_if_a_file_is_in_the_way(tmp_path):
    (old,), _ = extract(holding("b"), tmp_path)
    old.write_text("mine")
    with pytest.raises(HslviewError, match=r"b\.json.*--overwrite"):
        extract(holding("a", "b"), tmp_path)
    assert [path.read_text() for path in old.parent.iterdir()] == ["mine"]
    extract(holding("a", "b"), tmp_path, overwrite=True)
    assert old.read_text() == "b"


def test_a_linked_subfolder_is_refused(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "templates").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(HslviewError, match="link"):
        extract(holding("a"), tmp_path / "out", overwrite=True)
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_linked_file_is_replaced_and_not_followed(tmp_path):
    link = tmp_path / "out" / "templates" / "a.json"
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(HslviewError, match="already there"):
        extract(holding("a"), tmp_path / "out")
    extract(holding("a"), tmp_path / "out", overwrite=True)
    assert link.read_text() == "a"
    assert not (tmp_path / "elsewhere").exists()


def test_a_damaged_asset_costs_only_itself(tmp_path):
    def damaged():
        raise FormatError("it is cut short")

    scene = texture_scene(replace(images.from_pixels("wall", PIXELS), width=9), "test")
    scene.attachments = [template("bad", damaged), template("good")]
    paths, findings = extract(scene, tmp_path)
    assert [path.name for path in paths] == ["good.json"]
    assert [finding.message.split(":")[0] for finding in findings] == ["wall", "bad"]
