"""Say whether a headset will take a home, and what it costs. Needs no OpenGL.

Give several homes, or a folder of them, for one summary. Exits 1 if a home breaks a rule.
"""

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING

from hslview.formats import Severity
from hslview.viewer.cli import collection, flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.terminal import list_findings, progress_bar, show, show_table

if TYPE_CHECKING:
    from hslview.cook.check import CheckResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("homes", nargs="+", metavar="HOME")
    flags.add_opening_flags(parser, clip=False)


def run(args: argparse.Namespace) -> int:
    homes = args.homes if args.choose else [h for given in args.homes for h in _homes_in(given)]
    if homes != args.homes or len(homes) > 1:
        return collection.examine_all(args, homes, partial(_outcome, args), "checks")
    result = _check(args, homes[0])
    if args.json:
        show_json(result.to_json())
    else:
        show_table(["budget", ""], [(k.replace("_", " "), v) for k, v in result.budget.items()])
        show()
        list_findings(result.findings, sys.stdout)
        errors = sum(finding.severity is Severity.ERROR for finding in result.findings)
        show(f"{homes[0]}: {errors:,} error{'s' * (errors != 1)}")
    return 0 if result.ok else 1


def _homes_in(given: str) -> list[str]:
    """List a folder's homes. A cook that lies beside its source is checked in its place."""
    homes = collection.homes_in(given)
    cooked = collection.cooks_of(collection.sources_in(given), homes)
    return [home for home in homes if home not in cooked]


def _check(args: argparse.Namespace, home: str) -> "CheckResult":
    with progress_bar() as progress:
        return flags.project_of(args, home).check(progress)


def _outcome(args: argparse.Namespace, home: str) -> collection.HomeResult:
    result = _check(args, home)
    return collection.HomeResult(home, result.findings, result.to_json())
