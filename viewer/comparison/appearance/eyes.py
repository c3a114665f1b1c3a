"""Running the cook's shaders for each eye, as a headset does."""

from collections.abc import Iterator, Sequence

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.material import Material
from hslview.formats.support.arrays import Floats
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import KEY_TIMES, Side

EYES = ("left", "right")  # by view index

_SAME_SHADING = 0.02  # of a UV or a colour


def eye_faults(
    source: Side, cooked: Side, matches: Sequence[Match]
) -> Iterator[tuple[Match, Finding]]:
    """Find the meshes that one eye's pass places or shades otherwise than the plain pass does.

    In one eye's pass the other's matrices are zero, so a shader that reads those gives itself away.
    """
    own = [index for index, each in enumerate(cooked.instances) if each.material.shader]
    # Shading follows from the material, so one mesh of each will do.
    examples: dict[Material, int] = {cooked.instances[index].material: index for index in own}
    if not own:
        return

    def probed(view_index: int | None) -> tuple[Floats, Floats]:
        cooked.renderer.view_index = view_index
        positions = cooked.positions(KEY_TIMES[1], own).copy()
        shading = cooked.attributes(KEY_TIMES[1], list(examples.values())).copy()
        cooked.renderer.view_index = None
        return positions, shading

    plain, plain_shading = probed(None)
    troubles: dict[int, str] = {}
    for view_index, eye in enumerate(EYES):
        positions, shading = probed(view_index)
        unlike = {
            material
            for material, rows in zip(examples, map(cooked.rows, examples.values()), strict=True)
            if np.abs(shading[rows] - plain_shading[rows]).max() > _SAME_SHADING
        }
        for index in own:
            rows = cooked.rows(index)
            errors = np.linalg.norm(positions[rows] - plain[rows], axis=1)
            if (errors > position_tolerance(plain[rows], cooked.eye)).any():
                troubles[index] = (
                    f"is not drawn from where the {eye} eye is, so it has no depth or looks "
                    "double: its shader must use clipFromWorld[gl_ViewIndex]"
                )
            elif cooked.instances[index].material in unlike:
                troubles[index] = f"is shaded otherwise for the {eye} eye: check its shader"
    for match in matches:
        if trouble := next(filter(None, map(troubles.get, match.cooked)), None):
            instance = source.instances[match.source]
            yield match, causes.WRONG_IN_ONE_EYE(f"{instance.name} {trouble}.", instance)
