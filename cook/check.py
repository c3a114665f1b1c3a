"""Check whether a headset will take a home, and what the home costs. Needs no GL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hslview.cook import Cooked, CookOptions, preview
from hslview.cook.rules import check_v205, ranked
from hslview.cook.rules.budget import budget
from hslview.cook.rules.lone import check_lone_asset
from hslview.cook.rules.packaging import NEEDS_PORTING, SIGNATURE
from hslview.formats import load
from hslview.formats.findings import Finding, has_errors
from hslview.formats.port import is_port_file
from hslview.formats.reading.archive import open_source
from hslview.formats.scene import Scene
from hslview.formats.support.progress import Progress

__all__ = ["CheckResult", "check"]


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    format: str
    findings: list[Finding]  # the gravest first
    budget: dict[str, int]

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_json(self) -> dict[str, object]:
        findings = [finding.to_json() for finding in self.findings]
        return {"ok": self.ok, "format": self.format, "budget": self.budget, "findings": findings}


def check(
    home: str | Path | bytes,
    *,
    name: str = "",
    companions: Sequence[str | Path] = (),
    choose: str | None = None,
    progress: Progress | None = None,
) -> CheckResult:
    """Apply the headset's rules to a home. The arguments are those of `load`.

    Raises HslviewError if the file cannot be opened at all.
    A V79 home is cooked in memory to learn what it would lose, and `progress` follows that cook.
    Of a port file, the cook that it makes is checked.
    """
    if is_port_file(home):
        scene = load(home, name=name, companions=companions, choose=choose)
        return check_preview(preview(scene, CookOptions(), progress), f"cook of {scene.name}")
    source = open_source(home, name=name, choose=choose)
    if checked := check_v205(source, companions):
        scene, findings = checked
    else:
        scene = load(home, name=name, companions=companions, choose=choose)
        if source.data is not None and scene.format.startswith("v205"):
            findings = check_lone_asset(scene.format, source.data, source.name)
        else:
            findings = _porting_findings(scene, progress)
        findings = ranked(scene.attributed(findings))
    return CheckResult(format=scene.format, findings=findings, budget=budget(scene))


def check_preview(cooked: Cooked, name: str) -> CheckResult:
    """Check a cook that was made in memory, and so is not signed. Its own findings are added."""
    result = check(cooked.apk, name=name)
    findings = (each for each in result.findings if each.code != SIGNATURE.code.name)
    return replace(result, findings=ranked([*cooked.findings, *findings]))


def _porting_findings(scene: Scene, progress: Progress | None) -> list[Finding]:
    fault = f"it is {scene.format}, not V205, and needs porting with `hslview cook`"
    if not (scene.needs_porting and scene.instances):
        return [NEEDS_PORTING(fault), *scene.findings]
    # Only a cook can tell what it will drop or approximate. Its findings include the scene's.
    return [NEEDS_PORTING(fault), *preview(scene, CookOptions(quality="fast"), progress).findings]
