"""What the scene model guarantees of every scene that loads."""

from dataclasses import fields, is_dataclass

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.scene import ROOT


def assert_kept(scene):
    _assert_finite(scene, "scene", set())
    nodes = range(ROOT, len(scene.nodes))
    assert all(ROOT <= node.parent < index for index, node in enumerate(scene.nodes))
    assert all(channel.node in nodes[1:] for clip in scene.clips for channel in clip.channels)
    for each in (*scene.instances, *scene.colliders):
        if each.mesh:
            _assert_whole(each.mesh)
    for instance in scene.instances:
        assert instance.name
        assert instance.node in nodes
        if skin := instance.skin:
            assert all(joint in nodes for joint in skin.joints.tolist())
            assert instance.mesh.joints.max() < len(skin.joints) == len(skin.inverse_binds)
        if instance.morph_weights:
            assert instance.morph_weights.values.shape[1] == len(instance.mesh.morphs)


def _assert_whole(mesh):
    assert len(mesh.triangles)
    assert 0 <= mesh.triangles.min() <= mesh.triangles.max() < len(mesh.positions)
    arrays = [mesh.uv, mesh.uv2, mesh.colours, mesh.joints, mesh.weights, *mesh.extra.values()]
    arrays += [] if mesh.morphs is None else list(mesh.morphs)
    assert all(each is None or len(each) == len(mesh.positions) for each in arrays)


def _assert_finite(value, path, seen):
    if isinstance(value, np.ndarray | float):
        assert np.isfinite(value).all(), f"{path} is not finite"
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _assert_finite(item, path, seen)
    elif is_dataclass(value) and id(value) not in seen:
        seen.add(id(value))
        # A material's constants are only shown, as they are stored.
        for name in (field.name for field in fields(value) if field.name != "constants"):
            _assert_finite(getattr(value, name), f"{path}.{name}", seen)
        if isinstance(value, Track):
            assert len(value.times) == len(value.values) > 0
            assert (np.diff(value.times) >= 0).all()
