"""One asset outside its home: its details for `info`, and something to draw where there is."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from hslview.formats.codecs import acl
from hslview.formats.findings import MISSING_ASSET, Finding
from hslview.formats.material import Material
from hslview.formats.pictures import texture_scene
from hslview.formats.scene import ROOT, Attachment, Collider, Instance, Node, Overlay, Scene
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets import collider, hzan, manifest
from hslview.formats.v205.assets.material import read_material
from hslview.formats.v205.assets.mesh import Part, read_mesh
from hslview.formats.v205.assets.shader import Pass, ShaderAsset, read_shader
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.assets.texture import read_texture
from hslview.formats.v205.expansion import Expanded, Expander, Placed
from hslview.formats.v205.package import Package
from hslview.formats.v205.reader import textures
from hslview.formats.v205.reader.constants import Constants
from hslview.formats.v205.reader.geometry import drawable_parts
from hslview.formats.v205.reader.home import indented_json, scene_of, shader_text
from hslview.formats.v205.reader.instances import EntityInstancer
from hslview.formats.v205.reader.materials import texture_name
from hslview.formats.v205.reader.passes import SHADER_NOT_RUN, prepare_pass
from hslview.formats.v205.reader.rigs import to_skeleton

Details: TypeAlias = dict[str, Any]
LoneReader: TypeAlias = Callable[[Buffer, str, Package], Scene]


def reader_for(data: Buffer) -> LoneReader | None:
    head = bytes(data[:512])
    if acl.recognise(head):
        return _tracks
    if head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{" and b'"entities"' in head:
        return _template
    return _BY_MAGIC.get(head[:4]) or _BY_IDENTIFIER.get(head[4:8])


def _mesh(data: Buffer, name: str, package: Package) -> Scene:
    asset = read_mesh(data)
    scene = Scene(format="v205-mesh", nodes=[Node(name=name)])
    if parts := drawable_parts(asset, name):
        instancer = EntityInstancer(package, scene, Expanded())
        instancer.add_parts(Placed(name, ROOT, ()), 0, parts, None)
        instancer.finish()
    for material in (each.material for each in scene.instances if not each.material.shader):
        # Culling is up to the shader. Without it, a flat mesh must not vanish from one side.
        material.state = replace(material.state, cull=False)
    scene.findings = _lone_findings(package)
    scene.details["mesh"] = {
        "version": asset.version,
        "bounds": _numbers(asset.bounds or ()),
        "radius": _numbers([asset.radius])[0],
        "palettes": [len(palette.joints) for palette in asset.palettes],
        "lods": [{"parts": [_part_details(part) for part in lod.parts]} for lod in asset.lods],
    }
    return scene


def _lone_findings(package: Package) -> list[Finding]:
    """List the findings, without those of missing assets unless companions were given."""
    return [f for f in package.findings if package.contents or f.code != MISSING_ASSET.name]


def _part_details(part: Part) -> Details:
    return {
        "vertices": part.vertex_count,
        "triangles": len(part.indices) // (3 * part.index_size),
        "index_bits": 8 * part.index_size,
        "layout_ids": [f"{stream.layout_id:#018x}" for stream in part.streams],
        "attributes": [each.name for stream in part.streams for each in stream.attributes],
    }


def _numbers(values: Iterable[float]) -> list[float | None]:
    """Replace each number that is not finite, which JSON cannot hold, with None."""
    return [value if math.isfinite(value) else None for value in values]


def _texture(data: Buffer, name: str, _: Package) -> Scene:
    stored = read_texture(data)
    findings: list[Finding] = []
    scene = texture_scene(textures.to_model(stored, name, name, findings), "v205-texture")
    scene.details["texture"] |= {"version": stored.version, "format_code": stored.format}
    scene.findings = findings
    return scene


def _material(data: Buffer, name: str, _: Package) -> Scene:
    stored = read_material(data)
    constants = Constants(None, stored.constant_bytes()).named
    details = {
        "version": stored.version,
        "generation": "new" if stored.new_shader else "old",
        "blended": stored.blended,
        "shader": str(stored.shader),
        "constants": {key: _numbers(values) for key, values in constants.items()},
        "textures": {texture_name(each.name_hash): str(each.texture) for each in stored.textures},
    }
    return Scene(format="v205-material", details={"material": details})


def _shader(data: Buffer, name: str, _: Package) -> Scene:
    stored = read_shader(data)
    details = {
        "version": stored.version,
        "blocks": {block.name: [each.name for each in block.members] for block in stored.blocks},
        "textures": [slot.name for slot in stored.textures],
        "passes": {each.name: _pass_details(stored, each) for each in stored.passes},
    }
    scene = Scene(format="v205-shader", details={"shader": details})
    if refusal := prepare_pass(stored, name, posed=True).refusal:
        scene.findings.append(SHADER_NOT_RUN(f"{name} cannot be run: {refusal}"))
    read = partial(shader_text, data)
    scene.attachments.append(Attachment(name=name, kind="shader", suffix=".glsl", read=read))
    return scene


def _pass_details(shader: ShaderAsset, stored: Pass) -> Details:
    state, layout = shader.render_state(stored), shader.layout_of(stored)
    return {
        "alpha": Material(state=state).alpha_mode,
        "cull": state.cull,
        "depth_write": state.depth_write,
        "inputs": [each.name for each in layout.attributes] if layout else [],
    }


def _skeleton(data: Buffer, name: str, _: Package) -> Scene:
    skeleton = to_skeleton(hzan.read_skeleton(data))
    stored, places = skeleton.stored, skeleton.worlds[:, :3, 3]
    bones = np.stack([places[stored.parents], places], axis=1)[stored.parents != ROOT]
    details = {"name": stored.name, "joints": stored.names, "parents": stored.parents.tolist()}
    return Scene(
        format="v205-skeleton",
        nodes=skeleton.nodes,
        overlays=[Overlay(name=name, kind="skeleton", lines=bones)],
        details={"skeleton": details},
    )


def _clip(data: Buffer, name: str, package: Package) -> Scene:
    stored = hzan.read_clip(data)
    scene = _tracks(stored.tracks, name, package)
    scene.details["clip"] |= {"name": stored.name, "version": stored.version}
    return scene


def _tracks(data: Buffer, name: str, _: Package) -> Scene:
    header, joints = acl.read_header(data), acl.decode(data)
    details = {
        "tracks": header.track_count,
        "moving_tracks": sum(any(track.moves for track in joint) for joint in joints),
        "samples": header.sample_count,
        "rate": header.rate,
        "duration": header.duration,
        "wraps": header.wraps,
        "segments": header.segment_count,
        "acl_format": header.version,
    }
    return Scene(format="v205-clip", details={"clip": details})


def _template(data: Buffer, name: str, package: Package) -> Scene:
    stored = read_template(data)
    expanded = Expander(package).lone(stored)
    scene = scene_of(package, expanded, "v205-template")
    scene.findings = _lone_findings(package)
    kinds = Counter(each.kind for entity in expanded.entities for each in entity.components)
    scene.details["template"] = {
        "version": stored.version,
        "instances": sum(bool(entity.template) for entity in stored.entities),
        "visible_meshes": sum(entity.shows_mesh for entity in expanded.entities),
        "components": dict(sorted(kinds.items())),
    }
    read = partial(indented_json, data)
    scene.attachments.append(Attachment(name=name, kind="template", suffix=".json", read=read))
    return scene


def _collider(data: Buffer, name: str, _: Package) -> Scene:
    mesh = collider.read_collider(data, name)
    extents = np.abs(mesh.positions).max(axis=0)
    drawn = Instance(name=name, mesh=mesh, material=Material())
    solid = Collider(name=name, shape="mesh", matrix=np.eye(4), half_extents=extents, mesh=mesh)
    return Scene(format="v205-collider", instances=[drawn], colliders=[solid])


def _manifest(data: Buffer, name: str, _: Package) -> Scene:
    entries = manifest.read_manifest(data).entries
    return Scene(
        format="v205-manifest",
        details={"assets": dict(Counter(entry.type_name for entry in entries))},
        structure=[entry.listing for entry in entries],
    )


_BY_IDENTIFIER: dict[bytes, LoneReader] = {
    b"MESH": _mesh,
    b"TXTR": _texture,
    b"MATL": _material,
    b"SHAD": _shader,
}
_BY_MAGIC: dict[bytes, LoneReader] = {
    hzan.SKELETON_MAGIC: _skeleton,
    hzan.CLIP_MAGIC: _clip,
    collider.MAGIC: _collider,
    manifest.MAGIC: _manifest,
}
