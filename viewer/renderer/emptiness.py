"""Saying why a picture shows nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hslview.formats import headset
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import Scene
from hslview.formats.support.arrays import Array, Bools
from hslview.formats.support.messages import listing
from hslview.viewer.camera import Camera
from hslview.viewer.gl.target import Size
from hslview.viewer.renderer.canvas import Pane
from hslview.viewer.renderer.overlays import LINE_VIEWS
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import PLAIN, Depth, DrawOptions, View

EMPTY_PICTURE = Code(
    "empty-picture", Severity.WARNING, "Nothing is drawn, or nothing is in view; it says why."
)


def empty_panes(
    pixels: Array,
    panes: Sequence[tuple[Renderer, Pane]],
    camera: Camera,
    time: float,
    options: DrawOptions,
) -> dict[Renderer, Finding]:
    """Explain each pane of a picture that shows nothing of its scene.

    Only a black pane, or one that may hold just the grid, costs any drawing.
    """
    found = {}
    may_be_grid = (options.grid and options.view not in LINE_VIEWS) or options.view is View.GRID
    for renderer, pane in panes:
        shown = pixels[:, pane.shown_from : pane.shown_to, :3]
        is_black = not shown.any()
        if shown.size and (is_black or may_be_grid):
            view = _Sight(renderer, camera, time, (pane.width, len(pixels)), options)
            columns = slice(pane.shown_from - pane.left, pane.shown_to - pane.left)
            if cause := view.cause(columns if is_black else slice(0)):
                found[renderer] = EMPTY_PICTURE(f"{renderer.scene.name}: {cause}", time=time)
    return found


class _Sight:
    """One scene from one camera, drawn again with one obstacle after another taken away."""

    def __init__(
        self, renderer: Renderer, camera: Camera, time: float, size: Size, options: DrawOptions
    ) -> None:
        self._renderer, self._camera, self._time, self._size = renderer, camera, time, size
        self._options = replace(PLAIN, depth=options.depth, cull=options.cull)
        self._view = options.view

    def cause(self, black_columns: slice) -> str | None:
        renderer, options = self._renderer, self._options
        if not renderer.scene.instances:
            return f"nothing is drawn, because {_why_no_meshes(renderer.scene)}"
        if renderer.hidden.all():
            return "nothing is drawn, because every mesh is hidden; show one again"
        if (seen := self._ids(options, least_alpha=0.01)).max() >= 0:
            if not (names := self._names(seen[:, black_columns])):
                return None
            if self._view not in (View.SHADED, View.GRID):
                return f"all that is in view is black in the {self._view} view ({names})"
            return (
                f"all that is in view is black ({names}); lamps are not shown, so give it a "
                "colour, a texture or baked light"
            )
        if names := self._names(self._ids(options)):
            return f"all that is in view is fully transparent ({names}); raise its alpha"
        if options.cull and (names := self._names(self._ids(replace(options, cull=False)))):
            return (
                f"nothing is in view but the back of {names}; move the camera to the other side, "
                "flip the normals, or add --no-cull"
            )
        if options.depth is Depth.HEADSET and (names := self._names(self._ids(PLAIN))):
            return (
                f"nothing is in view from {headset.NEAR_PLANE} to {headset.FAR_PLANE:,} m, where "
                f"the headset draws; without --depth=headset, {names} would show"
            )
        return self._whereabouts()

    def _ids(self, options: DrawOptions, least_alpha: float = 0) -> Array:
        moment = self._camera, self._time, self._size
        return self._renderer.ids(*moment, least_alpha=least_alpha, options=options)

    def _names(self, ids: Array) -> str:
        instances = self._renderer.scene.instances
        names = dict.fromkeys(instances[index].name for index in np.unique(ids[ids >= 0]))
        return listing(list(names), 3)

    def _whereabouts(self) -> str:
        """Tell meshes that lie outside the view from those inside that leave no mark."""
        renderer, camera = self._renderer, self._camera
        instances = [renderer.scene.instances[index] for index in np.flatnonzero(~renderer.hidden)]
        boxes = renderer.poser.bounds(instances, self._time)
        ahead = self._in_frustum(boxes)
        distances = np.linalg.norm(boxes.mean(axis=1) - camera.position, axis=1)
        nearest = int(np.where(ahead | ~ahead.any(), distances, np.inf).argmin())
        place = ",".join(f"{part + 0:.6g}" for part in boxes[nearest].mean(axis=0).round(2))
        where = f"{instances[nearest].name}, lies about {place}, {distances[nearest]:,.1f} m away"
        if not ahead.any():
            return (
                f"nothing is in view, because the camera looks away from every mesh. The nearest, "
                f"{where}; turn to it, or give --camera-focal-point={place}"
            )
        return (
            "nothing is in view: what lies ahead is too small, edge-on, cut out by its alpha or "
            f"beside the view. The nearest mesh, {where}; move closer or to one side"
        )

    def _in_frustum(self, boxes: Array) -> Bools:
        camera, (width, height) = self._camera, self._size
        x, y, _, w = camera.clip_from_view(width / height, 1) @ camera.view_from_world()
        planes = np.array([w + x, w - x, w + y, w - y, w])
        farthest_inside = (planes[:, None, None, :3] * boxes).max(axis=2).sum(axis=-1)
        return (farthest_inside + planes[:, 3:] > 0).all(axis=0)


def _why_no_meshes(scene: Scene) -> str:
    gravest_first = sorted(scene.findings, key=lambda each: list(Severity).index(each.severity))
    clues = [each.message for each in gravest_first[:2]]
    if scene.colliders or scene.overlays:
        clues.append("--view=colliders shows its colliders and markers")
    return f"it gives no mesh ({'. '.join(clues) or '`hslview info` lists what it holds'})"
