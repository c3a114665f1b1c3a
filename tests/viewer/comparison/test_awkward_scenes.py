"""Faithful cooks of scenes that invite false alarms, and faults that could hide in them."""

from dataclasses import replace

import numpy as np
import pytest

from hslview.formats.animation import Channel, Interpolation, Track
from hslview.formats.codecs.images import from_pixels
from hslview.formats.material import ALPHA_BLEND, Material, RenderState
from hslview.formats.scene import Node
from hslview.viewer import compare
from tests.viewer import scenes
from tests.viewer.comparison.garden import garden, named, sheet
from tests.viewer.scenes import png, preview_cook, scene_of, thing


def only(*names):
    scene = garden()
    scene.instances = [named(scene, name) for name in names]
    return scene


def codes(source, spoiled):
    return [(f.code, f.mesh) for f in compare(source, preview_cook(spoiled)).findings if f.mesh]


def test_triangles_at_a_spheres_pole_are_not_missed():
    scene = only("wheel")
    ball = scene.instances[0].mesh = sheet(8)
    around, down = (ball.uv.astype(float) * (2 * np.pi, np.pi)).T
    points = [np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)]
    ball.positions = np.column_stack(points).astype("f4") / 5
    assert codes(scene, scene) == []


@pytest.mark.parametrize("textured", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_coincident_meshes_are_told_apart_without_their_names(order, textured):
    source = only("sign")
    source.nodes.append(Node(translation=np.array([0, 1.6, -30])))
    sign = replace(source.instances.pop(), node=len(source.nodes) - 1)
    for name, colour in (("red", [1, 0, 0, 1]), ("green", [0, 1, 0, 1])):
        texture = from_pixels(name, np.full((8, 8, 4), np.uint8(colour) * 255))
        material = Material(texture=texture) if textured else Material(colour=np.array(colour))
        source.instances.append(replace(sign, name=name, material=material))
    copies = [replace(each, name=f"m{n}") for n, each in enumerate(source.instances[::order])]
    renamed = replace(source, instances=copies)
    assert codes(source, renamed) == []


@pytest.mark.parametrize(
    ("seed", "gain", "colour", "code"),
    [
        (0, 1, 1, "compression-shows"),
        (1, 1, 1, "looks-different"),
        (0, 0.85, 1, "looks-different"),
        (0, 1, 0.6, "looks-different"),
    ],
)
def test_white_noise_may_lose_what_astc_loses_and_no_more(seed, gain, colour, code):
    def noisy(seed, gain, colour):
        pixels = (np.random.default_rng(seed).uniform(0, 255, (96, 96, 3)) * gain).astype(np.uint8)
        scene = only("sign")
        scene.instances[0].material = Material(
            texture=from_pixels("noise", pixels), colour=np.array([colour] * 3 + [1.0])
        )
        return scene

    assert codes(noisy(0, 1, 1), noisy(seed, gain, colour)) == [(code, "sign")]


def flipbook(names):
    """Cards in one place, each scaled to nothing but for its own eighth of the loop."""
    scene = only("rainbow")
    card, scene.clips[0].channels = scene.instances.pop(), []
    for number, name in enumerate(names):
        shown = np.repeat(np.arange(8)[:, None] == number, 3, axis=1).astype(float)
        steps = Track(
            times=np.arange(8) / 8, values=shown, loop=1, interpolation=Interpolation.STEP
        )
        scene.clips[0].channels.append(Channel(len(scene.nodes), "scale", steps))
        scene.instances.append(replace(card, name=name, node=len(scene.nodes)))
        scene.nodes.append(Node(translation=np.array([0, 1.6, -3])))
    return scene


def test_each_card_of_a_renamed_flipbook_is_found_and_looked_at():
    spoiled = flipbook("stuvwxyz")
    spoiled.instances[5].material = Material(colour=np.array([0.3, 0.3, 0.3, 1]))
    card = spoiled.instances[3]
    card.mesh = replace(card.mesh, triangles=card.mesh.triangles[:, ::-1])
    del spoiled.instances[2]
    spoiled.instances.reverse()
    assert codes(flipbook("abcdefgh"), spoiled) == [
        ("missing-mesh", "c"),
        ("flipped-winding", "d"),
        ("looks-different", "f"),
    ]


def test_one_small_hole_that_is_filled_in_is_a_wrong_alpha_mode():
    pixels = np.full((48, 48, 4), 255, np.uint8)
    pixels[20:27, 20:27, 3] = 0
    source, spoiled = only("sign"), only("sign")
    spoiled.instances[0].material = Material(texture=from_pixels("hole", pixels))
    source.instances[0].material = replace(spoiled.instances[0].material, alpha_cutoff=0.5)
    assert codes(source, spoiled) == [("wrong-alpha-mode", "sign")]


def test_a_fade_held_in_vertex_colours_is_missed_by_name():
    source, spoiled = only("glass"), only("glass")
    source.instances[0].mesh.colours = np.float32([[1, 1, 1, alpha] for alpha in (0, 0, 1, 1)])
    assert codes(source, spoiled) == [("lost-vertex-colours", "glass")]


def test_stained_glass_passes_although_the_cook_weighs_its_mips_by_alpha():
    texels = np.tile(
        np.uint8([(255, 230, 60, 30), (0, 0, 90, 255)]).repeat(6, axis=0), (768, 64, 1)
    )
    glass = Material(texture=png(texels), state=RenderState(blend=ALPHA_BLEND, depth_write=False))
    source = scene_of(thing("window", scenes.sheet(0, 1.6, -4), glass))
    assert codes(source, source) == []


def test_two_reversed_triangles_among_thousands_are_found():
    source, spoiled = (only("sign") for _ in range(2))
    for scene in (source, spoiled):
        scene.instances[0].mesh = sheet(32)
    triangles = spoiled.instances[0].mesh.triangles
    triangles[500:502] = triangles[500:502, ::-1].copy()
    assert codes(source, spoiled) == [("flipped-winding", "sign")]


def test_a_tenth_less_red_is_found():
    source, spoiled = only("sign"), only("sign")
    spoiled.instances[0].material.colour = np.array([0.9, 1, 1, 1])
    assert codes(source, spoiled) == [("looks-different", "sign")]
