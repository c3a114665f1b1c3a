"""Node trees, geometry, skins, clips, vehicles and the browser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hslview.formats.errors import FormatError
from hslview.formats.geometry.pose import Poser
from hslview.formats.reading import limits
from tests.formats.asobo.builder import CLOCKWISE, Builder, codes, drawn, moved, stored


def origins(scene, time=0):
    """Where the first vertex of each instance is."""
    poser = Poser(scene)
    return [poser.vertices(each, time)[0].round(5).tolist() for each in scene.instances]


def test_world_matrices_are_final_even_below_a_flattened_parent(file, tmp_path):
    file.world().node("parent", None, "root", moved(5, 0, 0, scale=2))
    file.node("child", file.mesh("mesh"), "parent", moved(1, 2, 3))
    file.node("flat", None, "root", moved(scale=0))
    file.node("mirrored", "mesh", "flat", moved(4, 0, 0, scale=-1))
    scene = file.load(tmp_path)
    assert origins(scene) == [[1, 2, 3], [4, 0, 0]]
    assert scene.nodes[scene.nodes[scene.instances[0].node].parent].name == "parent"
    assert [each.mirrored for each in scene.instances] == [False, True]


def test_rings_and_very_deep_trees_draw_each_node_once(file, tmp_path):
    file.mesh("mesh")
    for index in range(2100):
        file.node(f"n{index}", "mesh" if index % 700 == 0 else None, f"n{(index - 1) % 2100}")
    file.node("own parent", "mesh", "own parent")
    assert drawn(file.load(tmp_path)) == ["n0", "n700", "n1400", "own parent"]


def test_sharing_that_multiplies_is_refused(file, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INSTANCES", limits.Limit("placed meshes", 100))
    file.skeleton("bones", {"name": "bone"})
    file.skin("crowd", "bones", "bone", ["mesh"] * 20)
    for index in range(20):
        file.node(f"n{index}", "crowd")
    with pytest.raises(FormatError, match="placed meshes: 120 is past"):
        file.load(tmp_path)


def test_the_children_of_a_damaged_node_are_still_drawn(file, tmp_path):
    file.world().node("child", file.mesh("mesh"), "broken")
    file.objects["broken"] = stored("Node_Z", "broken", bytes(4), b"short")
    scene = file.load(tmp_path)
    assert (drawn(scene), codes(scene)) == (["child"], ["damaged-asset"])


def test_a_world_reference_draws_its_nodes_and_its_sub_world(file, tmp_path):
    file.node("listed", file.mesh("mesh"))
    file.node("library", "mesh")
    script = "OpenBF WORLD\\USA1_TOWN;LoadWorldRef x;CloseBF\0"
    file.world(file.add("WorldRef_Z", "town", root="root", nodes=["listed"], script=script))
    alone = file.load(tmp_path)
    assert drawn(alone) == ["listed"]
    assert "USA1_TOWN" in alone.findings[0].message
    town = Builder()
    town.node("house", "mesh")
    whole = file.load(tmp_path, companions=[town.save(tmp_path / "usa1_town.dpc")])
    assert (drawn(whole), codes(whole)) == (["listed", "house"], [])


def test_a_strip_alternates_and_drops_its_stitches(file, tmp_path):
    vertices = [{"position": (x, y, 0)} for x in range(4) for y in range(2)]
    strip = {"primitive": 5, "triangle_count": 8}
    file.mesh("strip", None, vertices, (0, 1, 2, 3, 3, 4, 4, 5, 6, 7), group=strip)
    (mesh,) = (each.mesh for each in file.load(tmp_path).instances)
    a, b, c = mesh.positions[mesh.triangles.T]
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 4


def test_the_first_vertex_counts_only_without_indices(file, tmp_path):
    vertices = [{"position": (x, x % 2, 0)} for x in range(6)]
    file.mesh("indexed", None, vertices, group={"first_vertex": 3})
    file.mesh("plain", None, vertices, group={"first_vertex": 3, "index_buffer": 1})
    assert origins(file.world("indexed", "plain").load(tmp_path)) == [[0, 0, 0], [3, 1, 0]]


def test_billboards_stand_on_their_pivots(file, tmp_path):
    uvs, corners = [(0, 0), (1, 0), (1, 1), (0, 1)], [(-1, 3, 0), (1, 0, 0)]
    materials = [file.add("MaterialAnim_Z", "moving", material=file.material("leaves"))]
    file.add(
        "RotShape_Z",
        "tree",
        pivots=[(5, 0, 0)],
        material_indices=[0],
        corners=corners,
        uvs=uvs,
        materials=materials,
    )
    scene = file.load(tmp_path)
    (tree,) = scene.instances
    assert tree.mesh.positions.tolist() == [[4, 3, 0], [6, 3, 0], [6, 0, 0], [4, 0, 0]]
    assert_allclose(tree.mesh.uv, uvs)
    assert (tree.material.name, tree.material.state.cull) == ("leaves", False)
    assert codes(scene) == ["asobo-approximated"]


def test_a_patch_follows_its_edges_whichever_way_they_run(file, tmp_path):
    # The net of y = 3·s·(1 − s) over a 3 m square, where s = x / 3.
    points = [(column, column in (1, 2), row) for row in range(4) for column in range(4)]
    edges = [(0, 3, 1, 2), (3, 15, 7, 11), (12, 15, 13, 14), (0, 12, 4, 8)]
    patch = {"flags": 0b11000, "edges": range(4), "uvs": range(4)}
    uvs = [(0, 0), (1, 0), (1, 1), (0, 1)]
    file.add("Surface_Z", "arch", points=points, edges=edges, patches=[patch], uvs=uvs)
    (arch,) = file.load(tmp_path).instances
    x, y, z = arch.mesh.positions.T
    assert_allclose(y, x * (1 - x / 3), atol=1e-6)
    assert_allclose(arch.mesh.uv, np.stack([x, z], axis=1) / 3, atol=1e-6)
    assert len(arch.mesh.used) == 81


def test_a_spot_light_is_a_cone_along_minus_z(file, tmp_path):
    file.add("Omni_Z", "spot", {"object_flags": 0x20000000}, falloff_end=4, outer_angle=np.pi / 3)
    (spot,) = file.world("spot").load(tmp_path).overlays
    assert_allclose(spot.lines.min(axis=(0, 1)), [-(12**0.5), -(12**0.5), -2], atol=1e-5)


@pytest.fixture
def rider(file):
    file.skeleton("bones", {"name": "hip"})
    file.slide("unlisted", "hip", (0, 0, 3))
    file.slide("of another skeleton", "wing", (1, 1, 1))
    clips = [
        {"animation": file.slide(name, "hip", to)}
        for name, to in [("a", (1, 0, 0)), ("b", (0, 2, 0))]
    ]
    file.add("Lod_Z", "rider", levels=[file.skin("skin", "bones", "hip")], clips=clips)
    return file


def test_the_first_listed_clip_plays_and_others_can_be_chosen(rider, tmp_path):
    rider.world("rider").node("twin", "rider", "root", moved(0, 0, 10))
    scene = rider.load(tmp_path)
    assert [(c.name, c.playing) for c in scene.clips] == [
        ("a", True),
        ("b", False),
        ("unlisted", False),
    ]
    assert origins(scene) == [[1, 0, 0], [1, 0, 10]]
    assert origins(rider.load(tmp_path, clip="b")) == [[0, 2, 0], [0, 2, 10]]


def test_a_clip_can_hide_a_mesh(rider, tmp_path):
    keys = {"keys": [{"time": 0, "value": 4096}, {"time": 1, "value": 0}]}
    tracks = [{"target": "skin mesh", "visibility": (0, 2)}]
    rider.slide("a", "hip", (1, 0, 0), visibility=keys, visibility_tracks=tracks)
    scene = rider.load(tmp_path)
    sizes = [
        np.ptp(Poser(scene).bounds(scene.instances, time)[0], axis=0).max() for time in (0.9, 1.1)
    ]
    assert sizes == [1, 0]


def test_a_damaged_clip_or_skeleton_leaves_the_mesh(rider, tmp_path):
    rider.add("Animation_Z", "a", bone_tracks=[{"target": "hip", "rotation": (0, 5)}])
    scene = rider.load(tmp_path)
    assert (origins(scene), codes(scene)) == ([[0, 2, 0]], ["damaged-asset"])
    rider.skeleton("bones", {"name": "hip", "parent": 0})
    scene = rider.load(tmp_path)
    assert (origins(scene), codes(scene)) == ([[0, 0, 0]], ["damaged-asset"])


@pytest.mark.parametrize(
    ("bone", "weight", "found"), [("hip", 0, []), ("tail", 1, ["asobo-approximated"])]
)
def test_vertices_that_no_bone_moves_stay_in_place(rider, tmp_path, bone, weight, found):
    rider.skin("skin", "bones", bone, weight=weight)
    scene = rider.load(tmp_path)
    assert_allclose(Poser(scene).vertices(scene.instances[0], 0), CLOCKWISE)
    assert codes(scene) == found


def test_one_of_each_alternative_is_drawn_with_the_material_that_the_skin_names(rider, tmp_path):
    rider.material("some path", header={"link_name": "leather"}, diffuse=(1, 0, 0))
    rider.skin("skin", "bones", "hip", ["Head2", "Head1", "Legs1", "Legs3"], material="leather")
    shown = [
        (i.mesh.name, i.material.colour[1]) for i in rider.world("rider").load(tmp_path).instances
    ]
    assert shown == [("Head2", 0), ("Legs1", 0)]


def test_a_vehicle_is_assembled_by_the_commands_on_its_bones(file, tmp_path):
    def part(name, **points):
        named = [{"name": key, "sphere": {"centre": at}} for key, at in points.items()]
        file.add("Lod_Z", name, levels=[file.mesh(f"{name} mesh")], points=named)
        return file.node(f"@{name}", name, world=moved(0, 9, 0))

    def bone(name, at, text):
        script = file.add("UserDefine_Z", f"{name} script", text=text)
        return {"name": name, "translation": at, "bind": moved(*at), "user_define": script}

    file.skeleton(
        "bones",
        bone("left", (-1, 0, 0), 'V:WHEEL "wheel" LOD12;V:LINKWHEEL "axle+HUB"'),
        bone("right", (1, 0, 0), '[V:WHEEL "wheel"]\r\nV:LINK "x" "spare" LOD2'),
        bone("front", (0, 0, 2), 'V:LINKB "x" "axle";V:LINK "x" "hood";V:LINK "x" "spare" LIGHT:1'),
    )
    nodes = [
        file.node("@body", file.skin("body", "bones", "root")),
        part("axle", LOCAL_LOOKAT=(0, 0, 1), HUB=(-3, 0, 0)),
        *map(part, ("wheel", "hood", "spare")),
    ]
    file.add("GameObj_Z", "buggy", groups=[{"name": "BUGGY_LOD1", "nodes": nodes}])
    scene = file.load(tmp_path)
    assert set(drawn(scene)) == {"buggy"}
    assert origins(scene) == [[0, 0, 0], [1, 0, 0], [0, 0, 2], [0, 9, 0], [-3, 0, 2]]
    assert Poser(scene).vertices(scene.instances[1], 0)[2].tolist() == [0, 0, 0]  # turned round


def test_a_file_with_no_world_is_a_grid_of_its_models_and_bitmaps(file, tmp_path):
    huge = [{"position": np.multiply(p, 500) + 40} for p in CLOCKWISE]
    file.add("Lod_Z", "tower", levels=[file.mesh("near", None, huge), file.mesh("far")])
    file.mesh("loose")
    for name in "abc":
        file.bitmap(name)
    scene = file.load(tmp_path)
    assert drawn(scene) == ["tower", "loose", "a", "b", "c"]
    bounds = Poser(scene).bounds(scene.instances)
    assert_allclose(np.ptp(bounds, axis=1).max(axis=1), 0.85)
    cells = [(-1, 1.5, 0), (0, 1.5, 0), (1, 1.5, 0), (-1, 0.5, 0), (0, 0.5, 0)]
    assert_allclose(bounds.mean(axis=1), cells, atol=1e-9)
