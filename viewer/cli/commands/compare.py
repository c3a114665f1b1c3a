"""Measure anyone's cook against its source, and name the cause of each difference.

Without COOKED, the source is cooked first. Exits 1 if there is an error.
"""

import argparse
import sys
from pathlib import Path

from hslview.formats import Severity
from hslview.formats.support.output import write_atomically
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.comparison import Comparison
from hslview.viewer.terminal import list_findings, progress_bar, show, show_table

_MOST_FAULTLESS_ROWS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("cooked", nargs="?", metavar="COOKED")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page to share")
    flags.add_view_flags(parser, "shaders")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    project = flags.project_of(args, args.source, args.cooked)
    if args.report:
        project.refuse_overwriting(args.report)
    with progress_bar() as progress:
        comparison = project.compare(progress)
        if args.report:
            from hslview.viewer.comparison.report import report_page

            page = report_page(comparison, project, progress)
            write_atomically(args.report, page.encode("utf-8", "replace"))
    if args.json:
        show_json(comparison.to_json())
    else:
        _print(comparison)
    return 0 if comparison.ok else 1


def _print(comparison: Comparison) -> None:
    ranked = comparison.worst_first()
    faulty = sum(bool(mesh.causes) for mesh in ranked)
    listed = ranked[: faulty + _MOST_FAULTLESS_ROWS]
    show_table(
        ["mesh", "error mm", "allowed mm", "at s", "causes"],
        [
            (m.name, m.max_error_mm, m.tolerance_mm, m.worst_time, ", ".join(m.causes))
            for m in listed
        ],
    )
    if len(ranked) > len(listed):
        show(f"and {len(ranked) - len(listed):,} more, all closer; --json lists all")
    show()
    list_findings((f for f in comparison.findings if f.severity is Severity.ERROR), sys.stdout)
    list_findings(f for f in comparison.findings if f.severity is not Severity.ERROR)
    show(comparison.verdict)
