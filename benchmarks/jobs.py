"""The measurements. Each starts a process of its own and gives figures by name."""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import qhe_peer, quality, stage
from benchmarks.process import MeasurementError, Usage, measure

Figures = dict[str, float]

REPOSITORY = Path(__file__).resolve().parent.parent
_VIEW_FLAGS = (
    "--resolution={},{}".format(*stage.SIZE),
    "--camera-position={},{},{}".format(*stage.eye()),
    "--camera-focal-point={},{},{}".format(*stage.WALL_CENTRE),
    f"--camera-view-angle={stage.VIEW_ANGLE}",
)


class Setup(NamedTuple):
    folder: Path
    frames: int
    qhe: Path | None = None
    cpu: bool = False  # time processes by the CPU time of all their threads


@cache
def home_folder(name: str, scale: float, folder: Path) -> Path:
    """Write a home's files, once for all the programs that open them."""
    command = [sys.executable, "-m", "benchmarks.homes", name, folder, f"--scale={scale}"]
    measure(command, REPOSITORY, os.environ)
    return folder


class Jobs:
    """Those on one home, with one checkout as hslview. What they need is made on first use."""

    def __init__(self, home: Callable[[], Path], checkout: Path, folder: Path, setup: Setup):
        self._home, self._checkout, self._folder, self._setup = home, checkout, folder, setup
        folder.mkdir(parents=True, exist_ok=True)
        self._made: set[str] = set()
        self.renderer = ""

    def hslview_frame(self) -> Figures:
        return self._bench(self._file("home.apk"), "")

    def hslview_cook_frame(self) -> Figures:
        cook, picture = self._our_cook(), self._folder / "hslview-cook.png"
        self._hslview(cook, *_VIEW_FLAGS, "-o", picture)
        quality.require_textures(picture, self._our_picture())
        return self._bench(cook, "cook ")

    def hslview_start(self) -> Figures:
        usage = self._hslview(self._file("home.apk"), *_VIEW_FLAGS, "-o", self._our_picture())
        return self._costs("start", usage)

    def hslview_cook(self) -> Figures:
        home, moved = self._file("home.apk"), self._file("moved/home.apk")
        cook = self._folder / "hslview.apk"
        self._make_key()
        with TemporaryDirectory() as empty:
            cold = self._hslview("cook", home, "-o", cook, HSLVIEW_CACHE_DIR=empty)
            figures = self._costs("cook", cold)
            if moved.exists():
                output = self._folder / "hslview-moved.apk"
                again = self._hslview("cook", moved, "-o", output, HSLVIEW_CACHE_DIR=empty)
                figures |= self._costs("cook again", again)
        self._made.add(cook.name)
        return figures | {"apk MB": _megabytes(cook), "source MB": _megabytes(home)}

    def hslview_textures(self) -> Figures:
        return self._kept(self._our_cook())

    def hslview_error(self) -> Figures:
        """The cook's error as `compare` finds it, by running the cook's own shaders."""
        usage = self._hslview("compare", self._file("home.apk"), self._our_cook(), "--json")
        meshes = json.loads(usage.output)["meshes"]
        return {"error %": 100 * max(m["max_error_mm"] / m["tolerance_mm"] for m in meshes)}

    def hslview_side_by_side(self) -> Figures:
        homes, picture = (self._file("home.apk"), self._our_cook()), self._folder / "both.png"
        return self._costs("side by side", self._hslview(*homes, *_VIEW_FLAGS, "-o", picture))

    def hslview_compare(self) -> Figures:
        return self._costs(
            "compare", self._hslview("compare", self._file("home.apk"), self._our_cook())
        )

    def floor_frame(self) -> Figures:
        words = self._file("rest.npz"), self._folder / "floor.png", self._setup.frames
        frame = json.loads(self._python("benchmarks.floor", *words).output)["frame_ms"]
        return {"frame ms": frame, "cook frame ms": frame}

    def f3d_frame(self) -> Figures:
        return {"frame ms": json.loads(self._f3d(self._setup.frames).output)["frame_ms"]}

    def f3d_start(self) -> Figures:
        return self._costs("start", self._f3d(0))

    def qhe_frame(self) -> Figures:
        return {"frame ms": self._qhe_frame(self._file("home.apk"), "qhe.png")}

    def qhe_cook_frame(self) -> Figures:
        return {"cook frame ms": self._qhe_frame(self._its_cook(), "qhe-cook.png")}

    def qhe_start(self) -> Figures:
        return self._costs("start", self._qhe_picture(self._file("home.apk"), "qhe.png"))

    def hslview_cook_start(self) -> Figures:
        picture = self._folder / "hslview-cook.png"
        return self._costs(
            "cook start", self._hslview(self._our_cook(), *_VIEW_FLAGS, "-o", picture)
        )

    def qhe_cook_start(self) -> Figures:
        return self._costs("cook start", self._qhe_picture(self._its_cook(), "qhe-cook.png"))

    def qhe_cook(self) -> Figures:
        cook = self._folder / "qhe.apk"
        usage = qhe_peer.cook(self._qhe, self._file("home.apk"), cook)
        self._made.add(cook.name)
        return self._costs("cook", usage) | self._kept(cook)

    def _bench(self, home: Path, prefix: str) -> Figures:
        usage = self._hslview(
            "bench", home, *_VIEW_FLAGS, f"--frames={self._setup.frames}", "--json"
        )
        report = json.loads(usage.output)
        self.renderer = report["renderer"]
        return {f"{prefix}frame ms": report["frame_ms"], f"{prefix}python ms": report["submit_ms"]}

    def _kept(self, cook: Path) -> Figures:
        psnr, megabytes = quality.texture_quality(self._file("home.apk"), cook)
        return {"texture dB": psnr, "texture MB": megabytes, "apk MB": _megabytes(cook)}

    def _f3d(self, frames: int) -> Usage:
        picture = self._folder / "f3d.png"
        usage = self._python("benchmarks.f3d_peer", self._file("home.glb"), picture, frames)
        quality.require_textures(picture, self._our_picture())
        return usage

    @property
    def _qhe(self) -> Path:
        if self._setup.qhe is None:
            raise MeasurementError("give --qhe=PATH")
        return self._setup.qhe

    def _qhe_frame(self, home: Path, picture: str) -> float:
        frame = qhe_peer.frame_ms(self._qhe, home, self._folder / picture, self._setup.frames)
        quality.require_textures(self._folder / picture, self._our_picture())
        return frame

    def _qhe_picture(self, home: Path, picture: str) -> Usage:
        usage = qhe_peer.picture(self._qhe, home, self._folder / picture)
        quality.require_textures(self._folder / picture, self._our_picture())
        return usage

    def _file(self, name: str) -> Path:
        return self._home() / name

    def _make_key(self) -> None:
        """Cook something small, so that no timed cook is the one that makes the signing key."""
        if not (self._setup.folder / "config").exists():
            home = home_folder("triangles", 1, self._setup.folder / "key") / "home.apk"
            self._hslview("cook", home, "-o", home.with_name("cook.apk"))

    def _our_picture(self) -> Path:
        return self._once("hslview.png", self._file("home.apk"), *_VIEW_FLAGS)

    def _our_cook(self) -> Path:
        return self._once("hslview.apk", "cook", self._file("home.apk"))

    def _its_cook(self) -> Path:
        if "qhe.apk" not in self._made:
            self.qhe_cook()
        return self._folder / "qhe.apk"

    def _once(self, output: str, *words: object) -> Path:
        if output not in self._made:
            self._hslview(*words, "-o", self._folder / output)
            self._made.add(output)
        return self._folder / output

    def _hslview(self, *words: object, **variables: str) -> Usage:
        # A checkout's .typing links to its packages, under the names that they are imported by.
        packages = str(self._checkout / ".typing")
        return self._python("hslview.viewer", *words, PYTHONPATH=packages, **variables)

    def _python(self, module: str, *words: object, **variables: str) -> Usage:
        """The user's signing key and cache are left alone."""
        private = {
            "HSLVIEW_CONFIG_DIR": str(self._setup.folder / "config"),
            "HSLVIEW_CACHE_DIR": str(self._folder / "cache"),
        }
        command = [sys.executable, "-m", module, *words]
        return measure(command, REPOSITORY, os.environ | private | variables)

    def _costs(self, what: str, usage: Usage) -> Figures:
        seconds = usage.cpu_seconds if self._setup.cpu else usage.seconds
        return {f"{what} s": seconds, f"{what} MB": usage.megabytes}


def _megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6
