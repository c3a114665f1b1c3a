"""Whatever happens to a byte or a JSON value, the result is a usable scene or one clear error."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.codecs import images
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.template import Delta, Entity, component, vector
from hslview.formats.v205.assets.texture import build_texture
from tests.formats.v205.builders import (
    Home,
    files_of,
    flat_texture,
    float_members,
    floats,
    overrides,
    shader,
    transform,
    triangle,
    zipped,
)

ROUNDS = 25
ODD_WORDS = (
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\0\0\x80\x7f",
    b"\xff\xff\x7f\x7f",
    b"\1\0\x80\x7f",
)
ODD_VALUES = (None, True, -1, 1e308, 10**30, float("nan"), "", "\ud800", [], [[]], {}, {"x": {}})


def rich_home():
    home = Home()
    home.entity("Scene", component("Scene", fogColor=vector((1, 1, 1), "rgba"), fogDensity=1))
    members = float_members(uvScaleOffset=[1, 1, 0, 0], numCols=[2], numRows=[2], uv1InColor=[1])
    vat = build_texture(images.from_pixels("", np.ones((2, 2, 4), np.float16)))
    textures = {"baseColorTex": flat_texture(2), "vatAnimTex": vat}
    asset = shader(members, list(textures), passes=("forwardSkinned", "forward"))
    material = home.material(asset, {"matParams.numCols": floats(3)}, textures)
    mesh = triangle(layouts.SKINNED_LAYOUT, joint_names=["tip"], colours=0)
    change = overrides({"matParams.numRows": (1,)})
    parent = home.drawn("fish", material, home.animator(), change, transform(), mesh=mesh)
    inner = home.template(Entity(id="a", components=[component("ColliderCapsule", axis="X")]))
    deltas = [Delta(source_id="a", components=[component("SpawnPoint", tags=["local"])])]
    home.entity("placed", template=inner, deltas=deltas, parent=parent)
    return files_of(home.write())


FILES = rich_home()


def use(data):
    with suppress(HslviewError):
        scene = load(data)
        json.dumps(scene.details, allow_nan=False)
        poser = Poser(scene)
        for instance in scene.instances:
            assert np.isfinite(poser.vertices(instance, 0.7)).all()
        for attachment in scene.attachments:
            attachment.read()


def with_odd_bytes(data, generator):
    at = generator.randrange(len(data))
    word = generator.choice([*ODD_WORDS, *(generator.randbytes(1) for _ in range(5))])
    return data[:at] if generator.random() < 0.1 else data[:at] + word + data[at + len(word) :]


def with_odd_value(data, generator):
    document = json.loads(data)
    containers, places = [document], []
    for each in containers:
        for key in each if isinstance(each, dict) else range(len(each)):
            places.append((each, key))
            containers += [each[key]] if isinstance(each[key], dict | list) else []
    container, key = generator.choice(places)
    container[key] = generator.choice(ODD_VALUES)
    return json.dumps(document).encode()


@pytest.mark.parametrize("name", FILES)
def test_damage_raises_nothing_but_our_own_error(name):
    generator = random.Random(name)
    damage = with_odd_value if FILES[name][:1] == b"{" else with_odd_bytes
    for _ in range(ROUNDS):
        damaged = damage(FILES[name], generator)
        use(zipped(FILES | {name: damaged}))
        use(damaged)
