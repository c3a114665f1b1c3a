"""All that the window knows and can be asked to do, without OpenGL or Dear ImGui."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hslview.formats import Finding, Scene
from hslview.formats.findings import has_errors
from hslview.formats.scene import Place
from hslview.formats.support.arrays import Floats
from hslview.viewer.camera import Camera, camera_for, first_camera, standing_at
from hslview.viewer.project import Project
from hslview.viewer.settings import Layout, Point, Shaders, Shot
from hslview.viewer.terminal import list_findings, say
from hslview.viewer.window.state.navigation import Navigator
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.selection import Selection
from hslview.viewer.window.state.view import Mode, ViewState
from hslview.viewer.window.work import worker
from hslview.viewer.window.work.background import Background, Send, Task
from hslview.viewer.window.work.watch import Watch

_NOTICE_SECONDS = 4
_WATCH_SECONDS = 0.3


class SceneUploader(Protocol):
    """What a session needs of the GPU."""

    def upload(self, scene: Scene) -> Sequence[Finding]: ...

    def positions(self, scene: Scene, indices: Sequence[int], time: float) -> list[Floats]:
        """Return posed vertices. Only the GPU knows where a home's own shader puts them."""


class Notice(NamedTuple):
    text: str
    is_error: bool
    until: float  # by time.monotonic


