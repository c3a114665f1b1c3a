"""The rules by which a headset takes or refuses a V205 home. They never import the cook's stages.

packaging   APK, scene.zip, manifest        meshes, animation, materials  the assets in use
templates   JSON and entities               extents, spawn, edges         the posed scene
lone        one asset outside its home      budget                        figures, not rules

`rule` says what a rule is, `home` is what the rules look at, and `_check_home` runs them.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hslview.cook.rules import (
    animation,
    edges,
    extents,
    materials,
    meshes,
    packaging,
    spawn,
    templates,
)
from hslview.cook.rules.home import CheckedHome
from hslview.cook.rules.rule import Effect, Evidence
from hslview.formats.findings import (
    DAMAGED_ASSET,
    MISSING_ASSET,
    Finding,
    Severity,
    skipping_damage,
)
from hslview.formats.reading import limits
from hslview.formats.reading.archive import Source, naming, open_source
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.scene import Scene
from hslview.formats.v205.package import find_manifest, open_package
from hslview.formats.v205.reader import instances, rigs, textures, vat_faults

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


def check_v205(
    source: Source, companions: Sequence[str | Path] = ()
) -> tuple[Scene, list[Finding]] | None:
    """Read a V205 home or an APK and apply every rule. Return None for any other file."""
    apk = packaging.apk_of(source)
    if source.data is None and find_manifest(source.files):
        source.companions = [open_source(path) for path in companions]
        with naming(source.name):
            home = CheckedHome(open_package(source))
            return home.scene, ranked(_check_home(home, source, apk))
    if apk is source.files:
        with naming(source.name):
            return Scene(format="apk"), ranked(packaging.check_apk(apk))
    return None


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort the findings, gravest first, and drop repeats."""
    order = list(Severity)
    return sorted(dict.fromkeys(findings), key=lambda finding: order.index(finding.severity))


def _check_home(home: CheckedHome, source: Source, apk: ZipArchive | None) -> list[Finding]:
    scene = home.scene
    limits.SCENE_VERTICES.check(sum(len(each.mesh.positions) for each in scene.instances))
    reach = extents.Extents(scene)
    groups: dict[str, Iterable[Finding]] = {
        "the APK": packaging.check_apk(apk),
        "scene.zip": packaging.check_zip(source.files),
        "the manifest": packaging.check_manifest(home.package.contents[0]),
        "the first world": templates.check_start(home, packaging.package_name(apk)),
        "a template": templates.check_templates(home),
        "an entity": templates.check_entities(home),
        "a mesh": (each for mesh in home.meshes.values() for each in meshes.check_mesh(mesh)),
        "an animation": animation.check_animation(home),
        "a material": materials.check_materials(home),
        "the spawn": spawn.check_spawn(home, reach),
        "the floor's edges": edges.check_edges(home),
        "the far plane": extents.check_far_plane(scene, reach),
        "a mesh's bounds": extents.check_bounds(home, reach),
    }
    findings = list(home.findings)
    for subject, group in groups.items():
        with skipping_damage(findings, f"the check of {subject}", is_path=False):
            findings.extend(group)
    return [*source.findings, *_merged(findings, scene.findings)]


def _merged(of_rules: list[Finding], of_reader: list[Finding]) -> Iterator[Finding]:
    """Join both lists, adding each effect on a headset. Skip damage that a rule has explained."""
    explained = {each.asset for each in of_rules if each.code != DAMAGED_ASSET.name} - {None}
    for finding in (*of_rules, *of_reader):
        said = finding.code == DAMAGED_ASSET.name and finding.asset in explained
        if not said and finding.code not in _SUPERSEDED:
            effect = _EFFECTS.get(finding.code)
            yield effect.added_to(finding) if effect else finding
