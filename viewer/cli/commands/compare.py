"""Measure anyone's cook against its source, and name the cause of each difference.

Without COOKED, the source is cooked first. Exits 1 if there is an error.

SOURCE may be a folder of homes, and COOKED the folder that they were cooked into.
"""

import argparse
import sys
from pathlib import Path

from hslview.formats import HslviewError, Severity
from hslview.formats.findings import Code
from hslview.formats.support.output import require_writable, write_atomically
from hslview.viewer.cli import collection, flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.comparison import Comparison
from hslview.viewer.terminal import list_findings, progress_bar, show, show_table

NO_SOURCE = Code(
    "cook-without-source", Severity.WARNING, "A home in the folder of cooks has no source's name."
)

_MOST_FAULTLESS_ROWS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("cooked", nargs="?", metavar="COOKED")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="write a page to share, or a folder of them",
    )
    flags.add_view_flags(parser, "shaders")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    sources = [args.source] if args.choose else collection.sources_in(args.source)
    homes = collection.homes_in(args.cooked) if args.cooked else []
    cooks = collection.cooks_of(sources, homes)
    is_one_pair = len(sources) == len(homes) == 1 and not cooks
    if sources != [args.source] and not is_one_pair:
        return _compare_all(args, sources, homes, cooks)
    comparison = _compare(args, sources[0], cooks.get(sources[0], args.cooked), args.report)
    if args.json:
        show_json(comparison.to_json())
    else:
        _print(comparison)
    return 0 if comparison.ok else 1


def _compare_all(
    args: argparse.Namespace, sources: list[str], homes: list[str], cooks: dict[str, str]
) -> int:
    if args.cooked and not Path(args.cooked).is_dir():
        raise HslviewError(f"{args.cooked}: several homes need the folder that holds their cooks")
    pages: dict[str, Path] = {}
    if args.report and args.report.suffix.lower() == ".html" and not args.report.is_dir():
        if len(sources) > 1:
            raise HslviewError(f"{args.report}: several homes need a folder as --report")
        pages = {sources[0]: args.report}
    elif args.report:
        require_writable(args.report, folder=True)
        stems = zip(sources, collection.stems_of(sources), strict=True)
        pages = {source: args.report / f"{stem}.html" for source, stem in stems}

    def outcome(source: str) -> collection.HomeResult:
        if args.cooked and source not in cooks:
            advice = f"cook it there, as NAME{collection.COOK_SUFFIX}"
            raise HslviewError(f"{source}: {args.cooked} holds no cook of it; {advice}")
        comparison = _compare(args, source, cooks.get(source), pages.get(source))
        fields = {"cooked": cooks.get(source), **comparison.to_json()}
        return collection.HomeResult(source, comparison.findings, fields)

    used = {Path(each).resolve() for each in (*sources, *cooks.values(), args.cooked) if each}
    unused = (home for home in homes if Path(home).resolve() not in used)
    strays = [
        NO_SOURCE(f"{home}: no source has that name, so it is not compared") for home in unused
    ]
    return collection.examine_all(args, sources, outcome, "comparisons", strays)


def _compare(
    args: argparse.Namespace, source: str, cooked: str | None, page: Path | None
) -> Comparison:
    project = flags.project_of(args, source, cooked)
    if page:
        project.vet_output(page)
    with progress_bar() as progress:
        comparison = project.compare(progress)
        if page:
            from hslview.viewer.comparison.report import report_page

            text = report_page(comparison, project, progress)
            write_atomically(page, text.encode("utf-8", "replace"))
    return comparison


def _print(comparison: Comparison) -> None:
    ranked = comparison.worst_first()
    faulty = sum(bool(mesh.causes) for mesh in ranked)
    listed = ranked[: faulty + _MOST_FAULTLESS_ROWS]
    show_table(
        ["mesh", "error mm", "allowed mm", "at s", "causes"],
        [
            (m.name, m.max_error_mm, m.tolerance_mm, m.worst_time, ", ".join(m.causes) or m.excuse)
            for m in listed
        ],
    )
    if len(ranked) > len(listed):
        show(f"and {len(ranked) - len(listed):,} more, all closer; --json lists all")
    show()
    list_findings((f for f in comparison.findings if f.severity is Severity.ERROR), sys.stdout)
    list_findings(f for f in comparison.findings if f.severity is not Severity.ERROR)
    show(comparison.verdict)
