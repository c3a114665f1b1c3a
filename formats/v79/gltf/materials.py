"""glTF materials as the V79 shell draws them: unlit, with one texture."""

import math
import posixpath
from dataclasses import dataclass

import numpy as np

from hslview.formats.codecs.images import open_texture
from hslview.formats.errors import FormatError
from hslview.formats.findings import MISSING_ASSET, Code, Finding, Severity, skipping_damage
from hslview.formats.material import ALPHA_BLEND, Material, RenderState, Sampler, Wrap
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.texture import Texture
from hslview.formats.v79.gltf.document import GltfDocument, MissingFileError

EMISSIVE_IGNORED = Code(
    "emissive-ignored",
    Severity.INFO,
    "A material has a base and an emissive texture, and only the base is shown.",
)
OTHER_IMAGE = Code(
    "other-image",
    Severity.INFO,
    "An image is missing, and one of the same name but another type is used.",
)

_WRAPS = {33071: Wrap.CLAMP, 33648: Wrap.MIRROR}
_NEAREST = 9728
_IMAGE_SUFFIXES = (".ktx", ".png", ".jpg", ".jpeg", ".ktx2", ".webp", ".bmp")


@dataclass(frozen=True)
class GltfMaterial:
    """A material, with the UV set that it reads and whether it uses vertex colours."""

    material: Material
    uv_set: int = 0
    vertex_colours: bool = True


class MaterialReader:
    def __init__(self, document: GltfDocument, findings: list[Finding]) -> None:
        self._document = document
        self._findings = findings
        self._default = GltfMaterial(Material(name="default"))
        self._materials: dict[int, GltfMaterial] = {}
        self._images: dict[int | str, Texture | None] = {}

    def of(self, primitive: Fields) -> GltfMaterial:
        if "material" not in primitive:
            return self._default
        index = primitive.whole("material")
        if index not in self._materials:
            self._materials[index] = self._default
            with skipping_damage(self._findings, f"material {index}"):
                self._materials[index] = self._read(index)
        return self._materials[index]

    def _read(self, index: int) -> GltfMaterial:
        fields = self._document.root.item("materials", index)
        material = Material(name=fields.name(f"material {index}"))
        material.colour, slot = _base(fields)
        emissive = _emissive(fields, material.colour, slot)
        emissive_slot = fields.child("emissiveTexture")
        if emissive is not None:
            material.colour = np.append(emissive, material.colour[3])
            slot = emissive_slot
        elif slot.raw and emissive_slot.raw.get("index") not in (None, slot.raw.get("index")):
            message = f"material {material.name}: its emissive texture is not shown, only its base"
            self._findings.append(EMISSIVE_IGNORED(message))
        with skipping_damage(self._findings, f"the alpha mode of material {material.name}"):
            _set_alpha_mode(material, fields)
        uv_set = self._set_texture(material, slot) if slot.raw else 0
        return GltfMaterial(material, uv_set, vertex_colours=emissive is None)

    def _set_texture(self, material: Material, slot: Fields) -> int:
        """Give the material its texture, sampler and UV transform. Return the UV set to read."""
        root = self._document.root
        transform = slot.child("extensions").child("KHR_texture_transform")
        material.uv_transform = _uv_transform(transform)
        with skipping_damage(self._findings, f"the texture of material {material.name}"):
            texture = root.item("textures", slot.whole("index"))
            material.texture = self._image(_image_index(texture))
            if "sampler" in texture:
                material.sampler = _sampler(root.item("samplers", texture.whole("sampler")))
        return transform.whole("texCoord", slot.whole("texCoord", 0))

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


def _base(material: Fields) -> tuple[Floats, Fields]:
    """The base colour and its texture slot."""
    pbr = material.child("pbrMetallicRoughness")
    older = material.child("extensions").child("KHR_materials_pbrSpecularGlossiness")
    if older.raw and "baseColorTexture" not in pbr:
        return older.numbers("diffuseFactor", np.ones(4)), older.child("diffuseTexture")
    return pbr.numbers("baseColorFactor", np.ones(4)), pbr.child("baseColorTexture")


def _emissive(material: Fields, base_colour: Floats, base_slot: Fields) -> Floats | None:
    """The emissive colour, if it is shown in place of the base."""
    textured = bool(material.child("emissiveTexture").raw)
    factor = material.numbers("emissiveFactor", np.full(3, float(textured)))
    base_is_black = not base_colour[:3].any()
    base_is_unset = not base_slot.raw and (textured or (base_colour[:3] == 1).all())
    return factor if factor.any() and (base_is_black or base_is_unset) else None


def _set_alpha_mode(material: Material, fields: Fields) -> None:
    mode, cull = fields.keyword("alphaMode", "opaque"), not fields.flag("doubleSided")
    material.state = RenderState(cull=cull)
    material.colour = np.maximum(material.colour, 0)
    if mode == "blend":
        material.state = RenderState(blend=ALPHA_BLEND, cull=cull, depth_write=False)
    elif mode == "mask":
        material.alpha_cutoff = fields.number("alphaCutoff", 0.5)
    elif mode in ("opaque", ""):
        material.colour[3] = 1
    else:
        raise fields.error("alphaMode", "is not OPAQUE, MASK or BLEND")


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


def _uv_transform(fields: Fields) -> Floats:
    u, v = fields.numbers("offset", np.zeros(2))
    across, down = fields.numbers("scale", np.ones(2))
    angle = fields.number("rotation", 0)
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine * across, sine * down, u], [-sine * across, cosine * down, v]])
