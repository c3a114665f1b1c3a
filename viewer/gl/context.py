"""An OpenGL context and what it can do."""

import sys
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, Protocol, Self, TypeVar

import moderngl

from hslview.formats.errors import HslviewError
from hslview.formats.findings import Code, Finding, Severity
from hslview.viewer.gl.heap import keep_freed_memory
from hslview.viewer.gl.raw import RawCalls

LOW_DEPTH_PRECISION = Code(
    "low-depth-precision",
    Severity.INFO,
    "The graphics driver has no clip control, so distant surfaces may flicker in the viewer.",
)

_TEXTURE_CUBE_MAP_SEAMLESS = 0x884F
_SOFTWARE_DRIVERS = ("llvmpipe", "softpipe", "Software", "Basic Render")  # Mesa, Apple, Microsoft


class Gpu:
    """An OpenGL context, its abilities and its programs. Use it only on its own thread."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self.raw = RawCalls(ctx)
        self.name: str = ctx.info["GL_RENDERER"]
        self.version: str = ctx.info["GL_VERSION"]
        self.is_software = any(word in self.name for word in _SOFTWARE_DRIVERS)
        self.has_clip_control = ctx.version_code >= 450 or "GL_ARB_clip_control" in ctx.extensions
        # Mesa offers ASTC on any hardware, but unpacks it on one core where the chip cannot.
        emulated = "Mesa" in self.version and "Intel" not in self.name
        self.has_astc = "GL_KHR_texture_compression_astc_ldr" in ctx.extensions and not emulated
        self.programs: dict[tuple[str, str | None], moderngl.Program] = {}
        self.drawing_seconds = 0.0
        if self.is_software:
            keep_freed_memory()
        if self.has_clip_control:
            self.raw.use_zero_to_one_depth()
        ctx.enable_direct(_TEXTURE_CUBE_MAP_SEAMLESS)

    def timed(self, call: Callable[..., None], *arguments: object) -> None:
        """Make a draw or clear call, and add its time to `drawing_seconds`."""
        before = perf_counter()
        call(*arguments)
        self.drawing_seconds += perf_counter() - before

    @property
    def findings(self) -> list[Finding]:
        if self.has_clip_control:
            return []
        return [
            LOW_DEPTH_PRECISION(
                f"{self.name} has no clip control, so depth precision is lower: surfaces that are "
                "far away and close together may flicker here though the home is sound"
            )
        ]


class Releasable(Protocol):
    def release(self) -> None: ...


R = TypeVar("R", bound=Releasable)


class Owner:
    """Holds GL objects, and other owners, so that one call or `with` block releases them all."""

    def __init__(self) -> None:
        self._owned: list[Releasable] = []

    def own(self, resource: R) -> R:
        self._owned.append(resource)
        return resource

    def release(self) -> None:
        while self._owned:
            resource = self._owned.pop()
            if isinstance(resource, moderngl.Framebuffer) and resource.ctx.fbo is resource:
                # moderngl binds the last one used again after making another, even if it is gone.
                (resource.ctx.screen or resource.ctx.detect_framebuffer(0)).use()
            resource.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def missing_gl_advice() -> str:
    if sys.platform.startswith("linux"):
        return (
            "install Mesa: `sudo apt install libegl1 libgl1 libgl1-mesa-dri` (Debian, Ubuntu) or "
            "`sudo dnf install mesa-libEGL mesa-libGL mesa-dri-drivers` (Fedora)"
        )
    return "install or update the graphics driver; a remote desktop or virtual machine may lack one"


_per_thread = threading.local()


def headless_gpu() -> Gpu:
    """Return this thread's windowless context, made current."""
    if not hasattr(_per_thread, "gpu"):
        _per_thread.gpu = Gpu(_windowless_context())
    _per_thread.gpu.ctx.__enter__()
    return _per_thread.gpu


def _windowless_context() -> moderngl.Context:
    attempts: list[dict[str, Any]] = [{}]
    if sys.platform.startswith("linux"):
        # EGL needs no display. The libraries are named because the bare .so links that
        # glcontext falls back on exist only where development packages are installed.
        attempts = [
            {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"},
            {"libgl": "libGL.so.1", "libx11": "libX11.so.6"},
        ]
    else:
        import glcontext

        glcontext.default_backend()  # moderngl would hide the ImportError of its compiled part
    causes = []
    for settings in attempts:
        try:
            return moderngl.create_context(require=330, standalone=True, **settings)
        except ImportError:  # glcontext's own library, which no graphics driver mends
            raise
        except Exception as error:  # glcontext raises the bare class
            causes.append(" ".join(str(error).split()))
    raise HslviewError(f"OpenGL 3.3 is not available ({causes[0]}); {missing_gl_advice()}")
