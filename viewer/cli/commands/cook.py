"""Port a home to a signed V205 APK, and say what each mesh became.

Give several homes, or a folder of them, to cook them all into the folder named by --output.
Exits 1 if an APK was written but something was skipped or breaks a rule, and 2 if none was.
"""

import argparse
from collections.abc import Sequence
from os.path import isdir, lexists  # unlike Path's, these never raise
from pathlib import Path
from typing import Any

from hslview.cook import Cooked, CookedMesh
from hslview.formats import HslviewError, Severity
from hslview.formats.findings import Code
from hslview.formats.support.output import refuse_overwriting, require_writable
from hslview.viewer.cli import flags
from hslview.viewer.cli.collection import COOK_SUFFIX, port_in, sources_in, stems_of
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.terminal import list_findings, progress_bar, say, show, show_table

NOT_COOKED = Code("not-cooked", Severity.ERROR, "One of several homes could not be cooked.")

_MOST_ROWS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("homes", nargs="+", metavar="HOME")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"or a folder; NAME{COOK_SUFFIX} unless given",
    )
    flags.add_cook_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    flags.project_of(args)  # options that clash are refused once, not for each home
    homes = [home for given in args.homes for home in sources_in(given)]
    if homes == args.homes and len(homes) == 1:
        folder = args.output or port_in(homes[0]).cook.get("output") or Path()
        output = _outputs(homes, folder)[0] if isdir(folder) else folder  # noqa: PTH112
        cooked = _cook(homes[0], output, args, homes)
        if args.json:
            show_json({"output": str(output), **cooked.to_json()})
        return 0 if cooked.ok else 1
    return _cook_several(homes, args)


def _cook_several(homes: list[str], args: argparse.Namespace) -> int:
    folder = args.output or Path()
    if not isdir(folder) and (lexists(folder) or folder.suffix.lower() == ".apk"):  # noqa: PTH112
        raise HslviewError(f"{folder}: several homes need a folder as --output")
    if args.output:
        require_writable(folder, folder=True)
    reports: list[dict[str, Any]] = []
    inputs = [*homes, *(str(path) for home in homes for path in port_in(home).files)]
    for home, named in zip(homes, _outputs(homes, folder), strict=True):
        output = named if args.output else port_in(home).cook.get("output", named)
        try:
            cooked = _cook(home, output, args, inputs)
            reports.append({"input": home, "output": str(output), **cooked.to_json()})
        except HslviewError as error:
            say(f"hslview: {error}")
            failure = NOT_COOKED(str(error)).to_json()
            reports.append({"input": home, "output": None, "ok": False, "findings": [failure]})
    ok = all(each["ok"] for each in reports)
    written = sum(each["output"] is not None for each in reports)
    if args.json:
        findings = [finding for each in reports for finding in each["findings"]]
        show_json({"ok": ok, "cooks": reports, "findings": findings})
    else:
        show(f"cooked {written} of {len(homes)} homes")
    if not written:
        return 2
    return 0 if ok else 1


def _cook(home: str, output: Path, args: argparse.Namespace, homes: Sequence[str]) -> Cooked:
    refuse_overwriting(output, homes)
    with progress_bar() as progress:
        cooked = flags.project_of(args, home).save_cook(output, progress)
    if not args.json:
        _print(cooked, output)
    return cooked


def _outputs(homes: Sequence[str], folder: Path) -> list[Path]:
    return [folder / f"{stem}{COOK_SUFFIX}" for stem in stems_of(homes)]


def _row(mesh: CookedMesh) -> tuple[object, ...]:
    frames = mesh.frames if mesh.loop else None
    return mesh.name, mesh.method, frames, float(mesh.error_mm), mesh.size / 1000, mesh.shader


def _print(cooked: Cooked, output: Path) -> None:
    listed = cooked.meshes
    if len(listed) > _MOST_ROWS:
        listed = sorted(listed, key=lambda mesh: -mesh.error_mm)[:_MOST_ROWS]
    show_table(["mesh", "became", "frames", "error mm", "KB", "shader"], map(_row, listed))
    if len(listed) < len(cooked.meshes):
        show(f"and {len(cooked.meshes) - len(listed):,} more, with less error; --json lists all")
    kinds, largest = cooked.budget.kinds, cooked.budget.largest
    show("")
    show(", ".join(f"{kind} {size / 1e6:,.2f} MB" for kind, size in kinds.items()))
    show_table(["largest", "kind", "KB"], [(e.name, e.kind, e.size / 1000) for e in largest])
    list_findings(cooked.findings)
    show(f"wrote {output}: {cooked.package}, {len(cooked.apk) / 1e6:,.1f} MB")
