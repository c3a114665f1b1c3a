"""Where each panel goes."""

from collections import deque

from imgui_bundle import imgui

from hslview.viewer.settings import Layout
from hslview.viewer.window.controls import Controls
from hslview.viewer.window.drawing.gui_renderer import GuiRenderer
from hslview.viewer.window.drawing.viewport import Area
from hslview.viewer.window.panels.findings import Findings
from hslview.viewer.window.panels.inspector import draw_inspector
from hslview.viewer.window.panels.legends import draw_legend
from hslview.viewer.window.panels.outliner import Outliner
from hslview.viewer.window.panels.picture import draw_picture
from hslview.viewer.window.panels.readouts import draw_notice, draw_readouts
from hslview.viewer.window.panels.screens import draw_help, draw_start
from hslview.viewer.window.panels.thumbnails import Thumbnails
from hslview.viewer.window.panels.timeline import draw_timeline
from hslview.viewer.window.panels.toolbar import draw_toolbar
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em

TOOLBAR, SIDEBAR, TIMELINE = 2.7, 23, 5  # ems
_NARROWEST_WITH_SIDEBAR = 48
_LISTS = 0.38  # of the sidebar's height, at first

_Flags = imgui.WindowFlags_
_SEE_THROUGH = _Flags.no_background | widgets.FIXED
_ROOT = _SEE_THROUGH | _Flags.no_decoration | _Flags.no_move | _Flags.no_bring_to_front_on_focus


def pane_aspect(width: float, height: float, layout: Layout, two_panes: bool) -> float:
    """Predict a pane's aspect ratio from the window's size in points, before any layout."""
    width, height = width / theme.FONT_POINTS, height / theme.FONT_POINTS
    width -= SIDEBAR * (width >= _NARROWEST_WITH_SIDEBAR)
    share = 0.5 if two_panes and layout is Layout.SPLIT else 1
    return width * share / max(height - TOOLBAR - TIMELINE, 1)


class PanelArrangement:
    """Lays out the toolbar, sidebar, timeline and picture on every frame."""

    def __init__(self, controls: Controls, gui: GuiRenderer) -> None:
        self.frame_seconds: deque[float] = deque(maxlen=30)
        self.uploading: float | None = None  # how far an upload has come
        self._controls = controls
        self._findings = Findings()
        self._outliner = Outliner()
        self._thumbnails = Thumbnails(gui, controls.session.background)

    def draw(self) -> Area | None:
        """Lay out a frame. Return the part of the window that is left for the picture."""
        controls, size = self._controls, imgui.get_io().display_size
        imgui.set_next_window_pos((0, 0))
        imgui.set_next_window_size(size)
        with widgets.styled(window_padding=(0, 0), window_border_size=0.0, window_rounding=0.0):
            imgui.begin("hslview", None, _ROOT)
        area = None
        if opened := controls.session.opened:
            area = self._workspace(opened)
        else:
            draw_start(controls, self.uploading)
        imgui.end()
        draw_notice(controls.session, area or Area(0, 0, int(size.x), int(size.y)))
        if controls.showing.help:
            draw_help(controls)
        controls.dialogs.draw()
        controls.port_dialogs.draw()
        if controls.errand:
            from hslview.viewer.window.panels.headset import draw_errand

            draw_errand(controls.errand)
        self._thumbnails.sweep()
        return area

    def _workspace(self, opened: Opened) -> Area:
        controls, size = self._controls, imgui.get_io().display_size
        with widgets.panel("toolbar", (0, em(TOOLBAR)), window=widgets.FIXED):
            draw_toolbar(controls)
        left, top, bottom = 0.0, em(TOOLBAR) + 1, size.y
        if controls.showing.panels:
            if size.x >= em(_NARROWEST_WITH_SIDEBAR):
                imgui.set_cursor_pos((0, top))
                self._sidebar(opened)
                left = imgui.get_item_rect_max().x + 1
            else:
                controls.showing.search = False
            bottom -= em(TIMELINE)
            imgui.set_cursor_pos((left, bottom))
            with widgets.panel("timeline", window=widgets.FIXED):
                draw_timeline(controls)
        imgui.set_cursor_pos((left, top))
        imgui.begin_child("picture", (0, max(bottom - top, 2)), 0, _SEE_THROUGH)
        area = draw_picture(controls, opened)
        draw_readouts(controls, opened, area, self.frame_seconds)
        draw_legend(controls.session, area)
        imgui.end_child()
        return area

    def _sidebar(self, opened: Opened) -> None:
        room = imgui.get_content_region_avail()
        imgui.set_next_window_size_constraints((em(16), 0), (room.x * 0.6, room.y))
        imgui.begin_child("sidebar", (em(SIDEBAR), 0), imgui.ChildFlags_.resize_x, widgets.FIXED)
        imgui.set_next_window_size_constraints((0, min(em(7), room.y / 2)), (room.x, room.y * 0.9))
        with widgets.panel(
            "lists", (0, room.y * _LISTS), imgui.ChildFlags_.resize_y, widgets.FIXED
        ):
            self._lists(opened)
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - imgui.get_style().item_spacing.y)
        imgui.separator()
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - imgui.get_style().item_spacing.y)
        with widgets.panel("inspector", window=widgets.FIXED):
            draw_inspector(self._controls, opened, self._thumbnails)
        imgui.end_child()

    def _lists(self, opened: Opened) -> None:
        controls, showing = self._controls, self._controls.showing
        width = (imgui.get_content_region_avail().x - em(0.15)) // 2
        label = f"Findings  {len(opened.groups):,}###findings"
        if widgets.tab(label, not showing.meshes, width):
            showing.meshes = False
        imgui.same_line(0, em(0.15))
        if widgets.tab(f"Meshes  {len(opened.pairs):,}###meshes", showing.meshes, width):
            showing.meshes = True
        if showing.meshes:
            self._outliner.draw(controls, opened)
        else:
            self._findings.draw(controls.session, opened)
