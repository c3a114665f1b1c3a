"""What is kept on disk for one headset. docs/headset.md gives the format, which must last.

A backup appears whole, by renaming a finished folder, and is never changed or removed.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.identity import Identity
from hslview.cook.headset.packages import base_first, file_hash, is_plain_name
from hslview.formats.support.output import write_atomically
from hslview.formats.support.user_files import BACKUP_RECORD, headsets_folder

FORMAT = 1
ORIGINAL, COOK, DOUBTFUL = "haven", "cook", "other"  # what a backup's folder is named after
UNFINISHED, SELECTION, LAST_LOG = "unfinished.txt", "selection.txt", "last-log.txt"


@dataclass(frozen=True)
class Backup:
    folder: Path
    signer: str | None
    hashes: dict[str, str]  # by file name; empty if its record cannot be read

    @property
    def files(self) -> list[Path]:
        return base_first([self.folder / name for name in self.hashes])

    @cached_property
    def is_whole(self) -> bool:
        with suppress(OSError):
            return bool(self.hashes) and _hashes(self.files) == self.hashes
        return False


def unfinished_headsets() -> list[str]:
    """Name the headsets, connected or not, on which a change was cut short."""
    return sorted(path.parent.name for path in headsets_folder().glob(f"*/{UNFINISHED}"))


class BackupStore:
    def __init__(self, serial: str) -> None:
        self.folder = headsets_folder() / re.sub(r"[^A-Za-z0-9-]", "_", serial)

    def backups(self, kind: str) -> list[Backup]:
        """List the backups of a kind, whole or not, oldest first."""
        return [read_backup(folder) for _, folder in self._numbered(kind)]

    def original(self) -> Backup | None:
        """Return the whole backup of Haven to restore: the first, or Meta's latest update of it.

        An update keeps its signer. A cook that passed for the original does not, and a Haven that
        was restored by hand may lack its split files.
        """
        backups = [each for each in self.backups(ORIGINAL) if each.hashes]
        alike = [each for each in backups if each.signer == backups[0].signer]
        updates = [e for e in alike if e.signer and len(e.hashes) >= len(backups[0].hashes)]
        return next((each for each in (*reversed(updates), *alike) if each.is_whole), None)

    def keep(self, files: Sequence[Path], identity: Identity, *, doubtful: bool = False) -> Backup:
        """Back up a package's files, unless a whole backup has them already."""
        kind = COOK if identity.cook_mark else DOUBTFUL if doubtful else ORIGINAL
        hashes = _hashes(files)
        for backup in self.backups(kind):
            if backup.hashes == hashes and backup.is_whole:
                return backup
        record = {
            "format": FORMAT,
            "package": identity.package,
            "version": identity.version,
            "signer": identity.signer,
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "files": hashes,
        }
        with self._writing(), TemporaryDirectory(".part", ".", self.folder) as scratch:
            staged = Path(scratch, kind)
            staged.mkdir()
            for file in files:
                shutil.copyfile(file, staged / file.name)
            (staged / BACKUP_RECORD).write_text(json.dumps(record, indent=2) + "\n", "utf-8")
            for path in (*staged.iterdir(), staged):
                _flush(path)
            if not read_backup(staged).is_whole:
                raise OSError(None, "it does not read back as it was written")
            number = 1 + max((number for number, _ in self._numbered(kind)), default=0)
            # Renaming onto a folder that holds anything fails, so a rival's backup is safe.
            folder = staged.rename(self.folder / f"{kind}-{number}")
            _flush(self.folder)
        return read_backup(folder)

    def note(self, name: str) -> str | None:
        """Read one of the small text files beside the backups."""
        with suppress(OSError):
            return (self.folder / name).read_text("utf-8", "replace").strip()
        return None

    def write_note(self, name: str, text: str) -> Path:
        with self._writing():
            write_atomically(self.folder / name, f"{text}\n".encode(errors="replace"))
        return self.folder / name

    def drop_note(self, name: str) -> None:
        with suppress(OSError):
            (self.folder / name).unlink()

    def _numbered(self, kind: str) -> list[tuple[int, Path]]:
        named = (re.fullmatch(rf"{kind}-([0-9]+)", path.name) for path in self.folder.glob("*"))
        return sorted((int(name[1]), self.folder / name[0]) for name in named if name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise StepFailed(
                f"{self.folder}: cannot keep a backup there ({error.strerror}); "
                "free some space, or set HSLVIEW_DATA_DIR to another folder"
            ) from error


def _hashes(files: Sequence[Path]) -> dict[str, str]:
    return {file.name: file_hash(file) for file in files}


def read_backup(folder: Path) -> Backup:
    record: Any = None
    with suppress(OSError, ValueError, RecursionError):
        record = json.loads((folder / BACKUP_RECORD).read_bytes())
    match record:
        case {"format": 1, "files": dict(hashes)} if all(map(is_plain_name, hashes)):
            return Backup(folder, record.get("signer"), hashes)
    return Backup(folder, None, {})


def _flush(path: Path) -> None:
    """Get a file, or a folder's list of files, onto the disk before anything depends on it."""
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder
        return
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
