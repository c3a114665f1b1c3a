"""The strip along the bottom: transport, loop seams, and the selected mesh's error over time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.panels.buttons import icon_button
from hslview.viewer.window.state.clock import SPEEDS, Clock
from hslview.viewer.window.state.pairing import Pair
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_UNKNOWN_SPAN = 10.0  # seconds, where nothing is known to loop
_MOST_LOOPS, _MOST_SEAMS = 6, 60


class _Ruler(NamedTuple):
    """Maps a span of time onto a box of pixels. As the clock passes it, the next span shows."""

    start: float
    span: float
    left: float
    right: float
    top: float
    bottom: float

    def x(self, time: float) -> float:
        return self.left + (time - self.start) / self.span * (self.right - self.left)

    def multiples(self, step: float) -> list[float]:
        first, last = math.ceil(self.start / step - 1e-6), (self.start + self.span) / step + 1e-6
        return [step * n for n in range(first, int(last) + 1)] if last - first < _MOST_SEAMS else []


class _Label(NamedTuple):
    words: str
    colour: theme.Colour
    lefts: list[float]  # where it may start, best first


def draw_timeline(controls: Controls) -> None:
    imgui.begin_group()
    _transport(controls)
    imgui.end_group()
    imgui.same_line(0, em(0.8))
    session, clock = controls.session, controls.session.view.clock
    room = imgui.get_content_region_avail()
    imgui.invisible_button("scrub", (max(room.x, 1), max(room.y, 1)))
    low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    loops = _loops(session)
    span = _span(loops, session.selection.pair)
    ruler = _Ruler(clock.time // span * span, span, low.x, high.x, low.y + em(1.2), high.y)
    if widgets.is_item_held():
        share = (imgui.get_mouse_pos().x - low.x) / (high.x - low.x)
        clock.seek(ruler.start + min(max(share, 0), 0.9999) * span)

    draw = imgui.get_window_draw_list()
    draw.add_rect_filled((low.x, ruler.top), high, packed(theme.WELL), em(0.25))
    with widgets.font(0.85):
        _ticks(ruler)
        labels = _seams(ruler, loops)
        if session.selection.pair:
            labels = _plot(ruler, session.selection.pair, clock.time) + labels
    x = round(ruler.x(clock.time))
    draw.add_rect_filled(
        (x - em(0.07), low.y + em(0.9)), (x + em(0.07), high.y), packed(theme.TEXT)
    )
    draw.add_circle_filled((x, ruler.top), em(0.3), packed(theme.TEXT))
    with widgets.font(0.85):
        _draw_labels(ruler, labels)


def _transport(controls: Controls) -> None:
    session, clock = controls.session, controls.session.view.clock
    for action, icon in (
        (Action.REWIND, Icon.REWIND),
        (Action.STEP_BACK, Icon.STEP_BACK),
        (Action.PLAY, Icon.PAUSE if clock.playing else Icon.PLAY),
        (Action.STEP_ON, Icon.STEP_ON),
    ):
        icon_button(controls, action, icon)
        imgui.same_line(0, 0)
    imgui.same_line(0, em(0.3))
    _speed(clock)
    if session.opened and session.opened.ambience:
        imgui.same_line(0, em(0.3))
        icon_button(controls, Action.MUTE, Icon.MUTED if session.view.muted else Icon.SOUND)
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + em(0.5))
    widgets.heading(f"{clock.time:.2f} s", 1)
    imgui.same_line(max(em(5.4), imgui.get_item_rect_size().x + em(1)))
    widgets.text(f"frame {clock.frame}", theme.MUTED)


def _speed(clock: Clock) -> None:
    imgui.set_next_item_width(em(3.6))
    if imgui.begin_combo("##speed", f"{clock.speed:g}×", imgui.ComboFlags_.no_arrow_button):
        for speed in SPEEDS:
            if imgui.selectable(f"{speed:g}×", speed == clock.speed)[0]:
                clock.speed = speed
        imgui.end_combo()
    widgets.tooltip("Speed ([ and ])")


def _loops(session: Session) -> list[list[float]]:
    """Return each side's loop lengths: the selected mesh's, or else the scene's longest."""
    assert session.opened
    scenes = session.opened.shown
    if pair := session.selection.pair:
        own = [shown.loops_of(each) for shown, each in zip(scenes, pair.indices, strict=False)]
        if any(own):
            return [loops[-_MOST_LOOPS:] for loops in own]
    return [shown.loops[-1:] for shown in scenes]


def _span(loops: Sequence[list[float]], pair: Pair | None) -> float:
    """Return the seconds to show: two loops, or as many as the comparison measured."""
    longest = max(max(next(filter(None, loops), [_UNKNOWN_SPAN / 2])), 0.01)
    measured = pair.result.times[-1] if pair and pair.result and len(pair.result.times) else 0
    return longest * max(math.ceil(measured / longest - 1e-6), 2)


