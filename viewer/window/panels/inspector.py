"""The selected mesh: source beside cook."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import TypeVar

from imgui_bundle import imgui

from hslview.formats import Finding
from hslview.formats.scene import Vat
from hslview.formats.texture import Texture
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.keys import Action
from hslview.viewer.window.panels.buttons import ICON_WIDTH, icon_button
from hslview.viewer.window.panels.thumbnails import Thumbnails
from hslview.viewer.window.state import facts
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.pairing import Pair
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import Icon, em, packed

T = TypeVar("T")

_MOST_FINDINGS, _MOST_CONSTANTS = 6, 200
_LABELS = 5.6  # ems


def draw_inspector(controls: Controls, opened: Opened, thumbnails: Thumbnails) -> None:
    session = controls.session
    if (pair := session.selection.pair) is None:
        _overview(opened, session.selection.visited)
        return
    _title(controls, pair)
    imgui.begin_child("facts")
    _verdict(opened, pair, session.selection.visited)
    sides = list(zip(opened.shown, pair.indices, strict=False))
    firsts = [shown.scene.instances[indices[0]] if indices else None for shown, indices in sides]
    geometry = [facts.geometry(shown, indices) if indices else {} for shown, indices in sides]
    if len({each.get("Name") for each in geometry}) == 1:
        geometry = [{k: v for k, v in each.items() if k != "Name"} for each in geometry]
    shading = [facts.shading(each) if each else {} for each in firsts]
    _facts([a | b for a, b in zip(geometry, shading, strict=True)], facts.ORDER)

    time = session.view.clock.time
    vats = [[each.vat] if each and each.vat else [] for each in firsts]
    _gallery("Vertex animation", vats, lambda vat: _vat(vat, thumbnails, time))
    textures = [facts.textures(each) if each else [] for each in firsts]
    _gallery("Textures", textures, lambda texture: _texture(texture, thumbnails))
    constants = [facts.constants(each) if each else {} for each in firsts]
    if any(constants):
        _section("Constants")
        _constants(constants)
    imgui.end_child()


def _overview(opened: Opened, visited: Finding | None) -> None:
    imgui.begin_child("overview")
    if visited:
        widgets.marked(*theme.SEVERITIES[visited.severity], visited.message)
    else:
        widgets.wrapped("Click a mesh or a finding to inspect it.", theme.MUTED)
    imgui.spacing()
    summaries = [facts.summary(shown) for shown in opened.shown]
    _facts(summaries, list(summaries[0]))
    imgui.end_child()


def _title(controls: Controls, pair: Pair) -> None:
    buttons = em(3 * ICON_WIDTH)
    imgui.align_text_to_frame_padding()
    widgets.heading(pair.label, width=imgui.get_content_region_avail().x - buttons - em(0.5))
    widgets.align_right(buttons)
    icon_button(controls, Action.FRAME, Icon.FRAME)
    imgui.same_line(0, 0)
    icon_button(controls, Action.SOLO, Icon.SOLO, lit=True)
    imgui.same_line(0, 0)
    icon_button(controls, Action.HIDE, Icon.EYE_SHUT, lit=True)


def _verdict(opened: Opened, pair: Pair, visited: Finding | None) -> None:
    own = [each.finding for each in opened.findings if each.pair is pair]
    if visited and visited not in own[:_MOST_FINDINGS]:
        own.insert(0, visited)
    result = pair.result
    if result and result.max_error_mm is not None and not pair.is_wrong:
        error = widgets.millimetres(result.max_error_mm)
        excuse = f"; {result.excuse}" if result.excuse else ""
        widgets.marked(Icon.GOOD, theme.GOOD, f"At most {error} from its source{excuse}")
    for finding in own[:_MOST_FINDINGS]:
        widgets.marked(*theme.SEVERITIES[finding.severity], finding.message)


def _section(title: str) -> None:
    imgui.spacing()
    imgui.separator()
    widgets.heading(title, 1)


@contextmanager
def _table(name: str, columns: int, *, labelled: bool = False) -> Iterator[bool]:
    flags = imgui.TableFlags_.sizing_stretch_same | (imgui.TableFlags_.row_bg if labelled else 0)
    began = imgui.begin_table(name, columns + labelled, flags)
    if began and labelled:
        imgui.table_setup_column("", imgui.TableColumnFlags_.width_fixed, em(_LABELS))
    yield began
    if began:
        imgui.end_table()


def _cell(words: str, colour: theme.Colour = theme.TEXT) -> None:
    imgui.table_next_column()
    widgets.text(words, colour, width=imgui.get_content_region_avail().x)


def _facts(sides: Sequence[Mapping[str, str]], order: Sequence[str]) -> None:
    with _table(f"facts of {len(sides)}", len(sides), labelled=True) as began:
        if not began:
            return
        with widgets.font(1, bold=True):
            for title in ("", "Source", "Cook") if len(sides) > 1 else ():
                _cell(title)
        for key in (key for key in order if any(key in side for side in sides)):
            _cell(key, theme.MUTED)
            for side in sides:
                _cell(side.get(key, "–"), theme.TEXT if key in side else theme.FAINT)


def _constants(sides: Sequence[Mapping[str, str]]) -> None:
    """List each side's shader constants apart: names are long, and seldom shared."""
    for title, constants in zip(("Source", "Cook"), sides, strict=False):
        if constants and len(sides) > 1:
            widgets.text(title, theme.ACCENT)
        with _table(title, 2) as began:
            for name, value in list(constants.items())[: _MOST_CONSTANTS * began]:
                _cell(name, theme.MUTED)
                _cell(value)


