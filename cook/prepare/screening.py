"""Taking out of a scene what no V205 asset can hold, before the other stages see it."""

from dataclasses import replace

import numpy as np

from hslview.cook.losses import FEATURE_DROPPED
from hslview.cook.prepare.distance import farthest
from hslview.formats.animation import Track
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats

OUT_OF_RANGE = Code(
    "mesh-out-of-range",
    Severity.ERROR,
    "A mesh lies beyond any sensible distance, and is left out.",
)
LOOP_FROZEN = Code(
    "loop-frozen",
    Severity.WARNING,
    "A loop is under a millisecond or over a day, and is not played.",
)
_SHORTEST_LOOP, _LONGEST_LOOP = 1e-3, 86_400
_FARTHEST = 1e9  # metres


def without_odd_loops(scene: Scene, findings: list[Finding]) -> Scene:
    def is_odd(loop: float, instance: Instance | None) -> bool:
        if odd := not _SHORTEST_LOOP <= loop <= _LONGEST_LOOP:
            findings.append(LOOP_FROZEN(f"a loop of {loop:.3g} s is held at its start", instance))
        return odd

    def held(track: Track, instance: Instance | None = None) -> Track:
        return replace(track, loop=0) if track.moves and is_odd(track.loop, instance) else track

    def screened(instance: Instance) -> Instance:
        vat = instance.vat
        if vat and vat.frames > 1 and is_odd(vat.loop, instance):
            vat = replace(vat, tracks=len(vat.offsets), track=vat.first_row, rate=1, time_offset=0)
        return replace(
            instance,
            vat=vat,
            morph_weights=instance.morph_weights and held(instance.morph_weights, instance),
            uv_track=instance.uv_track and held(instance.uv_track, instance),
            tint_track=instance.tint_track and held(instance.tint_track, instance),
        )

    clips = [
        replace(clip, channels=[replace(each, track=held(each.track)) for each in clip.channels])
        for clip in scene.clips
        if clip.playing
    ]
    return replace(scene, clips=clips, instances=[screened(each) for each in scene.instances])


def cookable(poser: Poser, eye: Floats, findings: list[Finding]) -> dict[Instance, float]:
    """The instances that can be cooked, each with how far it reaches from the eye."""
    reaches = {}
    for instance in poser.scene.instances:
        texture = instance.material.texture
        with np.errstate(all="ignore"):
            reach = farthest(poser, instance, eye)
        if texture and texture.faces > 1:
            findings.append(FEATURE_DROPPED("it shows a cube map, and is left out", instance))
        elif reach + np.abs(eye).max() < _FARTHEST:
            reaches[instance] = reach
        else:
            findings.append(OUT_OF_RANGE(f"it reaches {reach:.3g} m, and is left out", instance))
    return reaches
