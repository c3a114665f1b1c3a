"""Running the `adb` program, and choosing the device that it talks to."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

from hslview.formats.errors import HslviewError
from hslview.formats.support.messages import listing

QUICK, TRANSFER = 30, 1200  # seconds allowed for a question, and for moving an APK

_DEVICE_LINE = re.compile(r"(?!\*|List of devices|adb server)(\S+)\s+(no permissions|\S+)")
_BROKEN_LINK = re.compile(
    r"^(adb: |error: ).*(device.*(not found|offline|unauthorized)|no devices|closed|protocol)", re.M
)
_REMEDIES = {
    "unauthorized": "has not allowed this computer; put it on, accept `Allow USB debugging`, "
    "and try again",
    "no permissions": "may not be used by your account; install your system's udev rules for "
    "Android, and plug it in again",
}


class NoHeadset(HslviewError):
    """There is no headset to talk to, or it has gone."""


class StepFailed(HslviewError):
    """The headset is there, but a step did not work or would not be safe."""


class Reply(NamedTuple):
    ok: bool  # the exit status was 0, which does not always mean success
    text: str  # standard output
    errors: str

    @property
    def last_line(self) -> str:
        return f"no answer\n{self.text.strip()}\n{self.errors.strip()}".strip().splitlines()[-1]


@dataclass(frozen=True)
class Adb:
    program: str
    serial: str  # adb's name for the device: over Wi-Fi, an address

    def run(self, *words: str, seconds: float = QUICK) -> Reply:
        """Run one command. Raise NoHeadset if the link broke, so that silence is never misread."""
        reply = _run(self.program, "-s", self.serial, *words, seconds=seconds)
        complains = reply.errors.strip() and not reply.ok
        if _BROKEN_LINK.search(reply.errors) or (complains and not self._is_there()):
            raise NoHeadset(f"lost the headset ({reply.last_line}); check the cable")
        return reply

    def shell(self, *words: str) -> str:
        """Run a command on the headset and return its output. The words reach a shell as given."""
        return self.run("shell", *words).text.strip()

    def _is_there(self) -> bool:
        return _run(self.program, "-s", self.serial, "get-state").text.strip() == "device"


def find_device(serial: str | None = None) -> Adb:
    """Find adb and the one usable device, or raise NoHeadset with what to do."""
    program = _find_program()
    reply = _run(program, "devices", "-l")
    if not reply.ok:
        raise NoHeadset(f"adb does not work ({reply.last_line}); run `adb kill-server` and retry")
    lines = filter(None, map(_DEVICE_LINE.match, reply.text.splitlines()))
    states = {line[1]: line[2] for line in lines}
    if not states:
        raise NoHeadset(
            "no headset is connected; turn on developer mode in Meta's phone app, "
            "wake the headset, and plug it in with a cable that carries data"
        )
    if serial is None and len(states) > 1:
        raise NoHeadset(
            f"several devices are connected ({listing(list(states))}); "
            "unplug the others, or choose one with --serial"
        )
    serial = serial or next(iter(states))
    if serial not in states:
        raise NoHeadset(f"no device is called {serial}; --serial takes {listing(list(states))}")
    if (state := states[serial]) != "device":
        remedy = _REMEDIES.get(state, f"is {state}; wake or restart it, and plug it in again")
        raise NoHeadset(f"the headset {serial} {remedy}")
    return Adb(program, serial)


def _find_program() -> str:
    chosen = os.environ.get("ADB")
    if program := shutil.which(chosen or "adb"):
        return program
    raise NoHeadset(
        (f"ADB is set to {chosen}, which is not a program" if chosen else "adb is not installed")
        + "; get Android's platform tools, then put adb on the path or set ADB to its file"
    )


def _run(*command: str, seconds: float = QUICK) -> Reply:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,  # or adb would eat what the user types
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return Reply(False, "", f"no answer in {seconds:g} s")
    except OSError as error:
        raise NoHeadset(f"{command[0]}: cannot run it ({error.strerror}); set ADB") from error
    return Reply(done.returncode == 0, done.stdout, done.stderr)
