import numpy as np
import pytest
from pytest import approx

from hslview.formats.codecs import astc
from hslview.formats.material import Material, Sampler, Wrap
from hslview.formats.texture import Encoding, Texture
from hslview.viewer import render
from hslview.viewer.gl import memory
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer import probe, textures, uploads
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.scenes import (
    AMBER,
    BLUE,
    CAMERA,
    FRONT,
    GREEN,
    RED,
    SIZE,
    at,
    encoded,
    largest_difference,
    png,
    preview_cook,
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
    monkeypatch.setattr(uploads, "_STRIP_TEXELS", 2000)
    ours = [picture_of(texture, half) for half in (1, 0.5)]
    monkeypatch.setattr(gpu, "has_astc", True)
    monkeypatch.delattr(uploads, "decode")
    assert largest_difference(ours, [picture_of(texture, half) for half in (1, 0.5)]) <= 1
    assert ours[0].std() > 5


def rainbow():
    return chain([flat(RED, 96), flat(GREEN, 48), flat(BLUE, 24)])


def showing(texture, **fields):
    return scene_of(thing("sheet", sheet(half=1), Material(texture=texture, **fields)))


def centre(renderer):
    with Target(renderer.gpu, SIZE) as target:
        target.clear()
        renderer.draw(CAMERA, 0, SIZE)
        return at(target.read(), 0, 0)[:3]


def test_equal_textures_are_decoded_once_and_outlive_their_first_scene(gpu, monkeypatch):
    first, other = (
        Renderer(gpu, showing(rainbow())),
        chain([flat(AMBER, 96), *rainbow().levels[1:]]),
    )
    with Renderer(gpu, showing(other)) as unequal:
        assert centre(unequal) == approx(AMBER, abs=1)
    monkeypatch.delattr(uploads, "decode")
    with Renderer(gpu, showing(rainbow())) as second:
        first.release()
        assert centre(second) == approx(RED, abs=1)
    assert uploads.pool_of(gpu).lacking([uploads.Upload(rainbow(), 0)])


@pytest.mark.parametrize(("free", "colour", "side"), [(30_000, GREEN, 48), (8000, BLUE, 24)])
def test_top_mips_are_dropped_where_memory_is_short(gpu, monkeypatch, free, colour, side):
    monkeypatch.setattr(textures, "_SURE_TO_FIT", 0)
    monkeypatch.setattr(memory, "free_bytes", lambda _: free)
    with Renderer(gpu, showing(rainbow())) as renderer:
        assert centre(renderer) == approx(colour, abs=1)
        (finding,) = renderer.findings
    assert finding.code == "texture-too-large-to-show"
    assert f"chain at full size, so the viewer shows at most {side} texels" in finding.message


def test_a_driver_that_runs_out_of_memory_is_given_less(gpu, monkeypatch):
    allocate = gpu.raw.allocate

    def short_of_memory(texture, internal_format, sizes):
        if sizes[0][0] > 48:
            raise MemoryError
        allocate(texture, internal_format, sizes)

    monkeypatch.setattr(gpu.raw, "allocate", short_of_memory)
    with Renderer(gpu, showing(rainbow())) as renderer:
        assert centre(renderer) == approx(GREEN, abs=1)
        assert [each.code for each in renderer.findings] == ["texture-too-large-to-show"]


def test_an_image_past_the_drivers_limit_is_averaged_in_linear_light(gpu, monkeypatch):
    monkeypatch.setitem(gpu.ctx.info, "GL_MAX_TEXTURE_SIZE", 100)
    checks = np.indices((192, 192, 3))[:2].sum(axis=0) % 2 * 255
    with Renderer(gpu, showing(png(checks))) as renderer:
        assert centre(renderer) == approx([encoded(0.5)] * 3, abs=1)
        assert "at most 96 texels" in renderer.findings[0].message


def test_only_what_is_in_focus_is_held_at_full_size(gpu):
    with Renderer(gpu, showing(rainbow()), texture_side=32) as renderer:
        seen = [centre(renderer)]
        for indices in ([0], []):
            renderer.focus(indices)
            seen.append(centre(renderer))
        assert np.array(seen) == approx(np.array([BLUE, RED, BLUE]), abs=1)
        assert not renderer.findings


def test_a_probed_shader_finds_the_true_size_of_a_shrunk_texture(gpu):
    cook = preview_cook(showing(png(np.zeros((96, 96, 3))), sampler=Sampler(wrap_u=Wrap.CLAMP)))
    with Renderer(gpu, cook, texture_side=16) as renderer:
        assert probe.attributes(renderer, 0)[0].uv[:, 0].min() == approx(0.5 / 96)


def test_free_memory_is_known(gpu):
    assert 1e7 < memory.free_bytes(gpu) < 1e13
