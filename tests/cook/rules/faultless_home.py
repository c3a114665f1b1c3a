"""A small home that breaks no rule, held as assets that a test can spoil before it is packed."""

from types import SimpleNamespace

import numpy as np

from hslview.cook import apk
from hslview.formats.codecs import acl_encoder, images
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.hzan import ClipAsset
from hslview.formats.v205.assets.material import build_material
from hslview.formats.v205.assets.mesh import build_mesh
from hslview.formats.v205.assets.shader import Block, Descriptor, DescriptorKind, Member, MemberType
from hslview.formats.v205.assets.template import Entity, Template, component, vector
from hslview.formats.v205.assets.texture import build_texture
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.refs import TARGET_NAMES, AssetRef, AssetType
from hslview.formats.v205.scene_zip import SceneZip
from tests.formats.v205 import builders
from tests.formats.v205.builders import bytes_of, files_of, floats, transform, triangle, zipped

BOUNDS = "horizon::renderer::MeshPartBoundsOverride"
WALL = "horizon::hpi::WallPlacementComponent"
_KINDS = {
    "mesh": AssetType.MESH,
    "texture": AssetType.TEXTURE,
    "material": AssetType.MATERIAL,
    "shader": AssetType.SHADER,
    "skeleton": AssetType.SKELETON,
    "clip": AssetType.CLIP,
    "template": AssetType.TEMPLATE,
}
_VAT_CONSTANTS = ("atlasSubDivX", "atlasSubDivY", "vat_AnimSkipFrames")


def kind_of(name):
    return _KINDS[name.rpartition("_")[2]]


def ref(name):
    """By the asset's name, which ends in its kind, so that spoiling it does not move it."""
    return AssetRef(1 << 63, 1 << 63 | h32(name), h32(TARGET_NAMES[kind_of(name)]))


def path(name):
    return f"content/meta/test/{name}/asset"


def animator(name):
    clips = [{"data": {"animation": ref(f"{name}_clip")}}]
    return component("Animator", skeleton=ref(f"{name}_skeleton"), animations=clips)


def _drawn(name, material):
    listed = component("Material", materials=[ref(f"{material}_material")])
    return [component("Mesh", mesh=ref(f"{name}_mesh")), listed]


def _swimmer(name, pace):
    skeleton = builders.skeleton()
    skeleton.name, skeleton.names = name, [f"{name}_root", f"{name}_tip"]
    slots = [(0, 0, 0, 0), (1, 0, 0, 0), (1, 0, 0, 0)]
    return {
        f"{name}_mesh": triangle(layouts.SKINNED_LAYOUT, joint_names=skeleton.names, joints=slots),
        f"{name}_skeleton": skeleton,
        f"{name}_clip": sliding_clip(pace),
    }


def sliding_clip(pace, joints=2):
    """The root moves 2 m along X, at `pace` metres a second."""
    translations = np.tile(builders.skeleton().translations[:joints], (3, 1, 1))
    translations[:, 0, 0] = 0, 1, 2
    rotations = np.tile([0, 0, 0, 1.0], (3, joints, 1))
    tracks = acl_encoder.encode(rotations, translations, np.ones_like(translations), pace)
    return ClipAsset(joint_count=joints, tracks=tracks)


def _vat_shader():
    members = [(name, MemberType.INT, b"\1\0\0\0") for name in _VAT_CONSTANTS]
    shader = builders.shader(members, ("vatAnimTex", "baseColorTex"), layout=layouts.VAT_LAYOUT)
    for index, member in enumerate(shader.blocks[0].members):
        member.offset = 4 * index
    track = Member(name="animTrackIndex", type=MemberType.FLOAT, offset=0)
    shader.blocks.append(Block(name="instance", size=16, members=[track]))
    instance = Descriptor(kind=DescriptorKind.BLOCK, binding=3, index=1)
    shader.passes[0].sets[0].descriptors.append(instance)
    return shader


def _assets():
    colour = {"baseColorTex": ref("sand_texture")}
    corners = np.array([(-5, 0, 5), (5, 0, 5), (0, 0, -5)])
    offsets = np.zeros((2, 1, 4), np.float16)
    offsets[1, 0, 0] = 0.5
    flag = triangle(layouts.VAT_LAYOUT)
    flag.lods[0].parts[0].bounds = (0, 0, 0, 1.5, 1, 0)
    cube = builders.flat_texture()
    cube.faces, cube.texels = 6, cube.texels * 6
    return {
        "sand_texture": builders.flat_texture(),
        "wave_texture": build_texture(images.from_pixels("", offsets)),
        "sky_texture": cube,
        "unlit_shader": builders.shader(),
        "skinned_shader": builders.shader(
            passes=("forwardSkinned", "forward"), layout=layouts.SKINNED_LAYOUT
        ),
        "vat_shader": _vat_shader(),
        "sand_material": build_material(ref("unlit_shader"), {}, colour),
        "scales_material": build_material(ref("skinned_shader"), {}, colour),
        "cloth_material": vat_material(),
        "floor_mesh": triangle(positions=corners),
        "rock_mesh": triangle(),
        "flag_mesh": flag,
        **_swimmer("fish", 1),
        **_swimmer("eel", 2),
    }


