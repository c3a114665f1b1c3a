"""The list of findings. A click goes to the mesh at its worst moment."""

from imgui_bundle import imgui

from hslview.formats import Severity
from hslview.viewer.window.state.opened import ListedFinding, Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

_INITIALS = {"apk", "vat", "uv", "hdr", "astc", "acl", "lod", "opa"}


class Findings:
    def __init__(self) -> None:
        self._followed: object = None

    def draw(self, session: Session, opened: Opened) -> None:
        _verdict(opened)
        imgui.begin_child("findings")
        target = None
        if session.visited is not self._followed:
            self._followed = session.visited
            rows = (n for n, each in enumerate(opened.findings) if each.finding is session.visited)
            target = next(rows, None)
        for number in widgets.rows_in_sight(len(opened.findings), target):
            _row(session, number, opened.findings[number], reveal=number == target)
        imgui.end_child()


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


def _row(session: Session, number: int, listed: ListedFinding, *, reveal: bool) -> None:
    """Draw one finding. All rows are equally high, so only those in sight need drawing."""
    finding, at = listed.finding, imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x
    if imgui.selectable(f"##{number}", finding is session.visited, 0, (0, em(3.2)))[0]:
        session.visit(listed)
    if reveal:
        widgets.reveal_item()
    if finding is not session.visited:  # that one is spelt out in the inspector
        widgets.tooltip(f"{finding.message}  [{finding.code}, from {listed.origin}]")
    draw, (icon, colour) = imgui.get_window_draw_list(), theme.SEVERITIES[finding.severity]
    left, room = at.x + em(1.5), width - em(1.7)
    draw.add_text((at.x + em(0.2), at.y + em(0.1)), packed(colour), icon)
    title = _title(finding.code)
    with widgets.font(1, bold=True):
        draw.add_text((left, at.y + em(0.1)), packed(theme.TEXT), title)
        taken = widgets.width_of(title) + em(0.5)
    mesh = widgets.shortened(listed.pair.label if listed.pair else "", room - taken)
    draw.add_text((left + taken, at.y + em(0.1)), packed(theme.ACCENT), mesh)
    with widgets.font(0.87):
        for row, line in enumerate(_two_lines(widgets.plain(finding.message), room)):
            draw.add_text((left, at.y + em(1.25 + 0.95 * row)), packed(theme.MUTED), line)


def _title(code: str) -> str:
    words = " ".join(word.upper() if word in _INITIALS else word for word in code.split("-"))
    return words[0].upper() + words[1:]


def _two_lines(words: str, width: float) -> tuple[str, str]:
    first = _fitting(words, width)
    if first != words and " " in first:
        first = first.rpartition(" ")[0]
    rest = words[len(first) :].lstrip()
    return first, rest if widgets.width_of(rest) <= width else _fitting(rest, width - em(1)) + "…"


def _fitting(words: str, width: float) -> str:
    while words and (needed := widgets.width_of(words)) > width:
        words = words[: max(min(len(words) - 1, int(len(words) * width / needed) + 1), 0)]
    return words
