"""The one way from what a user names to a source, its cook and the verdict on it.

The command line, the window and the Python functions all go through `Project`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from hslview.cook import Cooked, CookOptions, cook, preview
from hslview.formats import Finding, Scene, load
from hslview.formats.support.output import refuse_overwriting
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.settings import Shaders

if TYPE_CHECKING:  # these are slow to import, and most commands need neither
    from hslview.cook.check import CheckResult
    from hslview.viewer.comparison import Comparison

Home: TypeAlias = Scene | str | Path | bytes

DEMOS = ("demo", "demo-opa")  # `./demo` is a file of that name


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
    options: CookOptions = field(default_factory=CookOptions)
    shaders: Shaders = Shaders.OWN
    terrain_focus: tuple[float, float] | None = field(default=None, kw_only=True)
    _scenes: list[Scene] = field(default_factory=list, init=False)
    _preview: Preview | None = field(default=None, init=False)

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
        """The files and folders that were named as homes or companions."""
        named = (*self.homes, *self.companions)
        return [Path(each) for each in named if isinstance(each, str | Path) and each not in DEMOS]

    @property
    def inputs(self) -> list[Path]:
        """Every file that is read, so that no output may replace it."""
        side_files = (path for scene in self.scenes for path in scene.side_files)
        for_cooking = (Path(each) for each in (self.options.key, self.options.donor) if each)
        return [*self.paths, *side_files, *for_cooking]

    def refuse_overwriting(self, *outputs: Path) -> None:
        for output in outputs:
            refuse_overwriting(output, self.inputs)

    def put_source_first(self) -> None:
        """Swap two homes if only the second needs porting."""
        if self.scenes[-1].needs_porting and not self.source.needs_porting:
            self.homes, self._scenes = self.homes[::-1], self._scenes[::-1]

    def preview(self, progress: Progress = unwatched) -> Preview:
        """Cook the source in memory, once, and read the bytes back as anyone's home is read."""
        if self._preview is None:
            made = preview(self.source, self.options, progress)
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
        """Apply the headset's rules to the preview if one was made, else to the last home."""
        from hslview.cook.check import check
        from hslview.cook.rules.packaging import SIGNATURE

        if self._preview:
            result = check(self._preview.cooked.apk, name=self._preview.scene.name)
            findings = [each for each in result.findings if each.code != SIGNATURE.code.name]
            return replace(result, findings=findings)  # a preview is never signed
        arguments = self._arguments(len(self.homes) - 1)
        arguments.pop("clip", None)
        del arguments["terrain_focus"]
        return check(**arguments, progress=progress)

    def save_cook(self, output: Path, progress: Progress = unwatched) -> Cooked:
        """Cook the source, sign and check the APK, and write it."""
        self.refuse_overwriting(output)
        return cook(self.source, output, options=self.options, progress=progress)

    def words(self, *, absolute: bool = False) -> list[str]:
        """Return the homes and the opening flags, as they would be typed again."""

        def typed(path: object) -> str:
            return str(Path(str(path)).absolute() if absolute and path not in DEMOS else path)

        flags = [("with", typed(each)) for each in self.companions]
        flags += [("choose", self.choose)] if self.choose else []
        flags += [("clip", name) for name in self.clip]
        if self._scenes and (terrain := self.source.details.get("terrain")):
            flags.append(("terrain-focus", "{:.2f},{:.2f}".format(*terrain["focus"])))
        return [*map(typed, self.homes), *(f"--{flag}={value}" for flag, value in flags)]

    def _open(self, number: int) -> Scene:
        if isinstance(home := self.homes[number], Scene):
            home.identify()
            return home
        return load(**self._arguments(number))

    def _arguments(self, number: int) -> dict[str, Any]:
        """Return the arguments of `load` for one of the homes."""
        home = self.homes[number]
        arguments: dict[str, Any] = {"home": home, "companions": self.companions}
        arguments["terrain_focus"] = self.terrain_focus
        if home in DEMOS:
            from hslview.assets import demo

            built = demo.build() if home == "demo" else demo.build_opa()
            arguments |= {"home": built, "name": home}
        return arguments if number else arguments | {"choose": self.choose, "clip": self.clip}
