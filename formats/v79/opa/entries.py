"""The files of an OPA home: finding them, parsing each alone, and recording how that went."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Code, Finding, Severity, skipping_damage
from hslview.formats.reading.archive_files import Archive, first_match, fold
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.messages import printable
from hslview.formats.v79.opa.container import NEWEST_VERSION, OpaReader, Reference
from hslview.formats.v79.opa.heuristics import link_key
from hslview.formats.v79.opa.material_text import read_asset_id

T = TypeVar("T")

NEWER_OPA = Code(
    "newer-opa", Severity.WARNING, "An OPA file is newer than any known, and is read as the newest."
)

MODEL, SKIN, SKELETON, JOINT_CLIP = ".fbx.opa", ".skin.opa", ".skel.opa", ".anim.opa"
MATERIAL_TRACKS, NODE_TRACKS = ".mat.sanim.opa", ".sanim.opa"
MATERIAL, VAT, CUBEMAP, ASSET = ".mat.txt", "_vatdata.exr.opa", ".dds.opa", ".asset"
TEXTURE = ".opa"  # whatever it was cooked from

# In the order of testing, since some end in others.
_KINDS = (
    *(MODEL, SKIN, SKELETON, JOINT_CLIP, MATERIAL_TRACKS, NODE_TRACKS, MATERIAL, VAT, CUBEMAP),
    *(ASSET, ".mat.opa", TEXTURE),
)


def kind_of(name: str) -> str:
    return next((kind for kind in _KINDS if name.lower().endswith(kind)), "")


class Entries:
    """The files of a home and its companions. Where two archives hold a name, the first counts."""

    def __init__(self, archives: Sequence[Archive], findings: list[Finding]) -> None:
        self.findings = findings
        self.viewed: set[Archive] = set()
        self._archive_of: dict[str, Archive] = {}
        self._of_kind: dict[str, list[str]] = {}
        self._by_key: dict[tuple[str, str], list[str]] = {}
        self._resolved: dict[tuple[str, str, str], str | None] = {}
        self._outcomes: dict[str, str] = {}
        for files in archives:
            for name in files.names:
                if self._archive_of.setdefault(name, files) is files and (kind := kind_of(name)):
                    self._of_kind.setdefault(kind, []).append(name)
                    self._by_key.setdefault((kind, link_key(name)), []).append(name)

    def of_kind(self, kind: str) -> list[str]:
        return self._of_kind.get(kind, [])

    def view(self, name: str) -> Buffer:
        self.viewed.add(self._archive_of[name])
        return self._archive_of[name].view(name)

    def resolve(self, reference: Reference, kind: str, beside: str) -> str | None:
        """Find the file that a reference means: by path, else by the `.asset` file with its id."""
        if reference.path and (name := self._named(reference.path, kind, beside)):
            return name
        asset = self._assets.get(reference.id) if reference.id else None
        return self._named(asset, kind, beside) if asset else None

    def _named(self, path: str, kind: str, beside: str) -> str | None:
        asked = (path, kind, beside)
        if asked not in self._resolved:
            names = self._by_key.get((kind, link_key(path)), [])
            self._resolved[asked] = self.nearest(names, path, beside)
        return self._resolved[asked]

    def nearest(self, names: Sequence[str], path: str, beside: str) -> str | None:
        """Pick, of several files that `path` could mean, the one in the best-matching folder."""
        if len(names) < 2:
            return next(iter(names), None)
        scores = [(_shared_folders(name, path), _shared_folders(name, beside)) for name in names]
        highest = max(scores)
        best = [name for name, score in zip(names, scores, strict=True) if score == highest]
        return first_match(best, path, self.findings)

    @cached_property
    def _assets(self) -> dict[int, str]:
        return {self.parse_text(name, read_asset_id) or 0: name for name in self.of_kind(ASSET)}

    def parse_text(self, name: str, parse: Callable[[Buffer], T]) -> T | None:
        self._outcomes[name] = "unreadable"
        with skipping_damage(self.findings, name):
            data = self.view(name)
            self._outcomes[name] = f"{len(data):,} bytes of text"
            return parse(data)
        return None

    def parse(
        self, name: str, parse: Callable[[OpaReader], T], data: Buffer | None = None
    ) -> T | None:
        """Parse one OPA file. If it is damaged, add a finding and return None."""
        reader = None
        try:
            reader = OpaReader(self.view(name) if data is None else data)
            result = parse(reader)
        except FormatError as error:
            version = f" (version {reader.version:#x})" if reader and reader.version else ""
            self.findings.append(DAMAGED_ASSET(f"{name}{version}: {error}; it is left out"))
            self._outcomes[name] = ", ".join([*_read_position(reader), f"FAILED: {error}"])
            return None
        if (reader.version or 0) > NEWEST_VERSION:
            unknown = f"version {reader.version:#x} is not known"
            self.findings.append(NEWER_OPA(f"{unknown}, and is read as {NEWEST_VERSION:#x}"))
        self._outcomes[name] = ", ".join(_read_position(reader))
        return result

    def note(self, name: str, summary: str) -> None:
        """Add what was found in a parsed file to its line of the structure."""
        self._outcomes[name] += f"; {summary}"

    def structure(self, names: Iterable[str]) -> list[str]:
        """Make the lines of `info --verbose`: how each of these files, and each read, fared."""
        listed = dict.fromkeys([*names, *self._outcomes])
        return [printable(f"{name}: {self._outcomes.get(name, 'not read')}") for name in listed]


def _read_position(reader: OpaReader | None) -> list[str]:
    if reader is None:
        return []
    version = [] if reader.version is None else [f"version {reader.version:#x}"]
    return [
        *version,
        f"payload at {reader.payload}",
        f"read to {reader.offset} of {len(reader.data)} bytes",
    ]


def _shared_folders(one: str, other: str) -> int:
    """Count the folders that two paths end in: `content/a/b` describes `cache/android/a/b`."""
    folders = [reversed(fold(path).replace("\\", "/").split("/")[:-1]) for path in (one, other)]
    same = [a == b for a, b in zip(*folders, strict=False)]
    return [*same, False].index(False)
