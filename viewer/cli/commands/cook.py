"""Port a home to a signed V205 APK, and say what each mesh became.

Give several homes, or a folder of them, to cook them all into the folder named by --output.
Exits 1 if an APK was written but something was skipped or breaks a rule, and 2 if none was.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hslview.cook import Cooked, CookedMesh
from hslview.formats import HslviewError, Severity
from hslview.formats.findings import Code
from hslview.formats.port import Port, is_port_file, read_port
from hslview.formats.support.output import refuse_overwriting
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.terminal import list_findings, progress_bar, say, show, show_table

NOT_COOKED = Code("not-cooked", Severity.ERROR, "One of several homes could not be cooked.")

_SUFFIX = ".v205.apk"
_HOME_SUFFIXES = (".apk", ".zip", ".ovrscene", ".glb", ".gltf", ".dpc")
_MOST_ROWS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("homes", nargs="+", metavar="HOME")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=f"or a folder; NAME{_SUFFIX} unless given"
    )
    flags.add_cook_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    flags.project_of(args)  # options that clash are refused once, not for each home
    homes = [home for given in args.homes for home in _homes_in(given)]
    if homes == args.homes and len(homes) == 1:
        folder = args.output or _port_in(homes[0]).cook.get("output") or Path()
        output = next(_outputs(homes, folder)) if folder.is_dir() else folder
        cooked = _cook(homes[0], output, args, homes)
        if args.json:
            show_json({"output": str(output), **cooked.to_json()})
        return 0 if cooked.ok else 1
    return _cook_several(homes, args)


def _cook_several(homes: list[str], args: argparse.Namespace) -> int:
    folder = args.output or Path()
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() == ".apk"):
        raise HslviewError(f"{folder}: several homes need a folder as --output")
    reports: list[dict[str, Any]] = []
    inputs = [*homes, *(str(path) for home in homes for path in _port_in(home).files)]
    for home, named in zip(homes, _outputs(homes, folder), strict=True):
        output = named if args.output else _port_in(home).cook.get("output", named)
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


def _port_in(home: str | Path) -> Port:
    """Read a home's choices if it is a port file. A fault in it is reported when it is cooked."""
    with suppress(HslviewError):
        return read_port(home) if is_port_file(home) else Port()
    return Port()


def _homes_in(given: str) -> list[str]:
    """List the homes in a folder. A file, or a folder that is one home unpacked, is itself."""
    folder = Path(given)
    try:
        listed = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        return [given]
    # A port file stands for the files that it names. Other TOML, such as a project's, is no home.
    ports = [p for p in listed if is_port_file(p) and p.name != "pyproject.toml" and p.is_file()]
    named = {path for port in ports for path in _port_in(port).files}
    homes = (path for path in listed if path.suffix.lower() in _HOME_SUFFIXES)
    files = sorted([*ports, *(path for path in homes if path not in named)])
    parts = [f for f in files if f.name.lower().startswith(("_world_model.", "scene.zip"))]
    if not files or parts or (len(files) == 1 and files[0].suffix.lower() == ".gltf"):
        return [given]
    # Cooks from an earlier run may lie among their sources.
    return [str(path) for path in files if not path.name.endswith(_SUFFIX)] or [given]


def _outputs(homes: Sequence[str], folder: Path) -> Iterator[Path]:
    """Yield an APK path for each home, numbered where two would get the same name."""
    taken: set[str] = set()
    for home in homes:
        stem = Path(home).resolve().stem.removesuffix(".gltf").removesuffix(".v79")
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        yield folder / f"{name}{_SUFFIX}"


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
    list_findings(cooked.findings)
    show(f"wrote {output}: {cooked.package}, {len(cooked.apk) / 1e6:,.1f} MB")
