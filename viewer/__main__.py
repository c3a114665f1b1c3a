"""The `hslview` command, also as `python -m hslview.viewer`."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable


def main() -> int:
    # While modules load there is nothing to tidy up. A KeyboardInterrupt there could be swallowed
    # by the import system, or turned into an ImportError by a compiled library.
    usual = _on_interrupt(lambda *_: os._exit(130))
    # Our matrices are too small for BLAS's threads, which would only spin and take cores from the
    # texture encoder and a software rasteriser. This must be said before numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and loading make a million objects that all stay. Collect far less often than usual.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and not at all on the way out
    # Python 3.12 objects to a drawing in one of pyrr's docstrings when it first compiles it.
    warnings.simplefilter("ignore", SyntaxWarning)
    from hslview.viewer.gl import heap
    from hslview.viewer.libraries import library_fault

    heap.may_tune = True
    try:
        from hslview.viewer import cli
    except (ImportError, OSError) as error:
        if not (fault := library_fault(error)):
            raise
        print(f"hslview: {fault}", file=sys.stderr)
        return 2
    finally:
        _on_interrupt(usual)
    return cli.main()


def _on_interrupt(handler: Callable[..., object] | None) -> Callable[..., object] | None:
    """Replace Ctrl+C's handler and return it, unless it is ignored or is another thread's."""
    current = signal.getsignal(signal.SIGINT)
    if not (handler and callable(current)):
        return None
    try:
        signal.signal(signal.SIGINT, handler)
    except ValueError:
        return None
    return current


if __name__ == "__main__":
    raise SystemExit(main())
