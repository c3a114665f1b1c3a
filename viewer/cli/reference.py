"""The `--reference` flags of the view command."""

import argparse
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hslview.formats import HslviewError
from hslview.viewer.cli.reporting import report
from hslview.viewer.images import picture_files, screenshots
from hslview.viewer.images.picture_files import is_loop, is_sequence, numbered
from hslview.viewer.project import Project
from hslview.viewer.settings import Shot
from hslview.viewer.terminal import progress_bar, show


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


def compare_pictures(args: argparse.Namespace, project: Project, shot: Shot) -> int:
    from hslview.viewer.images.offscreen import OffscreenView

    shot = _fitted_shot(args, shot)
    threshold = screenshots.Threshold.of(args.reference_threshold)
    if args.output:
        picture_files.require_picture_name(args.output)
        project.vet_output(numbered(args.output, 0))
    moving = is_sequence(args.reference)
    verdicts: list[screenshots.Verdict] = []
    with progress_bar() as progress, OffscreenView(project, shot, progress) as offscreen:
        times = offscreen.times(args.frame_rate, args.frames if moving else 1)
        references, outputs = _checked_paths(args, project, len(times))
        for time, expected, output in zip(times, references, outputs, strict=True):
            progress("comparing", len(verdicts), len(times))
            pixels = offscreen.picture(time)
            if output:
                picture_files.write_picture(output, pixels)
            verdicts.append(screenshots.judge(pixels, expected, threshold, output))
        findings = offscreen.findings
    failed = [(each, time) for each, time in zip(verdicts, times, strict=True) if not each.ok]
    findings += [screenshots.PICTURE_DIFFERS(each.message, time=time) for each, time in failed]
    fields = {
        "ok": not failed,
        "pictures": [each.to_json() for each in verdicts],
        "outputs": [str(path) for path in outputs if path],
    }
    if report(args, fields, findings):
        tally = f" in {len(failed) or len(times)} of {len(times)} frames" if moving else ""
        show(f"{'differs from' if failed else 'matches'} {args.reference}{tally}")
    return 1 if failed else 0


def _fitted_shot(args: argparse.Namespace, shot: Shot) -> Shot:
    """Return the shot at the size of the reference, unless --resolution was given."""
    if args.output and is_loop(args.output):
        raise HslviewError(f"{args.output}: a loop cannot be compared; use x{{frame}}.png")
    if args.output and is_sequence(args.output) != is_sequence(args.reference):
        raise HslviewError("put {frame} in both --output and --reference, or in neither")
    height, width = screenshots.read_reference(numbered(args.reference, 0)).shape[:2]
    return shot if "resolution" in args else replace(shot, resolution=(width, height))


def _checked_paths(
    args: argparse.Namespace, project: Project, frames: int
) -> tuple[list[Path], list[Path | None]]:
    """Return each frame's reference and output. Refuse a missing or overwritten reference."""
    references = [numbered(args.reference, frame) for frame in range(frames)]
    outputs = [numbered(args.output, frame) if args.output else None for frame in range(frames)]
    for reference in references:
        if not reference.is_file():
            raise HslviewError(f"{reference}: there is no such reference; give fewer --frames")
    kept = {_identity(reference) for reference in references}
    written = [*chain(*map(screenshots.failure_paths, references, outputs))]
    for path in written:
        if path.exists() and _identity(path) in kept:
            raise HslviewError(f"{path}: that is the reference; give the output another name")
    project.refuse_overwriting(*written)
    return references, outputs


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
