"""The demo home: a coral reef, generated from a seed and packed as home builders pack theirs."""

import io
import zipfile

from hslview.assets.demo.reef import reef
from hslview.formats.v79.gltf.writer import write_separate


def build() -> bytes:
    """The reef as a V79 glTF APK. Every call gives the same bytes."""
    model = _zip(write_separate(reef(), "reef"))
    return _zip({"assets/scene.zip": _zip({"_WORLD_MODEL.gltf.ovrscene": model})})


def build_opa() -> bytes:
    """The reef as an official V79 APK, with lightmaps, a scroll, a flipbook and a tint."""
    from hslview.assets.demo.official import entries

    return _zip({"assets/scene.zip": _zip(entries(reef()))})


def _zip(files: dict[str, bytes]) -> bytes:
    """Zip files undated and uncompressed, since they are unpacked at once."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()
