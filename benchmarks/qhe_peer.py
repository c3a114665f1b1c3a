"""Quest Home Editor, driven by its own HSR_ variables. It needs a display."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import stage
from benchmarks.process import MeasurementError, Usage, measure

_VIEW_ANGLE = 75  # fixed, as is its window of 1280×720
_WARM_UP = 3  # frames

# Left alone, it installs its cook on any attached headset, and downloads Java and adb.
_HARMLESS = {
    "HSR_NOUI": "1",
    "HSR_NOINSTALL": "1",
    "HSR_NO_TOOLCHECK": "1",
    "HSR_ADB": shutil.which("false") or os.devnull,
    "HSR_SHOT_QUIT": "1",
    "HSR_EXPORT_QUIT": "1",
}


def picture(binary: Path, home: Path, output: Path, frame: int = 1) -> Usage:
    switches = {
        "HSR_SHOT": "shot.png",
        "HSR_SHOT_FRAMES": str(frame),
        "HSR_CAM": ",".join(map(str, (*stage.eye(_VIEW_ANGLE), 0, 0))),
        "HSR_NOAUDIO": "1",
    }
    return _run(binary, home, switches, "shot.png", output)


def frame_ms(binary: Path, home: Path, output: Path, frames: int) -> float:
    """It reports no times, so this is the difference between a short run and a long one."""
    short = picture(binary, home, output, _WARM_UP)
    long = picture(binary, home, output, _WARM_UP + frames)
    if long.seconds <= short.seconds:
        raise MeasurementError("its start-up varies more than its frames take; give more --frames")
    return 1000 * (long.seconds - short.seconds) / frames


def cook(binary: Path, home: Path, output: Path) -> Usage:
    switches = {
        "HSR_EXPORT": "1",
        "HSR_NOGPU": "1",
        "HSR_NOTEXCACHE": "1",
        "HSR_COOK_OUT": "cook.apk",
    }
    return _run(binary, home, switches, "cook_Rooted-System.apk", output)


def _run(binary: Path, home: Path, switches: dict[str, str], made: str, output: Path) -> Usage:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HSR_")}
    with TemporaryDirectory() as name:
        scratch = Path(name)  # it leaves traces in its folder
        nothing_to_download_with = {"PATH": str(scratch / "no-programs")}
        environment = inherited | switches | _HARMLESS | nothing_to_download_with
        usage = measure([binary, home], scratch, environment)
        if not (scratch / made).exists():  # a failed cook can exit 0
            raise MeasurementError(f"it wrote no {made}")
        shutil.move(scratch / made, output)
    return usage
