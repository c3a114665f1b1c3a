"""Finding what each mesh of the source became, by geometry, with names only as a hint.

Meshes that coincide in the world are paired first. What is left is at fault, or missing, or
extra, and is tried with ever less demanded of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.matching import pairing
from hslview.viewer.comparison.matching.pairing import CORNER_ORDERS, Pairs, Space
from hslview.viewer.comparison.matching.twins import mark_twins
from hslview.viewer.comparison.side import Side

_CANDIDATES = 6  # the nearest leftovers that are tried for a mesh with no namesake
_SLIVER = 0.01  # a triangle's width, as a share of the tolerance and of its own length
_SHAPE_SPACES = (
    (pairing.stored_shape, pairing.stored_shape),
    (pairing.starting_shape, pairing.stored_shape),
)


@dataclass(eq=False)
class Match:
    """A mesh of the source and its partners. Vertices are in each side's numbering."""

    source: int
    cooked: list[int]
    pairs: Pairs
    source_vertices: Ints
    cooked_vertices: Ints


@dataclass(eq=False)
class Matching:
    matches: list[Match]
    missing: dict[int, int]  # source instance to its number of triangles without a partner
    extra: dict[int, int]  # likewise for the cook


def match_meshes(source: Side, cooked: Side) -> Matching:
    mark_twins(source, cooked)
    search = _Search(source, cooked)
    for space in (pairing.along_paths, pairing.at_the_start):
        for ours, theirs in search.namesakes():
            search.attempt(ours, theirs, space, space)
        search.attempt(*search.leftovers(), space, space)
    for ours, theirs in search.namesakes():
        search.attempt_displaced(ours, theirs)
    search.attempt_neighbours()
    search.attempt_displaced(*search.leftovers(), one_to_one=False)
    search.attempt(*search.leftovers(), pairing.at_the_start, pairing.at_the_start, share=0.5)
    search.claim_back_faces()
    search.forgive_slivers()
    for ours, theirs in search.namesakes():
        search.force(ours, theirs)
    return search.result()


class _Unmatched:
    """The triangles of one side that have no partner yet."""

    def __init__(self, side: Side, free: Bools) -> None:
        self.side = side
        self.free = free
        self._starts = np.searchsorted(side.owners, np.arange(len(side.instances) + 1))

    def counts(self) -> dict[int, int]:
        indices, counts = np.unique(self.side.owners[self.free], return_counts=True)
        return dict(zip(indices.tolist(), counts.tolist(), strict=True))

    def of(self, index: int) -> Ints:
        first, end = self._starts[index : index + 2]
        return first + np.flatnonzero(self.free[first:end])

    def by_name(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index in self.counts():
            groups.setdefault(self.side.instances[index].name, []).append(index)
        return groups

    def forgive_slivers(self) -> None:
        """Stop looking for triangles too thin to show, in meshes that are otherwise found."""
        side = self.side
        numbers = np.flatnonzero(self.free & np.isin(side.owners, side.owners[~self.free]))
        corners = side.key_poses[side.triangles[numbers]].astype(float)
        edges = corners - np.roll(corners, 1, axis=1)
        longest = np.linalg.norm(edges, axis=-1).max(axis=1)
        doubled_area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=-1)
        unseen = np.minimum(position_tolerance(corners[:, 0], side.eye), longest) * _SLIVER
        thin = (doubled_area <= unseen * longest).all(axis=1) & longest.any(axis=1)
        self.free[numbers[thin]] = False

    def box(self, numbers: Ints) -> tuple[Floats, float]:
        """The centre and the diagonal at the start."""
        corners = self.side.key_poses[self.side.triangles[numbers].ravel(), 0].astype(float)
        low, high = corners.min(axis=0), corners.max(axis=0)
        return (low + high) / 2, float(np.linalg.norm(high - low))

    def covered(self, offered: Ints, paired: Ints, share: float) -> Bools:
        """For each of `paired`, whether that share of its mesh's offered triangles is paired."""
        owners = self.side.owners
        lowest = owners[offered].min()
        totals = np.bincount(owners[offered] - lowest)
        found = np.bincount(owners[np.unique(paired)] - lowest, minlength=len(totals))
        return (found >= share * totals)[owners[paired] - lowest]


