"""A material's texture slots: the image, its sampler, and the UVs that it is read at."""

import posixpath
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.codecs.images import open_texture
from hslview.formats.errors import FormatError
from hslview.formats.findings import MISSING_ASSET, Code, Finding, Severity, skipping_damage
from hslview.formats.material import Sampler, Wrap
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.texture import Texture
from hslview.formats.v79.gltf.document import GltfDocument, MissingFileError
from hslview.formats.v79.gltf.pointers import Pointers

OTHER_IMAGE = Code(
    "other-image",
    Severity.INFO,
    "An image is missing, and one of the same name but another type is used.",
)

_WRAPS = {33071: Wrap.CLAMP, 33648: Wrap.MIRROR}
_NEAREST = 9728
_IMAGE_SUFFIXES = (".ktx", ".png", ".jpg", ".jpeg", ".ktx2", ".webp", ".bmp")
_TRANSFORM = {"offset": (0.0, 0.0), "rotation": (0.0,), "scale": (1.0, 1.0)}


@dataclass(frozen=True, eq=False, kw_only=True)
class MappedTexture:
    """A texture as a material uses it. Without one, it reads as white."""

    texture: Texture | None = None
    sampler: Sampler = field(default_factory=Sampler)
    uv_set: int = 0
    transform: Floats = field(default_factory=lambda: np.eye(2, 3))
    track: Track | None = None  # takes the place of `transform`

    def lines_up(self, other: "MappedTexture") -> bool:
        """Whether both are read at the same place everywhere, so that one image can hold both."""
        return not (self.texture and other.texture) or self._mapping() == other._mapping()

    def _mapping(self) -> Hashable:
        keys = (self.track.times, self.track.values) if self.track else (self.transform,)
        placing = [(each + 0.0).tobytes() for each in keys]
        return self.uv_set, self.sampler.wrap_u, self.sampler.wrap_v, *placing


class SlotReader:
    def __init__(self, document: GltfDocument, pointers: Pointers, findings: list[Finding]) -> None:
        self._document = document
        self._pointers = pointers
        self._findings = findings
        self._images: dict[int | str, Texture | None] = {}

    def read(self, slot: Fields, material: str) -> MappedTexture:
        if not slot.raw:
            return MappedTexture()
        root, texture, sampler = self._document.root, None, Sampler()
        with skipping_damage(self._findings, f"the texture of material {material}"):
            pair = root.item("textures", slot.whole("index"))
            texture = self._image(_image_index(pair))
            if "sampler" in pair:
                sampler = _sampler(root.item("samplers", pair.whole("sampler")))
        transform = slot.child("extensions").child("KHR_texture_transform")
        parts = {
            pointer_to(transform, key): (
                transform.numbers(key, np.array(default))
                if len(default) > 1
                else np.array([transform.number(key, *default)])
            )
            for key, default in _TRANSFORM.items()
        }
        return MappedTexture(
            texture=texture,
            sampler=sampler,
            uv_set=transform.whole("texCoord", slot.whole("texCoord", 0)),
            transform=_uv_matrices(*(each[None] for each in parts.values())).reshape(2, 3),
            track=self._pointers.joined(parts, _uv_matrices),
        )

    def _image(self, index: int) -> Texture | None:
        image = self._document.root.item("images", index)
        uri = image.text("uri")
        key = uri or image.whole("bufferView")
        if key not in self._images:
            self._images[key] = None
            in_file = uri and uri[:5].lower() != "data:"
            name = (in_file and self._file_name(uri)) or image.name(f"image {index}")
            with skipping_damage(self._findings, name):
                try:
                    self._images[key] = open_texture(self._bytes(image, name), name)
                except MissingFileError as error:
                    self._findings.append(
                        MISSING_ASSET(f"the image {error}; a plain colour is shown")
                    )
        return self._images[key]

    def _file_name(self, uri: str) -> str | None:
        """Find an image's file, under any suffix: KTX converters rename URIs but not all files."""
        files, entry = self._document.files, self._document.entry
        if name := files.find(uri, entry):
            return name
        for suffix in _IMAGE_SUFFIXES:
            if name := files.find(posixpath.splitext(uri)[0] + suffix, entry):
                self._findings.append(OTHER_IMAGE(f"{uri} is missing; {name} is used"))
                return name
        return None

    def _bytes(self, image: Fields, name: str) -> Buffer:
        if not image.text("uri"):
            return self._document.buffer_view(image.whole("bufferView"))[0]
        if name in self._document.files:
            return self._document.file(name)
        return self._document.fetch(image.text("uri"))


def pointer_to(fields: Fields, key: str) -> str:
    """Spell the place of a value as `KHR_animation_pointer` does."""
    return "/" + f"{fields.path}.{key}".replace("]", "").replace("[", "/").replace(".", "/")


def _image_index(texture: Fields) -> int:
    extensions = map(texture.child("extensions").child, ("EXT_texture_webp", "KHR_texture_basisu"))
    for holder in (texture, *extensions):
        if "source" in holder:
            return holder.whole("source")
    raise FormatError(f"{texture.path} names no image")


def _sampler(fields: Fields) -> Sampler:
    return Sampler(
        wrap_u=_WRAPS.get(fields.whole("wrapS", 0), Wrap.REPEAT),
        wrap_v=_WRAPS.get(fields.whole("wrapT", 0), Wrap.REPEAT),
        nearest=fields.number("magFilter", 0) == _NEAREST,
    )


def _uv_matrices(offsets: Floats, angles: Floats, scales: Floats) -> Floats:
    """Return 2×3 matrices, (n, 6), that scale, then turn, then shift."""
    (u, v), (across, down) = offsets.T, scales.T
    cosine, sine = np.cos(angles[:, 0]), np.sin(angles[:, 0])
    return np.stack([cosine * across, sine * down, u, -sine * across, cosine * down, v], axis=1)
