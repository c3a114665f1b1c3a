import struct
import subprocess

import numpy as np
import pytest

from hslview import viewer
from hslview.formats import load
from hslview.formats.codecs import astc, images
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.material import ADDITIVE_BLEND, RenderState, Sampler, Wrap
from hslview.formats.texture import Encoding
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.material import build_material
from hslview.formats.v205.assets.shader import MemberType
from hslview.formats.v205.assets.template import component, vector
from hslview.formats.v205.assets.texture import TextureAsset, build_texture
from hslview.formats.v205.refs import AssetRef
from tests.formats.v205.builders import (
    Home,
    bytes_of,
    codes,
    files_of,
    flat_texture,
    float_members,
    floats,
    overrides,
    shader,
    triangle,
    zipped,
)

VERTEX = """#version 450
layout(location = 0) in vec3 position;
void main() { gl_Position = vec4(position.xy * 4.0 - 1.0, 0.5, 1); }
"""
SKY_VERTEX = """#version 450
layout(set = 0, binding = 0) uniform Globals { layout(offset = 128) mat4 sky[2]; } globals;
layout(location = 0) in vec3 position;
void main() { gl_Position = globals.sky[0] * vec4(position, 0); }
"""
FRAGMENT = """#version 450
layout(set = 3, binding = 0) uniform Lights { vec4 sun; } lights;
layout(set = 2, binding = 0) uniform P { vec4 red; vec4 green; int blue; } matParams;
layout(location = 0) out vec4 colour;
void main() { colour = %s; }
"""
OWN_COLOUR = "vec4(matParams.red.x, matParams.green.x, float(matParams.blue) / 4.0, 1)"
MEMBERS = [*float_members(red=[1, 0, 0, 0], green=[1, 0, 0, 0]), ("blue", MemberType.INT, b"")]


@pytest.fixture
def compiled(tool, tmp_path):
    def modules(colour, vertex):
        for stage, text in (("vert", vertex), ("frag", FRAGMENT % colour)):
            (tmp_path / f"s.{stage}").write_text(text)
            command = [tool("glslangValidator"), "-V", f"s.{stage}"]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
            yield (tmp_path / f"{stage}.spv").read_bytes()

    return lambda colour, vertex=VERTEX: tuple(modules(colour, vertex))


def only_instance(shader_asset, constants=None, textures=None, *components, mesh=None):
    home = Home()
    home.drawn("one", home.material(shader_asset, constants, textures), *components, mesh=mesh)
    scene = home.load()
    return scene, scene.instances[0]


def test_blocks_hold_defaults_then_constants_then_overrides(compiled):
    constants = {"matParams.blue": struct.pack("<i", 0), "matParams.green": floats(0, 0, 0, 0)}
    asset = shader(MEMBERS, modules=compiled(OWN_COLOUR))
    scene, _ = only_instance(asset, constants, {}, overrides({"matParams.blue": (4, 0, 0, 0)}))
    assert not scene.findings
    view = {"camera_position": (0, 0, 3), "camera_focal_point": (0, 0, 0), "resolution": (8, 8)}
    assert viewer.render(scene, **view)[4, 4].tolist() == [255, 0, 255]


@pytest.mark.parametrize(
    ("modules", "cause"),
    [
        ((b"", b""), "no compiled modules"),
        ((b"LOMS" + bytes(9),) * 2, "SMOL-V"),
        ((bytes(40),) * 2, "fragment shader"),
        ("lights.sun", "a block of the engine's"),
    ],
)
def test_a_shader_that_cannot_run_keeps_its_state_and_texture(modules, cause, compiled):
    state = RenderState(blend=ADDITIVE_BLEND, cull=False)
    modules = compiled(modules) if isinstance(modules, str) else modules
    asset = shader(MEMBERS, ["normalTex", "albedoTex"], state=state, modules=modules)
    textures = {"normalTex": flat_texture(2), "albedoTex": flat_texture(8)}
    scene, instance = only_instance(asset, {}, textures)
    material = instance.material
    assert (material.shader, material.state, material.texture.width) == (None, state, 8)
    assert [(f.code, cause in f.message) for f in scene.findings] == [("shader-not-run", True)]


