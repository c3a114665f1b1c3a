"""The homes on show, and all that has been found out about them so far."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from hslview.formats import Finding, Scene, Severity
from hslview.viewer.project import Project
from hslview.viewer.window.state.pairing import Pair, pair_up
from hslview.viewer.window.state.shown import ShownScene
from hslview.viewer.window.work import worker
from hslview.viewer.window.work.background import Background, Task

# Makes a scene ready to draw, and gives what it found on the way. May raise HslviewError.
Upload = Callable[[Scene], Sequence[Finding]]


class Listed(NamedTuple):
    finding: Finding
    origin: str  # load, cook, compare or check
    pair: Pair | None


class Opened:
    def __init__(self, project: Project, *, always_cook: bool = False) -> None:
        """With `always_cook`, even a lone home that needs no porting is shown beside its cook."""
        self.project, self.always_cook = project, always_cook
        scenes = project.scenes
        self.sides = [ShownScene(scene) for scene in scenes]
        self.cooks = len(scenes) == 1 and (project.source.needs_porting or always_cook)
        self.has_two_panes = self.cooks or len(scenes) == 2
        ambiences = ([sound for sound in scene.sounds if sound.loop] for scene in scenes)
        self.ambience = next(filter(None, ambiences), [])
        self.step: worker.Step | None = None  # of the work in hand
        self.failure: str | None = None
        self.compared = False
        self.findings: list[Listed] = []
        self._origins: dict[Finding, tuple[str, int]] = {}  # and the pane whose ids it uses
        self._waiting: list[worker.Compared] = []
        self._tasks: list[Task] = []
        self._pair(pair_up(scenes))

    @property
    def scenes(self) -> list[Scene]:
        return [side.scene for side in self.sides]

    def upload(self, upload: Upload) -> None:
        for pane, scene in enumerate(self.scenes):
            self._found("load", pane, [*scene.findings, *upload(scene)])

    def examine(self, background: Background, upload: Upload) -> None:
        """Start cooking, comparing and checking, as far as each applies."""
        if not self.has_two_panes and self.scenes[0].format != "v205":
            return
        self.step = worker.Step("Cooking" if self.cooks else "Examining", "starting")
        work = partial(worker.examine, self.project, self.cooks)
        receive = partial(self._receive, background, upload)
        self._tasks.append(background.process(work, receive, self._fail))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def pair_at(self, pane: int, instance: int) -> Pair | None:
        return self._by_instance.get((pane, instance))

    def pair_called(self, name: str | None) -> Pair | None:
        """By its label, or else by what either pane calls it."""
        return self._by_name.get(name or "")

    def _receive(self, background: Background, upload: Upload, message: object) -> None:
        match message:
            case worker.Step():
                self.step = message
            case worker.Preview(scene, findings):
                self._found("cook", 0, findings)
                self._tasks.append(
                    background.thread(
                        partial(ShownScene, scene),
                        partial(self._add_cook, upload),
                        self._fail,
                    )
                )
            case worker.Compared():
                self._waiting.append(message)
                self.step = None
                self._take_comparison()
            case worker.Checked(findings):
                self.step = None
                self._found("check", int(self.has_two_panes), findings)

    def _add_cook(self, upload: Upload, side: ShownScene) -> None:
        findings = [*side.scene.findings, *upload(side.scene)]
        self.sides.append(side)
        self._pair(pair_up(self.scenes))
        self._found("load", 1, findings)
        self._take_comparison()

    def _take_comparison(self) -> None:
        """It may come before the cook that it speaks of has been read back."""
        if len(self.sides) < 2 or not self._waiting:
            return
        comparison = self._waiting.pop().comparison
        self.compared = True
        self._pair(pair_up(self.scenes, comparison.meshes))
        self._found("compare", 0, comparison.findings)

    def _fail(self, message: str) -> None:
        self.step, self.failure = None, message
        self.close()

    def _pair(self, pairs: list[Pair]) -> None:
        self.pairs = pairs
        self._by_instance = {
            (pane, index): pair
            for pair in reversed(pairs)
            for pane, indices in enumerate(pair.indices)
            for index in indices
        }
        self._by_id = {
            (pane, self.sides[pane].scene.instances[index].id): pair
            for (pane, index), pair in self._by_instance.items()
        }
        self._by_name = {
            self.sides[pane].scene.instances[index].name: pair
            for (pane, index), pair in self._by_instance.items()
        } | {pair.label: pair for pair in pairs}

    def _found(self, origin: str, pane: int, findings: Iterable[Finding]) -> None:
        """List the findings that are new: each step repeats what the steps before it found."""
        known = {(each.code, each.message) for each in self._origins}
        self._origins |= {f: (origin, pane) for f in findings if (f.code, f.message) not in known}
        listed = [
            Listed(each, by, self._by_id.get((pane, each.instance or "")))
            for each, (by, pane) in self._origins.items()
        ]
        self.findings = sorted(listed, key=lambda each: list(Severity).index(each.finding.severity))
