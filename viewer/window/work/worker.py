"""What runs in another process, on a copy of the project: cooking, comparing and checking."""

from pathlib import Path
from typing import NamedTuple

from hslview.formats import Finding
from hslview.formats.support.progress import Progress
from hslview.viewer.project import Project
from hslview.viewer.window.state.shown import ShownScene
from hslview.viewer.window.work.background import Send


class Step(NamedTuple):
    job: str
    activity: str = ""
    share: float = 0


class Previewed(NamedTuple):
    shown: ShownScene  # the cook, read back
    findings: list[Finding]  # of cooking it


class Finished(NamedTuple):
    findings: list[Finding]  # of checking, or of saving the cook


def examine(project: Project, cooks: bool, send: Send) -> None:
    """Cook if asked, compare if there are then two homes, and check the last if it is V205."""
    last = project.scenes[-1]
    if cooks:
        made, last = project.preview(reporter("Cooking", send))
        send(Previewed(ShownScene(last), made.findings))
    if last is not project.source:
        send(project.compare(reporter("Comparing", send)))
    if last.format == "v205":
        send(Step("Checking"))
        send(Finished(project.check().findings))


def save_cook(project: Project, path: Path, send: Send) -> None:
    send(Finished(project.save_cook(path, reporter("Saving the cook", send)).findings))


def reporter(job: str, send: Send) -> Progress:
    """Make a Progress that sends only the steps that would move a progress bar."""
    last = None

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last
        step = Step(job, activity, round(done / max(total, 1), 2))
        if step != last:
            last = step
            send(step)

    return report
