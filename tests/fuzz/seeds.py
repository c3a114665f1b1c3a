"""Small valid files of every format, from the repository's own writers. Never from a sample."""

import io
import json
import struct
from dataclasses import replace
from functools import cache

import numpy as np
import soundfile
from PIL import Image

from hslview.cook import CookOptions, apk, cook, shaders
from hslview.formats.asobo.bigfile.objects import encode
from hslview.formats.asobo.classes import CLASSES
from hslview.formats.codecs import acl_encoder, astc, images, ktx
from hslview.formats.scene import Node
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v79.opa import writer
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.shader import DescriptorKind
from hslview.formats.v205.assets.template import component, vector
from hslview.formats.v205.assets.texture import build_texture, write_texture
from hslview.formats.v205.refs import AssetType
from tests.formats import homes
from tests.formats.asobo import builder
from tests.formats.codecs import smolv_packer
from tests.formats.v79.opa import test_opa_reader as opa
from tests.formats.v205 import builders, test_damage
from tests.viewer.features import FEATURES

_NOISE = np.random.default_rng(0).integers(0, 256, (12, 12, 4), np.uint8)
_TURNS = np.array([(0, 0, 0, 1), (0, 0.6, 0, 0.8), (0, 0, 0, 1)])
_STEPS = np.array([(1, 1, 1), (2, 1.5, 1), (1, 1, 1)])
_TIMES = [0, 0.25, 0.5]
_LOCATOR = {"position": [1, 0.5, 2], "rotation": [0, 90.0, 0]}
_MARKUP = json.dumps([_LOCATOR | {"type": "portal"}, _LOCATOR | {"type": "x", "name": "seat"}])


def _sound(kind):
    file = io.BytesIO()
    soundfile.write(file, np.sin(np.arange(64)), 8000, format=kind)
    return file.getvalue()


def sounds():
    return [_sound(kind) for kind in ("WAV", "FLAC", "OGG", "MP3", "AIFF")]


def archives():
    files = homes.wall("wäll.png").files()
    wrapped = {f"folder\\{name}".encode("cp850"): data for name, data in files.items()}
    download = {"a.apk": homes.apk(files), "b silent.apk": homes.apk(files), "__MACOSX/._a": b""}
    return [homes.apk(files), homes.zipped(wrapped), builders.zipped(download)]


def _skinned_gltf():
    gltf = homes.Gltf()
    hip = gltf.add("nodes", name="hip", children=[1], scale=[1.0, 2.0, 1.0])
    tip = gltf.add("nodes", name="tip", translation=[0.0, 1.0, 0.0], rotation=[0.0, 0.0, 0.0, 1.0])
    binds = gltf.accessor(np.tile(np.eye(4), (2, 1, 1)))
    bones = {"JOINTS_0": np.eye(4, dtype=np.uint8), "WEIGHTS_0": np.full((4, 4), 0.25)}
    skin = gltf.add("skins", joints=[hip, tip], inverseBindMatrices=binds)
    gltf.place(gltf.primitive(attributes=bones), skin=skin)
    cubic = (tip, "translation", _TIMES, _STEPS.repeat(3, axis=0), "CUBICSPLINE")
    gltf.clip("wave", (hip, "rotation", _TIMES, _TURNS), cubic)
    return gltf


