"""The steps of a comparison, in order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hslview.formats import Finding, Scene, Severity
from hslview.formats.scene import Instance
from hslview.formats.support.progress import Progress
from hslview.formats.tolerance import spawn_eye
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance import attributes
from hslview.viewer.comparison.appearance.close_ups import close_up_faults
from hslview.viewer.comparison.appearance.panorama import panorama_faults
from hslview.viewer.comparison.matching.cuts import cut_like
from hslview.viewer.comparison.matching.meshes import Match, Matching, match_meshes
from hslview.viewer.comparison.motion.diagnosis import diagnose
from hslview.viewer.comparison.motion.errors import MotionErrors, measure
from hslview.viewer.comparison.result import Comparison, MeshResult
from hslview.viewer.comparison.side import Side
from hslview.viewer.gl.context import headless_gpu
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Shaders


def compare_scenes(
    source: Scene, cooked: Scene, shaders: Shaders, progress: Progress
) -> Comparison:
    source = cut_like(source, cooked)
    gpu, eye = headless_gpu(), spawn_eye(source)
    with Renderer(gpu, source, shaders) as of_source, Renderer(gpu, cooked, shaders) as of_cook:
        return _compare(Side(of_source, eye), Side(of_cook, eye), progress)


def _compare(source: Side, cooked: Side, progress: Progress) -> Comparison:
    progress("matching meshes", 0, 1)
    matching = match_meshes(source, cooked)
    matches = matching.matches
    motions = measure(source, cooked, matches, progress)

    blame: dict[Match | None, list[Finding]] = {match: [] for match in (*matches, None)}
    for match, motion in zip(matches, motions, strict=True):
        blame[match] += diagnose(source, cooked, motion) if motion.at_fault else ()

    def record(faults: Iterable[tuple[Match | None, Finding]]) -> None:
        for match, finding in faults:
            blame[match].append(finding)

    def faultless() -> list[Match]:
        """Return the matches with no fault so far; the others would only be blamed twice."""
        return [m for m in matches if not blame[m] and m.source not in matching.missing]

    record(attributes.winding_faults(source, cooked, matches))
    record(attributes.attribute_faults(source, cooked, matches))
    record(close_up_faults(source, cooked, faultless(), progress))
    record(panorama_faults(source, cooked, matches, set(faultless())))

    meshes = [MeshResult(name=instance.name, id=instance.id) for instance in source.instances]
    for match, motion in zip(matches, motions, strict=True):
        meshes[match.source] = _mesh_result(source.instances[match.source], motion, blame[match])
    for index in matching.missing:
        meshes[index].causes.append(causes.MISSING_MESH.name)
    findings = [
        *_unmatched(source, cooked, matching),
        *(finding for found in blame.values() for finding in found),
        *source.renderer.scene.findings,
        *source.renderer.findings,
        *_about_the_source(source.renderer.scene, cooked.renderer, matches),
    ]
    return Comparison(meshes=meshes, findings=list(dict.fromkeys(findings)))


def _errors(findings: list[Finding]) -> list[str]:
    return [finding.code for finding in findings if finding.severity is Severity.ERROR]


def _mesh_result(instance: Instance, motion: MotionErrors, findings: list[Finding]) -> MeshResult:
    return MeshResult(
        name=instance.name,
        id=instance.id,
        cooked=motion.timing.match.cooked,
        max_error_mm=1000 * float(motion.errors.max()),
        worst_time=float(motion.times[motion.worst]),
        tolerance_mm=1000 * float(motion.tolerances[motion.worst]),
        times=motion.times,
        errors_mm=1000 * motion.errors,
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
