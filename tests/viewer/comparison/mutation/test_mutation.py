"""A few seeded mutants of each kind. `python -m tests.viewer.comparison.mutation` tries more."""

import pytest

from tests.viewer.comparison.mutation.mutants import Outcome, judged

HOMES = ("leaf", "fish")


@pytest.mark.parametrize("seed", range(12))
def test_a_changed_cook_fails_unless_it_looks_and_moves_the_same(seed):
    mutant, outcome, why = judged(seed, HOMES)
    assert outcome is not Outcome.MISSED, f"{mutant.home}, {mutant.change}: {why}"
