"""The assets of a cook, each stored once, under a name that follows from its content."""

import re

from hslview.cook.cache import content_key
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import SceneZip

_PATHS = {
    AssetType.TEMPLATE: "templates/{}.hstf",
    AssetType.TEXTURE: "textures/{}.png",
    AssetType.SHADER: "shaders/{}.surface",
    AssetType.MATERIAL: "materials/{}.material",
    AssetType.MESH: "meshes/{}.rendmesh",
    AssetType.SKELETON: "skeletons/{}.skel",
    AssetType.CLIP: "clips/{}.anim",
    AssetType.SOUND: "sounds/{}.snd",
}


def slug(text: str) -> str:
    """Reduce text to at most 60 lower-case letters, digits and underscores."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:60].strip("_")


class Store:
    def __init__(self, home: str) -> None:
        self.scene_zip = SceneZip(f"meta/hslview_{home}")
        self._known: dict[tuple[AssetType, bytes], AssetRef] = {}

    def add(self, kind: AssetType, data: bytes, label: str = "", suffix: str = "") -> AssetRef:
        """Store an asset once. `label` and `suffix` go into its path, for people and tools."""
        if (kind, data) not in self._known:
            name = slug(label) + "_" * bool(label) + content_key(data)[:16] + suffix
            self._known[kind, data] = self.scene_zip.add(kind, _PATHS[kind].format(name), data)
        return self._known[kind, data]

    def size(self, ref: AssetRef) -> int:
        return self.scene_zip.entries[ref].stored_size
