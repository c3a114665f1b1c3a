"""Where the cook has a choice, it writes the form that headsets are known to load."""

import numpy as np

from hslview.formats.material import Material
from hslview.formats.reading.archive import open_source
from hslview.formats.v205.assets.hzan import read_skeleton
from hslview.formats.v205.assets.mesh import read_mesh
from hslview.formats.v205.assets.template import read_template
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.package import Content
from hslview.formats.v205.refs import AssetType
from tests.cook.cooking import assert_faithful, home, lump, turn
from tests.viewer.scenes import keys, node, thing


def assets_of(result, kind, read):
    assets = Content(open_source(result.apk).files).assets
    return [read(each.read()) for each in assets if each.entry.type == kind]


def test_a_turned_entity_has_a_transform_of_version_2():
    scene = home(
        thing("crate", lump(), Material(), node=0), nodes=[node(rotation=np.array(turn(30)))]
    )
    templates = assets_of(assert_faithful(scene), AssetType.TEMPLATE, read_template)
    forms = {
        (each.version, "localRotationQuat" in each.fields)
        for template in templates
        for entity in template.entities
        for each in entity.components
        if each.kind == "Transform"
    }
    assert forms == {(1, False), (2, True)}


def test_a_rigid_mesh_has_two_slots_and_a_skeleton_with_a_name_of_its_own():
    slides = [(n, "translation", keys((0, 0, 0), (1, n, 0), (0, 0, 0), loop=2 + n)) for n in (0, 1)]
    lifts = [thing(f"lift {n}", lump(), Material(), node=n) for n in (0, 1)]
    result = assert_faithful(home(*lifts, nodes=[node(), node()], channels=slides))
    skeletons = assets_of(result, AssetType.SKELETON, read_skeleton)
    assert [each.name for each in skeletons] == ["Skeleton_0", "Skeleton_1"]
    meshes = [each for each in assets_of(result, AssetType.MESH, read_mesh) if each.palettes]
    for mesh, skeleton in zip(meshes, skeletons, strict=True):
        assert mesh.palettes[0].joints == [h32(name) for name in skeleton.names]
        arrays = mesh.lods[0].parts[0].arrays()
        assert (arrays["joints"] == (1, 0, 0, 0)).all()
        assert (arrays["weights"] == (255, 0, 0, 0)).all()
