"""A rule is a finding code that also says what a headset would do, and how that is known."""

from dataclasses import dataclass, replace
from enum import StrEnum

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import Instance

FALLS_BACK = "shows the setup home instead"


class Evidence(StrEnum):
    REPORTED = "reported from headsets"
    PRECAUTION = "our precaution; the effect is a guess"
    SHADER = "follows from the stock shader; not seen on a headset"
    GEOMETRY = "follows from the geometry; not seen on a headset"


@dataclass(frozen=True)
class Effect:
    """What a headset does about a fault, and how that is known."""

    outcome: str  # completes "A headset …"
    evidence: Evidence = Evidence.REPORTED
    only_cooks: bool = False

    def added_to(self, finding: Finding) -> Finding:
        text = f"{finding.message}. A headset {self.outcome} ({self.evidence})"
        caveat = ". The rule is for cooks: official homes may differ" if self.only_cooks else ""
        return replace(finding, message=text + caveat)


class Rule:
    def __init__(
        self,
        name: str,
        meaning: str,
        outcome: str,
        evidence: Evidence = Evidence.REPORTED,
        *,
        severity: Severity = Severity.ERROR,
        only_cooks: bool = False,
    ) -> None:
        self.code = Code(name, severity, meaning)
        self._effect = Effect(outcome, evidence, only_cooks)

    def __call__(
        self, fault: str, mesh: Instance | str | None = None, *, asset: str | None = None
    ) -> Finding:
        return self._effect.added_to(self.code(fault, mesh, asset=asset))
