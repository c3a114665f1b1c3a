"""What runs in another process, on a copy of the project: cooking, comparing and checking."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hslview.formats import Finding, Scene
from hslview.formats.support.progress import Progress
from hslview.viewer.project import Project
from hslview.viewer.window.work.background import Send

if TYPE_CHECKING:
    from hslview.viewer.comparison import Comparison


class Step(NamedTuple):
    job: str
    stage: str = ""
    share: float = 0


class Preview(NamedTuple):
    scene: Scene  # the cook, read back
    findings: list[Finding]  # of cooking it


class Compared(NamedTuple):
    comparison: "Comparison"


class Checked(NamedTuple):
    findings: list[Finding]


class Saved(NamedTuple):
    findings: list[Finding]


def examine(project: Project, cooks: bool, send: Send) -> None:
    """Cook if asked, compare if there are then two homes, and check the last if it is V205."""
    last = project.scenes[-1]
    if cooks:
        made, last = project.preview(_reporter("Cooking", send))
        send(Preview(last, made.findings))
    if last is not project.source:
        send(Compared(project.compare(_reporter("Comparing", send))))
    if last.format == "v205":
        send(Step("Checking"))
        send(Checked(project.check().findings))


def save_cook(project: Project, path: Path, send: Send) -> None:
    send(Saved(project.save_cook(path, _reporter("Saving the cook", send)).findings))


def _reporter(job: str, send: Send) -> Progress:
    """Sends only what would move a progress bar: there may be a step for each of many meshes."""
    last = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        step = Step(job, stage, round(done / max(total, 1), 2))
        if step != last:
            last = step
            send(step)

    return report
