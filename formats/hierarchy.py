"""What the V79 readers work out from a finished tree of nodes."""

import numpy as np

from hslview.formats import limits
from hslview.formats.animation import Track
from hslview.formats.arrays import Floats
from hslview.formats.errors import FormatError
from hslview.formats.limits import LARGEST
from hslview.formats.scene import ROOT, Instance, Node, Scene


def check_numbers(values: Floats, what: str) -> None:
    if values.size and not -LARGEST <= float(values.min()) <= float(values.max()) <= LARGEST:
        raise FormatError(f"{what} holds a number that is not finite, or is past {LARGEST:g}")


def finish_hierarchy(scene: Scene) -> None:
    """Check depth and size down the tree, and mark the instances that it mirrors."""
    driven: dict[int, dict[str, Track]] = {}
    for clip in scene.clips:
        for channel in clip.channels:
            driven.setdefault(channel.node, {})[channel.target] = channel.track
    # One more item each, which ROOT (−1) selects.
    count = len(scene.nodes) + 1
    depths, sizes, flipped = [0] * count, [1.0] * count, [False] * count
    for index, node in enumerate(scene.nodes):
        size, flips = _stretch(node, driven.get(index, {}))
        depths[index] = depths[node.parent] + 1
        sizes[index] = sizes[node.parent] * size
        flipped[index] = flipped[node.parent] != flips
        limits.NODE_DEPTH.check(depths[index])
        if sizes[index] > LARGEST:
            raise FormatError(f"node {node.name} is scaled past {LARGEST:g}; export the home again")
    for instance in scene.instances:
        instance.mirrored = _is_mirrored(instance, flipped)


def _stretch(node: Node, tracks: dict[str, Track]) -> tuple[float, bool]:
    """The most that a node scales by, and whether it mirrors.

    Flipbooks start at scale zero, so the mirroring is that of the key with the most volume.
    """
    if "matrix" in tracks or node.matrix is not None:
        keys = tracks["matrix"].values if "matrix" in tracks else node.matrix
        linear = np.asarray(keys, np.float64).reshape(-1, 4, 4)[:, :3, :3]
        scales, volumes = np.linalg.norm(linear, axis=1), np.linalg.det(linear)
    elif "scale" in tracks:
        scales = tracks["scale"].values.astype(np.float64)
        volumes = scales.prod(axis=1)
    else:
        x, y, z = node.scale.tolist()
        return max(abs(x), abs(y), abs(z)), x * y * z < 0
    return float(np.abs(scales).max()), bool(-volumes.min() > volumes.max())


def _is_mirrored(instance: Instance, flipped: list[bool]) -> bool:
    mesh, skin = instance.mesh, instance.skin
    if skin is None or mesh.joints is None or mesh.weights is None:
        return flipped[instance.node]
    assert instance.node == ROOT
    vertex = mesh.triangles[0, 0]
    slot = mesh.joints[vertex, mesh.weights[vertex].argmax()]
    return flipped[skin.joints[slot]] != bool(np.linalg.det(skin.inverse_binds[slot, :3, :3]) < 0)
