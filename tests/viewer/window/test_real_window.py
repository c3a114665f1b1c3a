"""The real window under Xvfb, driven by real mouse and key events."""

import os
import subprocess
import sys

import numpy as np
from PIL import Image
from pytest import approx

from tests.conftest import REPOSITORY
from tests.viewer.window.desk import Desk
from tests.viewer.window.homes import ODD_NAME, PATIENCE, columns_of, write_home

FLAGS = [
    *("--camera-position=0,0,2", "--camera-focal-point=0,0,0", "--camera-view-angle=90"),
    *("--resolution=946,516", "--animation-time=0"),
]
# That leaves 600 × 400 for the picture, from (346, 41): 100 pixels for each metre.
LEFT, RIGHT, MIDDLE = 346 + 150, 346 + 450, 41 + 200
TIMELINE = 490


def test_fly_scrub_pick_change_layout_resize_reload_and_quit(display, tool, tmp_path):
    home = write_home(tmp_path / "home.glb")
    with Desk([home, *FLAGS], tmp_path, display, tool("xdotool")) as desk:
        desk.find("home.glb - hslview")

        def screenshot():
            count = desk.said.count("Wrote")
            desk.do("key", "F12")
            desk.until(lambda: desk.said.count("Wrote") > count)
            return np.array(Image.open(tmp_path / f"home-{count + 1:03}.png"))

        desk.click(LEFT + 60, MIDDLE)
        assert desk.view().select == ODD_NAME
        desk.until(lambda: columns_of(screenshot()[:, 300:], 2))  # the cook has come

        desk.drag((600, TIMELINE), (945, TIMELINE))
        assert desk.view().animation_time > 3.9  # the end of the second loop, at least
        desk.do("key", "Home", *["Right"] * 15)
        assert desk.view().animation_time == 0.5
        desk.click(RIGHT - 60, MIDDLE)  # the cooked lift, half-way up
        assert desk.view().select == "lift"

        desk.do("keydown", "w", "key", "x", "keyup", "w")
        x, y, z = desk.view().camera_position
        assert (x, y) == (0, 0) and z < 2
        desk.drag((LEFT, 100), (LEFT + 40, 100))
        turned = desk.view()
        assert turned.camera_position[0] < 0 and turned.select == "lift"

        desk.click(305, 20)  # Wipe
        desk.drag((346 + 300, 300), (346 + 150, 300))
        view = desk.view()
        assert (view.layout, view.wipe) == ("wipe", approx(0.25, abs=0.01))
        desk.do("key", "b", "Return", "ctrl+f")
        desk.do("type", "--delay", 0, "wall")
        desk.do("key", "Return")
        view = desk.view_when(lambda view: view.select == ODD_NAME)
        assert view.flip and view.camera_position == (0, 0, 2), "typing must not fly"

        desk.do("windowsize", desk.window, 846, 416)
        desk.view_when(lambda view: view.resolution == (846, 416))
        desk.do("key", "b")
        before = screenshot()
        assert before.shape == (300, 500, 3)

        write_home(home, shift=0.4)
        desk.click(60, 20)  # the File menu
        desk.do("key", "Escape", "Escape")
        assert desk.view().select is None, "one Esc closes the menu, and the next deselects"
        desk.do("key", "Down")
        assert desk.view().select == ODD_NAME, "the search leaves only this in the list"
        desk.click(90, 62)  # the findings, of which none is being visited
        desk.do("key", "Up")
        assert desk.view().select == "lift" and "Reloaded" not in desk.said
        desk.do("key", "Down", "F5")
        desk.until(lambda: "Reloaded" in desk.said)
        assert columns_of(screenshot(), 2)[0] == approx(columns_of(before, 2)[0] + 30, abs=1)

        desk.do("keydown", "ctrl", "sleep", 0.3)  # a chord across two frames
        desk.do("keydown", "--delay", 0, "c", "keyup", "--delay", 0, "ctrl", "keyup", "c")
        assert desk.view().layout == "single", "Ctrl+C was taken for C"

        desk.do("key", "space")
        desk.view_when(lambda view: view.animation_time > 0.5)
        desk.click(60, 20)
        desk.do("key", "ctrl+q")
        assert desk.process.wait(PATIENCE) == 0
        assert "Traceback" not in desk.said


def test_every_action_then_fifty_reloads_leak_nothing_and_idle_draws_nothing(display, tmp_path):
    command = [sys.executable, "-m", "tests.viewer.window.endurance"]
    paths = filter(None, [str(REPOSITORY), os.environ.get("PYTHONPATH")])
    environment = display | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_a_window_that_cannot_open_gives_one_line(display, tmp_path):
    environment = display | {"MESA_GL_VERSION_OVERRIDE": "2.1"}
    command = [sys.executable, "-m", "hslview.viewer"]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith("hslview: cannot open an OpenGL 3.3 window") and "--output" in line
