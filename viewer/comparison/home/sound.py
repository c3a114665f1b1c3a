"""Comparing a home's ambience by what is heard, so that its name and file format are free."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from hslview.formats.codecs.sound import open_stream
from hslview.formats.findings import Finding
from hslview.formats.scene import Scene, Sound
from hslview.formats.support.arrays import Floats
from hslview.viewer.comparison import causes

_SLICE = 0.2  # seconds in one row of a spectrogram
_MOST_SLICES = 3000  # ten minutes
_BAND_EDGES = 60 * 2 ** np.arange(0, 7.1, 0.5)  # Hz: half octaves, up to where codecs cut off
_UNLIKE = 0.3  # of a spectrogram's size; lossy codecs change it by a few hundredths
_DECIBELS = 2.0


def sound_faults(source: Scene, cooked: Scene) -> Iterator[Finding]:
    """Pair the sounds that loop from the start. No other sound plays by itself."""
    heard = cache(_spectrogram)
    left = [sound for sound in cooked.sounds if sound.loop]
    for sound in (each for each in source.sounds if each.loop):
        gains = {other: 1.0 for other in left if other.data == sound.data} or {
            other: gain for other in left if (gain := _gain(heard(sound), heard(other)))
        }
        if not gains:
            yield _lost(sound, cooked)
            continue
        partner = min(gains, key=lambda other: abs(other.volume * gains[other] - sound.volume))
        left.remove(partner)
        volumes = [max(each, 1e-3) for each in (partner.volume * gains[partner], sound.volume)]
        if abs(decibels := 20 * math.log10(volumes[0] / volumes[1])) > _DECIBELS:
            way = "louder" if decibels > 0 else "quieter"
            message = f"{sound.name} is {abs(decibels):.0f} dB {way} in the cook: set its volume."
            yield causes.WRONG_SOUND(message)
    for sound in left:
        if sound.volume > 0:
            yield causes.WRONG_SOUND(f"The cook plays {sound.name}, which the source does not.")


def _lost(sound: Sound, cooked: Scene) -> Finding:
    if any(other.data == sound.data and not other.loop for other in cooked.sounds):
        advice = "set `loop` and `autoStart` on it"
        return causes.LOST_SOUND(f"{sound.name} does not loop from the start: {advice}.")
    return causes.LOST_SOUND(f"The home's sound {sound.name} is not in the cook: add it.")


def _gain(source: Floats, cooked: Floats) -> float:
    """Return how much stronger `cooked` is if it is the same recording, else 0."""
    rows = min(len(source), len(cooked))
    if not rows or max(len(source), len(cooked)) - rows > 1:
        return 0
    source, cooked = source[:rows], cooked[:rows]
    strength, cooked_strength = float(np.linalg.norm(source)), float(np.linalg.norm(cooked))
    if not strength or not cooked_strength:
        return float(strength == cooked_strength)
    source, cooked = source / strength, cooked / cooked_strength
    alike = np.linalg.norm(source - cooked) < _UNLIKE and not _drops_out(source, cooked)
    return cooked_strength / strength if alike else 0


def _drops_out(source: Floats, cooked: Floats) -> bool:
    """Whether the cook is silent for two slices in a row. A codec's delay can empty one."""
    wanted, actual = np.linalg.norm(source, axis=1), np.linalg.norm(cooked, axis=1)
    silent = (wanted > 0.1 * wanted.mean()) & (actual < 0.1 * wanted)
    return bool((silent[1:] & silent[:-1]).any())


def _spectrogram(sound: Sound) -> Floats:
    """Return the amplitude in each slice of time and band, with no rows if it cannot be decoded."""
    import soundfile

    rows: list[Floats] = []
    try:
        with open_stream(sound.data) as file:
            size = max(round(file.samplerate * _SLICE), 1)
            bands = np.searchsorted(_BAND_EDGES, np.fft.rfftfreq(size, 1 / file.samplerate))
            while len(rows) < _MOST_SLICES and len(block := file.read(size, always_2d=True)):
                power = np.abs(np.fft.rfft(np.nan_to_num(block).mean(axis=1), size) / size) ** 2
                rows.append(np.bincount(bands, power, len(_BAND_EDGES) + 1)[:-1] ** 0.5)
    except soundfile.SoundFileError:
        rows = []
    return np.reshape(rows, (-1, len(_BAND_EDGES)))
