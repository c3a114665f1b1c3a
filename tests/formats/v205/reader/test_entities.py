"""Templates, deltas, transforms, and what entities hold besides meshes."""

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading import limits
from hslview.formats.v205.assets.manifest import Manifest, read_manifest, write_manifest
from hslview.formats.v205.assets.template import (
    Component,
    Delta,
    Entity,
    Template,
    component,
    vector,
)
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import HAVEN_STATIC_ARCH, MANIFEST, SHELL_CONFIG
from tests.formats.v205.builders import Home, bytes_of, codes, files_of, transform, zipped


def corners(scene, corner=0):
    poser = Poser(scene)
    return [poser.vertices(each, 0)[corner].round(6).tolist() for each in scene.instances]


def moved(source_id, *position):
    change = Component("Transform", 3, {"localPosition": vector(position)})
    return Delta(source_id=source_id, components=[change])


def prop(home):
    """A template whose root is scaled by 2, with a mesh 1 m along X below it."""
    return home.template(
        Entity(id="root", components=[transform(scale=(2, 2, 2))]),
        Entity(id="leaf", parent="root", components=[transform((1, 0, 0)), home.mesh()]),
    )


def test_each_copy_is_placed_by_its_own_delta_and_keeps_the_unlisted_fields():
    home = Home()
    template = prop(home)
    home.entity("a", template=template, deltas=[moved("root", 0, 5, 0)])
    second = home.entity("b", template=template)
    home.entity("hung under b", transform((0, 0, 1)), home.mesh(), parent=second)
    scene = home.load()
    assert corners(scene) == [[2, 5, 0], [2, 0, 0], [0, 0, 2]]
    assert scene.instances[0].mesh is scene.instances[1].mesh


