"""Pictures without a window."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hslview.formats import Finding, HslviewError, Scene
from hslview.formats.support.arrays import Array
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.camera import camera_for
from hslview.viewer.gl.context import Owner, headless_gpu
from hslview.viewer.images.labels import label_panes, pane_labels
from hslview.viewer.project import Home, Project
from hslview.viewer.renderer.canvas import Canvas, panes
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Layout, Shot


def render(home: Home, other: Home | None = None, **flags: Any) -> Array:
    """The picture that `hslview HOME [OTHER] --output` writes, as (height, width, 3) sRGB bytes.

    `flags` are the view flags with underscores, such as `camera_position=(0, 1.6, 0)`.
    """
    shot = Shot(**flags)
    with OffscreenView(
        Project([each for each in (home, other) if each is not None]), shot
    ) as offscreen:
        return offscreen.picture(shot.animation_time)


class OffscreenView(Owner):
    """One or two scenes, uploaded and framed for as many pictures as are wanted."""

    def __init__(self, project: Project, shot: Shot, progress: Progress = unwatched):
        super().__init__()
        scenes = project.scenes
        self.shot, self._project = shot, project
        self.layout = shot.layout or (Layout.SPLIT if len(scenes) > 1 else Layout.SINGLE)
        width, height = shot.resolution
        self._panes = panes(self.layout, width, shot.wipe)
        self.camera = camera_for(scenes[0], shot, self._panes[0].width / height)
        self.gpu = headless_gpu()
        scenes = (
            scenes[:1] if self.layout is Layout.SINGLE else [scenes[0], project.cooked(progress)]
        )
        require_meshes(scenes, shot.hide)
        self.canvas = self.own(Canvas(self.gpu))
        try:
            self.renderers = [self.own(Renderer(self.gpu, each, shot.shaders)) for each in scenes]
        except BaseException:
            self.release()
            raise
        for renderer in self.renderers:
            renderer.hidden[:] = [each.name in shot.hide for each in renderer.scene.instances]

    @property
    def findings(self) -> list[Finding]:
        of_scenes = [f for each in self.renderers for f in (*each.scene.findings, *each.findings)]
        return list(dict.fromkeys(of_scenes + self._project.preview_findings + self.gpu.findings))

    def draw(self, time: float) -> None:
        shot = self.shot
        self.canvas.draw(
            self.renderers,
            self.camera,
            time,
            shot.resolution,
            layout=self.layout,
            look=shot,
            wipe=shot.wipe,
        )

    def picture(self, time: float) -> Array:
        self.draw(time)
        pixels = self.canvas.read()
        if len(self._panes) == 1:
            return pixels
        labels = pane_labels([renderer.scene for renderer in self.renderers])
        return np.array(label_panes(pixels, self._panes, labels))

    def longest_loop(self) -> float:
        """In seconds; 0 if nothing is known to move."""
        poser = self.renderers[0].poser
        return max((loop for e in poser.scene.instances for loop in poser.loops(e)), default=0)


def require_meshes(scenes: Sequence[Scene], names: Sequence[str]) -> None:
    known = {each.name for scene in scenes for each in scene.instances}
    for name in names:
        if name not in known:
            raise HslviewError(
                f"{scenes[0].name}: no mesh is called {name}; `hslview info` lists them"
            )
