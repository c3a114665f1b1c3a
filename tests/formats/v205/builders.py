"""Small hand-built V205 homes, for what no sample shows."""

import io
import struct
import zipfile

import numpy as np

from hslview.formats import load
from hslview.formats.codecs import acl_encoder, images
from hslview.formats.material import RenderState
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.hzan import ClipAsset, SkeletonAsset, write_clip, write_skeleton
from hslview.formats.v205.assets.material import build_material, write_material
from hslview.formats.v205.assets.mesh import build_mesh, write_mesh
from hslview.formats.v205.assets.shader import (
    Block,
    DescriptorKind,
    Member,
    MemberType,
    ShaderAsset,
    TextureSlot,
    write_shader,
)
from hslview.formats.v205.assets.template import (
    Entity,
    Template,
    component,
    entity_id,
    vector,
    write_template,
)
from hslview.formats.v205.assets.texture import build_texture, write_texture
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.scene_zip import SceneZip

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
OPAQUE = RenderState()


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def triangle(layout=layouts.STATIC_LAYOUT, *, material=b"", joint_names=(), **arrays):
    defaults = {
        "positions": CORNERS,
        "uv": CORNERS[:, :2],
        "uv2": 0,
        "colours": 255,
        "joints": 0,
        "weights": (255, 0, 0, 0),
    }
    triangles = np.array([(0, 1, 2)])
    return build_mesh(
        layout, defaults | arrays, triangles, material=material, joint_names=joint_names
    )


def flat_texture(side=4, value=200):
    return build_texture(images.from_pixels("", np.full((side, side, 4), value, np.uint8)))


def shader(
    members=(),
    textures=("baseColorTex",),
    *,
    state=OPAQUE,
    passes=("forward",),
    layout=layouts.STATIC_LAYOUT,
    modules=(b"", b""),
    version=4,
):
    """`members` of matParams, 16 bytes apart, are (name, type, default)."""
    listed = [
        Member(name=name, type=kind, offset=16 * index, default=default)
        for index, (name, kind, default) in enumerate(members)
    ]
    asset = ShaderAsset(
        version=version,
        blocks=[Block(name="matParams", size=16 * len(listed), members=listed)],
        textures=[TextureSlot(name=name) for name in textures],
        layouts=[layout],
    )
    descriptors = [(DescriptorKind.TEXTURE, index) for index in range(len(textures))]
    for name in passes:
        asset.add_pass(name, *modules, [(DescriptorKind.BLOCK, 0), *descriptors], state)
    return asset


def float_members(**defaults):
    return [
        (name, MemberType.FLOAT if len(values) == 1 else MemberType.VEC4, floats(*values))
        for name, values in defaults.items()
    ]


def skeleton():
    """A root, and a tip 1 m above it."""
    return SkeletonAsset(
        names=["root", "tip"],
        parents=np.array([-1, 0]),
        translations=np.array([(0, 0, 0), (0, 1, 0.0)]),
        rotations=np.tile([0, 0, 0, 1.0], (2, 1)),
        scales=np.ones(2),
    )


def sliding_clip(joints=2):
    """The root moves 2 m along X in 2 s."""
    translations = np.tile(skeleton().translations[:joints], (3, 1, 1))
    translations[:, 0, 0] = 0, 1, 2
    rotations = np.tile([0, 0, 0, 1.0], (3, joints, 1))
    tracks = acl_encoder.encode(rotations, translations, np.ones_like(translations), 1)
    return ClipAsset(joint_count=joints, tracks=tracks)


def transform(position=(0, 0, 0), rotation=(0, 0, 0), scale=(1, 1, 1)):
    return component(
        "Transform",
        localPosition=vector(position),
        localRotation=vector(rotation),
        localScale=vector(scale),
    )


def overrides(constants):
    return component(
        "MaterialPropertyOverrides",
        constantParameters=[
            {"data": {"parameterName": name, "value": vector(value)}}
            for name, value in constants.items()
        ],
    )


_WRITERS = {
    "MeshAsset": (AssetType.MESH, write_mesh),
    "TextureAsset": (AssetType.TEXTURE, write_texture),
    "MaterialAsset": (AssetType.MATERIAL, write_material),
    "ShaderAsset": (AssetType.SHADER, write_shader),
    "SkeletonAsset": (AssetType.SKELETON, write_skeleton),
    "ClipAsset": (AssetType.CLIP, write_clip),
    "Template": (AssetType.TEMPLATE, write_template),
}


def bytes_of(asset):
    return _WRITERS[type(asset).__name__][1](asset)


class Home:
    def __init__(self, package="meta/test"):
        self.zip = SceneZip(package)
        self.entities = []

    def add(self, asset, name=None):
        kind = _WRITERS[type(asset).__name__][0]
        return self.zip.add(kind, name or f"asset{len(self.zip.entries)}", bytes_of(asset))

    def template(self, *entities):
        return self.add(Template(entities=list(entities)))

    def material(self, shader_asset, constants=None, textures=None, **options):
        refs = {name: self.add(each) for name, each in (textures or {}).items()}
        return self.add(build_material(self.add(shader_asset), constants or {}, refs, **options))

    def mesh(self, asset=None, **fields):
        return component("Mesh", mesh=self.add(asset or triangle()), **fields)

    def animator(self, clip=None):
        animation = {"data": {"animation": self.add(clip or sliding_clip(), "slide.anim")}}
        return component("Animator", skeleton=self.add(skeleton()), animations=[animation])

    def entity(self, name, *components, **fields):
        own_id = entity_id(len(self.entities))
        self.entities.append(Entity(id=own_id, name=name, components=list(components), **fields))
        return own_id

    def drawn(self, name, material, *components, mesh=None, **fields):
        listed = component("Material", materials=[material])
        return self.entity(name, self.mesh(mesh), listed, *components, **fields)

    def write(self):
        return self.zip.write(self.add(Template(entities=self.entities), "space.hstf"))

    def load(self, **options):
        return load(self.write(), **options)


def files_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


def codes(scene):
    """Those of its findings, but for the one that every shader without modules gets."""
    return [each.code for each in scene.findings if each.code != "shader-not-run"]
