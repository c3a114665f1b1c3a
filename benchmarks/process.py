"""The wall time, CPU time and peak memory of one process. Needs Linux or macOS.

On Linux a child's peak starts at its parent's size, so this file, run as a script, is a small
parent that stands between the runner and what is measured.
"""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

_LONGEST = 3600  # seconds


class MeasurementError(Exception):
    """A program failed, or did not do the work that was to be measured."""


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # resident, of the largest single process
    output: str
    cpu_seconds: float


def measure(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> Usage:
    words = [sys.executable, "-I", "-S", __file__, *map(str, command)]
    parent = subprocess.run(
        words, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )
    if parent.returncode:
        complaint = parent.stderr.strip().rpartition("\n")[2]
        raise MeasurementError(f"exit status {parent.returncode}: {complaint}")
    return Usage(*json.loads(parent.stdout))


def _watch(command: list[str]) -> int:
    import resource  # here, so that the module still imports on Windows

    started = perf_counter()
    child = subprocess.run(command, stdout=subprocess.PIPE, timeout=_LONGEST)
    seconds = perf_counter() - started
    unit = 1 if sys.platform == "darwin" else 1024
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak, cpu = used.ru_maxrss * unit / 1e6, used.ru_utime + used.ru_stime
    print(json.dumps([seconds, peak, child.stdout.decode(errors="replace"), cpu]))
    return child.returncode


if __name__ == "__main__":
    sys.exit(_watch(sys.argv[1:]))
