"""f3d, through its own Python wheel: one picture, then as many timed frames as are asked for.

python -m benchmarks.f3d_peer home.glb PICTURE FRAMES
"""

import json
import sys
from statistics import median
from time import perf_counter

import f3d

from benchmarks import stage


def main(model: str, picture: str, frames: int) -> None:
    f3d.Log.set_verbose_level(f3d.Log.VerboseLevel.ERROR)  # its progress goes to standard output
    engine = f3d.Engine.create_egl() if sys.platform == "linux" else f3d.Engine.create(True)
    engine.options.update({"render.background.color": [0.0, 0.0, 0.0]})
    engine.window.size = stage.SIZE
    engine.scene.add(model)
    camera = engine.window.camera
    camera.position, camera.focal_point = stage.eye(), stage.WALL_CENTRE
    camera.view_angle = stage.VIEW_ANGLE
    engine.window.render_to_image().save(picture)

    animation, seconds = engine.scene.animation, []
    for frame in range(1, frames + 1):
        before = perf_counter()
        if animation.count():
            animation.load_time(frame * stage.FRAME_STEP % animation.get_time_range()[1])
        engine.window.render_to_image()
        seconds.append(perf_counter() - before)
    if seconds:
        print(json.dumps({"frame_ms": 1000 * median(seconds)}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
