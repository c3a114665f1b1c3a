"""Writing scene.zip: the assets, their manifest, and the configuration that names the first."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from itertools import chain, count

from hslview.formats.errors import HslviewError
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.manifest import Entry, Manifest, Name32, Name64, write_manifest
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.refs import TARGET_NAMES, AssetRef, AssetType

CONTENT = "content/"
MANIFEST = CONTENT + "assets.manifest"
SHELL_CONFIG = CONTENT + "configs/shellconfig.jsonc"
MOST_ASSETS = 0xFFFF - 3  # more entries would need Zip64
HAVEN_STATIC_ARCH = AssetRef(12293612625969361106, 11631735261009407721, h32("template"))
# The headset goes by ids, but Quest Home Editor finds skeletons and clips by these file names.
_FILE_NAMES = TARGET_NAMES | {AssetType.SKELETON: "skeleton", AssetType.CLIP: "anim"}


def assigned_id(*chunks: Buffer) -> int:
    """A package or ingestion id that follows from its content. Bit 63 is set, as in Meta's."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return int.from_bytes(digest.digest()[:8], "little") | 1 << 63


class SceneZip:
    """Collects assets. The same calls in the same order give the same bytes."""

    def __init__(self, package_dir: str, package: int | None = None) -> None:
        """Start an empty archive whose assets go under `package_dir`, which is `meta/NAME`.

        With another home's `package` id, `package_dir` is a folder inside that home's.
        """
        self._package_dir = package_dir
        self._package = package or assigned_id(package_dir.encode())
        self.entries: dict[AssetRef, Entry] = {}
        self._files: dict[str, Buffer] = {}

    def add(self, kind: AssetType, source_path: str, data: Buffer) -> AssetRef:
        """Add an asset, such as `meshes/0007.rendmesh`. Adding it again changes nothing.

        The headset caches assets by their ids, so those change whenever the content does.
        """
        ingestion = assigned_id(source_path.encode(), data)
        ref = AssetRef(self._package, ingestion, h32(TARGET_NAMES[kind]))
        self.add_as(ref, kind, f"{self._package_dir}/{source_path}/{_FILE_NAMES[kind]}", data)
        return ref

    def add_as(self, ref: AssetRef, kind: int, path: str, data: Buffer) -> None:
        """Add an asset under ids and a whole path that are given, as those of another home."""
        if ref in self.entries and self._files[self.entries[ref].path] == data:
            return
        if ref in self.entries or path in self._files:
            raise ValueError(f"two assets share the path or the ids of {path}")
        self.entries[ref] = Entry(ref=ref, path=path, type=kind, stored_size=len(data))
        self._files[path] = data

    def add_unlisted(self, path: str, data: Buffer) -> None:
        """Add a file that the manifest does not list, unless its path is taken."""
        self._files.setdefault(path, data)

    def free_path(self, path: str) -> str:
        """Return the path or, if it is taken, one like it. The headset goes by ids alone."""
        paths = chain([path], (f"{path}_{number}" for number in count(2)))
        return next(each for each in paths if each not in self._files)

    def stored(self, ref: AssetRef) -> tuple[int, Buffer] | None:
        """Return the type and the bytes of an asset that has been added."""
        entry = self.entries.get(ref)
        return (entry.type, self._files[entry.path]) if entry else None

    def write(self, first_world: AssetRef, settings: Mapping[str, object] | None = None) -> bytes:
        """Write the archive. `settings` are those of another home's configuration."""
        start = {"firstWorldAssetId": first_world.to_json()}
        config = {**start, "supportsLocomotion": True, **(settings or {}), **start}
        files: dict[str, Buffer] = {
            SHELL_CONFIG: json.dumps(config).encode(),
            MANIFEST: write_manifest(self._manifest()),
            **{CONTENT + path: data for path, data in self._files.items()},
        }
        output = io.BytesIO()
        try:
            # A seekable file gets sizes in its local headers, which is where the headset looks.
            with zipfile.ZipFile(output, "w", zipfile.ZIP_STORED, allowZip64=False) as archive:
                for name, data in files.items():
                    info = zipfile.ZipInfo(name)
                    info.create_system = 0  # else it follows the computer that cooks
                    archive.writestr(info, data)
        except zipfile.LargeZipFile as error:
            raise HslviewError(
                f"the cook has {len(self.entries):,} assets, and scene.zip holds at most "
                f"{MOST_ASSETS:,} or 2 GB; join meshes or shrink textures"
            ) from error
        return output.getvalue()

    def _manifest(self) -> Manifest:
        packages, sources, targets = {}, {}, {}
        for ref, entry in self.entries.items():
            segments = entry.path.split("/")
            packages[ref.package] = "/".join(segments[:2])
            sources[ref.ingestion] = "/".join(segments[2:-1])
            targets[ref.target] = segments[-1]
        return Manifest(
            old_entries=list(self.entries.values()),
            packages=[Name64(id=key, name=name) for key, name in packages.items()],
            sources=[Name64(id=key, name=name) for key, name in sources.items()],
            targets=[Name32(id=key, name=name) for key, name in targets.items()],
        )
