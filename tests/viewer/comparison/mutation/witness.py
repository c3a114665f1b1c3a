"""Whether a cook differs from the one that it was changed from, by brute force.

It shares the reader and the renderer with `compare`, and nothing else. Both cooks have the same
vertices and the same compression, so it needs no matching and allows for no loss.
"""

import math

import numpy as np

from hslview.formats.tolerance import position_tolerance, spawn_eye
from hslview.viewer.camera import Camera
from hslview.viewer.gl.context import headless_gpu
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.comparison.garden import LOOP

SIZE = (128, 128)
# A picture differs if a few pixels differ plainly, or many faintly: (levels of 255, pixels).
DIFFERENT = ((32, 6), (8, 500))
FARTHEST = 15  # metres that can be seen across the garden's floor


class Witness:
    def __init__(self, cook, *, moves):
        self._times = np.arange(0, LOOP, 1 / 60) if moves else np.zeros(1)
        self._eye, self._world = spawn_eye(cook), _world(cook)
        with Renderer(headless_gpu(), cook) as renderer:
            self._poses = self._posed(renderer)
            subject = probe.positions(renderer, 0)[-1].mean(axis=0)
            near = Camera(tuple(subject + np.array([0.1, 0, 1.2])), tuple(subject), 45)
            behind = Camera(tuple(subject + np.array([0.1, 0, -1.2])), tuple(subject), 45)
            # At a headset's 1 mrad to a pixel, from the spawn and from the floor's far corners.
            eyes = (tuple(self._eye), (-5.9, 1.6, 5.9), (5.9, 1.6, 5.9))
            afar = [Camera(eye, tuple(subject), math.degrees(SIZE[1] / 1000)) for eye in eyes]
            self._shots = [(near, time) for time in self._times[::2]]
            self._shots += [(camera, 0) for camera in (behind, *afar)]
            self._pictures = list(self._drawn(renderer))

    def difference(self, cook):
        """Say what a player would find changed in a cook, or nothing."""
        for (what, slack, before), (_, _, after) in zip(self._world, _world(cook), strict=True):
            if np.shape(before) != np.shape(after) or not np.allclose(before, after, 0, slack):
                return f"{what} differs"
        with Renderer(headless_gpu(), cook) as renderer:
            poses = self._posed(renderer)
            if poses.shape == self._poses.shape:
                errors = np.linalg.norm(poses - self._poses, axis=-1)
                if not (errors <= position_tolerance(self._poses, self._eye)).all():
                    return f"a vertex is {1000 * errors.max():.1f} mm off"
            for shot, before, after in zip(
                self._shots, self._pictures, self._drawn(renderer), strict=True
            ):
                gaps = np.abs(before - after).max(axis=2)
                for levels, pixels in DIFFERENT:
                    if (count := (gaps > levels).sum()) >= pixels:
                        where = np.round(shot[0].position, 1).tolist()
                        return f"{count} pixels are {levels} off from {where} at {shot[1]:.2f} s"
        return ""

    def _posed(self, renderer):
        poses = (probe.positions(renderer, time) for time in self._times)
        return np.array([np.concatenate([np.empty((0, 3)), *pose]) for pose in poses])

    def _drawn(self, renderer):
        with Target(renderer.gpu, SIZE) as target:
            for camera, time in self._shots:
                target.clear(colour=(0.3, 0.3, 0.3))
                renderer.draw(camera, time, SIZE)
                yield target.read()[..., :3].astype(int)


def _world(cook):
    """List what no picture shows, each with how much it may change."""
    places, sounds = (cook.spawn, *cook.seats), [each for each in cook.sounds if each.loop]
    feet = cook.spawn.position
    ground = [
        box.matrix[1, 3] + box.half_extents[1]
        for box in cook.colliders
        if box.solid and (np.abs(feet - box.matrix[:3, 3]) <= box.half_extents)[::2].all()
    ]
    return [
        ("a place", 0.05, [each.position for each in places]),
        ("a place's facing", math.radians(2), [each.yaw for each in places]),
        ("the ground under the spawn", 0.05, ground),
        ("the sound", 2, [20 * math.log10(max(each.volume, 1e-3)) for each in sounds]),
        ("the far plane", 0, min(cook.far_plane or FARTHEST, FARTHEST)),
        ("the near plane", 0, max(cook.near_plane or 0, 0.3)),
    ]
