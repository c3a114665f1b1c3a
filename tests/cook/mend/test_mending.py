"""Cooking a home that is V205 already."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from pytest import approx

from hslview.cook import CookOptions, cook, haven
from hslview.cook.rules.solids import has_ground
from hslview.formats import load
from hslview.formats.geometry.pose import Poser
from hslview.formats.port import Port
from hslview.formats.port.choices import SeatChoice
from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.template import Delta, Entity, component
from hslview.formats.v205.refs import AssetRef
from hslview.viewer import compare
from tests.cook.cooking import cooked, ground, home
from tests.formats.v205.builders import (
    Home,
    bytes_of,
    files_of,
    flat_texture,
    shader,
    transform,
    triangle,
    zipped,
)
from tests.viewer.scenes import sheet, thing

PEERS = "room_materials fox_skinned node_trs node_vat morph big_mesh sky_audio opa_scroll_vat"
SPAWN = component("SpawnPoint", allowStart=True, tags=["local"])


def mend(source, options=None, companions=(), **choices):
    """Return the cook, and its scene as read back."""
    scene = load(source, name="theirs", port=Port(companions=companions, **choices))
    result = cook(scene, options=CookOptions(sign=False, check=False, **options or {}))
    return result, load(result.apk)


def content(apk):
    return files_of(files_of(apk)["assets/scene.zip"])


def names(things):
    return [each.name for each in things]


def said(result):
    return [each.code for each in result.findings if each.code != "shader-not-run"]


@pytest.fixture(scope="module")
def ours():
    """A cook without walls, with a door to make solid."""
    return cooked(home(thing("door", sheet(half=1), ground().material)), walls=False).apk


@pytest.mark.parametrize("name", PEERS.split())
def test_a_peer_s_files_are_carried_and_it_gets_one_floor(samples, name):
    source = (samples / "peer-cooked" / f"{name}.v205.apk").read_bytes()
    once, back = mend(source, {"walls": False})
    before, after = content(source), content(once.apk)
    changed = {path.split("/")[-1] for path in before if after.get(path) != before[path]}
    assert changed <= {"template", "assets.manifest", "shellconfig.jsonc"}
    assert files_of(once.apk)["assets/navmesh"] == files_of(source)["assets/navmesh"]
    assert has_ground(back, back.spawn)
    assert mend(once.apk)[0].apk == once.apk


def test_motion_that_lives_in_a_shader_survives(samples):
    source = samples / "peer-cooked" / "node_trs.smolv.apk"
    result, back = mend(source, spawn=(1, 0, 2))
    assert "shader" in [each.method for each in result.meshes]
    assert compare(load(source, port=Port(spawn=(1, 0, 2))), back).findings == []


def test_a_moved_spawn_is_the_only_one_and_gets_a_floor_once(ours):
    result, back = mend(ours, spawn=(40, 3, 0), spawn_yaw=90)
    assert (*back.spawn.position, back.spawn.yaw) == approx((40, 3, 0, np.pi / 2))
    assert said(result) == ["colliders-added", "floor-added"]
    assert has_ground(back, back.spawn, within=0.01)
    assert b"".join(content(result.apk).values()).count(b"SpawnPointPlatform") == 1
    assert mend(result.apk, spawn=(40, 3, 0), spawn_yaw=90)[0].apk == result.apk


def test_seats_and_sound_are_replaced_and_leave_nothing_behind(ours, tmp_path):
    for name, level in (("rain.wav", 0.1), ("wind.wav", 0.2)):
        soundfile.write(tmp_path / name, np.full(80, level), 8000)
    first, _ = mend(ours, seats=(SeatChoice((1, 0.5, 1)),), sound=tmp_path / "rain.wav")
    second, back = mend(first.apk, seats=(SeatChoice((2, 0.5, 2)),), sound=tmp_path / "wind.wav")
    assert [each.position.tolist() for each in back.seats] == [[2, 0.5, 2]]
    assert [each.data for each in back.sounds] == [(tmp_path / "wind.wav").read_bytes()]
    assert (tmp_path / "rain.wav").read_bytes() not in second.apk
    bare, back = mend(second.apk, seats=(), sound=False)
    assert (len(back.nodes), len(content(bare.apk))) == (len(load(ours).nodes), len(content(ours)))


def test_a_mesh_is_made_solid_once_and_passable_again(ours):
    result, back = mend(ours, solid=("door",))
    (box,) = [each for each in back.colliders if each.name == "door"]
    assert np.sort(box.half_extents) == approx([0.1, 1, 1], abs=0.1)
    front = box.matrix[:3, 3] + (0, 0, box.half_extents.min())  # it is thickened behind the face
    assert front == approx(Poser(back).vertices(back.instances[1], 0).mean(axis=0), abs=1e-6)
    assert mend(result.apk, solid=("door",))[0].apk == result.apk
    assert names(mend(result.apk, not_solid=("door",))[1].colliders) == names(load(ours).colliders)


def test_what_cannot_apply_is_said(ours):
    result, _ = mend(ours, {"quality": "best", "max_texture_size": 4}, not_solid=("ground",))
    assert said(result) == ["not-applied-to-v205"] * 2
    assert "--quality, --max-texture-size" in result.findings[0].message
    assert (result.findings[1].mesh, "(Floor)" in result.findings[1].message) == ("ground", True)


def test_replace_takes_haven_s_name_and_adds_its_templates(ours):
    result, _ = mend(ours, {"replace": True})
    assert result.package == haven.PACKAGE
    assert {f"content/{path}" for path in haven.TEMPLATES} <= set(content(result.apk))


@pytest.mark.parametrize("replacing", [False, True])
def test_a_scene_in_haven_s_template_stays_there_only_under_haven_s_name(replacing):
    source = cooked(home(ground(x=20, name="far")), as_footprint=True, walls=False).apk
    _, back = mend(source, {"replace": replacing}, remove=("far",))
    assert names(back.instances) == ["ground"]
    assert ("other-start-template" in said(back)) == replacing


@pytest.fixture
def nested():
    """Two copies of a lamp that has a bulb, each moved and dressed by deltas."""
    built = Home()
    material = built.material(shader(), {}, {"baseColorTex": flat_texture(8, 77)})
    drawn = [built.mesh(), component("Material", materials=[material])]
    bulb = Entity(id="bulb", name="bulb", parent="lamp", components=drawn)
    lamp = built.template(Entity(id="lamp", name="lamp"), bulb)
    root = built.entity("Root", transform((0, 0, 5)))
    for x, name in enumerate(("left", "right")):
        changes = [transform((x, 1, 0)), component("Mesh", mesh=drawn[0].fields["mesh"])]
        deltas = [Delta(source_id="bulb", components=changes)]
        built.entity(name, template=lamp, deltas=deltas, parent=root)
    return built


def test_one_copy_of_a_template_is_edited_and_no_delta_undoes_that(nested):
    _, back = mend(nested.write(), remove=("left",))
    assert [Poser(back).vertices(e, 0)[0].tolist() for e in back.instances] == [[1, 1, 5]]
    assert has_ground(back, back.spawn, within=0.01)
    assert back.spawn.position.tolist() == [0, 0, 0]  # although its root is moved


def test_what_is_unknown_stays_and_what_only_a_removed_mesh_used_goes(nested):
    nested.entity("other", nested.mesh(), SPAWN)
    nested.zip.add_as(AssetRef(1, 2, 3), 7, "meta/test/bank/bank", b"unknown")
    files = files_of(nested.write())
    stream = "content/meta/test/asset0/__tex_sub_targets__/stream0_a"
    files[stream] = bytes_of(flat_texture(16))
    space = "content/meta/test/space.hstf/template"
    files[space] = files[space].replace(b'"name":"other"', b'"name":"other","novel":1')
    kept = content(mend(zipped(files), remove=("left",))[0].apk)
    assert kept[stream] == files[stream] and b"unknown" in kept.values()
    assert sum(b'"novel":1' in data for data in kept.values()) == 1
    pruned = content(mend(zipped(files), remove=("bulb",))[0].apk)
    assert not [path for path in pruned if "asset0" in path] and b"unknown" in pruned.values()


def test_assets_of_a_companion_are_carried_only_if_used(tmp_path):
    library, built = Home("meta/library"), Home()
    built.drawn("one", library.material(shader()))
    library.add(flat_texture(), "unused")
    (tmp_path / "library.zip").write_bytes(library.write())
    result, back = mend(built.write(), companions=(tmp_path / "library.zip",))
    assert said(back) == [] and not [path for path in content(result.apk) if "unused" in path]


def test_a_skipped_clip_stands_still_and_sound_banks_fall_silent():
    built = Home()
    built.entity("birds", component("SoundBankEvent", name="event"))
    mesh = triangle(layouts.SKINNED_LAYOUT, joint_names=["root"])
    built.entity("slider", built.mesh(mesh), built.animator())
    source = built.write()
    kept, stilled = mend(source)[1], mend(source, skip_clips=("slide*",), sound=False)[1]
    assert (kept.sound_banks, names(kept.clips)) == (["birds"], ["slide.anim"])
    assert (stilled.sound_banks, stilled.clips) == ([], [])


def test_a_scene_that_a_program_has_changed_is_cooked_afresh(ours):
    scene = load(ours)
    door = scene.instances[1]
    door.material = replace(door.material, colour=np.array([1.0, 0, 0, 1]), shader=None)
    assert load(cooked(scene).apk).instances[1].material.colour.tolist() == [1, 0, 0, 1]
    scene = load(ours)
    scene.nodes[scene.instances[1].node].translation = np.array([0, 0, -3.0])
    back = load(cooked(scene).apk)
    assert Poser(back).vertices(back.instances[1], 0) == approx(
        Poser(scene).vertices(scene.instances[1], 0)
    )
