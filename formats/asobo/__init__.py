"""Asobo BigFiles, as FUEL for PC writes them."""

from hslview.formats.asobo.bigfile.container import is_big_file
from hslview.formats.asobo.reader import big_files_in, read
from hslview.formats.reading.archive import Source

__all__ = ["read", "recognise"]


def recognise(source: Source) -> bool:
    """Whether the source is a BigFile of any Asobo game; `read` refuses unknown containers."""
    return bool(big_files_in(source)) if source.data is None else is_big_file(source.data)
