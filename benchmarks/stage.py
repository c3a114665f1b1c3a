"""The view that every program is given. A home is a wall of objects that fills it."""

import math

SIZE = (1280, 720)
VIEW_ANGLE = 60  # vertical, in degrees
WALL_CENTRE = (0.0, 6.0, -10.0)
WALL_SIZE = (18.4, 10.0)  # metres
FRAME_STEP = 1 / 30  # seconds


def eye(view_angle: float = VIEW_ANGLE) -> tuple[float, float, float]:
    """From here, the wall is as large in the picture whatever the angle."""
    zoom = math.tan(math.radians(VIEW_ANGLE) / 2) / math.tan(math.radians(view_angle) / 2)
    x, y, z = WALL_CENTRE
    return x, y, z + 10 * zoom
