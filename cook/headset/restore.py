"""Putting the headset's own home back."""

from pathlib import Path

from hslview.cook import haven
from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.backups import SELECTION, UNFINISHED, read_backup
from hslview.cook.headset.device import Headset, InstalledCopy
from hslview.cook.headset.identity import Identity, identify
from hslview.cook.headset.packages import base_first, file_hash, is_whole_zip
from hslview.cook.headset.report import HeadsetReport
from hslview.cook.headset.swap import back_up, needs_backup, needs_removal, swap
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding
from hslview.formats.support.progress import Progress, unwatched
from hslview.formats.support.user_files import BACKUP_RECORD

NOTHING_TO_RESTORE = "the headset has its own home; there is nothing to restore"
_NO_BACKUP = (
    "there is no whole backup of Haven for this headset, and its system kept no copy; give one "
    "with --backup=FOLDER, or uninstall the cook by hand and let the headset download Haven again"
)


def plan_restore(headset: Headset, folder: Path | None = None) -> tuple[list[str], list[Finding]]:
    """List the steps of a restore, if there are any, and what the user should know first."""
    original = _original(headset, folder)
    with headset.copy_of(haven.PACKAGE) as copy:
        installed = copy.identity if copy else None
        in_place = _is_in_place(headset, copy, original, chosen=folder is not None)
    steps = []
    if not in_place and original is None:
        steps.append("ask the system for its own copy of Haven")
    elif not in_place and original:
        if installed and needs_backup(headset, installed):
            steps.append(f"back up what has Haven's place in {headset.store.folder}")
        if installed and needs_removal(installed, original.identity.signer):
            steps.append(f"uninstall what has Haven's place ({haven.PACKAGE})")
        steps.append(f"install Haven from {original.files[0].parent}")
    if selection := _selection_to_restore(headset):
        steps.append(f"select {selection}")
    if steps or headset.store.note(UNFINISHED):
        steps.append("restart the headset's shell")
    return steps, headset.backup_findings(None)


def restore(
    headset: Headset, folder: Path | None = None, progress: Progress = unwatched
) -> HeadsetReport:
    """Restore Haven, from `folder` or else from the headset's backup, and the selected home."""
    original = _original(headset, folder)
    if folder and original:
        headset.store.keep(original.files, original.identity)
    selection = _selection_to_restore(headset)
    progress("looking at the headset", 0, 1)
    with headset.copy_of(haven.PACKAGE) as installed:
        in_place = _is_in_place(headset, installed, original, chosen=folder is not None)
        if not in_place and original:
            back_up(headset, installed)
        elif not in_place and not _system_copy_returns(headset) and not selection:
            raise StepFailed(_NO_BACKUP)
        with headset.changing("restoring the headset's own home"):
            if not in_place and original:
                swap(headset, installed, original.files, original.identity.signer, progress)
            if selection:
                headset.shell.select(selection)
            headset.store.drop_note(SELECTION)
            headset.shell.reload()
    return HeadsetReport(summary="restored the headset's own home")


def _original(headset: Headset, folder: Path | None) -> InstalledCopy | None:
    if folder is None:
        backup = headset.store.original()
        return InstalledCopy(backup.files, Identity(signer=backup.signer)) if backup else None
    files = base_first(list(folder.glob("*.apk")))
    if not files:
        raise HslviewError(f"{folder}: it holds no APK; give the folder with Haven's base.apk")
    has_record = (folder / BACKUP_RECORD).exists()
    if not (read_backup(folder).is_whole if has_record else all(map(is_whole_zip, files))):
        raise HslviewError(f"{folder}: this backup is damaged; give another copy of it")
    identity = identify(files[0].read_bytes())
    if identity.package != haven.PACKAGE:
        raise HslviewError(f"{folder}: it holds {identity.package}; give a backup of Haven")
    if identity.cook_mark:
        raise HslviewError(f"{folder}: it holds a cook ({identity.cook_mark}); give the original")
    return InstalledCopy(files, identity)


def _is_in_place(
    headset: Headset, installed: InstalledCopy | None, original: InstalledCopy | None, chosen: bool
) -> bool:
    """Whether Haven needs no restoring. An update by its own signer is left as it is."""
    if installed is None:
        # A rooted headset may never have had Haven, and then only its selection was changed.
        return original is None and headset.store.note(SELECTION) is not None
    lacks_files = original and len(installed.files) < len(original.files)
    if original and (chosen or lacks_files or not installed.identity.signer):
        return sorted(map(file_hash, installed.files)) == sorted(map(file_hash, original.files))
    same_signer = original is None or installed.identity.signer == original.identity.signer
    return same_signer and not installed.identity.cook_mark


def _selection_to_restore(headset: Headset) -> str | None:
    selection = headset.store.note(SELECTION)
    if selection and headset.shell.selection() != selection:
        return selection
    return None


def _system_copy_returns(headset: Headset) -> bool:
    headset.packages.install_system_copy(haven.PACKAGE)
    with headset.copy_of(haven.PACKAGE) as copy:
        return bool(copy and not copy.identity.cook_mark)
