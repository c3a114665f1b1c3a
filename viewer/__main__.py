"""`python -m hslview.viewer` is the `hslview` command."""

from hslview.viewer.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
