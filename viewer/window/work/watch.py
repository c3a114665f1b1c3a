"""Noticing that a home has been exported again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

_MOST_FILES = 2000
# A lone file of these kinds keeps its buffers and textures in files beside it.
_HAS_SIDECARS = (".gltf", ".opa")
_SIDECARS = (".bin", ".png", ".jpg", ".jpeg", ".ktx", ".ktx2", ".webp", ".opa", ".txt")


class Watch:
    """Polls the times and sizes of a home's files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._loaded = self._last_seen = self._stamps()

    def follow(self, paths: Sequence[Path]) -> None:
        """Watch other files, as a port file may name. A change to one that stays still counts."""
        self._paths = paths
        self._last_seen = self._stamps()
        self._loaded = {path: self._loaded.get(path, now) for path, now in self._last_seen.items()}

    def changed(self) -> bool:
        """Return True once for each change, when two polls agree that the writer has finished."""
        stamps = self._stamps()
        settled, self._last_seen = stamps == self._last_seen, stamps
        if not settled or stamps == self._loaded:
            return False
        self._loaded = stamps
        return True

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for path in self._paths:
            with suppress(OSError):  # an exporter may remove a file before it writes it
                for file in _files_of(path):
                    status = file.stat()
                    stamps[file] = status.st_mtime_ns, status.st_size
        return stamps


def _files_of(path: Path) -> Iterator[Path]:
    yield path
    if path.is_dir():
        yield from islice(path.rglob("*"), _MOST_FILES)
    elif path.suffix.lower() in _HAS_SIDECARS:
        nearby = islice(path.parent.rglob("*"), _MOST_FILES)
        yield from (each for each in nearby if each.suffix.lower() in _SIDECARS)