def _ticks(ruler: _Ruler) -> None:
    draw = imgui.get_window_draw_list()
    widest = widgets.width_of(f"{ruler.start + ruler.span:.0f}.00 s") + em(1)
    least = ruler.span * max(em(4.5), widest) / (ruler.right - ruler.left)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    for time in ruler.multiples(step):
        x, label = round(ruler.x(time)), f"{time:.10g} s"
        draw.add_line((x, ruler.top - em(0.9)), (x, ruler.top), packed(theme.FAINT))
        if x + em(0.3) + widgets.width_of(label) < ruler.right:
            draw.add_text((x + em(0.3), ruler.top - em(1.15)), packed(theme.MUTED), label)


def _seams(ruler: _Ruler, loops: Sequence[list[float]]) -> list[_Label]:
    """Mark where loops restart. The cook's are drawn only where they differ from the source's."""
    draw, labels = imgui.get_window_draw_list(), []
    for side, lengths in enumerate(loops):
        colour, word = (theme.WARNING, "cook's loop") if side else (theme.ACCENT, "loop")
        for loop in lengths:
            if side and any(abs(loop - other) < 1e-3 for other in loops[0]):
                continue
            seams = [time for time in ruler.multiples(loop) if time > ruler.start]
            for x in (round(ruler.x(time)) for time in seams):
                draw.add_line((x, ruler.top), (x, ruler.bottom), packed(colour, 0.55), em(0.07))
            if seams and loop == lengths[-1]:
                words, xs = f"{word} {loop:.3g} s", [round(ruler.x(time)) for time in seams]
                sides = em(0.5), -em(0.5) - widgets.width_of(words)
                labels.append(_Label(words, colour, [x + side for x in xs for side in sides]))
    return labels


def _plot(ruler: _Ruler, pair: Pair, now: float) -> list[_Label]:
    result = pair.result
    if not result or not result.max_error_mm or len(result.times) < 2:
        return []
    draw = imgui.get_window_draw_list()
    tolerance = result.tolerance_mm or 0
    ceiling, height = max(result.max_error_mm, tolerance), ruler.bottom - ruler.top - em(0.4)
    xs = ruler.left + result.times / ruler.span * (ruler.right - ruler.left)
    ys = ruler.bottom - 1 - height * result.errors_mm / ceiling
    # Only the first loops are measured. Later, the same curve is shown faintly.
    strength = 1 if ruler.start == 0 else 0.4
    colour = theme.ERROR if result.max_error_mm > tolerance else theme.GOOD
    draw.add_polyline(
        np.column_stack([xs, ys]).tolist(), packed(colour, strength), thickness=em(0.1), flags=0
    )
    y = round(ruler.bottom - 1 - height * tolerance / ceiling)
    for x in range(int(ruler.left), int(ruler.right) - em(0.3), em(0.6)):
        draw.add_line((x, y), (x + em(0.3), y), packed(theme.FAINT))
    worst = f"worst {widgets.millimetres(result.max_error_mm)}"
    parts = [worst, f"limit {widgets.millimetres(tolerance)}"]
    if now <= result.times[-1]:
        parts.insert(0, widgets.millimetres(np.interp(now, result.times, result.errors_mm)))
    room = ruler.right - ruler.left - em(1)
    words = whole if widgets.width_of(whole := "  ·  ".join(parts)) <= room else worst
    return [_Label(words, colour, [ruler.right - widgets.width_of(words) - em(0.5)])]


def _draw_labels(ruler: _Ruler, labels: list[_Label]) -> None:
    """Draw the labels that fit side by side, each on a plate so that no line strikes through it."""
    draw, margin = imgui.get_window_draw_list(), em(0.25)
    spans = [
        [(left - margin, left + widgets.width_of(each.words) + margin) for left in each.lefts]
        for each in labels
    ]
    for label, place in zip(labels, arrange(spans, ruler.left, ruler.right), strict=True):
        if place:
            row, left, right = place
            top = ruler.top + em(0.6 + 1.05 * row)
            plate = (left, top), (right, top + em(1))
            draw.add_rect_filled(*plate, packed(theme.WELL, 0.9), em(0.2))
            draw.add_text((left + margin, top), packed(label.colour), label.words)


def arrange(
    labels: Sequence[Sequence[tuple[float, float]]], left: float, right: float
) -> list[tuple[int, float, float] | None]:
    """Give each label, in turn, the first of its spans that is free in one of two rows."""
    placed: list[tuple[int, float, float] | None] = []
    for spans in labels:
        free = (
            (row, start, end)
            for start, end in spans
            for row in (0, 1)
            if left <= start and end <= right
            if not any(r == row and start < e and s < end for r, s, e in filter(None, placed))
        )
        placed.append(next(free, None))
    return placed
