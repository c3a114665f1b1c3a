"""Material_Z as unlit shading: the diffuse colour times the diffuse map."""

from functools import cached_property

import numpy as np

from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.names import name_hash
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, NOT_SHOWN, Library, sane
from hslview.formats.asobo.models import bitmaps
from hslview.formats.codecs import images
from hslview.formats.material import (
    ADDITIVE_BLEND,
    ALPHA_BLEND,
    Blend,
    Material,
    RenderState,
    Sampler,
    Wrap,
)
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

# Render flags.
_CODE = 0x1F
_NOT_DRAWN = 0x80
_CLAMP_U, _CLAMP_V = 0x100, 0x200
_ADDITIVE, _SUBTRACTIVE, _ADDITIVE_BY_DESTINATION = 0x1000, 0x2000, 0x4000
_TWO_SIDED = 0x8000
_TEST_ABOVE_ZERO, _TEST_AT_HALF = 0x80000, 0x100000

# Codes of vehicle materials.
_PAINTED = (17, 19)  # alpha is 0 where the paint shows
_DAMAGE_ON_THE_RIGHT = (17, 20)
_PAINT = np.array([196, 48, 32])  # sRGB; the game keeps its paints outside the BigFile

_DARKEN_BLEND = Blend(0, 3, 0, 1)  # destination × (1 − source): the nearest to subtracting
_LIVERY_PARTS = (*(f"LOD{level}" for level in range(1, 6)), "BODY")


class MaterialIndex:
    """Looks up what no id leads to: a material's animation, and materials by link name."""

    def __init__(self, library: Library) -> None:
        self._library = library

    @cached_property
    def by_link_name(self) -> dict[int, StoredObject]:
        return {each.link_name: each for each in reversed(self._library.of_class("Material_Z"))}

    @cached_property
    def animations(self) -> dict[int, StoredObject]:
        """Each MaterialAnim_Z, by the id of its material."""
        found = reversed(self._library.of_class("MaterialAnim_Z"))
        return {f["material"]: each for each in found if (f := self._library.fields(each))}

    def livery(self, placeholder: StoredObject, vehicle: int) -> StoredObject | None:
        """Return the first livery's material for a placeholder named LIVERY_XX_<part>."""
        wanted = self._livery_names.get(placeholder.link_name)
        if wanted is None:
            return None
        animation = self._liveries.get((vehicle, wanted)) or self._liveries.get((0, wanted))
        fields = self._library.fields(animation)
        return self._library.find(fields["material"], "Material_Z") if fields else None

    @cached_property
    def _livery_names(self) -> dict[int, int]:
        prefix, parts = "LIVERY_XX_", set(_LIVERY_PARTS)
        parts |= {n[len(prefix) :] for n in self._library.names.values() if n.startswith(prefix)}
        return {name_hash(prefix + part): name_hash(f"LIVERY_01_{part}") for part in parts}

    @cached_property
    def _liveries(self) -> dict[tuple[int, int], StoredObject]:
        """Animations by their group's name, or 0 for any group, and their own link name."""
        library = self._library
        found = {(0, each.link_name): each for each in reversed(library.of_class("MaterialAnim_Z"))}
        for holder in filter(None, map(library.fields, library.of_class("MaterialObj_Z"))):
            for group in holder["groups"]:
                for animation in filter(None, map(library.find, group["animations"].tolist())):
                    if animation.kind == "MaterialAnim_Z":
                        found[group["name"], animation.link_name] = animation
        return found


def texture_of(library: Library, bitmap: StoredObject) -> Texture:
    return bitmaps.read_texture(bitmap, library.label(bitmap))


def is_drawn(fields: Fields) -> bool:
    return not fields["render_flags"] & _NOT_DRAWN


def read_material(library: Library, stored: StoredObject, livery: StoredObject | None) -> Material:
    fields, name = stored.fields(), library.label(stored)
    flags = fields["render_flags"]
    slots = (library.fields(livery) or fields)["bitmaps"].tolist()
    if any(slots[1:]):
        library.note(NOT_SHOWN, "of a material's bitmaps only the diffuse map is drawn", name)
    bitmap = library.find(slots[0], "Bitmap_Z")
    texture = library.make(_painted if flags & _CODE in _PAINTED else texture_of, bitmap)
    placement = (sane(fields[key], "UV transform") for key in ("uv_offset", "uv_scale", "uv_angle"))
    material = Material(
        name=name,
        colour=np.maximum(sane([*fields["diffuse"], fields["opacity"]], "colour"), 0),
        texture=texture,
        sampler=Sampler(wrap_u=_wrap(flags & _CLAMP_U), wrap_v=_wrap(flags & _CLAMP_V)),
        uv_transform=uv_matrices(flags, *placement),
        state=RenderState(cull=not flags & _TWO_SIDED),
    )
    if flags & _CODE not in _PAINTED:
        alpha = bitmap.header()["alpha"] if bitmap and texture else bitmaps.OPAQUE
        _set_transparency(library, material, flags, alpha)
    return material


def _wrap(clamps: int) -> Wrap:
    return Wrap.CLAMP if clamps else Wrap.REPEAT


def _set_transparency(library: Library, material: Material, flags: int, alpha: int) -> None:
    if flags & _SUBTRACTIVE:
        library.note(APPROXIMATED, "subtractive blending is drawn as darkening", material.name)
        material.state = blended(_DARKEN_BLEND)
    elif flags & _ADDITIVE or material.colour[3] < 1:
        adds = flags & (_ADDITIVE | _ADDITIVE_BY_DESTINATION)
        material.state = blended(ADDITIVE_BLEND if adds else ALPHA_BLEND)
    elif flags & (_TEST_ABOVE_ZERO | _TEST_AT_HALF):
        material.alpha_cutoff = (128 if flags & _TEST_AT_HALF else 1) / 255
    elif alpha == bitmaps.CUT_OUT:
        material.alpha_cutoff = 128 / 255
    elif alpha == bitmaps.BLENDED:
        material.state = blended(ALPHA_BLEND)


def blended(blend: Blend) -> RenderState:
    return RenderState(blend=blend, cull=False, depth_write=False)


def uv_matrices(flags: int, offset: Floats, scale: Floats, angle: Floats) -> Floats:
    """Return (…, 2, 3) matrices that turn and scale about the texture's middle, then move."""
    cosine, sine = np.cos(angle), np.sin(angle)
    turn = np.stack([cosine, sine, -sine, cosine], axis=-1).reshape(*np.shape(angle), 2, 2)
    linear = scale[..., None] * turn
    matrices = np.concatenate([linear, (0.5 + offset - linear.sum(axis=-1) / 2)[..., None]], -1)
    if flags & _CODE in _DAMAGE_ON_THE_RIGHT:
        matrices[..., 0, :] /= 2
    return matrices


def _painted(library: Library, bitmap: StoredObject) -> Texture:
    mask = texture_of(library, bitmap)
    library.spend(limits.ARCHIVE_BYTES, 4 * mask.width * mask.height)
    library.note(APPROXIMATED, "vehicle paint is not in the file, so it is red", mask.name)
    texels = images.decode(mask).astype(np.uint16)
    mixed = texels[..., :3] * texels[..., 3:] + _PAINT.astype(np.uint16) * (255 - texels[..., 3:])
    return images.from_pixels(mask.name, ((mixed + 127) // 255).astype(np.uint8))
