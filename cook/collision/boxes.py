"""Covering triangles with a limited number of boxes, by parting the worst-fitting box in two.

Every triangle is always inside a box, so a wall has no leak at any budget. What a low budget costs
is boxes that stand off the scenery, and the parting goes first to where a player would notice.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from hslview.cook.collision.coverage import PatchCoverage
from hslview.cook.collision.cuts import parting
from hslview.cook.collision.patches import LEVEL, Patches
from hslview.cook.collision.reach import gaps_to
from hslview.cook.collision.triangles import ON_PLANE, cut
from hslview.formats.geometry.walking import BOX_CORNERS, HEIGHT
from hslview.formats.support.arrays import Array, Bools, Floats, Ints

LOOSEST = 1.5  # metres; a box that stands farther off its triangles is an invisible wall
PROP = 1.0  # metres; what is smaller is a prop, and needs only one box if round or out of reach

# Metres that a box may stand off its triangles: where a player walks, and out of reach.
_TIGHT, _LOOSE = 0.06, 0.15
_SMALLEST = 0.2  # metres; no smaller box is parted
_LUMP_SKIN = 0.3  # of its box's surface, the least that a lump has; a ball has 0.52
_DOOR = 0.2  # metres; a tall box that stands farther off a building may shut a doorway
_ARM = 0.5  # metres from where a player can be, within which things are in reach
_HALF_AS_URGENT = 12  # metres from the spawn
_DOOR_HARM = 8  # metres of error that a shut doorway counts as
_MOST_ROUNDS = 60


class Boxes(NamedTuple):
    """One row for each box. It spans `low` to `high` along its axes, of which the last is through
    its triangles and never points down."""

    axes: Floats  # (n, 3, 3)
    low: Floats
    high: Floats
    error: Floats  # metres by which it stands off its triangles, about
    facing: Floats  # 1 if all its triangles face along the last axis, −1 if all face against it
    in_reach: Bools
    is_ground: Bools  # it holds ground that can be walked to

    @property
    def is_level(self) -> Bools:
        return self.axes[:, 2, 1] > LEVEL

    @property
    def is_ceiling(self) -> Bools:
        return self.is_level & (self.facing < -0.8) & ~self.is_ground

    @property
    def corners(self) -> Floats:
        """(n, 8, 3)."""
        return np.where(BOX_CORNERS > 0, self.high[:, None], self.low[:, None]) @ self.axes

    def only(self, rows: Bools | Ints) -> "Boxes":
        return Boxes(*(cast(Array, each)[rows] for each in self))

    def plus(self, other: "Boxes") -> "Boxes":
        pairs: Iterable[tuple[Array, Array]] = zip(self, other, strict=True)
        return Boxes(*map(np.concatenate, pairs))


class _Covering(NamedTuple):
    """Boxes, with what it takes to part them."""

    boxes: Boxes
    urgency: Floats  # 0 for a box that is good enough
    headings: Floats
    corners: Floats  # of the triangles of the others
    owners: Ints
    distances: Floats  # see `parting`


def cover(ground: Floats, rest: Floats, player_space: Floats, most: int) -> Boxes:
    """Cover two sets of (n, 3, 3) triangles, counted from the spawn, with at most so many boxes.

    The `ground` shares no box with the `rest`, so that clutter does not make it uneven.
    """
    is_ground = np.repeat([False, True], [len(rest), len(ground)])
    kinds, owners = np.unique(is_ground, return_inverse=True)
    patches = Patches(np.concatenate([rest, ground]), owners, np.eye(1, 3).repeat(len(kinds), 0))
    state = _measured(patches, kinds, player_space)
    for _ in range(_MOST_ROUNDS):
        # Spend only a share of what is left, since the halves may be more urgent than the rest.
        left = most - len(state.urgency)
        count = min(int(np.count_nonzero(state.urgency)), max(left // 3, min(left, most // 50)))
        if count <= 0:
            break
        state = _parted(state, np.argsort(-state.urgency, kind="stable")[:count], player_space)
    return state.boxes


def _parted(state: _Covering, chosen: Ints, player_space: Floats) -> _Covering:
    """Put its two halves in the place of each chosen box."""
    stays = np.ones(len(state.urgency), bool)
    stays[chosen] = False
    waits = stays[state.owners]
    pieces, origins, sides = cut(state.corners[~waits], state.distances[~waits])
    halves, owners = np.unique(2 * state.owners[~waits][origins] + sides, return_inverse=True)
    order = np.argsort(owners, kind="stable")
    patches = Patches(pieces[order], owners[order], state.headings[halves // 2])
    new = _measured(patches, state.boxes.is_ground[halves // 2], player_space)
    # An error is a bound, and a half that is measured along other axes may get a worse one.
    errors = np.minimum(new.boxes.error, state.boxes.error[halves // 2])
    renumbered = np.cumsum(stays) - 1
    return _Covering(
        state.boxes.only(stays).plus(new.boxes._replace(error=errors)),
        np.append(state.urgency[stays], new.urgency),
        np.concatenate([state.headings[stays], new.headings]),
        np.concatenate([state.corners[waits], new.corners]),
        np.append(renumbered[state.owners[waits]], new.owners + stays.sum()),
        np.concatenate([state.distances[waits], new.distances]),
    )


def _measured(patches: Patches, is_ground: Bools, player_space: Floats) -> _Covering:
    coverage = PatchCoverage(patches)
    low, high = patches.extents(patches.corners)
    out_of_reach = gaps_to(player_space, low, high) * ~is_ground
    in_reach = out_of_reach <= _ARM
    size = (patches.high - patches.low).max(axis=1)
    tolerance = np.where(is_ground | in_reach, _TIGHT, _LOOSE)
    # Feet notice a floor's height more than its outline.
    depth = coverage.depth_error * np.where(is_ground, 2, 1)
    holes = coverage.hole_error * np.where(patches.is_level, 0.5, 1)
    is_flat = depth <= np.maximum(tolerance, holes / 4)
    distances = parting(patches, coverage, is_flat)

    through = np.einsum("ni,ni->n", patches.normals, patches.axes[patches.owners, 2])
    facing = patches.total(through) / patches.total(np.abs(through))
    is_lump = (np.abs(facing) < 0.5) & ~patches.is_faceted & ~is_ground  # rounded, and closed
    # Rods and the rims of steps face every way too, but leave most of their box empty.
    sides = patches.high - patches.low
    skin = 2 * (sides * np.roll(sides, 1, axis=1)).sum(axis=1)
    is_lump &= patches.total(np.ones(len(through))) > _LUMP_SKIN * skin
    least, greatest = patches.extents(distances)
    is_loose = np.maximum(depth, holes) > tolerance
    is_loose &= size > np.where(in_reach & ~is_lump, _SMALLEST, PROP)
    is_loose &= (least < -ON_PLANE) & (greatest > ON_PLANE)
    error = np.maximum(coverage.depth_error, coverage.hole_error)
    remoteness = (np.clip(0, low, high) ** 2).sum(axis=1) / _HALF_AS_URGENT**2 + out_of_reach
    may_shut_door = patches.is_faceted & (error > _DOOR) & ((high - low)[:, 1] > HEIGHT)
    harm = np.maximum(depth, holes) * np.where(error > LOOSEST, 3, 1)
    harm[may_shut_door] = _DOOR_HARM  # all are as bad, so the nearest is parted first
    boxes = Boxes(patches.axes, patches.low, patches.high, error, facing, in_reach, is_ground)
    kept = is_loose[patches.owners]
    return _Covering(
        boxes,
        is_loose * harm / (1 + remoteness),
        patches.upright[:, 0],
        patches.corners[kept],
        patches.owners[kept],
        distances[kept],
    )
