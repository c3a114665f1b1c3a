"""Textures: pass-through, mips, quality and the cache."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hslview.cook.cache import Cache
from hslview.formats import load
from hslview.formats.codecs import astc
from hslview.formats.codecs.images import decode, from_pixels
from hslview.formats.material import Material
from hslview.formats.scene import Lightmap
from hslview.formats.texture import Encoding, Texture
from tests.cook.cooking import codes, cooked
from tests.viewer.scenes import BLENDED, png, scene_of, sheet, thing


def showing(texture, **fields):
    return scene_of(thing("sheet", sheet(), Material(texture=texture, **fields)))


def through(texture, quality="medium", **fields):
    result = cooked(showing(texture, **fields), quality=quality, check=False)
    return load(result.apk).instances[0].material.texture


def clouds(side=96):
    coarse = np.random.default_rng(0).integers(0, 256, (side // 4, side // 4, 4), np.uint8)
    return coarse.repeat(4, axis=0).repeat(4, axis=1) | np.uint8([0, 0, 0, 255])


def compressed(block):
    levels = [astc.encode(clouds(), block, quality=0)]
    return Texture(
        name="t", width=96, height=96, encoding=Encoding.ASTC, block=block, levels=levels
    )


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HSLVIEW_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_astc_passes_through_and_gains_the_mips_that_it_lacks():
    source = compressed((8, 8))
    back = through(source)
    assert (back.block, len(back.levels)) == ((8, 8), 7)
    assert bytes(back.levels[0]) == source.levels[0]
    assert [*map(bytes, through(back).levels)] == [*map(bytes, back.levels)]


@pytest.mark.parametrize(("limit", "side"), [(96, 96), (95, 48), (48, 48), (47, 24), (1, 1)])
def test_a_texture_over_the_size_limit_loses_its_top_mips_and_says_so(limit, side):
    whole = through(compressed((8, 8)))
    floats = from_pixels("hdr", clouds() / np.float32(64))
    for source in (whole, compressed((8, 8)), from_pixels("plain", clouds()), floats):
        result = cooked(showing(source), max_texture_size=limit, check=False)
        back = load(result.apk).textures[0]
        assert (back.width, back.height, len(back.levels)) == (side, side, side.bit_length())
        assert back.size_limit == (limit if side < 96 else None)
        assert codes(result) == ({"texture-shrunk"} if side < 96 else set())
        if source is whole:
            assert bytes(back.levels[0]) == bytes(whole.levels[7 - side.bit_length()])


def test_another_footprint_is_encoded_again_and_reported():
    result = cooked(showing(compressed((8, 6))))
    assert codes(result) == {"texture-reencoded"}
    assert load(result.apk).textures[0].block == (6, 6)


def test_higher_quality_is_nearer():
    errors = [
        np.square(decode(through(png(clouds(160)), quality)) - clouds(160).astype(float)).mean()
        for quality in ("fast", "medium", "high")
    ]
    assert errors[0] > errors[1] > errors[2]


def test_mips_average_light_and_not_bytes():
    stripes = np.zeros((96, 96, 3), np.uint8)
    stripes[::2] = 255
    assert np.abs(decode(through(png(stripes)), 1)[..., :3].astype(int) - 188).max() <= 1


@pytest.mark.parametrize(("fields", "green"), [({"state": BLENDED}, 0), ({}, 188)])
def test_clear_texels_tint_the_mips_only_where_they_are_seen(fields, green):
    stripes = np.full((96, 96, 4), (255, 0, 0, 255), np.uint8)
    stripes[::2] = (0, 255, 0, 0)
    assert abs(int(decode(through(png(stripes), **fields), 2)[5, 5, 1]) - green) <= 8


def test_a_cut_out_keeps_its_coverage_at_a_distance():
    leaves = np.full((256, 256, 4), 255, np.uint8)
    leaves[..., 3] = 255 * (np.random.default_rng(0).random((256, 256)) < 0.3)
    back = through(png(leaves), alpha_cutoff=0.5)
    for level in (2, 3):
        assert (decode(back, level)[..., 3] >= 128).mean() == pytest.approx(0.3, abs=0.08)


def test_odd_sizes_get_a_whole_chain():
    back = through(png(clouds(200)[:37]))
    assert [decode(back, n).shape[:2] for n in (0, 3, 7)] == [(37, 200), (4, 25), (1, 1)]


def test_equal_pictures_are_stored_once():
    things = [thing(str(n), sheet(n), Material(texture=png(clouds()))) for n in range(3)]
    assert len(load(cooked(scene_of(*things)).apk).textures) == 1


def test_a_lightmap_keeps_values_above_one():
    glow = Lightmap(texture=from_pixels("glow", np.full((8, 8, 3), 5.5, np.float32)))
    scene = scene_of(thing("wall", sheet(uv2=[(0, 0)] * 4), Material(), lightmap=glow))
    assert decode(load(cooked(scene).apk).instances[0].lightmap.texture)[0, 0, 0] == 5.5


def test_a_damaged_picture_costs_only_itself():
    broken = png(clouds())
    broken.levels = [bytes(broken.levels[0])[:200]]
    result = cooked(showing(broken))
    assert codes(result) == {"damaged-asset"}
    assert not result.ok
    assert load(result.apk).triangle_count == 2


def test_a_warm_cache_encodes_nothing(cache_folder, monkeypatch):
    scene = showing(png(clouds()))
    first = cooked(scene).apk
    monkeypatch.delattr(astc, "encode")
    assert cooked(scene).apk == first


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:99], lambda d: d[:-1] + b"?"])
def test_a_damaged_cache_entry_is_made_again(cache_folder, damage):
    scene = showing(png(clouds()))
    first = cooked(scene, walls=False).apk
    (entry,) = cache_folder.iterdir()
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    assert cooked(scene, walls=False).apk == first
    assert entry.read_bytes() == sound


def test_a_cache_folder_that_cannot_be_made_is_passed_over(cache_folder):
    cache_folder.write_text("a file")
    assert codes(cooked(showing(png(clouds())))) == set()


def test_cooks_can_share_a_cache_at_once(cache_folder):
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda _: cooked(showing(png(clouds())), walls=False).apk, range(4)))
    assert len(results) == len(list(cache_folder.iterdir())) == 1


def test_trimming_keeps_the_cache_within_its_size(cache_folder):
    cache = Cache()
    for key in "abcde":
        cache.put(key, bytes(1000))
    cache.trim(2500)
    assert sum(cache.get(key) is not None for key in "abcde") == 2
