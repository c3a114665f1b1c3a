import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import texture2ddecoder

from hslview.formats import load
from hslview.formats.codecs import astc, images, ktx
from hslview.formats.errors import FormatError
from hslview.formats.texture import Encoding, Texture

RAMP = np.add.outer(np.arange(48) * 2, np.arange(29) * 5)
PICTURE = np.dstack([RAMP, RAMP // 2, np.full((48, 29, 2), (90, 255))]).astype(np.uint8)


def compressed(pixels, block):
    height, width = pixels.shape[:2]
    level = astc.encode(pixels, block, quality=10)
    return Texture(
        name="x", width=width, height=height, encoding=Encoding.ASTC, levels=[level], block=block
    )


def decoded_by_another_library(texture):
    size = (texture.width, texture.height)
    bgra = texture2ddecoder.decode_astc(bytes(texture.levels[0]), *size, *texture.block)
    return np.frombuffer(bgra, np.uint8).reshape(*size[::-1], 4)[..., [2, 1, 0, 3]].astype(int)


def sample(samples, name):
    return images.open_texture((samples / "textures" / name).read_bytes(), name)


@pytest.mark.parametrize("block", astc.FOOTPRINTS, ids=str)
def test_each_footprint_survives_ktx(block):
    texture = images.open_texture(ktx.write(compressed(PICTURE, block)), "x")
    assert (texture.encoding, texture.block) == (Encoding.ASTC, block)
    assert np.abs(decoded_by_another_library(texture) - images.decode(texture)).max() <= 1


@pytest.mark.parametrize("block", astc.FOOTPRINTS, ids=str)
def test_blocks_of_one_colour_are_exact(block):
    colours = np.random.default_rng(0).integers(0, 256, (3, 2, 4), np.uint8)
    pixels = colours.repeat(block[1], axis=0).repeat(block[0], axis=1)[:-1, :-2]
    assert (decoded_by_another_library(compressed(pixels, block)) == pixels).all()


def test_strips_encoded_on_many_threads_join_to_the_whole():
    strips = [PICTURE[top : top + 6] for top in range(0, 48, 6)]
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda strip: astc.encode(strip, (6, 6), quality=10), strips)
    assert b"".join(parts) == compressed(PICTURE, (6, 6)).levels[0]


@pytest.mark.parametrize("flat", [True, False])
def test_hdr_is_told_by_its_blocks(flat):
    light = np.ones((48, 29, 4), np.float32)
    light[..., :3] = 6 if flat else 4 + PICTURE[..., :3] / 40
    texture = images.open_texture(ktx.write(compressed(light, (4, 4))), "x")
    assert texture.encoding is Encoding.ASTC_HDR
    np.testing.assert_allclose(images.decode(texture), light, rtol=0.05)


def cube():
    texels = np.arange(6, dtype=np.float16).repeat(2 * 2 * 4)
    return Texture(
        name="x", width=2, height=2, encoding=Encoding.RGBA16F, levels=[texels.tobytes()], faces=6
    )


@pytest.mark.parametrize("faces_counted", [1, 6])
def test_a_cube_may_declare_one_face_or_all(faces_counted):
    data = bytearray(ktx.write(cube()))
    struct.pack_into("<I", data, 64, 32 * faces_counted)
    texture = images.open_texture(bytes(data), "x")
    assert [images.decode(texture, face=face).mean() for face in range(6)] == list(range(6))


def test_a_lone_cube_opens_as_a_sky_with_each_face_in_its_direction():
    faces = load(ktx.write(cube()), name="sky.ktx").instances
    centres = [np.sign(face.mesh.positions.mean(axis=0)).tolist() for face in faces if face.sky]
    assert centres == [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
    assert [images.decode(face.material.texture).mean() for face in faces] == list(range(6))


def test_a_footprint_that_does_not_fit_the_data_is_refused():
    data = bytearray(ktx.write(compressed(PICTURE, (8, 6))))
    struct.pack_into("<I", data, 28, 0x93B7)
    with pytest.raises(FormatError, match="astc 8x8 needs"):
        images.open_texture(bytes(data), "x")


def test_every_sample_opens_and_decodes(samples):
    paths = sorted((samples / "textures").glob("*/*"))
    assert len(paths) >= 21
    for path in paths:
        scene = load(path)
        (texture,) = scene.textures
        assert scene.format == "texture"
        size = np.ptp(scene.instances[0].mesh.positions, axis=0)
        assert size[0] / size[1] == pytest.approx(texture.width / texture.height, rel=1e-5)
        for level in range(len(texture.levels)):
            assert images.decode(texture, level).shape[1::-1] == texture.level_size(level)
        if "astc" in texture.encoding:
            assert np.abs(decoded_by_another_library(texture) - images.decode(texture)).max() <= 1


@pytest.mark.parametrize(
    ("first", "second", "mean_error"),
    [
        ("texturearray_astc_8x8_unorm.ktx", "texturearray_astc_8x8_unorm.ktx2", 0),
        ("rgba-reference.ktx", "rgba-reference-u.ktx2", 0),
        ("rgb-mipmap-reference.ktx", "rgba_mipmap_astc.ktx2", 0),
        ("rgb-mipmap-reference.ktx", "rgba-mipmap-reference-basis.ktx2", 3),
        ("etc1.ktx", "etc2-rgb.ktx", 3),
    ],
)
def test_one_picture_in_two_formats_agrees(samples, first, second, mean_error):
    first, second = (sample(samples, f"khronos/{name}") for name in (first, second))
    assert len(first.levels) == len(second.levels)
    for level in range(len(first.levels)):
        difference = images.decode(first, level).astype(int) - images.decode(second, level)
        assert np.abs(difference).mean() <= mean_error


def test_damaged_basis_data_is_named_or_still_decodes(samples):
    data = np.fromfile(samples / "textures/khronos/rgba-mipmap-reference-basis.ktx2", np.uint8)
    random, messages = np.random.default_rng(0), []
    for _ in range(40):
        damaged = data.copy()
        damaged[random.integers(48, len(data), 2)] = random.integers(0, 256, 2)
        try:
            assert images.decode(images.open_texture(damaged.tobytes(), "x")).shape == (64, 64, 4)
        except FormatError as error:
            messages.append(str(error))
    assert 0 < len(messages) < 40
    assert all("Basis Universal data is damaged" in each for each in messages)


def test_padded_rows_stay_aligned_down_the_mips(samples):
    texture = sample(samples, "khronos/not4_rgb888_srgb.ktx")
    halved = images.decode(texture).reshape(135, 2, 135, 2, 4).mean(axis=(1, 3))
    assert np.abs(halved - images.decode(texture, 1)).mean() < 6
