"""A sound as a source for pyglet, which has no decoder for Ogg of its own."""

import soundfile
from pyglet import media
from pyglet.media.codecs import AudioData, AudioFormat

from hslview.formats.codecs.sound import open_stream
from hslview.formats.errors import FormatError
from hslview.formats.scene import Sound

_SAMPLE_RATES = range(1000, 200_001)


class Loop(media.StreamingSource):
    """A sound repeated without a gap, decoded a little at a time on the driver's thread."""

    def __init__(self, sound: Sound) -> None:
        try:
            self._file = open_stream(sound.data)
        except soundfile.SoundFileError as error:
            raise FormatError(f"{sound.name} cannot be decoded, so it stays silent") from error
        if self._file.samplerate not in _SAMPLE_RATES:
            raise FormatError(f"{sound.name} has an impossible sample rate, so it stays silent")
        self._channels = min(self._file.channels, 2)
        self.audio_format = AudioFormat(self._channels, 16, self._file.samplerate)  # type: ignore[assignment]

    def get_audio_data(self, num_bytes: int, compensation_time: float = 0) -> AudioData | None:
        count = max(int(num_bytes) // (2 * self._channels), 1)
        try:
            frames = self._file.read(count, "int16", always_2d=True)
            if not len(frames):
                self._file.seek(0)
                frames = self._file.read(count, "int16", always_2d=True)
        except soundfile.SoundFileError:  # damaged part-way: it ends there
            return None
        data = frames[:, : self._channels].tobytes()
        return AudioData(data, len(data)) if data else None
