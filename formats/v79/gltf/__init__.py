"""V79 glTF homes (`.gltf.ovrscene`), and plain `.gltf` and `.glb` files."""

from hslview.formats.reading.archive import Source, looks_like_gltf
from hslview.formats.v79.gltf.reader import read

__all__ = ["read", "recognise"]


def recognise(source: Source) -> bool:
    return bool(source.entry) if source.data is None else looks_like_gltf(source.data)
