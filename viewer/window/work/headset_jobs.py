"""What runs in another process to install a home or restore the headset's own.

Each job is asked for twice: first for its steps, which change nothing, and then to take them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hslview.cook import CookOptions
from hslview.cook.headset.device import connect
from hslview.cook.headset.install import InstallPlan, install
from hslview.cook.headset.report import HeadsetReport
from hslview.cook.headset.restore import NOTHING_TO_RESTORE, plan_restore, restore
from hslview.formats import Finding
from hslview.viewer.installing import plan_for
from hslview.viewer.project import Project
from hslview.viewer.window.work.background import Send
from hslview.viewer.window.work.worker import reporter


class Proposal(NamedTuple):
    steps: list[str]
    findings: list[Finding]
    carry_out: Callable[[Send], None]  # on the same headset, and no other


def propose_install(project: Project, options: CookOptions, send: Send) -> None:
    headset = connect()
    plan = plan_for(project, headset, options, reporter("Preparing", send))
    plan.refuse_if_faulty()
    work = partial(_install, headset.adb.serial, plan)
    send(Proposal(plan.steps, headset.unfinished() + plan.findings, work))


def propose_restore(send: Send) -> None:
    headset = connect()
    steps, findings = plan_restore(headset)
    proposal = Proposal(steps, findings, partial(_restore, headset.adb.serial))
    send(proposal if steps else HeadsetReport(summary=NOTHING_TO_RESTORE))


def _install(serial: str, plan: InstallPlan, send: Send) -> None:
    send(install(connect(serial), plan, reporter("Installing", send)))


def _restore(serial: str, send: Send) -> None:
    send(restore(connect(serial), progress=reporter("Restoring", send)))
