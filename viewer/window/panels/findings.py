"""The list of findings, with equal ones together. A click goes to the mesh at its worst moment."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from imgui_bundle import imgui

from hslview.formats import Finding, Severity
from hslview.viewer.grouping import FindingGroup
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_INITIALS = {"apk", "vat", "uv", "hdr", "astc", "acl", "lod", "opa"}
_INDENT, _TITLE_HEIGHT = 1.5, 1.25  # ems
_TEXT_SIZE = 0.87


class _Row(NamedTuple):
    """A group or, below the group that is being visited, one of its findings."""

    finding: Finding  # where a click leads
    text: str
    group: FindingGroup | None = None

    def height(self, width: float) -> float:
        text = imgui.calc_text_size(self.text, wrap_width=width - em(_INDENT)).y
        return text + (em(_TITLE_HEIGHT + 0.2) if self.group else 0)


class Findings:
    def __init__(self) -> None:
        self._rows: list[_Row] = []
        self._tops = [0.0]  # of each row, and of the list's end
        self._laid_out_for: object = None
        self._current: int | None = None  # the row of the finding that is being visited
        self._followed: object = None

    def draw(self, session: Session, opened: Opened) -> None:
        _verdict(opened)
        # The scroll bar always takes its room, or text would wrap anew whenever it came or went.
        imgui.begin_child("findings", window_flags=imgui.WindowFlags_.always_vertical_scrollbar)
        width, gap = imgui.get_content_region_avail().x, imgui.get_style().item_spacing.y
        if self._laid_out_for != (wanted := (opened.groups, session.selection.visited, width, gap)):
            self._laid_out_for = wanted
            self._lay_out(opened.groups, session.selection.visited, width, gap)
        if self._followed is not session.selection.visited:
            self._followed = session.selection.visited
            self._reveal_current()
        scrolled = imgui.get_scroll_y()
        first = max(bisect_right(self._tops, scrolled) - 1, 0)
        end = bisect_right(self._tops, scrolled + imgui.get_window_height())
        for number, row in enumerate(self._rows[first:end], first):
            imgui.set_cursor_pos_y(self._tops[number])
            height = self._tops[number + 1] - self._tops[number] - gap
            at, is_current = imgui.get_cursor_screen_pos(), number == self._current
            if imgui.selectable(f"##{number}", is_current, 0, (0, height))[0]:
                session.selection.visit(opened.listed(row.finding))
            _draw_row(opened, row, at, width)
        imgui.set_cursor_pos_y(self._tops[-1])
        imgui.dummy((0, 0))
        imgui.end_child()

    def _lay_out(
        self, groups: list[FindingGroup], visited: Finding | None, width: float, gap: float
    ) -> None:
        self._rows, self._current = [], None
        for group in groups:
            findings = [each.finding for each in group.members]
            alone = len(findings) == 1
            text = findings[0].message if alone else group.text
            self._rows.append(_Row(findings[0], widgets.plain(text), group))
            if visited in findings:
                if not alone:
                    self._rows += [_Row(m.finding, widgets.plain(m.line)) for m in group.members]
                self._current = len(self._rows) - len(findings) + findings.index(visited)
        with widgets.font(_TEXT_SIZE):
            heights = (row.height(width) + gap for row in self._rows)
            self._tops = list(accumulate(heights, initial=gap / 2))

    def _reveal_current(self) -> None:
        """Scroll no more than shows the current row and, for a group's first, the group's too."""
        if (number := self._current) is None:
            return
        heads = not self._rows[number].group and self._rows[number - 1].group
        top, bottom = self._tops[number - bool(heads)], self._tops[number + 1]
        wanted = max(imgui.get_scroll_y(), bottom - imgui.get_window_height())
        imgui.set_scroll_y(min(wanted, top - self._tops[0]))


def _verdict(opened: Opened) -> None:
    errors = opened.findings and opened.findings[0].finding.severity is Severity.ERROR
    if opened.failure:
        widgets.marked(Icon.ERROR, theme.ERROR, opened.failure)
    elif opened.step:
        widgets.text(f"{opened.step.job}…", theme.MUTED)
    elif opened.compared and not errors:
        widgets.marked(Icon.GOOD, theme.GOOD, "Every mesh is within tolerance")
    elif not opened.findings:
        widgets.text("Nothing to report", theme.MUTED)


def _draw_row(opened: Opened, row: _Row, at: imgui.ImVec2, width: float) -> None:
    draw, listed = imgui.get_window_draw_list(), opened.listed(row.finding)
    left, top, room = at.x + em(_INDENT), at.y, width - em(_INDENT)
    if group := row.group:
        widgets.tooltip(f"{group.code}, from {listed.origin}")
        icon, colour = theme.SEVERITIES[group.severity]
        draw.add_text((at.x + em(0.2), top), packed(colour), icon)
        with widgets.font(1, bold=True):
            draw.add_text((left, top), packed(theme.TEXT), title := _title(group.code))
            taken = widgets.width_of(title) + em(0.5)
        count = len(group.members)
        about = (
            f"× {count:,}" if count > 1 else listed.pair.label if listed.pair else row.finding.mesh
        )
        shortened = widgets.shortened(about or "", room - taken)
        draw.add_text((left + taken, top), packed(theme.ACCENT), shortened)
        top += em(_TITLE_HEIGHT)
    with widgets.font(_TEXT_SIZE):
        font, colour = (
            (imgui.get_font(), imgui.get_font_size()),
            theme.MUTED if group else theme.ACCENT,
        )
        draw.add_text(*font, (left, top), packed(colour), row.text, wrap_width=room)


def _title(code: str) -> str:
    words = " ".join(word.upper() if word in _INITIALS else word for word in code.split("-"))
    return words[0].upper() + words[1:]
