"""The probe home: a ring of labelled exhibits, one for each thing that only a headset can prove.

Each exhibit stands twice: on the left with our shader, on the right with the donor's. The signs and
the room have the donor's too, and lie in world space, so they can be read whatever else fails.
"""

import io
import wave
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hslview.assets.demo.exhibits import EXHIBITS, Stand, picture
from hslview.assets.demo.shapes import TAU, rgb
from hslview.formats.animation import Clip
from hslview.formats.codecs import images
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Mesh, Place, Scene, Sound
from hslview.formats.support.arrays import Floats

_RADIUS = 5.5  # metres from the spawn to the exhibits
_SIGN_TEXELS = 576, 240
_SEAT_HEIGHT = 0.45


def probe() -> Scene:
    scene = Scene(format="probe", name="demo-probe", needs_porting=True, spawn=Place(name="Spawn"))
    scene.clips.append(Clip(name="exhibits"))
    scene.instances += _room()
    count = len(EXHIBITS) + len(_FIXTURES)
    stands = [Stand.in_ring(scene, -TAU * number / count, _RADIUS) for number in range(count)]
    stripes = Material(texture=picture("stripes", [["59626e", "444b55"] * 4]))
    for number, (stand, each) in enumerate(zip(stands, EXHIBITS, strict=False), 1):
        board = stand.moved(0, 1.3, -0.15).sheet(1.9, 1)
        scene.instances.append(_thing(f"board {number}", board, stripes))
        scene.instances.append(_sign(stand, f"{number}  {each.title}", each.caption, pair=True))
        for side, x in (("ours", -0.47), ("donor", 0.47)):
            shown = each.build(stand.moved(x, 1.3, 0), side == "ours")
            scene.instances.append(replace(shown, name=f"{side} {each.title}", solid=False))
    for number, (title, caption, add) in enumerate(_FIXTURES, len(EXHIBITS) + 1):
        scene.instances.append(_sign(stands[number - 1], f"{number}  {title}", caption))
        add(stands[number - 1])
    return scene


def _thing(name: str, mesh: Mesh, material: Material, *, solid: bool = False) -> Instance:
    return Instance(name=name, mesh=mesh, material=material, solid=solid)


def _box(low: Floats, high: Floats, colour: str) -> tuple[Mesh, Material]:
    """Make a box between two corners, darker below so that its shape shows without light."""
    bits = np.array(list(np.ndindex(2, 2, 2)))
    faces = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4]])
    faces = np.vstack([faces, [1, 5, 7, 3]])
    shade = np.ones((8, 4), np.float32)
    shade[:, :3] = 0.3 + 0.5 * bits[:, 1:2] + 0.2 * bits[:, :1]
    mesh = Mesh(
        positions=np.where(bits, high, low).astype(np.float32),
        triangles=faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.uint32),
        colours=shade,
    )
    return mesh, Material(colour=np.append(rgb(colour), 1))


def _room() -> list[Instance]:
    sky, blue = _box(np.array([-30, -1, -30]), np.array([30, 30, 30]), "7f9cc0")
    sky.triangles = sky.triangles[:, ::-1].copy()  # it is seen from inside
    corners = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]], np.float32) * (_RADIUS + 1.5)
    floor = Mesh(
        positions=np.insert(corners, 1, 0, axis=1),
        triangles=np.array([[0, 1, 2], [0, 2, 3]], np.uint32),
        uv=corners / 2,
    )
    tiles = picture("tiles", [["8a8578", "77736a"], ["77736a", "8a8578"]])
    room = [_thing("sky", sky, blue), _thing("floor", floor, Material(texture=tiles), solid=True)]
    for ends in np.stack([floor.positions, np.roll(floor.positions, 1, axis=0)], axis=1):
        low, high = ends.min(axis=0) - (0.2, 0, 0.2), ends.max(axis=0) + np.array([0.2, 3, 0.2])
        room.append(_thing("fence", *_box(low, high, "6b7a8f"), solid=True))
    return room


def _sign(stand: Stand, title: str, caption: str, *, pair: bool = False) -> Instance:
    width, height = _SIGN_TEXELS
    board = Image.new("RGBA", _SIGN_TEXELS, "#14181f")
    draw = ImageDraw.Draw(board)
    draw.text((width / 2, 38), title, "#ffd166", ImageFont.load_default(50), "mm")
    font = ImageFont.load_default(34)
    draw.multiline_text((width / 2, 126), caption, "white", font, "mm", align="center")
    for words, x in (("ours", width / 4), ("donor's", 3 * width / 4)) if pair else ():
        draw.text((x, height - 26), words, "#8ecae6", font, "mm")
    texture = images.from_pixels(f"sign {title}", np.array(board))
    mesh = stand.moved(0, 2.2, -0.15).sheet(1.9, 1.9 * height / width)
    return _thing(f"sign {title}", mesh, Material(texture=texture))


def _add_box(stand: Stand, name: str, low: Floats, high: Floats, colour: str) -> None:
    mesh, material = _box(low, high, colour)
    mesh.positions = stand.placed(mesh.positions)
    stand.scene.instances.append(_thing(name, mesh, material, solid=True))


def _add_wall(stand: Stand) -> None:
    _add_box(stand, "wall", np.array([-0.9, 0, -0.3]), np.array([0.9, 1.75, 0]), "c8553d")


def _add_seat(stand: Stand) -> None:
    stool = stand.moved(0, 0, 0.6)
    top = np.array([0, _SEAT_HEIGHT, 0])
    _add_box(stool, "stool", np.array([-0.3, 0, -0.3]), top + np.array([0.3, 0, 0.3]), "52b788")
    stand.scene.seats.append(Place(name="Seat", position=stool.placed(top), yaw=stand.yaw + np.pi))


def _add_chime(stand: Stand) -> None:
    rate = 22_050
    time = np.arange(3 * rate) / rate
    samples = 6000 * np.sin(TAU * 660 * time) * np.exp(-4 * time) * np.minimum(200 * time, 1)
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    stand.scene.sounds.append(Sound(name="chime.wav", data=data.getvalue()))


_FIXTURES: list[tuple[str, str, Callable[[Stand], None]]] = [
    ("Wall", "You cannot walk or teleport\nthrough the red wall", _add_wall),
    ("Seat", "You can sit on the green stool,\nand then face the middle", _add_seat),
    ("Sound", "A soft chime sounds\nevery three seconds", _add_chime),
]
