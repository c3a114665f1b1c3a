"""The `--output` flags of the view command: a picture, a sequence or a loop."""

import argparse
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hslview.formats.support.arrays import Array
from hslview.formats.support.output import refuse_overwriting
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.project import Project
from hslview.viewer.settings import Shot
from hslview.viewer.terminal import progress_bar, show

if TYPE_CHECKING:
    from hslview.viewer.images.offscreen import OffscreenView

_LONGEST_DEFAULT_LOOP = 20  # seconds; a loop's frames are all held in memory
_UNKNOWN_LOOP = 4  # seconds, for motion that only a home's own shader knows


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

    spare_inputs(project, [args.output])
    picture_files.require_picture_name(args.output)
    with progress_bar() as progress, OffscreenView(project, shot, progress) as offscreen:
        moving = picture_files.is_loop(args.output) or picture_files.is_sequence(args.output)
        times = frame_times(args, offscreen) if moving else [shot.animation_time]

        def picture(frame: int) -> Array:
            progress("drawing", frame, len(times))
            return offscreen.picture(times[frame])

        if picture_files.is_loop(args.output):
            written = [args.output]
            picture_files.write_loop(args.output, map(picture, range(len(times))), args.frame_rate)
        else:
            written = [picture_files.numbered(args.output, frame) for frame in range(len(times))]
            spare_inputs(project, written)
            for frame, path in enumerate(written):
                picture_files.write_picture(path, picture(frame))
        findings = offscreen.findings
    if report(args, {"outputs": [str(path) for path in written]}, findings):
        show(f"wrote {written[0]}" + (f" to {written[-1]}" if len(written) > 1 else ""))
    return 0


def spare_inputs(project: Project, outputs: Iterable[Path]) -> None:
    for output in outputs:
        refuse_overwriting(output, project.inputs)


def frame_times(args: argparse.Namespace, offscreen: "OffscreenView") -> list[float]:
    """The moments of a sequence or loop: `--frames` of them, or the longest motion's worth."""
    start, speed = offscreen.shot.animation_time, offscreen.shot.animation_speed_factor
    step = speed / args.frame_rate
    length = offscreen.longest_loop() or (_UNKNOWN_LOOP if _shaders_read_time(offscreen) else 0)
    length = min(length, _LONGEST_DEFAULT_LOOP * speed)
    # The margin keeps rounding from adding a last frame that would repeat the first.
    frames = args.frames or max(math.ceil(length / step - 0.01), 1)
    return [start + frame * step for frame in range(frames)]


def _shaders_read_time(offscreen: "OffscreenView") -> bool:
    return any(
        instance.material.shader.program.reads_time
        for renderer in offscreen.renderers
        for instance in renderer.scene.instances
        if instance.material.shader
    )
