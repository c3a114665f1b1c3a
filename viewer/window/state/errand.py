"""Installing a home on the headset, or restoring its own, as the window's dialog follows it."""

from collections.abc import Callable
from functools import partial

from hslview.cook import CookOptions
from hslview.cook.headset.report import HeadsetReport, refusal
from hslview.viewer.project import Project
from hslview.viewer.terminal import list_findings, say
from hslview.viewer.window.work import headset_jobs
from hslview.viewer.window.work.background import Background, Send, Task
from hslview.viewer.window.work.headset_jobs import Proposal
from hslview.viewer.window.work.worker import Step


class Errand:
    """Goes from work to a proposal, and once that is agreed to, through more work to a report."""

    def __init__(self, background: Background, project: Project | None) -> None:
        self.title = ""
        self.stage: Step | Proposal | HeadsetReport | None = None  # None once it is dismissed
        self.is_changing = False  # the headset is being changed, which must not be cut short
        self._background, self._project = background, project
        self._task: Task | None = None

    def install(self, options: CookOptions | None = None) -> None:
        assert self._project
        self.title, options = "Install on the headset", options or self._project.cook_options
        self._start(partial(headset_jobs.propose_install, self._project, options))

    def restore(self) -> None:
        self.title = "Restore the headset's own home"
        self._start(headset_jobs.propose_restore)

    def agree(self) -> None:
        assert isinstance(self.stage, Proposal)
        self.is_changing = True
        self._start(self.stage.carry_out)

    def dismiss(self) -> None:
        if not self.is_changing:
            if self._task:
                self._task.cancel()
            self.stage = None

    def _start(self, work: Callable[[Send], None]) -> None:
        self.stage = Step("Looking for the headset")
        self._task = self._background.process(
            work, self._reach, lambda why: self._reach(refusal(why))
        )

    def _reach(self, stage: Step | Proposal | HeadsetReport) -> None:
        self.stage = stage
        if not isinstance(stage, Step):
            list_findings(stage.findings)
        if isinstance(stage, HeadsetReport):
            say(stage.summary)
        self.is_changing &= isinstance(stage, Step)
