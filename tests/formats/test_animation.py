import numpy as np
import pyrr
import pytest
from pytest import approx

from hslview.formats.animation import Interpolation, Track, TrackSet

HALF = 0.5**0.5


def track(times, values, loop=None, kind=Interpolation.LINEAR, tangents=None):
    return Track(
        times=np.array(times, float),
        values=np.array(values, float).reshape(len(times), -1),
        loop=times[-1] if loop is None else loop,
        interpolation=kind,
        tangents=None if tangents is None else np.array(tangents, float)[..., None],
    )


def sampled(track, *times):
    return track.sample(np.array(times))[:, 0].tolist()


def test_linear_keys_may_be_unevenly_spaced():
    assert sampled(track([0, 1, 4], [10, 20, -10]), 0, 0.25, 1, 2) == approx([10, 12.5, 20, 10])


def test_a_step_holds_until_the_next_key():
    steps = track([0, 1, 2], [1, 2, 3], loop=3, kind=Interpolation.STEP)
    assert sampled(steps, 0.999, 1, 1.999, 2.5) == [1, 2, 2, 3]


def test_a_track_holds_outside_its_keys_and_repeats_on_its_loop():
    late = track([1, 2], [5, 7], loop=4)
    assert sampled(late, 0.5, 3, 4, 5.5, 400_001.5, -2.5) == approx([5, 7, 5, 6, 6, 6])


def test_a_loop_of_zero_holds_the_first_key():
    held = track([0, 1], [5, 7], loop=0)
    assert sampled(held, 0, 0.5, 100) == approx([5, 5, 5])
    assert not held.moves


def test_two_keys_at_one_time_jump():
    sawtooth = track([0, 1, 1, 2], [0, 1, 5, 6])
    assert sampled(sawtooth, 0.999, 1, 1.5) == approx([0.999, 5, 5.5])
    assert sawtooth.jumps().tolist() == [1]
    assert track([0, 1, 2], [1, 1, 3], kind=Interpolation.STEP).jumps().tolist() == [2]


def test_cubic_keys_reproduce_a_cubic():
    """t³ has slope 3t². The outer tangents are never used."""
    cubed = track([1, 3], [1, 27], 4, Interpolation.CUBIC, tangents=[(99, 3), (27, 99)])
    assert sampled(cubed, 1.5, 2, 2.5) == approx([3.375, 8, 15.625])


def test_equal_keys_move_only_by_their_tangents():
    assert not track([0, 1], [2, 2]).moves
    arch = track([0, 1], [2, 2], kind=Interpolation.CUBIC, tangents=[(0, 4), (-4, 0)])
    assert arch.moves
    assert sampled(arch, 0.5) == approx([3])


@pytest.mark.parametrize("sign", [1, -1])
def test_quaternions_take_the_short_arc(sign):
    quarter_turn = [(0, 0, 0, 1), (0, 0, sign * HALF, sign * HALF)]

    def degrees(kind):
        _, _, z, w = track([0, 1], quarter_turn, kind=kind).sample(0.25)
        return 2 * np.degrees(np.arctan2(z, w))

    assert degrees(Interpolation.SLERP) == approx(22.5)
    assert degrees(Interpolation.NLERP) == approx(21.598, abs=1e-3)


def test_slerp_agrees_with_pyrr():
    rng = np.random.default_rng(0)
    for a, b in pyrr.vector.normalise(rng.normal(size=(40, 4))).reshape(20, 2, 4):
        b *= np.sign(a @ b)  # pyrr 0.10 does not negate a far quaternion in all of its terms
        ours = track([0, 1], [a, b], kind=Interpolation.SLERP).sample(0.3)
        assert ours == approx(pyrr.quaternion.slerp(a, b, 0.3), abs=1e-9 if a @ b < 0.95 else 1e-3)


def test_slerp_between_equal_keys_stays_there():
    still = track([0, 1], [(0, HALF, 0, HALF)] * 2, kind=Interpolation.SLERP)
    assert still.sample(0.4) == approx([0, HALF, 0, HALF])


def test_a_set_keeps_each_tracks_own_keys_loop_and_interpolation():
    tracks = TrackSet(
        [
            track([0, 2], [0, 2]),
            track([0, 1], [3, 4], loop=2, kind=Interpolation.STEP),
            track([0, 2], [0, 2], loop=3),
            track([0], [9], loop=1),
            track([0, 2], [10, 30]),
        ]
    )
    values = tracks.sample(np.array([[0.5], [2.5], [3.5]]))
    assert values.shape == (3, 1, 5, 1)
    expected = [[0.5, 3, 0.5, 9, 15], [0.5, 3, 2, 9, 15], [1.5, 4, 0.5, 9, 25]]
    assert values.squeeze() == approx(np.array(expected))
