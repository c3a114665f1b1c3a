"""Comparing which way triangles face, and how often they are drawn."""

from collections.abc import Iterator, Sequence

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.support.arrays import Bools, Ints
from hslview.formats.support.messages import listing
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import Side, clamp_to_sky_sphere

_SLIVERS = 0.01  # the share of triangles whose facing may be misjudged


def winding_faults(
    source: Side, cooked: Side, matches: Sequence[Match]
) -> Iterator[tuple[Match | None, Finding]]:
    doubled = []
    for match in matches:
        instance = source.instances[match.source]
        name, (fronts, backs) = instance.name, _sides_missing(cooked, match)
        count = len(np.unique(match.pairs.source))
        if not instance.material.state.cull:
            if any(_shows(source, missing, count) for missing in (fronts, backs)):
                advice = "turn culling off in its shader, or add its triangles again in reverse"
                message = f"{name} vanishes from behind: {advice}."
                yield match, causes.LOST_BACK_FACES(message, instance)
        elif _shows(source, fronts, count):
            advice = "reverse their corners, as a mirrored node needs"
            share = max(len(fronts) / count, 0.01)
            message = f"{name} is inside out in {share:.0%} of its triangles: {advice}."
            yield match, causes.FLIPPED_WINDING(message, instance)
        elif len(backs) < count / 2:
            doubled.append(name)
    if doubled:
        message = (
            f"Drawn from behind too, which matters for outlines and shells: {listing(doubled)}."
        )
        yield None, causes.ADDED_BACK_FACES(message)


def _sides_missing(cooked: Side, match: Match) -> tuple[Ints, Ints]:
    """Return the source's triangles that the cook culls from the front, and from behind."""
    pairs, two_sided = match.pairs, _two_sided(cooked, match)
    fronts = pairs.source[two_sided | (pairs.order < 3)]
    backs = pairs.source[two_sided | (pairs.order >= 3)]
    return np.setdiff1d(pairs.source, fronts), np.setdiff1d(pairs.source, backs)


def _shows(source: Side, missing: Ints, count: int) -> bool:
    """Whether missing faces are many of `count`, or one is too wide to be misjudged."""
    if len(missing) > _SLIVERS * count:
        return True
    corners = source.key_poses[source.triangles[missing], 0].astype(float)
    edges = corners - np.roll(corners, 1, axis=1)
    twice_area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    doubt = 2 * position_tolerance(corners[:, 0], source.eye)
    return bool((twice_area > doubt * np.linalg.norm(edges, axis=2).max(axis=1)).any())


def _two_sided(cooked: Side, match: Match) -> Bools:
    """Mask the pairs whose cooked triangle is drawn from both sides."""
    culled = np.array([cooked.instances[index].material.state.cull for index in match.cooked])
    return ~culled[np.searchsorted(match.cooked, cooked.owners[match.pairs.cooked])]


def is_doubled(source: Side, cooked: Side, match: Match) -> bool:
    """Whether the cook blends more surface than the source does, as seen from the front."""
    if not source.instances[match.source].material.state.blend:
        return False
    pairs = match.pairs
    fronts = pairs.cooked[_two_sided(cooked, match) | (pairs.order < 3)]
    wanted = _area(source, pairs.source)
    return _area(cooked, fronts) > (1 + 2 * _SLIVERS) * wanted > 0


def _area(side: Side, triangles: Ints) -> float:
    """Return the area of some triangles, each counted once, as the spawn's eye judges a sky's."""
    corners = side.key_poses[side.triangles[np.unique(triangles)], -1].astype(float)
    a, b, c = clamp_to_sky_sphere(corners, side.eye).swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)
