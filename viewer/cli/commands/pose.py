"""Save the world positions that the vertex shaders give each drawn mesh, as a numpy .npz."""

import argparse
from pathlib import Path

from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.settings import Shot
from hslview.viewer.terminal import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    flags.add_view_flags(parser, "animation_time", "shaders")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    from hslview.viewer.poses import pose, write_poses

    shot = Shot(**flags.given_view_flags(args))
    project = flags.project_of(args, args.home)
    project.vet_output(args.output)
    scene = project.source
    poses = pose(scene, shot.animation_time, shaders=shot.shaders)
    write_poses(args.output, poses)
    if report(args, {"output": str(args.output), "meshes": list(poses)}, scene.findings):
        show(f"wrote {args.output}: {len(poses):,} meshes at {shot.animation_time:g} s")
    return 0
