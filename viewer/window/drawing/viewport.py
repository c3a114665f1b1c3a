"""The session's scenes on the GPU. The picture is drawn again only when it would differ."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakSet

import moderngl

from hslview.formats import Finding, Scene
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.canvas import Canvas, Pane, panes
from hslview.viewer.renderer.emptiness import empty_panes
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Layout, Shaders
from hslview.viewer.terminal import list_findings
from hslview.viewer.window.drawing.outline import Outline
from hslview.viewer.window.state.error_colours import paint_for
from hslview.viewer.window.state.pairing import Pair
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import Mode


class Area(NamedTuple):
    """A rectangle in pixels from the top left of the window."""

    left: int
    top: int
    width: int
    height: int


class Viewport(Owner):
    """Holds a Renderer for each open scene, and draws and picks in the session's layout."""

    def __init__(self, gpu: Gpu, shaders: Shaders, progress: Progress = unwatched) -> None:
        """`progress` is called during uploads, so that the window stays responsive."""
        super().__init__()
        self.gpu = gpu
        self.draw_calls = 0
        self.empty: dict[Scene, Finding] = {}  # why a scene's pane shows nothing
        self.is_settled = True  # false while `empty` needs another frame, to be found or shown
        self._shaders = shaders
        self._progress = progress
        self._renderers: dict[Scene, Renderer] = {}
        self._canvas = self.own(Canvas(gpu))
        self._outline = self.own(Outline(gpu))
        # What each was last made from. Lists of pairs are replaced, never changed.
        self._updated_for: object = None
        self._drawn: object = None
        self._traced: object = None
        self._resting: object = None
        self._examined: object = None
        self._printed: WeakSet[Scene] = WeakSet()  # the terminal hears once of each scene

    def upload(self, scene: Scene) -> list[Finding]:
        renderer = self._renderers[scene] = Renderer(self.gpu, scene, self._shaders, self._progress)
        return [*renderer.findings, *self.gpu.findings]

    def positions(self, scene: Scene, indices: Sequence[int], time: float) -> list[Floats]:
        return probe.positions(self._renderers[scene], time, indices)

    def keep_only(self, scenes: list[Scene]) -> None:
        for scene in [each for each in self._renderers if each not in scenes]:
            self._renderers.pop(scene).release()

    def release(self) -> None:
        self.keep_only([])
        super().release()

    def draw(self, session: Session, area: Area) -> bool:
        """Redraw the picture if it would differ. Return whether it was redrawn."""
        view, size = session.view, (area.width, area.height)
        renderers = self._updated_renderers(session)
        moment = view.navigator.camera, view.clock.time
        framing = moment, size, session.layout
        if (pair := session.selection.pair) and (framing, pair) != self._traced:
            pane = panes(session.layout, area.width)[0]
            self._outline.trace(renderers, pair.indices, *moment, (pane.width, area.height))
            self._traced = framing, pair
        wanted = framing, self._updated_for, session.visible_sides, view.options, view.wipe
        if changed := wanted != self._drawn:
            shown = [
                renderers[side] if side < len(renderers) else None for side in session.visible_sides
            ]
            self._canvas.draw(shown, *moment, size, session.layout, view.options, view.wipe)
            self._drawn = wanted
            self.draw_calls = sum(each.draw_calls for each in shown if each)
        self._explain_emptiness(session, area, renderers)
        return changed

    def _explain_emptiness(self, session: Session, area: Area, renderers: list[Renderer]) -> None:
        """Update `empty`. That reads the picture back, so it waits for the camera to rest."""
        view, camera = session.view, session.view.navigator.camera
        still = camera, area, session.layout, self._updated_for, session.visible_sides, view.options
        moment = int(view.clock.time) if session.playing else view.clock.time
        self.is_settled = (still, (moment, view.wipe)) == (self._resting, self._examined)
        if still != self._resting:
            self._resting, self._examined, self.empty = still, None, {}
        elif not self.is_settled:
            self._examined = moment, view.wipe
            sides = zip(
                session.visible_sides, panes(session.layout, area.width, view.wipe), strict=False
            )
            shown = [(renderers[side], pane) for side, pane in sides if side < len(renderers)]
            pixels = self._canvas.read_with_alpha()
            found = empty_panes(pixels, shown, camera, view.clock.time, view.options)
            self.empty = {renderer.scene: finding for renderer, finding in found.items()}
            list_findings(each for scene, each in self.empty.items() if scene not in self._printed)
            self._printed.update(self.empty)

    def present(
        self, session: Session, screen: moderngl.Framebuffer, area: Area, bottom: int, scale: float
    ) -> None:
        """Copy the picture to the screen and outline the selection. `bottom` is GL's y."""
        self._canvas.present(screen, (area.left, bottom, area.width, area.height))
        if session.selection.pair is None:
            return
        for side, pane in _visible(session, area):
            screen.viewport = area.left + pane.left, bottom, pane.width, area.height
            shown = pane.shown_to - pane.shown_from
            screen.scissor = area.left + pane.shown_from, bottom, shown, area.height
            self._outline.present(side, 2 * scale)

    def pick(self, session: Session, area: Area, x: int, y: int) -> Pair | None:
        """Return the mesh at a pixel of the area, as it is posed now."""
        opened, view = session.opened, session.view
        assert opened
        under = [(s, pane) for s, pane in _visible(session, area) if pane.shown_from <= x]
        side, pane = under[-1]
        if side >= len(opened.shown) or not (
            0 <= x - pane.left < pane.width and 0 <= y < area.height
        ):
            return None
        renderer, size = self._updated_renderers(session)[side], (pane.width, area.height)
        # Faint things, such as shafts of light, are picked only where nothing lies behind them.
        for least_alpha in (0.2, 0.01):
            ids = renderer.ids(
                view.navigator.camera, view.clock.time, size, least_alpha=least_alpha
            )
            if pair := opened.pair_at(side, int(ids[y, x - pane.left])):
                return pair
        return None

    def read(self, session: Session, area: Area) -> Array:
        self.draw(session, area)
        return self._canvas.read()

    def _updated_renderers(self, session: Session) -> list[Renderer]:
        """Return the renderers, with their hidden meshes and error colours brought up to date."""
        opened, view = session.opened, session.view
        assert opened
        renderers = [self._renderers[scene] for scene in opened.scenes]
        painted = session.mode is Mode.ERRORS and opened.compared
        wanted = opened.pairs, renderers, view.hidden, view.solo and view.selected, painted
        if wanted == self._updated_for:
            return renderers
        self._updated_for = wanted
        for side, renderer in enumerate(renderers):
            renderer.hidden = session.selection.hidden_in(side)
            renderer.paint(paint_for(opened.pairs, side, len(renderer.hidden)) if painted else None)
        return renderers


def _visible(session: Session, area: Area) -> list[tuple[int, Pane]]:
    """Pair each pane of the layout with the side that it shows."""
    sides = (1,) if session.layout is Layout.DIFF else session.visible_sides
    return list(zip(sides, panes(session.layout, area.width, session.view.wipe), strict=True))
