import numpy as np
import pytest

from hslview.viewer.comparison.appearance.flip import flip_errors


def pictures():
    """Colour ramps, and the same with a patch, a line, a dot, a chequer and a dark corner."""
    y, x = np.mgrid[:24, :32]
    reference = np.dstack([x / 31, y / 23, (x + y) % 16 / 15])
    test = reference.copy()
    test[2:10, 2:10] = (1, 0, 1)
    test[:, 16] = 1
    test[5, 25] = 0
    test[14:, :10] *= ((x + y) % 2)[14:, :10, None]
    test[16:, 22:] *= 0.02
    return reference, test


PLACES = [(5, 5), (2, 9), (0, 0), (12, 16), (12, 18), (5, 25), (6, 26), (19, 4), (23, 31), (16, 22)]
# From NVIDIA's flip-evaluator 1.7, by pixels a degree: the mean error, and the error at each place.
NVIDIA = {
    25: (0.40948, [0.9683, 0.9719, 0.041, 0.9855, 0.1903, 0.963, 0.1407, 0.5421, 0.9921, 0.9736]),
    67: (0.48671, [0.9733, 0.8402, 0.3192, 0.7024, 0.2868, 0.2838, 0.1631, 0.8305, 0.9916, 0.5533]),
}


@pytest.mark.parametrize("pixels_a_degree", NVIDIA)
def test_errors_are_those_of_nvidias_program(pixels_a_degree):
    errors = flip_errors(*pictures(), pixels_a_degree)
    mean, at_places = NVIDIA[pixels_a_degree]
    assert errors.mean() == pytest.approx(mean, abs=2e-5)
    assert [errors[place] for place in PLACES] == pytest.approx(at_places, abs=1e-4)


def test_equal_pictures_have_no_error():
    reference, _ = pictures()
    assert not flip_errors(reference, reference, 25).any()
