"""What tells one cook from another on a headset: its package, its key, and Haven's templates."""

import pytest

from hslview.cook import CookOptions, apk, cook, haven
from hslview.cook.write.store import home_name
from hslview.formats import HslviewError, load
from hslview.formats.reading.archive import open_source
from hslview.formats.scene import Fog
from hslview.formats.support.output import write_atomically
from hslview.formats.support.user_files import headsets_folder
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.package import Content
from tests.cook.cooking import cooked, home


def package_of(name):
    scene = home()
    scene.name = name
    return cooked(scene, check=False).package


def test_names_in_other_scripts_get_packages_of_their_own():
    assert package_of("日本の家.apk") != package_of("中文.apk")
    titles = [
        "home",
        "日本の家",
        "中文",
        "家 1",
        "庭 1",
        "1",
        "Дом v2",
        "Сад v2",
        "🏠",
        "!",
        "\udcff",
    ]
    assert len({home_name(each) for each in titles}) == len(titles)
    assert home_name("ガ") == home_name("カ\u3099") == "home_0ce4a3dd"  # as macOS may spell it


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("My Loft.apk", "my_loft"),
        ("Café.glb", "caf"),
        ("2001.apk", "home_2001"),
        ("Tokyo 東京", "tokyo"),
    ],
)
def test_names_that_were_distinct_keep_their_package(name, word):
    assert package_of(name) == f"com.environment.{word}"


def test_no_output_replaces_the_key_or_a_backup(tmp_path, monkeypatch):
    monkeypatch.setenv("HSLVIEW_DATA_DIR", str(tmp_path))
    key = apk.load_key()
    with pytest.raises(HslviewError, match="your signing key"):
        cook(home(), apk.default_key_path().parent / "x" / ".." / "signing-key.pem")
    assert apk.load_key() == key
    (tmp_path / "copy.pem").write_bytes(apk.default_key_path().read_bytes())
    with pytest.raises(HslviewError, match="a private key"):
        cook(home(), tmp_path / "copy.pem")
    monkeypatch.setenv("HSLVIEW_CONFIG_DIR", str(tmp_path))  # where the key is yet to be made
    with pytest.raises(HslviewError, match="your signing key"):
        write_atomically(tmp_path / "signing-key.pem", b"picture")
    write_atomically(headsets_folder() / "A/haven-1/backup.json", b"{}")
    with pytest.raises(HslviewError, match="in a backup"):
        write_atomically(headsets_folder() / "A/haven-1/base.apk", b"cook")


def test_a_footprint_has_its_scene_in_havens_template():
    fog = Fog(colour=(0.1, 0.2, 0.3, 1), start=2, density=0.5)
    result = cook(home(fog=fog), options=CookOptions(as_footprint=True))
    assert (result.ok, result.package) == (True, haven.PACKAGE)
    assets = Content(open_source(result.apk).files).assets
    assert {each.entry.ref.package for each in assets} == {12293612625969361106}
    sizes = {a.name: len(read_template(a.read()).entities) for a in assets if ".hstf" in a.name}
    assert sizes.pop("home_static_arch.hstf") > 3
    assert sorted(sizes.values()) == [1] * 8 + [2]  # stand-ins and content; the space
    scene = load(result.apk)
    assert ([each.name for each in scene.instances], scene.fog.start) == (["ground"], 2)
