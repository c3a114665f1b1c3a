"""Where the window differs from one system to the next."""

import subprocess
import sys
from types import SimpleNamespace

import pyglet
import pytest

PRINT_PROFILE = """
from hslview.viewer.settings import Shot
from hslview.viewer.window.launch import WindowFlags, _make_window
print(_make_window(Shot(), WindowFlags()).ctx.info["GL_CONTEXT_PROFILE_MASK"])
"""
CORE_PROFILE = 1


@pytest.mark.skipif(sys.platform != "win32", reason="only WGL falls back on a compatible context")
def test_the_window_has_a_core_context():
    done = subprocess.run([sys.executable, "-c", PRINT_PROFILE], capture_output=True, text=True)
    assert done.stdout.split() == [str(CORE_PROFILE)], done.stderr


# What pyglet reports for one notch away from the user. On macOS it negates Cocoa's deltaY.
@pytest.mark.parametrize(("system", "reported"), [("win32", 1), ("linux", 1), ("darwin", -1)])
def test_the_wheel_turns_the_same_way_everywhere(system, reported, monkeypatch):
    monkeypatch.setattr(pyglet.options, "shadow_window", False)
    from hslview.viewer.window.system import native

    turns = []
    io = SimpleNamespace(add_mouse_wheel_event=lambda across, up: turns.append(up))
    monkeypatch.setattr(native._Input, "_io", io)
    monkeypatch.setattr(native, "sys", SimpleNamespace(platform=system))
    native._Input(None).on_mouse_scroll(0, 0, 0, reported)
    assert turns == [1]
