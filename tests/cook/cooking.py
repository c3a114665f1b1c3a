"""Cooking a scene in a test, and judging what is read back."""

import numpy as np

from benchmarks.accuracy import strays
from hslview.cook import CookOptions, cook
from hslview.formats.material import Material
from hslview.formats.scene import Place
from tests.viewer.scenes import scene_of, sheet, thing

HARMLESS = {"floor-added", "edge-of-world", "walls-left-out"}


def cooked(scene, **options):
    return cook(scene, options=CookOptions(**{"sign": False, **options}))


def codes(result):
    """The cook is unsigned, which is no fault of the scene's."""
    return {f.code for f in result.findings if "sign" not in f.code} - HARMLESS


def worst_share(scene, result):
    return max(each.shares.max() for each in strays(scene, result, samples=80))


def assert_faithful(scene, *methods, **options):
    """Within half of the tolerance as read back, with nothing to report."""
    result = cooked(scene, **options)
    assert codes(result) == set(), result.findings
    assert (share := worst_share(scene, result)) <= 0.5, share
    if methods:
        assert [mesh.method for mesh in result.meshes] == list(methods), result.meshes
    return result


def turn(degrees, axis=(0, 1, 0)):
    half = np.radians(degrees) / 2
    return (*np.sin(half) * np.array(axis) / np.linalg.norm(axis), np.cos(half))


def lump(size=1.0, count=12, **fields):
    """Loose triangles that fill a volume, so that no axis of a transform goes unseen."""
    mesh = sheet(columns=count // 2 - 1, **fields)
    mesh.positions = np.random.default_rng(0).uniform(-size, size, (count, 3)).astype("f4")
    return mesh


def ground(y=0.0, half=5.0, x=0.0, z=0.0, name="ground"):
    mesh = sheet(half=half)
    mesh.positions = (mesh.positions[:, [0, 2, 1]] * (1, 1, -1) + (x, y, z)).astype("f4")
    return thing(name, mesh, Material())


def home(*instances, **fields):
    return scene_of(ground(), *instances, spawn=Place(), **fields)
