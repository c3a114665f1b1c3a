"""A short seeded run of each fuzzing target."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_damage_raises_only_our_own_error(name):
    target = TARGETS[name]
    seeds = target.seeds()
    assert target.run(seeds[0])

    @settings(max_examples=target.examples)
    @given(st.integers(0, 2**32), st.integers(1, 3))
    def survives(number, changes):
        rng = random.Random(number)
        data = rng.choice(seeds)
        for _ in range(changes):
            data = target.mutate(data, rng)
        target.run(data)

    survives()
