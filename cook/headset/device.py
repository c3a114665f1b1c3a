"""One connected headset: its packages, its shell, its backups, and the state that they are in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hslview.cook import haven
from hslview.cook.apk import SCENE_ENTRY
from hslview.cook.headset.adb import Adb, NoHeadset, StepFailed, find_device
from hslview.cook.headset.backups import (
    ORIGINAL,
    UNFINISHED,
    BackupStore,
    unfinished_headsets,
)
from hslview.cook.headset.identity import Identity, identify
from hslview.cook.headset.packages import PackageManager, is_plain_name
from hslview.cook.headset.shell import HomeShell
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.support.output import write_atomically
from hslview.formats.support.progress import Progress, unwatched

WAY_BACK = "`hslview headset restore` puts the headset's own home back"

CUT_SHORT = Code(
    "headset-change-unfinished",
    Severity.WARNING,
    "An install or a restore was cut short, or Haven is missing from the headset.",
)
NO_ORIGINAL = Code(
    "headset-no-original",
    Severity.WARNING,
    "A cook has Haven's place on the headset, and this computer has no backup of the original.",
)
DAMAGED_BACKUP = Code(
    "headset-backup-damaged",
    Severity.WARNING,
    "A backup's files are not those that its record lists, or a later hslview made it.",
)
NOT_PULLED = Code("headset-not-pulled", Severity.ERROR, "One home could not be copied.")


@dataclass(frozen=True)
class InstalledCopy:
    """A copy of an installed package, in a folder that is soon removed."""

    files: list[Path]
    identity: Identity


class Headset:
    def __init__(self, adb: Adb) -> None:
        self.adb = adb
        self.packages = PackageManager(adb)
        self.shell = HomeShell(adb)
        # Over Wi-Fi, adb names a headset by its address, and its backups must still be found.
        over_wifi = ":" in adb.serial or "._tcp" in adb.serial
        self.serial = (self.getprop("ro.serialno") if over_wifi else None) or adb.serial
        self.store = BackupStore(self.serial)

    def getprop(self, name: str) -> str | None:
        reply = self.adb.run("shell", "getprop", name)
        return reply.text.strip() or None if reply.ok else None

    @contextmanager
    def copy_of(self, package: str) -> Iterator[InstalledCopy | None]:
        """Copy an installed package for the length of the block. Yield None if it is absent."""
        with TemporaryDirectory(prefix="hslview-") as scratch:
            files = self.packages.copy(package, Path(scratch))
            yield InstalledCopy(files, identify(files[0].read_bytes())) if files else None

    @contextmanager
    def changing(self, what: str) -> Iterator[None]:
        """Record on disk that the headset is being changed, until the block ends well."""
        self.store.write_note(UNFINISHED, what)
        try:
            yield
        except NoHeadset as error:
            raise NoHeadset(f"{error}. Once it is connected again, {WAY_BACK}") from error
        self.store.drop_note(UNFINISHED)

    def unfinished(self) -> list[Finding]:
        """Say whether an earlier command left the headset halfway."""
        if what := self.store.note(UNFINISHED):
            return [CUT_SHORT(f"{what} did not finish; {WAY_BACK}")]
        if self.store.backups(ORIGINAL) and not self.packages.paths(haven.PACKAGE):
            return [CUT_SHORT(f"Haven is missing from the headset; {WAY_BACK}")]
        return []

    def backup_findings(self, installed: Identity | None) -> list[Finding]:
        findings = [
            DAMAGED_BACKUP(f"{each.folder} is damaged or too new, and is not used")
            for each in self.store.backups(ORIGINAL)
            if not each.is_whole
        ]
        if installed and installed.cook_mark and not self.store.original():
            message = (
                f"the Haven on the headset is a cook ({installed.cook_mark}), and there is no "
                "backup of the original here, so hslview cannot restore it; if you have one "
                "elsewhere, give it to `hslview headset restore --backup=FOLDER`"
            )
            findings.append(NO_ORIGINAL(message))
        return findings

    def status(self) -> tuple[dict[str, Any], list[Finding]]:
        with self.copy_of(haven.PACKAGE) as copy:
            installed = copy.identity if copy else None
        selection = self.shell.selection() if self.shell.has_root else None
        homes, backup = self.shell.homes_in_use(), self.store.original()
        facts = {
            "serial": self.serial,
            "model": self.getprop("ro.product.model"),
            "build": self.getprop("ro.build.display.id"),
            "shell": self.shell.version(),
            "root": self.shell.has_root,
            "home": selection.split("/")[2] if selection else next(iter(homes), None),
            "haven": ("cook" if installed.cook_mark else "original") if installed else "missing",
            "backup": str(backup.folder) if backup else None,
        }
        return facts, self.backup_findings(installed)

    def homes(self) -> list[str]:
        """List the packages whose names are those of homes."""
        names = filter(is_plain_name, self.packages.names())
        return sorted(name for name in names if "environment" in name or ".env." in name)

    def pull_homes(
        self, folder: Path, progress: Progress = unwatched
    ) -> tuple[dict[str, list[Path]], list[Finding]]:
        """Copy each home into a folder of its package's name. No file there is replaced."""
        names = self.homes()
        pulled, findings = {}, []
        for done, name in enumerate(names):
            progress(name, done, len(names))
            try:
                with self.copy_of(name) as copy:
                    if copy and any(map(holds_scene, copy.files)):
                        pulled[name] = _save(copy.files, folder / name)
            except StepFailed as error:
                findings.append(NOT_PULLED(f"{name}: {error}"))
        return pulled, findings


def connect(serial: str | None = None) -> Headset:
    """Find the headset, or raise NoHeadset with what to do."""
    try:
        headset = Headset(find_device(serial))
    except NoHeadset as error:
        if waiting := unfinished_headsets():
            message = f"{error}. A change to {waiting[0]} did not finish: once it is connected,"
            raise NoHeadset(f"{message} {WAY_BACK}") from error
        raise
    maker = headset.getprop("ro.product.manufacturer")
    if maker and not maker.lower().startswith(("oculus", "meta", "facebook")):
        raise NoHeadset(f"{headset.adb.serial} is made by {maker}; connect a Meta Quest instead")
    return headset


def holds_scene(file: Path) -> bool:
    try:
        return SCENE_ENTRY in ZipArchive(file.read_bytes())
    except FormatError:
        return False


def _save(files: list[Path], folder: Path) -> list[Path]:
    """Write the files, unless the folder holds others: it may be someone's only copy of Haven."""
    targets = [folder / file.name for file in files]
    for file, target in zip(files, targets, strict=True):
        if target.is_file() and target.read_bytes() != file.read_bytes():
            raise StepFailed(f"{target} is another version and is left alone; pull to a new folder")
    for file, target in zip(files, targets, strict=True):
        if not target.is_file():
            write_atomically(target, file.read_bytes())
    return targets
