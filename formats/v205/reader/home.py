"""A whole home, or any list of expanded entities, as a Scene."""

import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hslview.formats.findings import skipping_damage
from hslview.formats.geometry.hierarchy import check_hierarchy
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import Attachment, Instance, Node, Scene
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.v205.assets.shader import FORWARD, FORWARD_SKINNED, read_shader
from hslview.formats.v205.assets.template import read_json, read_vector
from hslview.formats.v205.expansion import Expanded, Expander, Placed
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader.instances import EntityInstancer
from hslview.formats.v205.reader.passes import translate_pass
from hslview.formats.v205.reader.world import WorldReader
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.stored import StoredHome, made_of, state_of


def read_home(package: Package) -> Scene:
    scene = scene_of(package, Expander(package).home(), "v205")
    assets = [asset for content in package.contents for asset in content.assets]
    scene.details["assets"] = dict(Counter(asset.entry.type_name for asset in assets))
    shaders = (each.material.shader_name for each in scene.instances)
    scene.details["shaders"] = sorted(set(filter(None, shaders)))
    scene.structure = [asset.entry.listing for asset in assets]
    for kind, suffix, convert in (
        (AssetType.TEMPLATE, ".json", indented_json),
        (AssetType.SHADER, ".glsl", shader_text),
    ):
        scene.attachments += [
            Attachment(
                name=asset.source_path,
                kind=kind.name.lower(),
                suffix=suffix,
                read=partial(_converted, asset, convert),
                aliases=(asset.name, asset.name.partition(".")[0], asset.path),
            )
            for asset in package.of_type(kind)
        ]
    return scene


def scene_of(package: Package, expanded: Expanded, format: str) -> Scene:
    """Build the scene of expanded entities. Node i is entity i."""
    entities, findings = expanded.entities, package.findings
    limits.NODES.check(len(entities))
    scene = Scene(format=format, findings=findings, details={"entities": len(entities)})
    for entity in entities:
        scene.nodes.append(Node(name=entity.name, parent=entity.parent))
        if transform := entity.get("Transform"):
            with skipping_damage(findings, _label(entity), is_path=False):
                _set_transform(scene.nodes[-1], transform)
    check_hierarchy(scene.nodes)
    worlds = Poser(scene).start

    instances, world = EntityInstancer(package, scene, expanded), WorldReader(package, scene)
    animators: dict[int, Fields | None] = {}  # of each entity, or its nearest ancestor's
    for index, entity in enumerate(entities):
        animators[index] = entity.get("Animator") or animators.get(entity.parent)
        earlier = len(findings)
        with skipping_damage(findings, _label(entity), entity.name or None, is_path=False):
            world.add(entity, worlds[index], is_first=index == 0)
            if entity.shows_mesh:
                instances.add_mesh(entity, index, animators[index])
            if skybox := entity.get("Skybox"):
                instances.add_sky(entity, index, skybox)
        if isinstance(first := entity.subject, Instance):  # it was made after most of its findings
            findings[earlier:] = [
                replace(each, instance=each.instance or first.id) if each.mesh else each
                for each in findings[earlier:]
            ]
    world.finish()
    instances.finish()

    mirrored = (np.linalg.det(worlds[:, :3, :3]) < 0).tolist()
    for instance in scene.instances:
        instance.mirrored = mirrored[instance.node]
    if format == "v205":
        scene.stored = StoredHome(
            contents=list(package.contents),
            vista=expanded.vista,
            made=list(made_of(expanded)),
            worlds=worlds[: len(entities)],
            spawn=state_of(scene.spawn),
            fog=state_of(scene.fog),
            playing=[clip.playing for clip in scene.clips],
        )
    if instances.padded_meshes:
        scene.details["meshes_with_padding_left_out"] = instances.padded_meshes
    return scene


def _label(entity: Placed) -> str:
    return f"a component of the entity {entity.name or '/'.join(entity.ids)}"


def _set_transform(node: Node, transform: Fields) -> None:
    if transform.raw:
        node.translation, node.rotation, node.scale = (
            read_vector(transform, "localPosition", (0, 0, 0)),
            _rotation(transform),
            read_vector(transform, "localScale", (1, 1, 1)),
        )


def _rotation(transform: Fields) -> Floats:
    if "localRotationQuat" in transform:
        return read_vector(transform, "localRotationQuat", (0, 0, 0, 1))
    if "w" in transform.child("localRotation"):
        return read_vector(transform, "localRotation", (0, 0, 0, 1))
    halves = (read_vector(transform, "localRotation", (0, 0, 0)) / 2).tolist()
    (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
    # Ry · Rx · Rz: about Z first, then X, then Y.
    return np.array(
        [
            cy * sx * cz + sy * cx * sz,
            sy * cx * cz - cy * sx * sz,
            cy * cx * sz - sy * sx * cz,
            cy * cx * cz + sy * sx * sz,
        ]
    )


def _converted(asset: Asset, convert: Callable[[Buffer], bytes]) -> bytes:
    return convert(asset.read())


def indented_json(data: Buffer) -> bytes:
    return json.dumps(read_json(data), indent=2).encode()


def shader_text(data: Buffer) -> bytes:
    """Both stages of each pass that may be drawn, as the GLSL that the viewer runs."""
    shader = read_shader(data)
    sections = []
    for name in (FORWARD_SKINNED, FORWARD):
        if stored := shader.pass_named(name):
            program = translate_pass(shader, stored)
            sections.append(f"// {name}, vertex stage\n{program.vertex.source}")
            sections.append(f"// {name}, fragment stage\n{program.fragment.source}")
    return "\n".join(sections).encode()
