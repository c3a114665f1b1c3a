"""What the colours of a layout or a debug view mean. The ramps follow the shaders'."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from hslview.formats.support.colour import to_srgb
from hslview.viewer.palette import HEAT
from hslview.viewer.renderer.overlays import AMBER, CYAN, GREEN, VIOLET
from hslview.viewer.settings import View
from hslview.viewer.window.drawing.viewport import Area
from hslview.viewer.window.state.error_colours import SCALE, UNMATCHED
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import Mode
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em, packed

Rgb = tuple[float, ...]  # sRGB


class Legend(NamedTuple):
    title: str
    ramp: tuple[Rgb, ...] = ()  # evenly spaced
    marks: tuple[tuple[float, str], ...] = ()  # along the ramp, from 0 to 1
    swatches: tuple[tuple[Rgb, str], ...] = ()


def _evenly(*labels: str) -> tuple[tuple[float, str], ...]:
    return tuple((n / (len(labels) - 1), label) for n, label in enumerate(labels))


def _shown(*linear: float) -> Rgb:
    return tuple(to_srgb(np.minimum(linear, 1)).tolist())


_GREY = _shown(0.07, 0.075, 0.085)
_AMBER, _CYAN, _GREEN, _VIOLET = (_shown(*each[:3]) for each in (AMBER, CYAN, GREEN, VIOLET))
_OFFSETS = {0: "0", 0.03: "3 cm", 0.1: "10 cm", 1: "1 m"}

_MODE_LEGENDS = {
    Mode.DIFF: Legend("Difference in colour, of 255", HEAT, _evenly("0", "32", "64", "96", "128+")),
    Mode.ERRORS: Legend(
        "Worst error over time, in mm",
        tuple(SCALE.values()),
        _evenly(*(f"{amount:g}" for amount in SCALE)),
        ((UNMATCHED, "missing or extra"),),
    ),
}
_VIEW_LEGENDS = {
    View.WEIGHTS: Legend("A colour for each joint", swatches=((_GREY, "not skinned"),)),
    View.VAT: Legend(
        "Displacement by VAT or morphs",
        HEAT,
        tuple((0.15 + 0.85 * metres / (metres + 0.1), name) for metres, name in _OFFSETS.items()),
        ((_GREY, "neither"),),
    ),
    View.UV: Legend(
        "UVs, in eighths", swatches=(((1, 0, 0.35), "u"), ((0, 1, 0.35), "v"), (_GREY, "none"))
    ),
    View.ALPHA: Legend("Alpha", ((0, 0, 0), (1, 1, 1)), _evenly("0", "0.5", "1")),
    View.LIGHTMAP: Legend("Lightmaps alone", swatches=((_GREY, "has none"),)),
    View.DEPTH: Legend(
        "Depth, in metres", HEAT[::-1], _evenly("0.1", "1", "10", "100", "1k", "10k")
    ),
    View.OVERDRAW: Legend(
        "Surfaces behind each pixel",
        tuple(_shown(0.12 * n, 0.035 * n, 0.012 * n) for n in range(17)),
        _evenly("0", "4", "8", "12", "16"),
    ),
    View.BOUNDS: Legend("Bounds", swatches=((_CYAN, "still"), (_AMBER, "moving"))),
    View.COLLIDERS: Legend(
        "Colliders", swatches=((_GREEN, "solid"), (_VIOLET, "trigger"), (_AMBER, "other shapes"))
    ),
    View.SPAWN: Legend("Places", swatches=((_GREEN, "spawn"), (_CYAN, "seat"))),
}
_SELECTION_LEGEND = Legend(
    "", swatches=((theme.SELECTION, "selected"), (theme.GHOST, "in the source"))
)


def draw_legend(session: Session, area: Area) -> None:
    view, pair = session.view.options.view, session.selection.pair
    legend = _VIEW_LEGENDS.get(view)
    if session.mode is Mode.DIFF or (session.mode and view in (View.SHADED, View.GRID)):
        legend = _MODE_LEGENDS.get(session.mode)
    if not legend and pair and pair.is_wrong and 1 in session.visible_sides:
        legend = _SELECTION_LEGEND
    if not legend:
        return
    corner = area.left + area.width - em(0.6), area.top + area.height - em(0.6)
    with widgets.card("legend", corner, (1, 1)), widgets.font(0.9):
        if legend.title:
            widgets.text(legend.title)
        if legend.ramp:
            _ramp(legend)
        for number, (colour, meaning) in enumerate(legend.swatches):
            if number:
                imgui.same_line(0, em(0.9))
            _swatch(colour, meaning)


def _opaque(colour: Rgb) -> int:
    return packed((colour[0], colour[1], colour[2], 1))


def _ramp(legend: Legend) -> None:
    at, draw, width = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), em(15)
    imgui.dummy((width, em(1.8)))
    edges = np.linspace(at.x, at.x + width, len(legend.ramp)).round().tolist()
    colours = map(_opaque, legend.ramp)
    for (left, right), (a, b) in zip(pairwise(edges), pairwise(colours), strict=True):
        draw.add_rect_filled_multi_color((left, at.y), (right, at.y + em(0.7)), a, b, b, a)
    for share, label in legend.marks:
        size = widgets.width_of(label)
        x = min(max(share * width - size / 2, 0), width - size)
        draw.add_text((at.x + round(x), at.y + em(0.9)), packed(theme.MUTED), label)


def _swatch(colour: Rgb, meaning: str) -> None:
    at = imgui.get_cursor_screen_pos()
    box = (at.x, at.y + em(0.1)), (at.x + em(0.75), at.y + em(0.85))
    imgui.get_window_draw_list().add_rect_filled(*box, _opaque(colour), em(0.15))
    imgui.dummy((em(0.75), 1))
    imgui.same_line()
    widgets.text(meaning, theme.MUTED)