class _Search:
    def __init__(self, source: Side, cooked: Side) -> None:
        self._source = _Unmatched(source, ~_padding(source, source))
        self._cooked = _Unmatched(cooked, ~_padding(cooked, source))
        self._found: list[Pairs] = []

    def leftovers(self) -> tuple[Ints, Ints]:
        return np.flatnonzero(self._source.free), np.flatnonzero(self._cooked.free)

    def namesakes(self) -> Iterator[tuple[Ints, Ints]]:
        theirs = self._cooked.by_name()
        for name, ours in self._source.by_name().items():
            if name in theirs:
                yield (
                    np.concatenate([self._source.of(index) for index in ours]),
                    np.concatenate([self._cooked.of(index) for index in theirs[name]]),
                )

    def attempt(
        self, ours: Ints, theirs: Ints, our_space: Space, their_space: Space, share: float = 1
    ) -> bool:
        """Keep the pairs that account for a whole mesh of either side.

        In a dense mesh that is out of place, many triangles land on others by chance; all never do.
        """
        if not len(ours) or not len(theirs):
            return False
        pairs = pairing.coinciding(
            our_space(self._source.side, ours), their_space(self._cooked.side, theirs)
        )
        whole = self._source.covered(ours, pairs.source, share)
        return self._keep(pairs.where(whole | self._cooked.covered(theirs, pairs.cooked, share)))

    def attempt_displaced(self, ours: Ints, theirs: Ints, *, one_to_one: bool = True) -> bool:
        """For triangles that may be anywhere, at any size and in any pose."""
        if not one_to_one and self._names_hold():
            return False
        if self.attempt(ours, theirs, pairing.starting_shape, pairing.starting_shape):
            return True
        if len(ours) and len(theirs):
            ordered = pairing.in_file_order(self._source.side, ours, self._cooked.side, theirs)
            if ordered is not None:
                return self._keep(ordered)
        return any(self.attempt(ours, theirs, *spaces) for spaces in _SHAPE_SPACES)

    def attempt_neighbours(self) -> None:
        """Try each leftover mesh against the nearest leftovers of the cook, nearest pairs first."""
        ours, theirs = list(self._source.counts()), list(self._cooked.counts())
        if not ours or not theirs:
            return
        boxes = [self._source.box(self._source.of(index)) for index in ours]
        tree = KDTree([self._cooked.box(self._cooked.of(index))[0] for index in theirs])
        ranks = list(range(1, min(_CANDIDATES, len(theirs)) + 1))
        distances, near = tree.query([centre for centre, _ in boxes], ranks)
        names_hold = self._names_hold()
        for place in np.argsort(distances, axis=None, kind="stable"):
            row, rank = divmod(int(place), len(ranks))
            index, other = ours[row], theirs[near[row, rank]]
            named = self._source.side.instances[index].name
            # Where a cook keeps names, a like shape far away under another name is another mesh.
            stranger = named not in self._cooked.side.instances[other].name
            if not (names_hold and stranger and distances[row, rank] > boxes[row][1]):
                self.attempt_displaced(self._source.of(index), self._cooked.of(other))

    def claim_back_faces(self) -> None:
        """A cook may keep the back faces of a mesh as a mesh of their own."""
        source, cooked, theirs = self._source.side, self._cooked.side, self.leftovers()[1]
        if len(theirs) and len(taken := np.flatnonzero(~self._source.free)):
            shapes = pairing.at_the_start(cooked, theirs)
            low, high = shapes.corners[..., :3].min((0, 1)), shapes.corners[..., :3].max((0, 1))
            first = source.key_poses[source.triangles[taken, 0], 0]
            slack = shapes.reach.max()
            if len(taken := taken[((first > low - slack) & (first < high + slack)).all(axis=1)]):
                pairs = pairing.coinciding(pairing.at_the_start(source, taken), shapes)
                pairs = pairs.where(pairs.order >= 3)
                self._keep(pairs.where(self._cooked.covered(theirs, pairs.cooked, 1)))

    def forgive_slivers(self) -> None:
        self._source.forgive_slivers()
        self._cooked.forgive_slivers()

    def force(self, ours: Ints, theirs: Ints) -> None:
        """Namesakes of different shapes: nearest triangles give at least the size of the error."""
        (centre, size), (other_centre, _) = self._source.box(ours), self._cooked.box(theirs)
        overlap = np.linalg.norm(centre - other_centre) < size / 2
        space = pairing.at_the_start if overlap else pairing.starting_shape
        shapes = space(self._source.side, ours), space(self._cooked.side, theirs)
        self._keep(pairing.coinciding(*shapes, within_reach=False))

    def _keep(self, pairs: Pairs) -> bool:
        self._found.append(pairs)
        self._source.free[pairs.source] = False
        self._cooked.free[pairs.cooked] = False
        return len(pairs.source) > 0

    def _names_hold(self) -> bool:
        """Whether most meshes paired so far have kept their names."""
        source, cooked = self._source.side, self._cooked.side
        pairs = Pairs.joined(self._found)
        indices, first = np.unique(source.owners[pairs.source], return_index=True)
        kept = [
            source.instances[index].name in cooked.instances[other].name
            for index, other in zip(indices, cooked.owners[pairs.cooked[first]], strict=True)
        ]
        return sum(kept) > 0.8 * len(kept)

    def result(self) -> Matching:
        source, cooked = self._source.side, self._cooked.side
        pairs = Pairs.joined(self._found)
        pairs = pairs.where(np.argsort(pairs.source, kind="stable"))
        indices, starts = np.unique(source.owners[pairs.source], return_index=True)
        rows_of_each = np.split(np.arange(len(pairs.source)), starts[1:])
        matches = [
            _match(source, cooked, int(index), pairs.where(rows))
            for index, rows in zip(indices, rows_of_each, strict=False)
        ]
        return Matching(matches, self._source.counts(), self._cooked.counts())


