"""The dialog of an errand to the headset: its progress, its steps to agree to, and its report."""

from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import imgui

from hslview.cook.headset.install import UNTRIED
from hslview.cook.headset.report import HeadsetReport
from hslview.formats import Finding, Severity
from hslview.viewer.window.state.errand import Errand
from hslview.viewer.window.toolkit import theme, widgets
from hslview.viewer.window.toolkit.theme import em
from hslview.viewer.window.work.headset_jobs import Proposal
from hslview.viewer.window.work.worker import Step

_WIDTH = 36  # ems
_MOST_FINDINGS = 4

Buttons = dict[str, Callable[[], None]]  # the first is the suggested one


def draw_errand(errand: Errand) -> None:
    if errand.stage and not imgui.is_popup_open("errand"):
        imgui.open_popup("errand")
    room = imgui.get_main_viewport().size
    widgets.centre_next_window()
    imgui.set_next_window_size_constraints((0, 0), (room.x - em(1), room.y - em(1)))
    with widgets.styled(window_padding=(em(1.4), em(1.1))):
        if not imgui.begin_popup_modal("errand", None, widgets.FLOATING)[0]:
            return
    width, buttons = min(em(_WIDTH), room.x - em(5)), Buttons()
    match errand.stage:
        case Step(job, activity, share):
            widgets.progress(job, activity, share, width)
            if errand.is_changing:
                widgets.wrapped("Wear the headset, and leave it plugged in.", width=width)
            else:
                buttons = {"Cancel": errand.dismiss}
        case Proposal() as proposal:
            buttons = _proposal(errand, proposal, width)
        case HeadsetReport() as report:
            buttons = _report(errand, report, width)
        case None:
            imgui.close_current_popup()
    imgui.dummy((width, em(0.3)))
    for number, (label, run) in enumerate(buttons.items()):
        if widgets.button(label, on=number == 0 and len(buttons) > 1):
            run()
        imgui.same_line(0, em(0.5))
    if imgui.is_key_pressed(imgui.Key.escape, False):
        errand.dismiss()
    imgui.end_popup()


def _proposal(errand: Errand, proposal: Proposal, width: float) -> Buttons:
    widgets.heading(errand.title)
    widgets.wrapped(f"{UNTRIED} It will:", width=width)
    for number, step in enumerate(proposal.steps, 1):
        widgets.wrapped(f"{number}.  {step}", width=width)
    _findings(proposal.findings, width)
    return {"Go on": errand.agree, "Cancel": errand.dismiss}


def _report(errand: Errand, report: HeadsetReport, width: float) -> Buttons:
    widgets.heading(report.summary[:1].upper() + report.summary[1:], width=width)
    _findings(report.findings, width)
    if report.load and report.load.line and not report.ok:
        widgets.wrapped(report.load.line, theme.MUTED, width=width)
    buttons: Buttons = {}
    if offer := report.offer:
        widgets.wrapped(f"Another cook may load: {offer.why}.", width=width)
        buttons[f"Try {offer.flag}"] = partial(errand.install, offer.options)
    if "log" in report.facts and not report.ok:
        widgets.wrapped(f"The log is saved as {report.facts['log']}", theme.MUTED, width=width)
    buttons["Close"] = errand.dismiss
    if report.load or not report.ok:
        buttons["Restore the headset's own home…"] = errand.restore
    return buttons


def _findings(findings: Sequence[Finding], width: float) -> None:
    """Draw the gravest findings. Those about the headset come before those about meshes."""
    grave = [each for each in findings if each.severity is not Severity.INFO]
    grave.sort(key=lambda each: not each.code.startswith("headset-"))
    for each in grave[:_MOST_FINDINGS]:
        words = f"{each.mesh}: {each.message}" if each.mesh else each.message
        widgets.marked(*theme.SEVERITIES[each.severity], words, width=width)
    if (more := len(grave) - _MOST_FINDINGS) > 0:
        widgets.text(f"and {more:,} more, which the terminal lists", theme.MUTED)
