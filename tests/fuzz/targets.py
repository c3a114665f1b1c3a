"""What is fuzzed. A target takes bytes, and fails by raising anything but HslviewError."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hslview.cook import CookOptions, cook
from hslview.cook.apk import android_manifest, signature
from hslview.cook.check import check
from hslview.cook.write.sound import playable
from hslview.formats import HslviewError, load, spirv
from hslview.formats.asobo.bigfile import lz
from hslview.formats.codecs import images, smolv
from hslview.formats.export import to_glb
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.reading.archive import open_source
from hslview.formats.scene import Sound
from hslview.viewer import compare, pose, render
from hslview.viewer.cli.commands.info import summarise
from hslview.viewer.settings import View
from tests.fuzz import mutations, promises, seeds

_TIMES = np.array([0, 0.37, 1000])
# A few bytes can ask for a scene that is within the limits, and slow only by being large.
_MOST_TEXELS, _MOST_VERTICES = 1 << 20, 10_000


def _small(scene):
    vertices = sum(len(each.mesh.positions) for each in scene.instances)
    texels = sum(each.width * each.height for each in scene.textures)
    return vertices <= _MOST_VERTICES and texels <= _MOST_TEXELS


def _assert_is_json(document):
    json.dumps(document, allow_nan=False)


def read(data):
    """Load, and do all that needs neither OpenGL nor a cook."""
    scene = load(data)
    promises.assert_kept(scene)
    _assert_is_json([summarise(scene), scene.details, [f.to_json() for f in scene.findings]])
    if not _small(scene):
        return
    poser = Poser(scene)
    for each in scene.instances:
        for values in (poser.vertices(each, _TIMES), uv_matrix(each, _TIMES), tint(each, _TIMES)):
            assert np.isfinite(values).all()
    for texture in scene.textures:
        _decode(texture)
    for attachment in scene.attachments:
        with suppress(HslviewError):
            attachment.read()


def _decode(texture):
    for level in range(len(texture.levels)):
        with suppress(HslviewError):
            texels = images.decode(texture, level, texture.faces - 1)
            assert texels.shape == (*texture.level_size(level)[::-1], 4)
            assert np.isfinite(texels).all()


def draw(data):
    scene = load(data)
    if _small(scene):
        views = list(View)
        for view in (View.SHADED, views[zlib.crc32(data) % len(views)]):
            render(scene, resolution=(32, 32), animation_time=0.37, view=view)
        pose(scene, 0.37)


def port(data):
    """Export, cook, and check the cook."""
    scene = load(data)
    if not _small(scene):
        return
    with suppress(HslviewError):
        to_glb(scene)
    cooked = cook(scene, options=CookOptions(quality="fast", sign=False))
    _assert_is_json(cooked.to_json())
    promises.assert_kept(load(cooked.apk))


def compare_with_cook(data):
    scene = load(data)
    if _small(scene):
        _assert_is_json(compare(scene).to_json())


def check_home(data):
    _assert_is_json(check(data).to_json())


def translate(data):
    files = open_source(data).files
    spirv.translate(files.read("vert"), files.read("frag"))


def unpack_module(data):
    assert len(smolv.unpack(data)) == int.from_bytes(data[20:24], "little")


def convert_sound(data):
    playable(Sound(name="sound", data=data), [])


def read_android_manifest(data):
    android_manifest.meta_data(android_manifest.read(data))


class Target(NamedTuple):
    seeds: Callable[[], list[bytes]]
    use: Callable[[bytes], object] = read
    mutate: Callable[..., bytes] = mutations.mutate
    examples: int = 40  # in the test suite

    def run(self, data):
        """Whether the input was accepted."""
        try:
            self.use(data)
        except HslviewError:
            return False
        return True


def _homes():
    return [*seeds.gltf_homes(), *seeds.opa_homes(), *seeds.v205_homes(), *seeds.levels()]


TARGETS = {
    "archive": Target(seeds.archives, mutate=mutations.mutate_bytes),
    "gltf": Target(seeds.gltf_files),
    "texture": Target(seeds.textures),
    "opa": Target(seeds.opa_files),
    "v205": Target(seeds.v205_homes),
    "mesh": Target(seeds.meshes),
    "v205-texture": Target(seeds.v205_textures),
    "material": Target(seeds.materials),
    "shader": Target(seeds.shader_assets),
    "manifest": Target(seeds.manifests),
    "hstf": Target(seeds.templates),
    "hzan-acl": Target(seeds.animations),
    "spirv": Target(seeds.shader_passes, translate),
    "smolv": Target(seeds.packed_modules, unpack_module, mutations.mutate_bytes, examples=200),
    "bigfile": Target(seeds.big_files),
    "lz": Target(seeds.packed_streams, lz.unpack),
    "android-manifest": Target(seeds.android_manifests, read_android_manifest),
    "signature": Target(seeds.signed_apks, signature.verify, mutations.mutate_bytes),
    "sound": Target(seeds.sounds, convert_sound),
    "check": Target(seeds.cooked_apks, check_home, examples=20),
    "draw": Target(_homes, draw, examples=15),
    "draw-shader": Target(seeds.cooks, draw, mutations.mutate_shaders, examples=10),
    "port": Target(_homes, port, examples=15),
    "compare": Target(_homes, compare_with_cook, examples=3),
}
