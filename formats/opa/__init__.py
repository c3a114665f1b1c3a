"""Official V79 homes, which are cooked to `.opa` files."""

from hslview.formats.archive import Source
from hslview.formats.opa.container import MAGIC
from hslview.formats.opa.entries import MODEL, SKIN
from hslview.formats.opa.reader import read

__all__ = ["read", "recognise"]


def recognise(source: Source) -> bool:
    if source.data is None:
        return bool(source.files.ending(MODEL, SKIN))
    return source.data[:4] == MAGIC
