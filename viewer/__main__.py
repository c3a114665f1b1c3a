"""The `hslview` command, also as `python -m hslview.viewer`."""

import gc
import os
import sys
import warnings

from hslview.viewer.gl import heap
from hslview.viewer.libraries import library_fault


def main() -> int:
    # Our matrices are too small for BLAS's threads, which would only spin and take cores from the
    # texture encoder and a software rasteriser. This must be said before numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and loading make a million objects that all stay. Collect far less often than usual.
    gc.set_threshold(100_000)
    heap.may_tune = True
    # Python 3.12 objects to a drawing in one of pyrr's docstrings when it first compiles it.
    warnings.simplefilter("ignore", SyntaxWarning)
    try:
        from hslview.viewer import cli
    except KeyboardInterrupt:  # the imports are slow enough for that
        return 130
    except (ImportError, OSError) as error:
        if not (fault := library_fault(error)):
            raise
        print(f"hslview: {fault}", file=sys.stderr)
        return 2
    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
