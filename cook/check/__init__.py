"""Will a headset take this home, and what does it cost? Needs no GL.

packaging   APK, scene.zip, manifest        meshes, animation, surfaces   the assets in use
templates   JSON and entities               extents, spawn                the posed scene
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hslview.cook.check import animation, extents, meshes, packaging, spawn, surfaces, templates
from hslview.cook.check.budget import budget
from hslview.cook.check.home import Home
from hslview.cook.check.other import check_other
from hslview.cook.check.rule import Effect, Evidence
from hslview.formats import load
from hslview.formats.findings import (
    DAMAGED_ASSET,
    MISSING_ASSET,
    Finding,
    Severity,
    has_errors,
    skipping_damage,
)
from hslview.formats.reading import limits
from hslview.formats.reading.archive import Source, naming, open_source
from hslview.formats.reading.archive_files import ZipArchive
from hslview.formats.scene import Scene
from hslview.formats.support.progress import Progress
from hslview.formats.v205.package import find_manifest, open_package
from hslview.formats.v205.reader import instances, rigs, textures, vat_faults
from hslview.formats.v205.scene_zip import CONTENT

__all__ = ["CheckResult", "check"]

# What the scene reader finds by itself, and what a headset would make of it.
_EFFECTS = {
    DAMAGED_ASSET.name: Effect("is unlikely to load it either", Evidence.PRECAUTION),
    vat_faults.TRACK_PAST_END.name: Effect("reads outside the texture", Evidence.SHADER),
    vat_faults.COLUMN_PAST_END.name: Effect("reads outside the texture", Evidence.SHADER),
    vat_faults.STOCK_SPEED.name: Effect("plays it that slowly", Evidence.SHADER),
    vat_faults.STATE_LACKING.name: Effect("may not draw it", Evidence.PRECAUTION),
    instances.TRANSFORM_IGNORED.name: Effect("culls it by that Transform but draws it without"),
    instances.NO_SKINNED_PASS.name: Effect("shows the bind pose", Evidence.SHADER),
}
# Findings of the scene reader for which a rule says more.
_SUPERSEDED = {
    MISSING_ASSET.name,
    rigs.UNBOUND_SLOTS.name,
    textures.GUESSED_FORMAT.name,
    textures.SAMPLED_AS_LINEAR.name,
    vat_faults.INPUT_LACKING.name,
    vat_faults.OTHER_LAYOUT.name,
}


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
    """The arguments are those of `load`. HslviewError if the file cannot be opened at all.

    A V79 home is cooked in memory to learn what it would lose, and `progress` follows that cook.
    """
    source = open_source(home, name=name, choose=choose)
    apk = packaging.apk_of(source)
    if source.data is None and find_manifest(source.files):
        source.companions = [open_source(path) for path in companions]
        with naming(source.name):
            opened = Home(open_package(source))
            findings = _check_home(opened, source, apk)
        return _result(opened.scene, findings)
    if apk is source.files:
        with naming(source.name):
            return _result(Scene(format="apk"), list(packaging.check_apk(apk)))
    scene = load(home, name=name, companions=companions, choose=choose)
    return _result(scene, check_other(source, scene, progress))


def _result(scene: Scene, findings: Iterable[Finding]) -> CheckResult:
    order = list(Severity)
    findings = dict.fromkeys(scene.attributed(findings))
    ranked = sorted(findings, key=lambda finding: order.index(finding.severity))
    return CheckResult(format=scene.format, findings=ranked, budget=budget(scene))


def _check_home(home: Home, source: Source, apk: ZipArchive | None) -> list[Finding]:
    scene = home.scene
    limits.SCENE_VERTICES.check(sum(len(each.mesh.positions) for each in scene.instances))
    posed = extents.Extents(scene)
    groups: dict[str, Iterable[Finding]] = {
        "the APK": packaging.check_apk(apk),
        "scene.zip": packaging.check_zip(source.files),
        "the manifest": packaging.check_manifest(home.package.contents[0]),
        "the first world": templates.check_start(home, packaging.package_name(apk)),
        "a template": templates.check_templates(home),
        "an entity": templates.check_entities(home),
        "a mesh": (each for mesh in home.meshes.values() for each in meshes.check_mesh(mesh)),
        "an animation": animation.check_animation(home),
        "a material": surfaces.check_surfaces(home),
        "the spawn": spawn.check_spawn(home, posed),
        "the far plane": extents.check_far_plane(scene, posed),
        "a mesh's bounds": extents.check_bounds(home, posed),
    }
    findings = list(home.findings)
    for subject, group in groups.items():
        with skipping_damage(findings, f"the check of {subject}"):
            findings.extend(group)
    return [*source.findings, *_merged(findings, scene.findings)]


def _merged(of_rules: list[Finding], of_reader: list[Finding]) -> Iterator[Finding]:
    """Each with its effect on a headset. An asset that breaks a rule is not also just damaged."""
    ruled = {_subject(each) for each in of_rules if each.code != DAMAGED_ASSET.name} - {""}
    for finding in (*of_rules, *of_reader):
        said = finding.code == DAMAGED_ASSET.name and _subject(finding) in ruled
        if not said and finding.code not in _SUPERSEDED:
            effect = _EFFECTS.get(finding.code)
            yield effect.added_to(finding) if effect else finding


def _subject(finding: Finding) -> str:
    """The path of the asset that a message starts with, if any."""
    return (
        finding.message.split()[0].removesuffix(":") if finding.message.startswith(CONTENT) else ""
    )
