"""Results kept on disk under a hash of what they were made from.

The cache only ever saves time: a damaged entry is made again, and a folder that cannot be read or
written is passed over. Entries appear by rename, so cooks may share it.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from hslview.formats.errors import HslviewError
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.output import atomic_output

MOST_BYTES = 2 << 30
_SUFFIX = ".texture"
_DIGEST_SIZE = 32


def content_key(*pieces: Buffer) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(len(piece).to_bytes(8, "little"))
        digest.update(piece)
    return digest.hexdigest()


class Cache:
    def __init__(self) -> None:
        from platformdirs import user_cache_path

        chosen = os.environ.get("HSLVIEW_CACHE_DIR")
        self.folder = Path(chosen) if chosen else user_cache_path("hslview", appauthor=False)
        self._grown = False

    def get(self, key: str) -> bytes | None:
        path = self.folder / (key + _SUFFIX)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        data = entry[_DIGEST_SIZE:]
        return data if entry[:_DIGEST_SIZE] == _checksum(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        self._grown = True
        with suppress(HslviewError), atomic_output(self.folder / (key + _SUFFIX)) as file:
            file.write(_checksum(key, data) + data)

    def trim(self, most: int = MOST_BYTES) -> None:
        """Remove the entries that were used longest ago."""
        if not self._grown:
            return
        with suppress(OSError):
            entries = [(path.stat(), path) for path in self.folder.glob("*" + _SUFFIX)]
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                most -= status.st_size
                if most < 0:
                    path.unlink()


def _checksum(key: str, data: bytes) -> bytes:
    return bytes.fromhex(content_key(key.encode(), data))
