"""V205 (HSL) homes.

assets/                      one module for each kind: its dataclasses, read and written
package, expansion           assets by reference; templates as one list of entities
reader/                      all of that as a Scene
stored                       what ties that Scene to the files, for a cook to carry them over
"""

from hslview.formats.errors import FormatError
from hslview.formats.findings import Severity
from hslview.formats.reading.archive import Source
from hslview.formats.scene import Scene
from hslview.formats.v205.package import Package, find_manifest, open_package
from hslview.formats.v205.reader.home import read_home
from hslview.formats.v205.reader.lone import reader_for
from hslview.formats.v205.stored import stored_home


def recognise(source: Source) -> bool:
    if source.data is None:
        return find_manifest(source.files) is not None
    return reader_for(source.data) is not None


def read(source: Source) -> Scene:
    package = open_package(source)
    scene = _read(source, package)
    used = {content.files for content in package.contents if content.used}
    if stored := stored_home(scene):
        used |= {stored.vista.files} if stored.vista else set()
    for companion in source.companions:
        companion.used = companion.files in used
    return scene


def _read(source: Source, package: Package) -> Scene:
    if source.data is not None and (read_lone := reader_for(source.data)):
        return read_lone(source.data, source.name, package)
    scene = read_home(package)
    if (stored := stored_home(scene)) and source.outer and source.outer[0].is_android_app:
        assets = [name for name in source.outer[0].names if name.startswith("assets/")]
        stored.apk = source.outer[0] if assets[1:] else None
    errors = [each.message for each in scene.findings if each.severity is Severity.ERROR]
    if errors and not scene.nodes:
        raise FormatError(f"nothing in it opens ({errors[0]}); download or cook it again")
    return scene
