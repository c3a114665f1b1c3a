"""What runs in another process: cooking, comparing and checking. Scenes do not pickle, so it
opens the homes again, and sends back bytes and plain data."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hslview.formats import Finding, Scene, load
from hslview.formats.support.progress import Progress
from hslview.viewer.settings import Shaders
from hslview.viewer.window.state.request import Request
from hslview.viewer.window.work.background import Send

if TYPE_CHECKING:
    from hslview.viewer.comparison import Comparison


class Step(NamedTuple):
    job: str
    stage: str = ""
    share: float = 0


class Preview(NamedTuple):
    apk: bytes
    findings: list[Finding]


class Compared(NamedTuple):
    comparison: "Comparison"


class Checked(NamedTuple):
    findings: list[Finding]


class Saved(NamedTuple):
    findings: list[Finding]


def examine(request: Request, cooks: bool, shaders: Shaders, send: Send) -> None:
    """Cook if asked, compare if there are then two homes, and check the last if it is V205."""
    from hslview.cook.check import check
    from hslview.cook.check.packaging import SIGNATURE
    from hslview.viewer.comparison import compare

    scenes, apk = request.open_all(), None
    if cooks:
        preview = _preview(scenes[0], _reporter("Cooking", send))
        send(preview)
        apk = preview.apk
        scenes.append(load(apk, name=cook_name(scenes[0])))
    if len(scenes) == 2:
        send(Compared(compare(*scenes, shaders=shaders, progress=_reporter("Comparing", send))))
    if scenes[-1].format == "v205":
        send(Step("Checking"))
        if apk:
            found = check(apk, name=scenes[-1].name).findings
            # A preview is left unsigned so that looking at a home never makes a key.
            send(Checked([each for each in found if each.code != SIGNATURE.code.name]))
        else:
            choose = request.choose if len(request.homes) == 1 else None
            result = check(request.homes[-1], companions=request.companions, choose=choose)
            send(Checked(result.findings))


def save_cook(request: Request, path: Path, send: Send) -> None:
    from hslview.cook import cook

    send(Saved(cook(request.open(0), path, progress=_reporter("Saving the cook", send)).findings))


def cook_name(source: Scene) -> str:
    return f"cook of {Path(source.name).name}"


def _preview(source: Scene, progress: Progress) -> Preview:
    from hslview.cook import CookOptions, cook

    cooked = cook(source, options=CookOptions(sign=False, check=False), progress=progress)
    return Preview(cooked.apk, cooked.findings)


def _reporter(job: str, send: Send) -> Progress:
    """Sends only what would move a progress bar: there may be a step for each of many meshes."""
    last = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        step = Step(job, stage, round(done / max(total, 1), 2))
        if step != last:
            last = step
            send(step)

    return report
