"""Turning what the window shows into choices, and saving them. It needs no Dear ImGui."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hslview.cook import CookOptions
from hslview.cook.prepare.scenery import still_scenery
from hslview.formats import HslviewError, Scene
from hslview.formats.port import PortEdit, SeatChoice
from hslview.formats.scene import EYE_HEIGHT, Instance, Place
from hslview.formats.support.arrays import Floats
from hslview.viewer.project import Project
from hslview.viewer.settings import View
from hslview.viewer.window.porting import edits
from hslview.viewer.window.state.session import Session

_FARTHEST_BELOW = 50  # metres under the camera, within which "here" is on the ground


class Chooser:
    """Each choice reads and cooks the home again, so both panes show what it comes to."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.pointed: Floats | None = None  # what "here" means; else the ground under the camera

    @property
    def project(self) -> Project:
        assert self._session.project
        return self._session.project

    @property
    def source(self) -> Scene:
        assert self._session.opened
        return self._session.opened.scenes[0]

    @property
    def can_choose(self) -> bool:
        """Beside a finished cook there is nothing to choose: that would not follow."""
        return self._session.project is not None and len(self.project.homes) == 1

    @property
    def has_unsaved(self) -> bool:
        return self.can_choose and bool(self.project.unsaved)

    @property
    def selected(self) -> Instance | None:
        pair = self._session.selection.pair if self.can_choose else None
        return self.source.instances[pair.indices[0][0]] if pair and pair.indices[0] else None

    def point_at(self, direction: Floats) -> None:
        """Let "here" be where a ray from the camera meets the selected mesh."""
        session, self.pointed = self._session, None
        if session.opened and (instance := self.selected):
            points = session.opened.shown[0].poser.vertices(instance, session.view.clock.time)
            eye = np.array(session.view.navigator.camera.position)
            self.pointed = _first_hit(points[instance.mesh.triangles], eye, direction)

    def start_here(self) -> None:
        position, yaw = _rounded(Place(position=self._here(), yaw=self._heading()))
        self._place(partial(edits.with_values, {"spawn": position, "spawn_yaw": yaw}))

    def seat_here(self) -> None:
        """Add a seat. One that is pointed at faces the camera, as a chair faces who looks at it."""
        yaw = self._heading() + math.pi * (self.pointed is not None)
        seat = _rounded(Place(position=self._here(), yaw=yaw))
        self._place(partial(edits.with_seat, self._seats_of_source(), seat, True))

    def remove_seat(self, seat: Place) -> None:
        seats = self.project.port.seats or self._seats_of_source()
        nearest = min(seats, key=lambda each: math.dist(each.position, seat.position))
        self._choose(partial(edits.with_seat, self._seats_of_source(), nearest, False))

    def remove_selected(self) -> None:
        self._choose(partial(edits.with_removal, self._name_of_selected(), True))
        self._session.selection.select(None)

    def put_back(self, name: str) -> None:
        self._choose(partial(edits.with_removal, name, False))

    def make_solid(self, solid: bool | None) -> None:
        self._choose(partial(edits.with_solidity, self._name_of_selected(), solid))

    def play(self, name: str, plays: bool) -> None:
        port = self.project.port  # it may be ahead of the scene on show
        playing = {clip.name: port.plays(clip.name) for clip in self.source.clips}
        self._choose(partial(edits.with_clips, playing | {name: plays}))

    def set_sound(self, sound: Path | Literal[False] | None) -> None:
        self._choose(partial(edits.with_values, {"sound": sound and sound.absolute()}))

    def set_cook_options(self, table: Mapping[str, Any]) -> None:
        """Take the options of a [cook] table. Raises HslviewError if they do not go together."""
        options = CookOptions().over(table, "the cook's options")
        if options != self.project.cook_options:
            kept = {key: value for key, value in self.project.port.cook.items() if key == "output"}
            edit = partial(edits.with_values, {"cook": kept | options.choices})
            self._session.reload(unsaved=(*self.project.unsaved, edit), options=CookOptions())

    def undo(self) -> None:
        self._session.reload(unsaved=self.project.unsaved[:-1])

    def suggested_file(self) -> Path:
        home = Path(str(self.project.homes[0])).absolute()
        return home.with_name(f"{home.stem or 'home'}.toml")

    def save(self, path: Path | None = None) -> None:
        path = path or self.project.port_file
        assert path and self._session.opened
        if path != self.project.port_file:
            self._session.opened.project.vet_output(path)
        self.project.save_port(path)
        self._session.watch_afresh()
        self._session.tell(f"Wrote {path}")

    def _choose(self, edit: PortEdit) -> None:
        self._session.reload(unsaved=(*self.project.unsaved, edit))

    def _place(self, edit: PortEdit) -> None:
        self._choose(edit)
        if self._session.view.options.view is View.SHADED:  # or nothing would seem to happen
            self._session.view.change(view=View.SPAWN)

    def _seats_of_source(self) -> tuple[SeatChoice, ...]:
        return tuple(map(_rounded, self.source.seats))

    def _name_of_selected(self) -> str:
        """Return the name that means the selected object, and no other of the same name."""
        if (instance := self.selected) is None:
            raise HslviewError("select a mesh of the source first")
        namesakes = (each for each in self.source.instances if each.name == instance.name)
        if all(each.node == instance.node for each in namesakes):  # one object's materials
            return instance.name
        return instance.id if instance.id != instance.name else f"{instance.name}#1"

    def _heading(self) -> float:
        right = self._session.view.navigator.camera.view_from_world()[0]
        return math.atan2(-right[2], right[0])

    def _here(self) -> Floats:
        if self.pointed is not None:
            return self.pointed
        assert self._session.opened
        eye = np.array(self._session.view.navigator.camera.position)
        scenery = still_scenery(self._session.opened.shown[0].poser, self.source.instances)
        corners = (scenery.points + (self.source.spawn or Place()).position)[scenery.triangles]
        ground = _first_hit(corners, eye, np.array([0, -1, 0]))
        if ground is None or eye[1] - ground[1] > _FARTHEST_BELOW:
            return eye - (0, EYE_HEIGHT, 0)
        return ground


def _rounded(place: Place) -> SeatChoice:
    """Round a place as a person would write it: to centimetres and degrees."""
    position = tuple(round(each, 2) + 0.0 for each in place.position.tolist())
    return SeatChoice(position, round(math.degrees(math.remainder(place.yaw, math.tau))))


def _first_hit(corners: Floats, start: Floats, direction: Floats) -> Floats | None:
    """Return where a ray first meets one of (n, 3, 3) triangles, from either side."""
    a, b, c = (corners - start).swapaxes(0, 1)
    weights = np.array([np.cross(p, q) @ direction for p, q in ((b, c), (c, a), (a, b))])
    met = ((weights >= 0).all(axis=0) | (weights <= 0).all(axis=0)) & weights.any(axis=0)
    hits = np.einsum("cn,nci->ni", weights[:, met] / weights[:, met].sum(axis=0), corners[met])
    return min(hits[(hits - start) @ direction > 0], key=direction.dot, default=None)
