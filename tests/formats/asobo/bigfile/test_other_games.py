"""Archives with FUEL's container and classes of their own, written here byte by byte."""

import json
import struct

import pytest

from hslview.formats import load
from hslview.formats.asobo.bigfile.names import name_hash
from hslview.formats.errors import FormatError
from hslview.formats.export import extract
from hslview.viewer.cli import main
from tests.formats.asobo.builder import Builder, codes, pack

BODY = b"ZounaZounaZounaZouna!"


def entry(order, kind, number, link_name, body=b"", packed=False):
    link = struct.pack(order + "I", name_hash(link_name)) if link_name else b""
    kept = pack(body) if packed else body
    sizes = len(link) + len(kept), len(link), len(body), len(kept) * packed
    return struct.pack(order + "6I", *sizes, name_hash(kind), number) + link + kept


def archive(version, order):
    """One block, whose bitmap has its body in the pool."""
    block = entry(order, "Mesh_Z", 1, "Remy", BODY, packed=True)
    block += entry(order, "Bitmap_Z", 2, "Fur") + entry(order, "Odd_Z", 3, "Pan", b"odd")
    header = f"{version} - Asobo Studio - Internal Cross Technology".encode().ljust(256, b"\0")
    header += struct.pack(order + "2I24x3I", 1, 1, 3, 2048, len(block))
    header = header.ljust(0x720, b"\0") + struct.pack(order + "2I", 1, 2)
    sectors = header, block, b"", entry(order, "Bitmap_Z", 2, None, b"texels")
    return b"".join(each.ljust(2048, b"\0") for each in sectors)


@pytest.mark.parametrize(
    ("version", "order", "suffix", "game"),
    [
        ("v1.06.63.02", "<", "PC", "Ratatouille"),
        ("v1.06.63.01", ">", "GC", "Ratatouille"),
        ("v1.291.03.06", "<", "PC", "WALL-E"),
        ("v1.634.78.10", ">", "RV", "Toy Story 3"),
        ("v1.381.67.05", ">", "36", "FUEL for Xbox 360"),
    ],
)
def test_objects_are_listed_and_extracted(tmp_path, capsys, version, order, suffix, game):
    (path := tmp_path / f"CT.D{suffix}").write_bytes(archive(version, order))
    names = (f'{name_hash(name)} "{name}"\n' for name in ("Remy", "Fur", "Pan"))
    (tmp_path / f"CT.N{suffix}").write_text("".join(names))
    scene = load(path)
    listed = {"Mesh_Z": ["Remy"], "Bitmap_Z": ["Fur"], f"{name_hash('Odd_Z'):08X}": ["Pan"]}
    assert (scene.details["game"], scene.details["objects"]) == (game, listed)
    assert codes(scene) == ["asobo-not-shown"]
    assert f"classes of {game} ({version}) are not decoded" in scene.findings[0].message
    paths, findings = extract(scene, tmp_path / "out")
    bodies = {each.stem: each.read_bytes() for each in paths if each.suffix == ".bin"}
    assert (bodies, findings) == ({"Remy": BODY, "Fur": b"texels", "Pan": b"odd"}, [])
    assert main(["info", str(path), "--object=Remy", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["body"] == BODY.hex()


def test_one_big_endian_object_from_bff_opens():
    prefix = b"BFF0" + struct.pack("<HBB4H", 10, 0, 0, 1, 6, 63, 1)
    assert load(prefix + entry(">", "Mesh_Z", 1, "Remy", BODY)).details["classes"] == {"Mesh_Z": 1}


def test_another_games_file_is_no_companion(tmp_path):
    (tmp_path / "CT.DPC").write_bytes(archive("v1.06.63.02", "<"))
    with pytest.raises(FormatError, match=r"CT\.DPC is not from FUEL for PC"):
        Builder().load(tmp_path, companions=[tmp_path / "CT.DPC"])
