"""The `hslview` command, also as `python -m hslview.viewer`."""

import os


def main() -> int:
    # Our matrices are too small for BLAS's threads, which would only spin and take cores from the
    # texture encoder and a software rasteriser. This must be said before numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from hslview.viewer import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
