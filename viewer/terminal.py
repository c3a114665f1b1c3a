"""Talking to the terminal: results on standard output, all else on standard error."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from hslview.formats.findings import Finding
from hslview.formats.support.messages import escaped
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.grouping import grouped

_MOST_OF_ONE_CODE = 8


def tolerate_any_text() -> None:
    """Write UTF-8 to files and pipes, and escape whatever cannot be encoded.

    Python would write the system's code page there, which on Windows holds few names.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


def show(line: str = "") -> None:
    """Print a line of the result, on standard output."""
    print(escaped(line))


def say(line: str) -> None:
    """Print a message, on standard error."""
    print(escaped(line), file=sys.stderr)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, with numbers to the right and floats to two places."""
    rows = list(rows)
    cells = [list(headings), *([_cell(value) for value in row] for row in rows)]
    for column in range(len(headings)):
        numeric = any(isinstance(row[column], int | float) for row in rows)
        width = min(max(len(line[column]) for line in cells), 48)
        for line in cells:
            line[column] = line[column].rjust(width) if numeric else line[column].ljust(width)
    for line in cells:
        show("  ".join(line).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if value is None else escaped(str(value))


def list_findings(
    findings: Iterable[Finding], stream: TextIO | None = None, *, indent: str = ""
) -> None:
    """Print findings, errors first and equal ones together, by default on standard error."""
    groups: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    lines = []
    for group in grouped(findings):
        groups[group.code] += 1
        if groups[group.code] > _MOST_OF_ONE_CODE:
            left_out[group.code] += len(group.members)
            continue
        lines.append(f"{group.severity}: {group.text} [{group.code}]")
        remarks = [f"  {each.line}" for each in group.members if each.remark]
        lines += remarks[:_MOST_OF_ONE_CODE]
        if len(remarks) > _MOST_OF_ONE_CODE:
            lines.append(f"  and {len(remarks) - _MOST_OF_ONE_CODE:,} more; --json lists all")
    lines += [f"and {count} more [{code}]; --json lists all" for code, count in left_out.items()]
    for line in lines:
        print(indent + escaped(line), file=stream or sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a Progress that draws a bar, only on a terminal and only if the work is slow."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from tqdm import tqdm

    layout = "{desc} {bar} {n_fmt}/{total_fmt} {elapsed}"
    with tqdm(total=1, delay=0.3, leave=False, miniters=0, bar_format=layout) as bar:

        def advance(activity: str, done: int, total: int) -> None:
            bar.total = max(total, 1)
            bar.set_description_str(escaped(activity), refresh=False)
            bar.update(done - bar.n)

        yield advance


def has_display() -> bool:
    # The window is an X11 one, which Wayland desktops serve through DISPLAY too.
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))
