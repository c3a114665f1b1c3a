"""Measure hslview beside the floor, f3d and Quest Home Editor, and print a Markdown table.

Times drift, so each round runs every program in turn, and the table holds medians of the rounds.
f3d runs if it is installed (`pip install -e .[bench]`). Exits 1 if a measurement failed.
"""

import argparse
import compileall
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.jobs import Jobs
from benchmarks.process import MeasurementError
from benchmarks.table import ROWS, TENFOLD, Key, markdown
from hslview.formats import HslviewError
from hslview.viewer.cli.flags import positive

_USUAL_ROWS = [name for name in ROWS if name != "scaling"]


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--scaling", action="store_true", help="also run ten times Large")
    parser.add_argument("--qhe", type=Path, metavar="PATH", help="its binary; needs a display")
    parser.add_argument("--no-f3d", action="store_true", help="leave f3d out")
    parser.add_argument("--scale", type=positive(float, 100), default=1, help="of every home; 1")
    parser.add_argument("--rounds", type=positive(int, 100), default=3, help="3")
    parser.add_argument("--frames", type=positive(int, 10_000), default=20, help="in a run; 20")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep homes, cooks and pictures")
    args = parser.parse_args(argv)
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row is called {min(unknown)}; the rows are {', '.join(ROWS)}")
    if args.qhe and not os.access(args.qhe, os.X_OK):
        parser.error(f"{args.qhe} is not a program")
    if args.qhe and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        parser.error("Quest Home Editor needs a display: xvfb-run -s '-screen 0 1920x1080x24' …")
    args.rows = list(dict.fromkeys([*(args.rows or _USUAL_ROWS), *["scaling"] * args.scaling]))
    return args


def _homes(args: argparse.Namespace, folder: Path) -> dict[str, Jobs]:
    qhe = args.qhe and args.qhe.absolute()
    kinds = {name: (name, args.scale) for name in ("large", "many", "alive")}
    kinds[TENFOLD] = "large", 10 * args.scale
    return {
        home: Jobs(kind, scale, folder / home.replace("×", "-x"), args.frames, qhe)
        for home, (kind, scale) in kinds.items()
    }


def _measure(
    args: argparse.Namespace, homes: Mapping[str, Jobs]
) -> tuple[dict[Key, float], dict[tuple[str, str], str]]:
    """The median of each figure, and why each job that failed did so."""
    present = {"qhe": args.qhe, "f3d": not args.no_f3d and find_spec("f3d")}
    samples: dict[Key, list[float]] = defaultdict(list)
    failures: dict[tuple[str, str], str] = {}
    for number in range(1, args.rounds + 1):
        for home, job in dict.fromkeys(job for row in args.rows for job in ROWS[row].jobs):
            program = job.partition("_")[0]
            if not present.get(program, True) or (home, job) in failures:
                continue
            try:
                figures = getattr(homes[home], job)()
            except (MeasurementError, HslviewError) as error:
                figures, failures[home, job] = {}, str(error)
            for figure, value in figures.items():
                samples[Key(home, program, figure)].append(value)
            outcome = ", ".join(f"{figure} {value:.4g}" for figure, value in figures.items())
            print(f"round {number}, {home}, {job}: {outcome or 'failed'}", file=sys.stderr)
    return {key: median(values) for key, values in samples.items()}, failures


def main(argv: Sequence[str] | None = None) -> int:
    args = _arguments(argv)
    # An installed wheel has its bytecode. A checkout may have none, and be told to write none.
    for package in ("formats", "cook", "viewer", "assets"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with TemporaryDirectory() as scratch:
        homes = _homes(args, (args.keep or Path(scratch)).resolve())
        figures, failures = _measure(args, homes)
    print(markdown((line for row in args.rows for line in ROWS[row].lines), figures))
    renderer = "".join({f", {jobs.renderer}" for jobs in homes.values() if jobs.renderer})
    method = f"Medians of {args.rounds} rounds, {args.frames} frames a run, at scale {args.scale:g}"
    print(f"\n{method}; {os.cpu_count()} cores{renderer}.")
    for (home, job), cause in failures.items():
        print(f"\nNot measured: {job} on {home}: {cause}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
