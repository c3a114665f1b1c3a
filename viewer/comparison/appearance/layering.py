"""Comparing the order in which blended meshes are drawn over one another.

Pairs that the two sides order differently are found without drawing. Each is then drawn three
times: as in the source, as in the source but swapped, and as in the cook. Only the pixels that the
swap changes are judged, so compression and small shifts are not mistaken for it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.support.arrays import Array, Bools, Floats, Ints
from hslview.viewer.camera import Camera, point
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance.perception import UNSEEN
from hslview.viewer.comparison.framing import bounding_sphere
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import Side
from hslview.viewer.comparison.standing import PIXEL, StandingRoom
from hslview.viewer.gl.target import Target

_SIZE = (96, 96)
_BACKDROP = (0.4, 0.4, 0.4)
# Meshes at much the same distance trade places as the head moves, in the source too. So the order
# is taken from several places, and must differ from most.
_SWAY = 0.25 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_FEWEST_PIXELS, _LEAST_SHARE = 6, 0.3
_MOST_RIVALS = 4  # that are drawn with each mesh, nearest first


class _BlendedPart(NamedTuple):
    """The part of a blended source mesh that one cooked mesh draws."""

    match: Match
    partner: int
    middle_triangle: float  # which orders the layers that a cook has merged
    centre: Floats
    radius: float


def layering_faults(
    source: Side, cooked: Side, matches: Sequence[Match], room: StandingRoom
) -> Iterator[tuple[Match, Finding]]:
    layers = [layer for match in matches for layer in _layers(source, cooked, match)]
    if len(layers) < 2:
        return
    eyes = np.vstack([source.eye + _SWAY, room.outposts])
    blamed: set[Match] = set()
    with Target(source.renderer.gpu, _SIZE) as target:
        for first, second, places in _suspects(source, cooked, layers, eyes):
            pair = first.match, second.match
            cameras = (_camera(eye, first, second) for eye in places)
            if blamed.issuperset(pair) or not any(
                _is_swapped(source, cooked, pair, camera, target) for camera in cameras
            ):
                continue
            for match, other in (pair, pair[::-1]):
                instance, name = source.instances[match.source], source.instances[other.source].name
                message = (
                    f"{instance.name} and {name} are blended in the other order: keep their order "
                    "in the file, their centres and their depth settings."
                )
                if match not in blamed:
                    yield match, causes.WRONG_BLEND_ORDER(message, instance)
            blamed.update(pair)


def _layers(source: Side, cooked: Side, match: Match) -> Iterator[_BlendedPart]:
    if source.instances[match.source].material.state.blend:
        owners = cooked.owners[match.pairs.cooked]
        for partner in match.cooked:
            pairs = match.pairs.where(owners == partner)
            points = source.key_poses[source.triangles[pairs.source].ravel(), 0].astype(float)
            yield _BlendedPart(match, partner, float(pairs.cooked.mean()), *bounding_sphere(points))


def _suspects(
    source: Side, cooked: Side, layers: Sequence[_BlendedPart], eyes: Floats
) -> Iterator[tuple[_BlendedPart, _BlendedPart, Floats]]:
    """Yield pairs that may be layered wrongly, with the eyes from which they then overlap."""
    originals = np.array([layer.match.source for layer in layers])
    partners = np.array([layer.partner for layer in layers])
    within = np.array([layer.middle_triangle for layer in layers]) / (len(cooked.triangles) + 1)
    wanted = _ranks(source, eyes)[:, originals]
    actual = _ranks(cooked, eyes)[:, partners] + within
    restated = np.array([_depth_differs(source, cooked, layer) for layer in layers])
    adds = np.array([source.instances[i].material.alpha_mode == "additive" for i in originals])
    centres, radii = np.array([e.centre for e in layers]), np.array([e.radius for e in layers])
    rays = centres - eyes[:, None]
    distances = np.maximum(np.linalg.norm(rays, axis=2), 1e-9)
    rays /= distances[..., None]
    spreads = np.where(radii < distances, np.arcsin(np.minimum(radii / distances, 1)), np.pi)

    for one in np.flatnonzero(restated | _out_of_order(wanted, actual)).tolist():
        swapped = (wanted < wanted[:, [one]]) != (actual < actual[:, [one]])
        swapped = swapped & _mostly(swapped) | restated[one]
        angles = np.arccos(np.einsum("eni,ei->en", rays, rays[:, one]).clip(-1, 1))
        seen = swapped & (angles < spreads + spreads[:, [one]]) & (originals != originals[one])
        rivals = np.flatnonzero(seen.any(axis=0) & ~(adds & adds[one]))
        nearness = np.linalg.norm(centres[rivals] - centres[one], axis=1)
        for other in rivals[np.argsort(nearness, kind="stable")[:_MOST_RIVALS]]:
            apart = np.r_[0, len(_SWAY) : len(eyes)]  # the spawn once, and the outposts
            yield layers[one], layers[other], eyes[apart[seen[apart, other]]]


def _ranks(side: Side, eyes: Floats) -> Ints:
    """Return the place of each instance in the order of drawing, (eyes, instances)."""
    return np.array([np.argsort(side.renderer.drawing_order(eye, 0)) for eye in eyes])


def _out_of_order(wanted: Ints, actual: Floats) -> Bools:
    """Mask the layers that have traded places with another, from most eyes."""
    order = np.lexsort((actual, wanted), axis=1)
    ranks = np.take_along_axis(actual, order, 1)
    after = np.minimum.accumulate(ranks[:, ::-1], axis=1)[:, ::-1]
    traded = (np.maximum.accumulate(ranks, axis=1) > ranks) | (after < ranks)
    return _mostly(np.take_along_axis(traded, np.argsort(order, axis=1), 1))


def _mostly(from_each_eye: Bools) -> Bools:
    """Mask what holds from most places round the spawn, or from most of the outposts."""
    return np.any([each.mean(axis=0) > 0.5 for each in np.split(from_each_eye, [len(_SWAY)])], 0)


def _depth_differs(source: Side, cooked: Side, layer: _BlendedPart) -> bool:
    wanted = source.instances[layer.match.source].material.state
    actual = cooked.instances[layer.partner].material.state
    return (wanted.depth_test, wanted.depth_write) != (actual.depth_test, actual.depth_write)


def _camera(eye: Floats, first: _BlendedPart, second: _BlendedPart) -> Camera:
    """Zoom in on the smaller of two layers, no further than a headset could from close by."""
    small = min(
        first, second, key=lambda layer: layer.radius / max(math.dist(layer.centre, eye), 1e-9)
    )
    distance = math.dist(small.centre, eye)
    if distance <= small.radius:
        return Camera(point(eye), point(eye + np.array([0, 0, -1])), 110)
    angle = 2 * math.asin(max(small.radius, _SIZE[0] * PIXEL / 2) / max(distance, 1))
    return Camera(point(eye), point(small.centre), min(math.degrees(angle), 110))


def _is_swapped(
    source: Side, cooked: Side, pair: tuple[Match, Match], camera: Camera, target: Target
) -> bool:
    def picture(side: Side, *passes: Sequence[int]) -> Array:
        target.clear(colour=_BACKDROP)
        for only in passes:
            side.renderer.draw(camera, 0, _SIZE, only=only)
        return target.read()[..., :3].astype(np.int16)

    rank = _ranks(source, np.array([camera.position]))[0]
    under, over = sorted((match.source for match in pair), key=lambda index: rank[index])
    wanted, swapped = picture(source, [under], [over]), picture(source, [over], [under])
    effect = np.abs(swapped - wanted).max(axis=2)
    if (matters := effect > 3 * 255 * UNSEEN).sum() < _FEWEST_PIXELS:
        return False
    actual = picture(cooked, sorted({*pair[0].cooked, *pair[1].cooked}))
    errors = np.abs(actual - wanted).max(axis=2)
    # Where the cook merged them with other meshes, those are drawn too, and explain nothing.
    wrong = matters & (errors > effect / 2)
    return bool(wrong.sum() >= max(_FEWEST_PIXELS, _LEAST_SHARE * matters.sum()))
