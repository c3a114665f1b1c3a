"""Whichever call of adb goes wrong, and however, the headset's own home can be restored."""

import copy
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from hslview.cook import CookOptions
from hslview.cook.headset.device import connect
from hslview.cook.headset.install import install, plan_install
from hslview.cook.headset.restore import restore
from hslview.formats import HslviewError
from tests.cook.headset.fake_adb import DEFAULTS, HAVEN

# The calls at which each fault is tried. Ctrl-C after a question leaves what a pulled cable does.
CALLS = {
    "unplug": "",
    "unplug-after": "install|--setc|force-stop",
    "interrupt": "install|--setc|force-stop|pull",
    "fail": "",
    "garble": "^pull|^install",
}


def each_failure(bench, act, fault):
    """Run `act` once for each of its calls, with a fault at that call. Yield whether it ended."""
    state, files, saved = (
        copy.deepcopy(bench.state),
        bench.files(HAVEN),
        bench.data.with_name("was"),
    )
    bench.data.mkdir(exist_ok=True)
    shutil.copytree(bench.data, saved)
    act()
    calls = list(enumerate(bench.state["calls"]))[len(state["calls"]) :]
    assert len(calls) > 10
    for number, call in calls:
        if not re.search(CALLS[fault], call):
            continue
        shutil.rmtree(bench.data)
        shutil.copytree(saved, bench.data)
        bench.put(HAVEN, files)
        bench.put("com.environment.loft", {})
        bench.state = copy.deepcopy(state) | {"faults": {str(number): fault}}
        ended = False
        with suppress(HslviewError, KeyboardInterrupt):
            ended = act().ok
        bench.state |= {"faults": {}, "devices": DEFAULTS["devices"]}
        yield ended


def assert_way_back(bench, made, *, noticed):
    if noticed and (bench.files(HAVEN), bench.state["selected"]) != (
        made.haven,
        DEFAULTS["selected"],
    ):
        assert "headset restore" in connect().unfinished()[0].message
    assert bench.backups().get("haven-1", made.haven) == made.haven
    assert restore(connect()).ok
    assert bench.files(HAVEN) == made.haven
    assert bench.state["selected"] == DEFAULTS["selected"]
    assert connect().unfinished() == []


@pytest.mark.parametrize(
    ("fault", "root"), [*((each, False) for each in CALLS), ("unplug-after", True)]
)
def test_a_fault_at_any_step_of_an_install(bench, made, fault, root):
    bench.state["root"] = root
    data = Path(made.own if root else made.replace).read_bytes()
    plan = plan_install(connect(), data, "loft", CookOptions())
    for ended in each_failure(bench, lambda: install(connect(), plan), fault):
        if fault in ("fail", "garble"):  # with the cable in, the headset is never left homeless
            assert bench.files(HAVEN) in (made.haven, {"base.apk": plan.data})
        assert_way_back(bench, made, noticed=not ended and fault not in ("fail", "garble"))


@pytest.mark.parametrize("fault", CALLS)
def test_a_fault_at_any_step_of_a_restore(bench, made, fault):
    assert bench.hslview("install", made.replace, "--yes").status == 0
    cook = bench.files(HAVEN)
    for ended in each_failure(bench, lambda: restore(connect()), fault):
        assert bench.files(HAVEN) == made.haven or not ended
        assert_way_back(bench, made, noticed=bench.files(HAVEN) != cook)
