"""Install a home on the headset, and put the headset's own back. Untried on a real headset.

  status             model, shell version, root or not, the home in use, the backup
  install HOME       cook if needed, check, back up, install, reload, and read the log
  restore            put the headset's own home back
  pull --output=DIR  copy the headset's homes, to view or to use as a donor
  log [FILE]         explain the last load, from the headset or from a saved log

adb is $ADB, else the one on the path. Exits 0 if done (and the log says loaded), 1 if refused,
rejected or unconfirmed, and 2 without a headset or with unusable input.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.backups import unfinished_headsets
from hslview.cook.headset.device import CUT_SHORT, WAY_BACK, Headset, connect
from hslview.cook.headset.install import UNTRIED, install
from hslview.cook.headset.log import explain, read_log
from hslview.cook.headset.report import HeadsetReport, load_report, refusal
from hslview.cook.headset.restore import NOTHING_TO_RESTORE, plan_restore, restore
from hslview.formats import Finding, HslviewError
from hslview.formats.findings import has_errors
from hslview.formats.support.output import require_writable
from hslview.viewer.cli import flags
from hslview.viewer.cli.reporting import show_json
from hslview.viewer.installing import plan_for
from hslview.viewer.terminal import list_findings, progress_bar, say, show

# The flags that belong to one action. Elsewhere they would be ignored in silence.
_ONLY_FOR = {"output": "pull", "backup": "restore", "cook": "log"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=list(_ACTIONS))
    parser.add_argument("file", nargs="?", metavar="HOME", help="or for log, a saved log")
    parser.add_argument("--serial", help="which headset, if several are connected")
    parser.add_argument("--yes", action="store_true", help="agree to the steps without being asked")
    parser.add_argument("--dry-run", action="store_true", help="only list the steps")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="where pull copies to")
    parser.add_argument(
        "--backup", type=Path, metavar="DIR", help="restore Haven from a backup kept elsewhere"
    )
    parser.add_argument(
        "--cook", type=Path, metavar="FILE", help="the APK that a log is about, to name its meshes"
    )
    flags.add_cook_flags(parser)
    flags.add_opening_flags(parser)


def run(args: argparse.Namespace) -> int:
    _check_words(args)
    dialogue = _Dialogue(args)
    try:
        report = _ACTIONS[args.action](args, dialogue)
    except StepFailed as error:
        report = refusal(error)
    except KeyboardInterrupt:
        if unfinished_headsets():
            say(f"hslview: the change did not finish; {WAY_BACK}")
        raise
    dialogue.close(report)
    return 0 if report.ok else 1


def _check_words(args: argparse.Namespace) -> None:
    for flag, action in _ONLY_FOR.items():
        if getattr(args, flag) and args.action != action:
            raise HslviewError(f"--{flag} belongs to `hslview headset {action}`; leave it out")
    if args.file and args.action not in ("install", "log"):
        raise HslviewError(f"{args.action} takes no file; see `hslview headset --help`")
    if args.action == "install" and not args.file:
        raise HslviewError("install needs a home: a source, a port file or a cook")
    if args.action == "pull" and not args.output:
        raise HslviewError("pull needs a folder to copy to; give --output=DIR")
    if args.output:
        require_writable(args.output, folder=True)


class _Dialogue:
    """What is said and asked on the way. A JSON report holds those findings too."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._told: list[Finding] = []
        self._shown: HeadsetReport | None = None

    def connect(self) -> Headset:
        headset = connect(self._args.serial)
        if self._args.action != "restore":
            self.tell(headset.unfinished())
        return headset

    def tell(self, findings: Sequence[Finding]) -> None:
        news = [each for each in findings if each not in self._told]
        self._told += news
        list_findings(news)

    def agree(self, steps: Sequence[str]) -> None:
        """List the steps, and raise StepFailed unless the user wants them."""
        for line in (UNTRIED, "It will:", *_numbered(steps)):
            say(line)
        if not (self._args.yes or _says_yes("Go on?")):
            raise StepFailed("not agreed to, so nothing was changed; answer y, or give --yes")

    def show(self, report: HeadsetReport) -> None:
        self.tell(report.findings)
        if report is not self._shown:
            for line in (report.summary, *report.details):
                (say if self._args.json else show)(line)
        self._shown = report

    def close(self, report: HeadsetReport) -> None:
        if self._args.json:
            report.findings = list(dict.fromkeys([*self._told, *report.findings]))
            show_json(report.to_json())
        else:
            self.show(report)

    def forget_errors(self) -> None:
        """Drop the errors of a try that another one follows."""
        self._told = [each for each in self._told if not has_errors([each])]


