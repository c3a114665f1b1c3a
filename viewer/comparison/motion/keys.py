"""Scanning every key of both sides on the CPU, for the moments that the GPU should measure.

A probe takes a millisecond for each moment, and a long clip has thousands. The CPU poses all of
them at once, for the few vertices that every joint, morph target and VAT column moves the most.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hslview.formats.geometry.pose import effective_weights, tint, uv_matrix
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.tolerance import position_tolerance
from hslview.viewer.comparison.motion.schedule import MatchTiming
from hslview.viewer.comparison.side import Side, as_judged

_POINTS_AT_ONCE = 200_000
_BLEND_LEEWAY = 1.5  # times the source's own travel across a jump; a turn blends along an arc
_TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


class Suspect(NamedTuple):
    """The moment at which a mesh is furthest off, as the CPU has it."""

    time: float
    excess: float  # its error over its tolerance


def worst_keys(source: Side, cooked: Side, timing: MatchTiming) -> tuple[Suspect, Suspect]:
    """Return the worst moment among those that are judged, and among those that a jump excuses."""
    times = timing.key_times()
    errors, excess, steps = map(
        np.concatenate, zip(*_scan(source, cooked, timing, times), strict=True)
    )
    # A jump excuses a blend from one pose to the other, not whatever else happens in that frame.
    travelled, window = np.cumsum(steps), 2 * timing.cooked_frame
    before = (np.searchsorted(times, times - window) - 1).clip(0)
    after = np.searchsorted(times, times + window).clip(max=len(times) - 1)
    blends = errors * (1 - 1 / np.maximum(excess, 1)) <= _BLEND_LEEWAY * (
        travelled[after] - travelled[before]
    )
    excused = timing.exempt(times) & blends

    def worst(among: Floats) -> Suspect:
        among = np.where(times >= 0, among, 0)
        first = int(np.argmax((among >= 0.999 * among.max()) & (times >= 0)))
        return Suspect(float(times[first]), float(among[first]))

    return worst(excess * ~excused), worst(excess * excused)


def _scan(
    source: Side, cooked: Side, timing: MatchTiming, times: Floats
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield, for each stretch of time, the worst error and excess and the source's longest step."""
    match = timing.match
    telling = np.isin(match.source_vertices, _telling_vertices(source, match.source))
    for index in match.cooked:
        telling |= np.isin(match.cooked_vertices, _telling_vertices(cooked, index))
    telling[0] = True
    order = np.flatnonzero(telling)[np.argsort(match.cooked_vertices[telling])]
    rows, cooked_rows = match.source_vertices[order], match.cooked_vertices[order]
    original = source.vertex_subset(match.source, rows)
    shares = np.split(cooked_rows, np.searchsorted(cooked_rows, cooked.starts[match.cooked[1:]]))
    partners = [
        cooked.vertex_subset(i, own)
        for i, own in zip(match.cooked, shares, strict=True)
        if len(own)
    ]
    joints = max(len(each.skin.joints) if each.skin else 0 for each in (original, *partners))
    last = None
    for some in np.array_split(
        times, math.ceil(len(times) * (len(rows) + joints) / _POINTS_AT_ONCE)
    ):
        if not len(some):
            continue
        expected = _posed(source, original, some)
        actual = np.concatenate([_posed(cooked, each, some) for each in partners], axis=1)
        errors = np.linalg.norm(as_judged(expected, actual, source.eye) - expected, axis=2)
        excess = errors / position_tolerance(expected, source.eye)
        steps = np.diff(expected, axis=0, prepend=expected[:1] if last is None else last)
        last = expected[-1:]
        yield errors.max(axis=1), excess.max(axis=1), np.linalg.norm(steps, axis=2).max(axis=1)


def _posed(side: Side, instance: Instance, times: Floats) -> Floats:
    with np.errstate(all="ignore"):
        points = np.nan_to_num(side.poser.vertices(instance, times)).clip(-1e12, 1e12)
    return np.broadcast_to(points, (len(times), *points.shape[-2:]))


def _telling_vertices(side: Side, index: int) -> Ints:
    """Choose the vertices that show any wrong key of an instance, in the side's numbering."""
    instance = side.instances[index]
    mesh, used = instance.mesh, instance.mesh.used
    heights = mesh.positions[used].astype(float) @ _TETRAHEDRON.T
    chosen = [heights.argmax(axis=0), heights.argmin(axis=0)]
    if instance.vat and mesh.uv2 is not None:
        chosen.append(np.unique(mesh.uv2[used, 0], return_index=True)[1])
    if instance.morph_weights and mesh.morphs is not None:
        chosen.append(
            np.array([np.abs(target[used]).max(axis=1).argmax() for target in mesh.morphs], int)
        )
    if instance.skin and mesh.joints is not None:
        weights = effective_weights(mesh, instance.skin)[used]
        vertices, column = np.nonzero(weights > 1e-6)
        slots, weights = mesh.joints[used][vertices, column], weights[vertices, column]
        totals = np.maximum(np.bincount(slots, weights), 1e-12)
        # The vertex that a joint's shift moves most, then those that its turns move most.
        levers = [
            h - (np.bincount(slots, weights * h) / totals)[slots] for h in heights[vertices].T
        ]
        for scores in (weights, *(weights * lever for lever in levers)):
            best = np.full(len(totals), -np.inf)
            np.maximum.at(best, slots, scores)
            leaders = np.flatnonzero(scores == best[slots])
            chosen.append(vertices[leaders[np.unique(slots[leaders], return_index=True)[1]]])
    return side.starts[index] + np.concatenate(chosen)


def worst_surface_keys(source: Side, cooked: Side, timing: MatchTiming) -> Floats:
    """Return the judged keys at which a mesh's UVs and its tint are furthest from the source's."""
    match, times = timing.match, timing.key_times()
    times = times[(times >= 0) & ~timing.exempt(times)]
    instance, worst = source.instances[match.source], []
    for index in match.cooked:
        own = owned_by(cooked, index, match.cooked_vertices)
        own = own[:: math.ceil(len(own) / 8)]
        original = source.vertex_subset(match.source, match.source_vertices[own])
        partner = cooked.vertex_subset(index, match.cooked_vertices[own])
        drift = _uvs(partner, times) - _uvs(original, times)
        expected, actual = tint(instance, times), tint(partner, times)
        gain = (expected * actual).sum(axis=0) / np.maximum((actual * actual).sum(axis=0), 1e-12)
        for errors in (np.abs(drift - drift.round()).max(axis=2), np.abs(actual * gain - expected)):
            worst.append(times[errors.max(axis=1).argmax()])
    return np.unique(worst)


def owned_by(side: Side, index: int, vertices: Ints) -> Ints:
    """Return the places in `vertices` of those that belong to one instance."""
    rows = side.rows(index)
    return np.flatnonzero((vertices >= rows.start) & (vertices < rows.stop))


def _uvs(instance: Instance, times: Floats) -> Floats:
    """Return an instance's UVs at each time, (times, vertices, 2)."""
    mesh, matrices = instance.mesh, uv_matrix(instance, times)
    stored = np.zeros((len(mesh.positions), 2)) if mesh.uv is None else mesh.uv
    return stored @ matrices[..., :2].swapaxes(1, 2) + matrices[:, None, :, 2]
