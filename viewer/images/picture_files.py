"""Writing pictures: one file, a numbered sequence, or a loop to share."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image

from hslview.formats import HslviewError
from hslview.formats.support.arrays import Array
from hslview.formats.support.output import atomic_output

_FRAME = re.compile(r"\{frame(?::0?(\d))?\}")  # {frame:4} pads to four digits, as in f3d
_STILLS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 2},
    ".jpg": {"format": "JPEG", "quality": 92},
    ".jpeg": {"format": "JPEG", "quality": 92},
    ".gif": {"format": "GIF"},
    ".webp": {"format": "WEBP", "quality": 70},
}


def is_sequence(path: Path) -> bool:
    return _FRAME.search(str(path)) is not None


def is_loop(path: Path) -> bool:
    return path.suffix.lower() in (".gif", ".webp") and not is_sequence(path)


def numbered(path: Path, frame: int) -> Path:
    return Path(_FRAME.sub(lambda match: str(frame).zfill(int(match[1] or 0)), str(path)))


def require_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _STILLS:
        raise HslviewError(f"{path}: not a picture's name; end it in .png, .jpg, .gif or .webp")


def write_picture(path: Path, pixels: Array) -> None:
    require_picture_name(path)
    with atomic_output(path) as file:
        Image.fromarray(pixels).save(file, **_STILLS[path.suffix.lower()])


def write_loop(path: Path, frames: Iterable[Array], frame_rate: float) -> None:
    first, *rest = (Image.fromarray(frame) for frame in frames)
    # GIF counts in hundredths of a second. Rounding the running total keeps the loop's length.
    tick = 10 if path.suffix.lower() == ".gif" else 1
    ends = [round(1000 * n / frame_rate / tick) * tick for n in range(len(rest) + 2)]
    durations = [max(end - start, tick) for start, end in pairwise(ends)]
    with atomic_output(path) as file:
        timing: dict[str, Any] = {"duration": durations if rest else durations[0], "loop": 0}
        first.save(
            file, save_all=True, append_images=rest, **timing, **_STILLS[path.suffix.lower()]
        )
