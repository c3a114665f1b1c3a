"""What glTF cannot hold, as findings."""

from collections.abc import Iterator

from hslview.formats.export.primitives import can_exceed_one, merged_weights
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry import pose
from hslview.formats.material import ALPHA_BLEND, Material
from hslview.formats.scene import Instance, Scene

SIMPLIFIED = Code(
    "export-simplified",
    Severity.WARNING,
    "A mesh looks or moves differently in the export, because glTF cannot say what the home does.",
)
LEFT_OUT = Code(
    "export-left-out",
    Severity.INFO,
    "Parts of the home that are not meshes stay out of the export.",
)


def losses(scene: Scene) -> list[Finding]:
    """Make one finding for each kind of loss, naming the first mesh that it affects."""
    meshes: dict[str, list[Instance]] = {}
    for instance in scene.instances:
        for loss in _losses_of(instance):
            meshes.setdefault(loss, []).append(instance)
    findings = [
        SIMPLIFIED(
            loss if len(affected) == 1 else f"{loss} ({len(affected):,} meshes)", affected[0]
        )
        for loss, affected in meshes.items()
    ]
    others = {
        "sounds (extract writes them)": scene.sounds,
        "colliders": scene.colliders,
        "fog": scene.fog,
        "seats": scene.seats,
        "the spawn": scene.spawn and (scene.spawn.position.any() or scene.spawn.yaw),
        "viewpoints": scene.viewpoints,
        "splines and lights": scene.overlays,
    }
    if present := [name for name, value in others.items() if value]:
        findings.append(LEFT_OUT(f"the export leaves out {', '.join(present)}"))
    return findings


def _losses_of(instance: Instance) -> Iterator[str]:
    material, mesh = instance.material, instance.mesh
    if material.shader:
        yield "a home's own shader is exported as its colour and texture; extract writes the GLSL"
    if instance.lightmap and not instance.glow:
        yield "a lightmap is written as MOZ_lightmap, which Blender and many viewers do not show"
    if instance.uv_track and instance.uv_track.moves:
        yield "a UV scroll or flipbook is exported as its first frame"
    if instance.tint_track and instance.tint_track.moves:
        yield "a changing tint is exported as its first frame"
    if not instance.glow:  # which becomes the emission of its surface
        yield from _losses_of_state(material)
    if instance.sky:
        yield "a sky that follows the camera is exported standing still"
    if material.texture and material.texture.faces > 1:
        yield "a cube map on a mesh is exported as its first face"
    bright = material.texture and material.texture.is_float
    if bright or (pose.tint(instance, 0.0).max() > 1.001 and not can_exceed_one(instance)):
        yield "colours above 1 are clipped"
    derived = instance.skin and instance.skin.derived_weight is not None
    if instance.skin and derived and merged_weights(mesh, instance.skin).min() < -1e-4:
        yield "skin weights that the headset makes negative are exported as 0"


def _losses_of_state(material: Material) -> Iterator[str]:
    state = material.state
    if state.blend and state.blend[:2] != ALPHA_BLEND[:2]:
        yield "additive or other special blending is exported as alpha blending"
    if state.blend and material.alpha_cutoff:
        yield "a surface that is both cut out and blended is exported as blended"
    if not state.depth_test or state.depth_write == bool(state.blend):
        yield "special depth settings are exported as the usual ones"
