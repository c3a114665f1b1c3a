"""Every kind of scene crosses between the window and its worker whole."""

import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from hslview.viewer import render
from hslview.viewer.project import Project
from hslview.viewer.window.state.shown import ShownScene
from hslview.viewer.window.work import background  # noqa: F401  # registers the reducers
from tests.fuzz import seeds

KINDS = [
    *(seeds.gltf_homes, seeds.opa_homes, seeds.opa_files, seeds.cooks, seeds.v205_homes),
    *(seeds.levels, seeds.textures, seeds.meshes, seeds.v205_textures, seeds.materials),
    *(seeds.shader_assets, seeds.templates, seeds.animations),
]


def sent(thing):
    return pickle.loads(ForkingPickler.dumps(thing))


@pytest.mark.filterwarnings("ignore:.*it gives no mesh")
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_a_scene_survives_the_way_to_the_worker_and_back(kind):
    project = Project([kind()[-1]])
    shot = {"resolution": (24, 24), "animation_time": 0.37}
    if project.source.format == "v205":  # from its spawn, nothing is in view
        shot |= {"camera_position": (0, 0, 2), "camera_focal_point": (0, 0, 0)}
    before = render(project.source, **shot)  # the window draws a scene before it sends it
    scene = sent(ShownScene(sent(project).source)).scene
    assert scene is not project.source and scene.findings == project.source.findings
    assert [each.id for each in scene.instances] == [e.id for e in project.source.instances]
    assert np.array_equal(render(scene, **shot), before)
