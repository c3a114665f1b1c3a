"""Show a Quest home beside its V205 cook, in a window or as a picture.

HOME is an APK, zip, .ovrscene, glTF, OPA, V205 asset or BigFile, or `demo`.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from hslview.formats import HslviewError
from hslview.viewer.cli import drawing, flags, reference
from hslview.viewer.project import DEMOS, Project
from hslview.viewer.settings import Layout, Shot
from hslview.viewer.terminal import has_display, list_findings, say, show

_DEMO_PICTURE = Path("hslview-demo.png")
_WINDOW_FLAGS = {
    "watch": "reload and cook again when a file changes",
    "mute": "start with the home's sound off",
    "select": "start with a mesh selected",
    "solo": "show only the selected mesh",
    "flip": "start in the A/B layout, on B",
    "errors": "colour each mesh by its error",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hslview [HOME [OTHER]] [flags]\n       hslview COMMAND …"
    parser.add_argument("home", nargs="?", metavar="HOME")
    parser.add_argument("other", nargs="?", metavar="OTHER", help="a second home, shown beside it")
    parser.add_argument("--version", action="store_true", help="show the version")
    drawing.add_flags(parser)
    window = parser.add_argument_group("the window only")
    for name, about in _WINDOW_FLAGS.items():
        kind: dict[str, Any] = {"metavar": "MESH"} if name == "select" else {"action": "store_true"}
        window.add_argument(f"--{name}", help=about, **kind)
    reference.add_flags(parser)
    flags.add_view_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        show(f"hslview {version('hslview')}")
        return 0
    shot = Shot(**flags.given_view_flags(args))
    project = flags.project_of(args, args.home, args.other)
    if args.reference_threshold is not None and not args.reference:
        raise HslviewError("--reference-threshold needs --reference=x.png")
    if (args.output or args.reference) and not project.homes:
        raise HslviewError("name a home to draw, such as `hslview demo --output=demo.png`")
    if args.reference:
        return reference.compare_pictures(args, project, shot)
    if args.output:
        return drawing.write_pictures(args, project, shot)
    if has_display():
        return _open_window(args, project, shot)
    if args.home not in DEMOS:
        _ = project.scenes  # a home that cannot be opened is the greater trouble
        raise HslviewError("there is no display for a window; add --output=x.png for a picture")
    say("There is no display, so the demo is drawn to a file.")
    args.output = _DEMO_PICTURE.resolve()
    return drawing.write_pictures(args, project, replace(shot, layout=shot.layout or Layout.SPLIT))


def _open_window(args: argparse.Namespace, project: Project, shot: Shot) -> int:
    from hslview.viewer.window.launch import WindowFlags, launch

    list_findings(finding for scene in project.scenes for finding in scene.findings)
    given = frozenset(flags.given_view_flags(args))
    window = WindowFlags(given=given, **{name: getattr(args, name) for name in _WINDOW_FLAGS})
    with launch(project, shot, window) as app:
        app.run()
    return 0
