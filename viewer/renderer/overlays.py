"""Drawing skeletons, bounds, colliders, spawn and seats, the grid, and a scene's own overlays."""

import math
from collections.abc import Iterator
from functools import cached_property

import moderngl
import numpy as np

from hslview.formats.geometry.pose import NodePoser, Poser
from hslview.formats.material import ALPHA_BLEND, RenderState
from hslview.formats.scene import ROOT
from hslview.formats.support.arrays import Bools, Floats, Ints
from hslview.viewer.camera import Camera
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.gl.glsl import link, set_uniforms, shader_file
from hslview.viewer.renderer import wires
from hslview.viewer.renderer.state import apply_state
from hslview.viewer.settings import DrawOptions, View

LINE_VIEWS = (View.SKELETON, View.BOUNDS, View.COLLIDERS, View.SPAWN)

AMBER, CYAN = (1, 0.55, 0.05, 1), (0.1, 0.65, 1, 1)
GREEN, VIOLET = (0.1, 0.9, 0.25, 1), (0.75, 0.3, 1, 1)
_GRID_CELLS = 20


class Overlays:
    """Draws the lines of the debug views over one scene."""

    def __init__(self, gpu: Gpu, poser: Poser) -> None:
        self._gpu = gpu
        self._poser = poser

    def draw(
        self,
        options: DrawOptions,
        camera: Camera,
        clip_from_world: Floats,
        time: float,
        hidden: Bools,
    ) -> None:
        if options.grid or options.view is View.GRID:
            self._draw_lines(_grid(camera), clip_from_world, behind=0.3)
        if options.view in LINE_VIEWS:
            drawings = self._drawings(options.view, camera, time, hidden)
            vertices = np.concatenate([_coloured(*drawing) for drawing in drawings])
            # A skeleton lies inside its mesh, so it is as strong there as outside.
            behind = 1 if options.view is View.SKELETON else 0.15
            self._draw_lines(vertices, clip_from_world, behind)

    def _drawings(
        self, view: View, camera: Camera, time: float, hidden: Bools
    ) -> Iterator[tuple[Floats, tuple[float, ...]]]:
        scene = self._poser.scene
        if view is View.SKELETON:
            rig, has_parent = self._skeleton
            worlds = rig.worlds(time).reshape(2, -1, 4, 4)
            yield wires.bones(worlds, has_parent, camera.distance * 0.005), AMBER
        elif view is View.BOUNDS:
            bounds, moving = self._bounds
            bounds[moving] = self._poser.bounds((scene.instances[i] for i in moving), time)
            is_moving = np.isin(np.arange(len(bounds)), moving)
            yield wires.boxes(bounds[~hidden & ~is_moving]), CYAN
            yield wires.boxes(bounds[~hidden & is_moving]), AMBER
        elif view is View.COLLIDERS:
            yield from zip(self._colliders, (GREEN, VIOLET), strict=True)
            yield wires.joined(overlay.lines for overlay in scene.overlays), AMBER
        else:
            yield wires.joined([wires.figure(scene.spawn)] if scene.spawn else []), GREEN
            yield wires.joined(wires.figure(seat, 0.8) for seat in scene.seats), CYAN

    @cached_property
    def _skeleton(self) -> tuple[NodePoser, Ints]:
        skins = dict.fromkeys(each.skin for each in self._poser.scene.instances if each.skin)
        joints = np.setdiff1d(np.concatenate([[ROOT], *(skin.joints for skin in skins)]), [ROOT])
        parents = self._poser.parents[joints]
        return self._poser.rig(np.append(joints, parents)), np.flatnonzero(np.isin(parents, joints))

    @cached_property
    def _bounds(self) -> tuple[Floats, Ints]:
        instances = self._poser.scene.instances
        moves = [self._poser.animation(each) not in ("none", "shader") for each in instances]
        return self._poser.bounds(instances), np.flatnonzero(moves)

    @cached_property
    def _colliders(self) -> list[Floats]:
        """The line drawings of the solid colliders, then of the triggers."""
        shapes = self._poser.scene.colliders
        return [
            wires.joined(wires.collider(shape) for shape in shapes if shape.solid == solid)
            for solid in (True, False)
        ]

    def _draw_lines(self, vertices: Floats, clip_from_world: Floats, behind: float) -> None:
        """Draw coloured lines. Those that a surface hides get `behind` of their alpha."""
        if not len(vertices):
            return
        gpu = self._gpu
        program = link(gpu, shader_file("lines.vert"), shader_file("lines.frag"))
        matrix = tuple(clip_from_world.T.ravel())
        set_uniforms(program, clipFromWorld=matrix, clipControl=gpu.has_clip_control)
        with Owner() as scratch:
            buffer = scratch.own(gpu.ctx.buffer(vertices.astype(np.float32)))
            content = [(buffer, "3f 4f", "position", "colour")]
            array = scratch.own(gpu.ctx.vertex_array(program, content))
            for strength, tested in ((behind, False), (1, True)):
                apply_state(
                    gpu, RenderState(blend=ALPHA_BLEND, depth_test=tested, depth_write=False)
                )
                set_uniforms(program, strength=strength)
                array.render(moderngl.LINES)


def _coloured(lines: Floats, colour: tuple[float, ...]) -> Floats:
    points = lines.reshape(-1, 3)
    return np.column_stack([points, np.tile(colour, (len(points), 1))])


def _grid(camera: Camera) -> Floats:
    """Build a fading floor grid, in a power of ten metres to suit the camera. X red, Z blue."""
    step = 10.0 ** math.floor(math.log10(max(camera.distance, abs(camera.position[1]), 1e-3) / 2.5))
    centre = np.array(camera.focal_point)
    lines = wires.grid(centre, step, _GRID_CELLS)
    vertices = _coloured(lines, (0.25, 0.25, 0.25, 0.8))
    vertices.reshape(-1, 2, 7)[(lines[..., 2] == 0).all(axis=1), :, 3:] = 1, 0.1, 0.1, 1
    vertices.reshape(-1, 2, 7)[(lines[..., 0] == 0).all(axis=1), :, 3:] = 0.1, 0.3, 1, 1
    away = np.linalg.norm((vertices[:, :3] - centre)[:, ::2], axis=1) / (step * _GRID_CELLS)
    vertices[:, 6] *= np.clip(1 - away, 0, 1)
    return vertices
