import csv
import json

import numpy as np
import pytest

from hslview.formats.asobo.bigfile.container import open_big_file
from hslview.formats.asobo.bigfile.names import Names, name_hash
from hslview.formats.asobo.bigfile.objects import encode
from hslview.formats.asobo.classes import CLASS_NAMES, CLASSES, shared
from hslview.formats.errors import FormatError
from tests.formats.asobo.builder import fill, stored


def reread(kind, link_header, body, packed=False):
    (found,) = open_big_file(stored(kind, "it", link_header, body, packed), "it").objects.values()
    return found


def random_object(kind, long_header=False):
    form, rng = CLASSES[kind], np.random.default_rng(3)
    header = fill(shared.long_form(form.header) if long_header else form.header, rng=rng)
    return header, fill(form.body, None, header, rng)


def test_real_paths_hash_to_their_ids(samples):
    rows = list(csv.DictReader((samples / "asobo/fuel-names.csv").read_text().splitlines()))
    assert len(rows) > 30
    assert [f"{name_hash(row['path']):08X}" for row in rows] == [row["id_hex"] for row in rows]


def test_every_class_in_the_game_is_declared(samples):
    rows = csv.DictReader((samples / "asobo/fuel-inventory.csv").read_text().splitlines())
    assert {row["class"] for row in rows} <= set(CLASSES)


def test_known_hashes():
    assert name_hash("123456789") == 0xF014556B
    assert name_hash("local_LOOKAT") == 0xC153972E
    assert CLASS_NAMES[0x52B12EB5] == "Mesh_Z"


def test_name_files_are_signed_or_unsigned_with_either_line_end():
    names = Names()
    names.add_file(b'-1051486418 "LOCAL_LOOKAT"\r\nnonsense\n4294967295 "caf\xe9"\n')
    assert names == {0xC153972E: "LOCAL_LOOKAT", 0xFFFFFFFF: "café"}


@pytest.mark.parametrize("long_header", [False, True])
@pytest.mark.parametrize("kind", CLASSES)
def test_each_class_is_written_read_back_and_printed(kind, long_header):
    header, body = random_object(kind, long_header)
    written = encode(CLASSES[kind], header, body)
    found = reread(kind, *written, packed=long_header)
    assert encode(CLASSES[kind], *found.decode()) == written
    printed = json.loads(json.dumps(found.to_json(Names())))
    assert list(printed["header"]) == list(header)
    assert list(printed["body"]) == list(body)
    assert not set(header) & set(body)


@pytest.mark.parametrize("kind", sorted(set(CLASSES) - {"Bitmap_Z", "Sound_Z"}))
def test_a_body_must_be_used_up_exactly(kind):
    link_header, body = encode(CLASSES[kind], *random_object(kind))
    for wrong in (body + b"\0", body[:-1]):
        with pytest.raises(FormatError):
            reread(kind, link_header, wrong).decode()


@pytest.mark.parametrize(
    ("kind", "field", "size"),
    [
        ("Surface_Z", "patches", 176),
        ("SplineGraph_Z", "segments", 240),
        ("Skel_Z", "bones", 248),
        ("Mesh_Z", "quads", 60),
        ("Mesh_Z", "collision_tree", 32),
        ("Animation_Z", "material_tracks", 28),
        ("Animation_Z", "visibility_tracks", 12),
        ("WorldRef_Z", "boxes", 64),
    ],
)
def test_items_have_their_known_sizes(kind, field, size):
    assert CLASSES[kind].body.fields[field].item.dtype.itemsize == size


def test_json_has_short_numbers_named_ids_and_no_nan(file):
    file.add("Camera_Z", "it", field_of_view=0.1, zero=float("nan"), target="LOCAL_LOOKAT")
    (camera,) = open_big_file(file.to_bytes(), "").objects.values()
    printed = camera.to_json(Names({0xC153972E: "LOCAL_LOOKAT"}))["body"]
    assert printed == {"field_of_view": 0.1, "zero": None, "target": "C153972E LOCAL_LOOKAT"}
