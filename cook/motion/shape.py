"""What the motion stage makes of a mesh, and its error against the source."""

from dataclasses import dataclass, replace

import numpy as np

from hslview.cook.motion.accuracy import EXACT, LATER, Error, measure
from hslview.cook.motion.morph import BakedMorph
from hslview.cook.motion.skin import Matrices, Skinning, fit_skin
from hslview.cook.motion.source import SourceMotion
from hslview.cook.motion.timing import LoopTimes, Timing
from hslview.cook.motion.vat import BakedVat
from hslview.cook.prepare.placement import UNPLACED, Placement
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Floats, Ints

_CLEARLY_WITHIN = 0.25  # of the tolerance: nearer than this to the aim, look at more times
_MOST_CHECKS = 400_000  # times × vertices


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """A mesh ready to write. World position = (placement or skin) · (positions + offsets)."""

    mesh: Mesh  # for its triangles, UVs and colours
    positions: Floats  # (n, 3) f32
    placement: Placement = UNPLACED
    skin: Skinning | None = None
    vat: BakedVat | None = None
    morph: BakedMorph | None = None
    error: Error = EXACT

    @property
    def offsets(self) -> BakedVat | BakedMorph | None:
        return self.vat or self.morph

    @property
    def method(self) -> str:
        return (
            "+".join(name for name in ("vat", "morph", "skin") if getattr(self, name)) or "static"
        )

    @property
    def timings(self) -> list[Timing]:
        return [each.timing for each in (self.offsets, self.skin) if each]

    @property
    def frames(self) -> int:
        return max(
            self.skin.joints.frames if self.skin else 0,
            self.offsets.frames if self.offsets else 0,
        )

    def skinned(
        self, eye: Floats, matrices: Matrices, loops: list[LoopTimes], bones: Ints, weights: Floats
    ) -> "Shape":
        """Return the shape with a skin fitted to these bone matrices."""
        extents = self.positions + (self.vat.extents if self.vat else np.zeros((2, 1, 1)))
        return replace(self, skin=fit_skin(matrices, loops, bones, weights, extents, eye))

    def points(self, times: Floats) -> Floats:
        """World positions as the headset computes them from what is stored, (t, n, 3)."""
        positions = self.positions.astype(np.float64)
        if self.offsets:
            positions = positions + self.offsets.offsets_at(times)
        if self.skin:
            return self.skin.points(positions, times)
        return transform_points(self.placement.matrix, positions)


def measure_shape(shape: Shape, motion: SourceMotion, eye: Floats, crowd: int) -> Error:
    """Measure every vertex's error: at the fit's worst times, over the loop, and minutes later.

    `crowd` counts the vertices of all the meshes that share the fit, and so the time to spend.
    """
    error = _measured(shape, motion, eye, 12)
    if error.share < _CLEARLY_WITHIN:
        return error
    return _measured(shape, motion, eye, int(np.clip(_MOST_CHECKS // crowd, 12, 200)))


def _measured(shape: Shape, motion: SourceMotion, eye: Floats, count: int) -> Error:
    period = max(timing.period for timing in shape.timings)
    spread = (np.arange(count) + np.random.default_rng(0).uniform(size=count)) * (period / count)
    # Loops that never meet are out of step all through the later periods.
    closes = all(timing.closes for timing in shape.timings)
    later = spread[:: 3 if closes else 1] + LATER
    worst_times = [t for each in (shape.skin, shape.offsets) if each for t in each.worst_times]
    times = np.concatenate([np.unique(worst_times), spread, spread[1::4] + period, later])
    if shape.skin:
        times = shape.skin.timing.clear_of_jumps(times, shape.skin.joints.frames, seam=False)
    if shape.offsets:
        times = shape.offsets.clear_of_jumps(times)
    return measure(motion.points, shape.points, times, motion.count, eye)
