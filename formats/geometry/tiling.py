"""Cutting triangles over which a texture repeats too often for V205's 16-bit UVs.

A triangle's UVs can be shifted by whole repeats, so that one corner lies near zero, where f16 is
finest. Its other corners must then be near too, or on values that f16 holds exactly. So edges are
cut at such values, which takes far fewer triangles than a grid would.

The cook cuts, and `compare` cuts the source in the same way to follow it. Saved cooks are
compared by the cut that this module makes today, so a change to it must keep the old one.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hslview.formats.geometry.meshes import PER_VERTEX
from hslview.formats.geometry.pose import uv_matrix
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import Wrap
from hslview.formats.scene import Instance, Mesh, Scene
from hslview.formats.support.arrays import Array, Floats, Ints, halves
from hslview.formats.tolerance import uv_tolerance

MOST_REPEATS = 1000  # along one edge; beyond it, a 32-bit UV itself is nearly a texel off
_MOST_ADDED = 200_000  # triangles, to one mesh
_MOST_ROUNDS = 64
_MOST_CANDIDATES = 2_000_000  # places at which to cut, tried at once over all edges
_F32_NOISE = 2.0**-22  # of a UV that a GPU has transformed, as a share of its size
_PERIOD = {Wrap.REPEAT: 1, Wrap.MIRROR: 2, Wrap.CLAMP: 0}


class UvAxes(NamedTuple):
    """The UVs that a cook stores for a mesh, and what it may do with each of their axes."""

    exact: Floats  # (n, axes)
    tolerance: Floats  # (axes,)
    periods: Ints  # (axes,): the shift that does not show, or 0 if any would


def uv_axes(mesh: Mesh, instance: Instance) -> UvAxes:
    """Give a mesh's UVs with every transform that does not change applied."""
    material = instance.material
    track = instance.uv_track if instance.uv_track and instance.uv_track.moves else None
    stored = np.zeros((len(mesh.positions), 2)) if mesh.uv is None else mesh.uv
    exact = transform_points(material.uv_transform if track else uv_matrix(instance, 0), stored)
    texture, sampler = material.texture, material.sampler
    tolerance = uv_tolerance(texture.width, texture.height) if texture else np.full(2, np.inf)
    periods = np.array([_PERIOD[sampler.wrap_u], _PERIOD[sampler.wrap_v]])
    if track:
        linear = track.values.reshape(-1, 2, 3)[..., :2]
        tolerance = tolerance / np.maximum(np.abs(linear).max(axis=(0, 1)), 1e-6)
        periods *= (linear == np.eye(2)).all()
    return UvAxes(exact, tolerance, periods)


def best_shifts(groups: Floats, axes: UvAxes) -> tuple[Floats, Floats]:
    """Shift each triangle, (m, 3, axes), toward zero. Return the shifts and the errors left.

    The middle is brought to zero, unless that is over half of the tolerance and a corner is better.
    """
    middles = (groups.min(axis=1) + groups.max(axis=1)) / 2
    best, least = np.zeros_like(middles), np.full_like(middles, np.inf)
    for anchors in (middles, *groups.swapaxes(0, 1)):
        shifts = np.round(anchors / np.maximum(axes.periods, 1)) * axes.periods
        shifted = groups - shifts[:, None]
        errors = np.abs(halves(shifted) - shifted).max(axis=1)
        better = (least > axes.tolerance / 2) & (errors < least)
        best, least = np.where(better, shifts, best), np.where(better, errors, least)
    return best, least


def cut_tiled(instances: Sequence[Instance]) -> dict[Instance, Mesh]:
    """Return a cut mesh for each instance whose UVs would otherwise be rounded past tolerance.

    A surface and its glow are cut alike, so that they still have the same depth everywhere.
    """
    groups: list[list[Instance]] = []
    for each in instances:
        if each.glow and groups and groups[-1][0].mesh.positions is each.mesh.positions:
            groups[-1].append(each)
        else:
            groups.append([each])
    known: dict[Hashable, list[Mesh]] = {}
    cuts: dict[Instance, Mesh] = {}
    for group in groups:
        key = tuple((each.mesh, each.material, each.uv_track, not each.vat) for each in group)
        if key not in known:
            known[key] = _cut(group) if any(map(_may_need_cutting, group)) else []
        cuts.update(zip(group, known[key], strict=False))
    return cuts


def _may_need_cutting(instance: Instance) -> bool:
    """Whether it is tiled, and new vertices would move as the surface between the old ones does."""
    mesh, material = instance.mesh, instance.material
    if mesh.uv is None or not material.texture or material.shader or instance.vat:
        return False
    if np.ptp(uv_axes(mesh, instance).exact.T.copy(), axis=1).max() <= 1:
        return False
    influences = [each[mesh.triangles] for each in (mesh.joints, mesh.weights) if each is not None]
    return all((corners == corners[:, :1]).all() for corners in influences)


def _cut(group: list[Instance]) -> list[Mesh]:
    """Cut instances that share their triangles. Return no mesh if none is needed or would help."""
    meshes = whole = [each.mesh for each in group]
    places: Ints | None = None  # a number for each vertex, the same where they coincide
    for _ in range(_MOST_ROUNDS):
        axes = UvAxes(*map(np.hstack, zip(*map(uv_axes, meshes, group), strict=True)))
        edges, axis = _edges_to_cut(meshes[0].triangles, axes)
        if not len(edges):
            return [] if meshes is whole else meshes
        added = len(meshes[0].triangles) + len(edges) - len(whole[0].triangles)
        spans = np.abs(axes.exact[edges[:, 0], axis] - axes.exact[edges[:, 1], axis])
        if added > _MOST_ADDED or spans.max() > MOST_REPEATS:
            break
        if places is None:
            places = np.unique(meshes[0].positions + 0.0, axis=0, return_inverse=True)[1].ravel()
        edges, keys = _in_order(edges, places)
        keys, first = np.unique(keys, return_index=True)
        shares = _where_to_cut(axes.exact[edges[first]], axis[first], axes.tolerance)
        meshes, places = _split_edges(meshes, places, keys, shares)
    return []


