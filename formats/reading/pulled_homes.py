"""Choosing among the APKs of a folder that was copied from a headset.

Each package has a folder of its name, with its APK and perhaps splits of that. Today's official
home is two packages: a *footprint*, the room, and a *vista*, the landscape around it.
"""

import posixpath
from contextlib import suppress

from hslview.formats.errors import FormatError
from hslview.formats.reading.archive_files import Archive, base_name
from hslview.formats.reading.zip_archive import ZipArchive

_FOOTPRINT, _VISTA = ".env.footprint.", ".env.vista."  # within the packages' names
_USUAL_VISTA = _VISTA + "calming"
_MANIFEST = "AndroidManifest.xml"


def one_apk_per_package(files: Archive, apks: list[str]) -> list[str]:
    """Keep of each split package the APK that holds its home. Put footprints first, then vistas."""
    homes = list(apks)
    for split in (name for name in apks if base_name(name).startswith("split_")):
        base = posixpath.join(posixpath.dirname(split), "base.apk")
        if base in apks:
            unwanted = base if _holds_scene(files, split) else split
            homes = [name for name in homes if name != unwanted]
    marks = _FOOTPRINT, _USUAL_VISTA, _VISTA
    return sorted(homes, key=lambda name: [mark not in name for mark in marks])


def pair_of(files: Archive, homes: list[str], picked: str) -> tuple[str, str] | None:
    """Return the footprint and vista that are shown together, if `picked` is one of such a pair."""
    ranked = [picked, *homes]
    footprint, vista = (next((n for n in ranked if mark in n), "") for mark in (_FOOTPRINT, _VISTA))
    if picked not in (footprint, vista) or footprint == vista or not (footprint and vista):
        return None
    return None if _is_combined(files, footprint) else (footprint, vista)


def _holds_scene(files: Archive, name: str) -> bool:
    with suppress(FormatError):
        return "assets/scene.zip" in ZipArchive(files.view(name), name)
    return False


def _is_combined(files: Archive, name: str) -> bool:
    """Whether the APK declares a whole home, as does a cook that has taken a footprint's name."""
    with suppress(FormatError):
        manifest = ZipArchive(files.view(name), name).read(_MANIFEST)
        return any("combined".encode(encoding) in manifest for encoding in ("utf-8", "utf-16-le"))
    return False
