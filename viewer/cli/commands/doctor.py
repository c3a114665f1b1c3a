"""Check this computer's OpenGL, say which depth mode it gives, and how to mend what is missing."""

import argparse
import platform
from importlib.metadata import version

from hslview.viewer.cli.reporting import report
from hslview.viewer.terminal import has_display, show

_NO_DISPLAY = "has no display; set DISPLAY, or use --output"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none of its own."""


def run(args: argparse.Namespace) -> int:
    from hslview.viewer.gl.context import headless_gpu
    from hslview.viewer.gl.target import Target

    gpu = headless_gpu()
    with Target(gpu, (4, 4)) as target:
        target.clear(colour=(1, 0, 1))
        works = bool((target.read()[..., :3] == (255, 0, 255)).all())
    depth = "32-bit float, reversed"
    facts = {
        "hslview": version("hslview"),
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "renderer": gpu.name,
        "opengl": gpu.version,
        "depth": depth if gpu.has_clip_control else f"{depth}, without clip control: less precise",
        "astc": "decoded by the GPU" if gpu.has_astc else "decoded by the processor",
        "pictures": "work" if works else "do not read back; update the graphics driver",
        "window": "has a display" if has_display() else _NO_DISPLAY,
    }
    if gpu.is_software:
        facts["speed"] = "software rendering; install the driver of your GPU for a smooth window"
    if report(args, {"ok": works, **facts}, gpu.findings):
        for name, fact in facts.items():
            show(f"{name:9} {fact}")
    return 0 if works else 1
