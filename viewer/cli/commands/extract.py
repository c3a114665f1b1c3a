"""Write a home's textures, sounds, templates, objects and shaders as ordinary files."""

import argparse
from pathlib import Path

from hslview.formats.export import extract
from hslview.formats.support.output import require_writable
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.terminal import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    require_writable(args.output, folder=True)
    project = flags.project_of(args, args.home)
    scene, inputs = project.source, project.inputs
    paths, findings = extract(scene, args.output, overwrite=args.overwrite, inputs=inputs)
    if report(args, {"outputs": [str(path) for path in paths]}, [*scene.findings, *findings]):
        show(f"wrote {len(paths):,} files to {args.output}")
    return 0
