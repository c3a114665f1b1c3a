"""The headset's packages: listing, copying, comparing, installing and removing them."""

import hashlib
import re
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hslview.cook.headset.adb import TRANSFER, Adb, StepFailed

_SETTLE_SECONDS = 10  # `pm path` can lag behind an install
_PLAIN_NAME = re.compile(r"\w[\w.+=-]*", re.ASCII)
_PLAIN_PATH = re.compile(r"/[\w./+=~@-]+", re.ASCII)  # a .bat file would act on other signs
_INSTALL_ERRORS = {
    "UPDATE_INCOMPATIBLE": "a copy by another signer is still there, perhaps in another user's "
    "profile; remove it there, or on a rooted headset choose another --package",
    "NO_CERTIFICATES": "the APK is not signed; cook it again",
    "INSUFFICIENT_STORAGE": "the headset is full; free some space",
    "OLDER_SDK": "the headset's system is too old for a V205 home; update it",
}


def is_plain_name(name: str) -> bool:
    """Whether a name from the headset or from a record is safe as one part of a path."""
    return bool(_PLAIN_NAME.fullmatch(name))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def base_first(files: Sequence[Path]) -> list[Path]:
    return sorted(files, key=lambda file: (file.name.startswith("split"), file.name))


def is_whole_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        return False


def polling(seconds: float) -> Iterator[float]:
    """Yield the seconds gone by: at once, and then twice a second until the time is up."""
    start = time.monotonic()
    yield 0
    while time.monotonic() - start < seconds:
        time.sleep(0.5)
        yield time.monotonic() - start


class PackageManager:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb

    def names(self) -> list[str]:
        if names := self._listed("pm", "list", "packages"):
            return names
        raise StepFailed("the headset lists no packages; let it finish starting, and try again")

    def paths(self, package: str) -> list[str]:
        """List a package's files on the headset: none if it is absent, several if it is split."""
        paths = self._listed("pm", "path", package)
        if not paths and package in self.names():  # an absent package and a failure look alike
            raise StepFailed(f"the headset does not say where {package} is; try again")
        return paths

    def copy(self, package: str, folder: Path) -> list[Path]:
        """Pull every file of a package into a folder, and test their checksums. Base first."""
        files = {folder / PurePosixPath(path).name: path for path in self.paths(package)}
        for file, path in files.items():
            self._pull(path, file)
            with file.open("rb") as opened:
                is_zip = opened.read(2) == b"PK" or file.name == "base.apk"
            if is_zip and not is_whole_zip(file):
                raise StepFailed(f"the copy of {path} is damaged; try another cable or port")
        return base_first(list(files))

    def holds(self, package: str, files: Sequence[Path]) -> bool:
        """Whether the installed package consists of exactly these files. It is pulled to tell."""
        return sorted(map(self._pulled_hash, self.paths(package))) == sorted(map(file_hash, files))

    def install(self, package: str, files: Sequence[Path]) -> None:
        """Install a package's files, and verify that they are what the headset then has."""
        verb = "install" if len(files) == 1 else "install-multiple"
        reply = self._adb.run(verb, "-r", "-d", "-g", *map(str, files), seconds=TRANSFER)
        said = f"{reply.text}\n{reply.errors}"
        if not re.search("^Success", said, re.M):  # adb can print Failure and exit 0
            code = re.search(r"INSTALL_\w+", said)
            causes = (f": {cause}" for name, cause in _INSTALL_ERRORS.items() if name in said)
            fault = code[0] if code else reply.last_line
            raise StepFailed(f"Android refused {package} ({fault}){next(causes, '')}")
        if not any(self.holds(package, files) for _ in polling(_SETTLE_SECONDS)):
            raise StepFailed(f"Android took {package}, but its files are not those that were sent")

    def install_system_copy(self, package: str) -> None:
        """Bring back the system's own copy of a package, if it kept one."""
        self._adb.shell("cmd", "package", "install-existing", "--user", "0", package)

    def uninstall(self, package: str) -> None:
        for command in ("uninstall", "shell pm uninstall", "shell cmd package uninstall"):
            for_user = ("--user", "0") if command.startswith("shell") else ()
            self._adb.run(*command.split(), *for_user, package)
            if not self.paths(package):
                return
        raise StepFailed(
            f"{package} cannot be removed: it is part of this headset's system, "
            "so only root can change the home"
        )

    def _listed(self, *command: str) -> list[str]:
        return re.findall(r"^package:(\S+)", self._adb.shell(*command), re.M)

    def _pull(self, path: str, file: Path) -> None:
        if not (_PLAIN_PATH.fullmatch(path) and is_plain_name(file.name)):
            raise StepFailed(f"{path} is not a name that can be copied safely")
        reply = self._adb.run("pull", path, str(file), seconds=TRANSFER)
        if not (reply.ok and file.is_file() and file.stat().st_size):
            raise StepFailed(f"cannot copy {path} ({reply.last_line}); check the free disk space")

    def _pulled_hash(self, path: str) -> str:
        with TemporaryDirectory(prefix="hslview-") as scratch:
            self._pull(path, file := Path(scratch, "again.apk"))
            return file_hash(file)
