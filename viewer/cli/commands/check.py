"""Say whether a headset will take a home, and what it costs. Needs no OpenGL.

Exits 1 if the home breaks a rule.
"""

import argparse
import sys

from hslview.formats import Severity
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.terminal import list_findings, progress_bar, show, show_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    flags.add_opening_flags(parser, clip=False)


def run(args: argparse.Namespace) -> int:
    with progress_bar() as progress:
        result = flags.project_of(args, args.home).check(progress)
    if args.json:
        show_json(result.to_json())
    else:
        show_table(["budget", ""], [(k.replace("_", " "), v) for k, v in result.budget.items()])
        show()
        list_findings(result.findings, sys.stdout)
        errors = sum(finding.severity is Severity.ERROR for finding in result.findings)
        show(f"{args.home}: {errors:,} error{'s' * (errors != 1)}")
    return 0 if result.ok else 1
