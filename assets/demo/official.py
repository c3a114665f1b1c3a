"""The reef as Meta's official homes are stored, with what only they can do.

The sand's light becomes a lightmap, the surface scrolls, the light shafts pulse by a tint, and
bubbles rise in a flipbook. Morphs become VATs. Most vertex colours have no place in this format.
"""

import math
from dataclasses import replace

import numpy as np

from hslview.assets.demo import light, paint
from hslview.assets.demo.motion import PERIOD
from hslview.assets.demo.shapes import TAU, UP, X, ease, rgb, sheet
from hslview.formats.animation import Track
from hslview.formats.codecs import images
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import ADDITIVE_BLEND, Material
from hslview.formats.scene import ROOT, Instance, Lightmap, Node, Scene, Skin
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture
from hslview.formats.v79.opa import writer
from hslview.formats.v79.opa.container import Reference
from hslview.formats.v79.opa.heuristics import FRAME_RATE, VAT_FRAME_RATE
from hslview.formats.v79.opa.material_text import MaterialText
from hslview.formats.v79.opa.records import JointClip, MeshPlacement, Model, SkinnedModel

_ADDED = replace(paint.SEE_THROUGH, blend=ADDITIVE_BLEND)
_TIMES = np.arange(PERIOD * FRAME_RATE) / FRAME_RATE
_SHEET = 6  # cells along each side of the flipbook


def entries(scene: Scene) -> dict[str, bytes]:
    """The files of scene.zip. The scene is changed on the way."""
    named = {instance.name: instance for instance in scene.instances}
    tracks = {
        "Surface": {"UVTransform": _scrolling(named["Surface"])},
        "Light shafts": {"MaterialTint": _pulsing(named["Light shafts"])},
        "Bubbles": {"UVTransform": _add_bubbles(scene)},
    }
    _move_light_to_a_map(named["Sand"])
    rocks = named["Rocks"]
    rocks.material = replace(rocks.material, texture=None)

    poser = Poser(scene)
    files = {"reef.fbx.mat.sanim.opa": writer.write_tracks(tracks)}
    for instance in scene.instances:
        name = instance.name.lower().replace(" ", "_")
        files |= _material_files(name, instance)
        material = Reference(f"{name}.mat.asset")
        if instance.skin:
            files |= _skin_files(name, instance, instance.skin, material, poser)
        else:
            files |= _model_files(name, instance, material, poser)
    return {
        f"{'cache/android' if name.endswith('.opa') else 'content'}/{name}": data
        for name, data in files.items()
    }


def _colours_as_texture(instance: Instance, columns: int) -> tuple[Floats, Floats]:
    """Take the colours off a grid of vertices: the texels, and each vertex's place among them."""
    assert instance.mesh.colours is not None
    texels = instance.mesh.colours.reshape(-1, columns, 4)
    instance.mesh.colours = None
    return texels, paint.canvas(columns, len(texels)).reshape(2, -1).T


def _move_light_to_a_map(instance: Instance) -> None:
    side = math.isqrt(len(instance.mesh.positions))
    texels, instance.mesh.uv2 = _colours_as_texture(instance, side)
    lit = texels[..., :3] * texels[..., 3:]
    gain = lit.max(axis=(0, 1))
    instance.lightmap = Lightmap(
        texture=paint.texture(f"{instance.name} light", lit / gain), gain=gain
    )


def _scrolling(surface: Instance) -> Floats:
    _move_light_to_a_map(surface)
    surface.material = replace(surface.material, state=_ADDED, colour=np.array([1, 1, 1, 0.7]))
    frames = np.tile(np.eye(2, 3), (len(_TIMES), 1, 1))
    frames[:, 0, 2] = _TIMES / PERIOD
    return frames.reshape(-1, 6)


def _pulsing(shafts: Instance) -> Floats:
    texels, shafts.mesh.uv = _colours_as_texture(shafts, 5)
    texture = paint.texture("shafts", texels[..., :3], texels[..., 3])
    shafts.material = replace(shafts.material, texture=texture, state=_ADDED)
    frames = np.ones((len(_TIMES), 4))
    frames[:, 3] = 0.6 + 0.3 * np.cos(TAU * 2 * _TIMES / PERIOD)
    return frames


