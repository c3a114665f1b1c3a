"""`load`: any file that a reader recognises, as a Scene."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.findings import Code, Severity
from hslview.formats.port import NO_CHOICES, Port, apply_port, is_port_file, read_port
from hslview.formats.reading import limits
from hslview.formats.reading.archive import Source, naming, open_source
from hslview.formats.reading.refusals import archive_refusal, file_refusal
from hslview.formats.scene import Scene
from hslview.formats.support.messages import listing
from hslview.formats.support.names import matches

CLIPS_STILLED = Code(
    "clips-stilled", Severity.WARNING, "`--clip` names some clips, so the others do not play."
)

COMPANION_UNUSED = Code(
    "with-unused", Severity.WARNING, "The home uses nothing from a file that `--with` names."
)

# The readers, each with `recognise(source)` and `read(source)`. They are tried in this order, and
# imported only when tried.
FAMILIES = (
    "hslview.formats.v79.gltf",
    "hslview.formats.v79.opa",
    "hslview.formats.v205",
    "hslview.formats.asobo",
    "hslview.formats.pictures",
)


def load(
    home: str | Path | bytes,
    *,
    name: str = "",
    companions: Sequence[str | Path] = (),
    choose: str | None = None,
    clip: str | Sequence[str] | None = None,
    terrain_focus: tuple[float, float] | None = None,
    port: Port | None = None,
) -> Scene:
    """Read a home, a model or a single asset, whatever it is called and however it is packed.

    `home` may be a port file, which the other arguments outrank. `companions` are files that hold
    assets which the home refers to. `choose` picks one of several homes in a download, and `clip`
    names the only clip, or clips, to play. A terrain is finest about `terrain_focus`, an x and a z.
    A `port` takes the place of a port file's choices, and of `companions`, `choose` and `clip`.
    Unusable input raises HslviewError; lesser trouble is in the scene's findings.
    """
    stored = read_port(home) if port is None and is_port_file(home) else NO_CHOICES
    clips = (clip,) if isinstance(clip, str) else tuple(clip or ())
    given = Port(companions=tuple(map(Path, companions)), choose=choose, clips=clips)
    port = port or given.over(stored)
    if port.source and is_port_file(home):
        try:
            scene = apply_port(_read(port.source, port, name, terrain_focus), port)
        except HslviewError as error:
            error.args = (f"{home}: {error}",)
            raise
        scene.side_files.append(Path(home))
    else:
        scene = apply_port(_read(home, port, name, terrain_focus), port)
    scene.side_files += port.files
    scene.cook_choices = dict(stored.cook)
    return scene


def _read(
    home: str | Path | bytes, port: Port, name: str, terrain_focus: tuple[float, float] | None
) -> Scene:
    source = open_source(home, name=name, choose=port.choose)
    source.companions = [open_source(path) for path in port.companions]
    source.clips, source.skipped_clips = port.clips, port.skip_clips
    source.terrain_focus = terrain_focus
    with naming(source.name), _collector_paused():
        family = next(
            (each for each in map(import_module, FAMILIES) if each.recognise(source)), None
        )
        if family is None:
            raise FormatError(_refusal(source))
        scene: Scene = family.read(source)
        _check_size(scene)
        if source.clips:
            _play_only(scene, source.clips)
    for unused in (each for each in source.companions if not each.used):
        message = f"{source.name} uses nothing from {unused.name}, so it is not shown or cooked"
        advice = "--with supplies what a home refers to; to add a model, join the two in Blender"
        scene.findings.append(COMPANION_UNUSED(f"{message}: {advice}"))
    scene.name = scene.name or source.name
    archives = (*source.outer, source.files)
    scene.side_files = [path for files in archives for path in files.paths_read]
    of_archives = [finding for files in archives for finding in files.findings]
    scene.identify()
    findings = scene.attributed([*source.findings, *of_archives, *scene.findings])
    scene.findings = list(dict.fromkeys(findings))
    return scene


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector: a large scene is a million objects, and none is garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _refusal(source: Source) -> str:
    if source.data is not None:
        return file_refusal(source.data)
    inside = f"{source.files.name}: " if source.outer else ""
    return inside + archive_refusal(source.files)


def _check_size(scene: Scene) -> None:
    limits.NODES.check(len(scene.nodes))
    limits.INSTANCES.check(len(scene.instances))
    limits.SCENE_TRIANGLES.check(scene.triangle_count)
    limits.SCENE_VERTICES.check(sum(len(each.mesh.positions) for each in scene.instances))
    limits.SCENE_TEXELS.check(sum(each.width * each.height * each.faces for each in scene.textures))


def _play_only(scene: Scene, patterns: Sequence[str]) -> None:
    names = [clip.name for clip in scene.clips]
    chosen: set[str] = set()
    for pattern in patterns:
        if not (fitting := {name for name in names if matches(pattern, name)}):
            known = listing(names) or "none"
            raise FormatError(f"it has no clip named {pattern}; its clips are: {known}")
        chosen |= fitting
    if stilled := [clip.name for clip in scene.clips if clip.playing and clip.name not in chosen]:
        message = f"--clip stills {listing(stilled, 40)}; repeat it for each clip that should play"
        scene.findings.append(CLIPS_STILLED(message))
    for clip in scene.clips:
        clip.playing = clip.name in chosen
