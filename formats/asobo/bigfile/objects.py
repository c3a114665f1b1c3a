"""One object as it is stored, decoded only when asked."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

from hslview.formats.asobo.bigfile import lz
from hslview.formats.asobo.bigfile.layout import Fields, Record
from hslview.formats.asobo.bigfile.names import Names
from hslview.formats.asobo.classes.shared import Class, long_form
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Buffer

ByteOrder: TypeAlias = Literal["little", "big"]

_long_form = cache(long_form)


@dataclass(eq=False, kw_only=True, slots=True)
class StoredObject:
    id: int
    kind: str  # the name of its class, or the class hash in hexadecimal
    layout: Class | None  # None where it is not known
    offset: int  # in the file
    link_header: Buffer
    stored_body: Buffer
    size: int  # of the unpacked body
    packed: bool
    byte_order: ByteOrder = "little"

    @property
    def link_name(self) -> int:
        return int.from_bytes(self.link_header[:4], self.byte_order)

    def label(self, names: Names) -> str:
        """Return the object's short name, else its asset path, else its id."""
        short = names.get(self.link_name) if self.link_name else None
        return short or names.get(self.id) or f"{self.id:08X}"

    def body(self) -> Buffer:
        body = lz.unpack(self.stored_body) if self.packed else self.stored_body
        if len(body) != self.size:
            raise FormatError(f"its body has {len(body):,} bytes instead of {self.size:,}")
        return body

    def decode(self) -> tuple[Fields, Fields]:
        """The fields of the link header, and those of the body."""
        header = self.header()
        return header, self._known_layout().body.parse(self.body(), header)

    def fields(self) -> Fields:
        header, body = self.decode()
        return header | body

    def to_json(self, names: Names) -> Fields:
        summary: Fields = {
            "class": self.kind,
            "id": f"{self.id:08X}",
            "name": self.label(names),
            "path": names.get(self.id),
        }
        if self.layout is None:
            return summary | {"header": self.link_header.hex(), "body": self.body().hex()}
        header, body = self.decode()
        return summary | {
            "header": _form_of(self.layout, header).to_json(header, {}, names),
            "body": self.layout.body.to_json(body, header, names),
        }

    def _known_layout(self) -> Class:
        if self.layout is None:
            raise FormatError("the layout of this class is not known in this version")
        return self.layout

    def header(self) -> Fields:
        layout = self._known_layout().header
        # Only a failure tells the two forms apart, since three classes extend their headers.
        try:
            return layout.parse(self.link_header, {})
        except FormatError as error:
            with suppress(FormatError):
                return _long_form(layout).parse(self.link_header, {})
            raise FormatError(f"in its link header, {error}") from error


def encode(layout: Class, header: Fields, body: Fields) -> tuple[bytes, bytes]:
    """The link header and the unpacked body: the reverse of `StoredObject.decode`."""
    return _form_of(layout, header).write(header, {}), layout.body.write(body, header)


def _form_of(layout: Class, header: Fields) -> Record:
    return _long_form(layout.header) if "link_dependencies" in header else layout.header
