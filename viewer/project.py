"""The one way from what a user names to a source, its cook and the verdict on it.

The command line, the window and the Python functions all go through `Project`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from hslview.cook import Cooked, CookOptions, cook, preview
from hslview.formats import Finding, HslviewError, Scene, load
from hslview.formats.port import (
    NO_CHOICES,
    Port,
    PortEdit,
    apply_port,
    is_port_file,
    read_port,
    save_port,
)
from hslview.formats.support.output import refuse_overwriting, require_writable
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.settings import Shaders

if TYPE_CHECKING:  # these are slow to import, and most commands need neither
    from hslview.cook.check import CheckResult
    from hslview.viewer.comparison import Comparison

Home: TypeAlias = Scene | str | Path | bytes

_PROBE = "demo-probe"
DEMOS = ("demo", "demo-opa", _PROBE)  # `./demo` is a file of that name
# The flags that take a name and may be repeated, each with its field of Port.
NAME_FLAGS = {
    "remove": "remove",
    "show": "show",
    "skip-clip": "skip_clips",
    "solid": "solid",
    "not-solid": "not_solid",
}


class Preview(NamedTuple):
    cooked: Cooked  # unsigned, so that looking at a home never makes a key
    scene: Scene  # its APK, read back


@dataclass(eq=False)
class Project:
    """A source and perhaps a cook of it, with the choices for opening and cooking them.

    Each home is loaded once, when it is first needed. `dataclasses.replace` gives a project that
    loads them afresh.
    """

    homes: Sequence[Home] = ()
    companions: Sequence[str] = ()
    choose: str | None = None  # this and `clip` apply to the source: a cook has neither choice
    clip: Sequence[str] = ()  # the only clips to play; all, if there are none
    options: CookOptions = field(default_factory=CookOptions)  # as given; see `cook_options`
    shaders: Shaders = Shaders.OWN
    terrain_focus: tuple[float, float] | None = field(default=None, kw_only=True)
    port_flags: Port = field(default=NO_CHOICES, kw_only=True)  # they outrank a port file
    unsaved: tuple[PortEdit, ...] = field(default=(), kw_only=True)  # the window's choices
    _scenes: list[Scene] = field(default_factory=list, init=False)
    _preview: Preview | None = field(default=None, init=False)

    @property
    def port_file(self) -> Path | None:
        return Path(first) if self.homes and is_port_file(first := self.homes[0]) else None

    @property
    def stem(self) -> str:
        """The first home's name, to name outputs by."""
        return Path(str(self.homes[0])).absolute().name.partition(".")[0]

    @cached_property
    def port(self) -> Port:
        """The choices for the source: the port file's, then the flags', then the window's."""
        opening = Port(
            companions=tuple(map(Path, self.companions)), choose=self.choose, clips=tuple(self.clip)
        )
        stored = read_port(self.port_file) if self.port_file else NO_CHOICES
        if _PROBE in (*self.homes[:1], _demo_of(stored)):
            stored = stored.over(Port(cook={"own-shaders": "ours *"}))
        return self._with_unsaved(self.port_flags.over(opening).over(stored))

    @property
    def is_ported(self) -> bool:
        """Whether the source is edited, so that only a cook of it shows what it comes to."""
        has_choices = self.port_file or self.unsaved or _PROBE in self.homes[:1]
        return bool(has_choices) or self.port_flags != NO_CHOICES

    @property
    def cook_options(self) -> CookOptions:
        """`options`, completed from the port's [cook] table."""
        return self.options.over(self.port.cook, str(self.port_file))

    @property
    def scenes(self) -> list[Scene]:
        """One scene for each home."""
        if not self._scenes:
            self._scenes = [self._open(number) for number in range(len(self.homes))]
        return self._scenes

    @property
    def source(self) -> Scene:
        return self.scenes[0]

    @property
    def paths(self) -> list[Path]:
        """The files and folders that were named as homes, or by the port."""
        named = (*self.homes, *self.port.files)
        return [Path(each) for each in named if isinstance(each, str | Path) and each not in DEMOS]

    @property
    def inputs(self) -> list[Path]:
        """Every file that is read, so that no output may replace it."""
        side_files = (path for scene in self.scenes for path in scene.side_files)
        for_cooking = (Path(each) for each in (self.options.key, self.options.donor) if each)
        return [*self.paths, *side_files, *for_cooking]

    def vet_output(self, output: Path) -> None:
        """Refuse an output that cannot be written, before the homes load, or that is an input."""
        require_writable(output)
        self.refuse_overwriting(output)

    def refuse_overwriting(self, *outputs: Path) -> None:
        for output in outputs:
            refuse_overwriting(output, self.inputs)

    def put_source_first(self) -> None:
        """Swap two homes if only the second needs porting."""
        if self.scenes[-1].needs_porting and not self.source.needs_porting:
            self.homes, self._scenes = self.homes[::-1], self._scenes[::-1]
            del self.port

    def preview(self, progress: Progress = unwatched) -> Preview:
        """Cook the source in memory, once, and read the bytes back as anyone's home is read."""
        if self._preview is None:
            made = preview(self.source, self.cook_options, progress)
            name = f"cook of {Path(self.source.name).name}"
            self._preview = Preview(made, load(made.apk, name=name))
        return self._preview

    @property
    def preview_findings(self) -> list[Finding]:
        """What the cook reported, if a preview has been made."""
        return self._preview.cooked.findings if self._preview else []

    def cooked(self, progress: Progress = unwatched) -> Scene:
        """Return the second home if there is one, else the preview."""
        return self.scenes[1] if len(self.homes) > 1 else self.preview(progress).scene

    def compare(self, progress: Progress = unwatched) -> "Comparison":
        """Measure `cooked` against the source."""
        from hslview.viewer.comparison.pipeline import compare_scenes

        comparison = compare_scenes(self.source, self.cooked(progress), self.shaders, progress)
        comparison.findings = list(dict.fromkeys(comparison.findings + self.preview_findings))
        return comparison

    def check(self, progress: Progress = unwatched) -> "CheckResult":
        """Apply the headset's rules to the last home, or to the cook of a port or a preview."""
        from hslview.cook.check import check, check_preview

        if self._preview or (self.is_ported and len(self.homes) == 1):
            made, scene = self.preview(progress)
            return check_preview(made, scene.name)
        home, name = _built(cast(str, self.homes[-1]))
        choose = self.choose if len(self.homes) == 1 else None
        return check(home, name=name, companions=self.companions, choose=choose, progress=progress)

    def save_cook(self, output: Path, progress: Progress = unwatched) -> Cooked:
        """Cook the source, sign and check the APK, and write it."""
        self.vet_output(output)
        return cook(self.source, output, options=self.cook_options, progress=progress)

    def save_port(self, path: Path) -> None:
        """Write every choice, the flags' too, to a port file, which becomes the first home."""
        if not is_port_file(path):
            raise HslviewError(f"{path}: a port file's name ends in .toml; give it such a name")
        port = replace(self).port  # with what the file has gained since it was read
        home = str(self.homes[0])
        source = port.source or (path.parent / home if home in DEMOS else Path(home))
        save_port(path, replace(port, source=source, cook={**port.cook, **self.options.choices}))
        self.homes, self.port_flags, self.unsaved = [str(path), *self.homes[1:]], NO_CHOICES, ()
        self.companions, self.choose, self.clip, self.options = (), None, (), CookOptions()
        vars(self).pop("port", None)

    def words(self, *, absolute: bool = False) -> list[str]:
        """Return the homes and the opening flags, as they would be typed again."""

        def typed(path: object) -> str:
            return str(Path(str(path)).absolute() if absolute and path not in DEMOS else path)

        flags = [("with", typed(each)) for each in self.companions]
        flags += [("choose", self.choose)] if self.choose else []
        flags += [("clip", name) for name in self.clip]
        flags += _as_flags(self._with_unsaved(self.port_flags), typed)
        if self._scenes and (terrain := self.source.details.get("terrain")):
            flags.append(("terrain-focus", "{:.2f},{:.2f}".format(*terrain["focus"])))
        return [*map(typed, self.homes), *(f"--{flag}={value}" for flag, value in flags)]

    def _with_unsaved(self, port: Port) -> Port:
        return reduce(lambda edited, edit: edit(edited), self.unsaved, port)

    def _open(self, number: int) -> Scene:
        home = self.homes[number]
        if number == 0:
            _ = self.cook_options  # every command refuses a wrong [cook] table
            home = _demo_of(self.port) or home
        if home == _PROBE:  # no file format holds all that it shows
            from hslview.assets.demo.probe import probe

            home = probe()
        if isinstance(home, Scene):
            home.identify()
            return apply_port(home, self.port) if number == 0 and self.is_ported else home
        data, name = _built(home)
        if number:
            focus = self.terrain_focus
            return load(data, name=name, companions=self.companions, terrain_focus=focus)
        return load(data, name=name, port=self.port, terrain_focus=self.terrain_focus)


def _demo_of(port: Port) -> str | None:
    """Return the demo that a port names as its source, unless there is a file of that name."""
    source = port.source
    return source.name if source and source.name in DEMOS and not source.exists() else None


def _built(home: str | Path | bytes) -> tuple[str | Path | bytes, str]:
    """Return the `home` and `name` for `load`: a demo's bytes, or any other home as it is."""
    if home not in DEMOS:
        return home, ""
    from hslview.assets import demo

    return demo.build() if home == "demo" else demo.build_opa(), str(home)


def _as_flags(port: Port, typed: Callable[[object], str]) -> list[tuple[str, str]]:
    """List the flags that make a port's choices. Only a file can say the rest."""
    single = {
        "spawn": port.spawn and ",".join(f"{each:.9g}" for each in port.spawn),
        "spawn-yaw": port.spawn_yaw,
        "sound": "false" if port.sound is False else port.sound and typed(port.sound),
    }
    flags = [(flag, str(value)) for flag, value in single.items() if value is not None]
    return flags + [(flag, e) for flag, name in NAME_FLAGS.items() for e in getattr(port, name)]
