"""The shell, which shows the home: its version, the selected home, reloading it, and its log."""

import re
from collections import Counter
from functools import cached_property

from hslview.cook.headset.adb import Adb, StepFailed
from hslview.cook.headset.log import SHELL, Load, Outcome, explain, homes_in
from hslview.cook.headset.packages import polling

_PREFERENCE = "environment_selected"
_URI = re.compile(r"apk://[\w.]+/[\w./-]*", re.ASCII)  # nothing in it that a shell would act on
_START = "am start --user 0 -W -a android.intent.action.MAIN -c android.intent.category.HOME"
_LOAD_SECONDS = 20
_AFTERMATH_SECONDS = 2  # a crash or a fallback can follow the line that says loaded


def home_uri(package: str) -> str:
    return f"apk://{package}/assets/scene.zip"


class HomeShell:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb

    def version(self) -> str | None:
        found = re.search(r"versionName=(\S+)", self._adb.shell("dumpsys", "package", SHELL))
        return found[1] if found else None

    @cached_property
    def _root(self) -> str | None:
        """The pattern that runs a command as root, if there is one."""
        if "uid=0" in self._adb.shell("su", "-c", "id"):
            return 'su -c "{}"'
        return "{}" if "uid=0" in self._adb.shell("id") else None

    @property
    def has_root(self) -> bool:
        return self._root is not None

    def homes_in_use(self) -> list[str]:
        """List the homes that the shell's own dump names, without vistas. It may name none."""
        return homes_in(self._adb.shell("dumpsys", "-t", "2", "DumpsysProxy", "VRShell"))

    def selection(self) -> str | None:
        """Return the URI of the selected home. It needs root."""
        found = _URI.search(self._preferences("--getc", _PREFERENCE))
        return found[0] if found else None

    def select(self, uri: str) -> None:
        if not _URI.fullmatch(uri):
            raise StepFailed(f"{uri} is not the address of a home")
        self._preferences("--setc", _PREFERENCE, uri)
        if self.selection() not in (uri, None):
            raise StepFailed(f"the headset did not select {uri}; allow root for the shell")

    def log(self) -> str:
        reply = self._adb.run("logcat", "-d", "-v", "time", "-t", "6000")
        if not reply.ok:
            raise StepFailed(f"cannot read the headset's log ({reply.last_line}); try again")
        return reply.text

    def reload(self) -> None:
        self._adb.shell("am", "force-stop", SHELL)
        if not self._process_id():  # Android usually starts it again by itself
            self._adb.shell(*_START.split())

    def reload_and_watch(self, package: str) -> tuple[Load, str]:
        """Reload, and follow the log until it tells what became of the home. Return the log too."""
        self._adb.shell("setprop", "debug.logLevel", "Verbose")
        cleared = self._adb.run("logcat", "-c").ok
        stale = self._crash_lines() + ([] if cleared else self.log().splitlines())
        before = self._process_id()
        self.reload()
        started: set[str] = set()
        known_since = float(_LOAD_SECONDS)
        for seconds in polling(_LOAD_SECONDS):
            started |= {self._process_id()} - {"", before}
            text = "\n".join(_without(self.log().splitlines() + self._crash_lines(), stale))
            load = explain(text, package, restarted=len(started) > 1)
            if load.is_final:
                known_since = min(known_since, seconds)
            if seconds >= known_since + _AFTERMATH_SECONDS:
                break
        if load.outcome is Outcome.UNKNOWN and before and not started:
            load = Load(Outcome.UNKNOWN, "the shell did not start again; restart the headset")
        return load, text

    def _preferences(self, *words: str) -> str:
        if self._root is None:
            raise StepFailed("only root can select a home; allow root for the shell")
        return self._adb.shell(self._root.format(" ".join(["oculuspreferences", *words])))

    def _process_id(self) -> str:
        found = re.match(r"\d+", self._adb.shell("pidof", SHELL))
        return found[0] if found else ""

    def _crash_lines(self) -> list[str]:
        return self._adb.run("logcat", "-d", "-v", "time", "-b", "crash").text.splitlines()


def _without(lines: list[str], stale: list[str]) -> list[str]:
    """Drop each stale line, as often as it was seen, and keep the order of the rest."""
    left = Counter(stale)
    fresh = []
    for line in lines:
        left[line] -= 1
        if left[line] < 0:
            fresh.append(line)
    return fresh
