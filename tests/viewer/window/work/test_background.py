import os
import threading
from operator import methodcaller

import pytest

from hslview.formats import HslviewError
from hslview.viewer.window.work.background import Background
from hslview.viewer.window.work.watch import Watch
from tests.viewer.window.homes import wait_for


@pytest.fixture
def background():
    made = Background()
    yield made
    made.close()


def drain(background):
    wait_for(lambda: (background.deliver(), not background.busy)[1])


def refuse():
    raise HslviewError("x.apk: it is empty")


def test_results_and_failures_arrive_on_the_thread_that_asks(background):
    heard = []
    background.thread(lambda: 7, lambda n: heard.append((n, threading.current_thread())), print)
    background.thread(refuse, print, heard.append)
    background.thread(lambda: 7, lambda n: refuse(), heard.append)
    drain(background)
    assert heard.count("x.apk: it is empty") == 2
    assert (7, threading.current_thread()) in heard


def test_a_cancelled_thread_is_never_heard_from(background):
    heard = []
    background.thread(lambda: 7, heard.append, heard.append).cancel()
    drain(background)
    assert heard == []


def test_a_process_sends_more_than_a_pipe_holds(background):
    heard = []
    background.process(methodcaller("__call__", bytes(5_000_000)), heard.append, heard.append)
    drain(background)
    assert heard == [bytes(5_000_000)]


def test_a_process_that_dies_is_reported_and_one_that_is_cancelled_is_not(background):
    heard = []
    tasks = [background.process(print, heard.append, heard.append) for _ in range(2)]
    tasks[0].process.kill()
    tasks[1].cancel()
    drain(background)
    assert len(heard) == 1 and "died" in heard[0]
    assert all(task.process.exitcode for task in tasks)


class Vanishing:
    """Ends the process that unpickles it with status 0, as a task manager may."""

    def __reduce__(self):
        return os._exit, (0,)


def test_a_process_that_ends_early_is_reported_whatever_its_status(background):
    heard = []
    background.process(Vanishing(), heard.append, heard.append)
    drain(background)
    assert len(heard) == 1 and "died (status 0)" in heard[0]


def test_a_change_counts_once_and_only_when_the_file_has_stopped_changing(tmp_path):
    home = tmp_path / "home.apk"
    home.write_bytes(b"1")
    watch = Watch([home])
    assert not watch.changed()
    for content in (b"12", b"123"):
        home.write_bytes(content)
        assert not watch.changed()
    assert [watch.changed(), watch.changed()] == [True, False]


def test_a_gltf_is_watched_with_its_textures_but_not_with_other_files(tmp_path):
    (tmp_path / "maps").mkdir()
    for name in ("home.gltf", "maps/wood.png", "home.blend"):
        (tmp_path / name).touch()
    watch = Watch([tmp_path / "home.gltf"])
    os.utime(tmp_path / "home.blend", (1, 1))
    assert not (watch.changed() or watch.changed())
    os.utime(tmp_path / "maps/wood.png", (1, 1))
    assert watch.changed() or watch.changed()
