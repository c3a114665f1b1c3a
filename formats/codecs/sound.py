"""Handing a sound's bytes to libsndfile."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import soundfile


class SoundBytes(io.BytesIO):
    """An in-memory sound file that ignores a seek out of range, as a real file does.

    A damaged sound asks for one, and an exception in libsndfile's callback is only ever printed.
    """

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        with suppress(ValueError, OverflowError):
            super().seek(offset, whence)
        return self.tell()


def open_stream(data: bytes) -> "soundfile.SoundFile":
    """Open a sound to be read block by block. Raises soundfile.SoundFileError."""
    import soundfile

    file = soundfile.SoundFile(SoundBytes(data))
    # Or soundfile seeks after each read, and an MP3 then loses the start of the next block.
    file.seekable = lambda: False
    return file
