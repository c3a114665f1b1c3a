"""Putting other files in Haven's place. This is the only code that removes anything."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hslview.cook import haven
from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.backups import UNFINISHED
from hslview.cook.headset.device import WAY_BACK, Headset, InstalledCopy
from hslview.cook.headset.identity import Identity, own_signer
from hslview.formats.support.progress import Progress


def needs_backup(headset: Headset, installed: Identity, signer: str | None = None) -> bool:
    """Whether to back up what is installed, before files by `signer` take its place.

    Everything is backed up but the user's own cook, and even that while it is the only home.
    """
    is_own = installed.cook_mark and installed.signer and installed.signer in (own_signer(), signer)
    return not (is_own and headset.store.original())


def needs_removal(installed: Identity, signer: str | None) -> bool:
    """Android updates a package only with files by the same signer."""
    return signer is None or installed.signer != signer


def back_up(headset: Headset, copy: InstalledCopy | None, signer: str | None = None) -> None:
    """Keep a copy for good, once a second pull has given the same bytes."""
    if copy and needs_backup(headset, copy.identity, signer):
        if not headset.packages.holds(haven.PACKAGE, copy.files):
            raise StepFailed("two copies of Haven differ; try another cable or port")
        headset.store.keep(copy.files, copy.identity)


def swap(
    headset: Headset,
    installed: InstalledCopy | None,
    files: Sequence[Path],
    signer: str | None,
    progress: Progress,
) -> None:
    """Install files as Haven in place of `installed`, which is backed up. Undo it on failure."""
    try:
        if installed and needs_removal(installed.identity, signer):
            progress("removing", 0, 1)
            headset.packages.uninstall(haven.PACKAGE)
        progress("installing", 0, 1)
        headset.packages.install(haven.PACKAGE, files)
    except StepFailed as error:
        original = headset.store.original()
        ways_back = [each.files for each in (installed, original) if each]
        for earlier in ways_back:
            try:
                _put_back(headset, earlier)
            except StepFailed:
                continue
            headset.shell.reload()
            headset.store.drop_note(UNFINISHED)
            raise StepFailed(f"{error}. The headset has its earlier home again") from error
        advice = f"Nor could the earlier home be put back; restart the headset. Then {WAY_BACK}"
        raise StepFailed(f"{error}. {advice}" if ways_back else str(error)) from error


def _put_back(headset: Headset, files: Sequence[Path]) -> None:
    packages = headset.packages
    with suppress(StepFailed):
        if packages.holds(haven.PACKAGE, files):
            return
    if packages.paths(haven.PACKAGE):
        # It arrived damaged, or the system has just installed it. It must not outrank an original.
        has_original = headset.store.original() is not None
        try:
            with headset.copy_of(haven.PACKAGE) as copy:
                if copy and needs_backup(headset, copy.identity):
                    headset.store.keep(copy.files, copy.identity, doubtful=has_original)
        except StepFailed:
            if not has_original:
                raise
        packages.uninstall(haven.PACKAGE)
    try:
        packages.install(haven.PACKAGE, files)
    except StepFailed:
        packages.install_system_copy(haven.PACKAGE)
        if not packages.holds(haven.PACKAGE, files):
            raise
