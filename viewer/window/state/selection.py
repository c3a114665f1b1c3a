"""Which mesh is selected, which finding is being visited, and which meshes are hidden."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hslview.formats import Finding, Scene
from hslview.formats.support.arrays import Bools, Floats
from hslview.viewer.window.state.opened import ListedFinding
from hslview.viewer.window.state.pairing import Pair

if TYPE_CHECKING:
    from hslview.viewer.window.state.session import Session

_PARKED = 20_000  # metres; some cooks park vertices 100 km out to defeat the headset's culling
_ROOM_AROUND_A_MESH = 0.35  # of its size, on each side, when it is framed


class Selection:
    """It is kept in the view by name, so it outlives a reload."""

    def __init__(
        self, session: "Session", positions: Callable[[Scene, Sequence[int], float], list[Floats]]
    ) -> None:
        self.visited: Finding | None = None
        self._session, self._view, self._positions = session, session.view, positions

    @property
    def pair(self) -> Pair | None:
        opened = self._session.opened
        return opened.pair_called(self._view.selected) if opened else None

    def select(self, pair: Pair | None) -> None:
        self._view.selected = pair.label if pair else None
        self._view.solo &= pair is not None
        self.visited = None

    def select_next(self, step: int, among: Sequence[Pair] | None = None) -> None:
        if self._session.opened and (
            pairs := self._session.opened.pairs if among is None else among
        ):
            self.select(pairs[_stepped(pairs, self.pair, step)])

    def visit(self, listed: ListedFinding) -> None:
        """Go to a finding's mesh at its worst moment."""
        pair, moment = listed.pair, listed.finding.time
        if moment is None and pair and pair.result and pair.result.max_error_mm:
            moment = pair.result.worst_time
        if moment is not None:
            self._view.clock.seek(moment)
        if pair:
            self.select(pair)
            self._view.hidden -= self.names_of(pair)
            self.frame()
        self.visited = listed.finding

    def visit_next(self, step: int = 1) -> None:
        if self._session.opened and (listed := self._session.opened.findings):
            self.visit(listed[_stepped([each.finding for each in listed], self.visited, step)])

    def frame(self) -> None:
        """Aim the camera to take in the selected mesh, wherever each side has put it."""
        if not (self._session.opened and (pair := self.pair)):
            return
        found: list[Floats] = [np.empty((0, 3))]
        for scene, indices in zip(self._session.opened.scenes, pair.indices, strict=False):
            if solid := [index for index in indices if not scene.instances[index].sky]:
                found += self._positions(scene, solid, self._view.clock.time)
        points = np.concatenate(found)
        if any(scene.format == "v205" for scene in self._session.opened.scenes):
            points = points[(np.abs(points) < _PARKED).all(axis=1)]
        if len(points):
            low, high = points.min(axis=0), points.max(axis=0)
            room = (high - low) * _ROOM_AROUND_A_MESH / 2
            self._view.navigator.frame(low - room, high + room, self._session.aspect)

    def names_of(self, pair: Pair) -> frozenset[str]:
        assert self._session.opened
        scenes = zip(self._session.opened.scenes, pair.indices, strict=False)
        return frozenset(scene.instances[i].name for scene, indices in scenes for i in indices)

    def is_hidden(self, pair: Pair) -> bool:
        return bool(self._view.hidden) and not self._view.hidden.isdisjoint(self.names_of(pair))

    def toggle_hidden(self, pair: Pair) -> None:
        names, hidden = self.names_of(pair), self._view.hidden
        self._view.hidden = hidden - names if self.is_hidden(pair) else hidden | names

    def hidden_in(self, side: int) -> Bools:
        """Return for each instance of a side whether it is hidden."""
        assert self._session.opened
        hidden = np.zeros(len(self._session.opened.scenes[side].instances), bool)
        if self._view.solo and self.pair:
            hidden[:] = True
            hidden[list(self.pair.indices[side])] = False
        else:
            pairs = filter(self.is_hidden, self._session.opened.pairs)
            hidden[[index for pair in pairs for index in pair.indices[side]]] = True
        return hidden


def _stepped(items: Sequence[object], current: object, step: int) -> int:
    """Return the index a step on from `current`, or from the end of a list that lacks it."""
    start = items.index(current) if current in items else min(-step, 0)
    return (start + step) % len(items)
