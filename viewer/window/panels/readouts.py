"""What floats over the picture on request: statistics, a summary, axes, and notices."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np
from imgui_bundle import imgui

from hslview.viewer.camera import Camera
from hslview.viewer.images.labels import pane_labels
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.drawing.viewport import Area
from hslview.viewer.window.state.facts import summary
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_AXES = {"X": theme.ERROR, "Y": theme.GOOD, "Z": theme.ACCENT}


def draw_readouts(controls: Controls, opened: Opened, area: Area, frames: Sequence[float]) -> None:
    showing = controls.showing
    if showing.statistics:
        with widgets.card(
            "statistics", (area.left + area.width - em(0.6), area.top + em(2.8)), (1, 0)
        ):
            _rows(_statistics(controls, area, frames))
    if showing.metadata:
        with widgets.card("metadata", (area.left + em(0.6), area.top + em(2.8)), (0, 0)):
            for shown, label in zip(opened.shown, pane_labels(opened.scenes), strict=True):
                widgets.heading(label, 0.95, width=em(20))
                _rows(summary(shown))
                imgui.spacing()
    if showing.axes:
        _axes(controls.session.view.navigator.camera, area)


def draw_notice(session: Session, area: Area) -> None:
    if (notice := session.notice) is None:
        return
    at = area.left + area.width // 2, area.top + area.height - em(1)
    width = max(min(em(40), area.width - em(7)), em(8))
    with widgets.card("notice", at, (0.5, 1), alert=notice.is_error):
        if not notice.is_error:
            widgets.wrapped(notice.text, width=width)
            return
        widgets.marked(Icon.ERROR, theme.ERROR, notice.text, width=width)
        imgui.same_line()
        if imgui.small_button(Icon.CLOSE):
            session.notice = None


def _statistics(controls: Controls, area: Area, frames: Sequence[float]) -> dict[str, str]:
    seconds = max(median(frames or [0]), 1e-4)
    view = controls.session.view
    return {
        "Frame": f"{1000 * seconds:.1f} ms, {1 / seconds:.0f} a second",
        "Draw calls": f"{controls.viewport.draw_calls:,}",
        "Picture": f"{area.width} × {area.height}, {view.options.samples}× sampled",
        "Eye": "{:z.2f}, {:z.2f}, {:z.2f}".format(*view.navigator.camera.position),
        "Renderer": controls.viewport.gpu.name,
    }


def _rows(rows: Mapping[str, str]) -> None:
    with widgets.font(0.9):
        for name, value in rows.items():
            widgets.text(name, theme.MUTED)
            imgui.same_line(em(6.4))
            widgets.text(value, width=em(18))


def _axes(camera: Camera, area: Area) -> None:
    draw = imgui.get_window_draw_list()
    centre = np.array([area.left + em(3.4), area.top + area.height - em(3.4)])
    draw.add_circle_filled(centre.tolist(), em(2.8), packed(theme.CARD, 0.7))
    seen = camera.view_from_world()[:3, :3].T
    far_first = sorted(zip(seen.tolist(), _AXES.items(), strict=True), key=lambda each: each[0][2])
    with widgets.font(0.8, bold=True):
        for (right, up, _), (name, colour) in far_first:
            x, y = (centre + em(2) * np.array([right, -up])).round().tolist()
            draw.add_line(centre.tolist(), (x, y), packed(colour), em(0.13))
            draw.add_circle_filled((x, y), em(0.55), packed(colour))
            draw.add_text((x - widgets.width_of(name) // 2, y - em(0.4)), packed(theme.WELL), name)
