"""Each cause, planted in one mesh, is found, named and blamed on that mesh alone.

A comparison takes a second or two, so faults in different meshes share a garden.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hslview.formats import Severity
from hslview.formats.animation import Interpolation
from hslview.formats.codecs.images import decode, from_pixels
from hslview.formats.material import ADDITIVE_BLEND, Sampler, Wrap
from hslview.formats.scene import Node
from hslview.formats.support.colour import to_srgb
from hslview.viewer import compare
from tests.viewer.comparison.garden import (
    LOOP,
    delayed,
    disguise,
    faster,
    garden,
    named,
    pattern,
    retime,
    sheet,
    still,
)
from tests.viewer.scenes import preview_cook


def node(**changes):
    def plant(scene, name):
        instance = named(scene, name)
        index = instance.skin.joints[0] if instance.skin else instance.node
        old = scene.nodes[index]
        if shift := changes.get("shift"):
            scene.nodes[index] = replace(old, translation=old.translation + shift)
        else:
            scene.nodes[index] = replace(old, **{k: np.array(v, float) for k, v in changes.items()})

    return plant


def mesh(**changes):
    def plant(scene, name):
        old = named(scene, name).mesh
        named(scene, name).mesh = replace(old, **{k: change(old) for k, change in changes.items()})

    return plant


def material(**changes):
    def plant(scene, name):
        named(scene, name).material = replace(named(scene, name).material, **changes)

    return plant


def state(**changes):
    def plant(scene, name):
        material(state=replace(named(scene, name).material.state, **changes))(scene, name)

    return plant


def motion(change):
    return lambda scene, name: retime(scene, name, change)


def own_track(field, change):
    def plant(scene, name):
        setattr(named(scene, name), field, change(getattr(named(scene, name), field)))

    return plant


def remove(scene, name):
    scene.instances.remove(named(scene, name))


def add_stray(scene, _):
    scene.nodes.append(Node(translation=np.array([0, 3.5, -4.0])))
    stray = replace(named(scene, "sign"), name="stray", mesh=sheet(2), node=len(scene.nodes) - 1)
    scene.instances.append(stray)


def shrink_last_joint(scene, name):
    index = named(scene, name).skin.joints[-1]
    scene.nodes[index] = replace(scene.nodes[index], scale=np.zeros(3))


def wash_out(scene, name):
    pixels = decode(named(scene, name).material.texture)
    pale = (to_srgb(pixels / 255) * 255).round().astype(np.uint8)
    material(texture=from_pixels("pale", pale))(scene, name)


def dented(old):
    return old.positions + np.float32([0, 0, 0.05]) * (np.arange(len(old.positions)) == 4)[:, None]


def cut_short(old):
    return replace(old, times=old.times[:19], values=old.values[:19], loop=old.times[18])


FAULTS = [
    ("missing-mesh", "twin", remove, "not in the cook"),
    ("missing-mesh", "rock", mesh(triangles=lambda m: m.triangles[:2000]), "1,200 triangles"),
    ("extra-mesh", None, add_stray, "8 triangles"),
    ("offset", "leaf", node(shift=(0.02, 0, 0)), "20.0 mm out of place"),
    ("offset", "rock", node(shift=(0.015, 0, 0)), "15.0 mm out of place"),  # exactly one cell
    ("offset", "fish", node(shift=(0, 0.02, 0)), "by (0, 0.02, 0)"),
    ("wrong-scale", "leaf", node(scale=(1.1, 1.1, 1.1)), "×1.1 "),
    ("wrong-scale", "fish", node(scale=(0.01, 0.01, 0.01)), "×0.01 "),
    ("wrong-rotation", "leaf", node(rotation=(0, np.sin(0.1), 0, np.cos(0.1))), "11.5°"),
    ("wrong-shape", "leaf", mesh(positions=lambda m: m.positions * [[1], [1], [1], [1.2]]), ""),
    ("collapsed-skin", "fish", node(scale=(0, 0, 0)), "point"),
    ("collapsed-skin", "fish", shrink_last_joint, "point"),
    ("frozen", "wheel", motion(still), "stands still"),
    ("frozen", "flag", motion(still), "stands still"),
    ("frozen", "fish", motion(still), "stands still"),
    ("wrong-speed", "wheel", motion(faster(2)), "×2 "),
    ("wrong-speed", "flag", motion(faster(0.8)), "×0.8 "),
    ("late", "buoy", motion(delayed(2 / 30)), "late by 2 frames"),
    ("late", "wheel", motion(delayed(2 / 30)), "late by 2 frames"),
    ("late", "fish", motion(delayed(-5 / 30)), "early by 5 frames"),
    ("late", "buoy", motion(lambda old: replace(old, times=old.times + 0.5, loop=2.5)), "by 15 "),
    ("seam-jump", "wheel", motion(cut_short), "loops in 1.5 s"),
    ("seam-jump", "buoy", motion(lambda old: replace(old, loop=LOOP + 1 / 30)), "2.033 s"),
    ("wrong-motion", "flag", motion(lambda old: replace(old, values=old.values * 0.5)), ""),
    ("flipped-winding", "rock", mesh(triangles=lambda m: m.triangles[:, ::-1]), "100%"),
    ("lost-back-faces", "glass", state(cull=True), ""),
    ("wrong-uv", "water", own_track("uv_track", lambda _: None), "stands still"),
    ("wrong-uv", "water", own_track("uv_track", faster(2)), "another way"),
    ("wrong-tint", "lamp", own_track("tint_track", lambda _: None), "dropped"),
    ("lost-vertex-colours", "rainbow", mesh(colours=lambda _: None), ""),
    ("wrong-alpha-mode", "leaf", material(alpha_cutoff=None), "opaque where it should be cutout"),
    ("wrong-alpha-mode", "glass", state(blend=None), "should be blend"),
    ("wrong-alpha-mode", "glass", state(blend=ADDITIVE_BLEND), "additive"),
    ("lost-texture", "sign", material(texture=None), ""),
    ("washed-out", "rock", wash_out, ""),
    ("looks-different", "sign", material(texture=pattern("other", 99)), ""),
    ("looks-different", "buoy", material(colour=np.array([0.6, 0.6, 0.6, 1])), ""),
]  # fmt: skip


def errors(comparison):
    return [f for f in comparison.findings if f.severity is Severity.ERROR]


# Dealt out in order of mesh, so that no garden has two faults in one mesh.
GARDENS = 8
DEALT = [sorted(FAULTS, key=lambda fault: fault[1] or "")[n::GARDENS] for n in range(GARDENS)]


@cache
def errors_in_garden(number, form):
    spoiled = garden()
    for _, name, plant, _ in DEALT[number]:
        plant(spoiled, name)
    return errors(compare(garden(), form(spoiled)))


@pytest.mark.parametrize("form", [preview_cook, disguise], ids=["cooked", "disguised"])
@pytest.mark.parametrize(
    ("number", "code", "name", "words"),
    [
        pytest.param(number, code, name, words, id=f"{code}-{name}")
        for number, faults in enumerate(DEALT)
        for code, name, _, words in faults
    ],
)
def test_fault_is_named_and_blamed(number, code, name, words, form):
    found = errors_in_garden(number, form)
    own = [finding for finding in found if finding.mesh == name]
    assert [finding.code for finding in own] == [code]
    assert words in own[0].message
    assert {finding.mesh for finding in found} <= {fault[1] for fault in DEALT[number]}


@pytest.mark.parametrize("form", [preview_cook, disguise, lambda s: preview_cook(disguise(s))])
def test_faithful_cook_passes(form):
    comparison = compare(garden(), form(garden()))
    assert errors(comparison) == []
    assert max(mesh.max_error_mm for mesh in comparison.meshes) < 2


def test_error_and_its_time_are_measured():
    spoiled = garden()
    retime(spoiled, "buoy", still)
    (buoy,) = (mesh for mesh in compare(garden(), spoiled).meshes if mesh.causes)
    assert buoy.max_error_mm == pytest.approx(150, abs=1)
    assert buoy.worst_time % (LOOP / 2) == pytest.approx(LOOP / 4, abs=0.05)
    assert buoy.times[-1] >= 2.5 * LOOP


def test_one_dented_vertex_is_found():
    spoiled = garden()
    mesh(positions=dented)(spoiled, "rock")
    (rock,) = (mesh for mesh in compare(garden(), spoiled).meshes if mesh.causes)
    assert (rock.name, rock.causes) == ("rock", ["wrong-shape"])
    assert rock.max_error_mm == pytest.approx(50, abs=0.1)


@pytest.mark.parametrize(("shift", "passes"), [(0.003, True), (0.006, False)])
def test_tolerance_is_a_millimetre_for_each_metre(shift, passes):
    spoiled = garden()
    node(shift=(shift, 0, 0))(spoiled, "leaf")
    assert compare(garden(), spoiled).ok == passes


def test_several_faults_are_told_apart():
    spoiled = garden()
    node(shift=(0, 1, 0))(spoiled, "flag")
    retime(spoiled, "flag", still)
    remove(spoiled, "sign")
    assert {(f.code, f.mesh) for f in errors(compare(garden(), spoiled))} == {
        ("offset", "flag"),
        ("frozen", "flag"),
        ("missing-mesh", "sign"),
    }


@pytest.mark.parametrize(("delay", "passes"), [(0.5 / 30, True), (2 / 30, False)])
def test_a_step_may_be_one_frame_out_but_not_two(delay, passes):
    def stepped(delay):
        def change(old):
            times = np.append(0, np.array([0.5, 1, 1.5]) + delay)
            return replace(
                old, times=times, values=old.values[:24:6], interpolation=Interpolation.STEP
            )

        scene = garden()
        retime(scene, "buoy", change)
        return scene

    assert compare(stepped(0), stepped(delay)).ok == passes


@pytest.mark.parametrize(("sideways", "passes"), [(0, True), (20, False)])
def test_a_sky_is_judged_by_direction(sideways, passes):
    def with_sky(distance, sideways):
        scene = garden()
        place = scene.spawn.eye + np.array([sideways, distance / 2, -distance])
        scene.nodes.append(Node(translation=place, scale=np.full(3, distance)))
        scene.instances.append(replace(named(scene, "sign"), name="sky", node=len(scene.nodes) - 1))
        return scene

    assert compare(with_sky(9000, 0), with_sky(3000, sideways)).ok == passes


@pytest.mark.parametrize(("change", "codes"), [(lambda old: old, []), (faster(2), ["wrong-uv"])])
def test_uvs_are_watched_through_a_shader_that_clamps(change, codes):
    source, spoiled = garden(), garden()
    for scene in (source, spoiled):
        material(sampler=Sampler(wrap_v=Wrap.CLAMP))(scene, "water")
    own_track("uv_track", change)(spoiled, "water")
    assert [finding.code for finding in errors(compare(source, preview_cook(spoiled)))] == codes
