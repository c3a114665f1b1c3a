"""Turns a real window's loop by hand. It is a program, to leave the tests' own GL alone."""

import ctypes
from pathlib import Path

import numpy as np

from hslview.formats.codecs.images import to_png
from hslview.viewer.project import Project
from hslview.viewer.settings import Shot, View
from hslview.viewer.window.keys import Action
from hslview.viewer.window.launch import WindowFlags, launch
from hslview.viewer.window.state.view import Mode
from tests.viewer.window.homes import wait_for, write_home

KINDS = "Buffer", "Texture", "Sampler", "VertexArray", "Framebuffer", "Renderbuffer", "Program"
NOT_UNATTENDED = {Action.OPEN, Action.SAVE_COOK, Action.FULL_SCREEN, Action.BACK, Action.QUIT}


def live_objects(ctx):
    signature = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint)
    load = ctx.mglo._context.load_opengl_function
    return {kind: sum(map(signature(load(f"glIs{kind}")), range(20_000))) for kind in KINDS}


def settle(app):
    """Until the background is done, and a frame has been drawn that asked for nothing more."""
    wait_for(lambda: (app.tick(), not app.session.background.busy)[1])
    app.draw_frame()
    if app.session.background.busy:
        settle(app)


def use_everything(app):
    session = app.session
    app.draw_frame()  # the start screen
    homes = (
        write_home(Path("a.glb")),
        write_home(Path("b.glb"), shift=0.5, names=("lift", "\x1b\0")),
    )
    app.window._window.dispatch_event("on_file_drop", 0, 0, [str(home) for home in homes])
    settle(app)
    assert session.opened.compared and session.opened.findings
    of_the_mouse = {Action.DRAG, Action.PAN, Action.WHEEL, Action.CLICK, Action.RIGHT_CLICK}
    held = {Action.FLY, Action.FLY_VERTICALLY}
    assert set(app.controls.commands) == set(Action) - of_the_mouse - held
    skipped = {*of_the_mouse, *held, *NOT_UNATTENDED, Action.RELOAD}
    for action in (each for each in Action if each not in skipped):
        app.controls.run(action)
        app.draw_frame()
    app.controls.run(Action.PANELS)
    for session.view.mode in Mode:
        app.draw_frame()
    for _ in View:
        session.view.next_view()
        app.draw_frame()


def reload_fifty_times(app):
    Path("picture.png").write_bytes(to_png(np.full((8, 8, 4), 200, np.uint8)))
    app.session.open(["picture.png"])
    settle(app)
    app.session.selection.select_next(1)
    settle(app)
    before, first = live_objects(app.gpu.ctx), app.session.opened
    for _ in range(50):
        app.session.reload()
        wait_for(lambda: (app.tick(), not app.session.loading)[1])
    settle(app)
    assert app.session.opened is not first and app.session.selection.pair
    assert live_objects(app.gpu.ctx) == before, (before, live_objects(app.gpu.ctx))
    assert app.gpu.ctx.error == "GL_NO_ERROR"


def fall_idle(app):
    def draws_nothing():
        frames = app.window.frames
        for _ in range(3):
            app.tick()
        return app.window.frames == frames

    wait_for(draws_nothing)


if __name__ == "__main__":
    shot = Shot(resolution=(730, 300))
    with launch(Project(), shot, WindowFlags(given=frozenset({"resolution"}))) as app:
        use_everything(app)
        reload_fifty_times(app)
        fall_idle(app)
