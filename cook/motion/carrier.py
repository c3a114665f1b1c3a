"""Finding the node that carries a mesh on one loop while the mesh plays another.

A fish that swims in 1.4 s along a path of 167 s fits no one clip. It does fit a VAT of the stroke
under one joint for the path.
"""

from dataclasses import dataclass

import numpy as np

from hslview.cook.motion.source import SourceMotion
from hslview.cook.motion.timing import LoopTimes, common_period
from hslview.formats.geometry.pose import NodePoser, Poser, used_slots
from hslview.formats.scene import ROOT, Instance
from hslview.formats.support.arrays import Floats

_LONGEST_INNER, _LONGEST_OUTER = 120, 2000  # seconds


@dataclass(frozen=True, eq=False)
class Carrier:
    rig: NodePoser
    outside: Floats  # (4, 4), before the rig's matrix
    outer: list[LoopTimes]
    inner: list[LoopTimes]

    def matrices(self, times: Floats) -> Floats:
        """Return the carrier's world matrix at each time, (t, 1, 3, 4)."""
        return self.outside[:3] @ self.rig.worlds(times)

    def local(self, points: Floats, times: Floats) -> Floats:
        """Transform (t, n, 3) world positions into the carrier's space."""
        matrices = self.matrices(times)[:, 0]
        inverse = np.linalg.pinv(matrices[..., :3])
        return (points - matrices[:, None, :, 3]) @ inverse.swapaxes(1, 2)


def find_carrier(motion: SourceMotion) -> Carrier | None:
    """Find the ancestor below which the motion repeats soonest, if sooner than the whole does."""
    poser, instance = motion.poser, motion.instance
    by_node = bool(poser.moving[instance.node])
    chain = _ancestry(poser, instance.node) if by_node else _common_ancestry(poser, instance)
    outside = np.eye(4) if by_node else poser.start[instance.node]
    below = {track: LoopTimes.of_track(track) for track in poser.node_tracks(instance)}
    outer: list[LoopTimes] = []
    best, shortest = None, _period(motion.loops, _LONGEST_OUTER)
    for node in chain:
        outer = outer + [below.pop(each) for each in poser.tracks[node].values() if each in below]
        inner = [*below.values(), *motion.deformation_loops]
        if not outer or not below:
            continue
        period = _period(inner, _LONGEST_INNER)
        if period < shortest and _period(outer, _LONGEST_OUTER) < np.inf:
            best, shortest = Carrier(poser.rig([node]), outside, outer, inner), period
    return best


def _period(loops: list[LoopTimes], longest: float) -> float:
    period, closes = common_period([each.length for each in loops], longest)
    return period if closes else np.inf


def _ancestry(poser: Poser, node: int) -> list[int]:
    """List the node's ancestors from the root down, and then the node."""
    chain = []
    while node != ROOT:
        chain.append(node)
        node = int(poser.parents[node])
    return chain[::-1]


def _common_ancestry(poser: Poser, instance: Instance) -> list[int]:
    if instance.skin is None:
        return []
    joints = instance.skin.joints[used_slots(instance.mesh, instance.skin)]
    chains = zip(*(_ancestry(poser, int(joint)) for joint in joints), strict=False)
    return [nodes[0] for nodes in chains if len(set(nodes)) == 1]
