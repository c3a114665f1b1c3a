from hslview.viewer.window.keys import BINDINGS, FLY, Action, manual
from tests.conftest import REPOSITORY


def test_every_action_has_a_key_of_its_own():
    keys = [key for binding in BINDINGS.values() for key in binding.keys] + list(FLY)
    assert set(BINDINGS) == set(Action)
    assert len(keys) == len(set(keys))


def test_the_manual_holds_the_key_table():
    page = (REPOSITORY / "docs" / "window.md").read_text(encoding="utf-8")
    assert manual() in page, "paste the output of hslview.viewer.window.keys.manual() into it"
