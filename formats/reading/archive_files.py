"""Finding a home's files by name, however exporters spell it, in an archive or a folder."""

import os
import posixpath
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.messages import file_trouble

AMBIGUOUS_NAME = Code(
    "ambiguous-name",
    Severity.WARNING,
    "Several files fit one name; the message says which is used.",
)
MOVED_FILE = Code(
    "moved-file", Severity.INFO, "A file is not where the home says, and one of its name is used."
)

_LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".git"}


def fold(name: str) -> str:
    """Normalise a name for comparing, so that case and the Unicode form of accents do not count."""
    return unicodedata.normalize("NFC", name).casefold()


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def leads_outside(reference: str, beside: str = "") -> bool:
    """Whether a reference is a URL or an absolute path, or climbs out of its archive."""
    path = reference.replace("\\", "/")
    return bool(re.match(r"/|\w+:", path)) or _joined(path, beside).split("/")[0] == ".."


def _joined(reference: str, beside: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), reference))


def is_litter(part: str) -> bool:
    """Tell whether a file or folder is one that macOS, Windows or Git leaves behind."""
    return part.startswith("._") or part.lower() in _LITTER


def first_match(matches: Sequence[str], reference: str, findings: list[Finding]) -> str:
    """Return the first of the files that a reference fits, and warn if there are several."""
    if len(matches) > 1:
        message = f"{reference} could be {matches[0]} or {matches[1]}; the first is used"
        findings.append(AMBIGUOUS_NAME(message))
    return matches[0]


class Archive:
    """Files by name, with `/` between folders. This base class holds none."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.findings: list[Finding] = []
        self.paths_read: list[Path] = []  # of ordinary files; a zip has none
        self._indices: dict[object, dict[str, list[str]]] = {}

    @cached_property
    def names(self) -> list[str]:
        return []

    def __contains__(self, name: str) -> bool:
        return False

    @property
    def is_android_app(self) -> bool:
        return "AndroidManifest.xml" in self or "classes.dex" in self

    def view(self, name: str) -> Buffer:
        """Return a file's bytes, without a copy where they are stored uncompressed."""
        raise FormatError(f"{name} is missing")

    def read(self, name: str) -> bytes:
        return bytes(self.view(name))

    def head(self, name: str, size: int = 64) -> bytes:
        """The first bytes of a file, or none if it cannot be read."""
        return b""

    def ending(self, *suffixes: str) -> list[str]:
        """The names that end in one of these lower-case suffixes, whatever their own case."""
        return [name for name in self.names if name.lower().endswith(suffixes)]

    def find(self, reference: str, beside: str = "") -> str | None:
        """Find the file that a reference in the entry `beside` means. It never lies outside.

        As written, then percent-decoded; each exactly, then in any case; last by base name.
        """
        decoded = (unquote(reference), unquote(reference, "cp1252"))
        spellings = [text.replace("\\", "/") for text in dict.fromkeys((reference, *decoded))]
        paths = [_joined(text, beside) for text in spellings if not leads_outside(text, beside)]
        for path in paths:
            if path in self:
                return path
        for path in paths:
            if matches := self._matching(path):
                return first_match(matches, reference, self.findings)
        for text in spellings:
            if matches := self._matching(text, base_name):
                self.findings.append(MOVED_FILE(f"{reference} is found as {matches[0]}"))
                return first_match(matches, reference, self.findings)
        return None

    def _spellings(self, name: str) -> Iterable[str]:
        return (name,)

    def _matching(self, path: str, part: Callable[[str], str] = str) -> list[str]:
        """List the files whose name, or this `part` of it, equals the path's once folded."""
        if part not in self._indices:
            index = self._indices[part] = {}
            for name in self.names:
                for key in {fold(part(spelling)) for spelling in self._spellings(name)}:
                    index.setdefault(key, []).append(name)
        return self._indices[part].get(fold(part(path)), [])


class Folder(Archive):
    """Ordinary files below one folder. A link that leads out of it is not followed."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        super().__init__(self.path.name)

    @cached_property
    def names(self) -> list[str]:
        """List the files, shallowest first, up to a limit: the folder can be a whole disk."""
        found = islice(self._walk(), limits.ARCHIVE_ENTRIES.most + 1)
        return [name for name in found if not name.endswith("/")]

    def _walk(self) -> Iterator[str]:
        waiting = deque([""])
        while waiting:
            folder = waiting.popleft()
            with suppress(OSError), os.scandir(self.path / folder) as listing:
                for entry in sorted(listing, key=lambda entry: entry.name):
                    name = folder + entry.name
                    if is_litter(entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(name + "/")
                        yield name + "/"
                    elif entry.is_file(follow_symlinks=False) or name in self:
                        yield name

    def __contains__(self, name: str) -> bool:
        try:
            path = (self.path / name).resolve()
            return path.is_relative_to(self.path) and path.is_file()
        except (OSError, ValueError, RuntimeError):  # too long, holds a zero byte, or a link loop
            return False

    def view(self, name: str) -> Buffer:
        if name not in self:
            return super().view(name)
        try:
            limits.ENTRY_BYTES.check((self.path / name).stat().st_size)
            self.paths_read.append(self.path / name)
            return (self.path / name).read_bytes()
        except OSError as error:
            trouble = file_trouble(error, self.path / name, "check its permissions")
            raise FormatError(f"it cannot be read {trouble}") from error

    def head(self, name: str, size: int = 64) -> bytes:
        with suppress(OSError), (self.path / name).open("rb") as file:
            return file.read(size)
        return b""
