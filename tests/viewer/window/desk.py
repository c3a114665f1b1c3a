"""A user at a real window: X events go in, and the terminal and saved screenshots come out."""

import subprocess
import sys

from hslview.viewer.cli import parser_for
from tests.viewer.window.homes import wait_for, words_of


class Desk:
    def __init__(self, words, folder, environment, xdotool):
        self._environment, self._xdotool = environment, xdotool
        self._out, self._err = folder / "out.txt", folder / "err.txt"
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [sys.executable, "-m", "hslview.viewer", *map(str, words)]
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=out, stderr=err
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def said(self):
        return self._err.read_text(encoding="utf-8")

    def do(self, *words):
        command = [self._xdotool, *map(str, words)]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    def until(self, condition):
        def alive_and_true():
            assert self.process.poll() is None, self.said
            return condition()

        return wait_for(alive_and_true)

    def find(self, title):
        """With no window manager the window is at the origin, and keys go where the pointer is."""
        found = self.until(lambda: self.do("search", "--onlyvisible", "--name", title))
        self.window = found.split()[0]
        self.do("mousemove", 600, 15)

    def click(self, x, y):
        self.do("mousemove", x, y, "click", 1)

    def drag(self, start, end):
        self.do("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    def view(self):
        """The flags of "copy this view". Events keep their order, so all before it have acted."""
        count = self._out.read_text(encoding="utf-8").count("\n")
        self.do("key", "ctrl+c")
        self.until(lambda: self._out.read_text(encoding="utf-8").count("\n") > count)
        line = self._out.read_text(encoding="utf-8").splitlines()[-1]
        return parser_for("view").parse_args(words_of(line)[1:])

    def view_when(self, condition):
        return self.until(lambda: condition(view := self.view()) and view)