def _moving_gltf():
    gltf = homes.Gltf()
    change = {"indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121}, "count": 1}
    change["values"] = {"bufferView": gltf.view(struct.pack("<3f", 1, 2, 3))}
    target = {"POSITION": gltf.accessor(homes.QUAD / 4, sparse=change)}
    blob = gltf.place(gltf.primitive(targets=[target]), name="blob", weights=[0.5])
    door = gltf.place(gltf.primitive(indices=None, mode=5), name="door", scale=[1.0, 1.0, 1.0])
    gltf.add("nodes", children=[door], matrix=np.eye(4).ravel().tolist())
    gltf.clip("swell", (blob, "weights", _TIMES, [0, 1, 0]))
    gltf.clip("open", (door, "scale", _TIMES, _STEPS, "STEP"), (door, "rotation", _TIMES, _TURNS))
    return gltf


def _painted_gltf():
    gltf = homes.wall()
    paint = gltf.json["materials"][0]
    paint |= {"alphaMode": "MASK", "alphaCutoff": 0.5, "emissiveFactor": [0.0, 0.5, 0.0]}
    shift = {"offset": [0.5, 0.0], "rotation": 0.5, "scale": [2.0, 1.0]}
    base = paint["pbrMetallicRoughness"]
    base["baseColorFactor"] = [1.0, 0.5, 1.0, 1.0]
    base["baseColorTexture"]["extensions"] = {"KHR_texture_transform": shift}
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", wrapS=33071, magFilter=9728)
    copies = {"attributes": {"TRANSLATION": gltf.accessor(_STEPS), "SCALE": gltf.accessor(_STEPS)}}
    floor = gltf.primitive(homes.QUAD[:, [0, 2, 1]] * (4, 0, -4), attributes={"COLOR_0": np.eye(4)})
    gltf.place(floor, extensions={"EXT_mesh_gpu_instancing": copies})
    lens = gltf.add("cameras", type="perspective", perspective={"yfov": 1.0, "znear": 0.1})
    gltf.add("nodes", name="view", camera=lens, translation=[0.0, 1.0, 5.0])
    return gltf


def gltf_homes():
    beside = {"markup.json": _MARKUP, "_BACKGROUND_LOOP.wav": _sound("WAV")}
    painted = {"_WORLD_MODEL.gltf.ovrscene": builders.zipped(_painted_gltf().files()), **beside}
    return [
        builders.zipped(_skinned_gltf().files()),
        builders.zipped(_moving_gltf().files()),
        builders.zipped({"assets/scene.zip": builders.zipped(painted)}),
    ]


def gltf_files():
    return [*gltf_homes(), _skinned_gltf().glb()]


def _blocks(encoding, block, faces=1):
    sizes = (faces * images.level_bytes(encoding, block, side, side) for side in (8, 4))
    levels = [np.resize(_NOISE, size).tobytes() for size in sizes]
    shape = {"width": 8, "height": 8, "block": block, "faces": faces}
    return Texture(name="", encoding=encoding, levels=levels, **shape)


def _picture(kind, mode):
    file = io.BytesIO()
    Image.fromarray(_NOISE).convert(mode).save(file, kind)
    return file.getvalue()


def textures():
    blocks = astc.encode(_NOISE, (6, 6), quality=10)
    compressed = (Encoding.ASTC, Encoding.ETC1, Encoding.ETC2_RGBA, Encoding.DXT1, Encoding.DXT5)
    pictures = [("PNG", "RGBA"), ("PNG", "P"), ("JPEG", "RGB"), ("WEBP", "RGBA"), ("BMP", "P")]
    return [
        *(ktx.write(_blocks(encoding, (4, 4))) for encoding in compressed),
        ktx.write(_blocks(Encoding.RGBA16F, (1, 1), faces=6)),
        ktx.MAGIC_2 + struct.pack("<9I32x3Q", 165, 1, 12, 12, 0, 0, 1, 1, 0, 104, 64, 64) + blocks,
        astc.MAGIC + bytes([6, 6, 1, 12, 0, 0, 12, 0, 0, 1, 0, 0]) + blocks,
        *(_picture(kind, mode) for kind, mode in pictures),
    ]


def opa_homes():
    mesh = replace(opa.MESH, uv2=np.arange(4)[:, None] * np.array([1.0, 0.0]))
    scroll = np.tile([1.0, 0, 0, 0, 1, 0], (3, 1)) + np.outer(_TIMES, [0, 0, 0.1, 0, 0, 0])
    channels = {"Translation": _STEPS, "Rotation": _TURNS, "Scale": _STEPS}
    channels |= {"UVTransform": scroll, "MaterialTint": _TURNS}
    nodes = [Node(name="wall", parent=1), Node(name="holder")]
    tracked = {
        opa.MODEL: writer.write_model(opa.model(nodes=nodes)),
        opa.TRACKS: writer.write_tracks({"wall": channels}),
        opa.MATERIAL: opa.material("Transparent", diffuse=(1, 0.5, 1, 1), lightmappower=(2, 2, 2)),
        "markup.json": _MARKUP,
    }
    fish = opa.model("fish", meshes=[writer.stored_mesh([(mesh, 0)], vat=True)])
    swimming = {
        opa.CACHE + "sm_fish.fbx.opa": writer.write_model(fish),
        opa.CACHE + "t_fish_vatdata.exr.opa": opa.texture(_NOISE[:3, :4] / np.float32(256)),
    }
    return [
        builders.zipped(opa.FILES | more) for more in (tracked, swimming, opa.skin_files(0x405))
    ]


def opa_files():
    skin, *_ = opa.skin_files().values()
    return [*opa_homes(), opa.FILES[opa.MODEL], opa.FILES[opa.TEXTURE], skin]


def _entries(home, *marks):
    """The files in a zip that have one of these marks among their first bytes."""
    files = builders.files_of(home).values()
    return [data for data in files if any(mark in data[:16] for mark in marks)]


def _furnished_v205():
    home, body = builders.Home(), component("PhysicsBody", type="StaticCollision")
    fog = {"fogColor": vector((1, 1, 1, 1), "rgba"), "fogDensity": 0.1, "fogStart": 1.0}
    home.entity("Scene", component("Scene", farClippingPlane=100.0, **fog))
    sheet = builders.float_members(numCols=[2], numRows=[2], speed=[10], alphaCutoff=[0.5])
    holder = home.drawn("fire", home.material(builders.shader(sheet)), builders.transform())
    box = component("ColliderBox", halfExtents=vector((2, 0.1, 2)))
    home.entity("floor", box, body, builders.transform((0, -0.1, 0)), parent=holder)
    counts = struct.pack("<4s200xII300x", b"SEBD", 3, 1)
    physx = counts + builders.CORNERS.tobytes() + struct.pack("<12x3I", 0, 1, 2)
    rock = component("ColliderMesh", meshAsset=home.zip.add(AssetType.MESH, "rock", physx))
    home.entity("rock", rock, component("ColliderSphere", radius=2.0), body, builders.transform())
    start = component("SpawnPoint", allowStart=True, tags=["local"])
    home.entity("start", start, component("AvatarSitting"), builders.transform())
    cube = build_texture(_blocks(Encoding.ASTC, (4, 4), faces=6))
    home.entity("sky", component("Skybox", colorTexture=home.add(cube)))
    return home.write()


def _stock_like_vat():
    """With each constant that the reader interprets, in the material and again in the entity."""
    values = {"vat_AnimTracksCount": 2, "vat_AnimSkipFrames": 2, "atlasSubDivX": 2}
    members = builders.float_members(**{name: [value] for name, value in values.items()})
    members += builders.float_members(uvScaleOffset=[1, 1, 0, 0], baseColorFactor=[1, 1, 1, 1])
    offsets = build_texture(images.from_pixels("", _NOISE[:4, :3] / np.float16(256)))
    home, textures = builders.Home(), {"vatAnimTex": offsets}
    asset = builders.shader(members, list(textures), layout=layouts.VAT_LAYOUT)
    own = ("animTrackIndex", "animRateFactor", "animTimeOffset", "atlasCellIndex")
    block = builders.shader(builders.float_members(**{name: [1] for name in own})).blocks[0]
    asset.blocks.append(replace(block, name="instance"))
    asset.passes.clear()
    slots = [(DescriptorKind.BLOCK, 0), (DescriptorKind.BLOCK, 1), (DescriptorKind.TEXTURE, 0)]
    asset.add_pass("forward", b"", b"", slots, builders.OPAQUE)
    changes = {f"instance.{name}": (1.0,) for name in own}
    changes |= {f"matParams.{name}": (2.0,) for name in values}
    mesh = builders.triangle(layouts.VAT_LAYOUT, uv2=np.eye(3, 2))
    home.drawn("fish", home.material(asset, {}, textures), builders.overrides(changes), mesh=mesh)
    return home.write()


@cache
def cooks():
    """The scene.zip of our own cooks, whose shaders run."""
    options = CookOptions(sign=False, check=False, quality="fast")
    features = ("skin", "morph", "uv_scroll", "lightmap")
    packed = (cook(FEATURES[name]()[0], options=options).apk for name in features)
    return [builders.files_of(each)[apk.SCENE_ENTRY] for each in packed]


def v205_homes():
    return [builders.zipped(test_damage.FILES), _furnished_v205(), _stock_like_vat(), *cooks()]


def _v205_assets(*marks):
    return list(dict.fromkeys(data for home in v205_homes() for data in _entries(home, *marks)))


def meshes():
    skinned = builders.triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"])
    return [builders.bytes_of(skinned), *_v205_assets(b"MESH")]


def v205_textures():
    return [write_texture(builders.flat_texture()), *_v205_assets(b"TXTR")]


def materials():
    return _v205_assets(b"MATL")


def shader_assets():
    return _v205_assets(b"SHAD")


def manifests():
    return _v205_assets(b"ASMH")


def templates():
    return [data for data in _v205_assets(b"{") if b'"entities"' in data]


def animations():
    assets = [builders.bytes_of(each) for each in (builders.skeleton(), builders.sliding_clip())]
    turns, moves = np.split(np.random.default_rng(0).uniform(0.5, 1, (40, 2, 7)), [4], axis=-1)
    return assets + [acl_encoder.encode(turns, moves, moves, 30, tolerance=t) for t in (0, 0.01)]


def shader_passes():
    """A vertex and a fragment module, in a zip."""
    every = map(shaders.Feature, range(2 ** len(shaders.Feature)))
    possible = list(filter(shaders.is_possible, every))
    return [
        builders.zipped({s: shaders.module_path(each, s).read_bytes() for s in ("vert", "frag")})
        for each in (possible[0], possible[len(possible) // 2], possible[-1])
    ]


def packed_modules():
    passes = map(builders.files_of, shader_passes())
    return [smolv_packer.pack(module) for each in passes for module in each.values()]


def _painted_level():
    file = builder.Builder()
    file.material("paint", file.bitmap("map", alpha=1), uv_angle=0.5)
    keys = {"mode": 1, "keys": [{"time": 0, "value": 0}, {"time": 1, "value": 4096}]}
    frames = [{"time": time, "value": file.bitmap(f"frame {time}")} for time in range(2)]
    motion = {"duration": 2, "uv_angle": keys, "opacity": keys, "flip_book": frames}
    file.add("MaterialAnim_Z", "spin", material="paint", **motion)
    card = {"corners": [(-1, 3, 0), (1, 0, 0)], "uvs": np.eye(4, 2), "materials": ["spin"]}
    file.add("RotShape_Z", "tree", pivots=[(5, 0, 0)], material_indices=[0], **card)
    file.add("Omni_Z", "spot", {"object_flags": 0x20000000}, falloff_end=4, outer_angle=1)
    net = [(column, column in (1, 2), row) for row in range(4) for column in range(4)]
    edges = [(0, 3, 1, 2), (3, 15, 7, 11), (12, 15, 13, 14), (0, 12, 4, 8)]
    patch = {"flags": 0b11000, "edges": range(4), "uvs": range(4)}
    file.add("Surface_Z", "arch", points=net, edges=edges, patches=[patch], uvs=np.eye(4, 2))
    return file.world(file.mesh("mesh", "paint"), "tree", "spot", "arch")


def _rider():
    file = builder.Builder()
    script = file.add("UserDefine_Z", "script", text='V:WHEEL "wheel" LOD12', packed=True)
    file.skeleton("bones", {"name": "hip", "user_define": script}, {"name": "knee", "parent": 0})
    clips = [{"animation": file.slide("walk", "hip", (1, 0, 0))}]
    file.add("Lod_Z", "rider", levels=[file.skin("skin", "bones", "hip")], clips=clips)
    file.add("Lod_Z", "wheel", levels=[file.mesh("tyre")])
    nodes = [file.node("@rider", "rider"), file.node("@wheel", "wheel")]
    file.add("GameObj_Z", "buggy", groups=[{"name": "BUGGY_LOD1", "nodes": nodes}])
    return file


def _one_of_each_class():
    file, rng = builder.Builder(), np.random.default_rng(3)
    for kind, form in CLASSES.items():
        header = builder.fill(form.header, rng=rng)
        parts = encode(form, header, builder.fill(form.body, None, header, rng))
        file.objects[kind] = builder.stored(kind, kind, *parts)
        file.node(f"@{kind}", kind)
    return file


def levels():
    return [_painted_level().to_bytes(), _rider().to_bytes()]


def big_files():
    return [*levels(), _one_of_each_class().to_bytes()]


def packed_streams():
    return [builder.pack(levels()[0][2048:2400], mode) for mode in range(4)]


def signed_apks():
    scene_zip = builders.zipped({"a": b"b"})
    return [apk.package(scene_zip, package="com.example.x", label="é", key=apk.load_key())]


def android_manifests():
    return [builders.files_of(each)[apk.MANIFEST_ENTRY] for each in signed_apks()]


def cooked_apks():
    return [
        apk.package(each, package="com.example.x", label="x", key=None) for each in v205_homes()
    ]
