"""Reading and saving port files as people write them."""

import re
from dataclasses import replace

import pytest

from hslview.formats import HslviewError
from hslview.formats.port import SeatChoice, read_port, save_port

COMMENTED = """source = "a.glb"
remove = "rock#2"  # one
spawn = [  # two
  1, 2, 3,  # three
]
sound = 'rain.ogg'  # four

[[seats]]
position = [1, 0.4, 1]  # five
# six
[[seats]]
position = [2, 0.4, 1]

# seven
[cook]
replace = true  # eight
"""


@pytest.mark.parametrize(
    "change",
    [
        {"remove": ("rock#2", "Cube")},
        {"remove": ("Cube",), "sound": None},
        {"spawn": (4, 0, 1.5)},
        {"seats": (SeatChoice((2, 0.4, 1)),)},
        {"seats": ()},
        {"cook": {}},
    ],
)
def test_saving_keeps_every_comment_once_and_in_order(tmp_path, change):
    path = tmp_path / "port.toml"
    path.write_text(COMMENTED)
    port = replace(read_port(path), **change)
    save_port(path, port)
    assert read_port(path) == port
    assert re.findall(r"#( \w+)", path.read_text()) == re.findall(r"#( \w+)", COMMENTED)
    assert "\n#2" not in path.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_saved_as_it_was_written(tmp_path, encoding):
    path = tmp_path / "port.toml.txt"
    text = '# café\r\nsource = "a.glb"\r\n'
    path.write_bytes(text.encode(encoding))
    save_port(path, replace(read_port(path), spawn_yaw=90.0))
    assert path.read_bytes() == f"{text}spawn-yaw = 90\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("sound = False", "line 2 .* true or false, in small letters"),
        ('sound = "C:\\Users\\a.ogg"', "line 2 .* write / for each"),
        ("spawn_yaw = 3", "did you mean spawn-yaw"),
        ("spawn = [1, 5, 0, 0]", "spawn is .* three numbers"),
    ],
)
def test_a_wrong_line_gets_its_remedy(tmp_path, line, said):
    path = tmp_path / "port.toml"
    path.write_text(f'source = "a.glb"\n{line}\n')
    with pytest.raises(HslviewError, match=said):
        read_port(path)