def test_outer_deltas_win_and_a_chain_picks_one_of_two_nested_copies():
    home = Home()
    template = prop(home)
    pair = home.template(
        Entity(id="left", template=template, deltas=[moved("leaf", 3, 0, 0)]),
        Entity(id="right", template=template, deltas=[moved("leaf", 4, 0, 0)]),
    )
    home.entity("pair", template=pair, deltas=[moved("right/leaf", 0, 1, 0), moved("none", 1)])
    assert corners(home.load()) == [[6, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize(
    "delta",
    [
        Delta(source_id="leaf", components=[Component("Mesh", 5, None)]),
        Delta(source_id="leaf", components=[component("Mesh", isVisibleSelf=False)]),
        Delta(source_id="root", components=None),
    ],
)
def test_a_delta_hides_a_mesh_in_its_own_copy_only(delta):
    home = Home()
    template = prop(home)
    home.entity("hidden", template=template, deltas=[delta])
    home.entity("shown", transform((0, 7, 0)), template=template)
    assert corners(home.load()) == [[1, 7, 0]]


def test_euler_angles_turn_about_z_then_x_then_y():
    x, y, z = 0.3, 0.7, 1.1
    home = Home()
    home.entity("turned", transform(rotation=(x, y, z)), home.mesh())
    rx = np.array([(1, 0, 0), (0, np.cos(x), -np.sin(x)), (0, np.sin(x), np.cos(x))])
    ry = np.array([(np.cos(y), 0, np.sin(y)), (0, 1, 0), (-np.sin(y), 0, np.cos(y))])
    rz = np.array([(np.cos(z), -np.sin(z), 0), (np.sin(z), np.cos(z), 0), (0, 0, 1)])
    assert Poser(home.load()).start[0, :3, :3] == pytest.approx(ry @ rx @ rz)


@pytest.mark.parametrize("key", ["localRotation", "localRotationQuat"])
def test_a_quaternion_wins(key):
    fields = {"localRotation": vector((1, 1, 1)), key: vector((0, 0, 1, 0))}
    home = Home()
    home.entity("turned", component("Transform", **fields), home.mesh())
    assert corners(home.load(), 1) == [[-1, 0, 0]]


def test_a_child_may_be_listed_before_its_mirroring_parent():
    home = Home()
    home.entity("child", home.mesh(), parent="later")
    home.entities.append(Entity(id="later", components=[transform(scale=(-1, 1, 1))]))
    scene = home.load()
    assert (corners(scene, 1), scene.instances[0].mirrored) == ([[-1, 0, 0]], True)


def test_a_template_that_places_itself_is_named_and_drawn_once():
    home, ref = Home(), AssetRef(1, 2, 3)
    entities = [Entity(id="a", components=[home.mesh()]), Entity(id="b", template=ref)]
    home.zip.add_as(
        ref, AssetType.TEMPLATE, "meta/test/loop/t", bytes_of(Template(entities=entities))
    )
    home.entity("loop", template=ref)
    scene = home.load()
    assert (len(scene.instances), codes(scene)) == (1, ["damaged-asset"])
    assert "meta/test/loop/t: it places itself" in scene.findings[0].message


def test_templates_that_multiply_without_end_are_capped(monkeypatch):
    monkeypatch.setattr(limits, "NODES", limits.Limit("nodes", 1000))
    home = Home()
    ref = home.template(Entity(id="a"))
    for _ in range(40):
        ref = home.template(Entity(id="a", template=ref), Entity(id="b", template=ref))
    home.entity("many", template=ref)
    assert "past the limit" in home.load().findings[0].message


def test_a_footprint_with_its_vista_is_drawn_once_whichever_is_named_first(tmp_path):
    footprint, vista = Home("meta/room"), Home("meta/vista")
    room = prop(footprint)
    footprint.entity("room", template=room)
    vista.entity("room", template=room, deltas=[moved("root", 0, 1, 0)])
    vista.entity("hills", transform((0, 0, -9)), vista.mesh())
    paths = [tmp_path / "footprint.apk", tmp_path / "vista.apk"]
    for path, home in zip(paths, (footprint, vista), strict=True):
        path.write_bytes(zipped({"assets/scene.zip": home.write()}))
    for first, second in (paths, paths[::-1]):
        scene = load(first, companions=[second])
        assert (corners(scene), scene.findings) == ([[2, 1, 0], [0, 0, -9]], [])
    assert "--with" in load(paths[1]).findings[0].message


def test_a_companion_that_is_no_home_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(HslviewError, match=r"notes\.txt: it is not a V205 home"):
        Home().load(companions=[tmp_path / "notes.txt"])


def test_a_home_moved_into_havens_template_is_found():
    home = Home()
    moved_in = bytes_of(Template(entities=[Entity(id="a", components=[home.mesh()])]))
    home.zip.add_as(HAVEN_STATIC_ARCH, AssetType.TEMPLATE, "meta/home_c25/arch/t", moved_in)
    home.entity("Root")
    scene = home.load()
    assert (len(scene.instances), codes(scene)) == (1, ["other-start-template"])


def test_newer_manifests_comments_text_ids_and_other_case_are_read(tmp_path):
    home = Home()
    home.entity("one", home.mesh())
    files = files_of(home.write())
    entries = read_manifest(files[MANIFEST]).entries
    for entry in entries:
        entry.path = entry.path.upper()
    files[MANIFEST] = write_manifest(Manifest(new_entries=entries))
    config = files[SHELL_CONFIG].replace(b"2719744159", b'"2719744159"')
    files[SHELL_CONFIG] = b'// a "note\n{"url": "a://b", /* more */' + config[1:]
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for opened in (zipped(files), tmp_path, tmp_path / "content"):
        scene = load(opened)
        assert (len(scene.instances), scene.findings) == (1, [])


def test_a_home_without_a_readable_manifest_is_refused():
    with pytest.raises(HslviewError, match=r"assets\.manifest: .* cook the home again"):
        load(zipped(files_of(Home().write()) | {MANIFEST: b"ASMH"}))


def test_the_local_start_is_the_spawn_and_stays_where_it_is_stored():
    home = Home()
    home.entity("remote", transform((9, 0, 0)), component("SpawnPoint", tags=["remote"]))
    home.entity("other", transform((8, 0, 0)), component("SpawnPoint", allowStart=True))
    start = component("SpawnPoint", allowStart=True, tags=["local"])
    home.entity("start", transform((1, 1.6, 3), (0, 0.5, 0)), start)
    spawn = home.load().spawn
    assert (*spawn.position, spawn.yaw) == pytest.approx((1, 1.6, 3, 0.5))


def test_colliders():
    home, body = Home(), component("PhysicsBody", type="StaticCollision")
    home.entity("box", transform((0, -1, 0)), component("ColliderBox"), body)
    home.entity("seat", component("ColliderSphere", radius=2, collisionLayer="None"), body)
    home.entity("rail", component("ColliderCapsule", axis="X", length=4, radius=1), body)
    home.entity("wall", component("ColliderBoundaryPlane", direction="NegativeZ"), body)
    home.entity("door", component("ColliderBox"), component("PhysicsBody", type="Trigger"))
    box, seat, rail, wall, door = home.load().colliders
    assert (box.solid, seat.solid, door.solid) == (True, False, False)
    assert (box.matrix[1, 3], *box.half_extents, *seat.half_extents) == (-1, *[0.5] * 3, *[2] * 3)
    assert (*rail.matrix[:3, 1], *rail.half_extents) == (1, 0, 0, 1, 3, 1)
    assert (wall.shape, *wall.matrix[:3, 1]) == ("plane", 0, 0, -1)


def test_fog_ends_where_its_travel_curve_does():
    def curve(*values):
        return {"data": {"keyframes": [{"data": {"value": value}} for value in values]}}

    home = Home()
    colour = vector((0.1, 0.2, 0.3, 1), "rgba")
    home.entity("Scene", component("Scene", fogColor=colour, fogStart=5, fogDensity=1))
    travel = component("horizon::hpi::FogTravelComponent", propFogDensityCurve=curve(1, 0.01))
    home.entity("travel", travel, component("Scene", farClippingPlane=1))
    scene = home.load()
    assert (*scene.fog.colour, scene.fog.start, scene.fog.density) == (0.1, 0.2, 0.3, 1, 5, 0.01)
    assert scene.far_plane == 500


@pytest.mark.parametrize("text", [b'"far"', b"Infinity", b"[1]"])
def test_a_bad_field_costs_only_its_component(text):
    home = Home()
    home.entity("odd", transform((12345, 0, 0)), home.mesh())
    files = files_of(home.write())
    name = "content/meta/test/space.hstf/template"
    scene = load(zipped(files | {name: files[name].replace(b"12345.0", text)}))
    assert corners(scene) == [[0, 0, 0]]
    assert "entity odd: Transform.localPosition.x" in scene.findings[0].message
