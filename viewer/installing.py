"""From a project to a plan for the headset. The command line and the window both go through it."""

from pathlib import Path

from hslview.cook import CookOptions
from hslview.cook.headset.cooking import finished_cook
from hslview.cook.headset.device import Headset
from hslview.cook.headset.install import InstallPlan, plan_install
from hslview.formats.port import Port
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.project import DEMOS, Project

_PACKAGING = {"replace", "key"}  # the options that a finished cook can be given as it is


def plan_for(
    project: Project,
    headset: Headset,
    options: CookOptions,
    progress: Progress = unwatched,
    *,
    dry_run: bool = False,
) -> InstallPlan:
    """Plan to install the project's last home: a finished cook as it is, anything else cooked."""
    home = project.homes[-1]
    recook = _is_edited(project) or options.choices.keys() - _PACKAGING
    data = None
    if isinstance(home, str | Path) and home not in DEMOS and not recook:
        data = finished_cook(home, project.choose if len(project.homes) == 1 else None)
    name = Path(str(home) if data else project.source.name).name
    return plan_install(headset, data or project.source, name, options, progress, dry_run=dry_run)


def _is_edited(project: Project) -> bool:
    only_cook_flags = project.port_flags == Port(cook=project.port_flags.cook)
    return bool(project.port_file or project.unsaved or project.clip) or not only_cook_flags
