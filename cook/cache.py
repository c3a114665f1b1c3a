"""Results kept on disk under a hash of what they were made from, and of the code that made them.

The cache only ever saves time: a damaged entry is made again, and a folder that cannot be read or
written is passed over. Entries appear by rename, so cooks may share it.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import mmh3

from hslview.formats.errors import HslviewError
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.output import atomic_output

MOST_BYTES = 2 << 30
_SUFFIX = ".entry"
_SUFFIXES = (_SUFFIX, ".texture")  # of all that is trimmed; version 0.1 wrote the second
_OUR_PACKAGES = ("hslview.cook", "hslview.formats")
_LIBRARIES = ("numpy", "PIL", "astc_encoder", "texture2ddecoder", "flatbuffers")
_DIGEST_SIZE = 16


def content_key(*pieces: Buffer) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(len(piece).to_bytes(8, "little"))
        digest.update(piece)
    return digest.hexdigest()


@cache
def code_key() -> str:
    """Hash our source, and the installs of the libraries that it computes with."""
    pieces = []
    for folder in (_origin(name).parent for name in _OUR_PACKAGES):
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".fbs"))
        pieces += [path.read_bytes() for path in files]
    # A standalone program has no source files, and is itself new with each version.
    for path in (Path(sys.executable), *map(_origin, _LIBRARIES)):
        with suppress(OSError):
            status = path.stat()
            pieces.append(f"{status.st_size} {status.st_mtime_ns}".encode())
    return content_key(*pieces)


def _origin(package: str) -> Path:
    spec = find_spec(package)
    return Path(spec.origin if spec and spec.origin else sys.executable)


class Cache:
    """The cache folder. Leaving a `with` block trims it."""

    def __init__(self) -> None:
        from platformdirs import user_cache_path

        chosen = os.environ.get("HSLVIEW_CACHE_DIR")
        self.folder = Path(chosen) if chosen else user_cache_path("hslview", appauthor=False)
        self._code = code_key().encode()
        self._grown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.trim()

    def _path(self, key: str) -> Path:
        return self.folder / (content_key(self._code, key.encode()) + _SUFFIX)

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        data = entry[_DIGEST_SIZE:]
        return data if entry[:_DIGEST_SIZE] == _checksum(path, data) else None

    def put(self, key: str, data: bytes) -> None:
        self._grown, path = True, self._path(key)
        with suppress(HslviewError), atomic_output(path, durable=False) as file:
            file.writelines([_checksum(path, data), data])

    def made(self, key: str, make: Callable[[], bytes]) -> bytes:
        """Return the entry under this key, which is made and kept if there is none."""
        if (data := self.get(key)) is None:
            self.put(key, data := make())
        return data

    def trim(self, most: int = MOST_BYTES) -> None:
        """Remove the entries that were used longest ago."""
        if not self._grown:
            return
        with suppress(OSError):
            entries = [
                (each.stat(), each) for each in self.folder.iterdir() if each.suffix in _SUFFIXES
            ]
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                most -= status.st_size
                if most < 0:
                    path.unlink()


def _checksum(path: Path, data: bytes) -> bytes:
    return mmh3.mmh3_x64_128_digest(data, mmh3.mmh3_32_uintdigest(path.name.encode()))
