"""An OPA home's node, UV, tint and joint animation, as tracks of the scene model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.findings import DAMAGED_ASSET, MISSING_ASSET
from hslview.formats.reading import limits
from hslview.formats.reading.archive_files import fold
from hslview.formats.scene import ROOT, Node, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.v79.opa import heuristics
from hslview.formats.v79.opa.container import Reference
from hslview.formats.v79.opa.entries import JOINT_CLIP, SKELETON, Entries
from hslview.formats.v79.opa.records import read_joint_clip, read_skeleton

_TARGETS: dict[str, Literal["translation", "rotation", "scale"]] = {
    "Translation": "translation",
    "Rotation": "rotation",
    "Scale": "scale",
}


class Tracks:
    """The tracks of all `.sanim.opa` files, by the name of the node that they drive."""

    def __init__(self, entries: Entries, files: list[str], node_names: Collection[str]) -> None:
        stated_rate = None
        frames: dict[tuple[str, str], Floats] = {}
        for name in files:
            found = _scan(entries, name, node_names)
            frames |= found.tracks
            stated_rate = found.frame_rate or stated_rate
        self.rate = stated_rate or heuristics.FRAME_RATE
        self.vat_rate = stated_rate or heuristics.VAT_FRAME_RATE
        self.uv: dict[str, Track] = {}
        self.tint: dict[str, Track] = {}
        transforms: dict[str, dict[str, Floats]] = {}
        for (target, channel), values in frames.items():
            if channel == "UVTransform":
                self.uv[target] = heuristics.uv_track(values, self.rate)
            elif channel == "MaterialTint":
                self.tint[target] = heuristics.looping(np.maximum(values, 0), self.rate)
            else:
                transforms.setdefault(target, {})[channel] = values
        self._transforms = {name: self._node_tracks(parts) for name, parts in transforms.items()}

    def _node_tracks(self, parts: dict[str, Floats]) -> dict[str, Track]:
        length = heuristics.frames_played(parts.values())
        tracks = {}
        for channel, values in parts.items():
            if channel == "Rotation":
                xyzw = np.roll(values[:length], -1, axis=1)
                tracks[channel] = heuristics.looping(xyzw, self.rate, Interpolation.NLERP)
            else:
                tracks[channel] = heuristics.looping(values[:length], self.rate)
        return tracks

    def clip(self, nodes: list[Node]) -> Clip:
        channels = [
            Channel(index, _TARGETS[channel], track)
            for index, node in enumerate(nodes)
            for channel, track in self._transforms.get(node.name, {}).items()
        ]
        limits.BOUND_KEYS.check(sum(len(channel.track.times) for channel in channels))
        return Clip(name="nodes", channels=channels)

    @cached_property
    def tint_in_any_case(self) -> dict[str, Track]:
        return {fold(target): track for target, track in self.tint.items()}


def _scan(entries: Entries, name: str, node_names: Collection[str]) -> heuristics.TrackFile:
    found = entries.parse(name, partial(heuristics.scan_tracks, node_names=node_names))
    if found is None:
        return heuristics.TrackFile()
    unbound = sum(target not in node_names for target, _ in found.tracks)
    rate = found.frame_rate or "not stated"
    entries.note(name, f"{len(found.tracks)} tracks, {unbound} on no node, frame rate {rate}")
    if found.damage:
        summary = f"tracks left out: {len(found.damage)}, the first because {found.damage[0]}"
        entries.findings.append(DAMAGED_ASSET(f"{name}: {summary}"))
        entries.note(name, summary)
    return found


@dataclass(eq=False)
class _OpaSkeleton:
    name: str
    joints: list[Node]
    matrices: Floats | None = None  # (frames, joints, 4, 4); without them it keeps its bind pose
    first_node: int | None = None  # in the scene, once a skin uses it

    @cached_property
    def slots(self) -> dict[str, int]:
        return {joint.name: slot for slot, joint in reversed(list(enumerate(self.joints)))}


class OpaSkeletons:
    """A home's skeletons and their clips. Each joins the scene when the first skin picks it."""

    def __init__(self, entries: Entries, scene: Scene, rate: float) -> None:
        self._entries = entries
        self._scene = scene
        self._rate = rate
        self._still: dict[str, _OpaSkeleton] = {}
        for name in entries.of_kind(SKELETON):
            if joints := entries.parse(name, read_skeleton):
                entries.note(name, f"{len(joints)} joints")
                self._still[name] = _OpaSkeleton(heuristics.link_key(name), joints)
        self._moving = [
            skeleton for name in entries.of_kind(JOINT_CLIP) if (skeleton := self._read_clip(name))
        ]

    def _read_clip(self, name: str) -> _OpaSkeleton | None:
        clip = self._entries.parse(name, read_joint_clip)
        if clip is None:
            return None
        self._entries.note(name, f"{len(clip.joints)} joints, {len(clip.matrices)} frames")
        if len(clip.matrices) < 2:
            return None
        skeleton = self._still.get(self._entries.resolve(Reference(name), SKELETON, name) or "")
        if skeleton is None or len(skeleton.joints) != len(clip.joints):
            message = f"{name} has no skeleton of {len(clip.joints)} joints, and is not played"
            self._entries.findings.append(MISSING_ASSET(message))
            return None
        joints = [
            replace(joint, name=own)
            for joint, own in zip(skeleton.joints, clip.joints, strict=True)
        ]
        return _OpaSkeleton(skeleton.name, joints, clip.matrices)

    def nodes_of(self, joints: list[str]) -> list[int]:
        """The scene's node for each joint of a skin; ROOT where the best skeleton lacks it."""
        for candidates in (self._moving, list(self._still.values())):
            best = heuristics.best_skeleton(joints, [skeleton.slots for skeleton in candidates])
            if best is not None:
                skeleton = candidates[best]
                if skeleton.first_node is None:
                    skeleton.first_node = self._add(skeleton)
                return [
                    skeleton.first_node + skeleton.slots[name] if name in skeleton.slots else ROOT
                    for name in joints
                ]
        return [ROOT] * len(joints)

    def _add(self, skeleton: _OpaSkeleton) -> int:
        first = append_nodes(self._scene, skeleton.joints)
        if skeleton.matrices is not None:
            clip = Clip(name=skeleton.name)
            for slot, node in enumerate(self._scene.nodes[first:]):
                node.matrix = skeleton.matrices[0, slot].astype(np.float64)
                track = heuristics.looping(skeleton.matrices[:, slot].reshape(-1, 16), self._rate)
                if track.moves:
                    clip.channels.append(Channel(first + slot, "matrix", track))
            self._scene.clips.append(clip)
        return first


def append_nodes(scene: Scene, nodes: list[Node]) -> int:
    """Add one file's nodes to the scene, renumbering parents. Return the index of the first."""
    first = len(scene.nodes)
    limits.NODES.check(first + len(nodes))
    scene.nodes += [
        replace(n, parent=n.parent if n.parent == ROOT else first + n.parent) for n in nodes
    ]
    return first
