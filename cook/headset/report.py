"""What a headset command has to say, and naming the mesh behind a line of the log."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hslview.cook import CookOptions
from hslview.cook.headset.log import Load, Outcome
from hslview.cook.rules.home import CheckedHome
from hslview.formats.findings import Code, Finding, Severity, has_errors
from hslview.formats.reading.archive import naming, open_source
from hslview.formats.scene import Instance
from hslview.formats.v205.package import open_package

REFUSED = Code(
    "headset-refused", Severity.ERROR, "A step on the headset was declined, unsafe, or failed."
)
LOGGED_FAULT = Code(
    "headset-logged-fault", Severity.WARNING, "The headset's log has a line of a known fault."
)
REJECTED = Code(
    "headset-rejected", Severity.ERROR, "The headset's log says that it did not take the home."
)
CRASHED = Code(
    "headset-crashed", Severity.ERROR, "The headset's shell crashed while it loaded the home."
)
UNCONFIRMED = Code(
    "headset-unconfirmed", Severity.ERROR, "The headset's log does not say that the home loaded."
)
_OUTCOMES = {Outcome.REJECTED: REJECTED, Outcome.CRASHED: CRASHED, Outcome.UNKNOWN: UNCONFIRMED}
# A cook's asset is named after its source, and ends in ten digits of its hash.
_NAMED_ASSET = re.compile(r"(?:meshes|materials|skeletons|clips)/(\w+)_[0-9a-f]{10}\.")
_MOST_FAULTS = 200


class Offer(NamedTuple):
    """Another cook of the same source, which a headset may take where it refused this one."""

    flag: str
    why: str
    options: CookOptions


@dataclass(kw_only=True)
class HeadsetReport:
    summary: str  # one line for people
    details: list[str] = field(default_factory=list)  # and the lines below it
    findings: list[Finding] = field(default_factory=list)
    load: Load | None = None
    mesh: str | None = None  # the one that `load.line` is about
    facts: dict[str, Any] = field(default_factory=dict)
    offer: Offer | None = None

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_json(self) -> dict[str, Any]:
        fields = {"ok": self.ok, "summary": self.summary, **self.facts}
        if load := self.load:
            fields |= {"outcome": load.outcome.value, "package": load.package, "mesh": self.mesh}
            fields |= {"cause": load.cause or None, "line": load.line or None}
            fields |= {"offer": self.offer and self.offer.flag}
        return fields | {"findings": [each.to_json() for each in self.findings]}


def refusal(cause: object) -> HeadsetReport:
    return HeadsetReport(summary="not done", findings=[REFUSED(str(cause))])


def load_report(load: Load, cook: bytes | Path | None = None) -> HeadsetReport:
    """Put a load into findings. With the cook at hand, asset ids lead to meshes too."""
    worth_reading = cook and (load.faults or (load.line and load.outcome is not Outcome.LOADED))
    users = _users(cook) if cook and worth_reading else {}
    report = HeadsetReport(summary=f"{load.outcome}: {load.package or 'the home'}", load=load)
    if code := _OUTCOMES.get(load.outcome):
        report.findings.append(code(load.cause, _mesh_in(load.line, users)))
        report.mesh = report.findings[0].mesh
        told = {"cause": load.cause, "mesh": report.mesh, "line": load.line}
        report.details = [f"  {name:7}{text}" for name, text in told.items() if text]
    for line, symptom in load.faults[:_MOST_FAULTS]:
        report.findings.append(LOGGED_FAULT(f"{symptom.meaning}: {line}", _mesh_in(line, users)))
    return report


def _mesh_in(line: str, users: dict[str, Instance | str]) -> Instance | str | None:
    words = re.findall(r"[\w.]+", line) + re.findall(r"'[^']+'", line.replace('"', "'"))
    known = (users[word] for word in words if word in users)
    named = _NAMED_ASSET.search(line)
    return next(known, named[1] if named else None)


def _users(cook: bytes | Path) -> dict[str, Instance | str]:
    """Map each way in which a log may name an asset or an entity to the first mesh that uses it."""
    source = open_source(cook)
    with naming(source.name):
        home = CheckedHome(open_package(source))
    users: dict[str, Instance | str] = {f"'{e.name}'": e for e in reversed(home.scene.instances)}
    tables = (home.meshes, home.materials, home.textures, home.skeletons, home.clips, home.shaders)
    for ref, used in (item for table in tables for item in table.items()):
        if (user := used.user) and (asset := home.find(ref)):
            ids = (str(ref.ingestion), f"{ref.ingestion:x}", f"{ref.ingestion:#x}")
            users |= dict.fromkeys((asset.name, *ids), user)
    return users
