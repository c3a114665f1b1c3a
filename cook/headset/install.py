"""Installing a home: first a plan, which changes nothing, and then carrying it out."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hslview.cook import CookOptions, apk, haven
from hslview.cook.check import check
from hslview.cook.headset import cooking
from hslview.cook.headset.adb import StepFailed
from hslview.cook.headset.backups import LAST_LOG, SELECTION, UNFINISHED
from hslview.cook.headset.device import WAY_BACK, Headset
from hslview.cook.headset.identity import fingerprint, identify, own_signer
from hslview.cook.headset.log import SETUP_HOME, Load, Outcome
from hslview.cook.headset.report import HeadsetReport, Offer, load_report
from hslview.cook.headset.shell import home_uri
from hslview.cook.headset.swap import back_up, needs_backup, needs_removal, swap
from hslview.formats.findings import Finding, Severity, has_errors
from hslview.formats.scene import Scene
from hslview.formats.support.progress import Progress, unwatched

UNTRIED = "hslview has not been tried on a headset, and neither has any home that it cooked."

_STOCK_PREFIXES = ("com.meta.", "com.oculus.", "com.facebook.")


@dataclass(kw_only=True)
class InstallPlan:
    name: str  # of the home
    options: CookOptions
    as_root: bool  # so that the home can be selected
    replaces_haven: bool
    data: bytes = field(default=b"", repr=False)  # the APK; none after a dry run of a source
    carried_over: bool = False  # the home is V205 already, so a cook cannot change its assets
    steps: list[str] = field(default_factory=list)  # in words, for the user to agree to
    findings: list[Finding] = field(default_factory=list)  # with an error, there are no steps

    def refuse_if_faulty(self) -> None:
        if errors := [each for each in self.findings if each.severity is Severity.ERROR]:
            raise StepFailed(
                f"{self.name} fails its check, so the headset was not changed; mend it, or install "
                f"from its source. The first error: {errors[0].message}"
            )


def plan_install(
    headset: Headset,
    home: Scene | bytes,
    name: str,
    options: CookOptions,
    progress: Progress = unwatched,
    *,
    dry_run: bool = False,
) -> InstallPlan:
    """Choose the route, cook or check the home, and list the steps. A dry run makes no APK."""
    root = headset.shell.has_root
    replaces_haven = options.takes_haven or not root
    plan = InstallPlan(name=name, options=options, as_root=root, replaces_haven=replaces_haven)
    plan.carried_over = isinstance(home, bytes) or home.stored is not None
    package, signer = options.package, None
    if isinstance(home, bytes):
        progress("check", 0, 1)
        plan.data, plan.findings = home, check(home, name=name).findings
        package, signer = (identity := identify(home)).package, identity.signer
        if identity.kind == "vista":
            raise StepFailed(f"{name} is a vista, and hslview leaves a headset's vistas alone")
    plan.replaces_haven |= package == haven.PACKAGE
    _refuse_stock_package(package)
    if plan.replaces_haven and not options.takes_haven:
        _require_haven_in_use(headset)

    if isinstance(home, Scene) or (plan.replaces_haven and package != haven.PACKAGE):
        if dry_run:
            plan.steps.append(f"{'cook' if isinstance(home, Scene) else 'repack'} {name}")
        elif isinstance(home, Scene):
            if plan.replaces_haven:
                options = replace(options, replace=True, package=None)
            plan.data, plan.findings = cooking.cook_for(headset, home, options, progress)
        elif not has_errors(plan.findings):
            plan.data, plan.findings = cooking.as_haven(home, name, options.key)
        key = options.key
        signer = fingerprint(apk.load_key(Path(key)).certificate) if key else own_signer()
    if has_errors(plan.findings):
        plan.steps.clear()
        return plan
    progress("looking at the headset", 0, 1)
    if plan.replaces_haven:
        _add_haven_steps(headset, plan, signer)
    else:
        plan.steps.append(f"install {name} as a package of its own, or update that package")
    if root:
        plan.steps.append("note which home is selected, and select this one")
    plan.steps.append("clear the headset's log, restart its shell, and read what the log says")
    return plan


def install(headset: Headset, plan: InstallPlan, progress: Progress = unwatched) -> HeadsetReport:
    """Carry out a plan. It looks at the headset afresh, which may have changed since."""
    plan.refuse_if_faulty()
    identity = identify(plan.data)
    assert identity.package  # the check has read it
    package, what = identity.package, f"installing {plan.name}"
    with TemporaryDirectory(prefix="hslview-") as scratch:
        file = Path(scratch, "base.apk")
        file.write_bytes(plan.data)
        progress("backing up", 0, 1)
        with headset.copy_of(package) as installed:
            if plan.replaces_haven:
                back_up(headset, installed, identity.signer)
            if plan.as_root:
                _note_selection(headset, package)
            with headset.changing(what):
                if plan.replaces_haven:
                    swap(headset, installed, [file], identity.signer, progress)
                else:
                    _install_beside(headset, package, file, installed.files if installed else [])
                if plan.as_root:
                    headset.shell.select(home_uri(package))
                progress("waiting for the home to load", 0, 1)
                load, log = headset.shell.reload_and_watch(package)
                if load.outcome is Outcome.LOADED and not headset.packages.holds(package, [file]):
                    cause = "the system has put its own files back; install again"
                    load = Load(Outcome.UNKNOWN, cause, package=package)
    report = load_report(load, plan.data)
    report.summary = f"{load.outcome}: {plan.name}"
    backup = headset.store.original()
    report.facts["backup"] = str(backup.folder) if backup else None
    report.facts["log"] = str(headset.store.write_note(LAST_LOG, log))
    if offer := _next_try(load, plan.options):
        how = "install its source with" if plan.carried_over else "try"
        report.details.append(f"{how} {offer.flag}: {offer.why}")
        report.offer = None if plan.carried_over else offer  # it would send the same assets
    if not report.ok:
        report.details.append(f"the log is saved as {report.facts['log']}")
    report.details.append(WAY_BACK)
    return report


def _next_try(load: Load, options: CookOptions) -> Offer | None:
    if load.outcome not in (Outcome.REJECTED, Outcome.CRASHED):
        return None
    if load.as_footprint and load.package == haven.PACKAGE and not options.as_footprint:
        why = "this shell takes the home for a footprint"
        return Offer("--as-footprint", why, replace(options, as_footprint=True, package=None))
    if not options.donor_only:
        why = "our shaders may be at fault, and the setup home's are known to run"
        return Offer("--donor-only", why, replace(options, donor_only=True, own_shaders=None))
    return None


def _refuse_stock_package(package: str | None) -> None:
    if package and package != haven.PACKAGE and package.startswith(_STOCK_PREFIXES):
        raise StepFailed(f"{package} is one of Meta's packages, and is left alone; use --package")


def _require_haven_in_use(headset: Headset) -> None:
    """Without root a cook shows only if Haven is the selected home."""
    homes = [] if headset.shell.has_root else headset.shell.homes_in_use()
    if not homes or haven.PACKAGE in homes:
        return
    if SETUP_HOME in homes:  # which also stands in for a Haven that is missing or was rejected
        with headset.copy_of(haven.PACKAGE) as copy:
            if not copy or copy.identity.cook_mark or headset.store.note(UNFINISHED):
                return
    raise StepFailed(
        f"the headset shows {homes[0]}, and without root only Haven can be replaced; "
        "select Haven (Loft) in the headset's settings, or give --replace to go on anyway"
    )


def _add_haven_steps(headset: Headset, plan: InstallPlan, signer: str | None) -> None:
    with headset.copy_of(haven.PACKAGE) as copy:
        installed = copy.identity if copy else None
    plan.findings = plan.findings + headset.backup_findings(installed)
    if installed:
        what = "the cook that has Haven's place" if installed.cook_mark else "Haven"
        if needs_backup(headset, installed, signer):
            plan.steps.append(f"back up {what} in {headset.store.folder}, and verify the backup")
        verb = "uninstall" if needs_removal(installed, signer) else "overwrite"
        plan.steps.append(f"{verb} {what} ({haven.PACKAGE})")
    plan.steps.append(f"install {plan.name} under Haven's name, and go back at once if that fails")


def _note_selection(headset: Headset, package: str) -> None:
    """Remember the home to go back to. A cook that was selected before is not that home."""
    uri = headset.shell.selection() or next(map(home_uri, headset.shell.homes_in_use()), None)
    is_stock = uri and uri.removeprefix("apk://").startswith(_STOCK_PREFIXES)
    is_ours = uri == home_uri(package)
    if uri and is_stock and not (is_ours and headset.store.note(SELECTION)):
        headset.store.write_note(SELECTION, uri)
    elif not headset.store.note(SELECTION):
        headset.store.write_note(SELECTION, uri if uri and not is_ours else home_uri(SETUP_HOME))


def _install_beside(headset: Headset, package: str, file: Path, earlier: list[Path]) -> None:
    """Install a package of the cook's own. Nothing is removed, so a refusal changes nothing."""
    try:
        headset.packages.install(package, [file])
    except StepFailed:
        if earlier and not headset.packages.holds(package, earlier):
            headset.packages.install(package, earlier)
        headset.store.drop_note(UNFINISHED)
        raise
