"""Fonts, colours and icons."""

from enum import StrEnum
from pathlib import Path

import imgui_bundle
from imgui_bundle import imgui

from hslview.formats import Severity

Colour = tuple[float, float, float, float]  # sRGB

FONT_POINTS = 15


def _hex(code: int, alpha: float = 1) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha


BACKDROP, PANEL, WELL = _hex(0x0E1013), _hex(0x191C22), _hex(0x111318)
CONTROL, HOVERED, LINE = _hex(0x272C35), _hex(0x343B47), _hex(0x2C313B)
TEXT, MUTED, FAINT = _hex(0xE4E7EC), _hex(0x939BA8), _hex(0x59616E)
ACCENT, ACCENT_FILL, CHOSEN = _hex(0x59B8FF), _hex(0x22639B), _hex(0x23405C)
ERROR, WARNING, GOOD = _hex(0xFF6B6B), _hex(0xFFC15A), _hex(0x5FD39A)
SELECTION, GHOST = _hex(0xFFB833), _hex(0x59D9FF)  # as in outline.frag
CARD, ALERT, CLEAR = _hex(0x0E1014, 0.86), _hex(0x40191D, 0.96), _hex(0, 0)


class Icon(StrEnum):
    """Font Awesome 6."""

    PLAY = "\uf04b"
    PAUSE = "\uf04c"
    STEP_BACK = "\uf048"
    STEP_ON = "\uf051"
    REWIND = "\uf049"
    SOUND = "\uf028"
    MUTED = "\uf6a9"
    EYE = "\uf06e"
    EYE_SHUT = "\uf070"
    SOLO = "\uf140"
    FRAME = "\uf065"
    PANELS = "\uf0db"
    HELP = "\uf059"
    FOLDER = "\uf07c"
    FISH = "\uf578"
    ERROR = "\uf057"
    WARNING = "\uf071"
    INFO = "\uf05a"
    GOOD = "\uf058"
    CLOSE = "\uf00d"
    WIPE = "\uf337"
    SORT = "\uf160"


SEVERITIES = {
    Severity.ERROR: (Icon.ERROR, ERROR),
    Severity.WARNING: (Icon.WARNING, WARNING),
    Severity.INFO: (Icon.INFO, MUTED),
}

_COLOURS = {
    TEXT: "text",
    MUTED: "text_disabled",
    PANEL: "window_bg child_bg",
    _hex(0x1F232B): "popup_bg",
    WELL: "frame_bg",
    LINE: "separator table_border_light",
    CONTROL: "button frame_bg_hovered frame_bg_active",
    _hex(0x59B8FF, 0.2): "header_hovered",
    HOVERED: "border button_hovered button_active header_active scrollbar_grab",
    FAINT: "scrollbar_grab_hovered scrollbar_grab_active",
    CHOSEN: "header text_selected_bg",
    ACCENT: "check_mark plot_histogram separator_hovered separator_active",
    CLEAR: "scrollbar_bg nav_cursor table_row_bg",
    _hex(0xFFFFFF, 0.025): "table_row_bg_alt",
    _hex(0, 0.55): "modal_window_dim_bg",
}

_FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
# For names in scripts that Roboto lacks. The first that exists is used.
_SYSTEM_FONTS = (
    "C:/Windows/Fonts/msyh.ttc",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf",
)


def prepare() -> None:
    """Load the fonts. Call it once for each Dear ImGui context."""
    io = imgui.get_io()
    io.set_ini_filename(None)
    io.config_input_text_cursor_blink = False  # an idle window draws no frames to blink in
    fallback = [path for path in _SYSTEM_FONTS if Path(path).is_file()][:1]
    merged = imgui.ImFontConfig()
    merged.merge_mode = True
    for weight in ("Regular", "Bold"):
        io.fonts.add_font_from_file_ttf(str(_FONTS / f"Roboto/Roboto-{weight}.ttf"), FONT_POINTS)
        icons = str(_FONTS / "Font_Awesome_6_Free-Solid-900.otf")
        io.fonts.add_font_from_file_ttf(icons, FONT_POINTS - 2, merged)
        for path in fallback:
            io.fonts.add_font_from_file_ttf(path, FONT_POINTS, merged)


def bold() -> imgui.ImFont:
    return imgui.get_io().fonts.fonts[1]


def apply(scale: float) -> None:
    """Set the style for a display scale, in whole pixels so that it stays sharp."""

    def pair(across: float, down: float) -> imgui.ImVec2:
        return imgui.ImVec2(round(across * scale), round(down * scale))

    style = imgui.get_style()
    style.font_size_base, style.font_scale_dpi = FONT_POINTS, scale
    style.window_padding, style.frame_padding = pair(10, 8), pair(9, 5)
    style.item_spacing, style.item_inner_spacing = pair(6, 6), pair(4, 4)
    style.cell_padding = pair(4, 2)
    style.frame_rounding = style.scrollbar_rounding = 4 * scale
    style.window_rounding = style.popup_rounding = 6 * scale
    style.scrollbar_size = round(11 * scale)
    style.child_border_size = 0
    style.disabled_alpha = 0.35
    for colour, names in _COLOURS.items():
        for name in names.split():
            style.set_color_(imgui.Col_[name], colour)


def em(count: float = 1) -> int:
    return round(count * FONT_POINTS * imgui.get_style().font_scale_dpi)


def packed(colour: Colour, alpha: float = 1) -> int:
    """Pack a colour into the 32-bit integer that draw lists take."""
    return imgui.color_convert_float4_to_u32((*colour[:3], colour[3] * alpha))
