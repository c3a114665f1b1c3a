"""Screenshot tests in one line: `hslview_screenshot("home.apk", animation_time=2)`.

pytest loads this module in every run on a computer that has hslview, so it imports nothing heavy
until a test asks for a picture.
"""

import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from hslview.formats.support.arrays import Array
    from hslview.viewer.project import Home

_UPDATE = "--hslview-update"
_RESOLUTION = (640, 360)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("hslview").addoption(
        _UPDATE, action="store_true", help="write the baselines that are missing or differ"
    )


@pytest.fixture
def hslview_screenshot(request: pytest.FixtureRequest) -> "Screenshot":
    """Draw a home and compare it with baselines/<test file>/<test name>.png."""
    test = request.node.nodeid.partition("::")[2].replace("::", ".")
    if "@" in test and not test.endswith("]"):
        test = test.rpartition("@")[0]  # pytest-xdist appends the name of a test's group
    folder = request.path.parent / "baselines" / request.path.stem
    return Screenshot(folder, test, update=request.config.getoption(_UPDATE))


class Screenshot:
    """The callable that the `hslview_screenshot` fixture gives to a test."""

    def __init__(self, folder: Path, test: str, *, update: bool) -> None:
        self._folder = folder
        self._test = test
        self._update = update
        self._unnamed = 0

    def __call__(
        self,
        home: "Home",
        other: "Home | None" = None,
        *,
        name: str | None = None,
        threshold: float | tuple[float, float] | None = None,
        **flags: Any,
    ) -> "Array":
        """Draw as `hslview.viewer.render` does, check the baseline, and return the picture."""
        __tracebackhide__ = True
        from hslview.formats import HslviewError
        from hslview.viewer import render
        from hslview.viewer.images import screenshots
        from hslview.viewer.images.picture_files import write_picture

        baseline = self._baseline(name)
        evidence = screenshots.failure_paths(baseline)
        try:
            limits = screenshots.Threshold.of(threshold)
            size = self._size_of(baseline)
            pixels = render(home, other, **{"resolution": size or _RESOLUTION, **flags})
            for stale in evidence:
                stale.unlink(missing_ok=True)
            if size:
                verdict = screenshots.judge(pixels, baseline, limits)
                if verdict.ok:
                    return pixels
                problem = verdict.message
            else:
                write_picture(evidence[0], pixels)
                problem = f"{baseline}: there is no baseline yet; see {evidence[0]}"
            if self._update:
                write_picture(baseline, pixels)
                for spent in evidence:
                    spent.unlink(missing_ok=True)
                return pixels
            problem += f". If that is right, run pytest with {_UPDATE}"
        except HslviewError as error:
            problem = str(error)
        pytest.fail(problem)

    def _baseline(self, name: str | None) -> Path:
        if name is None:
            self._unnamed += 1
            name = self._test if self._unnamed == 1 else f"{self._test}.{self._unnamed}"
        return self._folder / f"{_file_name(name)}.png"

    def _size_of(self, baseline: Path) -> tuple[int, int] | None:
        """Return a baseline's size, or None if it is missing, or damaged and to be replaced."""
        from hslview.formats import HslviewError
        from hslview.viewer.images.screenshots import read_reference

        try:
            height, width = read_reference(baseline).shape[:2]
        except HslviewError:
            if baseline.exists() and not self._update:
                raise
            return None
        return width, height


def _file_name(name: str) -> str:
    """Make a file name that is valid on any system. A checksum keeps altered names apart."""
    safe = re.sub(r"[^\w.,=+\[\] -]", "_", name)[:120]
    return name if safe == name else f"{safe}-{zlib.crc32(ascii(name).encode()):08x}"
