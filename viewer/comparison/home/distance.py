"""Comparing how far the player sees: the clip planes and the fog."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.scene import Fog
from hslview.formats.support.arrays import Floats
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import Side
from hslview.viewer.comparison.standing import StandingRoom

_FARTHEST_NEAR_PLANE = 0.3  # metres; beyond it, hands and whatever they touch are cut open
_SAME_FOG = 0.02  # of full cover


def clip_faults(
    source: Side, cooked: Side, matches: Sequence[Match], room: StandingRoom
) -> Iterator[tuple[Match | None, Finding]]:
    scene, cook = source.renderer.scene, cooked.renderer.scene
    if (near := cook.near_plane or 0) > max(scene.near_plane or 0, _FARTHEST_NEAR_PLANE):
        message = f"All within {near:,.3g} m of the eyes is cut off: set nearClippingPlane to 0.1."
        yield None, causes.CUT_OFF(message)
    far = cook.far_plane
    if far is None or far >= (math.inf if scene.far_plane is None else scene.far_plane):
        return
    reach = np.linalg.norm(cooked.key_poses - source.eye, axis=2).max(axis=1)
    if reach.max(initial=0) + room.WIDEST < far:  # so the floor need not be found
        return
    reach = room.farthest(cooked.key_poses).max(axis=1)
    reaches = {
        match: float(reach[match.cooked_vertices].max())
        for match in matches
        if not cooked.instances[match.cooked[0]].sky
    }
    advice = f"raise farClippingPlane to {math.ceil(max(reaches.values(), default=0)):,} or more"
    for match in (match for match, metres in reaches.items() if metres > far):
        instance = source.instances[match.source]
        message = f"{instance.name} is cut off by the cook's far plane of {far:,g} m: {advice}."
        yield match, causes.CUT_OFF(message, instance)


def fog_faults(source: Side, cooked: Side, cooked_fog: Fog | None) -> Iterator[Finding]:
    """Compare the fog at every distance at which both sides have something."""
    distances = np.geomspace(0.5, min(_depth(source), _depth(cooked)), 64)
    fog = source.renderer.scene.fog
    gaps = np.abs(_veil(fog, distances) - _veil(cooked_fog, distances)).max(axis=1)
    if gaps.max() > _SAME_FOG:
        trouble = "has other fog than the source" if cooked_fog else "has lost the source's fog"
        extent = f"by {min(gaps.max(), 1):.0%} at {distances[gaps.argmax()]:,.0f} m"
        advice = "check fogColor, fogStart and fogDensity"
        yield causes.WRONG_FOG(f"The cook {trouble}, {extent}: {advice}.")


def _depth(side: Side) -> float:
    """Return the distance to the farthest vertex that fog can cover."""
    solid = np.repeat([not each.sky for each in side.instances], np.diff(side.starts))
    points = side.key_poses[solid.astype(bool), 0]
    return float(np.linalg.norm(points - side.eye, axis=1).max(initial=1))


def _veil(fog: Fog | None, distances: Floats) -> Floats:
    """Return the fog in front of each distance, as premultiplied RGBA."""
    if fog is None:
        return np.zeros((len(distances), 4))
    cover = fog.colour[3] * (1 - np.exp(-np.maximum(fog.density * (distances - fog.start), 0)))
    return cover[:, None] * np.append(fog.colour[:3], 1)
