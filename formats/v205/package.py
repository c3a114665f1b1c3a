"""The assets of a home and its companions, found by reference and parsed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from hslview.formats.errors import FormatError
from hslview.formats.findings import MISSING_ASSET, Finding, skipping_damage
from hslview.formats.reading.archive import Source, naming
from hslview.formats.reading.archive_files import Archive, base_name, fold
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.manifest import Entry, read_manifest
from hslview.formats.v205.assets.template import read_json
from hslview.formats.v205.refs import NO_ASSET, AssetRef, AssetType
from hslview.formats.v205.scene_zip import CONTENT, MANIFEST, SHELL_CONFIG

Parsed = TypeVar("Parsed")

_MANIFEST_NAME = MANIFEST.removeprefix(CONTENT)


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

    def first_world(self) -> AssetRef:
        """The template that the shell starts from."""
        config = read_json(self.read(SHELL_CONFIG.removeprefix(CONTENT)), comments=True)
        return AssetRef.from_json(config.get("firstWorldAssetId"))


@dataclass(eq=False)
class Asset:
    entry: Entry
    content: Content

    @property
    def path(self) -> str:
        return CONTENT + self.entry.path

    @property
    def source_path(self) -> str:
        """What lies between the package folder and the target. It serves only as a label."""
        return "/".join(self.entry.path.split("/")[2:-1]) or self.entry.path

    @property
    def name(self) -> str:
        return base_name(self.source_path)

    def read(self) -> Buffer:
        return self.content.read(self.entry.path)


class Package:
    """Where two contents hold the same reference, the earlier wins."""

    def __init__(self, contents: Sequence[Content]) -> None:
        self.contents = contents
        self.findings: list[Finding] = []
        self._assets: dict[AssetRef, Asset] = {}
        self._in_any_package: dict[tuple[int, int], Asset] = {}
        for asset in (asset for content in contents for asset in content.assets):
            self._assets.setdefault(asset.entry.ref, asset)
            self._in_any_package.setdefault(asset.entry.ref[1:], asset)
        self._parsed: dict[tuple[AssetRef, object], Any] = {}

    def find(self, ref: AssetRef) -> Asset | None:
        """Early cooks by Quest Home Editor get the package id wrong, so it counts last."""
        return self._assets.get(ref) or self._in_any_package.get(ref[1:])

    def of_type(self, kind: AssetType) -> list[Asset]:
        return [asset for asset in self._assets.values() if asset.entry.type == kind]

    def load(
        self, ref: AssetRef, parse: Callable[[Asset], Parsed], what: str, user: str | None = None
    ) -> Parsed | None:
        """`parse` of an asset, called once. None, and one finding, if it is missing or damaged.

        `what` is the kind of asset and `user` the mesh that needs it, both for the finding.
        """
        if not ref:
            return None
        if (ref, parse) not in self._parsed:
            self._parsed[ref, parse] = None
            if asset := self.find(ref):
                with skipping_damage(self.findings, asset.path, user):
                    self._parsed[ref, parse] = parse(asset)
            else:
                message = f"the {what} {ref} is not in the home; if another has it, give --with"
                self.findings.append(MISSING_ASSET(message, user))
        return self._parsed[ref, parse]

    def first_world(self, content: Content) -> AssetRef:
        """As `Content.first_world`, with a finding in place of an error."""
        with skipping_damage(self.findings, SHELL_CONFIG):
            return content.first_world()
        return NO_ASSET


def open_package(source: Source) -> Package:
    """The source's own content comes first, unless it is a lone file; then its companions'."""
    contents = [Content(source.files)] if source.data is None else []
    for companion in source.companions:
        with naming(companion.name):
            contents.append(Content(companion.files if companion.data is None else Archive()))
    return Package(contents)
