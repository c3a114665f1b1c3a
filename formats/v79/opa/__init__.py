"""Official V79 homes, which are cooked to `.opa` files."""

from hslview.formats.reading.archive import Source
from hslview.formats.v79.opa.container import MAGIC
from hslview.formats.v79.opa.entries import MODEL, SKIN
from hslview.formats.v79.opa.reader import read

__all__ = ["read", "recognise"]


def recognise(source: Source) -> bool:
    if source.data is None:
        return bool(source.files.ending(MODEL, SKIN))
    return source.data[:4] == MAGIC
