"""Write a home as one .glb, with its hierarchy, materials, skins and animation, for Blender."""

import argparse
from pathlib import Path

from hslview.formats import HslviewError
from hslview.formats.export import to_glb
from hslview.formats.support.output import write_atomically
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.terminal import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.glb")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() != ".glb":
        raise HslviewError(f"{args.output}: export writes binary glTF; end the name in .glb")
    project = flags.project_of(args, args.home)
    project.vet_output(args.output)
    scene = project.source
    data, findings = to_glb(scene)
    write_atomically(args.output, data)
    if report(args, {"output": str(args.output)}, [*scene.findings, *findings]):
        show(f"wrote {args.output}")
    return 0
