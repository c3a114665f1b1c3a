"""The probe home tries every feature of our shaders, and can be read without any of them."""

import numpy as np

from hslview.cook import CookOptions
from hslview.cook.shaders import Feature
from hslview.viewer.project import Project


def test_it_has_an_exhibit_for_all_that_only_a_headset_can_prove(samples):
    donor = samples / "peer-cooked/morph.v205.apk"
    cooked, scene = Project(
        ["demo-probe"], options=CookOptions(donor=donor, quality="fast")
    ).preview()
    assert {each.code for each in cooked.findings} == {"donor-only-loss"}
    assert all((each.shader == "own") == each.name.startswith("ours ") for each in cooked.meshes)
    ours = " ".join(e.material.shader.name for e in scene.instances if e.name.startswith("ours "))
    features = [each.name.lower() for each in Feature if each is not Feature.BONES]
    assert [word for word in (*features, "blend", "glow", "doublesided") if word not in ours] == []
    assert (len(scene.seats), len(scene.sounds)) == (1, 1)
    wall = next(each for each in scene.instances if each.name == "wall").mesh.positions.mean(axis=0)
    boxes = [each for each in scene.colliders if each.solid and each.shape == "box"]
    assert any(
        (abs(np.linalg.solve(e.matrix, [*wall, 1])[:3]) <= e.half_extents).all() for e in boxes
    )
