"""Files as they arrive, files that are no home, and files that ask for too much."""

import socket
import struct
import tracemalloc
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hslview.formats import HslviewError, load
from hslview.formats.reading import limits
from tests.formats.homes import (
    apk,
    assert_is_the_wall,
    codes,
    picture,
    refusal,
    scene_zip,
    unpack,
    wall,
    zipped,
)

FILES = wall().files()
APK = apk(FILES)
APPLE_DOUBLE = b"\x00\x05\x16\x07" + bytes(60)


def with_image(uri, entry):
    files = wall(uri).files()
    files[entry] = files.pop(uri)
    return files


def inside(folder, files):
    return {folder + name: data for name, data in files.items()}


def rewritten(change):
    return FILES | {"scene.gltf": change(FILES["scene.gltf"])}


@pytest.mark.parametrize(
    ("uri", "entry"),
    [
        ("my%20wall.png", "my wall.png"),
        ("my wall.png", "my wall.png"),
        ("100%25.png", "100%.png"),
        ("a%20b.png", "a%20b.png"),
        ("wall#1+2?.png", "wall#1+2?.png"),
        ("café.png", "café.png"),
        ("caf%C3%A9.png", "café.png"),
        ("caf%E9.png", "café.png"),
        ("café.png", unicodedata.normalize("NFD", "café.png")),
        ("café.png", "café.png".encode()),
        ("café.png", "café.png".encode("cp437")),
        ("café.png", "café.png".encode("cp1252")),
        ("стена.png", "стена.png".encode("cp866")),
        ("表紙.png", "表紙.png".encode("cp932")),
        ("./wall.png", "wall.png"),
        ("wall.png", "./wall.png"),
        ("Textures/WALL.PNG", "textures/wall.png"),
        ("textures/wall.png", "textures\\wall.png"),
        ("textures\\wall.png", "textures/wall.png"),
        ("textures%5Cwall.png", "textures/wall.png"),
        ("textures/../textures//wall.png", "textures/wall.png"),
    ],
)
def test_an_image_is_found_however_its_name_is_spelt(uri, entry):
    assert_is_the_wall(load(apk(with_image(uri, entry))))


@pytest.mark.parametrize("uri", ["my%20wall.png", "./My Wall.PNG", ".\\my wall.png"])
def test_an_image_beside_a_lone_file_is_found_likewise(uri, tmp_path):
    assert_is_the_wall(load(unpack(with_image(uri, "my wall.png"), tmp_path) / "scene.gltf"))