def _gallery(title: str, sides: Sequence[Sequence[T]], draw: Callable[[T], None]) -> None:
    if not any(sides):
        return
    _section(title)
    with _table(title, len(sides)) as began:
        for row in zip_longest(*sides) if began else ():
            for item in row:
                imgui.table_next_column()
                if item:
                    draw(item)


def _image(number: int | None, height: float, width: float) -> None:
    if number is None:
        imgui.dummy((width, height))
    else:
        imgui.image(imgui.ImTextureRef(number), (width, height))


def _texture(texture: Texture, thumbnails: Thumbnails) -> None:
    room = imgui.get_content_region_avail().x
    scale = min(room / texture.width, em(7) / texture.height, em(0.5))
    width, height = (max(round(n * scale), em(0.6)) for n in (texture.width, texture.height))
    _image(thumbnails.get(texture), height, width)
    mips = len(texture.levels)
    size = f"{texture.width} × {texture.height}{' cube' * (texture.faces == 6)}"
    with widgets.font(0.87), widgets.styled(item_spacing=(0, em(0.1))):
        widgets.text(facts.last_part(texture.name), width=room)
        widgets.text(
            f"{size}, {f'{mips} mips' if mips > 1 else 'no mips'}", theme.MUTED, width=room
        )
        space = "sRGB" if texture.srgb and not texture.is_float else "linear"
        widgets.text(f"{texture.format_name}, {space}", theme.MUTED, width=room)


def _vat(vat: Vat, thumbnails: Thumbnails, time: float) -> None:
    room = imgui.get_content_region_avail().x
    _image(thumbnails.get(vat), em(7), room)
    low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    rows, columns = vat.offsets.shape[:2]
    row = vat.first_row + math.floor((time + vat.time_offset) * vat.frames_per_second) % vat.frames
    if inside := 0 <= row < rows:
        y = low.y + (row + 0.5) / rows * (high.y - low.y)
        draw = imgui.get_window_draw_list()
        draw.add_line((low.x, y), (high.x, y), packed(theme.BACKDROP), em(0.3))
        draw.add_line((low.x, y), (high.x, y), packed(theme.SELECTION), em(0.15))
    with widgets.font(0.87), widgets.styled(item_spacing=(0, em(0.1))):
        widgets.text(f"row {row} of {rows}", theme.SELECTION if inside else theme.ERROR)
        widgets.text(f"{columns:,} columns", theme.MUTED)
