"""List what is inside a home or a single asset. Needs no OpenGL."""

import argparse
import json
from typing import Any

from hslview.formats import HslviewError, Scene
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading.archive import naming
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import report
from hslview.viewer.terminal import show, show_table

_MOST_ROWS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("home", metavar="HOME")
    parser.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="list everything, and the file's structure, without content, for a bug report",
    )
    parser.add_argument("--object", metavar="NAME", help="print one object, template or shader")
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    scene = flags.project_of(args, args.home).source
    if args.object is not None:
        return _print_object(args, scene)
    summary = summarise(scene)
    structure = {"structure": scene.structure} if args.verbose else {}
    if report(args, {**scene.details, **summary, **structure}, scene.findings):
        _print_summary(scene, summary, None if args.verbose else _MOST_ROWS)
        for line in ["", *scene.structure] if args.verbose else ():
            show(line)
    return 0


def summarise(scene: Scene) -> dict[str, Any]:
    poser = Poser(scene)
    return {
        "name": scene.name,
        "format": scene.format,
        "triangles": scene.triangle_count,
        "meshes": [
            {
                "name": each.name,
                "vertices": len(each.mesh.used),
                "triangles": len(each.mesh.triangles),
                "animation": poser.animation(each),
                "alpha": each.material.alpha_mode,
                "material": each.material.name,
            }
            for each in scene.instances
        ],
        "textures": [
            {
                "name": each.name,
                "width": each.width,
                "height": each.height,
                "format": each.format_name,
                "levels": len(each.levels),
            }
            for each in scene.textures
        ],
        "clips": [{"name": clip.name, "playing": clip.playing} for clip in scene.clips],
        "spawn": scene.spawn.position.tolist() if scene.spawn else None,
        "seats": len(scene.seats),
        "colliders": len(scene.colliders),
        "viewpoints": [each.name for each in scene.viewpoints],
        "sounds": [each.name for each in scene.sounds],
    }


def _print_summary(scene: Scene, summary: dict[str, Any], most: int | None) -> None:
    counts = f"{len(scene.instances):,} meshes, {scene.triangle_count:,} triangles"
    show(f"{scene.name}: {scene.format}, {counts}")
    for title, heading in (("meshes", "mesh"), ("textures", "texture")):
        if rows := summary[title]:
            show()
            show_table([heading, *list(rows[0])[1:]], [list(row.values()) for row in rows[:most]])
            if most and len(rows) > most:
                show(f"and {len(rows) - most:,} more; --verbose lists all")
    show()
    clips = [clip.name + ("" if clip.playing else " (not playing)") for clip in scene.clips]
    facts = {key: summary[key] for key in ("spawn", "seats", "colliders", "viewpoints", "sounds")}
    facts = {key: value for key, value in {"clips": clips, **facts}.items() if value}
    for key, value in {**scene.details, **facts}.items():
        _print_detail(key, value, most, indent="")


def _print_detail(key: str, value: Any, most: int | None, indent: str) -> None:
    if isinstance(value, dict):
        children = list(value.items())
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        children = [(str(number), item) for number, item in enumerate(value)]
    else:
        items = value if isinstance(value, list) else [value]
        words = [f"{item:.6g}" if isinstance(item, float) else str(item) for item in items[:most]]
        show(f"{indent}{key}: {', '.join(words)}{', …' * (len(words) < len(items))}")
        return
    show(f"{indent}{key}:")
    for name, child in children[:most]:
        _print_detail(name, child, most, indent + "  ")
    if most and len(children) > most:
        show(f"{indent}  and {len(children) - most:,} more; --verbose lists all")


def _print_object(args: argparse.Namespace, scene: Scene) -> int:
    wanted = args.object.casefold()
    texts = [
        each for each in scene.attachments if each.suffix not in (".png", ".wav", ".ogg", ".bin")
    ]
    matches = (
        [each for each in texts if each.name == args.object]
        or [each for each in texts if wanted in map(str.casefold, (each.name, *each.aliases))]
        or [each for each in texts if wanted in each.name.casefold()]
    )
    if not matches:
        raise HslviewError(f"{scene.name}: no object is called {args.object}; `info` lists them")
    if len(matches) > 1:
        names = ", ".join(each.name for each in matches[:12])
        raise HslviewError(f"{scene.name}: {args.object} could be {names}; name one of them")
    with naming(f"{scene.name}: {matches[0].name}"):
        text = matches[0].read().decode("utf-8", "replace")
    document = json.loads(text) if matches[0].suffix == ".json" else {"text": text}
    if report(args, document, scene.findings):
        for line in text.splitlines():
            show(line)
    return 0