FORMS = {
    "apk": APK,
    "stored apk": zipped({"assets/scene.zip": scene_zip(FILES)}, zipfile.ZIP_STORED),
    "apk with backslashes": zipped({"assets\\scene.zip": scene_zip(FILES)}),
    "apk inside a folder": zipped({"My Home/assets/scene.zip": scene_zip(FILES)}),
    "apk inside a zip": zipped({"home.apk": APK, "readme.txt": b"Install with SideQuest"}),
    "renamed apk inside a zip": zipped({"readme.txt": b"", "home": APK}),
    "bare scene.zip": scene_zip(FILES),
    "scene.zip inside a folder": zipped({"scene/_WORLD_MODEL.gltf.ovrscene": zipped(FILES)}),
    "scene.zip without an ovrscene": zipped({"assets/scene.zip": zipped(FILES)}),
    "bare ovrscene": zipped(FILES),
    "ovrscene inside folders": apk({"a/": b"", "a/b/": b""} | inside("a/b/", FILES)),
    "ovrscene inside a folder, with a stray": apk(inside("export/", FILES) | {"notes.txt": b""}),
    "stray archives in the ovrscene": apk({"backup.zip": zipped({"x": b""})} | FILES),
    "macOS litter": apk(
        {"__MACOSX/home/._scene.gltf": APPLE_DOUBLE, "home/._scene.gltf": APPLE_DOUBLE}
        | {".DS_Store": b""}
        | inside("home/", FILES)
    ),
    "byte order mark and CRLF": apk(
        rewritten(lambda t: b"\xef\xbb\xbf" + t.replace(b"\n", b"\r\n"))
    ),
    "comments and trailing commas": apk(
        rewritten(lambda text: b'// "mine\n' + text[:-1] + b', /* a */ "extras": ["/*",], }')
    ),
    "UTF-16": apk(rewritten(lambda text: text.decode().encode("utf-16"))),
    "Windows-1252": apk(rewritten(lambda text: text.replace(b"paint", b"d\xe9cor"))),
    "JPEG named .png": apk(wall(data=picture(kind="JPEG")).files()),
    "wrong mime type": apk(
        rewritten(lambda t: t.replace(b'"uri": "w', b'"mimeType": "image.ktx", "uri": "w'))
    ),
    "glTF in upper case": apk({name.upper(): data for name, data in FILES.items()}),
    "bytes after the zip": APK + bytes(100),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_home_under_any_file_name(form, tmp_path):
    path = tmp_path / "höme (1).txt"
    path.write_bytes(FORMS[form])
    assert_is_the_wall(load(path))


@pytest.mark.parametrize(
    "files", [FILES, inside("a/", FILES), {"assets/scene.zip": scene_zip(FILES)}]
)
def test_an_unpacked_folder_opens(files, tmp_path):
    assert_is_the_wall(load(unpack(files, tmp_path)))


@pytest.mark.parametrize("name", ["model", "model.glb", "model.apk"])
def test_a_lone_gltf_is_told_by_its_bytes(name, tmp_path):
    for data in (FILES["scene.gltf"], wall().glb()):
        assert_is_the_wall(load(unpack(FILES | {name: data}, tmp_path) / name))


@pytest.mark.parametrize(
    ("uri", "entry", "code"),
    [
        ("textures/wall.png", "wall.png", "moved-file"),
        ("C:\\Users\\me\\wall.png", "maps/wall.png", "moved-file"),
        ("wall.ktx", "wall.png", "other-image"),
    ],
)
def test_a_looser_match_is_used_and_reported(uri, entry, code):
    scene = load(apk(with_image(uri, entry)))
    assert_is_the_wall(scene, [code])
    assert entry in scene.findings[0].message


def test_a_gltf_saved_as_windows_1252_finds_its_accented_files():
    files = with_image("wall.png", "café.png")
    files["scene.gltf"] = files["scene.gltf"].replace(b"wall.png", "café.png".encode("cp1252"))
    assert_is_the_wall(load(apk(files)))


def test_an_exact_name_beats_one_in_another_case():
    assert_is_the_wall(load(apk({"WALL.png": picture((0, 0, 255))} | FILES)))


def test_an_ambiguous_name_is_reported_with_both_files():
    scene = load(apk(with_image("wall.png", "Wall.png") | {"WALL.png": picture((0, 0, 255))}))
    assert_is_the_wall(scene, ["ambiguous-name"])
    assert "Wall.png or WALL.png" in scene.findings[0].message


def test_a_missing_image_is_named_and_costs_only_itself():
    scene = load(apk(with_image("wall.png", "other.png")))
    assert scene.instances[0].material.texture is None
    assert codes(scene) == ["missing-asset"]
    assert "wall.png" in scene.findings[0].message


DOWNLOAD = zipped({"Loft.Rift_Silent.apk": apk(wall("b.png").files()), "Loft.Rift.apk": APK})


def test_of_several_apks_one_with_sound_is_picked_and_the_others_are_named():
    scene = load(DOWNLOAD)
    assert scene.textures[0].name == "wall.png"
    assert "Loft.Rift.apk is opened" in scene.findings[0].message
    assert "Loft.Rift_Silent.apk" in scene.findings[0].message


def test_another_apk_can_be_chosen_by_part_of_its_name():
    scene = load(DOWNLOAD, choose="silent")
    assert scene.textures[0].name == "b.png"
    assert not scene.findings
    assert refusal(DOWNLOAD, choose="castle").endswith("Loft.Rift.apk, Loft.Rift_Silent.apk")


def test_of_several_gltf_files_the_first_is_picked_and_another_can_be_chosen():
    home = apk(FILES | {"old.gltf": FILES["scene.gltf"].replace(b'"wall"', b'"old"')})
    assert_is_the_wall(load(home), ["several-homes"])
    assert load(home, choose="old.gltf").instances[0].name == "old"


def with_directory_field(data, offset, layout, value):
    """Change one field of each record in a zip's directory."""
    head, *records = data.split(b"PK\x01\x02")
    patched = [bytearray(b"PK\x01\x02" + record) for record in records]
    for record in patched:
        struct.pack_into(layout, record, offset, value)
    return head + b"".join(patched)


STORED_APK = zipped({"assets/scene.zip": scene_zip(FILES), "z": bytes(999)}, zipfile.ZIP_STORED)
NOT_HOMES = {
    "empty": (b"", "is empty"),
    "zeros": (bytes(5000), "broken download"),
    "web page": (b"\n<!DOCTYPE html><html><body>Quota exceeded", "web page"),
    "cut off": (APK[: len(APK) // 2], "cut off"),
    "cut off after the inner zip": (STORED_APK[:-500], "cut off"),
    "cut-off glb": (wall().glb()[:-20], "cut off"),
    "cut-off gltf": (FILES["scene.gltf"][:200], "cut off"),
    "gltf without its buffer": (FILES["scene.gltf"], "scene.bin is missing"),
    "game": (zipped({"AndroidManifest.xml": b"", "assets/hand.glb": wall().glb()}), "game"),
    "before glTF": (zipped({"models.json": b"{}", "models.bin": b""}), "before glTF"),
    "encrypted": (with_directory_field(zipped(FILES), 8, "<H", 1), "password"),
    "LZMA": (zipped({"assets/scene.zip": scene_zip(FILES)}, zipfile.ZIP_LZMA), "not Deflate"),
    "7z": (b"7z\xbc\xaf\x27\x1c" + bytes(30), "7z archive"),
    "rar": (b"Rar!\x1a\x07\x01\x00" + bytes(30), "RAR archive"),
    "7z inside a zip": (zipped({"home.7z": b"7z\xbc\xaf\x27\x1c"}), "7z archive"),
    "web page inside a zip": (zipped({"home.apk": b"<html>"}), "web page"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "other zip": (zipped({"a.txt": b"a", "b.txt": b"b"}), "no home"),
    "empty zip": (zipped({}), "is empty"),
    "other text": (b"hello", "not a kind of file"),
}


@pytest.mark.parametrize("kind", NOT_HOMES)
def test_what_is_no_home_gets_one_line_with_file_cause_and_advice(kind):
    data, cause = NOT_HOMES[kind]
    message = refusal(data, name="home.apk")
    assert message.startswith("home.apk: ")
    assert cause in message
    assert "; " in message


def test_a_missing_path_is_named(tmp_path):
    assert "gone.apk: there is no such file" in refusal(tmp_path / "gone.apk")


def test_an_entry_name_cannot_break_the_line_or_reach_the_terminal():
    assert "a??[2J.apk" in refusal(zipped({"a\n\x1b[2J.apk": b"PK\x03\x04"}))


def test_a_flipped_bit_in_one_entry_costs_only_that_entry():
    data = bytearray(zipped(FILES, zipfile.ZIP_STORED))
    data[data.index(b"IDAT") + 6] ^= 1
    scene = load(bytes(data))
    assert len(scene.instances) == 1
    assert "wall.png" in scene.findings[0].message
    assert "checksum" in scene.findings[0].message


@pytest.mark.parametrize(
    "uri",
    ["../secret.png", "..%2Fsecret.png", "..\\secret.png", "{}/secret.png", "file://{}/secret.png"],
)
def test_a_uri_never_leaves_the_folder(uri, tmp_path):
    (tmp_path / "secret.png").write_bytes(picture())
    files = with_image(uri.format(tmp_path.as_posix()), "unused.png")
    scene = load(unpack(files, tmp_path / "home") / "scene.gltf")
    assert not scene.textures
    assert "outside the home's folder" in scene.findings[0].message


@pytest.mark.parametrize(
    ("link", "target", "uri"), [("a.png", "a.png", "a.png"), ("up", "", "up/a.png")]
)
def test_a_link_out_of_the_folder_is_not_followed(link, target, uri, tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    home = unpack(with_image(uri, "unused.png"), tmp_path / "home")
    (home / link).symlink_to(tmp_path / target)
    for opened in (home, home / "scene.gltf"):
        assert codes(load(opened)) == ["missing-asset"]


def test_a_url_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/wall.png"
        scene = load(apk(with_image(url, "unused.png")))
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "outside the home's folder" in scene.findings[0].message


def peak_bytes_to_refuse(home, cause):
    tracemalloc.start()
    try:
        assert cause in refusal(home)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("entries", "stated", "cause"),
    [
        (1, 100, "checksum"),
        (1, 300 << 20, "zip bomb"),
        (1, 2 << 30, "in one file"),
        (3, 2 << 30, "in one archive"),
    ],
)
def test_a_zip_bomb_is_refused_without_being_unpacked(entries, stated, cause):
    bomb = zipped({"scene.gltf": bytes(16 << 20)} | {f"{n}.bin": b"" for n in range(entries - 1)})
    assert peak_bytes_to_refuse(with_directory_field(bomb, 24, "<I", stated), cause) < 1 << 20


def test_too_many_entries_are_refused_before_they_are_listed():
    one = zipped({"a": b""})
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    directory = one[start:end] * (limits.ARCHIVE_ENTRIES.most + 1)
    data = (
        one[:start]
        + directory
        + struct.pack("<4s4xHHIIH", b"PK\x05\x06", 1, 1, len(directory), start, 0)
    )
    assert peak_bytes_to_refuse(data, "entries in one archive") < 2 * len(data)


def test_zips_nest_up_to_the_limit_and_no_further():
    data = zipped(FILES)
    for _ in range(limits.ARCHIVE_NESTING.most - 1):
        data = zipped({"inner.zip": data})
    assert_is_the_wall(load(data))
    assert "archives inside one another" in refusal(zipped({"inner.zip": data}))


@given(st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_opens_or_is_refused(damage):
    data = bytearray(zipped(FILES))
    for position, value in damage:
        data[-1 - position % len(data)] = value
    try:
        assert load(bytes(data), name="home.apk").instances
    except HslviewError as error:
        assert str(error).startswith("home.apk: ")
