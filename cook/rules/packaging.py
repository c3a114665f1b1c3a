"""Rules of the APK, of scene.zip and of the asset manifest."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator

from hslview.cook.apk import MANIFEST_ENTRY, SCENE_ENTRY, android_manifest, container, signature
from hslview.cook.rules.home import Used
from hslview.cook.rules.rule import FALLS_BACK, Evidence, Rule
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading.archive import Source
from hslview.formats.reading.archive_files import Archive, fold
from hslview.formats.reading.binary import Reader
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.support.messages import listing
from hslview.formats.v205.assets.hzan import CLIP_MAGIC, SKELETON_MAGIC
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.package import Asset, Content, find_manifest
from hslview.formats.v205.refs import TARGET_NAMES, AssetType

NEEDS_PORTING = Rule(
    "needs-porting",
    "The file is not a V205 home; `hslview cook` makes one of it.",
    "with system 203 or later does not load it",
)
NOT_PACKAGED = Code(
    "not-packaged",
    Severity.INFO,
    "The home is not inside an APK, so signature, alignment and Android manifest are not checked.",
)
SIGNATURE = Rule(
    "apk-signature-invalid", "The APK has no valid v2 or v3 signature.", "does not install it"
)
ALIGNMENT = Rule(
    "apk-misaligned", "A stored entry of the APK is not aligned to 4 bytes.", "does not install it"
)
NO_SCENE_ZIP = Rule(
    "apk-no-scene-zip", "The APK has no entry assets/scene.zip.", FALLS_BACK, Evidence.PRECAUTION
)
NO_PACKAGE_TYPE = Rule(
    "apk-no-package-type",
    "The Android manifest does not declare the home's package type.",
    FALLS_BACK,
    Evidence.PRECAUTION,
)
LOCAL_SIZES = Rule(
    "zip-sizes-not-local",
    "An entry of scene.zip lacks its sizes in the local header, as streaming archivers write it.",
    FALLS_BACK,
)
DUPLICATE_NAME = Rule(
    "zip-duplicate-name", "scene.zip holds one name twice.", FALLS_BACK, Evidence.PRECAUTION
)
DUPLICATE_KEY = Rule(
    "manifest-duplicate-key",
    "Two entries of the asset manifest have the same ids.",
    FALLS_BACK,
    Evidence.PRECAUTION,
)
WRONG_TYPE = Rule(
    "manifest-wrong-type",
    "The asset manifest gives an asset another type than its bytes have.",
    FALLS_BACK,
    Evidence.PRECAUTION,
)
WRONG_SIZE = Rule(
    "manifest-wrong-size",
    "The asset manifest lists a file that is absent or of another size.",
    FALLS_BACK,
    Evidence.PRECAUTION,
)

_PACKAGE_TYPES = ("combined", "footprint", "vista")
_HAS_DATA_DESCRIPTOR = 0x8
_TEMPLATE_TARGET = h32(TARGET_NAMES[AssetType.TEMPLATE])
_MAGICS = (  # offset, bytes, type
    (4, b"MESH", AssetType.MESH),
    (4, b"MATL", AssetType.MATERIAL),
    (4, b"TXTR", AssetType.TEXTURE),
    (4, b"SHAD", AssetType.SHADER),
    (0, SKELETON_MAGIC, AssetType.SKELETON),
    (0, CLIP_MAGIC, AssetType.CLIP),
    (0, b"OggS", AssetType.SOUND),
    (0, b"ID3", AssetType.SOUND),
    (8, b"WAVE", AssetType.SOUND),
)


def apk_of(source: Source) -> ZipArchive | None:
    for files in (source.files, *source.outer[:1]):
        holds_scene = files is not source.files and fold(source.files.name) == SCENE_ENTRY
        if isinstance(files, ZipArchive) and (holds_scene or files.is_android_app):
            return files
    return None


def package_name(apk: ZipArchive | None) -> object:
    try:
        return apk and android_manifest.read(apk.view(MANIFEST_ENTRY)).attributes.get("package")
    except FormatError:
        return None


def check_apk(apk: ZipArchive | None) -> Iterator[Finding]:
    if apk is None:
        yield NOT_PACKAGED("it is not in an APK, so signature and Android manifest are not checked")
        return
    try:
        signature.verify(apk.data)
    except FormatError as error:
        yield SIGNATURE(f"the APK must be signed again: {error}")
    stored = (info for info in apk.entries.values() if info.compress_type == zipfile.ZIP_STORED)
    if names := [info.filename for info in stored if _data_offset(apk, info) % container.ALIGNMENT]:
        yield ALIGNMENT(f"not aligned to 4 bytes: {listing(names)}; run zipalign, then sign")
    if SCENE_ENTRY not in apk or apk.wrapper:
        yield NO_SCENE_ZIP(f"the APK has no entry named exactly {SCENE_ENTRY}")
    yield from _check_package_type(apk)


def _data_offset(files: ZipArchive, info: zipfile.ZipInfo) -> int:
    header = Reader(files.data, info.header_offset)
    return sum(header.unpack("26x2H")) + header.offset


def _check_package_type(apk: ZipArchive) -> Iterator[Finding]:
    try:
        manifest = android_manifest.read(apk.view(MANIFEST_ENTRY))
    except FormatError as error:
        yield NO_PACKAGE_TYPE(f"the Android manifest cannot be read: {error}")
        return
    key = android_manifest.PACKAGE_TYPE
    if android_manifest.meta_data(manifest).get(key) not in _PACKAGE_TYPES:
        yield NO_PACKAGE_TYPE(f"{key} is not set to one of {listing(_PACKAGE_TYPES)}")


def check_zip(files: Archive) -> Iterator[Finding]:
    if not isinstance(files, ZipArchive):
        return
    entries = zipfile.ZipFile(io.BytesIO(files.data)).infolist()  # `files` hides repeated names
    if names := [info.filename for info in entries if not _has_local_sizes(files, info)]:
        yield LOCAL_SIZES(f"sizes are not in the local headers of {listing(names, 3)}")
    counts = Counter(info.filename for info in entries)
    if names := [name for name, count in counts.items() if count > 1]:
        yield DUPLICATE_NAME(f"more than once in scene.zip: {listing(names, 3)}")


def _has_local_sizes(files: ZipArchive, info: zipfile.ZipInfo) -> bool:
    flags, *sizes = Reader(files.data, info.header_offset).unpack("6xH10x2I")
    return not flags & _HAS_DATA_DESCRIPTOR and sizes == [info.compress_size, info.file_size]


def check_manifest(content: Content) -> Iterator[Finding]:
    yield from Used(content.manifest, find_manifest(content.files) or "").verify()
    first: dict[object, Asset] = {}
    for asset in content.assets:
        if (other := first.setdefault(asset.entry.ref, asset)) is not asset:
            yield Used(asset, asset.path).breaks(DUPLICATE_KEY, f"has the ids of {other.path}")
        yield from _check_entry(asset)


def _check_entry(asset: Asset) -> Iterator[Finding]:
    entry, files, listed = asset.entry, asset.content.files, Used(asset, asset.path)
    name = asset.content.file_name(entry.path)
    if name is None:
        yield listed.breaks(WRONG_SIZE, "is listed but is not there")
        return
    size = files.entries[name].file_size if isinstance(files, ZipArchive) else len(files.view(name))
    if size != entry.size:
        yield listed.breaks(WRONG_SIZE, f"has {size:,} bytes and is listed with {entry.size:,}")
    head = files.head(name, 12)
    actual = next((kind for at, magic, kind in _MAGICS if head.startswith(magic, at)), None)
    if actual is None and entry.ref.target == _TEMPLATE_TARGET:
        actual = AssetType.TEMPLATE
    if actual is not None and actual != entry.type:
        yield listed.breaks(WRONG_TYPE, f"is a {actual.name.lower()}, listed as {entry.type_name}")
