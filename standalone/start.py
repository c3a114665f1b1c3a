"""Where the standalone program starts."""

import ctypes
import multiprocessing
import os
import sys
import traceback
from contextlib import suppress

from hslview.viewer.__main__ import main


def hide_bundled_libraries() -> None:
    """Keep the folder's libraries from programs that hslview starts, such as a file dialog.

    PyInstaller puts the folder first on Linux's library path. hslview's own worker needs it there,
    and is told to put it back.
    """
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def console_closes_at_exit() -> bool:
    """Return True if Windows made a console for this program alone, as after a double click."""
    if sys.platform != "win32":
        return False
    attached = ctypes.windll.kernel32.GetConsoleProcessList((ctypes.c_ulong * 1)(), 1)
    return attached == 1 and sys.stdin.isatty() and sys.stderr.isatty()


if __name__ == "__main__":
    multiprocessing.freeze_support()  # the window's worker is this program again, and ends here
    if sys.platform == "linux":
        hide_bundled_libraries()
    try:
        status = main()
    except Exception:
        traceback.print_exc()
        status = 1
    if status and console_closes_at_exit():
        with suppress(EOFError, KeyboardInterrupt):
            input("Press Enter to close.")
    sys.exit(status)
