"""A small home to look at, and waiting for things to happen to it."""

import os
import re
import shlex
import time

import numpy as np

from hslview.formats.v79.gltf.writer import write_glb
from tests.viewer.scenes import keys, node, paint, scene_of, sheet, thing

# With this camera a square pane shows from −2 to 2 each way, at z = 0.
CAMERA = {"camera_position": (0, 0, 2), "camera_focal_point": (0, 0, 0), "camera_view_angle": 90}
ODD_NAME = "100%s ##wall\u4e2d"
PATIENCE = 60  # seconds; only a failing test waits so long


def write_home(path, *, shift=0.0, names=("lift", ODD_NAME)):
    """A lift that goes from y = −1 up to 1 and back in 2 s, left of a still wall."""
    lift = thing(names[0], sheet(-0.6, half=0.3), paint((200, 40, 40)), node=0)
    wall = thing(names[1], sheet(0.6 + shift, half=0.3), paint((40, 40, 200)))
    travel = keys((0, -1, 0), (0, 1, 0), (0, -1, 0))
    scene = scene_of(lift, wall, nodes=[node()], channels=[(0, "translation", travel)])
    path.write_bytes(write_glb(scene))
    return path


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def settle(session):
    """Let all background work finish."""
    wait_for(lambda: (session.update(), not session.background.busy)[1])


def columns_of(picture, channel):
    """The first and last column in which a channel stands out."""
    others = np.delete(picture, channel, axis=2).max(axis=2).astype(int)
    columns = np.flatnonzero((picture[..., channel] > others + 100).any(axis=0))
    return (columns[0], columns[-1]) if len(columns) else None


def words_of(command):
    """Split a command line. On Windows a backslash before anything but a quote is itself."""
    return shlex.split(re.sub(r'\\(?!")', r"\\\\", command) if os.name == "nt" else command)
