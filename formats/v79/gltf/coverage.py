"""What becomes of each part of glTF: it is honoured, it changes no picture, or it is reported."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.messages import listing

LIGHTING_IGNORED = Code(
    "lighting-ignored",
    Severity.WARNING,
    "Lamps, normal maps, metal and the like need lighting, which a home lacks; bake them.",
)
PROPERTY_IGNORED = Code(
    "property-ignored",
    Severity.WARNING,
    "A glTF file has a feature or an unknown extension that is neither shown nor cooked.",
)


class Fate(Enum):
    HONOURED = auto()
    UNSEEN = auto()  # it changes no picture
    NEEDS_LIGHT = auto()  # reported as `lighting-ignored`
    IGNORED = auto()  # reported as `property-ignored`


_LIGHT = Fate.NEEDS_LIGHT
# The fate of each extension and, if it is reported, the words for it.
EXTENSIONS: dict[str, tuple[Fate, str]] = {
    **dict.fromkeys(
        (
            "EXT_mesh_gpu_instancing",
            "EXT_meshopt_compression",
            "EXT_texture_webp",
            "KHR_animation_pointer",
            "KHR_draco_mesh_compression",
            "KHR_materials_emissive_strength",
            "KHR_materials_pbrSpecularGlossiness",
            "KHR_materials_transmission",
            "KHR_materials_unlit",
            "KHR_mesh_quantization",
            "KHR_meshopt_compression",
            "KHR_node_visibility",
            "KHR_texture_basisu",
            "KHR_texture_transform",
            "MOZ_lightmap",
        ),
        (Fate.HONOURED, ""),
    ),
    **dict.fromkeys(
        ("EXT_mesh_manifold", "KHR_xmp", "KHR_xmp_json_ld", "oculus_tags", "oculus_write_alpha"),
        (Fate.UNSEEN, ""),
    ),
    "EXT_lights_ies": (_LIGHT, "lamps"),
    "EXT_lights_image_based": (_LIGHT, "an environment light"),
    "KHR_lights_punctual": (_LIGHT, "lamps"),
    "KHR_materials_anisotropy": (_LIGHT, "anisotropy"),
    "KHR_materials_clearcoat": (_LIGHT, "clear coat"),
    "KHR_materials_diffuse_transmission": (_LIGHT, "translucency"),
    "KHR_materials_dispersion": (_LIGHT, "dispersion"),
    "KHR_materials_ior": (_LIGHT, "refraction"),
    "KHR_materials_iridescence": (_LIGHT, "iridescence"),
    "KHR_materials_sheen": (_LIGHT, "sheen"),
    "KHR_materials_specular": (_LIGHT, "highlights"),
    "KHR_materials_volume": (_LIGHT, "the tint of thick glass"),
    "KHR_materials_variants": (Fate.IGNORED, "material variants other than the default"),
}
# Families whose unknown members only add to a picture, so a file that requires one still opens.
_OPTIONAL = ("KHR_materials_", "KHR_lights_", "oculus_")
# Where a material may state something that needs light.
_LIT_PROPERTIES = {
    "normalTexture": "normal maps",
    "pbrMetallicRoughness/metallicRoughnessTexture": "metal and roughness maps",
    "pbrMetallicRoughness/metallicFactor": "metal",
    "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture": "gloss maps",
}
_EXTENSIBLE = ("asset", "scenes", "nodes", "meshes", "materials", "textures", "images", "cameras")


def can_open_with(extension: str) -> bool:
    """Whether a file that requires this extension can be shown at all."""
    return extension in EXTENSIONS or extension.startswith(_OPTIONAL)


def ignored(root: Fields, drawn_materials: Iterable[int]) -> Iterator[Finding]:
    """Yield at most two findings, which name all that the file has and the scene lacks."""
    raw, materials = root.raw, _objects(root.raw, "materials")
    drawn = [materials[index] for index in drawn_materials if index < len(materials)]
    lit = [each for each in drawn if _at(each, "extensions/KHR_materials_unlit") is None]
    lost: dict[Fate, list[str]] = {fate: [] for fate in Fate}
    lost[_LIGHT] += (
        words for path, words in _LIT_PROPERTIES.items() if any(_at(each, path) for each in lit)
    )
    lost[Fate.IGNORED] += _core_losses(raw, lit)
    for name in _extensions(raw):
        fate, words = EXTENSIONS.get(name, (Fate.IGNORED, f"the unknown extension {name[:60]}"))
        lost[fate].append(words)
    if things := list(dict.fromkeys(lost[_LIGHT])):
        yield LIGHTING_IGNORED(
            f"a home is unlit, so these are not shown: {listing(things, 20)}; bake the light into "
            "the base colour, or into a texture in the occlusion slot"
        )
    if things := list(dict.fromkeys(lost[Fate.IGNORED])):
        yield PROPERTY_IGNORED(
            f"these are neither shown nor cooked: {listing(things, 20)}; export the home without "
            "them, and see that nothing is missing"
        )


def _core_losses(root: dict[str, Any], materials: list[dict[str, Any]]) -> Iterator[str]:
    scenes = _objects(root, "scenes")
    shown = _at(scenes[index], "nodes") if (index := _default_scene(root, scenes)) >= 0 else None
    if any(each.get("nodes") and each["nodes"] != shown for each in scenes):
        yield "scenes other than the default"
    primitives = (p for mesh in _objects(root, "meshes") for p in _objects(mesh, "primitives"))
    morphed = {key[:5] for each in primitives for keys in _objects(each, "targets") for key in keys}
    if "COLOR" in morphed:
        yield "shape keys of vertex colours"
    if "TEXCO" in morphed:
        yield "shape keys of UVs"
    if any("orthographic" in each for each in _objects(root, "cameras")):
        yield "orthographic cameras, which see in perspective"
    if any(
        _at(each, "extensions/MOZ_lightmap") and "occlusionTexture" in each for each in materials
    ):
        yield "occlusion beside a lightmap"


def _default_scene(root: dict[str, Any], scenes: list[dict[str, Any]]) -> int:
    index = root.get("scene") or 0
    return int(index) if index in range(len(scenes)) else -1


def _extensions(root: dict[str, Any]) -> dict[str, None]:
    """List the extensions that the file declares, and those that it uses without saying so."""
    declared = root.get("extensionsUsed")
    names = dict.fromkeys(map(str, declared if isinstance(declared, list) else ()))
    waiting: list[Any] = [{key: root.get(key) for key in (*_EXTENSIBLE, "extensions")}]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value if value and isinstance(value[0], dict) else ()
        elif isinstance(value, dict):
            if isinstance(value.get("extensions"), dict):
                names |= dict.fromkeys(value["extensions"])
            waiting += (each for key, each in value.items() if key != "extras")
    return names


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Read a list of objects leniently: damage is reported by whoever needs the list."""
    items = holder.get(key)
    return [e if isinstance(e, dict) else {} for e in items] if isinstance(items, list) else []


def _at(value: Any, path: str) -> Any:
    for key in path.split("/"):
        value = value.get(key) if isinstance(value, dict) else None
    return value
