"""Trying the libraries that hslview needs, and naming one that cannot be loaded.

This module imports none of them, since it must work when numpy does not.
"""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path

_PACKAGES = ("formats", "cook", "viewer", "assets")
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import ([\w, ]+|\([^)]*\)))", re.M)
_VISUAL_CPP = "https://aka.ms/vs/17/release/vc_redist.x64.exe"


def library_fault(error: BaseException) -> str | None:
    """Say which library failed to load and what to do, or return None if `error` is not that."""
    if not isinstance(error, ImportError | OSError):  # cffi and ctypes raise the second
        return None
    frames = reversed([frame for frame, _ in traceback.walk_tb(error.__traceback__)])
    names = ((frame.f_globals.get("__name__", ""), frame.f_code.co_name) for frame in frames)
    below_ours = list(takewhile(lambda name: not name[0].startswith("hslview."), names))
    suspects = [module for module, _ in below_ours]
    if isinstance(error, ImportError):
        suspects.append(error.name or "")  # last, since on Windows it lacks its package's name
    elif all(function != "<module>" for _, function in below_ours):
        return None
    library = next(filter(_is_library, suspects), None)
    return library and _fault(library.partition(".")[0], error)


def failing_libraries() -> dict[str, str]:
    """Import all that hslview imports from its dependencies. Return the fault of each that fails.

    Importing only their top packages would not do: most load their compiled parts later.
    """
    faults: dict[str, str] = {}
    with suppress(ImportError):
        import pyglet

        pyglet.options.shadow_window = False  # or importing pyglet.window needs a display
        pyglet.options.audio = ("silent",)  # or importing pyglet.media opens the sound card
    for module, names in sorted(set(_library_imports())):
        library = module.partition(".")[0]
        try:
            __import__(module, fromlist=names)
        except Exception as error:
            faults.setdefault(library, library_fault(error) or _fault(library, error))
    return faults


def _fault(library: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        advice = "install hslview again"
    elif sys.platform == "win32":
        advice = f"install or update Microsoft's Visual C++ runtime from {_VISUAL_CPP}"
    else:
        advice = "install the system library that this names, if any, or else hslview again"
    cause = str(error).strip().rpartition("\n")[2]  # numpy puts it after a page of advice
    return f"the library {library} cannot be loaded ({cause}); {advice}"


def _library_imports() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the module and names of each import of a library in hslview's source."""
    for package in _PACKAGES:
        folder = import_module(f"hslview.{package}").__path__[0]
        for file in Path(folder).rglob("*.py"):
            for whole, module, names in _IMPORT.findall(file.read_text("utf-8")):
                if _is_library(whole or module) and file.name != "pytest_plugin.py":
                    yield whole or module, tuple(re.findall(r"(\w+)(?: as \w+)?", names))


def _is_library(module: str) -> bool:
    return module.partition(".")[0] not in {*sys.stdlib_module_names, "hslview", "__main__", ""}
