"""From a file as it arrives to the files of one home: through zips, APKs and folders."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading import limits
from hslview.formats.reading.archive_files import Archive, Folder, base_name, fold
from hslview.formats.reading.pulled_homes import one_apk_per_package, pair_of
from hslview.formats.reading.refusals import file_refusal
from hslview.formats.reading.zip_archive import ZIP_MAGIC, ZipArchive
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.messages import file_trouble, listing, printable
from hslview.formats.support.names import matches

SEVERAL_HOMES = Code(
    "several-homes", Severity.WARNING, "The file holds several homes; `--choose` picks another."
)

GLB_MAGIC = b"glTF"
_MOST_FROM_A_PIPE = 256 << 20  # a pipe or a device has no size, and maybe no end
_GLTF_KEY = re.compile(
    rb'"asset"\s*:\s*\{\s*"(version|generator|copyright)"|"(accessors|bufferViews|scenes)"\s*:\s*\['
)


@dataclass(eq=False, kw_only=True)
class Source:
    """What a reader is given, after nested zips have been opened."""

    name: str  # the file's name, for messages
    data: Buffer | None = None  # a lone file's bytes; None when the home is an archive
    # The innermost archive, or a lone file's folder.
    files: Archive = field(default_factory=Archive)
    outer: list[Archive] = field(default_factory=list)  # those around `files`, innermost first
    entry: str = ""  # the glTF file that was picked from `files`, if any
    clips: tuple[str, ...] = ()  # patterns for the only clips that are to play, if any are chosen
    skipped_clips: tuple[str, ...] = ()  # patterns
    terrain_focus: tuple[float, float] | None = None  # the x and z where a terrain is finest
    companions: list["Source"] = field(default_factory=list)
    used: bool = False  # of a companion: whether the reader took anything from it
    vista: "Source | None" = None  # the landscape that lay beside a footprint
    findings: list[Finding] = field(default_factory=list)

    def plays(self, clip: str) -> bool:
        chosen = not self.clips or any(matches(each, clip) for each in self.clips)
        return chosen and not any(matches(each, clip) for each in self.skipped_clips)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Prefix a file's name to any FormatError raised in the block, and keep it to one line."""
    try:
        yield
    except FormatError as error:
        error.args = (printable(f"{name}: {error}"),)
        raise


def open_source(home: str | Path | bytes, *, name: str = "", choose: str | None = None) -> Source:
    """Open a path or bytes, through nested zips. `choose` names one of several homes inside."""
    if isinstance(home, str | Path):
        source = _from_path(Path(home), name)
    else:
        source = Source(name=name or "the home", data=home)
    with naming(source.name):
        if source.data is not None and bytes(source.data[:4]) in ZIP_MAGIC:
            source.files, source.data = ZipArchive(source.data, source.name), None
        if source.data is None:
            _descend(source, choose)
    return source


def _from_path(path: Path, name: str) -> Source:
    try:
        if path.is_dir():
            folder = Folder(path)
            return Source(name=name or folder.name, files=folder)
        # Read whole and never mapped, so that its author can save over it while it is on screen.
        with path.open("rb") as file, naming(str(path)):
            size = path.stat().st_size
            limits.ARCHIVE_BYTES.check(size)
            data = file.read(size if path.is_file() else _MOST_FROM_A_PIPE)
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise HslviewError(f"{path}: there is no such file; check the path") from error
    except OSError as error:
        trouble = file_trouble(error, path, "check the path and its permissions")
        raise HslviewError(f"{path}: cannot read it {trouble}") from error
    return Source(name=name or path.name, data=data, files=Folder(path.parent))


def _descend(source: Source, choose: str | None) -> None:
    """Open archive after archive until the one that holds the home's own files."""
    offered: list[str] = []
    while homes := _homes_in(source.files):
        offered += homes if len(homes) > 1 or not source.outer else []
        chosen = _match(homes, choose) if choose else None
        opened = pair_of(source.files, homes, chosen or homes[0]) or (chosen or homes[0],)
        if chosen:
            choose = None
        elif others := [each for each in homes if each not in opened]:
            message = f"{' with '.join(opened)} is opened; --choose picks another: "
            source.findings.append(SEVERAL_HOMES(message + listing(others)))
        picked, *vistas = opened
        for name in vistas:
            source.vista = Source(name=name, files=source.files, outer=list(source.outer))
            _enter(source.vista, name)
            with naming(name):
                _descend(source.vista, None)
        if _is_gltf(source.files, picked):
            source.entry = picked
            break
        _enter(source, picked)
    if choose:
        raise FormatError(
            f"it holds no home named {choose}; choose from: {listing(offered) or 'none'}"
        )


def _enter(source: Source, name: str) -> None:
    limits.ARCHIVE_NESTING.check(len(source.outer) + 2)
    with naming(name):
        data = source.files.view(name)
        if bytes(data[:4]) not in ZIP_MAGIC:
            raise FormatError(file_refusal(data))
        source.outer.insert(0, source.files)
        source.files = ZipArchive(data, name)


def _match(homes: list[str], choose: str) -> str | None:
    exact = [home for home in homes if fold(choose) in (fold(home), fold(base_name(home)))]
    return next(iter(exact or [home for home in homes if fold(choose) in fold(home)]), None)


def _homes_in(files: Archive) -> list[str]:
    """List the entries that are or hold a home, likeliest first; none if `files` is the home."""
    scenes = [name for name in files.ending("scene.zip") if fold(base_name(name)) == "scene.zip"]
    if packaged := [name for name in scenes if fold(name) == "assets/scene.zip"]:
        return packaged
    if files.is_android_app or files.ending(".fbx.opa", ".skin.opa", "assets.manifest"):
        return []
    ovrscenes = files.ending(".ovrscene")
    if worlds := [name for name in ovrscenes if "_world_model" in fold(name)]:
        return worlds
    # Builders zip a whole export folder, so an archive beside a glTF file is a stray.
    if models := files.ending(".gltf", ".glb"):
        return models
    apks = sorted(
        files.ending(".apk"), key=lambda name: bool(re.search("silent|noaudio", fold(name)))
    )
    if (
        named := one_apk_per_package(files, apks)
        + scenes
        + ovrscenes
        + files.ending(".ovrscene.zip")
    ):
        return named
    return [
        name for name in files.names if files.head(name, 4) in ZIP_MAGIC or _is_gltf(files, name)
    ]


def _is_gltf(files: Archive, name: str) -> bool:
    head = files.head(name, 512)
    named = name.lower().endswith((".gltf", ".glb"))
    return looks_like_gltf(head) or (named and head[:4] not in ZIP_MAGIC)


def looks_like_gltf(data: Buffer) -> bool:
    """Tell whether the bytes are GLB, or JSON in any encoding with a key that only glTF has."""
    start = bytes(data[:1024]).lstrip(b"\0\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith((b"{", b"/")):  # an object, or a comment before it
        return bool(_GLTF_KEY.search(bytes(data).replace(b"\0", b"")))
    return data[:4] == GLB_MAGIC
