"""Cooking a scene into a V205 home."""

from dataclasses import replace
from pathlib import Path

from hslview.cook.options import Cooked, CookedMesh, CookOptions
from hslview.formats import Scene, load
from hslview.formats.support.output import refuse_overwriting
from hslview.formats.support.progress import Progress, unwatched

__all__ = ["CookOptions", "Cooked", "CookedMesh", "cook"]

_DEFAULTS = CookOptions()


def cook(
    home: Scene | str | Path,
    output: str | Path | None = None,
    *,
    options: CookOptions = _DEFAULTS,
    progress: Progress | None = None,
) -> Cooked:
    """Make a V205 APK, and write it to `output` if given. The same input gives the same bytes.

    A port file gives the `options` that are left at their defaults.
    `progress(stage, done, total)` is called on the caller's thread, and may raise to cancel.
    """
    from hslview.cook.pipeline import run

    if output is not None and not isinstance(home, Scene):
        refuse_overwriting(Path(output), [home])
    scene = home if isinstance(home, Scene) else load(home)
    options = options.over(scene.cook_choices, scene.name if scene is home else str(home))
    if output is not None:
        refuse_overwriting(Path(output), scene.side_files)
    return run(scene, output, options, progress or unwatched)


def preview(source: Scene, options: CookOptions, progress: Progress | None = None) -> Cooked:
    """Cook in memory, unchecked and unsigned, so that looking at a home never makes a key."""
    return cook(source, options=replace(options, sign=False, check=False), progress=progress)
