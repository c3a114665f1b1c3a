from hslview.viewer.window.keys import FLY, Action, manual
from tests.conftest import REPOSITORY


def test_every_action_has_a_key_of_its_own():
    pressed = set(Action) - {Action.FLY, Action.FLY_VERTICALLY}
    keys = [key for action in pressed for key in action.value.keys] + list(FLY)
    assert all(action.value.keys for action in Action)
    assert len(keys) == len(set(keys))


def test_the_manual_holds_the_key_table():
    page = (REPOSITORY / "docs" / "window.md").read_text(encoding="utf-8")
    assert manual() in page, "paste the output of hslview.viewer.window.keys.manual() into it"
