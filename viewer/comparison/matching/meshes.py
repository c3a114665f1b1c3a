"""Matching each mesh of the source with meshes of the cook, by geometry; names are only a hint.

Meshes that coincide in the world are paired first. The rest are faulty, missing or extra, and are
tried with ever looser tests.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.framing import bounding_sphere
from hslview.viewer.comparison.matching import pairing
from hslview.viewer.comparison.matching.coincident import tag_coincident
from hslview.viewer.comparison.matching.pairing import CORNER_ORDERS, Pairs, Space
from hslview.viewer.comparison.side import Side

_CANDIDATES = 6  # the nearest leftovers that are tried for a mesh with no namesake
_SLIVER = 0.01  # a triangle's width, as a share of the tolerance and of its own length
_SHAPE_SPACES = (
    (pairing.stored_shape, pairing.stored_shape),
    (pairing.first_shape, pairing.stored_shape),
)


@dataclass(eq=False)
class Match:
    """A source mesh, its cooked partners, and their paired triangles and vertices."""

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
    tag_coincident(source, cooked)
    search = _Search(source, cooked)
    for space in (pairing.key_poses, pairing.first_pose):
        for triangles in search.namesakes():
            search.attempt(*triangles, space, space)
        search.attempt(*search.leftovers(), space, space)
    for triangles in search.namesakes():
        search.attempt_displaced(*triangles)
    search.attempt_neighbours()
    search.attempt_displaced(*search.leftovers(), one_to_one=False)
    search.attempt(*search.leftovers(), pairing.first_pose, pairing.first_pose, share=0.5)
    search.claim_back_faces()
    search.forgive_slivers()
    for triangles in search.namesakes():
        search.force(*triangles)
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

    def sphere(self, numbers: Ints) -> tuple[Floats, float]:
        corners = self.side.key_poses[self.side.triangles[numbers].ravel(), 0]
        return bounding_sphere(corners.astype(float))

    def covered(self, offered: Ints, paired: Ints, share: float) -> Bools:
        """Mask the `paired` triangles whose mesh has `share` of its `offered` triangles paired."""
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
        cooked = self._cooked.by_name()
        for name, source in self._source.by_name().items():
            if name in cooked:
                yield (
                    np.concatenate([self._source.of(index) for index in source]),
                    np.concatenate([self._cooked.of(index) for index in cooked[name]]),
                )

    def attempt(
        self, source: Ints, cooked: Ints, source_space: Space, cooked_space: Space, share: float = 1
    ) -> bool:
        """Pair coinciding triangles, and keep the pairs that cover a whole mesh of either side.

        In a dense mesh that is out of place, many triangles land on others by chance; all never do.
        """
        if not len(source) or not len(cooked):
            return False
        pairs = pairing.coinciding(
            source_space(self._source.side, source), cooked_space(self._cooked.side, cooked)
        )
        whole = self._source.covered(source, pairs.source, share)
        return self._keep(pairs.where(whole | self._cooked.covered(cooked, pairs.cooked, share)))

    def attempt_displaced(self, source: Ints, cooked: Ints, *, one_to_one: bool = True) -> bool:
        """Pair triangles by shape or file order, whatever their place, size and pose."""
        if not one_to_one and self._names_hold():
            return False
        if self.attempt(source, cooked, pairing.first_shape, pairing.first_shape):
            return True
        if len(source) and len(cooked):
            ordered = pairing.in_file_order(self._source.side, source, self._cooked.side, cooked)
            if ordered is not None:
                return self._keep(ordered)
        return any(self.attempt(source, cooked, *spaces) for spaces in _SHAPE_SPACES)

    def attempt_neighbours(self) -> None:
        """Try each leftover mesh against the nearest leftovers of the cook, nearest pairs first."""
        source, cooked = list(self._source.counts()), list(self._cooked.counts())
        if not source or not cooked:
            return
        spheres = [self._source.sphere(self._source.of(index)) for index in source]
        tree = KDTree([self._cooked.sphere(self._cooked.of(index))[0] for index in cooked])
        ranks = list(range(1, min(_CANDIDATES, len(cooked)) + 1))
        distances, near = tree.query([centre for centre, _ in spheres], ranks)
        names_hold = self._names_hold()
        for place in np.argsort(distances, axis=None, kind="stable"):
            row, rank = divmod(int(place), len(ranks))
            index, other = source[row], cooked[near[row, rank]]
            named = self._source.side.instances[index].name
            # Where a cook keeps names, a like shape far away under another name is another mesh.
            stranger = named not in self._cooked.side.instances[other].name
            if not (names_hold and stranger and distances[row, rank] > 2 * spheres[row][1]):
                self.attempt_displaced(self._source.of(index), self._cooked.of(other))

    def claim_back_faces(self) -> None:
        """Pair reversed copies of matched triangles, which a cook may keep in a separate mesh."""
        source, cooked, leftovers = self._source.side, self._cooked.side, self.leftovers()[1]
        if len(leftovers) and len(taken := np.flatnonzero(~self._source.free)):
            shapes = pairing.first_pose(cooked, leftovers)
            low, high = shapes.corners[..., :3].min((0, 1)), shapes.corners[..., :3].max((0, 1))
            first = source.key_poses[source.triangles[taken, 0], 0]
            slack = shapes.reach.max()
            if len(taken := taken[((first > low - slack) & (first < high + slack)).all(axis=1)]):
                pairs = pairing.coinciding(pairing.first_pose(source, taken), shapes)
                pairs = pairs.where(pairs.order >= 3)
                self._keep(pairs.where(self._cooked.covered(leftovers, pairs.cooked, 1)))

    def forgive_slivers(self) -> None:
        self._source.forgive_slivers()
        self._cooked.forgive_slivers()

    def force(self, source: Ints, cooked: Ints) -> None:
        """Pair nearest triangles of meshes that share only a name, so the error is measured."""
        centre, radius = self._source.sphere(source)
        overlap = np.linalg.norm(centre - self._cooked.sphere(cooked)[0]) < radius
        space = pairing.first_pose if overlap else pairing.first_shape
        shapes = space(self._source.side, source), space(self._cooked.side, cooked)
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
    """Build a match from paired triangles. Vertex pairs are packed in 64 bits to drop repeats."""
    corners = np.take_along_axis(cooked.triangles[pairs.cooked], CORNER_ORDERS[pairs.order], 1)
    links = np.unique(source.triangles[pairs.source].astype(np.int64) << 32 | corners)
    partners = np.unique(cooked.owners[pairs.cooked]).tolist()
    return Match(index, partners, pairs, links >> 32, links & 0xFFFFFFFF)


def _padding(side: Side, source: Side) -> Bools:
    """Mask tiny triangles far outside the source, which cooks add to widen bounds."""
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
