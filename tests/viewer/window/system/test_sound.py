import io

import numpy as np
import pyglet
import pytest
import soundfile

from hslview.formats.errors import FormatError
from hslview.formats.scene import Sound

pyglet.options.shadow_window = False
pyglet.options.audio = ("silent",)

from hslview.viewer.window.system.sound import Ambience  # noqa: E402  # noqa: E402
from hslview.viewer.window.system.sound_loop import Loop  # noqa: E402  # noqa: E402


def sound_of(frames, kind="WAV", **fields):
    file = io.BytesIO()
    soundfile.write(file, frames, 8000, format=kind)
    return Sound(name="hum", data=file.getvalue(), **fields)


def test_a_loop_comes_round_without_a_gap_and_keeps_two_channels_of_six():
    frames = np.arange(600, dtype=np.int16).reshape(100, 6)
    loop, heard = Loop(sound_of(frames)), b""
    while len(heard) < 3 * 400:
        heard += loop.get_audio_data(128).data
    assert heard == frames[:, :2].tobytes() * 3


def test_an_mp3_is_heard_as_when_it_is_read_whole_and_comes_round():
    sound = sound_of(0.3 * np.sin(np.arange(20_000) / 5), "MP3")
    whole, loop, heard = soundfile.read(io.BytesIO(sound.data), dtype="int16")[0], Loop(sound), b""
    while len(heard) < 4 * len(whole):
        heard += loop.get_audio_data(2000).data
    assert np.abs(np.frombuffer(heard, np.int16) - np.tile(whole, 2)).max() <= 1


def test_ambience_follows_pause_and_mute_at_the_homes_volume():
    ambience, sounds = Ambience(), [sound_of(np.zeros(8000), "OGG", volume=0.5)]
    ambience.follow(sounds, playing=False)
    assert ambience.players == []
    ambience.follow(sounds, playing=True)
    (player,) = ambience.players
    assert (player.playing, player.volume) == (True, 0.5)
    ambience.follow(sounds, playing=False)
    assert not player.playing
    ambience.follow([], playing=True)
    assert ambience.players == []


def test_a_damaged_sound_is_reported_once():
    ambience, sounds = Ambience(), [Sound(name="hum", data=b"OggS" + bytes(99))]
    with pytest.raises(FormatError, match="hum cannot be decoded"):
        ambience.follow(sounds, playing=True)
    ambience.follow(sounds, playing=True)
    assert ambience.players == []
