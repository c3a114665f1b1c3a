"""Writing files so that a failure leaves what was there before."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hslview.formats.errors import HslviewError
from hslview.formats.support.messages import file_trouble
from hslview.formats.support.user_files import irreplaceable


@contextmanager
def atomic_output(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends well.

    A `durable` file is whole even after a power cut, at the price of waiting for the disk.
    """
    # Beside the target, since a rename is atomic only within one file system.
    partial = path.parent / f".hslview-{secrets.token_hex(8)}.part"
    try:
        _refuse_replacing(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_output(path) as file:
        file.write(data)


def require_writable(path: Path, *, folder: bool = False) -> None:
    """Raise now, before any work, if a file or a `folder` of files cannot be written at `path`.

    Only trying tells: permission bits know nothing of read-only disks, access lists or the names
    that a file system refuses. The trial is in a folder of its own, and leaves nothing behind.
    """
    try:
        if not folder:
            _refuse_replacing(path)
            if sys.platform == "win32" and path.exists():
                path.open("r+b").close()  # there, a file that is in use cannot be replaced
        target = Path(os.path.realpath(path if folder else path.parent))
        target /= "x" if folder else path.name
        base = next(filter(os.path.lexists, target.parents), target.parent)
        (trial := base / f".hslview-{secrets.token_hex(4)}").mkdir()
        try:
            (trial / target.parent.relative_to(base)).mkdir(parents=True, exist_ok=True)
            (trial / target.relative_to(base)).touch()
        finally:
            shutil.rmtree(trial, ignore_errors=True)
    except OSError as error:
        raise _unwritable(path, error) from error


def _refuse_replacing(path: Path) -> None:
    if kept := irreplaceable(path):
        raise HslviewError(f"{path}: that is {kept}, and is left alone; choose another name")
    if path.exists() and not path.is_file():  # a rename would replace even /dev/null
        raise HslviewError(f"{path}: it is not a file, and is left alone; choose another name")


def _unwritable(path: Path, error: OSError) -> HslviewError:
    trouble = file_trouble(error, path, "choose another place")
    return HslviewError(f"{path}: cannot write it {trouble}")


def refuse_overwriting(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` is one of `inputs`, under its own name or through a link."""
    for each in inputs:
        with suppress(OSError, ValueError):
            if each is not None and output.samefile(each):
                raise HslviewError(f"{output}: that is the input; give the output another name")
