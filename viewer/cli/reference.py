"""The `--reference` flags of the view command."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hslview.formats import HslviewError
from hslview.viewer.settings import Shot


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("screenshot tests")
    group.add_argument(
        "--reference",
        type=Path,
        metavar="FILE",
        help="exit 1 unless the picture is this one, whose size it takes; may hold {frame}",
    )
    group.add_argument(
        "--reference-threshold",
        metavar="LEVELS,SHARE",
        help="how far a pixel may be off, of 255, and the share of pixels that may be off by more; "
        "3,0.00005 unless given. One number up to 1 is the share, and 0 is exact",
    )


def fitted_shot(args: argparse.Namespace, shot: Shot) -> Shot:
    """The shot at the size of the reference, unless a flag gives another."""
    from hslview.viewer.picture_files import is_loop, is_sequence, numbered
    from hslview.viewer.screenshots import read_reference

    if args.output and is_loop(args.output):
        raise HslviewError(f"{args.output}: a loop cannot be compared; use x{{frame}}.png")
    if args.output and is_sequence(args.output) != is_sequence(args.reference):
        raise HslviewError("put {frame} in both --output and --reference, or in neither")
    height, width = read_reference(numbered(args.reference, 0)).shape[:2]
    return shot if "resolution" in args else replace(shot, resolution=(width, height))


def check_files(references: Sequence[Path], written: Sequence[Path]) -> None:
    """Before anything is drawn: each reference exists, and nothing will be written over one."""
    for reference in references:
        if not reference.is_file():
            raise HslviewError(f"{reference}: there is no such reference; give fewer --frames")
    kept = {_identity(reference) for reference in references}
    for path in written:
        if path.exists() and _identity(path) in kept:
            raise HslviewError(f"{path}: that is the reference; give the output another name")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