def test_without_its_shader_a_material_still_gives_texture_uvs_and_queue():
    home = Home()
    constants = {"matParams.uvScaleOffset": floats(2, 3, 4, 5)}
    textures = {"baseColorTex": home.add(flat_texture())}
    stored = build_material(
        AssetRef(1, 2, 3), constants, textures, blended=True, old_generation=True
    )
    home.drawn("one", home.add(stored))
    scene = home.load()
    material = scene.instances[0].material
    assert (material.alpha_mode, material.texture.width) == ("blend", 4)
    assert material.uv_transform.tolist() == [[2, 0, 4], [0, 3, 5]]
    assert codes(scene) == ["missing-asset"]


def test_entities_share_a_material_until_one_overrides_it():
    home = Home()
    material = home.material(shader(float_members(baseColorFactor=[1, 1, 1, 1])))
    home.drawn("a", material)
    home.drawn("b", material)
    home.drawn("red", material, overrides({"matParams.baseColorFactor": (1, 0, 0, 1)}))
    texture = {"parameterName": "baseColorTex", "texture": home.add(flat_texture())}
    swap = component("MaterialPropertyOverrides", textureParameters=[{"data": texture}])
    home.drawn("textured", material, swap)
    a, b, red, textured = (each.material for each in home.load().instances)
    assert a is b
    assert (a.colour.tolist(), red.colour.tolist()) == ([1, 1, 1, 1], [1, 0, 0, 1])
    assert (a.texture, textured.texture.width) == (None, 4)


def test_the_constants_of_our_own_shaders_reach_the_builtin_fields():
    members = float_members(
        alphaCutoff=[0.25], wrapModes=[1, 2, 1, 0], lightmapGain=[2, 3, 4, 0], uv1InColor=[65535]
    )
    textures = {"trackVatTex": flat_texture(1), "lightmapTex": flat_texture(2)}
    mesh = triangle(colours=(255, 255, 0, 128))
    _, instance = only_instance(shader(members, list(textures)), {}, textures, mesh=mesh)
    material = instance.material
    assert (material.alpha_cutoff, material.texture, instance.mesh.colours) == (0.25, None, None)
    assert material.sampler == Sampler(wrap_u=Wrap.CLAMP, wrap_v=Wrap.MIRROR, nearest=True)
    assert (instance.lightmap.texture.width, *instance.lightmap.gain) == (2, 2, 3, 4)
    assert instance.mesh.uv2[0] == pytest.approx([1, 0.5], abs=1e-4)


def test_a_track_texture_becomes_uv_and_tint_tracks():
    texels = np.zeros((2, 10, 4), np.float16)
    texels[0, :4, :3] = (1, 0, 0), (0, 1, 0), (1, 0, 2), (0, 1, 0)  # one span: u scrolls by 2
    texels[0, 6, 2] = 0.5  # and by this much more
    texels[0, 8:], texels[1, 8:] = (1, 0, 0, 1), (0, 1, 0, 1)  # two spans: red, then green
    keys = {"trackVatTex": build_texture(images.from_pixels("", texels))}
    asset = shader(float_members(trackTiming=[1, 0.25, 2, 1]), list(keys))
    scene, instance = only_instance(asset, {}, keys)
    assert Poser(scene).loops(instance) == [1, 4]
    assert uv_matrix(instance, 6).tolist() == [[1, 0, 1.25], [0, 1, 0]]
    assert tint(instance, np.array([0.49, 0.5, 1]))[:, 0].tolist() == [1, 0, 1]


def test_an_entity_picks_its_vat_track_and_atlas_cell():
    offsets = np.zeros((4, 2, 4), np.float16)
    offsets[2:, 1, 0] = 10, 20  # column 1 of the second track
    integers = {"atlasSubDivX": 4, "atlasSubDivY": 2, "vat_AnimTracksCount": 2}
    constants = {f"matParams.{name}": struct.pack("<i", value) for name, value in integers.items()}
    home = Home()
    texture = home.add(build_texture(images.from_pixels("", offsets)))
    material = home.add(build_material(AssetRef(1, 2, 3), constants, {"vatAnimTex": texture}))
    picks = {"instance.animTrackIndex": (1,), "instance.atlasCellIndex": (5,)}
    mesh = triangle(layouts.VAT_LAYOUT, uv2=[(1, 0), (0, 0), (2, 0)])
    home.drawn("fish", material, overrides(picks), mesh=mesh)
    scene = home.load()
    (fish,) = scene.instances
    assert Poser(scene).vertices(fish, 1 / 60)[:, 0] == pytest.approx([15, 1, 0])
    assert fish.material.uv_transform.tolist() == [[0.25, 0, 0.25], [0, 0.5, 0.5]]
    assert codes(scene) == ["missing-asset", "vat-column-past-end"]


