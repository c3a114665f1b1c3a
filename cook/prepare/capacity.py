"""Refusing a home that no APK can hold, from what it must at least come to, before any work."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from hslview.cook.cache import content_key
from hslview.formats.errors import HslviewError
from hslview.formats.reading import limits
from hslview.formats.reading.archive import naming
from hslview.formats.scene import Mesh, Scene
from hslview.formats.texture import Texture
from hslview.formats.v205.scene_zip import MOST_ASSETS

T = TypeVar("T")

_TRIANGLE_BYTES, _LEAST_VERTEX_BYTES = 6, 20


def refuse_oversized(scene: Scene, texture_bytes: Mapping[Texture, int]) -> None:
    """Raise if the cook would pass a limit. `texture_bytes` is the least that each cooks to."""
    with naming(scene.name):
        limits.INSTANCES.check(len(scene.instances))

    def excess(meshes: Sequence[Mesh], textures: Sequence[Texture]) -> str | None:
        if len(meshes) + len(textures) > MOST_ASSETS:
            return (
                f"it has {len(meshes):,} different meshes and {len(textures):,} textures, and a "
                f"home holds at most {MOST_ASSETS:,} assets; join meshes that share a material"
            )
        of_textures = sum(map(texture_bytes.__getitem__, textures))
        of_meshes = sum(
            _TRIANGLE_BYTES * len(each.triangles) + _LEAST_VERTEX_BYTES * len(each.used)
            for each in meshes
        )
        if of_textures + of_meshes > limits.ENTRY_BYTES.most:
            remedy = "cook with --max-texture-size" if of_textures > of_meshes else "decimate it"
            return (
                f"it would cook to {of_textures / 1e6:,.0f} MB of textures and "
                f"{of_meshes / 1e6:,.0f} MB of meshes, and a home holds at most "
                f"{limits.ENTRY_BYTES.most / 1e6:,.0f} MB; {remedy}"
            )
        return None

    meshes, textures = list({each.mesh: None for each in scene.instances}), list(texture_bytes)
    # Equal ones are stored once, but finding them is only worth it for a home that seems too large.
    if excess(meshes, textures):
        meshes = _distinct(meshes, _geometry_key)
        textures = _distinct(textures, lambda each: content_key(*each.levels))
        if cause := excess(meshes, textures):
            raise HslviewError(f"{scene.name}: {cause}")


def _geometry_key(mesh: Mesh) -> str:
    return content_key(mesh.positions.tobytes(), mesh.triangles.tobytes())


def _distinct(items: Sequence[T], key: Callable[[T], Hashable]) -> list[T]:
    return list({key(each): each for each in items}.values())
