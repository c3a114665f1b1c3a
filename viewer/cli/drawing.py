"""The `--output` flags of the view command: a picture, a sequence or a loop."""

import argparse
from pathlib import Path

from hslview.formats.support.arrays import Array
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.project import Project
from hslview.viewer.settings import Shot
from hslview.viewer.terminal import progress_bar, show


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("pictures")
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=".png or .jpg; a sequence if it holds {frame}; .gif or .webp for a loop",
    )
    group.add_argument(
        "--frames",
        type=flags.positive(int, 100_000),
        metavar="N",
        help="of a sequence or loop; the longest motion's unless given",
    )
    group.add_argument(
        "--frame-rate", type=flags.positive(float, 1000), default=30, metavar="FPS", help="30"
    )


def write_pictures(args: argparse.Namespace, project: Project, shot: Shot) -> int:
    from hslview.viewer.images import picture_files
    from hslview.viewer.images.offscreen import OffscreenView

    picture_files.require_picture_name(args.output)
    project.vet_output(picture_files.numbered(args.output, 0))
    with progress_bar() as progress, OffscreenView(project, shot, progress) as offscreen:
        moving = picture_files.is_loop(args.output) or picture_files.is_sequence(args.output)
        times = offscreen.times(args.frame_rate, args.frames if moving else 1)

        def picture(frame: int) -> Array:
            progress("drawing", frame, len(times))
            return offscreen.picture(times[frame])

        if picture_files.is_loop(args.output):
            written = [args.output]
            picture_files.write_loop(args.output, map(picture, range(len(times))), args.frame_rate)
        else:
            written = [picture_files.numbered(args.output, frame) for frame in range(len(times))]
            project.refuse_overwriting(*written)
            for frame, path in enumerate(written):
                picture_files.write_picture(path, picture(frame))
        findings = offscreen.findings
    if report(args, {"outputs": [str(path) for path in written]}, findings):
        show(f"wrote {written[0]}" + (f" to {written[-1]}" if len(written) > 1 else ""))
    return 0
