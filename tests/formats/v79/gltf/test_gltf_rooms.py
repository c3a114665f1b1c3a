"""A room opens from inside, and a lone model is framed."""

import numpy as np
import pytest

from hslview.formats import load
from tests.formats.homes import Gltf

CUBE = np.float32([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
FACES = np.uint16(
    [[1, 5, 7, 3], [4, 0, 2, 6], [0, 1, 3, 2], [5, 4, 6, 7], [3, 7, 6, 2], [0, 4, 5, 1]]
)
SKY, CHAIR = ((0, 0, 0), (400, 400, 400)), ((1, 0.5, 1), (0.3, 0.5, 0.3))
RING = [((3 * np.sin(a), 1, 3 * np.cos(a)), (0.2, 0.2, 0.2)) for a in np.arange(9) * 0.7 + 0.1]


@pytest.mark.parametrize(
    ("boxes", "entered"),
    [
        ([((0, -0.1, 0), (4, 0.1, 4))], True),  # a floor
        ([((0, 0, 0), (5, 2, 5)), CHAIR], True),  # Blender's cube, scaled into a room
        ([SKY, ((9, 1.5, 0), (4, 1.5, 4))], True),  # a house beside the origin
        (RING, True),  # props around a player
        ([CHAIR], False),
        ([SKY, CHAIR], False),  # a model before a backdrop
        ([((0, 0, 0), (5, 2, 5))], False),
        ([((0, 0, 0), (90, 60, 200)), ((0, 10, 0), (40, 40, 40))], False),  # a car in centimetres
    ],
)
def test_only_a_room_has_a_spawn(boxes, entered):
    gltf = Gltf()
    for middle, half in boxes:
        gltf.place(gltf.primitive(CUBE * half + middle, FACES[:, [0, 1, 2, 0, 2, 3]].ravel()))
    assert (load(gltf.glb()).spawn is not None) == entered


def test_real_rooms_are_entered_and_real_models_are_not(samples):
    rooms = [*samples.glob("rooms/*.glb"), *samples.glob("rooms/*/*.gltf")]
    assert [load(path).spawn.position.tolist() for path in rooms] == [[0, 0, 0]] * 4
    assert [path.name for path in samples.glob("gltf/*/*/*.gl*") if load(path).spawn] == []
