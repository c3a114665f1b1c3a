"""A glTF file's JSON, and the bytes that it refers to."""

import base64
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

from hslview.formats.codecs.geometry import decode_meshopt
from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.archive import GLB_MAGIC, naming
from hslview.formats.reading.archive_files import Archive, leads_outside
from hslview.formats.reading.binary import Reader
from hslview.formats.reading.json_fields import Fields, parse_json
from hslview.formats.support.arrays import Buffer
from hslview.formats.v79.gltf.coverage import can_open_with

K = TypeVar("K")
V = TypeVar("V")


class MissingFileError(FormatError):
    """A URI that leads to nothing inside the home."""


class GltfDocument:
    """A parsed glTF or GLB file, which fetches its buffers and images when asked."""

    def __init__(self, data: Buffer, files: Archive, entry: str) -> None:
        self.files = files
        self.entry = entry  # what URIs are relative to
        self._chunk: memoryview | None = None
        if data[:4] == GLB_MAGIC:
            data, self._chunk = _split_glb(data)
        self.root = Fields(parse_json(data), "glTF")
        self.root.path = ""
        self._buffers: dict[int, memoryview | FormatError] = {}
        self._unpacked: dict[int, memoryview | FormatError] = {}
        self._unpacked_bytes = 0
        self._read: dict[str, Buffer | FormatError] = {}
        self._check_support()

    def _check_support(self) -> None:
        version = str(self.root.child("asset").raw.get("version", "2"))
        if not version.startswith("2"):
            raise FormatError(f"it is glTF {version[:12]}, and only glTF 2 is read")
        for name in self.root.array("extensionsRequired"):
            if not can_open_with(str(name)):
                raise FormatError(
                    f"it needs the extension {str(name)[:60]}, which is not supported"
                )

    def fetch(self, uri: str) -> Buffer:
        if uri[:5].lower() == "data:":
            return _decode_data_uri(uri)
        name = self.files.find(uri, self.entry)
        if name is None:
            outside = leads_outside(unquote(uri), self.entry)
            cause = "lies outside the home's folder, so it is not read" if outside else "is missing"
            raise MissingFileError(f"{uri[:200]} {cause}")
        with naming(name):
            return self.file(name)

    def file(self, name: str) -> Buffer:
        return _once(self._read, name, self.files.view)

    def buffer_view(self, index: int) -> tuple[memoryview, int]:
        """Return a buffer view's bytes, and its stride or 0."""
        view = self.root.item("bufferViews", index)
        packed = "extensions" in view and _meshopt(view).raw
        data = _once(self._unpacked, index, self._unpack) if packed else self._slice(view)
        return data, view.whole("byteStride", 0)

    def _unpack(self, index: int) -> memoryview:
        stream = _meshopt(self.root.item("bufferViews", index))
        count, stride = stream.whole("count"), stream.whole("byteStride")
        limits.ENTRY_BYTES.check(self._unpacked_bytes + count * max(stride, 1))
        self._unpacked_bytes += count * stride
        mode, filter = stream.keyword("mode").upper(), stream.keyword("filter", "none").upper()
        return decode_meshopt(self._slice(stream), count, stride, mode, filter)

    def _slice(self, view: Fields) -> memoryview:
        buffer = _once(self._buffers, view.whole("buffer"), self._open_buffer)
        start, size = view.whole("byteOffset", 0), view.whole("byteLength")
        if start + size > len(buffer):
            raise FormatError(f"{view.path} runs past the {len(buffer):,} bytes of its buffer")
        return buffer[start : start + size]

    def _open_buffer(self, index: int) -> memoryview:
        buffer = self.root.item("buffers", index)
        if "uri" in buffer:
            return memoryview(self.fetch(buffer.text("uri")))
        if self._chunk is None:
            raise buffer.error("uri", "is missing")
        return self._chunk


def _meshopt(view: Fields) -> Fields:
    extensions = view.child("extensions")
    newer = extensions.child("KHR_meshopt_compression")
    return newer if newer.raw else extensions.child("EXT_meshopt_compression")


def _once(outcomes: dict[K, V | FormatError], key: K, read: Callable[[K], V]) -> V:
    """Cache `read(key)`, even its failure: thousands of accessors can ask for one buffer."""
    if key not in outcomes:
        try:
            outcomes[key] = read(key)
        except FormatError as error:
            outcomes[key] = error
    if isinstance(outcome := outcomes[key], FormatError):
        raise outcome.with_traceback(None)
    return outcome


def _split_glb(data: Buffer) -> tuple[memoryview, memoryview | None]:
    reader = Reader(data)
    version, size = reader.unpack("4xII")
    if version != 2:
        raise FormatError(f"it is glTF {version}, and only glTF 2 is read")
    if size > len(data):
        raise FormatError(f"it is cut off after {len(data):,} of its {size:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    while min(size, len(data)) - reader.offset >= 8 and len(chunks) < 2:
        length, kind = reader.unpack("I4s")
        if kind in chunks:
            break
        chunks[kind] = reader.take(length)
    if b"JSON" not in chunks:
        raise FormatError("it has no JSON chunk")
    return chunks[b"JSON"], chunks.get(b"BIN\0")


def _decode_data_uri(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise FormatError("a data URI is not valid base64") from error
