"""From what a user names to a scene: a file, the demo, or the cook of either."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from hslview.formats import Scene, load
from hslview.formats.support.progress import Progress

Home: TypeAlias = Scene | str | Path | bytes

DEMOS = ("demo", "demo-opa")


def demo_or_file(home: str | Path | bytes) -> tuple[str | Path | bytes, str]:
    """What to load, and the name for it if it has no path. `./demo` is a file of that name."""
    if isinstance(home, str) and home in DEMOS:
        from hslview.assets import demo

        return demo.build() if home == "demo" else demo.build_opa(), home
    return home, ""


def open_home(home: Home, **options: Any) -> Scene:
    """`options` are those of `hslview.formats.load`."""
    if isinstance(home, Scene):
        return home
    source, name = demo_or_file(home)
    return load(source, name=name, **options)


def preview_cook(source: Scene, progress: Progress | None = None) -> Scene:
    """Cook a scene and read the bytes back, as anyone's V205 home is read. No key is needed."""
    from hslview.cook import CookOptions, cook

    cooked = cook(source, options=CookOptions(sign=False, check=False), progress=progress)
    scene = load(cooked.apk, name=f"cook of {source.name}")
    of_source = set(source.findings)
    scene.findings[:0] = [finding for finding in cooked.findings if finding not in of_source]
    return scene


def pane_labels(scenes: Sequence[Scene]) -> list[str]:
    """Such as "V79 · reef.apk"."""
    return [f"{_family(scene.format)} · {Path(scene.name).name}" for scene in scenes]


def _family(format_name: str) -> str:
    family = format_name.partition("-")[0]
    return "glTF" if family == "gltf" else family.capitalize()