def _add_bubbles(scene: Scene) -> Floats:
    """A card on which bubbles climb, each to where the next began, in two frames a cell."""
    u, v = paint.canvas(32 * _SHEET, 128 * _SHEET) * _SHEET
    cell = np.floor(v) * _SHEET + np.floor(u)
    x, y = u % 1 - 0.5, (1 - v % 1) * 4  # in widths of the card
    shine = np.zeros_like(u)
    for offset, radius in ((0, 0.12), (0.35, 0.07), (0.6, 0.09)):
        start = offset + 2 * cell / _SHEET**2
        height = np.round(y - start) + start
        ring = np.hypot(x - 0.22 * np.sin(height * 2 + offset * 9), y - height) / radius
        shine += ease(ring, 1.15, 0.9) * (0.12 + 0.7 * ease(ring, 0.4, 1))
    alpha = shine * ease(y, 0, 0.5) * ease(y, 4, 3)
    texture = paint.texture("bubbles", np.ones((*u.shape, 3)), alpha)

    u, v = np.meshgrid([0.0, 1.0], [1.0, 0.0])
    card = sheet(u[..., None] * X + (1 - v[..., None]) * UP * 4).placed((0.3, 0.2, -5), size=0.4)
    material = Material(name="Bubbles", texture=texture, state=_ADDED)
    scene.instances.append(light.finished(material, card, rgb("d0f8ff"), uv=np.stack([u, v], -1)))

    rows, columns = np.divmod(np.arange(_SHEET**2).repeat(2), _SHEET)
    frames = np.tile(np.eye(2, 3), (len(rows), 1, 1))
    frames[:, 0, 2], frames[:, 1, 2] = columns, rows
    return frames.reshape(-1, 6) / _SHEET


def _material_files(name: str, instance: Instance) -> dict[str, bytes]:
    material, colours = instance.material, instance.mesh.colours
    flags = {
        "Transparent": material.alpha_mode == "blend",
        "Additive": material.alpha_mode == "additive",
        "AlphaTest": material.alpha_mode == "cutout",
        "DoubleSided": not material.state.cull,
    }
    colour = material.colour
    if colours is not None and (material.texture or material.state.blend):
        colour = colour * colours[np.argsort(colours[:, 0])[len(colours) * 3 // 4]]
    text = MaterialText(flags={flag for flag, on in flags.items() if on})
    text.uniforms["diffuse"] = tuple(colour)
    slots: dict[str, Texture | None] = {"diffuse": material.texture}
    if instance.lightmap:
        slots["lightmap"] = instance.lightmap.texture
        text.uniforms["lightmappower"] = tuple(instance.lightmap.gain)
    files = {}
    for slot, texture in slots.items():
        if texture:
            text.textures[slot] = Reference(f"{texture.name}.png.asset")
            plain = images.from_pixels(texture.name, images.decode(texture))
            files[f"{texture.name}.png.opa"] = writer.write_texture(plain)
    return files | {f"{name}.mat.txt": writer.write_material(text)}


def _model_files(
    name: str, instance: Instance, material: Reference, poser: Poser
) -> dict[str, bytes]:
    mesh, files = instance.mesh, {}
    nodes = [Node(name=instance.name)]
    if instance.node != ROOT:
        holder = poser.scene.nodes[poser.scene.nodes[instance.node].parent]
        nodes = [holder, Node(name=instance.name, parent=0)]
        frames = poser.tracks[instance.node]["rotation"].sample(_TIMES)
        files[f"{name}.fbx.sanim.opa"] = writer.write_tracks({instance.name: {"Rotation": frames}})
    if instance.morph_weights and mesh.morphs is not None:
        files[f"t_{name}_vatdata.exr.opa"] = _vat(instance.morph_weights, mesh.morphs)
        mesh.uv2 = np.arange(len(mesh.positions))[:, None] * np.array([1.0, 0.0])
    model = Model(
        nodes=nodes,
        materials=[material],
        meshes=[writer.stored_mesh([(mesh, 0)], vat=mesh.morphs is not None)],
        placements=[MeshPlacement(len(nodes) - 1, 0)],
    )
    return files | {f"sm_{name}.fbx.opa": writer.write_model(model)}


def _vat(weights: Track, morphs: Floats) -> bytes:
    frames = weights.sample(np.arange(weights.loop * VAT_FRAME_RATE) / VAT_FRAME_RATE)
    return writer.write_texture(images.from_pixels("VAT", np.tensordot(frames, morphs, 1)))


def _skin_files(
    name: str, instance: Instance, skin: Skin, material: Reference, poser: Poser
) -> dict[str, bytes]:
    """Every joint is a root of the skeleton, and its clip holds its world matrices."""
    joints = [poser.scene.nodes[joint].name for joint in skin.joints]
    model = SkinnedModel(
        materials=[material],
        mesh=writer.stored_mesh([(instance.mesh, 0)]),
        joints=joints,
        inverse_binds=skin.inverse_binds,
    )
    clip = JointClip(joints=joints, matrices=poser.rig(skin.joints).worlds(_TIMES))
    return {
        f"reef.fbx.{instance.name}.skin.opa": writer.write_skinned_model(model),
        f"{name}.skel.opa": writer.write_skeleton([Node(name=joint) for joint in joints]),
        f"{name}.anim.opa": writer.write_joint_clip(clip),
    }
