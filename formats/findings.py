"""Findings: what a load, cook, check or comparison has to say, under stable codes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from hslview.formats.errors import FormatError


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    mesh: str | None = None
    time: float | None = None  # seconds; the moment at which it shows best

    def to_json(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "code": self.code,
            "severity": self.severity.value,
            "mesh": self.mesh,
            "message": self.message,
        }
        return fields if self.time is None else fields | {"time": self.time}


CODES: dict[str, "Code"] = {}


@dataclass(frozen=True)
class Code:
    """A kind of finding, declared once at module level beside the code that reports it.

    Scripts match on `name`, so it never changes. `meaning` is its line in the manual.
    """

    name: str
    severity: Severity
    meaning: str

    def __post_init__(self) -> None:
        if CODES.setdefault(self.name, self) != self:
            raise ValueError(f"finding code {self.name} is declared twice")

    def __call__(self, message: str, mesh: str | None = None, time: float | None = None) -> Finding:
        return Finding(self.name, self.severity, message, mesh, time)


DAMAGED_ASSET = Code(
    "damaged-asset", Severity.ERROR, "One asset could not be read and is left out; the rest opens."
)
MISSING_ASSET = Code(
    "missing-asset", Severity.ERROR, "The home refers to an asset that it does not hold."
)


@contextmanager
def skipping_damage(findings: list[Finding], entry: str, mesh: str | None = None) -> Iterator[None]:
    """Turn a FormatError in the block into a finding, so that one asset costs only itself."""
    try:
        yield
    except FormatError as error:
        findings.append(DAMAGED_ASSET(f"{entry}: {error}; it is left out", mesh))


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)
