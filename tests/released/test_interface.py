"""Programs written against a release keep working."""

import pytest

from hslview.formats import Finding, Severity
from tests.released.interface import KINDS, promised

# Finding codes whose cause can no longer occur. None may come back with another meaning.
RETIRED = {"emissive-ignored"}


@pytest.mark.parametrize("kind", KINDS)
def test_every_released_promise_is_kept(kind):
    released = {line for line in promised() if line.startswith(kind)}
    assert len(released) > 100
    retired = {f"code {code}" for code in RETIRED} & released
    assert released - set(KINDS[kind]()) == retired


def test_a_finding_keeps_its_json_keys():
    released = {"code": "c", "severity": "error", "mesh": "fish", "message": "m", "time": 1.5}
    assert Finding("c", Severity.ERROR, "m", "fish", 1.5).to_json().items() >= released.items()
