"""The command as a process of its own."""

import os
import subprocess
import sys

import pytest

from tests.viewer import features
from tests.viewer.scenes import RED, paint, scene_of, sheet, thing

GL_AND_UI = {"moderngl", "glcontext", "moderngl_window", "imgui_bundle", "pyglet", "glfw"}
LIST_MODULES = """
import contextlib, sys
from hslview.viewer.cli import COMMANDS, main
assert main(["info", sys.argv[1]]) == 0
for words in [[], *([command] for command in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
print(*sys.modules, file=sys.stderr)
"""
WATCH_ALLOCATOR = """
import sys, threading
sys.addaudithook(lambda event, args: event == "ctypes.dlsym" and print(args[1]))
from hslview.viewer import __main__, render
from hslview.viewer.cli import main
render(sys.argv[1], resolution=(8, 8))
main(["doctor"])
print("as a command")
sys.argv[1:] = ["doctor"]
threading.Thread(target=__main__.main).start()  # a thread gets a context of its own
"""
INTERRUPT_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it
module, sys.argv[1:] = sys.argv[1], ["info", "demo"]
class Finder:
    def find_spec(name, *_):
        if name == module:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Finder)
from hslview.viewer.__main__ import main
sys.exit(main())
"""


def python(*words, **environment):
    command = [sys.executable, *words]
    environment = os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")


def test_info_and_help_load_no_gl_or_ui(saved, tmp_path):
    process = python("-c", LIST_MODULES, tmp_path / saved(features.texture()[0]))
    assert process.returncode == 0, process.stderr
    assert "--reference-threshold" in process.stdout
    assert "usage: hslview pose" in process.stdout
    assert "hslview.formats.v79.gltf" in process.stderr.split()
    assert not GL_AND_UI & set(process.stderr.split())


def test_a_console_that_cannot_show_a_name_gets_it_spelt_out(saved, tmp_path):
    home = tmp_path / saved(scene_of(thing("珊瑚", sheet(), paint(RED))))
    process = python("-m", "hslview.viewer", "info", home, PYTHONIOENCODING="ascii")
    assert (process.returncode, process.stderr) == (0, "")
    assert r"\u73ca\u745a" in process.stdout


def test_redirected_output_is_utf8_whatever_the_code_page(saved, tmp_path):
    home = tmp_path / saved(scene_of(thing("珊瑚", sheet(), paint(RED))))
    legacy = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "珊瑚" in python("-m", "hslview.viewer", "info", home, **legacy).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="mallopt is glibc's")
def test_only_the_command_changes_the_allocator(saved, tmp_path):
    home = tmp_path / saved(features.texture()[0])
    process = python("-c", WATCH_ALLOCATOR, home, LIBGL_ALWAYS_SOFTWARE="1")
    assert process.returncode == 0, process.stderr
    library, command = process.stdout.split("as a command")
    assert "mallopt" not in library and "mallopt" in command


@pytest.mark.parametrize("module", ["ctypes", "numpy", "hslview.viewer.cli.commands.info"])
def test_ctrl_c_during_an_import_ends_quietly(module):
    process = python("-c", INTERRUPT_IMPORT, module)
    assert (process.returncode, process.stdout) == (130, "")
    assert process.stderr in ("", "hslview: interrupted\n")
