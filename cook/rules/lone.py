"""Rules of one V205 asset outside its home."""

from collections.abc import Iterator

from hslview.cook.rules import animation, materials, meshes, templates
from hslview.cook.rules.home import Used, verified
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.hzan import read_clip
from hslview.formats.v205.assets.material import read_material
from hslview.formats.v205.assets.mesh import read_mesh
from hslview.formats.v205.assets.shader import read_shader
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.assets.texture import read_texture

LONE_ASSET = Code(
    "lone-asset", Severity.INFO, "The file is one V205 asset, so only its own rules are checked."
)


def check_lone_asset(kind: str, data: Buffer, name: str) -> list[Finding]:
    findings = [LONE_ASSET("it is one asset, so the rules of a whole home are not checked")]
    findings += list(_check_asset(kind, data, name, findings))
    return findings


def _check_asset(kind: str, data: Buffer, name: str, findings: list[Finding]) -> Iterator[Finding]:
    match kind.removeprefix("v205-"):
        case "mesh" if mesh := verified(read_mesh, data, name, None, findings):
            yield from meshes.check_mesh(Used(mesh, name, None))
        case "texture" if texture := verified(read_texture, data, name, None, findings):
            yield from materials.check_texture(Used(texture, name, None))
        case "material":
            verified(read_material, data, name, None, findings)
        case "shader":
            verified(read_shader, data, name, None, findings)
        case "clip":
            yield from animation.check_clip(Used(read_clip(data), name, None))
        case "template":
            yield from templates.check_template(read_template(data), data, name)
