"""Measure hslview beside another checkout, the floor, f3d and Quest Home Editor; print a table.

Times drift, so each round runs every program in turn, and the table holds medians of the rounds.
Sizes, memory and errors do not, and are measured in the first round only.
f3d runs if it is installed (`pip install -e .[bench]`). Exits 1 if a measurement failed.
"""

import argparse
import compileall
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.jobs import REPOSITORY, Jobs, Setup, home_folder
from benchmarks.process import MeasurementError
from benchmarks.table import BESIDE, ROWS, SCALED, Key, markdown, with_net_times
from hslview.formats import HslviewError
from hslview.viewer.cli.flags import positive

_USUAL_ROWS = [name for name in ROWS if name != "scaling"]


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--scaling", action="store_true", help="also run ten times Large")
    parser.add_argument("--beside", type=Path, metavar="DIR", help="another checkout to measure")
    parser.add_argument(
        "--alone", action="append", default=[], metavar="ROW", help="a row that --beside leaves out"
    )
    parser.add_argument("--cpu", action="store_true", help="time processes by their CPU time")
    parser.add_argument("--qhe", type=Path, metavar="PATH", help="its binary; needs a display")
    parser.add_argument("--no-f3d", action="store_true", help="leave f3d out")
    parser.add_argument("--scale", type=positive(float, 100), default=1, help="of every home; 1")
    parser.add_argument("--rounds", type=positive(int, 100), default=3, help="3")
    parser.add_argument("--frames", type=positive(int, 10_000), default=20, help="in a run; 20")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep homes, cooks and pictures")
    args = parser.parse_args(argv)
    if unknown := {*args.rows, *args.alone} - set(ROWS):
        parser.error(f"no row is called {min(unknown)}; the rows are {', '.join(ROWS)}")
    if args.beside and not (args.beside / ".typing" / "hslview" / "cook").is_dir():
        parser.error(f"{args.beside} is not a checkout of hslview")
    if args.qhe and not os.access(args.qhe, os.X_OK):
        parser.error(f"{args.qhe} is not a program")
    if args.qhe and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        parser.error("Quest Home Editor needs a display: xvfb-run -s '-screen 0 1920x1080x24' …")
    args.rows = list(dict.fromkeys([*(args.rows or _USUAL_ROWS), *["scaling"] * args.scaling]))
    return args


class _Homes(dict[tuple[str, bool], Jobs]):
    """The jobs on each home, for this checkout or for the one beside it, made when asked for."""

    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self._args = args
        self._setup = Setup(folder, args.frames, args.qhe and args.qhe.absolute(), args.cpu)

    def __missing__(self, key: tuple[str, bool]) -> Jobs:
        home, beside = key
        kind, scale = SCALED.get(home, (home, 1))
        folder = self._setup.folder / home.replace("×", "-x")
        files = partial(home_folder, kind, scale * self._args.scale, folder)
        checkout = self._args.beside.resolve() if beside else REPOSITORY
        return self.setdefault(key, Jobs(files, checkout, folder / (BESIDE * beside), self._setup))


def _round(args: argparse.Namespace, number: int) -> Iterator[tuple[str, str, str]]:
    """Yield the home, the program and the job of each measurement in a round."""
    present = {"qhe": args.qhe, "f3d": not args.no_f3d and find_spec("f3d")}
    for name in args.rows:
        row = ROWS[name]
        for home, job in row.timed + row.once * (number == 1):
            programs = [job.partition("_")[0]]
            if programs == ["hslview"] and args.beside and name not in args.alone:
                programs.insert(number % 2, BESIDE)  # they take turns to go first
            yield from ((home, each, job) for each in programs if present.get(each, True))


def _measure(
    args: argparse.Namespace, homes: _Homes
) -> tuple[dict[Key, float], dict[tuple[str, str, str], str]]:
    """The median of each figure, and why each job that failed did so."""
    samples: dict[Key, list[float]] = defaultdict(list)
    failures: dict[tuple[str, str, str], str] = {}
    for number in range(1, args.rounds + 1):
        for home, program, job in dict.fromkeys(_round(args, number)):
            if (home, program, job) in failures:
                continue
            try:
                figures = getattr(homes[home, program == BESIDE], job)()
            except (MeasurementError, HslviewError) as error:
                figures, failures[home, program, job] = {}, str(error)
            for figure, value in figures.items():
                samples[Key(home, program, figure)].append(value)
            outcome = ", ".join(f"{figure} {value:.4g}" for figure, value in figures.items())
            print(f"round {number}, {home}, {program}: {outcome or 'failed'}", file=sys.stderr)
    return {key: median(values) for key, values in samples.items()}, failures


def main(argv: Sequence[str] | None = None) -> int:
    args = _arguments(argv)
    # An installed wheel has its bytecode. A checkout may have none, and be told to write none.
    for checkout in filter(None, (REPOSITORY, args.beside)):
        for package in ("formats", "cook", "viewer", "assets"):
            compileall.compile_dir(checkout / package, quiet=2)
    with TemporaryDirectory() as scratch:
        homes = _Homes(args, (args.keep or Path(scratch)).resolve())
        figures, failures = _measure(args, homes)
    print(
        markdown((line for row in args.rows for line in ROWS[row].lines), with_net_times(figures))
    )
    renderer = "".join({f", {jobs.renderer}" for jobs in homes.values() if jobs.renderer})
    method = f"Medians of {args.rounds} rounds, {args.frames} frames a run, at scale {args.scale:g}"
    print(f"\n{method}; {os.cpu_count()} cores{renderer}{'; CPU time' * args.cpu}.")
    for (home, program, job), cause in failures.items():
        print(f"\nNot measured: {program}'s {job} on {home}: {cause}")
    return int(any(program != BESIDE for _, program, _ in failures))


if __name__ == "__main__":
    sys.exit(main())
