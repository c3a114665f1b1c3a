"""Checking a tree of nodes for depth and scale, and finding the instances that it mirrors."""

import math
from collections.abc import Sequence

import numpy as np

from hslview.formats.animation import Channel, Clip, Track
from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.limits import LARGEST
from hslview.formats.scene import ROOT, Instance, Node, Scene
from hslview.formats.support.arrays import Floats


def check_numbers(values: Floats, what: str) -> None:
    if values.size and not -LARGEST <= float(values.min()) <= float(values.max()) <= LARGEST:
        raise FormatError(f"{what} holds a number that is not finite, or is past {LARGEST:g}")


def check_hierarchy(nodes: Sequence[Node], clips: Sequence[Clip] = ()) -> None:
    """Refuse a tree that is too deep, or that any of the clips would scale too far."""
    stretches = [_stretch(node) for node in nodes]
    for channel in (each for clip in clips for each in clip.channels):
        if channel.target in ("scale", "matrix"):
            stretches[channel.node] = max(stretches[channel.node], _track_stretch(channel))
    # One more item each, which ROOT (−1) selects.
    depths, sizes = [0] * (len(nodes) + 1), [1.0] * (len(nodes) + 1)
    for index, node in enumerate(nodes):
        depths[index] = depths[node.parent] + 1
        sizes[index] = sizes[node.parent] * stretches[index]
        limits.NODE_DEPTH.check(depths[index])
        if sizes[index] > LARGEST:
            name = node.name or index
            raise FormatError(f"node {name} is scaled past {LARGEST:g}; export the home again")


def finish_hierarchy(scene: Scene) -> None:
    """Check the tree, and mark the instances that it mirrors."""
    check_hierarchy(scene.nodes, scene.clips)
    driven: dict[int, dict[str, Track]] = {}
    for clip in scene.clips:
        for channel in clip.channels:
            driven.setdefault(channel.node, {})[channel.target] = channel.track
    flipped = [False] * (len(scene.nodes) + 1)
    for index, node in enumerate(scene.nodes):
        flipped[index] = flipped[node.parent] != _flips(node, driven.get(index, {}))
    for instance in scene.instances:
        instance.mirrored = _is_mirrored(instance, flipped)


def _stretch(node: Node) -> float:
    return (
        max(map(abs, node.scale.tolist())) if node.matrix is None else _largest_stretch(node.matrix)
    )


def _track_stretch(channel: Channel) -> float:
    track = channel.track
    if channel.target == "matrix":
        return _largest_stretch(track.values)
    most = float(np.abs(track.values).max())
    if track.tangents is not None and len(track.times) > 1:
        # A cubic overshoots its keys by at most a quarter of its span times its steeper slope.
        most += float(np.diff(track.times).max()) * float(np.abs(track.tangents).max()) / 4
    return most


def _largest_stretch(matrices: Floats) -> float:
    """Bound how far the matrices stretch any direction (Gershgorin on MᵀM; exact without shear)."""
    linear = _linear(matrices)
    return float(np.abs(linear.swapaxes(1, 2) @ linear).sum(axis=2).max()) ** 0.5


def _linear(matrices: Floats) -> Floats:
    return np.asarray(matrices, np.float64).reshape(-1, 4, 4)[:, :3, :3]


def _flips(node: Node, tracks: dict[str, Track]) -> bool:
    """Whether a node mirrors, judged at its key of most volume, as flipbooks start at scale 0."""
    if "matrix" in tracks:
        volumes = np.linalg.det(_linear(tracks["matrix"].values))
    elif node.matrix is not None:
        volumes = np.linalg.det(_linear(node.matrix))
    elif "scale" in tracks:
        volumes = tracks["scale"].values.astype(np.float64).prod(axis=1)
    else:
        return math.prod(node.scale.tolist()) < 0
    return bool(-volumes.min() > volumes.max())


def _is_mirrored(instance: Instance, flipped: list[bool]) -> bool:
    mesh, skin = instance.mesh, instance.skin
    if skin is None or mesh.joints is None or mesh.weights is None:
        return flipped[instance.node]
    assert instance.node == ROOT
    vertex = mesh.triangles[0, 0]
    slot = mesh.joints[vertex, mesh.weights[vertex].argmax()]
    return flipped[skin.joints[slot]] != bool(np.linalg.det(skin.inverse_binds[slot, :3, :3]) < 0)