def test_stock_flipbooks_step_in_builtin_shading():
    sheet = float_members(numCols=[4], numRows=[2], timeOffset=[2.5], scaleUVX=[1], scaleUVY=[1])
    _, instance = only_instance(shader(sheet))
    cells = uv_matrix(instance, np.array([2.4, 2.6, 5.6, 8.4]) / 20)[:, :, 2] * (4, 2)
    assert cells.tolist() == [[0, 1], [1, 1], [0, 0], [2, 0]]
    _, water = only_instance(shader(float_members(numCols=[2], numRows=[2], speed=[10])))
    assert uv_matrix(water, 0.35).tolist() == [[1, 0, 0.5], [0, 1, 1]]


def astc_texture(pixels, code, side=6):
    blocks = astc.encode(pixels, (side, side), quality=10)
    height, width = pixels.shape[:2]
    return TextureAsset(format=code, width=width, height=height, level_count=1, texels=blocks)


def test_an_entitys_hdr_lightmap_is_found_however_it_is_nested():
    home = Home()
    texture = home.add(astc_texture(np.full((12, 12, 4), (4, 2, 1, 1), np.float32), 18))
    lighting = {"data": {"lightMapTexture": texture, "lightmapUvScale": vector((0.5, 0.25))}}
    home.entity("lit", home.mesh(triangle(layouts.VAT_LAYOUT), lightingParams=lighting))
    lightmap = home.load().instances[0].lightmap
    assert (*lightmap.scale, *lightmap.offset) == (0.5, 0.25, 0, 0)
    assert lightmap.texture.encoding is Encoding.ASTC_HDR
    assert images.decode(lightmap.texture)[0, 0] == pytest.approx([4, 2, 1, 1], rel=0.02)


@pytest.mark.parametrize("code", [99, 18])
def test_the_length_of_the_texels_overrules_a_format_that_cannot_be_right(code):
    scene = load(bytes_of(astc_texture(np.full((50, 50, 4), 90, np.uint8), code, side=5)))
    assert (scene.textures[0].block, codes(scene)) == ((5, 5), ["texture-format-guessed"])


def test_a_texture_without_a_version_is_washed_out():
    old = flat_texture()
    old.version = 0
    scene, instance = only_instance(shader(), {}, {"baseColorTex": old})
    assert (instance.material.texture.srgb, codes(scene)) == (False, ["texture-sampled-as-linear"])


def test_the_largest_readable_stream_of_a_texture_is_used():
    home = Home()
    home.drawn("one", home.material(shader(), {}, {"baseColorTex": flat_texture(2)}))
    stream = "content/meta/test/asset0/__tex_sub_targets___ab/stream{}_x".format
    streams = {stream(n): bytes_of(flat_texture(side)) for n, side in enumerate((8, 16, 4))}
    scene = load(zipped(files_of(home.write()) | streams | {stream(3): b"cut"}))
    assert (scene.textures[0].width, codes(scene)) == (16, ["damaged-asset"])


def test_a_mesh_is_a_sky_if_its_shader_follows_the_camera(compiled):
    for vertex, is_sky in ((VERTEX, False), (SKY_VERTEX, True)):
        _, instance = only_instance(shader(modules=compiled("vec4(1)", vertex)))
        assert instance.sky == is_sky


def test_a_skybox_without_a_mesh_surrounds_the_camera():
    faces = np.zeros((6, 2, 2, 4), np.uint8)
    faces[5, ..., 0] = faces[0, ..., 1] = 255  # −Z is red and +X green
    cube = TextureAsset(format=4, width=2, height=2, level_count=1, faces=6, texels=faces.tobytes())
    home = Home()
    home.entity("sky", component("Skybox", colorTexture=home.add(cube)))
    scene, eye = home.load(), np.array([500, 0, 0])
    for direction, channel in (((0, 0, -1), 0), ((1, 0, 0), 1)):
        view = {"camera_position": tuple(eye), "camera_focal_point": tuple(eye + direction)}
        pixel = viewer.render(scene, resolution=(8, 8), **view)[4, 4]
        assert (pixel > 200).tolist() == [index == channel for index in range(3)]
