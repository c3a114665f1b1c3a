"""Pairing triangles of the source with triangles of the cook.

Triangles, unlike vertices and meshes, survive welding, splitting, merging and reordering.
"""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.side import Side, clamp_to_sky_sphere

# Each way to lay one triangle's corners on another's; the first three keep the winding.
CORNER_ORDERS = np.array(sorted(permutations(range(3)), key=lambda o: (o[1] - o[0]) % 3))

_NEIGHBOURS = 4  # front and back faces, and crossing cards, share a centroid
_CHUNK = 20_000
_TIE_BREAK = 0.05  # the weight of UVs, tags and winding, as a share of the reach
_SAME_TAG = 0.003
_SHAPE_REACH = 0.005  # as a share of a mesh's diagonal


class Pairs(NamedTuple):
    source: Ints  # triangle numbers
    cooked: Ints
    order: Ints  # a row of CORNER_ORDERS: the cooked corner on each source corner

    def where(self, keep: Bools | Ints) -> "Pairs":
        return Pairs(*(column[keep] for column in self))

    @staticmethod
    def joined(parts: "list[Pairs]") -> "Pairs":
        empty = np.empty(0, np.intp)
        return Pairs(*map(np.concatenate, zip(Pairs(empty, empty, empty), *parts, strict=True)))


class Shapes(NamedTuple):
    """Triangles as points in some space in which partners should coincide."""

    numbers: Ints
    corners: Floats  # (n, 3, dimensions)
    reach: Floats  # (n,): how far a partner's corners may be
    tags: Floats = np.empty(0)  # (n,): as in Side


Space = Callable[[Side, Ints], Shapes]


def key_poses(side: Side, numbers: Ints) -> Shapes:
    """Describe triangles by world positions at KEY_TIMES, to separate meshes that move apart."""
    poses = clamp_to_sky_sphere(side.key_poses[side.triangles[numbers]], side.eye)
    return _in_world(side, numbers, poses)


def first_pose(side: Side, numbers: Ints) -> Shapes:
    poses = clamp_to_sky_sphere(side.key_poses[side.triangles[numbers], :1], side.eye)
    return _in_world(side, numbers, poses)


def first_shape(side: Side, numbers: Ints) -> Shapes:
    """Describe triangles by the first pose, with its position and size normalised away."""
    return _normalised(side, numbers, side.key_poses[side.triangles[numbers], 0])


def stored_shape(side: Side, numbers: Ints) -> Shapes:
    """Describe triangles by their normalised stored vertices, which animation cannot spoil."""
    return _normalised(side, numbers, side.stored[side.triangles[numbers]])


def _in_world(side: Side, numbers: Ints, poses: Floats) -> Shapes:
    moments = poses.shape[2]
    reach = 1.5 * position_tolerance(poses[:, 0], side.eye).max(axis=1)
    corners = poses.reshape(len(numbers), 3, -1) / np.float32(moments**0.5)
    return _with_tie_breaks(side, Shapes(numbers, corners, reach), 0.002)


def _normalised(side: Side, numbers: Ints, corners: Floats) -> Shapes:
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    corners = (corners - (low + high) / 2) / max(float(np.linalg.norm(high - low)), 1e-12)
    shapes = Shapes(numbers, corners, np.full(len(numbers), _SHAPE_REACH))
    return _with_tie_breaks(side, shapes, _SHAPE_REACH)


def _with_tie_breaks(side: Side, shapes: Shapes, least_reach: float) -> Shapes:
    """Append UVs and tags as further dimensions, to separate triangles that coincide."""
    weight = np.float32(_TIE_BREAK * least_reach)
    codes = _uv_codes(side, side.triangles[shapes.numbers]) * weight
    tags = side.tags[side.owners[shapes.numbers]]
    columns = [shapes.corners, codes, np.repeat(tags[:, None, None] * weight, 3, axis=1)]
    return shapes._replace(corners=np.concatenate(columns, axis=2), tags=tags)


def _uv_codes(side: Side, vertices: Ints) -> Floats:
    """Map UVs to points on circles, so that a shift by whole repeats changes nothing."""
    angles = side.starting_attributes[vertices, :2] * np.float32(2 * np.pi)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)


