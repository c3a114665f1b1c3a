"""Work that must not hold up a frame. Every callback runs on the thread that calls `deliver`."""

import multiprocessing
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import ForkingPickler
from queue import SimpleQueue
from typing import Any, TypeVar

from hslview.formats import HslviewError, Scene
from hslview.viewer.gl import heap
from hslview.viewer.libraries import library_fault

T = TypeVar("T")
Send = Callable[[Any], None]
Failed = Callable[[str], None]

# Scenes cross between processes. They hold views of their file's bytes, and attachments that read
# from it on demand, which nothing in the window needs.
ForkingPickler.register(memoryview, lambda view: (bytes, (view.tobytes(),)))
ForkingPickler.register(
    Scene, lambda scene: (partial(Scene, **vars(scene) | {"attachments": []}), ())
)


class _Milestone(Enum):
    """What a process sends before its work and after it."""

    READY = auto()
    FINISHED = auto()


class Task:
    """A piece of background work, with the callbacks for its results and its failure."""

    def __init__(self, received: Callable[[Any], None], failed: Failed) -> None:
        self.received = received
        self.failed = failed
        self.process: BaseProcess | None = None
        self.cancelled = False

    def cancel(self) -> None:
        """Drop its results. A process is stopped; a thread cannot be, and runs to its end."""
        self.cancelled = True
        if self.process:
            self.process.kill()


class Background:
    """Runs work on threads and in processes, and queues their results for `deliver`."""

    def __init__(self) -> None:
        self._running: set[Task] = set()
        self._due: SimpleQueue[Callable[[], None]] = SimpleQueue()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def thread(self, work: Callable[[], T], received: Callable[[T], None], failed: Failed) -> Task:
        """Run `work()` on a thread, and hand over its result."""
        return self._relay(Task(received, failed), lambda send: send(work()))

    def process(self, work: Callable[[Send], None], received: Send, failed: Failed) -> Task:
        """Run `work(send)` in a fresh interpreter, where it competes for no lock or GL context."""
        spawn = multiprocessing.get_context("spawn")  # a fork would copy the window's connections
        near, far = spawn.Pipe()
        task = Task(received, failed)
        task.process = process = spawn.Process(target=_serve, args=(far,), daemon=True)
        # The process inherits this, so Ctrl+C gives no traceback while it imports, either.
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            process.start()
        finally:
            signal.signal(signal.SIGINT, usual)
        far.close()

        def converse(send: Send) -> None:
            finished = False
            with near, suppress(EOFError, OSError):
                # On Windows the pipe does not break if the process dies before taking its end.
                if near in wait([near, process.sentinel]) and near.recv() is _Milestone.READY:
                    near.send(work)  # from this thread, since a large scene takes a while to send
                    while (result := near.recv()) is not _Milestone.FINISHED:
                        send(result)
                    finished = True
            process.join()
            if not finished:  # the status cannot tell: whoever ends a process on Windows picks it
                raise HslviewError(
                    f"the background work died (status {process.exitcode}), perhaps for lack of "
                    "memory; press F5 to try again"
                )

        return self._relay(task, converse)

    def deliver(self) -> bool:
        """Run the callbacks that are due. Return True if there were any."""
        count = self._due.qsize()
        for _ in range(count):
            self._due.get()()
        return count > 0

    def close(self) -> None:
        for task in self._running:
            task.cancel()

    def _relay(self, task: Task, work: Callable[[Send], None]) -> Task:
        def send(result: Any) -> None:
            self._due.put(partial(_hand_over, task, result))

        def relay() -> None:
            try:
                work(send)
            except Exception as error:
                send(HslviewError(_explain(error)))
            self._due.put(partial(self._running.remove, task))

        self._running.add(task)
        threading.Thread(target=relay, daemon=True).start()
        return task


def _hand_over(task: Task, result: Any) -> None:
    if task.cancelled:
        return
    try:
        if isinstance(result, HslviewError):
            raise result
        task.received(result)
    except (HslviewError, MemoryError) as error:
        task.failed(_explain(error))


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the window, which stops us
    heap.may_tune = True
    with suppress(ConnectionError, EOFError):  # the window has gone
        pipe.send(_Milestone.READY)
        try:
            pipe.recv()(pipe.send)
        except (ConnectionError, EOFError):
            raise
        except Exception as error:
            pipe.send(HslviewError(_explain(error)))
        pipe.send(_Milestone.FINISHED)


def _explain(error: Exception) -> str:
    if isinstance(error, HslviewError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; close other programs, or use a smaller home"
    if fault := library_fault(error):
        return fault
    traceback.print_exception(error)
    return f"a bug in hslview ({error!r}); please report it with what the terminal shows"
