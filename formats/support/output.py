"""Writing files so that a failure leaves what was there before."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hslview.formats.errors import HslviewError
from hslview.formats.support.messages import file_trouble


@contextmanager
def atomic_output(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends well.

    A `durable` file is whole even after a power cut, at the price of waiting for the disk.
    """
    # Beside the target, since a rename is atomic only within one file system.
    partial = path.parent / f".hslview-{secrets.token_hex(8)}.part"
    try:
        if path.exists() and not path.is_file():  # a rename would replace even /dev/null
            raise HslviewError(f"{path}: it is not a file, and is left alone; choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        trouble = file_trouble(error, path, "choose another place")
        raise HslviewError(f"{path}: cannot write it {trouble}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_output(path) as file:
        file.write(data)


def refuse_overwriting(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` is one of `inputs`, under its own name or through a link."""
    for each in inputs:
        with suppress(OSError, ValueError):
            if each is not None and output.samefile(each):
                raise HslviewError(f"{output}: that is the input; give the output another name")
