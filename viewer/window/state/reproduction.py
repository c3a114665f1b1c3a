"""The command line that opens a view again."""

import math
from dataclasses import fields

from hslview.viewer.camera import Camera
from hslview.viewer.command_line import command_line
from hslview.viewer.settings import DrawOptions, Shot
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import Mode


def command_for(session: Session, size: tuple[int, int], defaults: DrawOptions) -> str:
    """Return the command line for the view, in a window of `size` with those defaults."""
    assert session.opened
    view, plain = session.view, Shot()
    hidden = filter(session.selection.is_hidden, session.opened.pairs)
    optional = {
        "animation_speed_factor": view.clock.speed,
        "layout": session.mode and session.layout,
        "wipe": round(view.wipe, 4) if session.mode is Mode.WIPE else plain.wipe,
        "shaders": session.shaders,
        "hide": tuple(
            sorted({name for pair in hidden for name in session.selection.names_of(pair)})
        ),
    }
    flags = _camera(view.navigator.camera)
    flags |= {"animation_time": round(view.clock.time, 6), "resolution": size}
    flags |= {name: value for name, value in optional.items() if value != getattr(plain, name)}
    for name in (each.name for each in fields(DrawOptions)):
        if not getattr(view.options, name) == getattr(plain, name) == getattr(defaults, name):
            flags[name] = getattr(view.options, name)
    homes = session.opened.project.words(absolute=True)
    return command_line(["hslview", *homes, *_window(session)], flags)


def _camera(camera: Camera) -> dict[str, object]:
    places = max(5 - math.floor(math.log10(camera.distance)), 4)  # far finer than a pixel
    return {
        "camera_position": tuple(round(each, places) + 0.0 for each in camera.position),
        "camera_focal_point": tuple(round(each, places) + 0.0 for each in camera.focal_point),
        "camera_view_angle": camera.view_angle,
    }


def _window(session: Session) -> list[str]:
    view, pair = session.view, session.selection.pair
    switches = {
        "--flip": session.mode is Mode.FLIP and view.flipped,
        "--errors": session.mode is Mode.ERRORS,
        "--solo": pair and view.solo,
    }
    selection = [f"--select={pair.label}"] if pair else []
    return selection + [flag for flag, on in switches.items() if on]