def _says_yes(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer and sys.stdin.isatty()):
        say("")
    return answer.strip().lower() in ("y", "yes")


def _numbered(steps: Sequence[str]) -> list[str]:
    return [f"  {number}. {step}" for number, step in enumerate(steps, 1)]


def _dry_run(steps: Sequence[str]) -> HeadsetReport:
    summary = "nothing was changed; without --dry-run it would:"
    return HeadsetReport(summary=summary, details=_numbered(steps), facts={"steps": steps})


def _status(args: argparse.Namespace, dialogue: _Dialogue) -> HeadsetReport:
    facts, findings = dialogue.connect().status()
    words: dict[object, str] = {True: "yes", False: "no", None: "unknown"}
    shown = facts | {"backup": facts["backup"] or "none"}
    details = [f"  {name:8}{words.get(value, value)}" for name, value in shown.items()]
    return HeadsetReport(summary="connected", details=details, facts=facts, findings=findings)


def _install(args: argparse.Namespace, dialogue: _Dialogue) -> HeadsetReport:
    project = flags.project_of(args, args.file)
    options = project.cook_options
    headset = dialogue.connect()
    while True:
        with progress_bar() as progress:
            plan = plan_for(project, headset, options, progress, dry_run=args.dry_run)
        dialogue.tell(plan.findings)
        plan.refuse_if_faulty()
        if args.dry_run:
            return _dry_run(plan.steps)
        dialogue.agree(plan.steps)
        with progress_bar() as progress:
            report = install(headset, plan, progress)
        if not report.offer or args.yes:  # a script gets the cook that it named, and no lesser one
            return report
        dialogue.show(report)
        if not _says_yes(f"Cook it again with {report.offer.flag}?"):
            return report
        dialogue.forget_errors()
        options = report.offer.options


def _restore(args: argparse.Namespace, dialogue: _Dialogue) -> HeadsetReport:
    headset = dialogue.connect()
    steps, findings = plan_restore(headset, args.backup)
    dialogue.tell(findings)
    if not steps:
        return HeadsetReport(summary=NOTHING_TO_RESTORE)
    if args.dry_run:
        return _dry_run(steps)
    dialogue.agree(steps)
    with progress_bar() as progress:
        return restore(headset, args.backup, progress)


def _pull(args: argparse.Namespace, dialogue: _Dialogue) -> HeadsetReport:
    headset = dialogue.connect()
    if args.dry_run:
        return _dry_run([f"copy {name} to {args.output / name}" for name in headset.homes()])
    with progress_bar() as progress:
        pulled, findings = headset.pull_homes(args.output, progress)
    return HeadsetReport(
        summary=f"copied {len(pulled)} home{'s' * (len(pulled) != 1)} to {args.output}",
        details=[f"  {file}" for files in pulled.values() for file in files],
        facts={"homes": {name: list(map(str, files)) for name, files in pulled.items()}},
        findings=findings,
    )


def _log(args: argparse.Namespace, dialogue: _Dialogue) -> HeadsetReport:
    if not args.file:
        return load_report(explain(dialogue.connect().shell.log()), args.cook)
    waiting = unfinished_headsets()
    dialogue.tell([CUT_SHORT(f"a change to {name} did not finish; {WAY_BACK}") for name in waiting])
    return load_report(explain(read_log(Path(args.file))), args.cook)


_ACTIONS: dict[str, Callable[[argparse.Namespace, _Dialogue], HeadsetReport]] = {
    "status": _status,
    "install": _install,
    "restore": _restore,
    "pull": _pull,
    "log": _log,
}
