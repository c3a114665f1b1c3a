"""Handing a sound's bytes to libsndfile."""

import io
from contextlib import suppress


class SoundBytes(io.BytesIO):
    """An in-memory sound file that ignores a seek out of range, as a real file does.

    A damaged sound asks for one, and an exception in libsndfile's callback is only ever printed.
    """

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        with suppress(ValueError, OverflowError):
            super().seek(offset, whence)
        return self.tell()
