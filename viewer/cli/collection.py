"""Collections: the homes in a folder, the names of their cooks, and one verdict on them all."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hslview.formats import Finding, HslviewError, Severity
from hslview.formats.findings import Code, has_errors
from hslview.formats.port import Port, is_port_file, read_port
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.terminal import list_findings, say, show, show_table

NOT_EXAMINED = Code(
    "not-examined", Severity.ERROR, "One of several homes could not be checked or compared."
)

COOK_SUFFIX = ".v205.apk"
_HOME_SUFFIXES = (".apk", ".zip", ".ovrscene", ".glb", ".gltf", ".dpc")


def port_in(home: str | Path) -> Port:
    """Read a home's choices if it is a port file. A fault in it is reported when it is opened."""
    with suppress(HslviewError):
        return read_port(home) if is_port_file(home) else Port()
    return Port()


def homes_in(given: str) -> list[str]:
    """List the homes in a folder. A file, or a folder that is one home unpacked, is itself."""
    folder = Path(given)
    try:
        listed = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        return [given]
    # A port file stands for the files that it names. Other TOML, such as a project's, is no home.
    ports = [p for p in listed if is_port_file(p) and p.name != "pyproject.toml" and p.is_file()]
    named = {path for port in ports for path in port_in(port).files}
    homes = (path for path in listed if path.suffix.lower() in _HOME_SUFFIXES)
    files = sorted([*ports, *(path for path in homes if path not in named)], key=str)
    parts = [f for f in files if f.name.lower().startswith(("_world_model.", "scene.zip"))]
    if not files or parts or (len(files) == 1 and files[0].suffix.lower() == ".gltf"):
        return [given]
    return [str(path) for path in files]


def sources_in(given: str) -> list[str]:
    """List the homes in a folder, without the cooks that an earlier run left among them."""
    return [home for home in homes_in(given) if not home.endswith(COOK_SUFFIX)] or [given]


def stems_of(homes: Sequence[str]) -> Iterator[str]:
    """Yield the name for each home's outputs, numbered where two would get the same."""
    taken: set[str] = set()
    for home in homes:
        stem = Path(home).resolve().stem.removesuffix(".gltf").removesuffix(".v79")
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        yield name


def cooks_of(sources: Sequence[str], homes: Sequence[str]) -> dict[str, str]:
    """Find each source's cook among `homes`: by the name that `cook` gives it, or by its own."""
    named = {Path(home).name.casefold(): home for home in homes if not _is_among(home, sources)}
    found = {}
    for source, stem in zip(sources, stems_of(sources), strict=True):
        chosen = Path(port_in(source).cook.get("output", "")).name
        names = (name.casefold() for name in (stem + COOK_SUFFIX, chosen, f"{stem}.apk"))
        if name := next((name for name in names if name in named), None):
            found[source] = named[name]
    return found


def _is_among(home: str, others: Sequence[str]) -> bool:
    path = Path(home)
    return any(path.name == o.name and path.resolve() == o.resolve() for o in map(Path, others))


@dataclass
class HomeResult:
    """What was found in one home of a collection."""

    home: str
    findings: list[Finding]
    fields: dict[str, Any] = field(default_factory=dict)  # its JSON; empty if it was not examined

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def result(self) -> str:
        if not self.fields:
            return "not examined"
        return "fails" if has_errors(self.findings) else "passes"

    def to_json(self) -> dict[str, Any]:
        findings = [finding.to_json() for finding in self.findings]
        return {"input": self.home, "ok": False, "findings": findings} | self.fields


def examine_all(
    args: argparse.Namespace,
    homes: Sequence[str],
    examine: Callable[[str], HomeResult],
    key: str,
    general: Sequence[Finding] = (),
) -> int:
    """Examine each home, whatever befalls the others. Print one summary, and return one status.

    The JSON lists the homes under `key`. `general` findings are about none of them.
    """
    outcomes = []
    for home in homes:
        try:
            outcome = examine(home)
        except (HslviewError, MemoryError) as error:
            cause = str(error) if isinstance(error, HslviewError) else f"{home}: out of memory"
            say(f"hslview: {cause}")
            outcome = HomeResult(home, [NOT_EXAMINED(cause)])
        outcomes.append(outcome)
        if not args.json and outcome.fields:
            show(f"{home} {outcome.result}")
            list_findings(outcome.findings, sys.stdout, indent="  ")

    ok = not any(has_errors(each.findings) for each in outcomes)
    if args.json:
        reports = [each.to_json() for each in outcomes]
        findings = [f | {"input": each["input"]} for each in reports for f in each["findings"]]
        findings += [each.to_json() for each in general]
        lone = reports[0] if len(reports) == 1 else {}  # reads as that home's own report too
        show_json(lone | {"ok": ok, key: reports, "findings": findings})
    else:
        _summarise(outcomes, general)
    if not any(each.fields for each in outcomes):
        return 2
    return 0 if ok else 1


def _summarise(outcomes: list[HomeResult], general: Sequence[Finding]) -> None:
    show()
    counted = Severity.ERROR, Severity.WARNING
    rows = ((each.result, *map(each.count, counted), each.home) for each in outcomes)
    show_table(["result", "errors", "warnings", "home"], rows)
    list_findings(general, sys.stdout)
    results = [each.result for each in outcomes]
    line = f"{results.count('passes'):,} of {len(results):,} homes pass"
    if skipped := results.count("not examined"):
        line += f"; {skipped:,} could not be examined"
    show(line)
