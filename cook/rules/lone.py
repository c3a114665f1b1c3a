"""Rules of one V205 asset outside its home."""

from collections.abc import Callable, Iterable
from typing import Any

from hslview.cook.rules import animation, materials, meshes, templates
from hslview.cook.rules.home import Used
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets import hzan, material, mesh, shader, template, texture

LONE_ASSET = Code(
    "lone-asset", Severity.INFO, "The file is one V205 asset, so only its own rules are checked."
)

# By `Scene.format`: the asset's reader and its rules.
_KINDS: dict[str, tuple[Callable[[Buffer], Any], Callable[[Used[Any]], Iterable[Finding]]]] = {
    "v205-mesh": (mesh.read_mesh, meshes.check_mesh),
    "v205-texture": (texture.read_texture, materials.check_texture),
    "v205-material": (material.read_material, lambda _: ()),
    "v205-shader": (shader.read_shader, lambda _: ()),
    "v205-clip": (hzan.read_clip, animation.check_clip),
    "v205-template": (template.read_template, lambda used: templates.check_template(used, {})),
}


def check_lone_asset(format: str, data: Buffer, name: str) -> list[Finding]:
    findings = [LONE_ASSET("it is one asset, so the rules of a whole home are not checked")]
    if format in _KINDS:
        read, check = _KINDS[format]
        used = Used(read(data), name)
        findings += [*used.verify(), *check(used)]
    return findings
