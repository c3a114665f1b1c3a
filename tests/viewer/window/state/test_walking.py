"""Walking with the keys, among colliders that are placed by hand."""

import numpy as np
import pytest
from pytest import approx

from hslview.formats.geometry.transforms import compose
from hslview.formats.scene import Collider, Place, Scene
from hslview.viewer.camera import Camera
from hslview.viewer.window.state.opened import Opened
from tests.cook.collision.building import quads, slab
from tests.cook.cooking import turn

AHEAD, STILL = (0, 0, 1), (0, 0, 0)


def box(centre, half, rotation=(0, 0, 0, 1), **fields):
    matrix = compose(np.array(centre), np.array(rotation), np.ones(3))
    return Collider(name="", shape="box", matrix=matrix, half_extents=np.array(half), **fields)


@pytest.fixture
def walk(show, session, monkeypatch):
    """Start at the origin facing −Z, on a floor that reaches 5 m, and return the feet."""
    monkeypatch.setattr(Opened, "examine", lambda *_: None)

    def start(*colliders, seconds=2.5):
        floor, drawn = box((0, -1, 0), (5, 1, 5)), [slab((-50, 50), (-50, 50))]
        show(Scene(format="v205", instances=drawn, colliders=[floor, *colliders], spawn=Place()))
        session.view.navigator.camera = Camera((0, 4, 0), (0, 0, -2))
        session.toggle_walking()
        assert session.view.navigator.camera.position == approx((0, 1.6, 0), abs=1e-4)
        for _ in range(round(10 * seconds)):
            assert session.move(AHEAD, 0.1, 1)
        return session.view.navigator.feet

    return start


def slope(degrees):
    return box((0, 0, -1), (2, 0.01, 5), turn(degrees, (1, 0, 0)))


def sheet_collider():
    wall = quads("", [(-3, 0, -2), (3, 0, -2), (3, 3, -2), (-3, 3, -2)]).mesh
    return Collider(name="", shape="mesh", matrix=np.eye(4), mesh=wall)


@pytest.mark.parametrize(
    ("obstacle", "height", "distance"),
    [
        (box((0, 1, -2.1), (3, 1, 0.1), solid=False), 0, 4),
        (box((0, 1, -2.1), (3, 1, 0.1)), 0, 1.8),
        (sheet_collider(), 0, 1.8),
        (box((0, 0, -4), (3, 0.3, 2)), 0.3, 4),
        (box((0, 0, -4), (3, 0.5, 2)), 0, 1.8),
        (box((0, 2.5, -4), (3, 1, 2)), 0, 1.8),
        (slope(20), 1.17, 4),
        (slope(75), 0, 0.7),
    ],
    ids=["trigger", "wall", "mesh", "step", "bench", "low ceiling", "ramp", "cliff"],
)
def test_what_stops_a_player(walk, obstacle, height, distance):
    _, y, z = walk(obstacle)
    assert (y, -z) == (approx(height, abs=0.02), approx(distance, abs=0.11))


def test_a_player_slides_along_a_slanting_wall(walk):
    x, _, z = walk(box((0, 1, -1), (9, 1, 0.1), turn(45)))
    assert x > 1 and x + z == approx(-1 + 0.3 * 2**0.5, abs=0.1)


def test_a_player_who_falls_off_is_told_where_and_put_back(walk, session):
    assert walk(seconds=3.6)[1] < 0
    falling = [session.move(STILL, 0.1, 1) for _ in range(15)]
    assert falling[0] and not falling[-1]
    assert "You fell off the edge at (0.0, 0.0, -5.1)" in session.notice.text
    assert session.view.navigator.feet == approx((0, 0, -5.1), abs=0.1)
