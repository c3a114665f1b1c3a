"""AndroidManifest.xml in Android's binary form: chunks of u16 type, u16 header size, u32 size."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeAlias

from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.reading.limits import Limit
from hslview.formats.support.arrays import Buffer

Attribute: TypeAlias = str | int | bool

PACKAGE_TYPE = "com.meta.shell.env.hsr_package_type"
COMPATIBLE_PACKAGES = "com.meta.shell.env.compatible_packages"

_FILE, _STRINGS, _RESOURCE_MAP = 0x0003, 0x0001, 0x0180
_NAMESPACE_START, _NAMESPACE_END, _ELEMENT_START, _ELEMENT_END = range(0x0100, 0x0104)
_STRING, _INTEGER, _BOOLEAN = 0x03, 0x10, 0x12
_UTF8 = 0x100
_NONE = 0xFFFFFFFF
_PREFIX, _NAMESPACE = "android", "http://schemas.android.com/apk/res/android"
_SDK = 34
_LONGEST_LABEL = 200
_MANIFEST_BYTES = Limit("bytes in an Android manifest", 1 << 20)
_TEXT = Limit("characters in an Android manifest", 1 << 22)
# Android knows its own attributes by these ids, and needs them in rising order.
_IDS = {
    "label": 0x01010001,
    "name": 0x01010003,
    "hasCode": 0x0101000C,
    "value": 0x01010024,
    "minSdkVersion": 0x0101020C,
    "versionCode": 0x0101021B,
    "versionName": 0x0101021C,
    "targetSdkVersion": 0x01010270,
    "allowBackup": 0x01010280,
}


@dataclass
class Element:
    name: str
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)

    def named(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name]


def for_home(package: str, label: str, version_code: int) -> Element:
    settings = {PACKAGE_TYPE: "combined", COMPATIBLE_PACKAGES: "None"}
    shown = "".join(filter(str.isprintable, label))[:_LONGEST_LABEL]
    application = Element(
        "application",
        {"label": shown or package, "hasCode": False, "allowBackup": False},
        [Element("meta-data", {"name": name, "value": value}) for name, value in settings.items()],
    )
    return Element(
        "manifest",
        {"versionCode": version_code, "versionName": str(version_code), "package": package},
        [Element("uses-sdk", {"minSdkVersion": _SDK, "targetSdkVersion": _SDK}), application],
    )


def meta_data(manifest: Element) -> dict[Attribute | None, Attribute | None]:
    return {
        entry.attributes.get("name"): entry.attributes.get("value")
        for application in manifest.named("application")
        for entry in application.named("meta-data")
    }


def write(root: Element) -> bytes:
    pool = _StringPool()
    namespace = struct.pack("<2I", pool.index(_PREFIX), pool.index(_NAMESPACE))
    nodes = [
        _node(_NAMESPACE_START, namespace),
        *_element_nodes(root, pool),
        _node(_NAMESPACE_END, namespace),
    ]
    resource_map = _chunk(_RESOURCE_MAP, b"", struct.pack(f"<{len(_IDS)}I", *_IDS.values()))
    return _chunk(_FILE, b"", b"".join([pool.chunk(), resource_map, *nodes]))


class _StringPool:
    """The manifest's string table. Attribute names come first, in the resource map's order."""

    def __init__(self) -> None:
        self._strings = list(_IDS)

    def index(self, text: str) -> int:
        if text not in self._strings:
            self._strings.append(text)
        return self._strings.index(text)

    def chunk(self) -> bytes:
        encoded = [text.encode("utf-16-le") for text in self._strings]
        records = [struct.pack("<H", len(units) // 2) + units + b"\0\0" for units in encoded]
        offsets = struct.pack(f"<{len(records)}I", 0, *accumulate(map(len, records[:-1])))
        text = b"".join(records)
        header = struct.pack("<5I", len(records), 0, 0, 28 + len(offsets), 0)
        return _chunk(_STRINGS, header, offsets + text + bytes(-len(text) % 4))


def _chunk(kind: int, header: bytes, body: bytes) -> bytes:
    return struct.pack("<2HI", kind, 8 + len(header), 8 + len(header) + len(body)) + header + body


def _node(kind: int, body: bytes) -> bytes:
    return _chunk(kind, struct.pack("<2I", 1, _NONE), body)  # a line number, and no comment


def _element_nodes(element: Element, pool: _StringPool) -> Iterator[bytes]:
    tag = struct.pack("<2I", _NONE, pool.index(element.name))
    names = sorted(element.attributes, key=lambda name: _IDS.get(name, _NONE))
    attributes = b"".join(_attribute(name, element.attributes[name], pool) for name in names)
    yield _node(_ELEMENT_START, tag + struct.pack("<3H6x", 20, 20, len(names)) + attributes)
    for child in element.children:
        yield from _element_nodes(child, pool)
    yield _node(_ELEMENT_END, tag)


def _attribute(name: str, value: Attribute, pool: _StringPool) -> bytes:
    if isinstance(value, str):
        raw, kind, data = pool.index(value), _STRING, pool.index(value)
    elif isinstance(value, bool):
        raw, kind, data = _NONE, _BOOLEAN, _NONE if value else 0
    else:
        raw, kind, data = _NONE, _INTEGER, value
    namespace = pool.index(_NAMESPACE) if name in _IDS else _NONE
    return struct.pack("<3IHxBI", namespace, pool.index(name), raw, 8, kind, data)


def read(data: Buffer) -> Element:
    _MANIFEST_BYTES.check(len(data))
    reader = Reader(data)
    kind, header_size, _ = reader.unpack("2HI")
    if (kind, header_size) != (_FILE, 8):
        raise FormatError("it is not Android's binary XML")
    strings: dict[int, str] = {}
    open_elements = [Element("")]
    while reader.remaining:
        kind, header_size, size = reader.unpack("2HI")
        chunk = Reader(reader.take(size - 8))
        if kind == _STRINGS and not strings:
            strings = _read_strings(chunk, header_size - 8)
        elif kind == _ELEMENT_START:
            chunk.seek(header_size - 8)
            element = _read_element(chunk, strings)
            open_elements[-1].children.append(element)
            open_elements.append(element)
        elif kind == _ELEMENT_END and len(open_elements) > 1:
            open_elements.pop()
    if not (roots := open_elements[0].named("manifest")):
        raise FormatError("it has no manifest element")
    return roots[0]


def _read_strings(chunk: Reader, offsets_at: int) -> dict[int, str]:
    count, _, flags, text_at = chunk.unpack("4I")
    chunk.seek(offsets_at)
    strings: dict[int, str] = {}
    characters = 0
    for index, offset in enumerate(chunk.array("<u4", count).tolist()):
        chunk.seek(text_at - 8 + offset)
        if flags & _UTF8:
            _read_length(chunk, "B", 8)  # in UTF-16 units; the next is in bytes
            strings[index] = str(chunk.take(_read_length(chunk, "B", 8)), "utf-8", "replace")
        else:
            units = chunk.take(2 * _read_length(chunk, "H", 16))
            strings[index] = str(units, "utf-16-le", "replace")
        characters += len(strings[index])
        _TEXT.check(characters)
    return strings


def _read_length(chunk: Reader, layout: str, bits: int) -> int:
    """Read a string's length: one unit, or two if the top bit of the first is set."""
    (first,) = chunk.unpack(layout)
    top = 1 << (bits - 1)
    return (first - top) << bits | chunk.unpack(layout)[0] if first & top else first


def _read_element(chunk: Reader, strings: dict[int, str]) -> Element:
    start = chunk.offset
    name, first, stride, count = chunk.unpack("4xI3H")
    attributes: dict[str, Attribute] = {}
    for index in range(count):
        chunk.seek(start + first + index * max(stride, 20))
        key, kind, data = chunk.unpack("4xI7xBI")
        typed: dict[int, Attribute] = {_STRING: strings.get(data, ""), _BOOLEAN: bool(data)}
        attributes[strings.get(key, "")] = typed.get(kind, data)
    return Element(strings.get(name, ""), attributes)
