"""The camera and the clock."""

import numpy as np
import pytest
from pytest import approx

from hslview.viewer.camera import Camera
from hslview.viewer.window.state.clock import Clock
from hslview.viewer.window.state.navigation import Navigator

START = Camera((0, 1, 4), (0, 1, 0), 90)


def test_flying_goes_along_the_line_of_sight_but_rises_straight_up():
    navigator = Navigator(Camera((0, 0, 0), (3, 4, 0)), flying=True)
    navigator.speed = 5
    navigator.fly((0, 0, 1), 1)
    assert navigator.camera.position == approx((3, 4, 0))
    navigator.fly((1, 1, 0), 0.2)
    assert navigator.camera.position == approx((3, 5, 1))
    assert navigator.camera.focal_point == approx((6, 9, 1))


def test_a_drag_to_the_right_turns_the_head_right_and_leaves_the_eye():
    navigator = Navigator(START, flying=True)
    navigator.drag(0.5, 0)
    assert navigator.camera.position == START.position
    assert navigator.camera.focal_point == approx((4, 1, 4))


def test_an_orbit_keeps_its_centre_and_distance_and_stops_at_the_pole():
    navigator = Navigator(START)
    navigator.drag(0.1, 5)
    camera = navigator.camera
    assert (camera.focal_point, camera.distance) == (START.focal_point, approx(4))
    assert camera.position[1] == approx(5, abs=1e-3)
    assert camera.position[0] < 0 < camera.position[2]


def test_an_orbit_leaves_the_top_view_without_a_twist():
    navigator = Navigator(START)
    navigator.look_from((0, 1, 0))
    right = navigator.camera.view_from_world()[0, :3]
    navigator.drag(0, -0.1)
    assert navigator.camera.view_from_world()[0, :3] == approx(right)


def test_panning_keeps_the_focal_plane_under_the_pointer():
    navigator = Navigator(START)
    navigator.pan(0.25, 0.5)  # the picture is 8 m high there
    assert navigator.camera.focal_point == approx((-2, 5, 0))


def test_the_wheel_sets_the_speed_in_flight_and_zooms_an_orbit_but_never_to_nothing():
    flight, orbit = Navigator(START, flying=True), Navigator(START)
    speed = flight.speed
    flight.wheel(1)
    for _ in range(50):
        orbit.wheel(1000)
    assert flight.speed > speed and flight.camera == START
    assert 0 < orbit.camera.distance < 0.01


def test_framing_in_flight_comes_in_along_the_line_to_the_box():
    navigator = Navigator(START, flying=True)
    navigator.frame(np.array([9.0, 0, 3]), np.array([11.0, 2, 5]), aspect=1)
    x, *rest = navigator.camera.position
    assert 5 < x < 9 and rest == approx([1, 4])


@pytest.mark.parametrize(
    ("time", "frames", "lands_on"),
    [(0, 1, 1), (0, -1, 0), (0.05, 1, 2), (0.05, -1, 1), (4.1, -1, 122)],
)
def test_a_step_pauses_on_a_whole_frame(time, frames, lands_on):
    clock = Clock(time)
    clock.step(frames)
    clock.advance(1)
    assert (clock.time, clock.frame) == (approx(lands_on / 30), lands_on)


def test_speed_steps_from_any_value_and_scales_the_clock():
    clock = Clock(speed=0.7)
    clock.slower()
    clock.advance(3)
    for _ in range(9):
        clock.faster()
    assert (clock.time, clock.speed) == (1.5, 4)
