"""Applying a port's choices to a scene. The scene that is given stays as it was."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from hslview.formats.codecs.sound import SoundBytes
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.port.choices import Port
from hslview.formats.reading import limits
from hslview.formats.reading.archive import naming
from hslview.formats.scene import ROOT, Collider, Instance, Place, Scene, Sound
from hslview.formats.support.messages import printable
from hslview.formats.support.names import matches

UNMATCHED_NAME = Code(
    "name-matches-nothing",
    Severity.WARNING,
    "A name in the port file or in a flag is that of nothing in the home.",
)
# The glTF reader's findings for the names that a port can overrule.
_NAMED_SPAWN, _NAMED_SEAT = "named-spawn", "named-seat"


def apply_port(scene: Scene, port: Port) -> Scene:
    """Return the scene as the port edits it. Raises HslviewError if its sound cannot be read."""
    edited = replace(scene, findings=list(scene.findings))
    _edit_meshes(edited, port)
    _skip_clips(edited, port.skip_clips)
    if port.spawn is not None or port.spawn_yaw is not None:
        old = scene.spawn or Place()
        edited.spawn = Place(
            name="Spawn",
            position=old.position if port.spawn is None else np.array(port.spawn, float),
            yaw=old.yaw if port.spawn_yaw is None else math.radians(port.spawn_yaw),
        )
    if port.seats is not None:
        edited.seats = [
            Place(name=f"Seat_{number}", position=np.array(position, float), yaw=math.radians(yaw))
            for number, (position, yaw) in enumerate(port.seats, 1)
        ]
    if port.sound is not None:
        edited.sounds = [_read_sound(port.sound)] if port.sound else []
        edited.sound_banks = []
    overruled = {_NAMED_SPAWN: port.spawn is not None, _NAMED_SEAT: port.seats is not None}
    edited.findings = [each for each in edited.findings if not overruled.get(each.code)]
    return edited


class Selector:
    """Finds what names mean: a mesh by its name or id, or by the name of an Empty above it."""

    def __init__(self, scene: Scene) -> None:
        self._nodes = scene.nodes
        unseen = (each.instance for each in scene.colliders if each.instance)
        self._with_mesh = {each.node for each in (*scene.instances, *unseen)}

    def names(self, thing: Instance | Collider | Place) -> list[str]:
        if isinstance(thing, Collider) and thing.instance:
            thing = thing.instance
        if not isinstance(thing, Instance):
            return [thing.name]
        # The id of the first of several namesakes is their name, so `#1` singles it out.
        names = [thing.name, thing.id if thing.id != thing.name else f"{thing.id}#1"]
        node = thing.node
        while node != ROOT:
            if node not in self._with_mesh:
                names.append(self._nodes[node].name)
            node = self._nodes[node].parent
        return names

    def score(self, patterns: Sequence[str], thing: Instance | Collider | Place) -> float:
        """Rate the most exact pattern that means a thing by its letters; 0 if none does."""
        names = self.names(thing) if patterns else []
        fitting = (each for each in patterns if any(matches(each, name) for name in names if name))
        return max((len(each.replace("*", "")) + 1 for each in fitting), default=0)


def _edit_meshes(scene: Scene, port: Port) -> None:
    lists = {key: getattr(port, key) for key in ("remove", "show", "solid", "not_solid")}
    if not any(lists.values()):
        return
    select = Selector(scene)
    things: list[Instance | Collider | Place] = [*scene.instances, *scene.colliders, *scene.seats]
    known = {name for each in things for name in select.names(each)}
    for key, patterns in lists.items():
        scene.findings += _unmatched(key.replace("_", "-"), patterns, known, "mesh")

    def solidity(thing: Instance | Collider) -> bool | None:
        yes, no = select.score(port.solid, thing), select.score(port.not_solid, thing)
        return yes > no if yes or no else None

    def marked(instance: Instance, otherwise: bool | None) -> Instance:
        solid = solidity(instance)
        solid = otherwise if solid is None else solid
        return instance if solid == instance.solid else replace(instance, solid=solid)

    shown = {e: e.instance for e in scene.colliders if e.instance and select.score(port.show, e)}
    instances = [marked(each, each.solid) for each in scene.instances]
    instances += [marked(each, True) for each in shown.values()]
    scene.instances = [each for each in instances if not select.score(port.remove, each)]
    scene.seats = [each for each in scene.seats if not select.score(port.remove, each)]
    colliders = [
        each
        for each in scene.colliders
        if each not in shown and not select.score(port.remove, each) and solidity(each) is not False
    ]
    # What was said of a mesh that is gone, or of a name that is overruled, does not hold.
    gone = {each.id for each in instances} - {each.id for each in scene.instances}
    overruled = {each.name for each in set(scene.colliders) - set(colliders) if each.instance}
    scene.findings = [
        each for each in scene.findings if each.instance not in gone and each.mesh not in overruled
    ]
    scene.colliders = colliders
    scene.identify()


def _skip_clips(scene: Scene, patterns: Sequence[str]) -> None:
    scene.findings += _unmatched("skip-clips", patterns, {c.name for c in scene.clips}, "clip")
    scene.clips = [
        replace(clip, playing=False) if any(matches(p, clip.name) for p in patterns) else clip
        for clip in scene.clips
    ]


def _unmatched(key: str, patterns: Sequence[str], names: set[str], kind: str) -> Iterable[Finding]:
    for pattern in patterns:
        if not any(matches(pattern, name) for name in names):
            folded = {name.casefold(): name for name in sorted(names)}
            near = get_close_matches(pattern.casefold(), folded, 1)
            remedy = f"did you mean {folded[near[0]]}?" if near else "`hslview info` lists them"
            yield UNMATCHED_NAME(printable(f"{key}: no {kind} is called {pattern}; {remedy}"))


def _read_sound(path: Path) -> Sound:
    import soundfile

    try:
        with naming(str(path)):
            limits.ENTRY_BYTES.check(size := path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(size)
        frames = soundfile.info(SoundBytes(data)).frames
    except OSError as error:
        message = f"{path}: cannot read the sound ({error.strerror}); check the path"
        raise HslviewError(message) from error
    except soundfile.SoundFileError:
        frames = 0
    if not frames:
        raise HslviewError(f"{path}: it holds no sound that can be played; give Ogg, WAV or MP3")
    return Sound(name=path.name, data=data)
