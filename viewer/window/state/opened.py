"""The homes on show, and all that has been found out about them so far."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from hslview.formats import Finding, Scene
from hslview.viewer.comparison import Comparison
from hslview.viewer.grouping import FindingGroup, grouped
from hslview.viewer.project import Project
from hslview.viewer.window.state.pairing import Pair, pair_up
from hslview.viewer.window.state.shown import ShownScene
from hslview.viewer.window.work import worker
from hslview.viewer.window.work.background import Background, Task

# Makes a scene ready to draw, and gives what it found on the way. May raise HslviewError.
Upload = Callable[[Scene], Sequence[Finding]]


class ListedFinding(NamedTuple):
    """A finding as the window lists it, with the step that made it and the mesh it is about."""

    finding: Finding
    origin: str  # load, cook, compare or check
    pair: Pair | None


class Opened:
    """A project in the window: side 0 is the source, and side 1 its cook or the second home."""

    def __init__(self, project: Project, *, always_cook: bool = False) -> None:
        """With `always_cook`, even a lone home that needs no porting is shown beside its cook."""
        self.project, self.always_cook = project, always_cook
        scenes = project.scenes
        self.shown = [ShownScene(scene) for scene in scenes]
        is_wanted = always_cook or project.is_ported
        self.cooks = len(scenes) == 1 and (project.source.needs_porting or is_wanted)
        self.has_two_panes = self.cooks or len(scenes) == 2
        ambiences = ([sound for sound in scene.sounds if sound.loop] for scene in scenes)
        self.ambience = next(filter(None, ambiences), [])
        self.step: worker.Step | None = None  # of the work in hand
        self.failure: str | None = None
        self.compared = False
        self.groups: list[FindingGroup] = []
        self.findings: list[ListedFinding] = []  # group by group
        self._origins: dict[Finding, tuple[str, int]] = {}  # and the side whose ids it uses
        self._task: Task | None = None
        self._set_pairs(pair_up(scenes))

    @property
    def scenes(self) -> list[Scene]:
        return [each.scene for each in self.shown]

    @property
    def cook(self) -> Scene | None:
        """The V205 home on show, once there is one."""
        last = self.shown[-1].scene
        return last if last.format == "v205" and len(self.shown) > self.cooks else None

    def upload(self, upload: Upload) -> None:
        for side, scene in enumerate(self.scenes):
            self._add_findings("load", side, [*scene.findings, *upload(scene)])

    def examine(self, background: Background, upload: Upload) -> None:
        """Start cooking, comparing and checking, as far as each applies."""
        if not self.has_two_panes and self.scenes[0].format != "v205":
            return
        self.step = worker.Step("Cooking" if self.cooks else "Examining", "starting")
        work = partial(worker.examine, self.project, self.cooks)
        self._task = background.process(work, partial(self._receive, upload), self._fail)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def pair_at(self, side: int, instance: int) -> Pair | None:
        return self._by_instance.get((side, instance))

    def pair_called(self, name: str | None) -> Pair | None:
        """Find a pair by its label, or else by its mesh's name on either side."""
        return self._by_name.get(name or "")

    def listed(self, finding: Finding) -> ListedFinding:
        origin, side = self._origins[finding]
        return ListedFinding(finding, origin, self._by_id.get((side, finding.instance or "")))

    def _receive(self, upload: Upload, message: object) -> None:
        match message:
            case worker.Step():
                self.step = message
            case worker.Previewed(shown, findings):
                self._add_findings("cook", 0, findings)
                loaded = [*shown.scene.findings, *upload(shown.scene)]
                self.shown.append(shown)
                self._set_pairs(pair_up(self.scenes))
                self._add_findings("load", 1, loaded)
            case Comparison():
                self.step, self.compared = None, True
                self._set_pairs(pair_up(self.scenes, message.meshes))
                self._add_findings("compare", 0, message.findings)
            case worker.Finished(findings):
                self.step = None
                self._add_findings("check", int(self.has_two_panes), findings)

    def _fail(self, message: str) -> None:
        self.step, self.failure = None, message
        self.close()

    def _set_pairs(self, pairs: list[Pair]) -> None:
        """Take a new list of pairs, and index it by instance, id and name."""
        self.pairs = pairs
        self._by_instance = {
            (side, index): pair
            for pair in reversed(pairs)
            for side, indices in enumerate(pair.indices)
            for index in indices
        }
        self._by_id = {
            (side, self.shown[side].scene.instances[index].id): pair
            for (side, index), pair in self._by_instance.items()
        }
        self._by_name = {
            self.shown[side].scene.instances[index].name: pair
            for (side, index), pair in self._by_instance.items()
        } | {pair.label: pair for pair in pairs}

    def _add_findings(self, origin: str, side: int, findings: Iterable[Finding]) -> None:
        """List the findings that are new: each step repeats what the steps before it found."""
        known = {(each.code, each.mesh, each.message) for each in self._origins}
        new = (each for each in findings if (each.code, each.mesh, each.message) not in known)
        self._origins |= dict.fromkeys(new, (origin, side))
        self.groups = grouped(self._origins)
        members = (each.finding for group in self.groups for each in group.members)
        self.findings = [self.listed(each) for each in members]
