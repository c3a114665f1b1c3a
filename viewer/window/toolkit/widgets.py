"""Small pieces that the panels share.

Text from a file goes only through `text`, `wrapped` and `tooltip`. As a widget's label it would be
cut at "##" and become part of the widget's identity.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from imgui_bundle import imgui

from hslview.formats.support.messages import escaped
from hslview.viewer.window.toolkit import theme
from hslview.viewer.window.toolkit.theme import Colour, em

_Flags = imgui.WindowFlags_
FIXED = _Flags.no_scrollbar | _Flags.no_scroll_with_mouse
FLOATING = _Flags.no_title_bar | _Flags.no_move | _Flags.always_auto_resize

_LONGEST_TEXT = 1000


def plain(words: str) -> str:
    return escaped(words if len(words) <= _LONGEST_TEXT else words[:_LONGEST_TEXT] + "…")


def width_of(words: str) -> float:
    return imgui.calc_text_size(words).x


def shortened(words: str, width: float) -> str:
    """Cut text to fit a width, in the middle, since names tend to differ at their ends."""
    words = short = plain(words)
    kept = len(words)
    while kept and (needed := width_of(short)) > width:
        kept = max(min(kept - 1, int(kept * width / needed)), 0)
        short = f"{words[: kept - kept // 2]}…{words[len(words) - kept // 2 :]}"
    return short


def text(words: str, colour: Colour = theme.TEXT, *, width: float | None = None) -> None:
    """Draw one line. If it is cut to fit `width`, its tooltip has all of it."""
    shown = plain(words) if width is None else shortened(words, width)
    imgui.text_colored(colour, shown)
    if shown != plain(words):
        tooltip(words)


def wrapped(words: str, colour: Colour = theme.TEXT, *, width: float = 0) -> None:
    imgui.push_text_wrap_pos(width and imgui.get_cursor_pos_x() + width)
    text(words, colour)
    imgui.pop_text_wrap_pos()


def marked(icon: theme.Icon, colour: Colour, words: str, *, width: float = 0) -> None:
    """Draw an icon, with text that wraps beside it."""
    imgui.text_colored(colour, icon)
    imgui.same_line()
    wrapped(words, width=width)


def heading(words: str, size: float = 1.1, *, width: float | None = None) -> None:
    with font(size, bold=True):
        text(words, width=width)


def tooltip(words: str) -> None:
    """Give the last item a tooltip."""
    if imgui.is_item_hovered(imgui.HoveredFlags_.delay_short) and imgui.begin_tooltip():
        wrapped(words, width=em(28))
        imgui.end_tooltip()


def button(label: str, *, on: bool = False, flat: bool = False, width: float = 0) -> bool:
    colours = {"button": theme.CLEAR} if flat else {}
    if on:
        colours = dict.fromkeys(("button", "button_hovered", "button_active"), theme.ACCENT_FILL)
    with coloured(**colours):
        return imgui.button(label, (width, 0))


def tab(label: str, current: bool, width: float) -> bool:
    with coloured(text=theme.TEXT if current else theme.MUTED):
        clicked = button(label, flat=True, width=width)
    low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    colour = theme.packed(theme.ACCENT if current else theme.LINE)
    imgui.get_window_draw_list().add_rect_filled((low.x, high.y - em(0.13)), high, colour)
    return clicked


def centre_next(width: float) -> None:
    imgui.set_cursor_pos_x(max((imgui.get_window_width() - width) // 2, 0))


def centre_next_window() -> None:
    imgui.set_next_window_pos(
        imgui.get_main_viewport().get_center(), imgui.Cond_.always, (0.5, 0.5)
    )


def align_right(width: float) -> None:
    """Put the next item at the end of this line, if there is room."""
    imgui.same_line()
    spare = imgui.get_content_region_avail().x - width
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))


def millimetres(amount: float) -> str:
    if amount >= 1000:
        return f"{amount / 1000:,.{2 if amount < 1e5 else 0}f} m"
    return f"{amount:.{2 if amount < 10 else 1 if amount < 100 else 0}f} mm"


@contextmanager
def font(size: float, *, bold: bool = False) -> Iterator[None]:
    imgui.push_font(theme.bold() if bold else None, round(size * theme.FONT_POINTS))
    yield
    imgui.pop_font()


@contextmanager
def styled(**values: Any) -> Iterator[None]:
    for name, value in values.items():
        imgui.push_style_var(imgui.StyleVar_[name], value)
    yield
    imgui.pop_style_var(len(values))


@contextmanager
def coloured(**colours: Colour) -> Iterator[None]:
    for name, colour in colours.items():
        imgui.push_style_color(imgui.Col_[name], colour)
    yield
    imgui.pop_style_color(len(colours))


@contextmanager
def panel(
    name: str, size: tuple[float, float] = (0, 0), child: int = 0, window: int = 0
) -> Iterator[None]:
    """A padded child window. A size of 0 takes all that is left."""
    imgui.begin_child(name, size, child | imgui.ChildFlags_.always_use_window_padding, window)
    yield
    imgui.end_child()


@contextmanager
def card(
    name: str, at: tuple[float, float], pivot: tuple[float, float], *, alert: bool = False
) -> Iterator[None]:
    """A small window over the picture. `pivot` says which point of it lies `at` that place.

    Only an alert takes the mouse.
    """
    imgui.set_next_window_pos(at, imgui.Cond_.always, pivot)
    flags = FLOATING | FIXED | _Flags.no_focus_on_appearing | (0 if alert else _Flags.no_inputs)
    with (
        coloured(window_bg=theme.ALERT if alert else theme.CARD),
        styled(window_border_size=0.0, window_min_size=(1, 1), item_spacing=(em(0.4), em(0.25))),
    ):
        imgui.begin(name, None, flags)
        yield
        imgui.end()


def is_item_held() -> bool:
    """Whether the last item is pressed or just released: slow frames get much of a drag then."""
    return imgui.is_item_active() or imgui.is_item_deactivated()


def rows_in_sight(count: int, target: int | None) -> Iterator[int]:
    """Yield the rows of a long list that need drawing: those in sight, and `target`."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    if target is not None:
        clipper.include_item_by_index(target)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def reveal_item() -> None:
    """Scroll to the last item, unless all of it is in sight."""
    top = imgui.get_window_pos().y
    bottom = top + imgui.get_window_height()
    if imgui.get_item_rect_min().y < top - em(0.3) or imgui.get_item_rect_max().y > bottom:
        imgui.set_scroll_here_y()


def progress(title: str, activity: str, share: float, width: float) -> None:
    heading(title, width=width)
    imgui.spacing()
    with coloured(frame_bg=theme.CONTROL):
        imgui.progress_bar(share, (width, em(0.35)), "")
    imgui.spacing()
    text(activity[:1].upper() + activity[1:], theme.MUTED, width=width)