def coinciding(source: Shapes, cooked: Shapes, *, within_reach: bool = True) -> Pairs:
    """Pair each triangle of either side with its nearest on the other."""
    tagged_alike = not np.ptp(source.tags) and not np.ptp(cooked.tags)
    if len(source.numbers) == len(cooked.numbers) and tagged_alike:
        gaps = np.linalg.norm(source.corners - cooked.corners, axis=2).max(axis=1)
        if (gaps < source.reach).all():
            return Pairs(source.numbers, cooked.numbers, np.zeros(len(gaps), np.intp))
    forth = _nearest(source, cooked), _nearest(cooked, source)
    source_rows = np.concatenate([np.arange(len(source.numbers)), forth[1][0]])
    cooked_rows = np.concatenate([forth[0][0], np.arange(len(cooked.numbers))])
    # Seen from the other side, a corner order is its inverse: only the two rotations differ.
    orders = np.concatenate([forth[0][1], np.array([0, 2, 1, 3, 4, 5])[forth[1][1]]])
    gaps = np.concatenate([forth[0][2], forth[1][2]])
    pairs = Pairs(source.numbers[source_rows], cooked.numbers[cooked_rows], orders)
    if not within_reach:
        return pairs
    taken = _taken(source, cooked, forth[0][0], forth[1][0])
    taken = np.concatenate([taken, _taken(cooked, source, forth[1][0], forth[0][0])])
    return pairs.where((gaps < source.reach[source_rows]) & ~taken)


def _taken(seekers: Shapes, others: Shapes, choices: Ints, other_choices: Ints) -> Bools:
    """Mask the seekers whose choice is a coincident mesh that prefers one with another tag."""
    rivals = seekers.tags[other_choices[choices]]
    all_tagged = (seekers.tags > 0) & (rivals > 0) & (others.tags[choices] > 0)
    return all_tagged & (np.abs(rivals - seekers.tags) > _SAME_TAG)


def _nearest(seekers: Shapes, others: Shapes) -> tuple[Ints, Ints, Floats]:
    """Return each seeker's nearest other triangle, its corner order and the widest corner gap."""
    tree = KDTree(others.corners.mean(axis=1), balanced_tree=False, compact_nodes=False)
    ranks = list(range(1, min(_NEIGHBOURS, len(others.numbers)) + 1))
    found = []
    for first in range(0, len(seekers.numbers), _CHUNK):
        corners = seekers.corners[first : first + _CHUNK]
        reach = seekers.reach[first : first + _CHUNK, None, None]
        near = tree.query(corners.mean(axis=1), ranks)[1]
        # (seeker, neighbour, seeker's corner, neighbour's corner)
        steps = corners[:, None, :, None] - others.corners[near][:, :, None]
        distances = np.sqrt(np.einsum("...d,...d->...", steps, steps))
        gaps = distances[:, :, np.arange(3), CORNER_ORDERS].max(axis=3)
        # Prefer the true partner, even inside out, to a coincident mesh with the right winding.
        unlike = np.abs(others.tags[near] - seekers.tags[first : first + _CHUNK, None])
        demerits = (np.arange(6) >= 3) + 2 * (unlike[..., None] > _SAME_TAG)
        costs = gaps + _TIE_BREAK * reach * demerits
        neighbour, order = np.divmod(costs.reshape(len(corners), -1).argmin(axis=1), 6)
        rows = np.arange(len(corners))
        found.append((near[rows, neighbour], order, gaps[rows, neighbour, order]))
    partners, orders, gaps = map(np.concatenate, zip(*found, strict=True))
    return partners, orders, gaps


def in_file_order(source: Side, numbers: Ints, cooked: Side, candidates: Ints) -> Pairs | None:
    """Pair triangles in file order, ignoring positions, if their connectivity and UVs agree."""
    vertices = source.triangles[numbers].ravel()
    codes = _uv_codes(source, vertices)
    _, first_use, uses = np.unique(vertices, return_index=True, return_inverse=True)
    for fronts, backs in _front_and_back(candidates, len(numbers)):
        for order in (0, 3, 4, 5):
            partners = cooked.triangles[fronts][:, CORNER_ORDERS[order]].ravel()
            places = cooked.stored[partners]
            if (places == places[first_use[uses]]).all() and np.allclose(
                codes, _uv_codes(cooked, partners), atol=0.1
            ):
                pairs = Pairs(numbers, fronts, np.full(len(numbers), order))
                return Pairs.joined([pairs, _back_faces(cooked, pairs, backs)])
    return None


def _front_and_back(numbers: Ints, count: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield each split into front and back faces; a cook may append or interleave the backs."""
    if len(numbers) in (count, 2 * count):
        yield numbers[:count], numbers[count:]
    if len(numbers) == 2 * count:
        yield numbers[::2], numbers[1::2]


def _back_faces(cooked: Side, fronts: Pairs, backs: Ints) -> Pairs:
    """Pair back faces with the source triangles of their front faces."""
    if not len(backs):
        return Pairs.joined([])
    laid = np.take_along_axis(cooked.triangles[fronts.cooked], CORNER_ORDERS[fronts.order], axis=1)
    steps = cooked.stored[cooked.triangles[backs][:, CORNER_ORDERS]] - cooked.stored[laid][:, None]
    gaps = np.abs(steps).max(axis=(2, 3))
    return Pairs(fronts.source, backs, gaps.argmin(axis=1)).where(gaps.min(axis=1) == 0)
