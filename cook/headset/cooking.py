"""Getting the APK that a headset's route needs, from a source or from a finished cook."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hslview.cook import CookOptions, apk, cook, haven
from hslview.cook.check import check
from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.device import Headset, holds_scene
from hslview.cook.headset.log import SETUP_HOME
from hslview.formats.findings import Finding
from hslview.formats.reading.archive import open_source
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.scene import Scene
from hslview.formats.support.progress import Progress
from hslview.formats.v205.package import Content, find_manifest
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.scene_zip import SceneZip


def finished_cook(path: str | Path, choose: str | None = None) -> bytes | None:
    """Return the APK of a V205 home, which may lie in a download. None for any other file."""
    source = open_source(path, choose=choose)
    if source.data is not None or not find_manifest(source.files):
        return None
    holder = source.outer[0] if source.outer else None
    if not isinstance(holder, ZipArchive) or apk.MANIFEST_ENTRY not in holder:
        raise StepFailed(f"{path}: this V205 home is not in an APK; give the APK, or its source")
    return bytes(holder.data)


def cook_for(
    headset: Headset, scene: Scene, options: CookOptions, progress: Progress
) -> tuple[bytes, list[Finding]]:
    with _with_donor(headset, options, progress) as options:
        cooked = cook(scene, options=replace(options, sign=True, check=True), progress=progress)
    return cooked.apk, cooked.findings


def as_haven(data: bytes, name: str, key: str | Path | None) -> tuple[bytes, list[Finding]]:
    """Pack a finished cook's scene again under Haven's name, and check the result."""
    files = open_source(data).files
    assert isinstance(files, ZipArchive)
    content, scene_zip = Content(files), bytes(files.data)
    if set(haven.TEMPLATES.values()) - {each.entry.ref for each in content.assets}:
        archive = SceneZip(haven.PACKAGE_DIR)
        for each in content.assets:
            archive.add_as(each.entry.ref, AssetType(each.entry.type), each.entry.path, each.read())
        haven.add_stand_ins(archive)
        scene_zip = archive.write(content.first_world)
    packed = apk.package(
        scene_zip,
        package=haven.PACKAGE,
        label=name.partition(".")[0],
        key=apk.load_key(Path(key) if key else None),
        version_code=haven.VERSION_CODE,
    )
    return packed, check(packed).findings


@contextmanager
def _with_donor(
    headset: Headset, options: CookOptions, progress: Progress
) -> Iterator[CookOptions]:
    """Give a cook that wants a donor, and has none, the headset's setup home."""
    if options.donor or not options.wants_donor:
        yield options
        return
    progress("copying the setup home", 0, 1)
    with headset.copy_of(SETUP_HOME) as copy:
        donor = next(filter(holds_scene, copy.files if copy else ()), None)
        if donor is None:
            raise StepFailed("the headset has no setup home to lend its shaders; give --donor")
        yield replace(options, donor=donor)
