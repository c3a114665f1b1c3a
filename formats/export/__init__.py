"""Getting things out of any scene: the whole as glTF, or its assets as ordinary files."""

from hslview.formats.export.files import extract
from hslview.formats.export.glb import to_glb

__all__ = ["extract", "to_glb"]
