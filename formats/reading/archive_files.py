"""Zips and folders behind one interface, with the habits of archivers and exporters undone."""

import io
import os
import posixpath
import re
import unicodedata
import zipfile
import zlib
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
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer

AMBIGUOUS_NAME = Code(
    "ambiguous-name",
    Severity.WARNING,
    "Several files fit one name; the message says which is used.",
)
MOVED_FILE = Code(
    "moved-file", Severity.INFO, "A file is not where the home says, and one of its name is used."
)

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
CUT_OFF = "the zip is cut off or damaged, as after a broken download; download it again"

_LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".git"}
_LAYOUT_FOLDERS = {"assets", "content", "cache"}  # part of a home, so never taken for a wrapper
# What archivers on Windows write names in, when they do not say.
_CODE_PAGES = ("cp437", "cp850", "cp1252", "cp866", "cp932", "gbk", "cp949")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # a zip entry's flags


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


def _parts(entry: str) -> list[str]:
    return [part for part in entry.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _is_litter(part: str) -> bool:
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


class ZipArchive(Archive):
    """A zip in memory. Stored entries are never copied, and none unpacks past its stated size."""

    def __init__(self, data: Buffer, name: str = "") -> None:
        super().__init__(name)
        self.data = memoryview(data)
        self.entries: dict[str, zipfile.ZipInfo] = {}
        self._unpacked: set[str] = set()
        self._unpacked_bytes = 0
        listed = _zip_directory(self.data)
        limits.ARCHIVE_BYTES.check(sum(info.file_size for info in listed))
        for info in listed:
            self._add(info)
        self.wrapper = _common_folder(list(self.entries))  # the folder around everything, or ""
        self.entries = {name[len(self.wrapper) :]: info for name, info in self.entries.items()}
        self.names = list(self.entries)
        if self.entries and all(info.flag_bits & _ENCRYPTED for info in self.entries.values()):
            raise FormatError(
                "the zip is encrypted; unpack it with its password and open the folder"
            )

    def _add(self, info: zipfile.ZipInfo) -> None:
        name = info.filename
        if not info.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):
                name = name.encode("cp437").decode("utf-8")
        parts = _parts(name)
        if not parts or name.endswith(("/", "\\")) or any(map(_is_litter, parts)):
            return
        name = "/".join(parts)
        first = self.entries.setdefault(name, info)
        if first.CRC != info.CRC:
            self.findings.append(AMBIGUOUS_NAME(f"{name} is in the zip twice; the first is used"))

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def view(self, name: str) -> Buffer:
        if name not in self:
            return super().view(name)
        info = self.entries[name]
        limits.ENTRY_BYTES.check(info.file_size)
        self._check_inflation(name)
        data = self._unpack(info, info.file_size + 1)
        if len(data) != info.file_size or zlib.crc32(data) != info.CRC:
            raise FormatError("its bytes do not match the zip's checksum; download it again")
        return data

    def _check_inflation(self, name: str) -> None:
        if name not in self._unpacked:
            total = self._unpacked_bytes + self.entries[name].file_size
            if total > max(limits.BOMB_BYTES, limits.BOMB_RATIO * len(self.data)):
                cause = f"{len(self.data):,} bytes would unpack to {total:,}, as in a zip bomb"
                raise FormatError(f"{cause}; if you trust it, unpack it and open the folder")
            self._unpacked.add(name)
            self._unpacked_bytes = total

    def head(self, name: str, size: int = 64) -> bytes:
        try:
            return bytes(self._unpack(self.entries[name], size))
        except FormatError:
            return b""

    def _unpack(self, info: zipfile.ZipInfo, most: int) -> Buffer:
        if info.flag_bits & _ENCRYPTED:
            raise FormatError(
                "it is encrypted; unpack the zip with its password and open the folder"
            )
        reader = Reader(self.data, info.header_offset)
        reader.take(sum(reader.unpack("26xHH")))  # the local header, its name and its extra field
        packed = reader.take(info.compress_size)
        if info.compress_type == zipfile.ZIP_STORED:
            return packed[:most]
        if info.compress_type != zipfile.ZIP_DEFLATED:
            raise FormatError(
                f"it is packed with zip method {info.compress_type}, not Deflate; "
                "unpack the zip and open the folder"
            )
        try:
            # zlib copies the input that it leaves, so a peek is given no more than it can need.
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed[: 2 * most + 4096], most)
        except zlib.error as error:
            raise FormatError("its packed bytes are damaged; download it again") from error

    def _spellings(self, name: str) -> Iterator[str]:
        yield name
        info = self.entries[name]
        if name.isascii() or info.flag_bits & _UTF8_NAME:
            return
        for code_page in _CODE_PAGES:
            with suppress(UnicodeError):
                # From the stored bytes, since half of a Japanese character can be a backslash.
                parts = _parts(info.orig_filename.encode("cp437").decode(code_page))
                yield "/".join(parts[self.wrapper.count("/") :])


class _BufferFile(io.RawIOBase):
    """Lets `zipfile` read from a buffer, and counts entries before it makes an object of each."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self._data))[whence]
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        chunk = bytes(self._data[self._position :][: size if size >= 0 else None])
        self._position += len(chunk)
        limits.ARCHIVE_ENTRIES.check(chunk.count(b"PK\x01\x02"))
        return chunk


def _zip_directory(data: memoryview) -> list[zipfile.ZipInfo]:
    try:
        directory = zipfile.ZipFile(_BufferFile(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise FormatError(CUT_OFF) from error
    # A cut-off APK can end with the directory of a zip stored inside it. `zipfile` takes that
    # for the real one, although it is not where its own end record says.
    tail = bytes(data[-(1 << 16) - 22 :])
    stated = int.from_bytes(tail.rpartition(b"PK\x05\x06")[2][12:16], "little")
    if stated not in (directory.start_dir, 0xFFFFFFFF):
        raise FormatError(CUT_OFF)
    return directory.infolist()


def _common_folder(names: list[str]) -> str:
    wrapper = ""
    for folder in min(names, default="").split("/")[:-1]:
        # In sorted order, what the first and the last name share is shared by all.
        if folder in _LAYOUT_FOLDERS or not max(names).startswith(f"{wrapper}{folder}/"):
            break
        wrapper += folder + "/"
    return wrapper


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
                    if _is_litter(entry.name):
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
            raise FormatError(f"it cannot be read ({error.strerror})") from error

    def head(self, name: str, size: int = 64) -> bytes:
        with suppress(OSError), (self.path / name).open("rb") as file:
            return file.read(size)
        return b""
