"""What can be said of anything but a whole V205 home: one asset, or a home still to be ported."""

from collections.abc import Iterator

from hslview.cook import CookOptions, preview
from hslview.cook.check import animation, meshes, surfaces, templates
from hslview.cook.check.home import Used, verified
from hslview.cook.check.rule import Rule
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading.archive import Source
from hslview.formats.scene import Scene
from hslview.formats.support.arrays import Buffer
from hslview.formats.support.progress import Progress
from hslview.formats.v205.assets.hzan import read_clip
from hslview.formats.v205.assets.material import read_material
from hslview.formats.v205.assets.mesh import read_mesh
from hslview.formats.v205.assets.shader import read_shader
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.assets.texture import read_texture

NEEDS_PORTING = Rule(
    "needs-porting",
    "The file is not a V205 home; `hslview cook` makes one of it.",
    "with system 203 or later does not load it",
)
LONE_ASSET = Code(
    "lone-asset", Severity.INFO, "The file is one V205 asset, so only its own rules are checked."
)


def check_other(source: Source, scene: Scene, progress: Progress | None) -> list[Finding]:
    if source.data is not None and scene.format.startswith("v205"):
        findings = [LONE_ASSET("it is one asset, so the rules of a whole home are not checked")]
        findings += list(_check_asset(scene.format, source.data, source.name, findings))
        return findings
    porting = NEEDS_PORTING(
        f"it is {scene.format}, not V205, and needs porting with `hslview cook`"
    )
    if not (scene.needs_porting and scene.instances):
        return [porting, *scene.findings]
    # Only a cook can tell what it will drop or approximate. Its findings include the scene's.
    return [porting, *preview(scene, CookOptions(quality="fast"), progress).findings]


def _check_asset(kind: str, data: Buffer, name: str, findings: list[Finding]) -> Iterator[Finding]:
    match kind.removeprefix("v205-"):
        case "mesh" if mesh := verified(read_mesh, data, name, None, findings):
            yield from meshes.check_mesh(Used(mesh, name, None))
        case "texture" if texture := verified(read_texture, data, name, None, findings):
            yield from surfaces.check_texture(Used(texture, name, None))
        case "material":
            verified(read_material, data, name, None, findings)
        case "shader":
            verified(read_shader, data, name, None, findings)
        case "clip":
            yield from animation.check_clip(Used(read_clip(data), name, None))
        case "template":
            yield from templates.check_template(read_template(data), data, name)