class Session:
    """The window's state: the open project, the view of it, the selection and the notice."""

    def __init__(
        self,
        view: ViewState,
        uploader: SceneUploader,
        shaders: Shaders = Shaders.OWN,
        watching: bool = False,
    ) -> None:
        self.view = view
        self.shaders = shaders
        self.watching = watching
        self.background = Background()
        self.opened: Opened | None = None
        self.project: Project | None = None  # the latest, which may still be loading
        self.loading: str | None = None  # the home that is being read
        self.saving: worker.Step | None = None
        self.notice: Notice | None = None
        self.selection = Selection(self, uploader.positions)
        self.aspect = 1.0  # of a pane
        self._uploader = uploader
        self._home_camera = view.navigator.camera
        self._load: Task | None = None
        self._watch = Watch([])
        self._watched_at = 0.0

    @property
    def mode(self) -> Mode | None:
        """The layout's mode, or None while there is only one scene to show."""
        return self.view.mode if self.opened and self.opened.has_two_panes else None

    @property
    def layout(self) -> Layout:
        return self.mode.layout if self.mode else Layout.SINGLE

    @property
    def visible_sides(self) -> tuple[int, ...]:
        """Which side each pane of the layout shows."""
        if self.layout is not Layout.SINGLE:
            return 0, 1
        return (1,) if self.mode and self.view.flipped else (0,)

    @property
    def playing(self) -> bool:
        """Whether the picture changes by itself."""
        shown = self.opened.shown if self.opened else []
        return self.view.clock.playing and any(each.moves for each in shown)

    @property
    def has_terrain(self) -> bool:
        return self.opened is not None and "terrain" in self.opened.scenes[0].details

    def start(self, opened: Opened, shot: Shot) -> None:
        """Show homes that are loaded already, from the camera that the flags ask for."""
        self._set_home_camera(opened.scenes[0], camera_for(opened.scenes[0], shot, self.aspect))
        self._watch = Watch(opened.project.paths)
        self._adopt(opened)
        if self.view.selected and not self.selection.pair:
            self.show_error(f"no mesh is called {self.view.selected}; Meshes lists them")

    def open(self, homes: Sequence[str]) -> None:
        """Load one home or two in the background, and show them."""
        if len(homes) > 2:
            self.show_error("open one home, or a source and its cook; that was more than two files")
            return
        aspect = self.aspect

        def work() -> tuple[Opened, Camera]:
            project = Project(homes, shaders=self.shaders)
            project.put_source_first()
            return Opened(project), first_camera(project.source, aspect)

        def arrive(loaded: tuple[Opened, Camera]) -> None:
            opened, camera = loaded
            self._adopt(opened)
            self._set_home_camera(opened.scenes[0], camera)
            self._watch = Watch(opened.project.paths)
            self.view.show_all()
            self.view.selected, self.view.clock.time, self.view.clock.playing = None, 0, True

        self._load_in_background(homes[0], work, arrive)

    def reload(self, **changes: Any) -> None:
        """Read and cook the same homes again, keeping the view. `changes` are to the project."""
        if self.opened is None:
            return
        project = self.project = replace(self.project or self.opened.project, **changes)
        home, always_cook = str(project.homes[0]), self.opened.always_cook

        def arrive(opened: Opened) -> None:
            before = self.opened.scenes[0].spawn if self.opened else None
            self._adopt(opened)
            self._watch.follow(project.paths)
            if (spawn := opened.scenes[0].spawn) and not _is_same(spawn, before):
                self._home_camera = standing_at(spawn, self._home_camera.view_angle)
            if "unsaved" not in changes:
                self.tell(f"Reloaded {Path(home).name}")

        self.watch_afresh()
        self._load_in_background(home, lambda: Opened(project, always_cook=always_cook), arrive)

    def watch_afresh(self) -> None:
        """Take the files as they are now to be those that are loaded."""
        assert self.opened
        self._watch = Watch(self.opened.project.paths)

    def toggle_walking(self) -> None:
        navigator = self.view.navigator
        if navigator.walk is None and self.opened and self.opened.cook:
            navigator.start_walking(self.opened.cook)
            self.hint("Walking on the cook's colliders")
        else:
            navigator.walk = None

    def move(self, direction: Point, seconds: float, haste: float) -> bool:
        """Fly or walk. Return True while the camera goes on moving."""
        navigator = self.view.navigator
        if (walk := navigator.walk) is None:
            if any(direction):
                navigator.fly(direction, seconds * haste)
            return any(direction)
        if self.opened and self.opened.cook:  # until a new cook is there, the old one holds
            walk.use(self.opened.cook)
        if (edge := navigator.step(direction, seconds, haste)) is not None:
            self.hint("You fell off the edge at ({:z.1f}, {:z.1f}, {:z.1f})".format(*edge))
        return any(direction) or walk.is_falling

    def focus_terrain(self) -> None:
        """Reload with the terrain finest under the camera, or under what it orbits."""
        navigator = self.view.navigator
        x, _, z = navigator.camera.position if navigator.flying else navigator.camera.focal_point
        self.reload(terrain_focus=(x, z))

    def save_cook(self, path: Path) -> None:
        assert self.opened
        self.opened.project.vet_output(path)

        def receive(message: worker.Step | worker.Finished) -> None:
            self.saving = message if isinstance(message, worker.Step) else None
            if isinstance(message, worker.Finished) and has_errors(message.findings):
                list_findings(message.findings)
                self.show_error(f"wrote {path}, but with errors; `hslview check` lists them")
            elif isinstance(message, worker.Finished):
                self.tell(f"Wrote {path}")

        def fail(message: str) -> None:
            self.saving = None
            self.show_error(message)

        self.saving = worker.Step("Saving the cook", "starting")
        project = replace(self.project) if self.loading and self.project else self.opened.project
        self.background.process(partial(worker.save_cook, project, path), receive, fail)

    def update(self) -> bool:
        """Deliver background results and poll watched files. Return True if anything changed."""
        now, changed = time.monotonic(), False
        if self.watching and now - self._watched_at > _WATCH_SECONDS:
            self._watched_at = now
            if changed := self._watch.changed():
                self.reload()
        if self.notice and now > self.notice.until:
            self.notice, changed = None, True
        return self.background.deliver() or changed

    def hint(self, text: str) -> None:
        self.notice = Notice(text, False, time.monotonic() + _NOTICE_SECONDS)

    def tell(self, text: str) -> None:
        """Show a passing notice, and print it in the terminal too."""
        say(text)
        self.hint(text)

    def show_error(self, text: str) -> None:
        """Show and print an error. It stays until it is dismissed or replaced."""
        say(f"hslview: {text}")
        self.notice = Notice(text, True, float("inf"))

    def reset_view(self) -> None:
        self.view.navigator.camera = self._home_camera

    def _load_in_background(self, home: str, work: Callable[[], Any], arrive: Send) -> None:
        if self._load:
            self._load.cancel()
        self.loading, self._load = home, self.background.thread(work, arrive, self._fail_loading)

    def _fail_loading(self, message: str) -> None:
        self.loading, self.project = None, self.opened.project if self.opened else None
        self.show_error(message)

    def _adopt(self, opened: Opened) -> None:
        """Upload newly loaded homes, show them in place of the old, and start examining them."""
        task = self._load
        opened.upload(self._uploader.upload)  # if this fails, what was on show stays
        if self.opened:
            self.opened.close()
        self.opened, self.notice = opened, None
        if self._load is task:  # the window lives on during an upload, and may have asked again
            self.loading, self.project = None, opened.project
        opened.examine(self.background, self._uploader.upload)

    def _set_home_camera(self, scene: Scene, camera: Camera) -> None:
        self._home_camera = camera
        self.view.navigator = Navigator(camera, flying=scene.spawn is not None)
        if scene.first_view:  # a landscape is too large for a walking pace
            self.view.navigator.speed = max(self.view.navigator.speed, camera.distance / 4)


def _is_same(place: Place, other: Place | None) -> bool:
    return other is not None and (*place.position, place.yaw) == (*other.position, other.yaw)