def vat_material(**constants):
    values = {"instance.animTrackIndex": floats(0)} | constants
    textures = {"baseColorTex": ref("sand_texture"), "vatAnimTex": ref("wave_texture")}
    return build_material(ref("vat_shader"), values, textures)


def static_mesh(positions, triangles):
    arrays = {"positions": positions, "uv": 0, "colours": 255}
    return build_mesh(layouts.STATIC_LAYOUT, arrays, np.array(triangles), material=b"")


def _entities():
    def reach():
        box = {"boundsCenter": (1.5, 0.5, 0, 0), "boundsHalfSize": (1.5, 0.5, 0, 0)}
        return component(BOUNDS, partIndex=0, **{key: vector(each) for key, each in box.items()})

    ground = [
        transform((0, -0.5, 0)),
        component("ColliderBox", halfExtents=vector((5, 0.5, 5))),
        component("PhysicsBody", type="StaticCollision"),
    ]
    listed = {
        "Root": [],
        "floor": _drawn("floor", "sand"),
        "rock": [transform((2, 0, -3)), *_drawn("rock", "sand")],
        "flag": [transform((-2, 0, -3)), *_drawn("flag", "cloth")],
        "fish": [*_drawn("fish", "scales"), animator("fish"), reach()],
        "eel": [*_drawn("eel", "scales"), animator("eel"), reach()],
        "sky": [component("Skybox", colorTexture=ref("sky_texture"))],
        "ground": ground,
        "spawn": [transform(), component("SpawnPoint", allowStart=True, tags=["local"])],
        "seat": [component("Locator", locator="chair_location_01")],
        "ChairIcon": [component("Mesh", mesh=ref("rock_mesh"))],
    }
    parents = {"Root": None, "ChairIcon": "seat"}
    for name, (x, z) in {
        "east": (1, 0),
        "west": (-1, 0),
        "south": (0, 1),
        "north": (0, -1),
    }.items():
        rail = component("ColliderBox", halfExtents=vector((0.1 if x else 5, 1, 0.1 if z else 5)))
        body = component("PhysicsBody", type="StaticCollision")
        listed[name], parents[name] = [transform((4.5 * x, 1, 4.5 * z)), rail, body], "ground"
    return {
        name: Entity(id=name, name=name, parent=parents.get(name, "Root"), components=components)
        for name, components in listed.items()
    }


class FaultlessHome:
    """`assets` and `entities` are by name. The hooks edit what packing makes of them."""

    def __init__(self):
        self.assets = _assets()
        self.entities = _entities()
        hidden = component("Mesh", mesh=ref("rock_mesh"), isVisibleSelf=False)
        wall = Entity(id="wall", name="wall", components=[component(WALL), hidden])
        self.assets["walls_template"] = Template(entities=[wall])
        self.entities["walls"] = Entity(id="walls", parent="Root", template=ref("walls_template"))
        self.settings = component("Scene", farClippingPlane=150_000)
        self.first_world = ref("space_template")
        self.package = "com.example.home"
        self.hooks = SimpleNamespace(zip=None, files=None, scene_zip=None, apk=None)

    def component(self, entity, kind):
        return next(each for each in self.entities[entity].components if each.kind == kind)

    def part(self, name):
        return self.assets[f"{name}_mesh"].lods[0].parts[0]

    def scene_zip(self):
        space = [
            Entity(id="scene", components=[self.settings]),
            Entity(id="content", parent="scene", template=ref("content_template")),
        ]
        assets = {
            "space_template": Template(entities=space),
            "content_template": Template(entities=list(self.entities.values())),
        } | self.assets
        archive = SceneZip("meta/test")
        for name, asset in assets.items():
            data = asset if isinstance(asset, bytes) else bytes_of(asset)
            archive.add_as(ref(name), kind_of(name), path(name).removeprefix("content/"), data)
        if self.hooks.zip:
            self.hooks.zip(archive)
        data = archive.write(self.first_world)
        if self.hooks.files:
            data = zipped(self.hooks.files(files_of(data)))
        return self.hooks.scene_zip(data) if self.hooks.scene_zip else data

    def apk(self, key):
        data = apk.package(self.scene_zip(), package=self.package, label="Home", key=key)
        return self.hooks.apk(data) if self.hooks.apk else data
