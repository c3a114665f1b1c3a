"""Cooking a scene into a V205 home."""

from dataclasses import replace
from pathlib import Path

from hslview.cook.options import Cooked, CookedMesh, CookOptions
from hslview.formats.scene import Scene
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

    `progress(stage, done, total)` is called on the caller's thread, and may raise to cancel.
    """
    from hslview.cook.pipeline import run

    return run(home, output, options, progress or unwatched)


def preview(source: Scene, options: CookOptions, progress: Progress | None = None) -> Cooked:
    """Cook in memory, unchecked and unsigned, so that looking at a home never makes a key."""
    return cook(source, options=replace(options, sign=False, check=False), progress=progress)
