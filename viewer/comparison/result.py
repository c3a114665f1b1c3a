"""The result of a comparison, as plain data that can be sent between processes."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hslview.formats.findings import Finding, has_errors
from hslview.formats.support.arrays import Floats


@dataclass(eq=False, kw_only=True)
class MeshResult:
    """The measured error and the faults of one mesh of the source."""

    name: str
    id: str = ""  # of the source's instance
    cooked: list[int] = field(default_factory=list)  # its partners in the cook's `instances`
    max_error_mm: float | None = None  # None if it is missing
    worst_time: float = 0
    tolerance_mm: float | None = None  # where that error is
    times: Floats = field(default_factory=lambda: np.empty(0))
    errors_mm: Floats = field(default_factory=lambda: np.empty(0))  # the worst at each of `times`
    # The worst error in the frames around a jump of the source, if it is beyond the tolerance.
    excused_error_mm: float | None = None
    excused_time: float | None = None
    causes: list[str] = field(default_factory=list)  # the codes of its errors

    @property
    def excuse(self) -> str:
        """Words for the error that a jump excuses, or none."""
        if self.excused_error_mm is None:
            return ""
        return f"{self.excused_error_mm:,.0f} mm excused at a jump, at {self.excused_time:.2f} s"

    def to_json(self) -> dict[str, Any]:
        keys = ["name", "id", "max_error_mm", "worst_time", "tolerance_mm", "causes"]
        keys += ["excused_error_mm", "excused_time"]
        return {key: getattr(self, key) for key in keys}


@dataclass(eq=False, kw_only=True)
class Comparison:
    meshes: list[MeshResult]  # in the order of the source's `instances`
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    @property
    def verdict(self) -> str:
        """The outcome in one sentence."""
        faulty, total = sum(bool(mesh.causes) for mesh in self.meshes), len(self.meshes)
        if faulty:
            return f"The cook differs from its source in {faulty:,} of {total:,} meshes."
        if not self.ok:
            return "Each mesh of the source is within tolerance, but there are other errors."
        return f"The cook matches its source: {total:,} of {total:,} meshes are within tolerance."

    def worst_first(self) -> list[MeshResult]:
        """Return the meshes with faulty ones first, each group by error relative to tolerance."""

        def badness(mesh: MeshResult) -> tuple[bool, float]:
            if mesh.max_error_mm is None or mesh.tolerance_mm is None:
                return True, math.inf
            error = mesh.max_error_mm if mesh.causes else mesh.excused_error_mm or mesh.max_error_mm
            return bool(mesh.causes), error / mesh.tolerance_mm

        return sorted(self.meshes, key=badness, reverse=True)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "meshes": [mesh.to_json() for mesh in self.meshes],
            "findings": [finding.to_json() for finding in self.findings],
        }
