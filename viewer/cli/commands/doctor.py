"""Try this computer's libraries and OpenGL, and say how to mend what is missing."""

import argparse
import platform
from importlib.metadata import version

from hslview.formats.errors import HslviewError
from hslview.formats.findings import Code, Finding, Severity
from hslview.viewer.cli.reporting import report
from hslview.viewer.libraries import failing_libraries
from hslview.viewer.terminal import has_display, show

LIBRARY_FAILS = Code(
    "library-fails", Severity.ERROR, "A library that hslview needs does not load on this computer."
)

_NO_DISPLAY = "has no display; set DISPLAY, or use --output"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none of its own."""


def run(args: argparse.Namespace) -> int:
    faults = failing_libraries()
    facts = {
        "hslview": version("hslview"),
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "libraries": f"cannot load {', '.join(faults)}" if faults else "all load",
    }
    findings = [LIBRARY_FAILS(fault) for fault in faults.values()]
    try:
        ok = _try_opengl(facts, findings) and not faults
    except (HslviewError, ImportError, OSError):
        if not faults:
            raise
        ok, facts["pictures"] = False, "fail; mend the libraries, and run this again"
    if report(args, {"ok": ok, **facts}, findings):
        for name, fact in facts.items():
            show(f"{name:9} {fact}")
    return 0 if ok else 1


def _try_opengl(facts: dict[str, str], findings: list[Finding]) -> bool:
    """Add what the driver can do to `facts` and `findings`. Return True if pictures work."""
    from hslview.viewer.gl.context import headless_gpu
    from hslview.viewer.gl.target import Target

    gpu = headless_gpu()
    with Target(gpu, (4, 4)) as target:
        target.clear(colour=(1, 0, 1))
        works = bool((target.read()[..., :3] == (255, 0, 255)).all())
    depth = "32-bit float, reversed"
    facts |= {
        "renderer": gpu.name,
        "opengl": gpu.version,
        "depth": depth if gpu.has_clip_control else f"{depth}, without clip control: less precise",
        "astc": "decoded by the GPU" if gpu.has_astc else "decoded by the processor",
        "pictures": "work" if works else "do not read back; update the graphics driver",
        "window": "has a display" if has_display() else _NO_DISPLAY,
    }
    if gpu.is_software:
        facts["speed"] = "software rendering; install the driver of your GPU for a smooth window"
    findings += gpu.findings
    return works
