"""The measurements. Each starts a process of its own and gives figures by name."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import qhe_peer, quality, stage
from benchmarks.process import MeasurementError, Usage, measure

Figures = dict[str, float]

_REPOSITORY = Path(__file__).resolve().parent.parent
_VIEW_FLAGS = (
    "--resolution={},{}".format(*stage.SIZE),
    "--camera-position={},{},{}".format(*stage.eye()),
    "--camera-focal-point={},{},{}".format(*stage.WALL_CENTRE),
    f"--camera-view-angle={stage.VIEW_ANGLE}",
)


class Jobs:
    """Those on one home. What they need is made in `folder` on first use, outside any timing."""

    def __init__(self, name: str, scale: float, folder: Path, frames: int, qhe: Path | None):
        self._name, self._scale, self._folder, self._frames = name, scale, folder, frames
        self._qhe_binary = qhe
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
        return _costs("start", usage)

    def hslview_cook(self) -> Figures:
        home, cook = self._file("home.apk"), self._our_cook()
        with TemporaryDirectory() as cache:
            cold = self._hslview("cook", home, "-o", cook, HSLVIEW_CACHE_DIR=cache)
            moved = self._file("moved.apk"), "-o", self._folder / "hslview-moved.apk"
            again = self._hslview("cook", *moved, HSLVIEW_CACHE_DIR=cache)
        return _costs("cook", cold) | _costs("cook again", again) | self._kept(cook)

    def hslview_compare(self) -> Figures:
        return _costs("compare", self._hslview("compare", self._file("home.apk"), self._our_cook()))

    def floor_frame(self) -> Figures:
        words = self._file("rest.npz"), self._folder / "floor.png", self._frames
        frame = json.loads(self._python("benchmarks.floor", *words).output)["frame_ms"]
        return {"frame ms": frame, "cook frame ms": frame}

    def f3d_frame(self) -> Figures:
        return {"frame ms": json.loads(self._f3d(self._frames).output)["frame_ms"]}

    def f3d_start(self) -> Figures:
        return _costs("start", self._f3d(0))

    def qhe_frame(self) -> Figures:
        return {"frame ms": self._qhe_frame(self._file("home.apk"), "qhe.png")}

    def qhe_cook_frame(self) -> Figures:
        return {"cook frame ms": self._qhe_frame(self._its_cook(), "qhe-cook.png")}

    def qhe_start(self) -> Figures:
        return _costs("start", self._qhe_picture(self._file("home.apk"), "qhe.png"))

    def hslview_cook_start(self) -> Figures:
        picture = self._folder / "hslview-cook.png"
        return _costs("cook start", self._hslview(self._our_cook(), *_VIEW_FLAGS, "-o", picture))

    def qhe_cook_start(self) -> Figures:
        return _costs("cook start", self._qhe_picture(self._its_cook(), "qhe-cook.png"))

    def qhe_cook(self) -> Figures:
        cook = self._folder / "qhe.apk"
        usage = qhe_peer.cook(self._qhe, self._file("home.apk"), cook)
        self._made.add(cook.name)
        return _costs("cook", usage) | self._kept(cook)

    def _bench(self, home: Path, prefix: str) -> Figures:
        usage = self._hslview("bench", home, *_VIEW_FLAGS, f"--frames={self._frames}", "--json")
        report = json.loads(usage.output)
        self.renderer = report["renderer"]
        return {f"{prefix}frame ms": report["frame_ms"], f"{prefix}python ms": report["submit_ms"]}

    def _kept(self, cook: Path) -> Figures:
        psnr, megabytes = quality.texture_quality(self._file("home.apk"), cook)
        return {"texture dB": psnr, "texture MB": megabytes, "apk MB": cook.stat().st_size / 1e6}

    def _f3d(self, frames: int) -> Usage:
        picture = self._folder / "f3d.png"
        usage = self._python("benchmarks.f3d_peer", self._file("home.glb"), picture, frames)
        quality.require_textures(picture, self._our_picture())
        return usage

    @property
    def _qhe(self) -> Path:
        if self._qhe_binary is None:
            raise MeasurementError("give --qhe=PATH")
        return self._qhe_binary

    def _qhe_frame(self, home: Path, picture: str) -> float:
        frame = qhe_peer.frame_ms(self._qhe, home, self._folder / picture, self._frames)
        quality.require_textures(self._folder / picture, self._our_picture())
        return frame

    def _qhe_picture(self, home: Path, picture: str) -> Usage:
        usage = qhe_peer.picture(self._qhe, home, self._folder / picture)
        quality.require_textures(self._folder / picture, self._our_picture())
        return usage

    def _file(self, name: str) -> Path:
        if "home" not in self._made:
            self._python("benchmarks.homes", self._name, self._folder, f"--scale={self._scale}")
            self._made.add("home")
        return self._folder / name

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
        return self._python("hslview.viewer", *words, **variables)

    def _python(self, module: str, *words: object, **variables: str) -> Usage:
        """The user's signing key and texture cache are left alone."""
        private = {
            "HSLVIEW_CONFIG_DIR": str(self._folder / "config"),
            "HSLVIEW_CACHE_DIR": str(self._folder / "cache"),
        }
        command = [sys.executable, "-m", module, *words]
        return measure(command, _REPOSITORY, os.environ | private | variables)


def _costs(what: str, usage: Usage) -> Figures:
    return {f"{what} s": usage.seconds, f"{what} MB": usage.megabytes}
