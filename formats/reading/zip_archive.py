"""Zips and APKs as an Archive, with the entry names of any archiver made regular."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.archive_files import AMBIGUOUS_NAME, Archive, is_litter
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
CUT_OFF = "the zip is cut off or damaged, as after a broken download; download it again"

_LAYOUT_FOLDERS = {"assets", "content", "cache"}  # part of a home, so never taken for a wrapper
# What archivers on Windows write names in, when they do not say.
_CODE_PAGES = ("cp437", "cp850", "cp1252", "cp866", "cp932", "gbk", "cp949")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # a zip entry's flags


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
        if not parts or name.endswith(("/", "\\")) or any(map(is_litter, parts)):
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


def _parts(entry: str) -> list[str]:
    return [part for part in entry.replace("\\", "/").split("/") if part not in ("", ".", "..")]
