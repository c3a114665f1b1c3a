"""What the motion stage makes of a mesh, and its error against the source."""

from dataclasses import dataclass

import numpy as np

from hslview.cook.motion.accuracy import EXACT, LATER, Error, measure
from hslview.cook.motion.skin import Skinning
from hslview.cook.motion.source import SourceMotion
from hslview.cook.motion.timing import Timing
from hslview.cook.motion.vat import BakedVat
from hslview.cook.prepare.placement import UNPLACED, Placement
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.scene import Mesh
from hslview.formats.support.arrays import Floats

_CLEARLY_WITHIN = 0.25  # of the tolerance: nearer than this to the aim, look at more times
_MOST_CHECKS = 400_000  # times × vertices


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """placement · skin · (positions + VAT). A skinned shape is placed by its joints alone."""

    mesh: Mesh  # for its triangles, UVs and colours
    positions: Floats  # (n, 3) f32
    placement: Placement = UNPLACED
    skin: Skinning | None = None
    baked: BakedVat | None = None
    error: Error = EXACT

    @property
    def method(self) -> str:
        methods = [name for name, used in (("vat", self.baked), ("skin", self.skin)) if used]
        return "+".join(methods) or "static"

    @property
    def timings(self) -> list[Timing]:
        return [each.timing for each in (self.baked, self.skin) if each]

    @property
    def frames(self) -> int:
        return max(
            self.skin.joints.frames if self.skin else 0,
            len(self.baked.offsets) if self.baked else 0,
        )

    def points(self, times: Floats) -> Floats:
        """World positions as the headset computes them from what is stored, (t, n, 3)."""
        positions = self.positions.astype(np.float64)
        if self.baked:
            positions = positions + self.baked.offsets_at(times)
        if self.skin:
            return self.skin.points(positions, times)
        return transform_points(self.placement.matrix, positions)


def measure_shape(shape: Shape, motion: SourceMotion, eye: Floats) -> Error:
    """Every vertex: at the worst times of the fit, all over the loop, and minutes later."""
    error = _measured(shape, motion, eye, 12)
    if error.share < _CLEARLY_WITHIN:
        return error
    return _measured(shape, motion, eye, int(np.clip(_MOST_CHECKS // motion.count, 12, 200)))


def _measured(shape: Shape, motion: SourceMotion, eye: Floats, count: int) -> Error:
    period = max(timing.period for timing in shape.timings)
    spread = (np.arange(count) + np.random.default_rng(0).uniform(size=count)) * (period / count)
    # Loops that never meet are out of step all through the later periods.
    closes = all(timing.closes for timing in shape.timings)
    later = spread[:: 3 if closes else 1] + LATER
    suspects = [time for each in (shape.skin, shape.baked) if each for time in each.suspects]
    times = np.concatenate([np.unique(suspects), spread, spread[1::4] + period, later])
    if shape.skin:
        times = times[~shape.skin.timing.smeared(times, shape.skin.joints.frames, seam=False)]
    if baked := shape.baked:
        times = times[~baked.timing.smeared(times, len(baked.offsets), seam=True)]
    return measure(motion.points, shape.points, times, motion.count, eye)
