"""Findings for what a cook drops or only comes near."""

from collections.abc import Iterator

import numpy as np

from hslview.cook.motion.shape import Shape
from hslview.cook.shaders import Feature
from hslview.cook.write.attributes import split_colours
from hslview.cook.write.meshes import WrittenShape
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import Instance, Scene

BEYOND_TOLERANCE = Code(
    "motion-approximated", Severity.WARNING, "The cook cannot keep a mesh within the tolerance."
)
LOOPS_NEVER_MEET = Code(
    "loops-never-meet",
    Severity.WARNING,
    "A mesh plays loops with no common period that a clip can hold, so it jumps at its seam.",
)
UV_ROUNDED = Code(
    "uv-rounded", Severity.WARNING, "UVs are too large for 16-bit floats, and lose over a texel."
)
TRACK_APPROXIMATED = Code(
    "track-approximated", Severity.WARNING, "A UV or tint track changes faster than its keys can."
)
FEATURE_DROPPED = Code(
    "feature-dropped", Severity.WARNING, "Something of the source has no place in the cook."
)
OWN_SHADER = Code(
    "own-shader-kept", Severity.INFO, "No shader of the donor suffices for a mesh, so it has ours."
)


def shape_losses(
    instance: Instance, shape: Shape, written: WrittenShape, *, borrowing: bool
) -> Iterator[Finding]:
    error, plan = shape.error, written.plan
    millimetres = f"{1000 * error.metres:,.1f} mm"
    open_loops = [timing for timing in shape.timings if not timing.closes]
    if open_loops and error.share > 0.5:
        loops = ", ".join(f"{loop:.4g}" for loop in open_loops[0].loops)
        period = open_loops[0].period
        before, after = shape.points(period + np.array([-1e-4, 1e-4]))
        jump = 1000 * np.linalg.norm(after - before, axis=1).max()
        message = (
            f"loops of {loops} s do not meet: it jumps by {jump:,.1f} mm every {period:.4g} s, and "
            f"is {millimetres} off after ten minutes; make the lengths divide one another"
        )
        yield LOOPS_NEVER_MEET(message, instance, error.time)
    elif error.share > 1:
        message = (
            f"as {shape.method} of {shape.frames:,} frames it is up to {millimetres} off, "
            f"{error.share:.1f} times the tolerance"
        )
        yield BEYOND_TOLERANCE(message, instance, error.time)
    if written.uv_loss > 1:
        message = (
            f"its UVs are too large for the headset's 16 bits, and up to {written.uv_loss:.1f} "
            "texels off; subdivide its largest faces, or repeat the texture less often"
        )
        yield UV_ROUNDED(message, instance)
    if plan.track_loss > 1:
        message = f"its UV or tint track is off by up to {plan.track_loss:.1f} times the tolerance"
        yield TRACK_APPROXIMATED(message, instance)
    if plan.packs_second_uv and split_colours(shape.mesh)[1] is not None:
        message = "its vertex colours give way to a second UV set, as no skinned layout has both"
        yield FEATURE_DROPPED(message, instance)
    if instance.lightmap and Feature.LIGHTMAP not in plan.features:
        yield FEATURE_DROPPED("its lightmap is left out", instance)
    if borrowing and not plan.borrowed:
        yield OWN_SHADER("no shader of the donor suffices, so it has one of ours", instance)
    if instance.sky:
        yield FEATURE_DROPPED("it stays in its place, and no longer follows the camera", instance)
    if instance.material.shader:
        message = f"plain unlit shading stands in for its shader {instance.material.shader.name}"
        yield FEATURE_DROPPED(message, instance)


def scene_losses(scene: Scene) -> Iterator[Finding]:
    if count := sum(not sound.loop for sound in scene.sounds):
        yield FEATURE_DROPPED(f"{count} sounds that do not loop from the start are left out")
    if count := sum(not (each.solid and each.mesh) for each in scene.colliders):
        yield FEATURE_DROPPED(f"{count} colliders give way to boxes round the scenery")
