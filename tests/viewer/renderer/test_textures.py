import numpy as np
import pytest
from pytest import approx

from hslview.formats.codecs import astc
from hslview.formats.material import Material, Sampler
from hslview.formats.texture import Encoding, Texture
from hslview.viewer import render
from hslview.viewer.renderer import textures
from tests.viewer.scenes import (
    AMBER,
    BLUE,
    FRONT,
    GREEN,
    RED,
    at,
    encoded,
    largest_difference,
    png,
    scene_of,
    sheet,
    thing,
)


def picture_of(texture, half=1.0, **fields):
    material = Material(texture=texture, **fields)
    return render(scene_of(thing("sheet", sheet(half=half), material)), **FRONT)


def chain(levels, encoding=Encoding.RGBA8, **fields):
    return Texture(name="chain", width=96, height=96, encoding=encoding, levels=levels, **fields)


def flat(colour, size):
    return np.full((size, size, 4), (*colour, 255), np.uint8).tobytes()


def test_a_texel_is_the_same_in_the_picture():
    assert (picture_of(png([[(200, 120, 40)]])) == (200, 120, 40)).all()


def test_every_byte_value_survives():
    texels = (np.arange(96 * 96 * 3) % 256).reshape(96, 96, 3)
    assert (picture_of(png(texels), sampler=Sampler(nearest=True)) == texels).all()


def test_a_linear_texture_is_encoded_on_the_way_out():
    picture = picture_of(chain([flat(AMBER, 96)], srgb=False))
    assert at(picture, 0, 0) == approx(encoded(np.array(AMBER) / 255), abs=1)


def test_missing_mips_are_made_in_linear_light():
    checks = np.indices((512, 512, 3))[:2].sum(axis=0) % 2 * 255
    assert largest_difference(picture_of(png(checks)), encoded(0.5)) <= 1


@pytest.mark.parametrize(("half", "colour"), [(1, RED), (0.5, GREEN), (0.25, BLUE), (0.06, BLUE)])
def test_stored_mips_are_used_even_where_the_chain_is_short(half, colour):
    texture = chain([flat(RED, 96), flat(GREEN, 48), flat(BLUE, 24)])
    assert at(picture_of(texture, half), 0, 0) == approx(colour, abs=1)


@pytest.mark.parametrize("srgb", [True, False])
@pytest.mark.parametrize("block", [(4, 4), (8, 6), (10, 5), (12, 12)])
def test_the_drivers_astc_decoding_agrees_with_ours(gpu, monkeypatch, block, srgb):
    if "GL_KHR_texture_compression_astc_ldr" not in gpu.ctx.extensions:
        pytest.skip("the driver has no ASTC")
    rng = np.random.default_rng(5)
    images = [rng.integers(40, 256, (size, size, 4), np.uint8) for size in (96, 48)]
    levels = [astc.encode(image, block, quality=0, srgb=srgb) for image in images]
    texture = chain(levels, Encoding.ASTC, block=block, srgb=srgb)
    monkeypatch.setattr(gpu, "has_astc", False)
    ours = [picture_of(texture, half) for half in (1, 0.5)]
    monkeypatch.setattr(gpu, "has_astc", True)
    monkeypatch.delattr(textures, "decode")
    assert largest_difference(ours, [picture_of(texture, half) for half in (1, 0.5)]) <= 1
    assert ours[0].std() > 5
