"""Pictures without a window."""

import math
import warnings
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
from hslview.viewer.renderer.emptiness import empty_panes
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Layout, Shot

_LONGEST_DEFAULT_LOOP = 20  # seconds; a loop's frames are all held in memory
_UNKNOWN_LOOP = 4  # seconds, for motion that only a home's own shader knows


def render(home: Home, other: Home | None = None, **flags: Any) -> Array:
    """Draw what `hslview HOME [OTHER] --output` writes, as (height, width, 3) sRGB bytes.

    `flags` are the view flags with underscores, such as `camera_position=(0, 1.6, 0)`. A
    picture that shows nothing gives a UserWarning that says why.
    """
    shot = Shot(**flags)
    project = Project([home] if other is None else [home, other], terrain_focus=shot.ground_point)
    with OffscreenView(project, shot) as offscreen:
        pixels = offscreen.picture(shot.animation_time)
        for finding in offscreen.empty.values():
            warnings.warn(finding.message, stacklevel=2)
        return pixels


class OffscreenView(Owner):
    """One or two scenes, uploaded and framed for as many pictures as are wanted."""

    def __init__(self, project: Project, shot: Shot, progress: Progress = unwatched):
        super().__init__()
        scenes = project.scenes
        self.shot, self._project = shot, project
        self.empty: dict[Renderer, Finding] = {}  # why a pane showed nothing, when it first did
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
        of_scenes += self.empty.values()
        return list(dict.fromkeys(of_scenes + self._project.preview_findings + self.gpu.findings))

    def draw(self, time: float) -> None:
        shot, size = self.shot, self.shot.resolution
        self.canvas.draw(self.renderers, self.camera, time, size, self.layout, shot, shot.wipe)

    def picture(self, time: float) -> Array:
        self.draw(time)
        pixels = self.canvas.read()
        shown = zip(self.renderers, self._panes, strict=False)
        unexplained = [(each, pane) for each, pane in shown if each not in self.empty]
        self.empty |= empty_panes(pixels, unexplained, self.camera, time, self.shot)
        if len(self._panes) == 1:
            return pixels
        labels = pane_labels([renderer.scene for renderer in self.renderers])
        return np.array(label_panes(pixels, self._panes, labels))

    def times(self, frame_rate: float, frames: int | None) -> list[float]:
        """Return the time of each frame of a sequence: so many, or else one longest loop."""
        speed = self.shot.animation_speed_factor
        step = speed / frame_rate
        if frames is None:
            length = min(self._longest_loop(), _LONGEST_DEFAULT_LOOP * speed)
            # The margin keeps rounding from adding a last frame that would repeat the first.
            frames = max(math.ceil(length / step - 0.01), 1)
        return [self.shot.animation_time + frame * step for frame in range(frames)]

    def _longest_loop(self) -> float:
        poser = self.renderers[0].poser
        loops = (loop for each in poser.scene.instances for loop in poser.loops(each))
        shaders = (e.material.shader for each in self.renderers for e in each.scene.instances)
        reads_time = any(shader.program.reads_time for shader in shaders if shader)
        return max(loops, default=0) or (_UNKNOWN_LOOP if reads_time else 0)


def require_meshes(scenes: Sequence[Scene], names: Sequence[str]) -> None:
    """Raise unless each name is that of a mesh in one of the scenes."""
    known = {each.name for scene in scenes for each in scene.instances}
    for name in names:
        if name not in known:
            raise HslviewError(
                f"{scenes[0].name}: no mesh is called {name}; `hslview info` lists them"
            )
