"""The colour of each kind of material, worked out here, in the source, its cook and the exports."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hslview.cook import CookOptions, cook
from hslview.formats import load
from hslview.formats.export import to_glb
from hslview.formats.geometry.pose import Poser
from hslview.viewer import compare, render
from tests.formats.export.conftest import validate  # noqa: F401
from tests.formats.homes import QUAD_UV, Gltf, apk, codes

WALL = np.array([0.02, 0.06, 0.25])
LEFT, RIGHT = (140, 70, 40), (60, 120, 90)
DARK, LAMP = (0, 0, 0), (180, 150, 60)
TINT = np.array([0.5, 1, 0.25])
TIME = 0.5
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
# The left half of set 1 is the right half of set 0.
UV_SETS = {"TEXCOORD_0": QUAD_UV, "TEXCOORD_1": QUAD_UV * (-1, 1) + (1, 0)}


def linear(colour):
    share = np.array(colour) / 255
    return np.where(share < 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def srgb(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def halves(left, right, side=16):
    file = io.BytesIO()
    texels = np.uint8([[left, right]]).repeat(side, axis=0).repeat(side // 2, axis=1)
    Image.fromarray(texels).save(file, "PNG")
    return file.getvalue()


IMAGES = {
    "base": halves(LEFT, RIGHT),
    "holed": halves((*LEFT, 0), (*RIGHT, 255)),
    "misty": halves((*LEFT, 51), (*RIGHT, 204)),
    "solid": halves((*LEFT, 255), (*RIGHT, 255)),
    "lamps": halves(DARK, LAMP, side=32),
    "lamps with alpha": halves((*DARK, 255), (*LAMP, 0)),
    "orm": halves((255, 9, 200), (51, 200, 9)),
}
A, B, L = linear(LEFT), linear(RIGHT), linear(LAMP)
WHITE, BLACK = [1, 1, 1], [0, 0, 0, 1]


def slot(image, uv_set=0, **more):
    return {"index": list(IMAGES).index(image), "texCoord": uv_set, **more}


def base(image=None, factor=(1, 1, 1, 1), mode="OPAQUE"):
    pbr = {"baseColorFactor": list(factor)} | ({"baseColorTexture": slot(image)} if image else {})
    return {"pbrMetallicRoughness": pbr, "alphaMode": mode}


def lamps(*place, image="lamps", **more):
    return {"emissiveTexture": slot(image, *place, **more), "emissiveFactor": WHITE}


def using(**extensions):
    return {"extensions": extensions}


def over(colour, alpha):
    return alpha * colour + (1 - alpha) * WALL


SHADE = {"occlusionTexture": slot("orm", 1)}  # 0.2 on the left, 1 on the right
SHIFTED = using(KHR_texture_transform={"offset": [0.5, 0]})
UNLIT = using(KHR_materials_unlit={})
STRONG = using(KHR_materials_emissive_strength={"emissiveStrength": 3})
GLASS = using(KHR_materials_transmission={"transmissionFactor": 1})
PANES = {"transmissionFactor": 1, "transmissionTexture": slot("orm")}
MOZ = {"KHR_materials_unlit": {}, "MOZ_lightmap": slot("lamps", 1, intensity=2)}
SCROLL = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset"
# A material, and the light that leaves its left and right halves. Words in the name shape the mesh.
CASES = {
    "sum": (base("base") | lamps(), A, B + L),
    "sum with a plain colour": (
        base(factor=(0.3, 0, 0, 1)) | lamps(),
        (0.3, 0, 0),
        np.add(L, (0.3, 0, 0)),
    ),
    "plain emission": (base("base") | {"emissiveFactor": [0.2] * 3}, A + 0.2, B + 0.2),
    "other UV set": (base("base") | lamps(1), A + L, B),
    "other transform": (base("base") | lamps(**SHIFTED), A + L, B),
    "emission's own alpha": (base("base") | lamps(1, image="lamps with alpha"), A + L, B),
    "strength": (base("base") | lamps() | STRONG, A, B + 3 * L),
    "strength alone": (base(factor=BLACK) | lamps() | STRONG, 0, 3 * L),
    "default grey": (base(factor=(0.8, 0.8, 0.8, 1)) | lamps(), 0, L),
    "one image twice": (base("solid") | lamps(image="base") | STRONG, A, B),
    "unlit": (base("base") | lamps() | SHADE | UNLIT, A, B),
    "unlit and black": (base(factor=BLACK) | lamps() | UNLIT, 0, L),
    "coloured": (base("base") | lamps(), A * TINT, B * TINT + L),
    "coloured, untextured": (lamps(), TINT, TINT + L),
    "cut-out": (base("holed", mode="MASK") | lamps(), WALL, B + L),
    "coloured cut-out": (base("holed", mode="MASK") | lamps(1), WALL, B * TINT),
    "neon": (base("holed", BLACK, "BLEND") | lamps(), WALL, L),
    "neon on its own UVs": (base("misty", BLACK, "BLEND") | lamps(1), over(L, 0.2), over(0, 0.8)),
    "blended glow": (base("misty", mode="BLEND") | lamps(1), over(A + L, 0.2), over(B, 0.8)),
    "ORM": (base("base") | {"occlusionTexture": slot("orm")}, A, 0.2 * B),
    "half strength": (
        base("base") | {"occlusionTexture": slot("orm", 1, strength=0.5)},
        0.6 * A,
        B,
    ),
    "shifted bake": (base("base") | {"occlusionTexture": slot("orm", **SHIFTED)}, 0.2 * A, B),
    "ORM and emission": (
        base("base") | lamps() | {"occlusionTexture": slot("orm")},
        A,
        0.2 * B + L,
    ),
    "bake and emission": (base("base") | lamps() | SHADE, 0.2 * A, B + L),
    "coloured bake": (base("base") | SHADE, 0.2 * A * TINT, B * TINT),
    "MOZ_lightmap": (base("base") | using(**MOZ), 2 * A * L, 0),
    "skinned bake": (base("base") | lamps() | SHADE, 0.2 * A, B + L),
    "morphing bake": (base("base") | lamps() | SHADE, 0.2 * A, B + L),
    "morphing ORM": (base("base") | {"occlusionTexture": slot("orm")}, A, 0.2 * B),
    "glass": (base("holed") | GLASS, over(A, 0.12), over(B, 0.12)),
    "glass in a frame": (
        base("base") | using(KHR_materials_transmission=PANES),
        over(A, 0.12),
        over(B, 0.824),
    ),
    "pulsing": (base("base") | lamps(), A, B + 0.25 * L),
    "fading": (base("base", mode="BLEND") | lamps(), over(A, 0.25), over(B + L, 0.25)),
    "scrolling": (base("base") | lamps(), B, A + L),
}
KEYS = {
    "pulsing": ("emissiveFactor", [[0, 0, 0], WHITE]),
    "fading": ("pbrMetallicRoughness/baseColorFactor", [[1, 1, 1, 0], [1, 1, 1, 1]]),
    "scrolling": (SCROLL, [[0, 0], [2, 0]]),
}


def animate(gltf, pointer, values, times=(0.0, 2.0), interpolation="LINEAR"):
    gltf.clip(pointer, (None, "pointer", times, values, interpolation))
    target = gltf.json["animations"][-1]["channels"][0]["target"]
    target |= using(KHR_animation_pointer={"pointer": pointer})


def gallery():
    """Every case on a square of its own, in rows of six before a wall."""
    gltf = Gltf()
    for name, data in IMAGES.items():
        gltf.texture(f"{name}.png", data)
    paint = gltf.add("materials", **base(factor=(*WALL, 1)))
    gltf.place(gltf.primitive(CORNERS * 9 - (1, 1, 0.01), material=paint), name="wall")
    for number, (name, (fields, *_)) in enumerate(CASES.items()):
        corner, attributes, node = (number % 6, number // 6, 0), dict(UV_SETS), {}
        material = gltf.add("materials", name=name, **fields)
        if "coloured" in name:
            attributes["COLOR_0"] = np.tile(TINT, (4, 1))
        if "skinned" in name:
            attributes |= {"JOINTS_0": np.zeros((4, 4), np.uint8), "WEIGHTS_0": np.eye(4)[[0] * 4]}
            node["skin"] = gltf.add("skins", joints=[bone := gltf.add("nodes")])
            gltf.clip(name, (bone, "translation", [0.0, 2], [[0, 0, 0], [0, 0, 0.1]]))
        primitive = gltf.primitive(CORNERS + corner, attributes=attributes, material=material)
        if "morphing" in name:
            primitive["targets"] = [{"POSITION": gltf.accessor(CORNERS[:, ::-1] * (0, 0, 0.1))}]
        index = gltf.place(primitive, name=name, **node)
        if "morphing" in name:
            gltf.clip(name, (index, "weights", [0.0, 1, 2], [0.0, 1, 0]))
        if name in KEYS:
            animate(gltf, f"/materials/{material}/{KEYS[name][0]}", np.float32(KEYS[name][1]))
    return gltf


def wrong_colours(scene, skip=()):
    angle = np.degrees(2 * np.arctan(3 / 20))
    camera = {"camera_position": (3, 3, 20), "camera_focal_point": (3, 3, 0)}
    pixels = render(
        scene, resolution=(192, 192), camera_view_angle=angle, animation_time=TIME, **camera
    )
    wrong = {}
    for number, (name, (_, *sides)) in enumerate(CASES.items()):
        seen = pixels[176 - number // 6 * 32, number % 6 * 32 + np.array([8, 24])]
        expected = np.array([srgb(np.broadcast_to(side, 3)) for side in sides])
        if np.abs(seen - expected).max() > 3 and name not in skip:
            wrong[name] = seen.tolist(), expected.round().tolist()
    return wrong


@pytest.fixture(scope="module")
def source():
    return load(apk(gallery().files()), name="gallery.apk")


@pytest.fixture(scope="module")
def cooked(source):
    return load(cook(source, options=CookOptions(sign=False)).apk, name="cook.apk")


def test_the_source_has_each_colour(source):
    assert wrong_colours(source) == {}
    assert codes(source) == ["glass-approximated"]


def test_the_cook_has_each_colour(cooked):
    assert wrong_colours(cooked) == {}


def test_compare_passes_a_glow_and_misses_it_when_it_is_gone(source):
    pair = replace(source, instances=[e for e in source.instances if e.name == "bake and emission"])
    cooked = load(cook(pair, options=CookOptions(sign=False, check=False)).apk)
    assert compare(pair, cooked).ok
    assert not compare(pair, replace(cooked, instances=cooked.instances[:1])).ok


def test_the_exports_have_each_colour(source, cooked, validate, tmp_path):  # noqa: F811
    for name, scene in {"source.glb": source, "cook.glb": cooked}.items():
        (tmp_path / name).write_bytes(to_glb(scene)[0])
        assert wrong_colours(load(tmp_path / name), skip=[*KEYS, "morphing bake"]) == {}, name
    assert validate(tmp_path.iterdir()) == []


def test_emission_takes_a_second_draw_only_where_one_texture_cannot_hold_it(source):
    glowing = {each.name for each in source.instances if each.glow}
    assert glowing >= {"other UV set", "coloured", "bake and emission"}
    assert glowing.isdisjoint({"sum", "plain emission", "cut-out", "neon", "ORM and emission"})


def test_a_glow_is_cooked_to_exactly_the_places_of_its_surface(cooked):
    for name in ("skinned bake",):
        both = [each for each in cooked.instances if each.name == name]
        surface, glow = (Poser(cooked).vertices(each, np.linspace(0, 2, 23)) for each in both)
        assert np.array_equal(surface, glow), name


def test_blend_is_opaque_only_where_nothing_has_alpha():
    def mode(fields, **attributes):
        gltf = Gltf()
        for name, data in IMAGES.items():
            gltf.texture(f"{name}.png", data)
        material = gltf.add("materials", **fields)
        gltf.place(gltf.primitive(attributes=UV_SETS | attributes, material=material))
        return gltf.load().instances[0].material.alpha_mode

    assert mode(base("solid", mode="BLEND")) == mode(base("base", mode="BLEND")) == "opaque"
    assert mode(base(mode="BLEND"), COLOR_0=np.ones((4, 4))) == "opaque"
    assert mode(base(mode="BLEND"), COLOR_0=np.full((4, 4), 0.9)) == "blend"
    assert mode(base("holed", mode="BLEND")) == mode(base(None, [0.9] * 4, "BLEND")) == "blend"


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_closed_blended_mesh_has_its_near_side_on_top_from_both_ends(inside_out):
    corners = np.float32([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    quads = np.array(
        [[1, 5, 7, 3], [4, 0, 2, 6], [0, 1, 3, 2], [5, 4, 6, 7], [3, 7, 6, 2], [0, 4, 5, 1]]
    )
    indices = quads[:, [0, 1, 2, 0, 2, 3]].ravel().astype(np.uint16)[:: -1 if inside_out else 1]
    red, green = np.array([1.0, 0, 0]), np.array([0, 1.0, 0])
    colours = {"COLOR_0": np.where(corners[:, 2:] > 0, red, green)}
    gltf = Gltf()
    material = gltf.add("materials", doubleSided=True, **base(None, (1, 1, 1, 0.75), "BLEND"))
    gltf.place(gltf.primitive(corners, indices, colours, material=material), translation=[0, 2, -4])
    scene = gltf.load()
    cooked = load(cook(scene, options=CookOptions(sign=False, check=False)).apk)
    for each in (scene, cooked):
        for z, near, far in ((0, red, green), (-8, green, red)):
            camera = {"camera_position": (0.1, 2, z), "camera_focal_point": (0.1, 2, -4)}
            seen = render(each, resolution=(9, 9), **camera)[4, 4]
            assert seen == pytest.approx(srgb(0.75 * near + 0.1875 * far), abs=2)
    assert compare(scene, cooked).ok


def test_the_makers_samples_show_their_stated_colours(samples):
    folder = samples / "makers"
    for name, points in json.loads((folder / "cases.json").read_bytes()).items():
        scene = load(folder / name)
        cooked = load(cook(scene, options=CookOptions(sign=False, check=False)).apk)
        for point in points:
            camera = {"camera_position": (0, 1.6, 0), "camera_focal_point": tuple(point["at"])}
            for each in (scene, cooked):
                seen = render(each, resolution=(33, 33), camera_view_angle=30, **camera)[16, 16]
                assert seen.astype(int) == pytest.approx(point["rgb"], abs=point["within"]), name
