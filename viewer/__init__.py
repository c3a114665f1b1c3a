"""Pictures, measurements, the window and the command line."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would delay the command's handler for Ctrl+C
if TYPE_CHECKING:
    from typing import Any

    from hslview.viewer.comparison import compare
    from hslview.viewer.images.offscreen import render
    from hslview.viewer.poses import pose

__all__ = ["compare", "pose", "render"]

_MODULES = {"compare": "comparison", "pose": "poses", "render": "images.offscreen"}


def __getattr__(name: str) -> "Any":
    """Import on first use, so that commands which draw nothing never load OpenGL."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
