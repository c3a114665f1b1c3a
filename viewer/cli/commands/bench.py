"""Measure frame times without a window, waiting for each frame's pixels."""

import argparse
from statistics import median
from time import perf_counter

from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.settings import Shot
from hslview.viewer.terminal import show

_FRAME_STEP = 1 / 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    parser.add_argument("other", nargs="?", metavar="OTHER")
    parser.add_argument("--frames", type=flags.positive(int, 100_000), default=60, metavar="N")
    flags.add_view_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    started = perf_counter()
    from hslview.viewer.images.offscreen import OffscreenView

    shot = Shot(**flags.given_view_flags(args))
    with OffscreenView(flags.project_of(args, args.home, args.other), shot) as offscreen:
        offscreen.draw(shot.animation_time)
        offscreen.canvas.read_with_alpha()
        first_frame = perf_counter() - started
        frames, submits = [], []
        for number in range(1, args.frames + 1):
            before, in_driver = perf_counter(), offscreen.gpu.drawing_seconds
            offscreen.draw(shot.animation_time + number * _FRAME_STEP * shot.animation_speed_factor)
            submitted = perf_counter()
            offscreen.canvas.read_with_alpha()
            frames.append(perf_counter() - before)
            submits.append(submitted - before - (offscreen.gpu.drawing_seconds - in_driver))
        figures = {
            "frame_ms": 1000 * median(frames),
            "submit_ms": 1000 * median(submits),
            "first_frame_s": first_frame,
            "draw_calls": sum(renderer.draw_calls for renderer in offscreen.renderers),
            "triangles": sum(renderer.scene.triangle_count for renderer in offscreen.renderers),
            "frames": args.frames,
            "renderer": offscreen.gpu.name,
        }
        findings = offscreen.findings
    if report(args, figures, findings):
        show("{frame_ms:.1f} ms a frame, of which Python {submit_ms:.2f} ms".format(**figures))
        show("first frame after {first_frame_s:.2f} s".format(**figures))
        show("{draw_calls:,} draw calls, {triangles:,} triangles, on {renderer}".format(**figures))
    return 0
