"""The window's errands to the headset, against the fake adb."""

import pickle

from hslview.formats import HslviewError
from hslview.viewer.project import Project
from hslview.viewer.window.state.errand import Errand
from tests.cook.headset.conftest import bench, made  # noqa: F401
from tests.cook.headset.fake_adb import HAVEN


class Foreground:
    """Runs work at once, but copies all that would cross to another process and back."""

    def process(self, work, received, failed):
        try:
            pickle.loads(pickle.dumps(work))(
                lambda sent: received(pickle.loads(pickle.dumps(sent)))
            )
        except HslviewError as error:
            failed(str(error))


def test_it_asks_then_installs_the_cook_on_show_and_restores(bench, made):  # noqa: F811
    errand = Errand(Foreground(), Project([made.loft, made.replace]))
    errand.install()
    assert (len(errand.stage.steps), bench.changes()) == (4, [])
    errand.agree()
    assert (errand.stage.summary, errand.is_changing) == ("loaded: replace.apk", False)
    errand.restore()
    errand.agree()
    assert bench.files(HAVEN) == made.haven

    bench.state["devices"] = {}
    errand.install()
    assert "developer mode" in errand.stage.findings[0].message
    errand.dismiss()
    assert errand.stage is None
