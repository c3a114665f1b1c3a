"""Where the user's signing key and headset backups lie. Neither can be made again."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

BACKUP_RECORD = "backup.json"  # marks a folder as a headset backup
_LARGEST_KEY = 1 << 16  # bytes


def default_key_path() -> Path:
    folder = os.environ.get("HSLVIEW_CONFIG_DIR") or platformdirs.user_config_dir("hslview", False)
    return Path(folder) / "signing-key.pem"


def headsets_folder() -> Path:
    """Return the folder that has a folder of backups for each headset."""
    folder = os.environ.get("HSLVIEW_DATA_DIR") or platformdirs.user_data_dir("hslview", False)
    return Path(folder).absolute() / "headsets"


def irreplaceable(path: Path) -> str | None:
    """Say what is kept at `path`, if it is a key or the place of ours, or lies in a backup."""
    real = Path(os.path.realpath(path))
    if _same_place(real, Path(os.path.realpath(default_key_path()))):
        return "your signing key"
    if _holds_a_key(real):
        return "a private key"
    in_headsets = any(_same_place(each, headsets_folder()) for each in real.parents[2:3])
    if in_headsets and os.path.lexists(real.parent / BACKUP_RECORD):
        return "in a backup of your headset"
    return None


def _holds_a_key(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size < _LARGEST_KEY:
            return b"PRIVATE KEY-----" in path.read_bytes()
    return False


def _same_place(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)  # whatever the letter case, where the file system ignores it
    except OSError:
        return one == other
