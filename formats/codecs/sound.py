"""Handing a sound's bytes to libsndfile."""

import io
from contextlib import suppress


class SoundBytes(io.BytesIO):
    """A seek out of range stays where it is, as in a real file.

    A damaged sound asks for one, and an exception in libsndfile's callback is only ever printed.
    """

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        with suppress(ValueError, OverflowError):
            super().seek(offset, whence)
        return self.tell()