def _edges_to_cut(triangles: Ints, axes: UvAxes) -> tuple[Ints, Ints]:
    """Return the longest edge, (k, 2), of each triangle that is rounded too much, and its axis."""
    corners = axes.exact[triangles]
    lengths = np.abs(corners - np.roll(corners, -1, axis=1)) * (axes.periods > 0)
    wide = (lengths > 1).any(axis=(1, 2))
    triangles, corners, lengths = triangles[wide], corners[wide], lengths[wide]
    noise = np.minimum(_F32_NOISE * np.abs(corners).max(axis=1), 0.4 * axes.tolerance)
    errors = best_shifts(corners, axes)[1] + noise
    lengths = (lengths * (errors > axes.tolerance)[:, None]).reshape(-1, 3 * len(axes.periods))
    failing = lengths.max(axis=1) > 1
    start, axis = np.divmod(lengths[failing].argmax(axis=1), len(axes.periods))
    return np.take_along_axis(triangles[failing], (start[:, None] + (0, 1)) % 3, axis=1), axis


def _in_order(edges: Ints, places: Ints) -> tuple[Ints, Ints]:
    """Point each edge from its lower place to its higher. Also return a key for the two places."""
    edges = np.where((places[edges[:, 0]] > places[edges[:, 1]])[:, None], edges[:, ::-1], edges)
    return edges, places[edges[:, 0]].astype(np.int64) << 32 | places[edges[:, 1]]


def _where_to_cut(ends: Floats, axis: Ints, tolerance: Floats) -> Floats:
    """Choose a share along each edge, (k, 2, axes): near its middle, where f16 holds the UVs."""
    rows = np.arange(len(ends))
    start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    along = step[rows, axis][:, None]
    # The spacing of f16 values as large as the edge is long.
    spacing = np.ldexp(1.0, np.frexp(along)[1] - 11)
    reach = int(np.clip(_MOST_CANDIDATES // (2 * len(ends)), 1, 256))
    offsets = np.arange(1, 2 * reach) // 2 * (-1) ** np.arange(1, 2 * reach)  # 0, 1, −1, 2, …
    middle = np.round(start[rows, axis][:, None] + along / 2)
    shares = (middle + offsets * spacing - start[rows, axis][:, None]) / along
    points = (start[:, None] + shares[..., None] * step[:, None]) / spacing[..., None]
    losses = (np.abs(points - points.round()) * spacing[..., None] / tolerance).max(axis=2)
    costs = np.where(np.abs(shares - 0.5) < 0.3, np.maximum(losses, 0.5).round(1), np.inf)
    chosen = costs.argmin(axis=1)
    return np.where(np.isfinite(costs[rows, chosen]), shares[rows, chosen], 0.5)


def _split_edges(
    meshes: list[Mesh], places: Ints, keys: Ints, shares: Floats
) -> tuple[list[Mesh], Ints]:
    """Split each triangle that has one of these edges, so that neighbours leave no crack."""
    triangles, count = meshes[0].triangles.astype(np.int64), len(places)
    edges, found = _in_order(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), places)
    cut = np.isin(found, keys)
    ends, first, new = np.unique(edges[cut], axis=0, return_index=True, return_inverse=True)
    which = np.searchsorted(keys, found[cut][first])
    middles: Ints = np.full(len(edges), -1)
    middles[cut] = count + new.ravel()
    middles = middles.reshape(-1, 3)
    for side in range(3):
        # Each half keeps its place in the order, and one of the two other sides where it was.
        copies = 1 + (middles[:, side] >= 0)
        second = np.cumsum(copies)[copies > 1] - 1
        triangles, middles = triangles.repeat(copies, axis=0), middles.repeat(copies, axis=0)
        triangles[second - 1, (side + 1) % 3] = triangles[second, side] = middles[second, side]
        middles[second - 1, (side + 1) % 3] = middles[second, (side + 2) % 3] = -1
    grown = [_with_points_between(mesh, ends, shares[which]) for mesh in meshes]
    positions, triangles = grown[0].positions, triangles.astype(np.uint32)
    split = [replace(mesh, positions=positions, triangles=triangles) for mesh in grown]
    return split, np.append(places, count + which)


def _with_points_between(mesh: Mesh, ends: Ints, shares: Floats) -> Mesh:
    """Append a vertex at a share of the way along each edge."""

    def grown(values: Array) -> Any:
        start, end = (values.take(rows, axis=-2).astype(np.float64) for rows in ends.T)
        between = start + (end - start) * shares[:, None]
        return np.concatenate([values, between.astype(values.dtype)], axis=-2)

    arrays = {name: getattr(mesh, name) for name in (*PER_VERTEX, "morphs")}
    return replace(
        mesh,
        extra={name: grown(values) for name, values in mesh.extra.items()},
        **{name: grown(values) for name, values in arrays.items() if values is not None},
    )


def with_meshes(scene: Scene, meshes: dict[Instance, Mesh]) -> Scene:
    """Copy a scene, giving some of its instances other meshes."""
    instances = [replace(e, mesh=meshes[e]) if e in meshes else e for e in scene.instances]
    return replace(scene, instances=instances)
