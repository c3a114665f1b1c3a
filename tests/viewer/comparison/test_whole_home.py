"""What a home has besides its meshes: places, sound, fog and clip planes."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile

from hslview.formats import Severity
from hslview.formats.scene import Fog, Node, Place, Sound
from hslview.viewer import compare
from hslview.viewer.comparison.home.places import seat_faults
from hslview.viewer.comparison.home.sound import sound_faults
from tests.viewer.comparison.garden import furnished, hum
from tests.viewer.scenes import preview_cook


@cache
def cook():
    return preview_cook(furnished("rainbow"))


def errors(source, cooked):
    found = compare(source, cooked).findings
    return {(f.code, f.mesh): f.message for f in found if f.severity is Severity.ERROR}


def test_each_loss_is_named():
    fog = Fog(colour=np.ones(4), start=0, density=0.1)
    spawn = Place(position=np.array([35.0, 0, 0]), yaw=np.pi / 2)
    spoiled = replace(cook(), spawn=spawn, seats=[], sounds=[], far_plane=3, near_plane=1, fog=fog)
    found = errors(furnished("rainbow"), spoiled)
    of_the_home = ("wrong-spawn", "lost-seat", "lost-sound", "wrong-fog", "cut-off")
    assert set(found) == {
        *((code, None) for code in of_the_home),
        ("cut-off", "floor"),
        ("cut-off", "rainbow"),
    }
    assert "35.00 m away" in found["wrong-spawn", None]
    assert "facing 90°" in found["wrong-spawn", None]


def test_a_far_plane_must_reach_from_all_over_the_floor():
    assert set(errors(furnished("rainbow"), replace(cook(), far_plane=14))) == {
        ("cut-off", "floor")
    }


def test_the_player_needs_a_collider_underfoot():
    aside = np.eye(4)
    aside[0, 3] = 20
    colliders = [replace(each, matrix=aside @ each.matrix) for each in cook().colliders]
    found = errors(furnished("rainbow"), replace(cook(), colliders=colliders))
    assert set(found) == {("lost-floor", None)}


def test_the_player_must_not_start_inside_a_collider():
    lifted = np.eye(4)
    lifted[1, 3] = 1
    colliders = [replace(each, matrix=lifted @ each.matrix) for each in cook().colliders]
    found = errors(furnished("rainbow"), replace(cook(), colliders=colliders))
    assert set(found) == {("wrong-spawn", None)}


def test_a_spawn_may_be_lifted_onto_the_floor_but_not_into_the_air():
    source = furnished("rainbow")
    source.nodes.append(Node(translation=np.array([0, 0.3, 0])))
    source.instances[0].node = len(source.nodes) - 1
    raised = preview_cook(source)
    assert raised.spawn.position[1] == pytest.approx(0.3, abs=0.01)
    assert errors(source, raised) == {}
    afloat = replace(cook(), spawn=raised.spawn)
    assert set(errors(furnished("rainbow"), afloat)) == {("wrong-spawn", None)}


SEATS = [Place(name="sofa", position=np.array([x, 0.45, 0])) for x in (1, 1.6)]


@pytest.mark.parametrize(
    ("seats", "codes"),
    [
        ([replace(each, name="") for each in SEATS[::-1]], []),
        (SEATS[1:], ["lost-seat"]),
        ([SEATS[0], replace(SEATS[1], yaw=np.pi)], ["wrong-seat"]),
        ([SEATS[0], SEATS[0]], ["wrong-seat"]),
        ([*SEATS, Place()], ["extra-seat"]),
    ],
)
def test_seats_are_paired_by_place(seats, codes):
    found = seat_faults(replace(cook(), seats=SEATS), replace(cook(), seats=seats))
    assert [each.code for each in found] == codes


@pytest.mark.parametrize(
    ("sounds", "codes"),
    [
        ([replace(hum(format="OGG"), name="other")], []),
        ([replace(hum(), loop=False)], ["lost-sound"]),
        ([replace(hum(), volume=0.2)], ["wrong-sound"]),
        ([hum(880)], ["lost-sound", "wrong-sound"]),
        ([Sound(name="hum", data=b"OggS")], ["lost-sound", "wrong-sound"]),
        ([hum(), hum()], ["wrong-sound"]),
    ],
)
def test_sounds_are_paired_by_what_is_heard(sounds, codes):
    found = sound_faults(replace(cook(), sounds=[hum()]), replace(cook(), sounds=sounds))
    assert [each.code for each in found] == codes


def test_a_tune_may_become_an_mp3_but_not_drop_out(capfd):
    def playing(samples, format="WAV"):
        soundfile.write(file := io.BytesIO(), samples, 22050, format=format)
        return replace(cook(), sounds=[Sound(name="tune", data=file.getvalue())])

    times = np.arange(8 * 22050) / 22050
    tune = 0.3 * np.sin(2 * np.pi * times * 220 * 2 ** (times * 3 // 1 % 7 / 7))
    assert not list(sound_faults(playing(tune), playing(tune, "MP3")))
    assert capfd.readouterr().err == ""
    assert list(sound_faults(playing(tune), playing(tune * (np.abs(times - 2.2) > 0.25))))
