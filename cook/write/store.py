"""The assets of a cook, each stored once, under the source's name and a hash of its content."""

import hashlib
import re
import unicodedata
from collections import Counter

from anyascii import anyascii

from hslview.cook import haven
from hslview.cook.budget import StoredItem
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
_KINDS: dict[int, str] = {
    AssetType.TEXTURE: "textures",
    AssetType.SKELETON: "motion",
    AssetType.CLIP: "motion",
    AssetType.MESH: "meshes",
    AssetType.SOUND: "sound",
}
_FILE_NAME = re.compile(
    r"(?:^|[/\\])([^/\\]*)\.(?:png|jpe?g|webp|bmp|ktx2?|astc|opa|ogg|wav|mp3|flac)$", re.IGNORECASE
)
# Quest Home Editor tells a texture's use by these words in its path, so only a label may hold them.
_TELLING_WORDS = re.compile(r"(light(?=map)|vat(?=data))")


def slug(text: str) -> str:
    """Reduce text to at most 60 lower-case letters, digits and underscores."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:60].strip("_")


def home_name(title: str) -> str:
    """Reduce a home's title to the word that its package is named after.

    Where that drops as much as it keeps, as in Japanese, a hash keeps two homes apart.
    """
    word, composed = slug(title), unicodedata.normalize("NFC", title)
    dropped = sum(not each.isascii() for each in composed)
    if word and (not dropped or sum(map(str.isalpha, word)) > dropped):
        return word
    digest = hashlib.sha256(composed.encode(errors="surrogatepass")).hexdigest()
    return f"{word or 'home'}_{digest[:8]}"


def _path_words(name: str) -> str:
    """Turn a name from the source into part of a path: `art/Café.png` is `cafe`, and Дом `dom`."""
    file = _FILE_NAME.search(name)
    return _TELLING_WORDS.sub(r"\1_", slug(anyascii(file[1] if file else name)))


class Store:
    def __init__(self, home: str, *, as_footprint: bool = False) -> None:
        self.as_footprint = as_footprint  # all its assets then belong to Haven's package
        parent, package = (haven.PACKAGE_DIR, haven.PACKAGE_ID) if as_footprint else ("meta", None)
        self.scene_zip = SceneZip(f"{parent}/hslview_{home}", package)
        self._known: dict[tuple[AssetType, bytes], AssetRef] = {}
        self._names: dict[AssetRef, str] = {}

    def add(
        self, kind: AssetType, data: bytes, label: str = "", suffix: str = "", *, name: str = ""
    ) -> AssetRef:
        """Store an asset once, as LABEL_NAME_HASH and the suffix.

        `label` and `suffix` are for tools. `name` is the source's, for people: an asset that is
        shared keeps that of its first user.
        """
        if (kind, data) not in self._known:
            words = filter(None, (slug(label), _path_words(name), content_key(data)[:10]))
            path = _PATHS[kind].format("_".join(words) + suffix)
            self._known[kind, data] = self.scene_zip.add(kind, path, data)
            self._names[self._known[kind, data]] = name
        return self._known[kind, data]

    def size(self, ref: AssetRef) -> int:
        return self.scene_zip.entries[ref].stored_size

    def items(self) -> list[StoredItem]:
        """List what is stored. The pieces of one mesh, or of its motion, count as one item."""
        textures, sizes = [], Counter[tuple[str, str]]()
        for ref, entry in self.scene_zip.entries.items():
            folder = entry.path.rpartition("/")[0].rpartition("/")[2]
            kind = "motion" if "vatdata" in folder else _KINDS.get(entry.type, "other")
            name = self._names.get(ref) or folder
            if kind == "textures":
                textures.append(StoredItem(kind, name, entry.stored_size))
            else:
                sizes[kind, name] += entry.stored_size
        return textures + [StoredItem(*key, size) for key, size in sizes.items()]
