import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hslview.formats.codecs import images
from hslview.formats.geometry.pose import tint, uv_matrix
from hslview.formats.material import Wrap
from tests.formats.asobo.builder import BLUE, GREEN, RED, codes, dxt1


@pytest.fixture
def show(file, tmp_path):
    """Loads a triangle whose material is "paint"."""
    return lambda: file.world(file.mesh("mesh", "paint")).load(tmp_path)


@pytest.mark.parametrize(
    ("flags", "opacity", "alpha", "mode", "culled"),
    [
        (0, 1, 0, "opaque", True),
        (0x8000, 1, 0, "opaque", False),
        (0, 1, 1, "cutout", True),
        (0, 1, 2, "blend", False),
        (0x80000, 1, 2, "cutout", True),
        (0x100000, 0.5, 0, "blend", False),
        (0x1000, 1, 0, "additive", False),
        (19, 0.5, 2, "opaque", True),
    ],
)
def test_draw_modes(file, show, flags, opacity, alpha, mode, culled):
    file.material("paint", file.bitmap("map", alpha=alpha), render_flags=flags, opacity=opacity)
    material = show().instances[0].material
    assert (material.alpha_mode, material.state.cull) == (mode, culled)


def test_a_material_can_say_that_it_is_not_drawn(file, show):
    file.material("paint", render_flags=0x80)
    assert show().instances == []


def test_uvs_turn_and_scale_about_the_middle(file, show):
    file.material(
        "paint", uv_angle=np.pi / 2, uv_scale=(2, 3), uv_offset=(4, 5), render_flags=0x200
    )
    material = show().instances[0].material
    assert_allclose(material.uv_transform @ (1, 0.75, 1), (5, 4), atol=1e-6)
    assert (material.sampler.wrap_u, material.sampler.wrap_v) == (Wrap.REPEAT, Wrap.CLAMP)


def test_a_vehicle_shows_its_first_livery_intact_and_painted(file, show):
    texels = bytes([255, 0, 0, 255, 9, 9, 9, 0])  # blue, then a hole for the paint
    stripes = file.material(
        "stripes", file.bitmap("map", texels=texels, format=12, width=2, height=1)
    )
    file.add("MaterialAnim_Z", "LIVERY_01_LOD1", material=stripes)
    file.material("paint", header={"link_name": "LIVERY_XX_LOD1"}, render_flags=17)
    material = show().instances[0].material
    assert images.decode(material.texture).tolist() == [[[0, 0, 255, 255], [196, 48, 32, 255]]]
    assert_allclose(material.uv_transform @ (1, 1, 1), (0.5, 1))


@pytest.mark.parametrize(
    ("code", "texel", "rgba"),
    [
        (7, struct.pack("<H", 0x7C00), [255, 0, 0, 0]),
        (8, struct.pack("<H", GREEN), [0, 255, 0, 255]),
        (10, struct.pack("<H", 0x1234), [34, 51, 68, 17]),
        (13, bytes([1, 2, 3]), [3, 2, 1, 255]),
        (26, bytes([9]), [9, 9, 9, 255]),
    ],
)
def test_plain_texel_formats(file, tmp_path, code, texel, rgba):
    file.bitmap("map", texels=texel, format=code, width=1, height=1)
    assert images.decode(file.load(tmp_path).textures[0]).tolist() == [[rgba]]


def test_a_cube_is_a_column_of_its_faces(file, tmp_path):
    chains = b"".join(dxt1(colour) + dxt1(0) for colour in (RED, GREEN, BLUE) * 2)
    file.bitmap("sky", texels=chains, shape=2, further_levels=1)
    column = images.decode(file.load(tmp_path).textures[0])
    assert (column[::4, 0, :3] == np.tile(np.eye(3) * 255, (2, 1))).all()


@pytest.mark.parametrize("flaw", [{"width": 8}, {"width": 0}, {"height": 2**31}, {"format": 99}])
def test_a_damaged_bitmap_leaves_its_mesh_untextured(file, show, flaw):
    file.material("paint", file.bitmap("map", **flaw))
    scene = show()
    assert (scene.triangle_count, scene.textures, codes(scene)) == (1, [], ["damaged-asset"])


def keys(*pairs, mode=1):
    return {"mode": mode, "keys": [{"time": time, "value": value} for time, value in pairs]}


def test_tracks_replace_only_their_own_fields(file, show):
    file.material("paint", diffuse=(1, 0.5, 0), uv_offset=(7, 0))
    angle, opacity = keys((0, 0), (2, 2 * 4096)), keys((0, 4096), (1, 1024), mode=8)
    file.add(
        "MaterialAnim_Z", "spin", material="paint", duration=2, uv_angle=angle, opacity=opacity
    )
    (instance,) = show().instances
    for time in (0.31, 1.57):
        turned = (7.5 + np.cos(time), 0.5 - np.sin(time))
        assert_allclose(uv_matrix(instance, time) @ (1.5, 0.5, 1), turned, atol=1e-4)
    assert_allclose(tint(instance, np.array([0.999, 1])), [(1, 0.5, 0, 1), (1, 0.5, 0, 0.25)])
    assert instance.material.alpha_mode == "blend"


def test_a_flip_book_too_tall_for_one_texture_shows_its_first_frame(file, show):
    frames = [{"time": time, "value": file.bitmap(f"frame {time}")} for time in range(2)]
    file.material("paint", uv_scale=(1, 5000))
    file.add("MaterialAnim_Z", "book", material="paint", duration=2, flip_book=frames)
    scene = show()
    assert ([t.name for t in scene.textures], codes(scene)) == (["frame 0"], ["asobo-approximated"])
