"""Telling a room, which is entered at the origin, from a lone model, which is framed."""

import numpy as np

from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import EYE_HEIGHT, Scene
from hslview.formats.support.arrays import Floats

# In metres.
_MARGIN = 1.5  # from the origin to the nearest side of something that can be entered
_STEP = 0.5
_STOREY = 4
_FEWEST_PROPS = 8


def can_be_entered(scene: Scene) -> bool:
    """Tell whether the scene is as wide as a room around the origin, and has a place to stand."""
    poser = Poser(scene)
    boxes = poser.bounds(scene.instances)
    low, high = boxes[:, 0], boxes[:, 1]
    if np.minimum(-low.min(axis=0), high.max(axis=0))[::2].min() < _MARGIN:
        return False
    over = np.flatnonzero(((low <= 0) & (high >= 0))[:, ::2].all(axis=1))
    crossed = (scene.instances[index] for index in over)
    parts = (_heights(poser.vertices(each, 0)[each.mesh.triangles]) for each in crossed)
    heights = np.concatenate([[], *parts])
    if (np.abs(heights) < _STEP).any():
        return True
    # A room made of Blender's cube has its middle at the origin, and its floor below.
    below, above = heights[heights < 0], heights[heights > 0]
    if len(boxes) > 1 and len(below) and len(above):
        indoors = below.max() > -_STOREY and EYE_HEIGHT < above.min() < _STOREY
        if indoors:
            return True
    return (len(above) > 0 and _lies_under_a_sky(boxes)) or (not len(over) and _surrounds(boxes))


def _heights(corners: Floats) -> Floats:
    """Return the heights at which these triangles, (n, 3, 3), cross the Y axis."""
    x, y, z = corners.transpose(2, 0, 1)
    # Seen from above: the area between the origin and the edge opposite each corner.
    areas = np.roll(x, 1, 1) * np.roll(z, 2, 1) - np.roll(x, 2, 1) * np.roll(z, 1, 1)
    covers = ((areas >= 0).all(axis=1) | (areas <= 0).all(axis=1)) & areas.any(axis=1)
    return (areas * y)[covers].sum(axis=1) / areas[covers].sum(axis=1)


def _lies_under_a_sky(boxes: Floats) -> bool:
    """Whether the tallest mesh dwarfs the others, and they are still as large as a room."""
    sky = int(np.argmax(boxes[:, 1, 1] - boxes[:, 0, 1]))
    rest = np.delete(boxes, sky, axis=0).reshape(-1, 3)
    if not len(rest):
        return False
    size, sky_size = np.ptp(rest, axis=0), np.ptp(boxes[sky], axis=0)
    return bool(
        size[::2].min() > 2 * _MARGIN
        and sky_size.min() > 2.5 * size[1]
        and (sky_size >= size).all()
    )


def _surrounds(boxes: Floats) -> bool:
    """Whether these are the props of a room: many small things, on the ground on every side."""
    middles, largest = boxes.mean(axis=1), np.ptp(boxes, axis=1).max()
    quarters = np.unique(middles[:, ::2] > 0, axis=0)
    grounded = boxes[:, 0, 1].min() > -_STEP and np.median(middles[:, 1]) < _STOREY
    return bool(
        len(boxes) >= _FEWEST_PROPS and len(quarters) == 4 and grounded and largest < _STOREY
    )