def _match(source: Side, cooked: Side, index: int, pairs: Pairs) -> Match:
    """Paired triangles link their corners. Each link is packed in 64 bits, to be kept once."""
    theirs = np.take_along_axis(cooked.triangles[pairs.cooked], CORNER_ORDERS[pairs.order], 1)
    links = np.unique(source.triangles[pairs.source].astype(np.int64) << 32 | theirs)
    partners = np.unique(cooked.owners[pairs.cooked]).tolist()
    return Match(index, partners, pairs, links >> 32, links & 0xFFFFFFFF)


def _padding(side: Side, source: Side) -> Bools:
    """Triangles too small to see, far outside the source: cooks add them to widen bounds."""
    found = np.zeros(len(side.triangles), bool)
    if side is source or not len(source.key_poses):
        return found
    low, high = source.key_poses.min(axis=(0, 1)), source.key_poses.max(axis=(0, 1))
    margin = np.linalg.norm(high - low) + 1
    starts = side.key_poses[:, 0]
    outside = ((starts < low - margin) | (starts > high + margin)).any(axis=1)
    numbers = np.flatnonzero(outside[side.triangles[:, 0]])
    corners = starts[side.triangles[numbers]].astype(float)
    sizes = np.ptp(corners, axis=1).max(axis=1)
    found[numbers] = sizes < position_tolerance(corners[:, 0], side.eye)
    # A whole mesh that is far off and small is misplaced rather than padding.
    has_more = np.bincount(side.owners[~found], minlength=len(side.instances)) > 0
    named = {each.name for each in source.instances}
    known = np.array([each.name in named for each in side.instances], bool)
    return found & (has_more | ~known)[side.owners]
