"""Making the window, with one line of advice if that cannot be done."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hslview.formats import HslviewError
from hslview.viewer.gl.context import missing_gl_advice
from hslview.viewer.images.offscreen import require_meshes
from hslview.viewer.project import Project
from hslview.viewer.settings import Layout, Shot
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.view import Mode, ViewState

if TYPE_CHECKING:
    from hslview.viewer.window.app import App
    from hslview.viewer.window.system.native import NativeWindow

_DEFAULT_SIZE = 1500, 860  # points


@dataclass(frozen=True, kw_only=True)
class WindowFlags:
    """The flags that only a window has."""

    given: frozenset[str] = frozenset()  # the fields of Shot that the user set
    watch: bool = False
    mute: bool = False
    select: str | None = None
    solo: bool = False
    flip: bool = False
    errors: bool = False


def first_view(shot: Shot, flags: WindowFlags) -> ViewState:
    view = ViewState.of(shot)
    view.clock.playing = "animation_time" not in flags.given
    view.muted, view.flipped = flags.mute, flags.flip
    view.selected, view.solo = flags.select, flags.solo and flags.select is not None
    if flags.errors or flags.flip:
        view.mode = Mode.ERRORS if flags.errors else Mode.FLIP
    return view


@contextmanager
def launch(project: Project, shot: Shot, flags: WindowFlags) -> Iterator["App"]:
    """Open the window on a project, and yield its App."""
    two_panes = flags.errors or flags.flip or shot.layout not in (None, Layout.SINGLE)
    opened = Opened(project, always_cook=two_panes) if project.homes else None
    if opened and not opened.cooks:  # a cook's own names are not known yet
        require_meshes(opened.scenes, shot.hide)
    window = _make_window(shot, flags)

    from imgui_bundle import imgui

    from hslview.viewer.window.app import App
    from hslview.viewer.window.toolkit import theme

    imgui.create_context()
    try:
        theme.prepare()
        window.connect_clipboard()
        view = first_view(shot, flags)
        with App(window, view, shot, watch=flags.watch) as app:
            unset = {"samples", "anisotropy"} - flags.given
            view.change(**{name: getattr(app.default_options, name) for name in unset})
            if opened:
                app.start(opened, shot)
            yield app
    finally:
        window.close()
        imgui.destroy_context()


def _make_window(shot: Shot, flags: WindowFlags) -> "NativeWindow":
    sized = "resolution" in flags.given
    try:
        import pyglet

        # Importing pyglet.window opens a hidden window if this is set. Only Windows needs it: the
        # call that makes a core context can be had only from a context that is current already.
        pyglet.options.shadow_window = sys.platform == "win32"
        from hslview.viewer.window.system.native import NativeWindow

        return NativeWindow(shot.resolution if sized else _DEFAULT_SIZE, shrink_to_fit=not sized)
    except Exception as error:  # pyglet, moderngl and the loader share no narrower class
        if isinstance(error, ImportError) and error.name:  # a module, rather than the driver
            raise
        cause = " ".join(str(error).split()) or type(error).__name__
        no_display = type(error).__name__ == "NoSuchDisplayException"
        advice = "check DISPLAY" if no_display else missing_gl_advice()
        raise HslviewError(
            f"cannot open an OpenGL 3.3 window ({cause}); {advice}, or add --output=x.png"
        ) from error
