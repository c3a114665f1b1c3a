"""Finds the assets of a home and its companions, and parses each once for reader and rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from hslview.formats.errors import FormatError
from hslview.formats.findings import MISSING_ASSET, Finding, skipping_damage
from hslview.formats.reading.archive import Source, naming
from hslview.formats.reading.archive_files import Archive, base_name, fold
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.manifest import Entry, read_manifest
from hslview.formats.v205.assets.template import Json, read_json
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import CONTENT, MANIFEST, SHELL_CONFIG

Parsed = TypeVar("Parsed")

_MANIFEST_NAME = MANIFEST.removeprefix(CONTENT)
_CONFIG_NAME = SHELL_CONFIG.removeprefix(CONTENT)


def find_manifest(files: Archive) -> str | None:
    if MANIFEST in files:
        return MANIFEST
    named = files.ending(_MANIFEST_NAME)
    return next((name for name in named if fold(base_name(name)) == _MANIFEST_NAME), None)


class Content:
    """The `content` folder of one scene.zip. FormatError if its manifest is unreadable."""

    def __init__(self, files: Archive) -> None:
        manifest_name = find_manifest(files)
        if manifest_name is None:
            raise FormatError(f"it is not a V205 home, as it has no {MANIFEST}")
        self.files = files
        self.used = False  # whether anything but a template was loaded from it
        self._folder = manifest_name[: -len(_MANIFEST_NAME)]
        self._by_folded_name: dict[str, str] = {}
        try:
            self.manifest = read_manifest(files.view(manifest_name))
        except FormatError as error:
            cause = f"{manifest_name}: {error}; without it no asset can be found"
            raise FormatError(f"{cause}, so download or cook the home again") from error
        self.assets = [Asset(entry, self) for entry in self.manifest.entries]

    def file_name(self, path: str) -> str | None:
        """The archive's name for a path below `content/`: exactly, else in any case."""
        name = self._folder + path
        if name in self.files:
            return name
        if not self._by_folded_name:
            self._by_folded_name = {fold(each): each for each in self.files.names}
        return self._by_folded_name.get(fold(name))

    def read(self, path: str) -> Buffer:
        name = self.file_name(path)
        if name is None:
            raise FormatError("the archive has no such file")
        return self.files.view(name)

    def unlisted_paths(self) -> list[str]:
        """List the files below `content/` that are no asset, manifest or shell configuration."""
        paths = (_MANIFEST_NAME, _CONFIG_NAME, *(each.entry.path for each in self.assets))
        known = set(map(self.file_name, paths))
        names = (name for name in self.files.names if name.startswith(self._folder))
        return [name.removeprefix(self._folder) for name in names if name not in known]

    @cached_property
    def config(self) -> Json:
        return read_json(self.read(_CONFIG_NAME), comments=True)

    @property
    def first_world(self) -> AssetRef:
        """The template that the shell starts from."""
        return AssetRef.from_json(self.config.get("firstWorldAssetId"))


@dataclass(eq=False)
class Asset:
    entry: Entry
    content: Content

    @property
    def path(self) -> str:
        return CONTENT + self.entry.path

    @property
    def source_path(self) -> str:
        """The path of the file that it was cooked from. It serves only as a label."""
        return "/".join(self.entry.path.split("/")[2:-1]) or self.entry.path

    @property
    def name(self) -> str:
        return base_name(self.source_path)

    def read(self) -> Buffer:
        return self.content.read(self.entry.path)


class Package:
    """A home's assets, then its companions'. Where two share a reference, the earlier wins."""

    def __init__(self, contents: Sequence[Content], vista: Content | None = None) -> None:
        self.contents = contents
        self.vista = vista  # the one of them that is shown around the home, if that is known
        self.findings: list[Finding] = []
        self._assets: dict[AssetRef, Asset] = {}
        self._in_any_package: dict[tuple[int, int], Asset] = {}
        for asset in (asset for content in contents for asset in content.assets):
            self._assets.setdefault(asset.entry.ref, asset)
            self._in_any_package.setdefault(asset.entry.ref[1:], asset)
        self._parsed: dict[tuple[Asset | bytes, object], Any] = {}
        self._loaded: dict[tuple[AssetRef, object], Any] = {}

    def find(self, ref: AssetRef) -> Asset | None:
        """Find an asset, failing that in any package: early Quest Home Editor cooks mistake it."""
        return self._assets.get(ref) or self._in_any_package.get(ref[1:])

    def of_type(self, kind: AssetType) -> list[Asset]:
        return [asset for asset in self._assets.values() if asset.entry.type == kind]

    def parsed(self, file: Asset | bytes, read: Callable[[Buffer], Parsed]) -> Parsed:
        """Parse an asset, or a file embedded in one. Later calls get the same result or error."""
        if (file, read) not in self._parsed:
            try:
                self._parsed[file, read] = read(file.read() if isinstance(file, Asset) else file)
            except FormatError as error:
                self._parsed[file, read] = error
        if isinstance(result := self._parsed[file, read], FormatError):
            raise result
        return result

    def load(
        self, ref: AssetRef, build: Callable[[Asset], Parsed], what: str, user: str | None = None
    ) -> Parsed | None:
        """Call `build` on an asset, once. Give None, and one finding, if it is missing or damaged.

        `what` is the kind of asset and `user` the mesh that needs it, both for the finding.
        """
        if ref and (ref, build) not in self._loaded:
            self._loaded[ref, build] = None
            if asset := self.find(ref):
                asset.content.used |= asset.entry.type != AssetType.TEMPLATE
                with skipping_damage(self.findings, asset.path, user):
                    self._loaded[ref, build] = build(asset)
            else:
                message = f"the {what} {ref} is not in the home; if another has it, give --with"
                self.findings.append(MISSING_ASSET(message, user))
        return self._loaded.get((ref, build))


def open_package(source: Source) -> Package:
    """Open the source's own assets, unless it is a lone file, then its vista's and companions'."""
    contents = [Content(source.files)] if source.data is None else []
    for companion in filter(None, (source.vista, *source.companions)):
        with naming(companion.name):
            contents.append(Content(companion.files if companion.data is None else Archive()))
    return Package(contents, contents[1] if source.vista else None)
