"""An empty picture says why, on the command line, in Python and in the window."""

import json

import pytest

from hslview.formats.scene import Scene
from hslview.viewer import render
from hslview.viewer.cli import main
from hslview.viewer.images.offscreen import OffscreenView
from hslview.viewer.project import Project
from hslview.viewer.settings import Shaders, Shot
from hslview.viewer.window.drawing.viewport import Area, Viewport
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import ViewState
from tests.formats.asobo.builder import Builder
from tests.viewer.scenes import BLACK, BLENDED, FRONT, RED, paint, sheet, thing, turned_away


def wall(mesh=None, material=None, name="room"):
    instance = thing("wall", mesh or sheet(), material or paint(RED))
    return Scene(format="gltf", name=name, instances=[instance])


def said(*scenes, **flags):
    with OffscreenView(Project(scenes), Shot(**FRONT | flags)) as view:
        view.picture(0)
        view.picture(1)
        return [each.message for each in view.findings if each.code == "empty-picture"]


@pytest.mark.parametrize(
    ("scene", "flags", "cause"),
    [
        (Scene(format="gltf", name="room"), {}, "it gives no mesh"),
        (wall(), {"hide": ["wall"]}, "every mesh is hidden"),
        (wall(material=paint(BLACK)), {}, "is black (wall)"),
        (wall(material=paint(RED, 0, state=BLENDED)), {}, "fully transparent (wall)"),
        (wall(turned_away(sheet())), {}, "the back of wall"),
        (wall(sheet(z=-6000, half=900)), {"depth": "headset"}, "without --depth=headset"),
        (wall(sheet(x=2, z=5)), {}, "--camera-focal-point=2,0,5"),
        (wall(sheet(x=2, z=5)), {"grid": True, "camera_position": (0, 1, 1)}, "looks away"),
        (wall(sheet(z=-900)), {}, "too small"),
    ],
)
def test_each_cause_is_named_once(scene, flags, cause):
    (message,) = said(scene, **flags)
    assert message.startswith("room: ") and cause in message


@pytest.mark.parametrize("flags", [{}, {"grid": True}, {"layout": "diff"}, {"layout": "wipe"}])
def test_a_picture_of_something_says_nothing(flags):
    aside = wall(sheet(x=-0.6, half=0.2))  # wholly to the left of the wipe
    assert said(aside, aside, **flags) == []


def test_only_the_empty_pane_is_named():
    (message,) = said(wall(), wall(sheet(z=5), name="cook"))
    assert message.startswith("cook: ")


def test_python_warns():
    with pytest.warns(UserWarning, match="looks away"):
        render(wall(sheet(z=5)), **FRONT)


def test_the_command_gives_the_readers_reason(tmp_path, capsys):
    path = Builder().world("elsewhere").save(tmp_path / "town.DPC")
    assert main([str(path), f"--output={tmp_path / 'a.png'}", "--resolution=32,32", "--json"]) == 0
    findings = json.loads(capsys.readouterr().out)["findings"]
    (message,) = [each["message"] for each in findings if each["code"] == "empty-picture"]
    assert "--with" in message


def test_the_window_explains_once_the_camera_rests(gpu, capsys):
    with Viewport(gpu, Shaders.OWN) as viewport:
        session, area = Session(ViewState(), viewport), Area(0, 0, 32, 32)
        session.start(Opened(Project([wall()])), Shot(**FRONT))

        def settled():
            for _ in range(3):
                viewport.draw(session, area)
            assert viewport.is_settled
            return [each.message for each in viewport.empty.values()]

        assert settled() == []
        session.view.navigator.look_from((0, 0, -1))
        assert "the back of wall" in settled()[0]
        assert "the back of wall" in capsys.readouterr().err
        session.reset_view()
        assert settled() == []
        session.background.close()
