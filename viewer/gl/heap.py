"""Keeping a software driver's working memory from one frame to the next."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
# Set by hslview's own processes. A program that only imports hslview keeps its allocator as it is.
may_tune = False


def keep_freed_memory() -> None:
    """Have glibc hold on to 128 MB of freed heap. Other C libraries are left as they are.

    llvmpipe allocates about 100 bytes a triangle for each frame. Left alone, glibc returns them to
    the kernel when the frame ends, and faulting them in again can add half to the next one.
    """
    on_linux = sys.platform == "linux"
    if may_tune and on_linux and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_TRIM_THRESHOLD, 128 << 20)
        # Setting either threshold stops glibc from raising this one, so give it its ceiling.
        mallopt(_MMAP_THRESHOLD, 32 << 20)
