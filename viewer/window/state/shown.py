"""A scene with what the window works out about it once, off the main thread."""

from collections.abc import Sequence

from hslview.formats import Scene
from hslview.formats.geometry.pose import Poser


class ShownScene:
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
