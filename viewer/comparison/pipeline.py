"""The steps of a comparison, in order."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from hslview.formats import Finding, Scene, Severity
from hslview.formats.findings import has_errors
from hslview.formats.scene import Fog, Instance
from hslview.formats.support.progress import Progress
from hslview.formats.tolerance import spawn_eye
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance.attributes import attribute_faults
from hslview.viewer.comparison.appearance.close_ups import close_up_faults
from hslview.viewer.comparison.appearance.eyes import eye_faults
from hslview.viewer.comparison.appearance.facing import winding_faults
from hslview.viewer.comparison.appearance.layering import layering_faults
from hslview.viewer.comparison.appearance.panorama import panorama_faults
from hslview.viewer.comparison.appearance.textures import TextureReport, texture_reports
from hslview.viewer.comparison.home.distance import clip_faults, fog_faults
from hslview.viewer.comparison.home.places import seat_faults, spawn_faults
from hslview.viewer.comparison.home.sound import sound_faults
from hslview.viewer.comparison.matching.cuts import cut_like
from hslview.viewer.comparison.matching.meshes import Match, Matching, match_meshes
from hslview.viewer.comparison.motion.diagnosis import diagnose, excused_jumps
from hslview.viewer.comparison.motion.errors import MotionErrors, measure
from hslview.viewer.comparison.result import Comparison, MeshResult
from hslview.viewer.comparison.side import Side, both_renderers
from hslview.viewer.comparison.standing import StandingRoom
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Shaders


def compare_scenes(
    source: Scene, cooked: Scene, shaders: Shaders, progress: Progress
) -> Comparison:
    source = cut_like(source, cooked)
    # The fog is compared by its numbers. A wrong one must not get every mesh blamed as well.
    cooked, cooked_fog = replace(cooked, fog=source.fog), cooked.fog
    eye = spawn_eye(source)
    with both_renderers(source, cooked, shaders) as (of_source, of_cook):
        return _compare(Side(of_source, eye), Side(of_cook, eye), cooked_fog, progress)


def _compare(source: Side, cooked: Side, cooked_fog: Fog | None, progress: Progress) -> Comparison:
    progress("matching meshes", 0, 1)
    matching, room = match_meshes(source, cooked), StandingRoom(source.poser)
    matches = matching.matches
    motions = measure(source, cooked, matches, progress)

    blame: dict[Match | None, list[Finding]] = {match: [] for match in (*matches, None)}
    for match, motion in zip(matches, motions, strict=True):
        blame[match] += diagnose(source, cooked, motion) if motion.at_fault else ()

    def record(faults: Iterable[tuple[Match | None, Finding]]) -> None:
        for match, finding in faults:
            blame[match].append(finding)

    def faultless() -> list[Match]:
        """Return the matches with no error so far; the others would only be blamed twice."""
        whole = (match for match in matches if match.source not in matching.missing)
        return [match for match in whole if not has_errors(blame[match])]

    record(eye_faults(source, cooked, matches))
    record(winding_faults(source, cooked, matches))
    record(attribute_faults(source, cooked, matches))
    textures = texture_reports(source, cooked, faultless(), room, progress)
    record(_surface_faults(source, cooked, textures, progress))
    record(layering_faults(source, cooked, faultless(), room))
    spotless = {match for match in faultless() if not blame[match]}
    record(panorama_faults(source, cooked, matches, spotless, textures))
    record(clip_faults(source, cooked, matches, room))

    meshes = [MeshResult(name=instance.name, id=instance.id) for instance in source.instances]
    for match, motion in zip(matches, motions, strict=True):
        meshes[match.source] = _mesh_result(source.instances[match.source], motion, blame[match])
    for index in matching.missing:
        meshes[index].causes.append(causes.MISSING_MESH.name)
    scene, cook = source.renderer.scene, cooked.renderer.scene
    findings = [
        *spawn_faults(source, cook),
        *seat_faults(scene, cook),
        *sound_faults(scene, cook),
        *fog_faults(source, cooked, cooked_fog),
        *_unmatched(source, cooked, matching),
        *(finding for found in blame.values() for finding in found),
        *excused_jumps(source, motions),
        *scene.findings,
        *source.renderer.findings,
        *_about_the_source(scene, cooked.renderer, matches),
    ]
    return Comparison(meshes=meshes, findings=list(dict.fromkeys(findings)))


def _surface_faults(
    source: Side, cooked: Side, textures: Mapping[Match, TextureReport], progress: Progress
) -> Iterator[tuple[Match, Finding]]:
    """Judge meshes in close-up. Where a texture is at fault too, the more exact cause is kept."""
    close_ups = dict(close_up_faults(source, cooked, textures, progress))
    for match, report in textures.items():
        found = [each for each in (close_ups.get(match), report.blemish) if each]
        found.sort(
            key=lambda f: (f.severity is not Severity.ERROR, f.code == causes.LOOKS_DIFFERENT.name)
        )
        yield from ((match, finding) for finding in (*report.findings, *found[:1]))


def _errors(findings: list[Finding]) -> list[str]:
    return [finding.code for finding in findings if finding.severity is Severity.ERROR]


def _mesh_result(instance: Instance, motion: MotionErrors, findings: list[Finding]) -> MeshResult:
    excused_time, excused_error = motion.excused or (None, None)
    return MeshResult(
        name=instance.name,
        id=instance.id,
        cooked=motion.timing.match.cooked,
        max_error_mm=1000 * float(motion.errors.max()),
        worst_time=float(motion.times[motion.worst]),
        tolerance_mm=1000 * float(motion.tolerances[motion.worst]),
        times=motion.times,
        errors_mm=1000 * motion.errors,
        excused_error_mm=excused_error and 1000 * excused_error,
        excused_time=excused_time,
        causes=_errors(findings),
    )


def _unmatched(source: Side, cooked: Side, matching: Matching) -> Iterator[Finding]:
    found = {match.source for match in matching.matches}
    for index, count in matching.missing.items():
        instance = source.instances[index]
        what = (
            f"{count:,} triangles of {instance.name} are"
            if index in found
            else f"{instance.name} is"
        )
        advice = "it was dropped or hidden, or its assets do not load"
        yield causes.MISSING_MESH(f"{what} not in the cook: {advice}.", instance)
    for index, count in matching.extra.items():
        what = f"{count:,} triangles in {cooked.instances[index].name}"
        yield causes.EXTRA_MESH(
            f"The cook draws {what} that the source lacks: remove or hide them."
        )


def _about_the_source(source: Scene, cooked: Renderer, matches: list[Match]) -> Iterator[Finding]:
    """Yield the findings of loading the cook, each pointed at the matching source mesh."""
    origins = {
        cooked.scene.instances[index].id: source.instances[match.source]
        for match in reversed(matches)
        for index in match.cooked
    }
    namesakes = {each.name: each for each in reversed(source.instances)}  # for a mesh that is lost
    for finding in (*cooked.scene.findings, *cooked.findings):
        origin = origins.get(finding.instance or "") or namesakes.get(finding.mesh or "")
        name, instance = (origin.name, origin.id) if origin else (None, None)
        yield replace(finding, mesh=name, instance=instance)
