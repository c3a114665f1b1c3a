"""Show a Quest home beside its V205 cook, in a window or as a picture.

HOME is an APK, zip, .ovrscene, glTF, OPA, V205 asset or BigFile, or `demo`.
"""

import argparse
import math
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hslview.formats import HslviewError, Scene
from hslview.formats.output import refuse_overwriting
from hslview.viewer.cli import flags, reference
from hslview.viewer.cli.terminal import has_display, list_findings, progress_bar, report, say, show
from hslview.viewer.homes import DEMOS
from hslview.viewer.settings import Layout, Shot

if TYPE_CHECKING:
    from hslview.viewer.pictures import Studio

_DEMO_PICTURE = Path("hslview-demo.png")
_LONGEST_DEFAULT_LOOP = 20  # seconds; a loop's frames are all held in memory
_UNKNOWN_LOOP = 4  # seconds, for motion that only a home's own shader knows
_WINDOW_FLAGS = {
    "watch": "reload and cook again when a file changes",
    "mute": "start with the home's sound off",
    "select": "start with a mesh selected",
    "solo": "show only the selected mesh",
    "flip": "start in the A/B layout, on B",
    "errors": "colour each mesh by its error",
}


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        show(f"hslview {version('hslview')}")
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hslview [HOME [OTHER]] [flags]\n       hslview COMMAND …"
    parser.add_argument("home", nargs="?", metavar="HOME")
    parser.add_argument("other", nargs="?", metavar="OTHER", help="a second home, shown beside it")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    pictures = parser.add_argument_group("pictures")
    pictures.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=".png or .jpg; a sequence if it holds {frame}; .gif or .webp for a loop",
    )
    pictures.add_argument(
        "--frames",
        type=flags.positive(int, 100_000),
        metavar="N",
        help="of a sequence or loop; the longest motion's unless given",
    )
    pictures.add_argument(
        "--frame-rate", type=flags.positive(float, 1000), default=30, metavar="FPS", help="30"
    )
    window = parser.add_argument_group("the window only")
    for name, about in _WINDOW_FLAGS.items():
        kind: dict[str, Any] = {"metavar": "MESH"} if name == "select" else {"action": "store_true"}
        window.add_argument(f"--{name}", help=about, **kind)
    reference.add_flags(parser)
    flags.add_view_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    shot = Shot(**flags.given_view_flags(args))
    homes = [home for home in (args.home, args.other) if home is not None]
    if args.reference_threshold is not None and not args.reference:
        raise HslviewError("--reference-threshold needs --reference=x.png")
    if (args.output or args.reference) and not homes:
        raise HslviewError("name a home to draw, such as `hslview demo --output=demo.png`")
    scenes = flags.open_homes(homes, args)
    if args.reference:
        return _compare_pictures(args, scenes, reference.fitted_shot(args, shot))
    if args.output:
        _spare_inputs(args, [args.output])
    elif has_display():
        return _open_window(args, scenes, shot)
    elif args.home in DEMOS:
        say("There is no display, so the demo is drawn to a file.")
        args.output, shot = (
            _DEMO_PICTURE.resolve(),
            replace(shot, layout=shot.layout or Layout.SPLIT),
        )
    else:
        raise HslviewError("there is no display for a window; add --output=x.png for a picture")
    return _write_pictures(args, scenes, shot)


def _open_window(args: argparse.Namespace, scenes: list[Scene], shot: Shot) -> int:
    from hslview.viewer.window.launch import Start, launch
    from hslview.viewer.window.request import Request

    list_findings(finding for scene in scenes for finding in scene.findings)
    homes = tuple(home for home in (args.home, args.other) if home is not None)
    request = Request(homes, tuple(args.companions), args.choose, args.clip)
    given = frozenset(flags.given_view_flags(args))
    start = Start(given=given, **{name: getattr(args, name) for name in _WINDOW_FLAGS})
    with launch(request, scenes, shot, start) as app:
        app.run()
    return 0


def _write_pictures(args: argparse.Namespace, scenes: list[Scene], shot: Shot) -> int:
    from hslview.viewer import picture_files
    from hslview.viewer.pictures import Studio

    picture_files.require_picture_name(args.output)
    with progress_bar() as progress, Studio(scenes, shot, progress) as studio:
        moving = picture_files.is_loop(args.output) or picture_files.is_sequence(args.output)
        times = _times(args, studio) if moving else [shot.animation_time]

        def picture(frame: int) -> Any:
            progress("drawing", frame, len(times))
            return studio.picture(times[frame])

        if picture_files.is_loop(args.output):
            written = [args.output]
            picture_files.write_loop(args.output, map(picture, range(len(times))), args.frame_rate)
        else:
            written = [picture_files.numbered(args.output, frame) for frame in range(len(times))]
            _spare_inputs(args, written)
            for frame, path in enumerate(written):
                picture_files.write_picture(path, picture(frame))
        findings = studio.findings
    if report(args, {"outputs": [str(path) for path in written]}, findings):
        show(f"wrote {written[0]}" + (f" to {written[-1]}" if len(written) > 1 else ""))
    return 0


def _compare_pictures(args: argparse.Namespace, scenes: list[Scene], shot: Shot) -> int:
    from hslview.viewer import picture_files, screenshots
    from hslview.viewer.pictures import Studio

    threshold = screenshots.Threshold.of(args.reference_threshold)
    if args.output:
        picture_files.require_picture_name(args.output)
    verdicts: list[screenshots.Verdict] = []
    with progress_bar() as progress, Studio(scenes, shot, progress) as studio:
        moving = picture_files.is_sequence(args.reference)
        times = _times(args, studio) if moving else [shot.animation_time]
        references = [picture_files.numbered(args.reference, n) for n in range(len(times))]
        outputs = [
            args.output and picture_files.numbered(args.output, n) for n in range(len(times))
        ]
        written = [*chain.from_iterable(map(screenshots.failure_paths, references, outputs))]
        reference.check_files(references, written)
        _spare_inputs(args, written)
        for time, expected, output in zip(times, references, outputs, strict=True):
            progress("comparing", len(verdicts), len(times))
            pixels = studio.picture(time)
            if output:
                picture_files.write_picture(output, pixels)
            verdicts.append(screenshots.judge(pixels, expected, threshold, output))
        findings = studio.findings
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


def _spare_inputs(args: argparse.Namespace, outputs: list[Path]) -> None:
    for output in outputs:
        refuse_overwriting(output, [args.home, args.other, *args.companions])


def _times(args: argparse.Namespace, studio: "Studio") -> list[float]:
    step = studio.shot.animation_speed_factor / args.frame_rate
    programs = [e.material.shader for r in studio.renderers for e in r.scene.instances]
    timed = any(shader.program.reads_time for shader in programs if shader)
    length = studio.longest_loop() or _UNKNOWN_LOOP * timed
    length = min(length, _LONGEST_DEFAULT_LOOP * studio.shot.animation_speed_factor)
    frames = args.frames or max(math.ceil(length / step - 0.01), 1)
    return [studio.shot.animation_time + frame * step for frame in range(frames)]
