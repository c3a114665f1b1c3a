"""What the inspector says about a mesh on one side."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from hslview.formats.scene import Instance
from hslview.formats.texture import Texture
from hslview.viewer.window.state.shown import ShownScene

ORDER = (
    *("Name", "Parts", "Vertices", "Triangles", "Animation", "Loop", "Joints", "Morphs"),
    *("VAT", "Material", "Shader", "Alpha", "Faces", "Depth", "Colour", "Vertex colour"),
)

_MOTIONS = {"vat": "VAT", "none": "still", "node": "node tracks", "morph": "morph targets"}


def summary(shown: ShownScene) -> dict[str, str]:
    scene = shown.scene
    texels = sum(texture.width * texture.height * texture.faces for texture in shown.textures)
    return {
        "Format": scene.format,
        "Meshes": f"{len(scene.instances):,}",
        "Triangles": f"{shown.triangles:,}",
        "Textures": f"{len(shown.textures):,}",
        "Texels": f"{texels:,}",
        "Longest loop": f"{shown.loops[-1]:.4g} s" if shown.loops else "none",
        "Spawn": _numbers(scene.spawn.position.round(2).tolist()) if scene.spawn else "none",
        "Colliders": f"{len(scene.colliders):,}",
    }


def geometry(shown: ShownScene, indices: Sequence[int]) -> dict[str, str]:
    """Describe a mesh. If a cook split it, counts are of all parts and the rest is the first's."""
    parts = [shown.scene.instances[index] for index in indices]
    first, motion = parts[0], shown.poser.animation(parts[0])
    facts = {
        "Name": first.name,
        "Parts": str(len(parts)) if len(parts) > 1 else "",
        "Vertices": f"{sum(len(each.mesh.used) for each in parts):,}",
        "Triangles": f"{sum(len(each.mesh.triangles) for each in parts):,}",
        "Animation": _MOTIONS.get(motion, motion)
        + " + skin" * bool(first.skin and motion != "skin"),
        "Loop": ", ".join(f"{loop:.4g} s" for loop in shown.loops_of(indices)),
        "Joints": str(len(first.skin.joints)) if first.skin else "",
        "Morphs": "" if first.mesh.morphs is None else str(len(first.mesh.morphs)),
        "VAT": f"{first.vat.frames} at {first.vat.frames_per_second:.4g} Hz" if first.vat else "",
    }
    return {name: value for name, value in facts.items() if value}


def shading(instance: Instance) -> dict[str, str]:
    material = instance.material
    cutoff = "" if material.alpha_cutoff is None else f" at {material.alpha_cutoff:.3g}"
    shader = material.shader.name if material.shader else material.shader_name
    facts = {
        "Material": last_part(material.name).removesuffix(".material"),
        "Shader": last_part(shader).removesuffix(".surface") if shader else "built-in",
        "Alpha": material.alpha_mode + cutoff,
        "Faces": "front" if material.state.cull else "both",
        "Depth": "written" if material.state.depth_write else "not written",
        "Colour": _numbers(material.colour.tolist()),
        "Vertex colour": "" if instance.mesh.colours is None else "yes",
    }
    return {name: value for name, value in facts.items() if value}


def constants(instance: Instance) -> dict[str, str]:
    return {
        name.removeprefix("matParams."): _numbers(values)
        for name, values in instance.material.constants.items()
    }


def textures(instance: Instance) -> list[Texture]:
    material = instance.material
    own = material.shader.textures.values() if material.shader else ()
    lightmap = instance.lightmap.texture if instance.lightmap else None
    return list(dict.fromkeys(filter(None, (material.texture, lightmap, *own))))


def last_part(name: str) -> str:
    """Return an asset's file name, without a cook's hash, which would crowd the name out."""
    return re.sub(r"_[0-9a-f]{10}(?=\.)", "", PurePosixPath(name).name or name)


def _numbers(values: Sequence[float]) -> str:
    return ", ".join(f"{value:z.4g}" for value in values)
