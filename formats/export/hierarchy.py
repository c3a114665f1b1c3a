"""Nodes, skins and clips in the form that glTF allows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from hslview.formats.animation import Channel, Clip, Track
from hslview.formats.export import tracks
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.transforms import compose, decompose, unit_quaternions
from hslview.formats.scene import ROOT, Instance, Node, Skin

MOVING_SHEAR = Code(
    "export-moving-shear",
    Severity.WARNING,
    "A node's animation shears it. glTF animates only translation, rotation and scale.",
)
_NO_SHEAR = 1e-6
_SHEAR_WORTH_TELLING = 0.001
_Target = Literal["translation", "rotation", "scale"]
_TARGETS: tuple[_Target, ...] = ("translation", "rotation", "scale")


class Hierarchy:
    """The scene's nodes, copied into `nodes` as they are asked for.

    glTF ignores the node of a skinned mesh, so a skeleton is copied under each node that places it.
    """

    def __init__(self, poser: Poser, findings: list[Finding]) -> None:
        self.nodes: list[Node] = []
        self._poser, self._scene, self._findings = poser, poser.scene, findings
        self._placed: dict[tuple[int, int], int] = {}  # by old node and the new one it hangs under
        self._copies: defaultdict[int, list[int]] = defaultdict(list)
        self._skins: dict[tuple[Skin, int], Skin] = {}
        channels = (channel for clip in self._scene.clips for channel in clip.channels)
        self._matrix_driven = {channel.node for channel in channels if channel.target == "matrix"}

        skins = [(each.skin, each.node) for each in self._scene.instances if each.skin]
        # The joints of a glTF skin need a common root.
        self._top = self._add(Node(name=self._scene.name)) if skins else ROOT
        carried = self._with_ancestors(
            joint
            for skin, node in skins
            if self._has_transform(node)
            for joint in skin.joints.tolist()
        )
        for index in range(len(self._scene.nodes)):
            if index not in carried:
                self._place(index, self._top)

    def attach(self, instance: Instance) -> tuple[int, Skin | None]:
        """Return an instance's node and skin among the new nodes, copying them if need be."""
        if instance.skin is None:
            return self._place(instance.node, self._top), None
        under = self._place(
            instance.node if self._has_transform(instance.node) else ROOT, self._top
        )
        if (instance.skin, under) not in self._skins:
            self._skins[instance.skin, under] = self._skin(instance.skin, under)
        return ROOT, self._skins[instance.skin, under]

    def clips(self) -> list[Clip]:
        """Convert the clips, one for each length of loop. Call it once all instances are attached.

        Playing clips come last, so that they win in a viewer that plays all at once.
        """
        clips = []
        for clip in sorted(self._scene.clips, key=lambda clip: clip.playing):
            by_loop: defaultdict[float, list[Channel]] = defaultdict(list)
            for (node, target), track in dict(self._portable_tracks(clip)).items():
                by_loop[track.loop] += (Channel(copy, target, track) for copy in self._copies[node])
            if 0 in by_loop and len(by_loop) > 1:
                by_loop[max(by_loop)] += by_loop.pop(0)
            for loop, channels in by_loop.items():
                name = clip.name if len(by_loop) == 1 else f"{clip.name} ({loop:.4g} s)"
                clips.append(Clip(name=name, channels=channels, playing=clip.playing))
        return clips

    def _portable_tracks(self, clip: Clip) -> Iterator[tuple[tuple[int, _Target], Track]]:
        for channel in clip.channels:
            node = self._scene.nodes[channel.node]
            if channel.target == "matrix":
                parts, shear = tracks.split_matrices(channel.track)
                if shear > _SHEAR_WORTH_TELLING:
                    lost = f"{shear * 1000:.1f} mm in a metre"
                    message = f"{node.name} loses up to {lost} of shear in clip {clip.name}"
                    self._findings.append(MOVING_SHEAR(message))
            elif node.matrix is None and "matrix" not in self._poser.tracks[channel.node]:
                parts = {channel.target: channel.track}
            else:
                continue
            for target in _TARGETS:
                if target in parts:
                    track = tracks.portable(parts[target], rotation=target == "rotation")
                    yield (channel.node, target), track

    def _has_transform(self, node: int) -> bool:
        return bool(self._poser.moving[node] or (self._poser.start[node] != np.eye(4)).any())

    def _with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        found = {ROOT}
        for node in nodes:
            while node not in found:
                found.add(node)
                node = self._scene.nodes[node].parent
        return found

    def _skin(self, skin: Skin, under: int) -> Skin:
        joints: dict[int, None] = {}
        for joint in skin.joints.tolist():
            index = self._place(joint, under)
            if index in joints:  # glTF lets a node fill only one slot
                index = self._add(Node(name=self.nodes[index].name, parent=index))
            joints[index] = None
        inverse_binds = np.array(skin.inverse_binds)
        inverse_binds[:, 3] = (0, 0, 0, 1)
        return Skin(joints=np.array(list(joints)), inverse_binds=inverse_binds)

    def _place(self, index: int, under: int) -> int:
        """The copy of a node whose topmost ancestor hangs under the new node `under`."""
        missing = []
        while index != ROOT and (index, under) not in self._placed:
            missing.append(index)
            index = self._scene.nodes[index].parent
        parent = under if index == ROOT else self._placed[index, under]
        for index in reversed(missing):
            parent = self._placed[index, under] = self._copy(index, parent)
            self._copies[index].append(parent)
        return parent

    def _copy(self, index: int, parent: int) -> int:
        node = self._scene.nodes[index]
        if node.matrix is None:
            rotation = unit_quaternions(node.rotation)
            return self._add(replace(node, parent=parent, rotation=rotation))
        parts = decompose(node.matrix)
        sheared = tracks.shear_of(node.matrix, compose(*parts)) > _NO_SHEAR
        if sheared and index not in self._matrix_driven:
            # Any matrix is a turn, a stretch and another turn: two nodes hold it exactly.
            outer, inner = node.matrix.astype(np.float64), np.eye(4)
            left, stretch, inner[:3, :3] = np.linalg.svd(outer[:3, :3])
            outer[:3, :3] = left * stretch
            holder = Node(name=f"{node.name} shear", parent=parent)
            holder.translation, holder.rotation, holder.scale = decompose(outer)
            parent, parts = self._add(holder), decompose(inner)
        copy = Node(name=node.name, parent=parent)
        copy.translation, copy.rotation, copy.scale = parts
        return self._add(copy)

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1
