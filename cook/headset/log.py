"""Reading from the shell's log what became of a home: loaded, rejected, crashed or unknown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import webencodings

from hslview.cook.headset.symptoms import SYMPTOMS, VAGUE_CRASH, Symptom, Weight, symptom_of
from hslview.formats.errors import HslviewError
from hslview.formats.support.messages import file_trouble

SHELL = "com.oculus.vrshell"
SETUP_HOME = "com.meta.environment.prod.nuxd"

_CHOSEN = re.compile("SetSystemEnvironment resolved")
_LOADED = re.compile("Scene loaded: apk://|Hsr environment loaded")
_REJECTED = re.compile("Environment failed to load|using fallback environment")
_FOOTPRINT = re.compile("envIsFootprint=(1|true)|as Footprint")
_CRASHED_PROGRAM = re.compile(r"Fatal signal.* pid \d+ \((.*)\)|>>> (\S+) <<<")
_PATTERNS = (_CHOSEN, _LOADED, _REJECTED, _FOOTPRINT, _CRASHED_PROGRAM)
_TELLING = [*_PATTERNS, *(each.pattern for each in SYMPTOMS)]
# The process id as `logcat -v time` prints it, and as plain `logcat` does.
_PROCESS = re.compile(r"\( *(\d+)\):|^\S+ \S+ +(\d+) +\d+ [A-Z] ")
_CHATTER = re.compile(r"(^| )[VDI][/ ]")
_LONGEST_LINE, _LARGEST_LOG = 4096, 1 << 28  # logcat cuts a line there too


class Outcome(StrEnum):
    LOADED = "loaded"
    REJECTED = "rejected"
    CRASHED = "crashed"
    UNKNOWN = "unknown"


class LoggedFault(NamedTuple):
    line: str
    symptom: Symptom


@dataclass(frozen=True)
class Load:
    """What the log says of one attempt to load a home."""

    outcome: Outcome
    cause: str = ""  # in plain words
    line: str = ""  # the line that shows it
    package: str | None = None
    faults: tuple[LoggedFault, ...] = ()  # the others that were logged
    as_footprint: bool = False  # the shell classed the home as a room that needs a vista
    is_final: bool = False  # more of the log is unlikely to change the outcome


def homes_in(text: str) -> list[str]:
    """List the packages that `apk://` addresses name, without vistas, each once."""
    names = re.findall(r"apk://(\w+(?:\.\w+)+)", text)
    return [name for name in dict.fromkeys(names) if ".env.vista." not in name]


def read_log(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_LOG + 1)
    except OSError as error:
        trouble = file_trouble(error, path, "check the path")
        raise HslviewError(f"{path}: cannot read it {trouble}") from error
    text = webencodings.decode(data, "utf-8")[0]  # or UTF-16, which PowerShell's `>` saves
    if len(data) > _LARGEST_LOG or data.startswith(b"PK\x03\x04") or "\0" in text[:64]:
        raise HslviewError(f"{path}: it is not a log; save `adb logcat -d -v time -t 6000`")
    return text


def explain(log: str, package: str | None = None, *, restarted: bool = False) -> Load:
    """Explain the last load in a log.

    With `package`, the log must begin at that home's reload, and all of it counts. `restarted`
    says that the shell was seen to start a second time, which only a crash makes it do.
    """
    lines = _telling_lines(log)
    if package:
        whole = _Attempt()
        for line in lines:
            whole.add(line)
        return whole.judge(package, restarted)
    attempts = list(_attempts(lines))
    load = attempts[-1].judge()
    if load.outcome is Outcome.UNKNOWN and len(attempts) > 1:
        # A shell that crashes starts again, and the log may end before it crashes once more.
        before = attempts[-2].judge()
        if before.outcome is Outcome.CRASHED and before.package == load.package:
            return before
    return load


def _telling_lines(log: str) -> list[str]:
    """Keep the lines that say something about a home, less the crashes of other programs."""
    log = "\n".join(line[:_LONGEST_LINE] for line in log.splitlines())
    starts = {log.rfind("\n", 0, hit.start()) + 1 for p in _TELLING for hit in p.finditer(log)}
    lines = [log[at : at + _LONGEST_LINE].partition("\n")[0].strip() for at in sorted(starts)]
    others = {
        _process(line)
        for line in lines
        if (found := _CRASHED_PROGRAM.search(line)) and "vrshell" not in found[0]
    }
    others -= {"", *(_process(line) for line in lines if "apk://" in line or "HSR:" in line)}
    return [line for line in lines if _process(line) not in others]


def _process(line: str) -> str:
    found = _PROCESS.search(line)
    return found[1] or found[2] if found else ""


def _attempts(lines: list[str]) -> Iterator["_Attempt"]:
    attempt = _Attempt()
    for line in lines:
        if attempt.is_over_at(line):
            yield attempt
            attempt = _Attempt()
        attempt.add(line)
    yield attempt


@dataclass
class _Attempt:
    """One try at loading a home, with the fallback that may follow it."""

    chosen: list[str] = field(default_factory=list)
    loaded: dict[str | None, str] = field(default_factory=dict)  # the line, by package if known
    rejection: str = ""
    faults: list[LoggedFault] = field(default_factory=list)
    as_footprint: bool = False
    crashed: bool = False

    def add(self, line: str) -> None:
        homes = homes_in(line)
        if _CHOSEN.search(line):
            self.chosen += homes[:1]
        elif _LOADED.search(line) and (homes or "apk://" not in line):
            self.loaded[homes[0] if homes else None] = line
        elif _REJECTED.search(line) and not self.rejection:
            self.rejection = line
            self.chosen = self.chosen or [home for home in homes[:1] if home != SETUP_HOME]
        self.as_footprint |= len(set(self.chosen)) < 2 and bool(_FOOTPRINT.search(line))
        symptom = symptom_of(line)
        if not symptom or ("CreateRenderGroups" in line and _CHATTER.search(line[:22])):
            return  # that name tells of a crash only in a backtrace
        of_fallback = self.rejection and (self.loaded or len(set(self.chosen)) > 1)
        if symptom.weight is Weight.CRASH or not of_fallback:
            self.faults.append(LoggedFault(line, symptom))
            self.crashed |= symptom.weight is Weight.CRASH

    def is_over_at(self, line: str) -> bool:
        """Whether this line belongs to the next attempt."""
        if _CHOSEN.search(line) and (homes := homes_in(line)):
            failed = self.rejection or self.crashed
            falls_back = homes[:1] != self.chosen[:1] and (failed or homes[0] == SETUP_HOME)
            settled = self._shown().keys() - (self.chosen[:1] if failed else [])
            return not falls_back or bool(settled and not self.crashed)
        # The choice is not always logged, but another process means another start of the shell.
        last = next(reversed(self.loaded.values()), None)
        return bool(last and _LOADED.search(line) and not self.crashed) and (
            _process(line) != _process(last or "")
        )

    def judge(self, package: str | None = None, restarted: bool = False) -> Load:
        if not package:
            shown = [home for home in self.loaded if not (self.rejection and home == SETUP_HOME)]
            package = next(iter(self.chosen or shown), None)
        load = self._outcome(package, restarted)
        others = (each for each in self.faults if each.symptom.weight is Weight.CAUSE)
        faults = tuple(dict.fromkeys(each for each in others if each.line != load.line))
        return replace(load, package=package, faults=faults, as_footprint=self.as_footprint)

    def _outcome(self, package: str | None, restarted: bool) -> Load:
        if self.crashed or restarted:
            cause, line = self._first(Weight.CRASH) or ("the shell started a second time", "")
            return Load(Outcome.CRASHED, cause, line, is_final=True)
        reason = self._first(Weight.CAUSE, Weight.ECHO, Weight.NOT_LOADED, Weight.WEAK)
        if self.rejection:  # it outranks a success, since the fallback logs one of its own
            cause, line = reason or ("the log gives no reason", self.rejection)
            return Load(Outcome.REJECTED, cause, line, is_final=True)
        shown = self._shown()
        if success := shown.get(package) or shown.get(None):
            return Load(Outcome.LOADED, line=success, is_final=True)
        if SETUP_HOME in shown and package in self.chosen:
            cause, line = reason or ("the setup home opened instead", shown[SETUP_HOME])
            return Load(Outcome.REJECTED, cause, line, is_final=True)
        if reason and self._first(Weight.NOT_LOADED):
            return Load(Outcome.REJECTED, *reason)
        for home, line in shown.items():
            cause = f"{home} was loaded instead; select Haven in the headset's settings"
            return Load(Outcome.UNKNOWN, cause, line, is_final=True)
        asleep = "the log shows no load; wear the headset, leave passthrough and enter the home"
        return Load(Outcome.UNKNOWN, *(self._first(Weight.CAUSE, Weight.ECHO) or (asleep, "")))

    def _shown(self) -> dict[str | None, str]:
        """Map each loaded home to its line. A line that names none is of the last one chosen."""
        if self.loaded.keys() == {None}:
            return {self.chosen[-1] if self.chosen else None: self.loaded[None]}
        return {home: line for home, line in self.loaded.items() if home}

    def _first(self, *weights: Weight) -> tuple[str, str] | None:
        """Return the meaning and the line of the most telling fault of these weights."""
        found = [
            each for weight in weights for each in self.faults if each.symptom.weight is weight
        ]
        best = min(found, key=lambda each: each.symptom is VAGUE_CRASH, default=None)
        return (best.symptom.meaning, best.line) if best else None
