"""A scene with what the window works out about it once, off the main thread."""

from collections.abc import Sequence

import numpy as np

from hslview.formats import Scene
from hslview.formats.arrays import Floats
from hslview.formats.pose import Poser

# Quest Home Editor parks a few vertices 100 km out, to defeat the headset's culling.
_PARKED = 20_000


class Side:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.poser = Poser(scene)
        self.triangles = scene.triangle_count
        self.textures = scene.textures
        instances = scene.instances
        tracks = [track for driven in self.poser.tracks for track in driven.values()]
        for each in instances:
            tracks += filter(None, (each.morph_weights, each.uv_track, each.tint_track))
        loops = {track.loop for track in tracks if track.moves}
        self.loops = sorted(loops | {each.vat.loop for each in instances if each.vat})
        shaders = (each.material.shader for each in instances)
        self.moves = bool(self.loops) or any(s and s.program.reads_time for s in shaders)

    def loops_of(self, indices: Sequence[int]) -> list[float]:
        return sorted({loop for i in indices for loop in self.poser.loops(self.scene.instances[i])})

    def points(self, indices: Sequence[int], time: float) -> Floats:
        """Where the vertices of some instances are, for framing them."""
        found = [np.empty((0, 3))]
        for each in (self.scene.instances[index] for index in indices):
            if not each.sky:
                posed = self.poser.vertices(each, time)[each.mesh.used]
                near = np.linalg.norm(posed, axis=1) < _PARKED
                found.append(posed[near] if near.any() else posed)
        return np.concatenate(found)
