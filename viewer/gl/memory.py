"""How much memory is left for textures."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hslview.viewer.gl.context import Gpu

# The extensions that tell the free video memory in KB, and what to ask them.
_FREE_VIDEO_MEMORY = {"GL_NVX_gpu_memory_info": 0x9049, "GL_ATI_meminfo": 0x87FC}
_CONTAINER = Path("/sys/fs/cgroup")


def free_bytes(gpu: Gpu) -> int:
    """Return the least that the computer, the graphics card or a limit on this process leaves."""
    return max(min(_amounts_left(gpu)), 0)


def _amounts_left(gpu: Gpu) -> Iterator[int]:
    import psutil

    yield psutil.virtual_memory().available  # drivers keep a copy of what is on the card
    for extension, query in _FREE_VIDEO_MEMORY.items():
        if extension in gpu.ctx.extensions and (free := gpu.raw.get_integer(query)) > 0:
            yield free * 1024
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken
        with suppress(OSError, ValueError):  # it says "max" where there is no limit
            yield int((_CONTAINER / "memory.max").read_bytes()) - used.rss
