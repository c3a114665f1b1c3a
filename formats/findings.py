"""Findings: what a load, cook, check or comparison has to say, under stable codes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from hslview.formats.errors import FormatError

if TYPE_CHECKING:
    from hslview.formats.scene import Instance


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    mesh: str | None = None  # the name of what it is about, for people to read
    time: float | None = None  # seconds; the moment at which it shows best
    instance: str | None = None  # the `Instance.id` of what it is about
    asset: str | None = None  # the path, inside the home, of the file that it is about

    def to_json(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "code": self.code,
            "severity": self.severity.value,
            "mesh": self.mesh,
            "message": self.message,
        }
        optional = {"time": self.time, "instance": self.instance, "asset": self.asset}
        return fields | {key: value for key, value in optional.items() if value is not None}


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

    def __call__(
        self,
        message: str,
        mesh: "Instance | str | None" = None,
        time: float | None = None,
        *,
        asset: str | None = None,
    ) -> Finding:
        """Make a finding. Give `mesh` as a name only where its instance is not made yet."""
        if mesh is None or isinstance(mesh, str):
            return Finding(self.name, self.severity, message, mesh, time, asset=asset)
        return Finding(self.name, self.severity, message, mesh.name, time, mesh.id or None, asset)


DAMAGED_ASSET = Code(
    "damaged-asset", Severity.ERROR, "One asset could not be read and is left out; the rest opens."
)
MISSING_ASSET = Code(
    "missing-asset", Severity.ERROR, "The home refers to an asset that it does not hold."
)


@contextmanager
def skipping_damage(
    findings: list[Finding], entry: str, mesh: str | None = None, *, is_path: bool = True
) -> Iterator[None]:
    """Turn a FormatError in the block into a finding, so that one asset costs only itself.

    `entry` is the asset's path in the home or, unless `is_path`, words for what is being read.
    """
    try:
        yield
    except FormatError as error:
        asset = entry if is_path else None
        findings.append(DAMAGED_ASSET(f"{entry}: {error}; it is left out", mesh, asset=asset))


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)
